// Sums the cards by rack, zone or another label that says where their nodes stand.

import { chosen, link } from "./address.js";
import { sum } from "./cluster.js";
import { h, meter } from "./dom.js";
import { list } from "./list.js";
import { domainName } from "./names.js";
import { count, memory, number } from "./words.js";

const short = (label) => label.split("/").pop();

// domains takes all nodes, and lists the domains of those that were found.
export function domains(nodes, found) {
  const labels = [...new Set(nodes.flatMap((node) => Object.keys(node.domains ?? {})))].sort();
  const label = labels.find((each) => each === chosen("by")) ?? labels.find((each) => short(each) === "rack") ?? labels.at(-1);
  const valueOf = (node) => node.domains?.[label];
  const byValue = Map.groupBy(nodes.filter(valueOf), valueOf), values = [...new Set(found.map(valueOf).filter(Boolean))].sort();
  const draw = (value) => {
    const cards = byValue.get(value).flatMap((node) => node.cards), total = sum(cards), name = domainName(label, value), isChosen = chosen("q") === name;
    return link(
      "a.entry.domain", { q: isChosen ? "" : name }, { ariaCurrent: isChosen, tip: () => [name, count(byValue.get(value).length, "node"), memory(total)] },
      h("div.row", h("b.clip", value), h("span.muted.end", `${number(cards.filter((card) => card.empty).length)} of ${number(cards.length)} empty`)),
      meter(total.used?.memoryMiB ?? 0, total.granted.memoryMiB, total.capacity.memoryMiB),
    );
  };
  const choice = (each) => link("a", { by: each }, { ariaCurrent: each === label, title: each }, `By ${short(each)}`);
  return values.length > 0 && [
    labels.length > 1 ? h("div.choices", labels.map(choice)) : h("span.muted", `By ${short(label)}`),
    list("domains", values, { key: String, draw, most: 8 }),
  ];
}
