// Shows the lines that the `tip` function of the element under the pointer returns.

import { $, fill, h } from "./dom.js";

let pointer;

// drawTip is also called after each update, since the figures change under a pointer that rests.
export function drawTip() {
  const box = $("tooltip");
  let element = pointer && document.elementFromPoint(pointer.x, pointer.y);
  while (element && !element.tip) element = element.parentElement;
  const lines = element?.tip(pointer);
  box.hidden = !lines;
  if (!lines) return;
  fill(box, h("b", lines[0]), lines.slice(1).filter(Boolean).map((line) => h("span.muted", line)));
  const below = pointer.y + 18;
  box.style.left = `${Math.max(0, Math.min(pointer.x + 14, innerWidth - box.offsetWidth - 24))}px`;
  box.style.top = `${below + box.offsetHeight < innerHeight ? below : pointer.y - box.offsetHeight - 10}px`;
}

function point(at) {
  pointer = at;
  drawTip();
}

addEventListener("pointermove", ({ x, y }) => point({ x, y }));
for (const type of ["scroll", "click", "keydown"]) addEventListener(type, () => point(null), { passive: true });
document.documentElement.addEventListener("pointerleave", () => point(null));
