// Joins the parts of an overview, and says how a card stands.

import { namesIn } from "./names.js";

// sum adds up holdings as the server does: what was not measured is counted, and never taken for 0.
export function sum(holdings) {
  const total = (field) => ({
    memoryMiB: holdings.reduce((mib, each) => mib + (each[field]?.memoryMiB ?? 0), 0),
    cores: holdings.reduce((cores, each) => cores + (each[field]?.cores ?? 0), 0),
  });
  const unmeasured = holdings.filter((each) => !each.used).length, coresUnmeasured = holdings.filter((each) => !each.used || each.coresUnknown).length;
  return {
    capacity: total("capacity"), granted: total("granted"), used: unmeasured < holdings.length ? total("used") : undefined,
    unmeasured, coresUnmeasured, coresUnknown: coresUnmeasured === holdings.length,
  };
}

export const isOver = (tenant) => tenant.used?.memoryMiB > tenant.granted.memoryMiB;

export const isOpen = (card, node) => card.healthy && !card.cordoned && !node.trouble;

export const inTrouble = (card, node) =>
  Boolean(!isOpen(card, node) || card.unreadable || card.stray || card.tenants.some(isOver) || card.mig?.places.some((place) => place.closed));

export const reserved = (card, resource) => (card.reserved ?? []).reduce((amount, room) => amount + room[resource], 0);

// freeMiB is what a new pod could be granted, and find unused.
export const freeMiB = (card) =>
  Math.max(0, card.capacity.memoryMiB - card.granted.memoryMiB - reserved(card, "memoryMiB") - (card.stray ? card.unattributedMemoryMiB : 0));

// A Cluster has a list for each part of the overview, which is empty where the user may not read that part.
export class Cluster {
  constructor(overview) {
    this.overview = overview;
    for (const part of ["nodes", "queues", "waiting", "evictions"]) this[part] = overview[part] ?? [];
    this.node = new Map(this.nodes.map((node) => [node.name, node]));
    this.queue = new Map(this.queues.map((queue) => [queue.name, queue]));
    this.holders = holdersOn(this.nodes);
    this.others = (overview.otherPods ?? []).map((pod) => ({ ...pod, pod: pod.name, seats: [], idleMemoryMiB: pod.idle.memoryMiB }));
    this.pods = [...this.holders, ...this.others];
    this.names = namesIn(this);
  }

  // lineage is a queue's name and the names of those above it.
  lineage(name) {
    const names = [];
    for (; name && !names.includes(name); name = this.queue.get(name)?.parent) names.push(name);
    return names;
  }
}

// holdersOn gathers the tenants of each pod. Its seats are the cards that it is on.
function holdersOn(nodes) {
  const seats = nodes.flatMap((node) => node.cards.flatMap((card) => card.tenants.filter((tenant) => tenant.pod).map((tenant) => ({ card, tenant }))));
  return [...Map.groupBy(seats, ({ tenant }) => `${tenant.namespace}/${tenant.pod}`).values()].map((seats) => {
    const tenants = seats.map((seat) => seat.tenant), first = tenants.find((tenant) => tenant.queue) ?? tenants[0];
    const total = tenants.length > 1 && { ...sum(tenants), idleMemoryMiB: tenants.reduce((mib, tenant) => mib + (tenant.idleMemoryMiB ?? 0), 0) };
    return { ...first, ...total, node: seats[0].card.node, seats };
  });
}
