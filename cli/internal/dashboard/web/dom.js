// Builds elements. Strings only ever become text nodes, so nothing from the cluster is read as markup.

export const $ = (id) => document.getElementById(id);

export const redraw = () => dispatchEvent(new Event("redraw"));

// h("span.muted.clip", {title}, "text") makes an element. The properties may be left out, and falsy children are skipped.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (rest[0]?.constructor === Object) {
    const { style = {}, ...properties } = rest.shift();
    Object.assign(element, properties);
    for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  }
  element.append(...rest.flat(Infinity).filter(Boolean));
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// classes({over: true, faded: false}) is ".over", for a selector.
export const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).map((name) => `.${name}`).join("");

// fill makes parent's children look like the given ones. It keeps the nodes that are there, so that an update disturbs
// no focus, selection or click under way. An element with a `key` is only ever reused for the same key.
export function fill(parent, ...children) {
  const identity = (node) => `${node.nodeName} ${node.key ?? ""}`;
  const focused = document.activeElement, hadFocus = parent.contains(focused);
  const spare = Map.groupBy(parent.childNodes, identity);
  const wanted = children.flat(Infinity).filter(Boolean).map((child) => {
    const next = typeof child === "string" ? new Text(child) : child, old = spare.get(identity(next))?.shift();
    return old ? update(old, next) : next;
  });
  for (const unwanted of [...spare.values()].flat()) unwanted.remove();
  wanted.forEach((node, i) => {
    // An element that is moved loses the focus, so those before it give way instead.
    while (hadFocus && node.contains(focused) && parent.childNodes[i] !== node) parent.childNodes[i].remove();
    if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
  });
  if (hadFocus && !focused.isConnected) parent.closest("section[tabindex], dialog")?.focus({ preventScroll: true });
}

function update(old, next) {
  if (old instanceof Text) return old.data === next.data ? old : Object.assign(old, { data: next.data });
  for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = value; // The content security policy forbids setting it as an attribute.
    else old.setAttribute(name, value);
  }
  fill(old, [...next.childNodes]);
  return Object.assign(old, { onclick: next.onclick, tip: next.tip });
}

export const part = (amount, total) => `${total > 0 ? Math.min(100, (100 * amount) / total).toFixed(2) : 0}%`;

// meter draws used over granted, as parts of total, with a tick at each of the marks.
export function meter(used, granted, total, ...marks) {
  return h(
    "div.meter", h("i.granted", { style: { width: part(granted, total) } }), h("i.used", { style: { width: part(used, total) } }),
    marks.filter((mark) => mark !== undefined).map((mark) => h("i.tick", { style: { left: part(mark, total) } })),
  );
}

const tailLength = 6;

// shortened gives way in the middle, since the pods of one workload differ only at the end.
export const shortened = (name) =>
  h("span.shortened", name.length > tailLength && h("span.clip", name.slice(0, -tailLength)), h("span", name.slice(-tailLength)));

// sentence sets what stands between backticks as code.
export const sentence = (text) => text.split("`").map((piece, i) => (i % 2 ? h("code", piece) : piece));

export const facts = (pairs) => h("dl", pairs.filter(([, value]) => value).map(([name, value]) => h("div", { key: name }, h("dt", name), h("dd", value))));
