// Draws what Prometheus has kept of a pod, queue or node.

import { chosen, link } from "./address.js";
import { answer } from "./answers.js";
import { h, svg } from "./dom.js";
import { count, size } from "./words.js";

const periods = new Map([["1", "1 hour"], ["24", "24 hours"], ["168", "7 days"]]);

const moments = new Intl.DateTimeFormat(undefined, { weekday: "short", hour: "2-digit", minute: "2-digit" });

// area has a column for each value, so a moment with no data is a gap.
const area = (values, most, kind) =>
  svg("path", { class: kind, d: values.map((value, i) => (value === null ? "" : `M${i},1V${1 - value / most}h1V1z`)).join("") });

function chart(title, granted, used, write) {
  const known = (values) => values.filter((value) => value !== null), peak = (values) => Math.max(...known(values));
  if (known([...granted, ...used]).length === 0) return h("p.empty", `${title}: Prometheus has nothing for this time.`);
  const most = Math.max(1, peak([...granted, ...used])), mean = known(used).reduce((sum, value) => sum + value, 0) / known(used).length;
  const words = (value) => write(Math.round(value));
  const summary = [
    known(used).length > 0 ? `${words(mean)} used on average, ${words(peak(used))} at most` : "use was not measured",
    known(granted).length > 0 && `up to ${words(peak(granted))} granted`,
  ];
  return h(
    "figure",
    h("figcaption", h("b", title), " ", h("span.muted", summary.filter(Boolean).join("; "))),
    svg("svg", { viewBox: `0 0 ${used.length} 1`, preserveAspectRatio: "none", "aria-hidden": true }, area(granted, most, "granted"), area(used, most, "used")),
  );
}

export function history(subject, style) {
  const hours = periods.has(chosen("hours")) ? chosen("hours") : "1", { value, error } = answer("history.json", { ...subject, hours });
  return h(
    "section.history", { key: "history", style },
    h("div.row", h("h3", "History"), h("div.choices.end", [...periods].map(([each, name]) => link("a", { hours: each }, { ariaCurrent: each === hours }, name)))),
    value
      ? [
        chart("GPU memory", value.series.grantedMemoryMiB, value.series.usedMemoryMiB, size),
        chart("Compute", value.series.grantedCores, value.series.usedCores, (cores) => count(cores, "core")),
        h("div.row.muted", h("span", moments.format(new Date(value.from))), h("span.end", moments.format(new Date(value.to)))),
      ]
      : h("p.empty.prose", error ?? "Asking Prometheus…"),
  );
}
