// Draws the view that the address names: of a pod, group, queue, node or card.

import { chosen, go, link, view } from "./address.js";
import { bar, drawCard, marks, reservedFor, room } from "./card.js";
import { sum } from "./cluster.js";
import { colour, dot } from "./colour.js";
import { $, facts, fill, h } from "./dom.js";
import { models, nodeMemory, trouble } from "./fleet.js";
import { history } from "./history.js";
import { evictions, pods } from "./pods.js";
import { boundMeters } from "./queues.js";
import { explanation, reason, waiting } from "./waiting.js";
import { cores, count, duration, idleness, memory, model, podName, size, unusedFor } from "./words.js";

const to = (kind, ...path) => path.every(Boolean) && link("a.plain", view(kind, ...path), path.at(-1));

const section = (title, content) => content && h("section", { key: title }, h("h3", title), content);

const narrowTo = (q, text) => h("p", { key: "narrow" }, link("a.plain", { q, view: "" }, text));

const evicted = (cluster, test) => section("Evictions and moves", evictions("evicted", cluster.evictions.filter(test)));

const historyOf = (cluster, subject, queue) => cluster.overview.history && history(subject, queue ? colour(queue) : {});

const cards = (drawn) => drawn.length > 0 && h("div.cards", { key: "cards" }, drawn);

// reservedCards are those on which room is reserved for some pods of the namespace.
function reservedCards(cluster, namespace, test) {
  const isFor = (card) => card.reserved?.some((room) => room.namespace === namespace && test(room));
  const draw = (node) => node.cards.some(isFor) && [h("p.muted", node.name), cards(node.cards.filter(isFor).map((card) => drawCard(card, node)))];
  const drawn = cluster.nodes.map(draw).filter(Boolean);
  return section("Reserved for it", drawn.length > 0 && drawn);
}

function podView(cluster, namespace, name) {
  const isIt = (each) => each.namespace === namespace && each.pod === name;
  const pod = cluster.pods.find(isIt), wait = cluster.waiting.find((wait) => wait.namespace === namespace && wait.members.includes(name));
  const holds = pod?.granted.memoryMiB > 0, queue = (pod ?? wait)?.queue;
  return {
    title: `Pod ${namespace}/${name}`,
    body: [
      facts([
        ["Queue", to("queue", queue)], ["Group", to("group", namespace, wait?.group ? wait.name : pod?.group)], ["Node", to("node", pod?.node)],
        ["Scheduler", pod?.scheduler], ["Memory", holds && memory(pod)], ["Compute", holds && cores(pod)], ["Idle", pod && (unusedFor(pod) || idleness(pod))],
      ]),
      explanation("pod", namespace, name, wait),
      cards(pod?.seats.map(({ card }) => drawCard(card, cluster.node.get(card.node), { matches: isIt })) ?? []),
      reservedCards(cluster, namespace, (room) => room.pod === name),
      evicted(cluster, isIt),
      !wait && historyOf(cluster, { kind: "pod", namespace, name }, queue),
    ],
  };
}

function groupView(cluster, namespace, name) {
  const wait = cluster.waiting.find((wait) => wait.group && wait.namespace === namespace && wait.name === name);
  return {
    title: `Group ${namespace}/${name}`, marks: wait && reason(wait.reason),
    body: [
      facts([["Queue", to("queue", wait?.queue)], ["Waiting", wait?.members.map((member) => [to("pod", namespace, member), " "])]]),
      explanation("group", namespace, name, wait),
      reservedCards(cluster, namespace, (room) => room.group === name || wait?.members.includes(room.pod)),
      section("Placed members", pods("members", cluster.pods.filter((pod) => pod.namespace === namespace && pod.group === name))),
    ],
  };
}

function queueView(cluster, name) {
  const queue = cluster.queue.get(name);
  if (!queue) return undefined;
  const below = new Set(cluster.queues.map((each) => each.name).filter((each) => cluster.lineage(each).includes(name))), isIn = (each) => below.has(each.queue);
  const children = cluster.queues.filter((each) => each.parent === name);
  return {
    title: `Queue ${name}`, marks: queue.missing ? h("span.pill.bad", "missing") : dot(name),
    body: [
      [queue.message, queue.warning].map((text) => text && h("p.warn.prose", text)),
      facts([
        ["Share", !queue.missing && `${queue.sharePercent}%, against a fair ${queue.fairSharePercent}%`], ["Past share", queue.pastSharePercent && `${queue.pastSharePercent}%`],
        ["Weight", queue.weight], ["Priority", queue.priority], ["Pods", `${queue.placed} placed, ${queue.waiting} waiting`], ["Compute", cores(queue)],
        ["Evicted", queue.neverEvict ? "never" : queue.minRunSeconds && `only after ${duration(queue.minRunSeconds)}`],
        ["Parent", to("queue", queue.parent)], ["Children", children.length > 0 && children.map((child) => [to("queue", child.name), " "])],
      ]),
      narrowTo(`queue:${name}`, "Show only this queue on the page"),
      section("Use against its bounds", boundMeters(queue)),
      historyOf(cluster, { kind: "queue", name }, name),
      section("Waiting", waiting("queued", cluster.waiting.filter(isIn))),
      section("Pods", pods("in queue", cluster.pods.filter(isIn))),
      evicted(cluster, isIn),
    ],
  };
}

