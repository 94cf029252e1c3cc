// Draws the side panels: queues, waiting pods and groups, and the idlest pods.

import { h, meter, part } from "./dom.js";
import { age, count, hue, memory, number, size } from "./words.js";

const mostEntries = 40;

function list(items, draw, empty) {
  if (items.length === 0) return h("p.empty", empty);
  const more = items.length - mostEntries;
  return [...items.slice(0, mostEntries).map(draw), more > 0 && h("p.empty", `${number(more)} more: search to find them.`)];
}

export function queues(all, search, find) {
  const scale = Math.min(100, 1.15 * all.reduce((most, queue) => Math.max(most, queue.sharePercent, queue.fairSharePercent), 0));
  const draw = (queue) => {
    const bounds = ({ resource, models, granted, guarantee, limit }) =>
      `${models ? `${models.join(", ")} ` : ""}${resource}: ${[granted && `${granted.replace(/^\d+m$/, (milli) => parseInt(milli) / 1000)} granted`, guarantee && `guarantee ${guarantee}`, limit && `limit ${limit}`].filter(Boolean).join(", ")}`;
    const tip = () => [
      queue.name, memory(queue), `${count(queue.placed, "pod")} placed, weight ${queue.weight}`,
      ...(queue.quotas ?? []).map(bounds), queue.message, queue.warning,
    ];
    return h(
      "button.entry.queue",
      { tip, onclick: () => find(queue.name), style: { "--hue": hue(queue.name), "--depth": queue.depth } },
      h(
        "div.row", h("i.dot"), h("b.clip", queue.name), queue.waiting > 0 && h("span.muted", `${number(queue.waiting)} waiting`),
        h("span.end", `${queue.sharePercent}%`), queue.missing ? h("span.pill.bad", "missing") : h("span.muted", `fair ${queue.fairSharePercent}%`),
      ),
      meter(queue.sharePercent, 0, scale, h("i.fair", { style: { left: part(queue.fairSharePercent, scale) } })),
    );
  };
  const found = all.filter((queue) => search.has(queue.name, ""));
  return list(found.length > 0 ? found : all, draw, "There are no queues.");
}

// These waits end only when somebody acts.
const stuck = new Set(["InvalidRequest", "GroupFailed", "GroupUnavailable", "QueueUnavailable"]);

export function waiting(all, search) {
  const draw = (wait) => {
    const members = wait.group && `group, ${number(wait.waiting)} waiting${wait.minMember ? `, minimum ${wait.minMember}` : ""}`;
    return h(
      "div.entry.wait",
      { tip: () => [`${wait.namespace}/${wait.name}`, wait.needs, `kerf why -n ${wait.namespace} ${wait.group ? "group/" : ""}${wait.name}`] },
      h(
        "div.row", h("i.dot", { style: { "--hue": hue(wait.queue) } }), h("b.clip", `${wait.namespace}/${wait.name}`),
        h(`span.pill.end${stuck.has(wait.reason) ? ".bad" : ".warn"}`, wait.reason || "New"),
      ),
      h("p", wait.message || "The scheduler has not answered yet."),
      h("span.muted.clip", [members, `queue ${wait.queue || "unknown"}`, age(wait.since)].filter(Boolean).join(" · ")),
    );
  };
  const found = all.filter((wait) => search.has(wait.queue, `${wait.namespace}/${wait.name} ${wait.reason}`));
  return list(found, draw, all.length > 0 ? "No waiting pod matches." : "No pod is waiting.");
}

export function idlest({ idlest, totals }, find) {
  const longest = Math.max(...idlest.map((pod) => pod.granted.memoryMiB));
  const draw = (pod) =>
    h(
      "button.entry.idler",
      { tip: () => [`${pod.namespace}/${pod.name}`, memory(pod), `on ${pod.node}`], onclick: () => find(`${pod.namespace}/${pod.name}`), style: { "--hue": hue(pod.queue) } },
      h("div.row", h("b.clip", `${pod.namespace}/${pod.name}`), h("span.end", size(pod.idle.memoryMiB)), h("span.muted", `of ${size(pod.granted.memoryMiB)}`)),
      meter(pod.used.memoryMiB, pod.granted.memoryMiB, longest),
    );
  return list(idlest, draw, totals.used ? "No granted memory is idle." : "This needs a monitor.");
}
