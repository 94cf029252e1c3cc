// Draws the cluster's totals, with their trend since the page was opened.

import { h, meter, svg } from "./dom.js";
import { age, atLeast, count, number, percent, size } from "./words.js";

const mostSamples = 120;
let samples = [];

// remember starts afresh when other cards are measured, or the line would show a fall that never was.
export function remember(totals) {
  if (samples.at(-1)?.unmeasured !== totals?.unmeasured) samples = [];
  if (totals?.used) samples = [...samples, totals].slice(-mostSamples);
}

function sparkline(values) {
  if (values.length < 3) return null;
  const most = Math.max(...values, 1), least = 0.9 * Math.min(...values);
  const points = values.map((value, i) => `${i / (values.length - 1)},${(most - value) / (most - least)}`).join(" ");
  return svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true }, svg("polyline", { points }));
}

function tile(title, figure, unit, ...rest) {
  return h("div.tile.panel", h("h2", title), h("strong", figure, h("small", unit)), rest);
}

// partly is a figure that leaves out some cards.
const partly = (figure, unmeasured) => [unmeasured > 0 && h("small.warn", atLeast(unmeasured)), figure];

const leftOut = (unmeasured) => unmeasured > 0 && h("small.warn", `partial: ${count(unmeasured, "card")} not measured`);

function usageTile(title, { used, granted, capacity, unmeasured }, resource, write, whole) {
  const bar = meter(used?.[resource] ?? 0, granted[resource], capacity[resource]);
  if (!used) return tile(title, write(granted[resource]), "granted", h("small", `use is not measured, of ${whole}`), bar);
  return tile(
    title, partly(write(used[resource]), unmeasured), "used", h("small", `${write(granted[resource])} granted, of ${whole}`), bar,
    leftOut(unmeasured) || sparkline(samples.map((totals) => totals.used[resource])),
  );
}

function waitingNote({ waiting, namespace }) {
  if (waiting?.length > 0) return `the longest ${namespace ? `of ${namespace} ` : ""}for ${age(waiting[0].since)}`;
  return namespace ? `none in ${namespace}` : "every pod has its place";
}

export function tiles(overview) {
  const { totals, nodes } = overview, { used, idle, granted, capacity, unmeasured } = totals;
  const compute = { ...totals, used: totals.coresUnknown ? undefined : used, unmeasured: totals.coresUnmeasured };
  const closed = nodes.filter((node) => node.trouble).length;
  return [
    usageTile("GPU memory", totals, "memoryMiB", size, size(capacity.memoryMiB)),
    usageTile("Compute", compute, "cores", (cores) => percent(cores, capacity.cores), count(capacity.cores, "core")),
    used
      ? tile("Granted and idle", partly(size(idle.memoryMiB), unmeasured), "", leftOut(unmeasured) || h("small", `${percent(idle.memoryMiB, granted.memoryMiB)} of the granted memory`))
      : tile("Granted and idle", "–", "", h("small", "needs a monitor")),
    tile(
      "Cards", number(totals.cards), `on ${count(nodes.length, "node")}`,
      h("small", `${count(totals.pods, "pod")} · ${number(totals.emptyCards)} empty`),
      totals.unhealthyCards > 0 && h("small.bad", `${number(totals.unhealthyCards)} unhealthy`),
      totals.cordonedCards > 0 && h("small.warn", `${number(totals.cordonedCards)} cordoned`),
      closed > 0 && h("small.warn", `${count(closed, "node")} closed`),
    ),
    tile("Waiting", number(totals.waitingPods), totals.waitingPods === 1 ? "pod" : "pods", h("small", waitingNote(overview))),
  ];
}
