// Fetches the overview again and again, and draws it as the controls say.

import { cardDetail } from "./card.js";
import { $, fill, h, showTips } from "./dom.js";
import { follow } from "./feed.js";
import { Fleet } from "./fleet.js";
import { drawMap } from "./map.js";
import * as panels from "./panels.js";
import { Search } from "./search.js";
import { remember, tiles } from "./tiles.js";
import { count, hue, number } from "./words.js";

const unknown = "This is not known, for the reasons at the top of the page.";

let overview, filter = "all", opened;

const fleet = new Fleet($("nodes"), (card) => {
  opened = card;
  $("detail").showModal();
  drawDetail();
  $("detail").querySelector(".close").focus();
});

function drawDetail() {
  const card = overview.nodes?.find((node) => node.name === opened.node)?.cards.find((card) => card.uuid === opened.uuid);
  if (card) fill($("detail"), cardDetail(card, () => $("detail").close()));
  else $("detail").close();
}

function draw() {
  if (!overview) return;
  // What the user may not read is null.
  const queues = overview.queues ?? [], all = overview.nodes ?? [];
  for (const queue of queues) hue(queue.name); // In this order, so that a reload gives the same colours.
  const search = new Search($("search").value, filter, queues);
  const nodes = all.filter((node) => search.node(node));
  const waitingPods = overview.waiting?.reduce((sum, wait) => sum + wait.waiting, 0);

  document.title = `${waitingPods > 0 ? `(${number(waitingPods)}) ` : ""}Kerf · ${overview.cluster}`;
  fill($("cluster"), overview.cluster);
  $("simulated").hidden = !overview.simulated;
  fill($("notes"), overview.notes.map((note) => h("li", note)));
  fill($("tiles"), overview.totals && tiles(overview));
  fill($("queues"), overview.queues ? panels.queues(queues, search, find) : h("p.empty", unknown));
  fill($("waiting"), overview.waiting ? panels.waiting(overview.waiting, search) : h("p.empty", unknown));
  fill($("waiting-count"), waitingPods > 0 && count(waitingPods, "pod"), overview.namespace && ` in namespace ${overview.namespace}`);
  fill($("idlest"), overview.idlest ? panels.idlest(overview, find) : h("p.empty", unknown));
  fill($("matches"), overview.nodes && `${search.narrows ? `${number(nodes.length)} of ` : ""}${count(all.length, "node")}`);
  fill($("nothing"), !overview.nodes ? unknown : search.narrows ? "No card matches." : "No node has published a card. Run kerf doctor to learn why.");
  $("nothing").hidden = nodes.length > 0;
  drawMap($("map"), nodes, (node) => fleet.scrollTo(node));
  fleet.show(nodes, search);
  if ($("detail").open) drawDetail();
}

// find searches for text, or stops searching for it.
function find(text) {
  $("search").value = $("search").value === text ? "" : text;
  searched();
}

function searched() {
  const text = $("search").value;
  history.replaceState(null, "", text ? `?${new URLSearchParams({ q: text })}` : location.pathname);
  scrollTo(0, 0);
  draw();
}

function show({ overview: latest, silentSince }) {
  Object.assign($("live"), silentSince ? { className: "off", textContent: "kerf dashboard is not answering" } : { className: "on", textContent: "Live" });
  overview = latest;
  if (!silentSince) remember(overview.totals ?? {});
  draw();
}

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
root.dataset.theme = localStorage.theme ?? "";
$("theme").onclick = () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : prefersDark.matches;
  localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
  draw();
};

$("search").value = new URLSearchParams(location.search).get("q") ?? "";
$("search").oninput = searched;
for (const button of $("filters").children) {
  button.onclick = () => {
    filter = button.dataset.filter;
    for (const each of $("filters").children) each.ariaPressed = each === button;
    draw();
  };
}
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== $("search")) {
    event.preventDefault();
    $("search").focus();
  }
});
prefersDark.onchange = draw;
addEventListener("resize", draw);
showTips();
follow(show);
