// Writes amounts as people read them.

export function size(mib) {
  if (mib === 0) return "0 GiB";
  if (mib < 1024) return `${mib} MiB`;
  const [amount, unit] = mib < 1 << 20 ? [mib / 1024, "GiB"] : [mib / (1 << 20), "TiB"];
  return `${Number(amount.toFixed(amount < 100 ? 1 : 0))} ${unit}`;
}

const numbers = new Intl.NumberFormat("en");

export const number = (n) => numbers.format(n);

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

export const percent = (amount, total) => `${total > 0 ? Math.round((100 * amount) / total) : 0}%`;

export const model = (card) => card.model.replace(/^NVIDIA /, "");

export const instance = ({ profile, start }) => `${profile} at slice ${start}`;

export function duration(seconds) {
  const [length, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([length]) => seconds >= length) ?? [1, "s"];
  return `${Math.floor(seconds / length)} ${unit}`;
}

export const age = (since) => duration(Math.max(0, (Date.now() - Date.parse(since)) / 1000));

export const cardTime = (seconds) => (seconds < 3600 ? count(Number((seconds / 60).toFixed(1)), "card-minute") : count(Number((seconds / 3600).toFixed(1)), "card-hour"));

export const clauses = (...texts) => texts.filter(Boolean).join(" · ");

// podName is for what has a namespace and a pod. A tenant is not told those of others.
export const podName = ({ namespace, pod }) => (namespace ? `${namespace}/${pod}` : "a pod of another namespace");

// atLeast marks a sum that leaves out some of its parts.
export const atLeast = (unmeasured) => (unmeasured > 0 ? "at least " : "");

// memory and cores word a holding. Where nothing was measured, they claim no use.
export const memory = ({ used, granted, unmeasured }) => `${used ? `${atLeast(unmeasured)}${size(used.memoryMiB)} used of ` : ""}${size(granted.memoryMiB)} granted`;

export const cores = ({ used, granted, coresUnknown, coresUnmeasured }) =>
  `${used && !coresUnknown ? `${atLeast(coresUnmeasured)}${count(used.cores, "core")} used, ${granted.cores}` : count(granted.cores, "core")} granted`;

const idleWords = { IdleSoon: "soon idle", Warn: "idle", Yield: "idle, gives way", Evict: "idle, to be evicted" };

// idleness words the reason of a pod's condition kerf.sh/idle.
export const idleness = ({ idleReason }) => idleWords[idleReason] ?? idleReason;

export const unusedFor = ({ unusedSeconds }) => unusedSeconds >= 60 && `unused for ${duration(unusedSeconds)}`;
