// Draws queues: their shares, and their use against each guarantee and limit.

import { link, view } from "./address.js";
import { colour, dot } from "./colour.js";
import { h, meter } from "./dom.js";
import { list } from "./list.js";
import { atLeast, number, size } from "./words.js";

const gpuMemory = "kerf.sh/vgpu-memory", gpuCores = "kerf.sh/vgpu-cores", mebibyte = 2 ** 20;

const titles = { [gpuMemory]: "GPU memory", [gpuCores]: "GPU cores", cpu: "CPU", memory: "Host memory", pods: "Pods" };

const suffixes = { n: 1e-9, u: 1e-6, m: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15, E: 1e18, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40, Pi: 2 ** 50, Ei: 2 ** 60 };

// amount reads a Kubernetes quantity.
const amount = (text) => (text === undefined ? undefined : parseFloat(text) * (suffixes[text.match(/[a-zA-Z]*$/)[0]] ?? 1));

// bounds has an entry for GPU memory, and for each other resource with a guarantee or a limit.
function bounds(queue) {
  const quotas = queue.quotas ?? [];
  const unbounded = quotas[0]?.resource === gpuMemory ? [] : [{ resource: gpuMemory, granted: `${queue.granted.memoryMiB}Mi` }];
  return [...unbounded, ...quotas].map(({ resource, models, ...quota }) => {
    const [granted, guarantee, limit] = [quota.granted, quota.guarantee, quota.limit].map(amount);
    const [used, unmeasured] = {
      [gpuMemory]: [queue.used && queue.used.memoryMiB * mebibyte, queue.unmeasured],
      [gpuCores]: [queue.coresUnknown ? undefined : queue.used?.cores, queue.coresUnmeasured],
    }[resource] ?? [];
    const write = /memory$|storage$|^hugepages-/.test(resource) ? (bytes) => size(Math.round(bytes / mebibyte)) : number;
    const text = [
      used !== undefined && `${atLeast(unmeasured)}${write(used)} used`, granted === undefined ? "not counted yet" : `${write(granted)} granted`,
      guarantee !== undefined && `guarantee ${write(guarantee)}`, limit !== undefined && `limit ${write(limit)}`,
    ].filter(Boolean).join(", ");
    return { title: models ? `${models.join(", ")} cards` : titles[resource] ?? resource, text, used, granted, guarantee, limit };
  });
}

export const boundMeters = (queue) =>
  bounds(queue).map(({ title, text, used = 0, granted = 0, guarantee, limit }) =>
    h("div.entry", { style: colour(queue.name) }, h("p", h("b", title), " ", text), meter(used, granted, Math.max(used, granted, guarantee ?? 0, limit ?? 0), guarantee, limit)));

export function queues(found, cluster) {
  const scale = Math.min(100, 1.15 * cluster.queues.reduce((most, queue) => Math.max(most, queue.sharePercent, queue.fairSharePercent), 0));
  const draw = (queue) =>
    link(
      "a.entry.queue", view("queue", queue.name), { style: { ...colour(queue.name), "--depth": queue.depth } },
      h(
        "div.row", dot(queue.name), h("b.clip", queue.name), queue.waiting > 0 && h("span.muted", `${number(queue.waiting)} waiting`),
        queue.missing ? h("span.pill.bad.end", "missing") : [h("span.end", `${queue.sharePercent}%`), h("span.muted", `fair ${queue.fairSharePercent}%`)],
      ),
      !queue.missing && meter(0, queue.sharePercent, scale, queue.fairSharePercent),
      (!queue.missing || queue.placed > 0) && bounds(queue).map(({ title, text }) => h("p.muted", `${title}: ${text}`)),
      [queue.message, queue.warning].map((text) => text && h("p.warn.prose", text)),
    );
  return list("queues", found, { key: (queue) => queue.name, draw, most: 12, empty: cluster.queues.length > 0 ? "No queue matches." : "There are no queues." });
}
