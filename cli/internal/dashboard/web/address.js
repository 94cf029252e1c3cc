// Keeps all that the user has chosen in the URL, so that a link shows the same: q, filter, by, view and hours.

import { h, redraw } from "./dom.js";

export const chosen = (name) => new URLSearchParams(location.search).get(name) ?? "";

// address is the present one with some choices changed. An empty one is left out.
function address(changes) {
  const choices = { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes };
  return `?${new URLSearchParams(Object.entries(choices).filter(([, value]) => value))}`.replaceAll("%2F", "/");
}

// go adds a step for the Back button, and amend does not.
export const go = (changes) => visit("pushState", changes);

export const amend = (changes) => visit("replaceState", changes);

function visit(method, changes) {
  history[method](null, "", address(changes).replace(/^\?$/, location.pathname));
  if (changes.q !== undefined) scrollTo(0, 0);
  redraw();
}

// link is h for an anchor that changes choices. With a modifier key, the browser opens it elsewhere.
export function link(selector, changes, ...rest) {
  const anchor = h(selector, ...rest);
  anchor.href = address(changes);
  anchor.key ??= JSON.stringify(changes);
  anchor.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(changes);
  };
  return anchor;
}

// view("pod", namespace, name) is the choice that opens something's own view.
export const view = (...path) => ({ view: path.join("/") });

addEventListener("popstate", redraw);
