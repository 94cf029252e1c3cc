// Writes amounts as people read them, and gives each queue its colour.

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

export function age(since) {
  const seconds = Math.max(0, (Date.now() - Date.parse(since)) / 1000);
  const [length, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([length]) => seconds >= length) ?? [1, "s"];
  return `${Math.floor(seconds / length)} ${unit}`;
}

// memory and cores word a holding. Where nothing was measured, they claim no use.
export const memory = ({ used, granted }) => `${used ? `${size(used.memoryMiB)} used of ` : ""}${size(granted.memoryMiB)} granted`;

export const cores = ({ used, granted, coresUnknown }) =>
  `${used && !coresUnknown ? `${count(used.cores, "core")} used, ${granted.cores}` : count(granted.cores, "core")} granted`;

// Red is left for trouble.
const palette = [262, 175, 298, 48, 222, 348, 140, 85, 197, 322, 112];
const hues = new Map();

// hue keeps a queue's colour for as long as the page is open.
export function hue(queue) {
  if (!hues.has(queue)) hues.set(queue, palette[hues.size % palette.length]);
  return hues.get(queue);
}
