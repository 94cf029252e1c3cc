// Draws the latest overview as the address says, and ties the controls to the address.

import { amend, chosen, go } from "./address.js";
import { Cluster } from "./cluster.js";
import { $, fill, h } from "./dom.js";
import { domains } from "./domains.js";
import { follow } from "./feed.js";
import { Fleet } from "./fleet.js";
import { drawMap } from "./map.js";
import { evictions, idlest, lostWork, pods } from "./pods.js";
import { queues } from "./queues.js";
import { Search } from "./search.js";
import { remember, tiles } from "./tiles.js";
import { drawTip } from "./tips.js";
import { drawView } from "./views.js";
import { waiting } from "./waiting.js";
import { count, number } from "./words.js";

const unknown = "This is not known, for the reasons at the top of the page.";

const fleet = new Fleet($("nodes"));

// trouble is why the figures may be out of date, or empty.
let cluster, trouble = "";

function show({ overview, silentSince, problem }) {
  const silence = silentSince && `kerf dashboard has not answered since ${new Date(silentSince).toLocaleTimeString()}`;
  trouble = problem || silence || "";
  if (overview && overview !== cluster?.overview) cluster = new Cluster(overview);
  if (!isStale()) remember(overview?.totals);
  draw();
}

const isStale = () => Boolean(trouble || cluster?.overview.stale);

function draw() {
  const stale = isStale();
  if ($("search").value !== chosen("q")) $("search").value = chosen("q");
  for (const button of $("filters").children) button.ariaPressed = button.dataset.filter === chosen("filter");
  fill($("notes"), [trouble, ...(cluster?.overview.notes ?? [])].map((note) => note && h("li.prose", note)));
  if (cluster || stale) {
    $("live").className = stale ? "off" : "on";
    fill($("live"), stale ? "Stale" : "Live");
  }
  if (!cluster) return;
  const { overview } = cluster, search = new Search(chosen("q"), chosen("filter"), cluster);
  document.body.classList.toggle("stale", stale);
  document.body.classList.toggle("searching", search.active);
  document.body.classList.toggle("no-cards", !overview.nodes);
  fill($("cluster"), overview.cluster);
  $("simulated").hidden = !overview.simulated;
  $("anonymous").hidden = !overview.tenant;
  fill($("tiles"), overview.totals && tiles(overview));
  // First, so that its questions are asked before the panels'.
  drawView(cluster, stale);
  drawPanels(search);
  drawCards(search);
  drawTip();
}

// What the user may not read is null in the overview.
function drawPanels(search) {
  const { overview } = cluster, none = (nothing, noMatch) => (search.active ? noMatch : nothing);
  const panel = (id, known, draw) => fill($(id), known ? draw() : h("p.empty", unknown));
  const found = cluster.pods.filter((pod) => search.pod(pod)), waits = cluster.waiting.filter((wait) => search.wait(wait));
  const evicted = cluster.evictions.filter((eviction) => search.pod(eviction));
  const sumOf = (waits) => waits.reduce((sum, wait) => sum + wait.waiting, 0), allWaiting = sumOf(cluster.waiting);
  const measured = cluster.pods.some((pod) => pod.used), where = overview.namespace ? ` in namespace ${overview.namespace}` : "";
  const noneIdle = overview.totals?.unmeasured ? "No measured memory is idle." : "No granted memory is idle.";

  document.title = `${allWaiting > 0 ? `(${number(allWaiting)}) ` : ""}Kerf · ${overview.cluster}`;
  panel("idlest", overview.idlest || measured, () => idlest(found, measured || overview.totals.used ? none(noneIdle, "No idle pod matches.") : "This needs a monitor."));
  panel("waiting", overview.waiting, () => waiting("waiting", waits, none(`No pod is waiting${where}.`, "No waiting pod matches.")));
  panel("queues", overview.queues, () => queues(search.queues([...found, ...waits]), cluster));
  panel("evictions", overview.evictions, () => evictions("evictions", evicted, none(`No pod has been evicted lately${where}.`, "No eviction matches.")));
  fill($("waiting-count"), waits.length > 0 && count(sumOf(waits), "pod") + where);
  fill($("evictions-cost"), evicted.length > 0 && lostWork(evicted));

  // The cards show all other pods, so these are listed only for a search, or if the cards cannot be drawn.
  const others = search.active || !overview.nodes ? cluster.others.filter((pod) => search.pod(pod)) : [];
  fill($("others"), pods("others", others));
  fill($("others-note"), overview.nodes ? "with no share of a card" : where);
  $("others-section").hidden = others.length === 0;
}

function drawCards(search) {
  const known = cluster.overview.nodes, nodes = cluster.nodes.filter((node) => search.node(node));
  fill($("matches"), known && `${search.narrows ? `${number(nodes.length)} of ` : ""}${count(known.length, "node")}`);
  fill($("nothing"), !known ? unknown : search.narrows ? "No card matches." : "No node has published a card. Run kerf doctor to learn why.");
  $("nothing").hidden = nodes.length > 0;
  fill($("domains"), domains(cluster.nodes, nodes));
  drawMap($("map"), nodes, (node) => fleet.scrollTo(node));
  fleet.show(nodes, search);
}

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
root.dataset.theme = localStorage.theme ?? "";
$("theme").onclick = () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : prefersDark.matches;
  localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
  draw();
};

$("search").oninput = () => amend({ q: $("search").value });
for (const button of $("filters").children) button.onclick = () => go({ filter: button.dataset.filter });
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== $("search")) {
    event.preventDefault();
    $("search").focus();
  }
});
prefersDark.onchange = draw;
for (const type of ["resize", "redraw"]) addEventListener(type, draw);
draw();
follow(show);
