// Draws a large cluster at a glance: a cell for each node, filled as its cards are.

import { inTrouble, sum } from "./cluster.js";
import { h } from "./dom.js";
import { nodeMemory, trouble } from "./fleet.js";
import { count } from "./words.js";

// A shorter list is its own overview.
const fewestNodes = 16;

// colours resolves the style sheet's colours, which a canvas cannot do itself.
function colours(within) {
  const resolve = (name) => {
    const probe = within.appendChild(h("i", { style: { color: `var(--${name})` } }));
    const { color } = getComputedStyle(probe);
    probe.remove();
    return color;
  };
  return Object.fromEntries(["line", "granted", "used", "warn", "bad"].map((name) => [name, resolve(name)]));
}

export function drawMap(panel, nodes, choose) {
  panel.hidden = nodes.length < fewestNodes;
  if (panel.hidden) return;
  const canvas = panel.firstElementChild;
  const width = canvas.clientWidth;
  const columns = Math.max(1, Math.floor(width / Math.max(5, Math.min(24, Math.sqrt((width * 170) / nodes.length)))));
  const pitch = width / columns, side = pitch - (pitch > 9 ? 2 : 1), height = Math.ceil(nodes.length / columns) * pitch;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d"), colour = colours(panel);
  pen.scale(devicePixelRatio, devicePixelRatio);
  nodes.forEach((node, i) => {
    const x = Math.round((i % columns) * pitch), bottom = Math.round(Math.floor(i / columns) * pitch + side);
    const level = (style, ratio) => {
      pen.fillStyle = style;
      pen.fillRect(x, bottom, Math.floor(side), -Math.round(side * Math.min(1, ratio)));
    };
    const { capacity, granted, used } = sum(node.cards);
    level(colour.line, 1);
    level(colour.granted, granted.memoryMiB / capacity.memoryMiB);
    level(colour.used, (used?.memoryMiB ?? 0) / capacity.memoryMiB);
    if (node.cards.some((card) => inTrouble(card, node))) level(colour.warn, 1);
    if (node.trouble || node.cards.some((card) => !card.healthy)) level(colour.bad, 1);
  });

  const under = ({ x, y }) => {
    const { left, top } = canvas.getBoundingClientRect();
    return nodes[Math.floor((y - top) / pitch) * columns + Math.min(columns - 1, Math.floor((x - left) / pitch))];
  };
  canvas.onclick = (event) => under(event) && choose(under(event));
  canvas.tip = (pointer) => {
    const node = under(pointer), troubled = node?.cards.filter((card) => inTrouble(card, node)).length;
    return node && [node.name, nodeMemory(node), trouble(node) || (troubled && `${count(troubled, "card")} in trouble`)];
  };
}
