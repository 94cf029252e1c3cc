// Holds the answers that are asked for one by one, so that drawing never waits for them.

import { redraw } from "./dom.js";
import { ask } from "./feed.js";

// In milliseconds. An answer that was slow is kept for longer.
const shortestKeep = { "why.json": 4000, "history.json": 30000 }, forgetAfter = 120000;

const answers = new Map(), busy = new Set();

// answer returns {value}, {error}, or {} until there is either. It asks a route one question at a time, and has the page redrawn.
export function answer(route, parameters) {
  for (const [key, { due }] of answers) if (Date.now() > due + forgetAfter) answers.delete(key);
  const key = JSON.stringify([route, parameters]), known = answers.get(key) ?? { due: 0 }, start = Date.now();
  if (start > known.due && !busy.has(route) && !document.hidden) {
    busy.add(route);
    ask(route, parameters).then((value) => ({ value }), (error) => ({ error: error.message })).then((result) => {
      answers.set(key, { ...result, due: Date.now() + Math.max(shortestKeep[route], 10 * (Date.now() - start)) });
      busy.delete(route);
      redraw();
    });
  }
  return known;
}
