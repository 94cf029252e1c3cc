// Decides what the search box and the filter buttons leave in view.

export const isOver = (tenant) => tenant.used?.memoryMiB > tenant.granted.memoryMiB;

const hasRoom = (card) =>
  card.mig
    ? Boolean(card.mig.largestFree)
    : card.slotsTaken < card.slots && card.granted.cores < card.capacity.cores && card.granted.memoryMiB <= 0.75 * card.capacity.memoryMiB;

const hasClosedPlace = (card) => card.mig?.places.some((place) => place.closed);

const filters = {
  all: () => true,
  room: (card, node) => card.healthy && !card.cordoned && !node.trouble && hasRoom(card),
  idle: (card) => card.used?.memoryMiB < card.granted.memoryMiB / 2,
  trouble: (card, node) => Boolean(!card.healthy || card.cordoned || node.trouble || card.unreadable || hasClosedPlace(card) || card.tenants.some(isOver)),
};

// A Search matches what has every one of its words, in any letter case.
export class Search {
  constructor(text, filter, queues) {
    this.words = text.toLowerCase().split(/\s+/).filter(Boolean);
    this.filter = filters[filter];
    this.narrows = this.words.length > 0 || filter !== "all";
    // The queues come parents first. A pod is found by the name of any queue above its own.
    this.lineages = new Map();
    for (const { name, parent } of queues) this.lineages.set(name, `${this.lineages.get(parent) ?? ""} ${name}`);
  }

  has(queue, text) {
    if (this.words.length === 0) return true;
    const all = `${this.lineages.get(queue) ?? ""} ${text}`.toLowerCase();
    return this.words.every((word) => all.includes(word));
  }

  tenant(card, tenant) {
    return this.words.length === 0 || this.has(tenant.queue, `${describe(card)} ${tenant.namespace}/${tenant.pod} ${tenant.group ?? ""}`);
  }

  card(card, node) {
    return this.filter(card, node) && (this.has("", describe(card)) || card.tenants.some((tenant) => this.tenant(card, tenant)));
  }

  node(node) {
    if (node.cards.length === 0) return !this.narrows || (this.filter !== filters.room && this.filter !== filters.idle && this.has("", node.name));
    return node.cards.some((card) => this.card(card, node));
  }
}

const describe = (card) => `${card.node} ${card.model} ${card.uuid}`;
