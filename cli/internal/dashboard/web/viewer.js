// On a shared dashboard, shows who is signed in, and lets them choose among their namespaces.

import { $, h } from "./dom.js";

const root = location.pathname.replace(/namespaces\/[^/]+\/$/, "");

export function showViewer({ name, namespace, choices }) {
  const option = (value) => h("option", { value, selected: value === namespace }, value || "All namespaces");
  const go = ({ target: { value } }) => location.assign(value ? `${root}namespaces/${value}/` : root);
  const all = [...new Set([...(choices ?? []), namespace])];
  $("live").before(
    h(
      "span.muted", { id: "viewer" },
      h("span.clip", { title: name }, name.replace(/^system:serviceaccount:/, "")),
      all.length > 1 ? h("select", { ariaLabel: "Namespace", onchange: go }, all.map(option)) : namespace && h("span.pill", namespace),
    ),
  );
}
