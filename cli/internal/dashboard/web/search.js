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

// domainName is what finds the nodes of one rack or zone, and nothing else: "zone=east".
export const domainName = (label, value) => `${label.split("/").pop()}=${value}`;

// A Search matches what has every one of its words, in any letter case. A word that is the whole of some name
// matches only that name, so gpu-1 does not find gpu-10. Any other word matches a part of one.
export class Search {
  constructor(text, filter, cluster) {
    this.cluster = cluster;
    this.filter = Object.hasOwn(filters, filter) ? filters[filter] : undefined;
    this.words = text.toLowerCase().split(/\s+/).filter(Boolean);
    this.active = this.words.length > 0;
    this.narrows = this.active || Boolean(this.filter);
    this.exact = this.active ? this.#wholeNames() : new Set();
  }

  #wholeNames() {
    const { nodes, queues, pods, waiting, evictions } = this.cluster, found = new Set();
    const look = (names) => this.words.forEach((word) => names.includes(word) && found.add(word));
    for (const node of nodes) [this.#ofNode(node.name), ...node.cards.map((card) => this.#ofCard(card))].forEach(look);
    for (const queue of queues) look(this.#ofQueue(queue.name));
    for (const pod of [...pods, ...evictions]) look(this.#ofPod(pod));
    for (const wait of waiting) look(this.#ofWait(wait));
    return found;
  }

  // The names of nodes, cards and queues are asked for once for each of their pods, so they are kept.
  #kept = new Map();

  #keep(key, names) {
    if (!this.#kept.has(key)) this.#kept.set(key, lower(names()));
    return this.#kept.get(key);
  }

  #ofQueue(name) {
    return this.#keep(`queue ${name}`, () => this.cluster.lineage(name).flatMap((each) => [each, `queue:${each}`]));
  }

  #ofNode(name) {
    const domains = () => Object.entries(this.cluster.node.get(name)?.domains ?? {}).flatMap(([label, value]) => [value, domainName(label, value)]);
    return this.#keep(`node ${name}`, () => [name, ...domains()]);
  }

  #ofCard(card) {
    return this.#keep(card, () => [...this.#ofNode(card.node), card.uuid, ...card.model.split(" "), ...card.model.split(/[ -]/)]);
  }

  #ofPod({ namespace, pod, group, queue, scheduler, cause }) {
    return [...lower([namespace, pod, `${namespace}/${pod}`, group, group && `${namespace}/${group}`, scheduler, cause]), ...this.#ofQueue(queue)];
  }

  #ofWait({ namespace, name, members, queue, reason, reservedOn = [] }) {
    const pods = [name, ...members].flatMap((each) => [each, `${namespace}/${each}`]);
    return [...lower([namespace, reason, ...pods]), ...this.#ofQueue(queue), ...reservedOn.flatMap((node) => this.#ofNode(node))];
  }

  // has takes a function, so that an empty search costs nothing.
  #has(names) {
    const all = this.active ? names() : [];
    return this.words.every((word) => (this.exact.has(word) ? all.includes(word) : all.some((name) => name.includes(word))));
  }

  // on is for a tenant of the card, or for room that is reserved on it.
  on(card, pod) {
    return this.#has(() => [...this.#ofCard(card), ...this.#ofPod(pod)]);
  }

  card(card, node) {
    const pods = [...card.tenants, ...(card.reserved ?? []), ...(node.closedBy ?? [])];
    return (!this.filter || this.filter(card, node)) && (this.#has(() => this.#ofCard(card)) || pods.some((pod) => this.on(card, pod)));
  }

  node(node) {
    if (node.cards.length > 0) return node.cards.some((card) => this.card(card, node));
    return (!this.filter || this.filter === filters.trouble) && this.#has(() => this.#ofNode(node.name));
  }

  // pod is for an eviction too.
  pod(pod) {
    return pod.seats?.length > 0 ? pod.seats.some(({ card }) => this.on(card, pod)) : this.#has(() => [...this.#ofPod(pod), ...this.#ofNode(pod.node)]);
  }

  wait(wait) {
    return this.#has(() => this.#ofWait(wait));
  }

  // queues returns those that match, those of the pods and waits that were found, and those above them.
  queues(found) {
    const { cluster } = this, named = cluster.queues.filter(({ name }) => this.#has(() => this.#ofQueue(name))).map(({ name }) => name);
    const leaves = new Set([...named, ...(this.active ? found.map((each) => each.queue) : [])]);
    const wanted = new Set([...leaves].flatMap((name) => cluster.lineage(name)));
    return cluster.queues.filter(({ name }) => wanted.has(name));
  }
}

const lower = (names) => names.filter(Boolean).map((name) => name.toLowerCase());
