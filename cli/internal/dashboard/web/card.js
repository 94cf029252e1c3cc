// Draws one card: a bar cut into its tenants' shares, and the table behind it.

import { h, part } from "./dom.js";
import { isOver } from "./search.js";
import { cores, hue, instance, memory, model, size } from "./words.js";

// share is as wide as its memory, or else as the place of its instance.
function share(card, tenant, search, place) {
  const width = Math.max(tenant.granted.memoryMiB, tenant.used?.memoryMiB ?? 0);
  const tip = () => [
    `${tenant.namespace}/${tenant.pod}`, place && instance(place), place?.closed && `closed: ${place.closed}`, memory(tenant), cores(tenant),
    tenant.queue ? `queue ${tenant.queue}${tenant.group ? `, group ${tenant.group}` : ""}` : "It has no share of this card.",
  ];
  return h(
    `div.share${isOver(tenant) ? ".over" : ""}${search?.tenant(card, tenant) === false ? ".faded" : ""}`,
    { tip, style: { ...(place ? span(place) : { width: part(width, card.capacity.memoryMiB) }), "--hue": tenant.queue ? hue(tenant.queue) : 20 } },
    h("i.used", { style: { width: part(tenant.used?.memoryMiB ?? 0, width) } }),
    h("span.clip", tenant.pod),
  );
}

const span = ({ start, size }) => ({ "grid-column": `${start + 1} / span ${size}` });

// vacancy is a place on a card in MIG mode that no pod has.
function vacancy(place) {
  const tip = () => [place.profile ? instance(place) : `Slice ${place.start}`, place.closed ? `closed: ${place.closed}` : "free"];
  return h(`div.share.vacant${place.closed ? ".closed" : ""}`, { tip, style: span(place) }, h("span.clip", place.profile));
}

function bar(card, search) {
  if (card.mig) {
    const draw = (place) => (place.tenant === undefined ? vacancy(place) : share(card, card.tenants[place.tenant], search, place));
    return h("div.bar.slices", { style: { "--slices": card.mig.slices } }, card.mig.places.map(draw));
  }
  const stray = card.unattributedMemoryMiB;
  return h(
    "div.bar",
    card.tenants.map((tenant) => share(card, tenant, search)),
    stray && h("div.share.stray", { tip: () => ["Used by no pod", size(stray)], style: { width: part(stray, card.capacity.memoryMiB) } }),
  );
}

function trouble(card) {
  if (!card.healthy) return h("span.pill.bad.clip", card.fault || "unhealthy");
  return card.unreadable && h("span.pill.warn.clip", `unreadable: ${card.unreadable}`);
}

const cordon = (card) => card.cordoned && h("span.pill.warn", "cordoned");

function room(card) {
  const free = Math.max(0, card.capacity.memoryMiB - card.granted.memoryMiB);
  if (card.cordoned) return `${size(card.granted.memoryMiB)} granted`;
  if (card.mig) return card.mig.largestFree ? `room for a ${card.mig.largestFree}` : "no room";
  return free ? `${size(free)} free` : "all granted";
}

export function cardButton(card, node, search, open) {
  return h(
    `button.card${card.healthy ? "" : ".unhealthy"}${card.cordoned ? ".cordoned" : ""}${search.card(card, node) ? "" : ".faded"}`,
    { onclick: () => open(card) },
    h(
      "div.row",
      h("b", `Card ${card.index}`),
      card.mig && h("span.pill", "MIG"),
      cordon(card),
      trouble(card) || (card.used && !card.coresUnknown && !card.cordoned && h("span.muted", `${card.used.cores}% busy`)),
      h("span.muted.end", `${card.used ? `${size(card.used.memoryMiB)} used · ` : ""}${room(card)}`),
    ),
    bar(card, search),
  );
}

export function cardDetail(card, close) {
  const overcommitted = card.physicalMemoryMiB < card.capacity.memoryMiB;
  const facts = [
    ["Memory", `${memory(card)}, of ${size(card.capacity.memoryMiB)}${overcommitted ? ` (${size(card.physicalMemoryMiB)} physical)` : ""}`],
    ["Used by no pod", card.unattributedMemoryMiB && size(card.unattributedMemoryMiB)],
    ["Compute", cores(card)],
    card.mig ? ["MIG", `${card.mig.fixed ? "cut by someone else" : "cut on demand"}, ${room(card)}`] : ["Slots", `${card.slotsTaken} of ${card.slots}`],
    ["Closed", [...new Set(card.mig?.places.map((place) => place.closed).filter(Boolean))].join("; ")],
    ["Temperature", card.temperatureCelsius && `${card.temperatureCelsius} °C`],
    ["Power", card.powerWatts && `${card.powerWatts} W`],
  ];
  const row = (tenant) =>
    h(
      "tr",
      h("td", `${tenant.namespace}/${tenant.pod}`, tenant.instances?.map((each) => h("div.muted", instance(each)))),
      tenant.queue ? h("td", h("i.dot", { style: { "--hue": hue(tenant.queue) } }), tenant.queue) : h("td.bad", "not granted"),
      h(isOver(tenant) ? "td.bad" : "td", memory(tenant)),
      h("td", cores(tenant)),
    );
  return [
    h("div.row", h("h2.clip", `${card.node} card ${card.index}`), cordon(card), trouble(card), h("button.close.end", { onclick: close, ariaLabel: "Close" }, "×")),
    h("p.muted", `${model(card)} · ${card.uuid}`),
    bar(card),
    h("dl", facts.filter(([, value]) => value).map(([name, value]) => h("div", h("dt", name), h("dd", value)))),
    card.tenants.length > 0
      ? h("table", h("tr", ["Pod", "Queue", "Memory", "Compute"].map((title) => h("th", title))), card.tenants.map(row))
      : h("p.empty", "No pod is on this card."),
  ];
}
