// Draws the first entries of a list, and more on request.

import { h, redraw } from "./dom.js";
import { number } from "./words.js";

const step = 40;
const extra = new Map();

// The entry that has the focus, or had it before a view opened, stays however far it falls.
let held;
addEventListener("focusin", ({ target }) => {
  if (!target.closest("dialog")) held = target.closest(".entry")?.key;
});

export function list(name, items, { key, draw, empty, most }) {
  if (items.length === 0) return empty && h("p.empty", empty);
  const keyOf = (item) => `${name} ${key(item)}`, length = most + (extra.get(name) ?? 0);
  const shown = items.filter((item, i) => i < length || (held?.startsWith(name) && keyOf(item) === held));
  const left = items.length - shown.length;
  const resize = (more) => () => {
    extra.set(name, more);
    redraw();
  };
  return [
    shown.map((item, i) => Object.assign(draw(item, i), { key: keyOf(item) })),
    left > 0
      ? h("button.more", { onclick: resize(length - most + step) }, left > step ? `Show ${step} of ${number(left)} more` : `Show ${left} more`)
      : items.length > most && h("button.more", { onclick: resize(0) }, "Show fewer"),
  ];
}
