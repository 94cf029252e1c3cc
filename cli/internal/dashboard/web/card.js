// Draws one card: a bar cut into its tenants' shares, with their names below.

import { link, view } from "./address.js";
import { freeMiB, isOpen, isOver, reserved } from "./cluster.js";
import { colour } from "./colour.js";
import { classes, h, part, shortened } from "./dom.js";
import { clauses, cores, idleness, instance, memory, podName, size, unusedFor } from "./words.js";

const span = ({ start, size }) => ({ "grid-column": `${start + 1} / span ${size}` });

// share is as wide as its memory, or else as the place of its instance. The keyboard reaches its pod through the card's view.
function share(card, tenant, matches, place) {
  const width = Math.max(tenant.granted.memoryMiB, tenant.used?.memoryMiB ?? 0);
  const tip = () => [
    podName(tenant), place && instance(place), place?.closed && `closed: ${place.closed}`, memory(tenant), cores(tenant),
    !tenant.used && "Its use is not known.", clauses(idleness(tenant), unusedFor(tenant)),
    tenant.granted.memoryMiB > 0 ? clauses(tenant.queue && `queue ${tenant.queue}`, tenant.group && `group ${tenant.group}`) : "It has no share of this card.",
  ];
  const selector = `.share${classes({ over: isOver(tenant), unknown: !tenant.used, faded: !matches(tenant) })}`;
  const style = { ...(place ? span(place) : { width: part(width, card.capacity.memoryMiB) }), ...colour(tenant.queue) };
  const fill = h("div.granted", h("i.used", { style: { width: part(tenant.used?.memoryMiB ?? 0, width) } }));
  if (!tenant.pod) return h(`div${selector}`, { tip, style }, fill);
  const label = h("div.label", shortened(tenant.pod), tenant.idleReason && h("span.warn", "idle"));
  return link(`a${selector}`, view("pod", tenant.namespace, tenant.pod), { tip, style, tabIndex: -1, ariaLabel: podName(tenant) }, fill, label);
}

// vacancy is a place on a card in MIG mode that no pod has.
function vacancy(place) {
  const tip = () => [place.profile ? instance(place) : `Slice ${place.start}`, place.closed ? `closed: ${place.closed}` : "no pod has it"];
  return h(`div.share.vacant${classes({ closed: place.closed })}`, { tip, style: span(place) }, h("div.free"), h("div.label.muted", place.profile));
}

// reservedRoom lies over the bar, since it may be held while pods are still in it.
function reservedRoom(card) {
  const outline = (left, width) => h("i.reserved", { style: { left, width } });
  if (card.mig) {
    const { slices } = card.mig, held = card.reserved.reduce((bits, room) => bits | room.slices, 0);
    return Array.from({ length: slices }, (_, slice) => held & (1 << slice) && outline(part(slice, slices), part(1, slices)));
  }
  const all = card.capacity.memoryMiB, held = Math.min(all, reserved(card, "memoryMiB"));
  return outline(part(Math.min(card.granted.memoryMiB, all - held), all), part(held, all));
}

// bar fades the tenants that do not match.
export function bar(card, matches = () => true) {
  const overlay = card.reserved && reservedRoom(card);
  if (card.mig) {
    const draw = (place) => (place.tenant === undefined ? vacancy(place) : share(card, card.tenants[place.tenant], matches, place));
    return h("div.bar.slices", { style: { "--slices": card.mig.slices } }, card.mig.places.map(draw), overlay);
  }
  const stray = card.unattributedMemoryMiB;
  return h(
    "div.bar",
    card.tenants.map((tenant) => share(card, tenant, matches)),
    stray && h("div.share.stray", { tip: () => ["Used by no pod", size(stray)], style: { width: part(stray, card.capacity.memoryMiB) } }, h("div")),
    h("div.rest", h("div.free")),
    overlay,
  );
}

export const reservedFor = ({ namespace, pod, group, replacement }) =>
  replacement ? `the replacement of ${podName({ namespace, pod })}` : podName({ namespace, pod: group || pod });

export const marks = (card) => [
  card.mig && h("span.pill", "MIG"),
  card.cordoned && h("span.pill.warn", "cordoned"),
  !card.healthy && h("span.pill.bad.clip", card.fault || "unhealthy"),
  card.unreadable && h("span.pill.warn.clip", `unreadable: ${card.unreadable}`),
  card.stray && h("span.pill.warn.clip", `${size(card.unattributedMemoryMiB)} used by no pod`),
  card.reserved && h("span.pill.clip", `reserved for ${[...new Set(card.reserved.map(reservedFor))].join(", ")}`),
].filter(Boolean);

export function room(card, node) {
  if (!isOpen(card, node)) return card.granted.memoryMiB > 0 ? `${size(card.granted.memoryMiB)} granted` : "closed";
  if (card.mig) return card.reserved ? "" : card.mig.largestFree ? `room for a ${card.mig.largestFree}` : "no room";
  if (freeMiB(card) > 0) return `${size(freeMiB(card))} free`;
  return card.granted.memoryMiB < card.capacity.memoryMiB ? "no room" : "all granted";
}

export function drawCard(card, node, { faded, matches } = {}) {
  const pills = marks(card), busy = card.used && !card.coresUnknown && pills.length === 0 && `${card.used.cores}% busy`;
  return h(
    `div.card${classes({ unhealthy: !card.healthy, cordoned: card.cordoned || node.trouble, faded })}`,
    { key: card.uuid },
    link(
      "a.row", view("card", node.name, card.uuid), h("b", `Card ${card.index}`), pills, busy && h("span.muted", busy),
      h("span.muted.end", clauses(card.used ? `${size(card.used.memoryMiB)} used` : "use unknown", room(card, node))),
    ),
    bar(card, matches),
  );
}
