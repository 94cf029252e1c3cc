// Decides what the search box and the filter buttons leave in view.

import { freeMiB, inTrouble, isOpen, reserved } from "./cluster.js";

function hasRoom(card) {
  if (card.mig) return card.mig.largestFree && !card.reserved;
  return card.slotsTaken < card.slots && card.granted.cores + reserved(card, "cores") < card.capacity.cores && freeMiB(card) >= card.capacity.memoryMiB / 4;
}

const filters = {
  room: (card, node) => isOpen(card, node) && hasRoom(card),
  idle: (card) => card.used?.memoryMiB < card.granted.memoryMiB / 2 || card.tenants.some((tenant) => tenant.idleReason),
  trouble: inTrouble,
};

// A Search matches what has every one of its words, in any letter case. A word that is the whole of some name
// matches only that name, so gpu-1 does not find gpu-10. Any other word matches a part of one.
export class Search {
  constructor(text, filter, cluster) {
    const words = text.toLowerCase().split(/\s+/).filter(Boolean);
    this.cluster = cluster;
    this.names = cluster.names;
    this.filter = Object.hasOwn(filters, filter) ? filters[filter] : undefined;
    this.active = words.length > 0;
    this.narrows = this.active || Boolean(this.filter);
    this.tests = words.map((word) => (this.#isWholeName(word) ? (name) => name === word : (name) => name.includes(word)));
  }

  #isWholeName(word) {
    const { nodes, queues, others, waiting, evictions } = this.cluster, { names } = this;
    const among = (things, namesOf) => things.some((thing) => namesOf(thing).includes(word));
    const onCard = (card) => names.card(card).includes(word) || among(card.tenants, names.pod);
    return (
      among(queues, ({ name }) => names.queue(name)) || among(nodes, ({ name }) => names.node(name)) || nodes.some((node) => node.cards.some(onCard)) ||
      among(others, names.pod) || among(evictions, names.pod) || among(waiting, names.wait)
    );
  }

  #has(...lists) {
    return this.tests.every((test) => lists.some((names) => names.some(test)));
  }

  // on is for a tenant of the card, or for room that is reserved on it.
  on(card, pod) {
    const { names } = this;
    return !this.active || this.#has(names.pod(pod), names.queue(pod.queue), names.card(card), names.node(card.node));
  }

  card(card, node) {
    if (this.filter && !this.filter(card, node)) return false;
    if (!this.active || this.#has(this.names.card(card), this.names.node(node.name))) return true;
    return [card.tenants, card.reserved, node.closedBy].some((pods) => pods?.some((pod) => this.on(card, pod)));
  }

  node(node) {
    if (node.cards.length > 0) return node.cards.some((card) => this.card(card, node));
    return (!this.filter || this.filter === filters.trouble) && this.#has(this.names.node(node.name));
  }

  // pod is for an eviction too.
  pod(pod) {
    if (pod.seats?.length > 0) return pod.seats.some(({ card, tenant }) => this.on(card, tenant));
    return this.#has(this.names.pod(pod), this.names.queue(pod.queue), this.names.node(pod.node));
  }

  wait(wait) {
    return this.#has(this.names.wait(wait), this.names.queue(wait.queue), ...(wait.reservedOn ?? []).map(this.names.node));
  }

  // queues returns those that match, those of the pods and waits that were found, and those above them.
  queues(found) {
    const { cluster } = this;
    if (!this.active) return cluster.queues;
    const named = cluster.queues.map(({ name }) => name).filter((name) => this.#has(this.names.queue(name)));
    const wanted = new Set([...new Set([...named, ...found.map((each) => each.queue)])].flatMap((name) => cluster.lineage(name)));
    return cluster.queues.filter(({ name }) => wanted.has(name));
  }
}
