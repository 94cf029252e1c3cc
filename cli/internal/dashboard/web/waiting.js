// Draws waiting pods and groups, with what `kerf why` says of them.

import { link, view } from "./address.js";
import { answer } from "./answers.js";
import { dot } from "./colour.js";
import { h, sentence, shortened } from "./dom.js";
import { list } from "./list.js";
import { age, clauses, count, number } from "./words.js";

// Each answer searches the whole cluster, so the rest are asked for only in their own views.
const mostExplained = 5;

// These waits end only when somebody acts.
const stuck = new Set(["InvalidRequest", "GroupFailed", "GroupUnavailable", "QueueUnavailable"]);

// why asks about the member that speaks for a group, if the user may not read the group itself.
function why(kind, namespace, name, wait) {
  const told = answer("why.json", { namespace, subject: `${kind}/${name}` });
  return told.error && kind === "group" && wait ? why("pod", namespace, wait.members[0]) : told;
}

const inLine = ({ first, last, of }) => `${first === last ? `place ${first}` : `between places ${first} and ${last}`} of ${count(of, "waiting pod")}`;

// An indented line belongs to the one before it.
const item = (line) => h(line.startsWith(" ") ? "li.indented" : "li", sentence(line));

const reservedOn = (wait) => wait?.reservedOn && `room is reserved on ${wait.reservedOn.join(", ")}`;

export const reason = (text) => h(`span.pill${stuck.has(text) ? ".bad" : ".warn"}`, text || "New");

export function waiting(name, waits, empty) {
  const draw = (wait, i) => {
    const kind = wait.group ? "group" : "pod", told = i < mostExplained ? why(kind, wait.namespace, wait.name, wait).value : undefined;
    const members = wait.group && `group, ${number(wait.waiting)} waiting${wait.minMember ? `, minimum ${wait.minMember}` : ""}`;
    return h(
      "div.entry.wait",
      link("a.row", view(kind, wait.namespace, wait.name), dot(wait.queue), h("b", shortened(`${wait.namespace}/${wait.name}`)), reason(wait.reason)),
      h("p.prose.message", wait.message || "The scheduler has not answered yet."),
      told?.help && h("ul.help", { ariaLabel: "What would help" }, told.help.map(item)),
      h("p.muted", clauses(members, `queue ${wait.queue || "unknown"}`, told?.place && inLine(told.place), reservedOn(wait), age(wait.since))),
    );
  };
  return list(name, waits, { key: (wait) => `${wait.group} ${wait.namespace}/${wait.name}`, draw, most: mostExplained, empty });
}

// explanation is the whole answer, for a view. The wait may be undefined.
export function explanation(kind, namespace, name, wait) {
  const { value, error } = why(kind, namespace, name, wait);
  if (!value) return h("p.empty.prose", error ?? "Working it out…");
  const section = (title, lines) =>
    lines?.some(Boolean) && h("section", { key: title }, h("h3", title), h("ul.lines", lines.filter(Boolean).map(item)));
  return h(
    "div.explanation", { key: "explanation" }, h("p", value.summary),
    section("What would help", value.help), section("In the way", value.obstacles), section("In line", [value.place && inLine(value.place), reservedOn(wait)]),
    section("Needs", value.needs), section("Holds", value.holds), section("Nearest fit", value.nearestFit),
  );
}