function nodeView(cluster, name) {
  const node = cluster.node.get(name), isOn = (each) => each.node === name;
  const closes = (pod) => h("p", pod.pod ? to("pod", pod.namespace, pod.pod) : podName(pod), " holds cards and does not say which, so any of them may be taken. With its dialect on, Kerf grants none of them until it ends.");
  return node && {
    title: `Node ${name}`, marks: node.trouble && h("span.pill.warn", trouble(node)),
    body: [
      node.closedBy?.map(closes),
      facts([["Cards", models(node)], ["Memory", nodeMemory(node)], ["Compute", cores(sum(node.cards))], ...Object.entries(node.domains ?? {})]),
      narrowTo(name, "Show only this node on the page"),
      cards(node.cards.map((card) => drawCard(card, node))),
      historyOf(cluster, { kind: "node", name }),
      section("Pods", pods("on node", cluster.pods.filter(isOn))),
      evicted(cluster, isOn),
    ],
  };
}

function cardView(cluster, name, uuid) {
  const node = cluster.node.get(name), card = node?.cards.find((card) => card.uuid === uuid);
  if (!card) return undefined;
  const physical = card.physicalMemoryMiB < card.capacity.memoryMiB ? ` (${size(card.physicalMemoryMiB)} physical)` : "";
  return {
    title: `${name} card ${card.index}`, marks: [marks(card), node.trouble && h("span.pill.warn", trouble(node))],
    body: [
      h("p.muted", `${model(card)} · ${card.uuid}`),
      bar(card),
      facts([
        ["Node", to("node", name)], ["Memory", `${memory(card)}, of ${size(card.capacity.memoryMiB)}${physical}`], ["Compute", cores(card)], ["Room", room(card, node)],
        ["Used by no pod", card.unattributedMemoryMiB && size(card.unattributedMemoryMiB)],
        ["Reserved", card.reserved?.map((room) => `${size(room.memoryMiB)} and ${count(room.cores, "core")} for ${reservedFor(room)}`).join("; ")],
        card.mig ? ["MIG", card.mig.fixed ? "cut by someone else" : "cut on demand"] : ["Slots", `${card.slotsTaken} of ${card.slots}`],
        ["Closed", [...new Set(card.mig?.places.map((place) => place.closed).filter(Boolean))].join("; ")],
        ["Temperature", card.temperatureCelsius && `${card.temperatureCelsius} °C`], ["Power", card.powerWatts && `${card.powerWatts} W`],
      ]),
      section("Pods", pods("on card", card.tenants, "No pod is on this card.")),
    ],
  };
}

const views = new Map(Object.entries({ pod: podView, group: groupView, queue: queueView, node: nodeView, card: cardView }));

const dialog = $("detail");
let shown = "";

// drawView repeats the mark of stale figures, since the dialog covers the page's own.
export function drawView(cluster, stale) {
  const wanted = chosen("view"), changed = wanted !== shown;
  shown = wanted;
  if (!wanted) return dialog.close();
  const [kind, ...path] = wanted.split("/");
  const { title, marks, body } = views.get(kind)?.(cluster, ...path) ?? { title: "Not found", body: h("p.empty", `There is no ${kind} ${path.join("/")}, or you may not read it.`) };
  fill(
    dialog,
    h("div.title", h("h2", { id: "detail-title", tabIndex: -1 }, title), marks, stale && h("span.pill.bad", "Stale")),
    h("button.close", { onclick: () => dialog.close(), ariaLabel: "Close" }, "×"),
    h("div.body", { key: wanted }, body),
  );
  if (!changed) return;
  dialog.showModal();
  $("detail-title").focus();
}

dialog.onclose = () => !dialog.open && shown && go({ view: "", hours: "" });
