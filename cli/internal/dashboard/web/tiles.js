// Draws the cluster's totals, with their course since the page was opened.

import { h, meter } from "./dom.js";
import { age, count, number, percent, size } from "./words.js";

const longestHistory = 120;
const history = { memoryMiB: [], cores: [] };

export function remember({ used }) {
  for (const [resource, values] of Object.entries(history)) {
    if (used && values.push(used[resource]) > longestHistory) values.shift();
  }
}

function sparkline(values) {
  if (values.length < 3) return null;
  const svg = (tag, attributes) => {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };
  const most = Math.max(...values, 1), least = 0.9 * Math.min(...values);
  const points = values.map((value, i) => `${i / (values.length - 1)},${(most - value) / (most - least)}`).join(" ");
  const chart = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true });
  chart.append(svg("polygon", { points: `0,1 ${points} 1,1` }), svg("polyline", { points }));
  return chart;
}

function tile(title, figure, unit, ...rest) {
  return h("div.tile.panel", h("h2", title), h("strong", figure, h("small", unit)), rest);
}

function usageTile(title, { used, granted, capacity }, resource, write, rest) {
  return tile(
    title, write((used ?? granted)[resource]), used ? "used" : "granted",
    h("small", used ? `${write(granted[resource])} granted${rest}` : `use is not measured${rest}`),
    meter(used?.[resource] ?? 0, granted[resource], capacity[resource]),
    sparkline(history[resource]),
  );
}

export function tiles({ totals, nodes, waiting }) {
  const { used, idle, granted, capacity } = totals;
  return [
    usageTile("GPU memory", totals, "memoryMiB", size, `, of ${size(capacity.memoryMiB)}`),
    usageTile("Compute", totals.coresUnknown ? { ...totals, used: undefined } : totals, "cores", (cores) => percent(cores, capacity.cores), `, of ${count(capacity.cores, "core")}`),
    used
      ? tile("Granted and idle", size(idle.memoryMiB), "", h("small", `${percent(idle.memoryMiB, granted.memoryMiB)} of the granted memory`))
      : tile("Granted and idle", "–", "", h("small", "needs a monitor")),
    tile(
      "Cards", number(totals.cards), `on ${count(nodes.length, "node")}`,
      h("small", `${count(totals.pods, "pod")} · ${number(totals.emptyCards)} empty`),
      totals.unhealthyCards > 0 && h("small.bad", `${number(totals.unhealthyCards)} unhealthy`),
      totals.cordonedCards > 0 && h("small.warn", `${number(totals.cordonedCards)} cordoned`),
    ),
    tile(
      "Waiting", number(totals.waitingPods), totals.waitingPods === 1 ? "pod" : "pods",
      h("small", waiting.length > 0 ? `the longest for ${age(waiting[0].since)}` : "every pod has its place"),
    ),
  ];
}
