// Gives each queue its colour.

import { h } from "./dom.js";

// Red is left for trouble.
const hues = [275, 175, 310, 60, 240, 345, 140, 90, 205, 292, 115];

// colour is the style for what belongs to a queue. It depends on the name alone, so it is the same in every tab, whatever other queues there are.
export function colour(queue) {
  if (!queue) return { "--chroma": 0 };
  const hash = [...queue].reduce((sum, letter) => (sum * 87 + letter.codePointAt(0)) % 65521, 0);
  return { "--hue": hues[hash % hues.length] };
}

export const dot = (queue) => h("i.dot", { style: colour(queue) });
