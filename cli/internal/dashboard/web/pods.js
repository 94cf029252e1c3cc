// Draws lists of pods that are not waiting: idle ones, evicted ones, and any others.

import { link, view } from "./address.js";
import { isOver } from "./cluster.js";
import { colour, dot } from "./colour.js";
import { classes, h, meter, shortened } from "./dom.js";
import { list } from "./list.js";
import { age, cardTime, clauses, cores, idleness, instance, memory, podName, size, unusedFor } from "./words.js";

const toPod = ({ namespace, pod }) => view("pod", namespace, pod);

const idleMark = (pod) => pod.idleReason && h("span.pill.warn", idleness(pod));

// idlest puts first those that their queue's idle setting has caught.
export function idlest(pods, empty) {
  const idle = pods.filter((pod) => pod.idleMemoryMiB > 0 || (pod.used && pod.idleReason));
  idle.sort((a, b) => Boolean(b.idleReason) - Boolean(a.idleReason) || (b.idleMemoryMiB ?? 0) - (a.idleMemoryMiB ?? 0));
  const draw = (pod) =>
    link(
      "a.entry.idler", toPod(pod), { tip: () => [podName(pod), memory(pod), unusedFor(pod), `on ${pod.node}`], style: colour(pod.queue) },
      h("div.row", h("b", shortened(podName(pod))), idleMark(pod), h("span.end", size(pod.idleMemoryMiB ?? 0)), h("span.muted", `of ${size(pod.granted.memoryMiB)}`)),
      meter(pod.used.memoryMiB, pod.granted.memoryMiB, pod.granted.memoryMiB),
    );
  return list("idle", idle, { key: podName, draw, most: 3, empty });
}

const causes = {
  preemption: "preempted", reclaim: "reclaimed", consolidation: "moved", idle: "idle", yield: "idle, gave way", "broken-gang": "gang broken",
};

export const lostWork = (evictions) => `${cardTime(evictions.reduce((seconds, each) => seconds + each.cardSeconds, 0))} lost`;

export function evictions(name, found, empty) {
  const draw = (eviction) =>
    h(
      "div.entry.eviction",
      link("a.row", toPod(eviction), dot(eviction.queue), h("b", shortened(podName(eviction))), h("span.pill", causes[eviction.cause] ?? eviction.cause)),
      h("p.prose", eviction.message),
      h("p.muted", clauses(lostWork([eviction]), `from ${eviction.node}`, `${age(eviction.at)} ago`)),
    );
  return list(name, found, { key: (eviction) => `${podName(eviction)} ${eviction.at}`, draw, most: 5, empty });
}

function holding(pod) {
  if (pod.granted.memoryMiB > 0) return clauses(`${memory(pod)}${pod.unscaled ? ", or a multiple" : ""}`, cores(pod), unusedFor(pod));
  return pod.used ? `${size(pod.used.memoryMiB)} used, and none granted` : "no share of a card";
}

// pods takes the tenants of one card too, which have no node.
export function pods(name, found, empty) {
  const draw = (pod) => {
    const title = [dot(pod.queue), h("b", podName(pod)), idleMark(pod)];
    const whereabouts = clauses(
      pod.node === "" ? "on no node yet" : pod.node && `on ${pod.node}`, ...(pod.instances ?? []).map(instance),
      pod.queue && `queue ${pod.queue}`, pod.group && `group ${pod.group}`, pod.scheduler && `names the scheduler ${pod.scheduler}, not Kerf`,
    );
    return h(
      "div.entry.pod", pod.pod ? link("a.row", toPod(pod), title) : h("div.row", title),
      h(`p${classes({ bad: isOver(pod) })}`, holding(pod)), h("p.muted", whereabouts),
    );
  };
  return list(name, found, { key: podName, draw, most: 10, empty });
}
