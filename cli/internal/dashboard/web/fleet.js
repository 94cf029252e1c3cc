// Lists the nodes. Only those near the window exist as elements, so a thousand cost no more than ten.

import { link, view } from "./address.js";
import { drawCard } from "./card.js";
import { sum } from "./cluster.js";
import { fill, h, shortened } from "./dom.js";
import { clauses, count, memory, model, podName, size } from "./words.js";

// In pixels. A header has two lines where there is one column.
const headerHeight = 38, tallHeaderHeight = 76, cardHeight = 64, footerHeight = 6, gap = 12, narrowestCard = 340, margin = 400;

export class Fleet {
  rows = [];
  near = [];

  constructor(element) {
    this.element = element;
    element.style.setProperty("--card-height", `${cardHeight}px`);
    addEventListener("scroll", () => this.draw(), { passive: true });
    // The node that has the focus, or had it before a view opened, stays however far away it is.
    addEventListener("focusin", ({ target }) => {
      if (!target.closest("dialog")) this.held = target.closest(".node")?.key;
    });
  }

  show(nodes, search) {
    // Nodes mostly have 2, 4 or 8 cards, so three columns would leave ragged rows.
    const columns = [4, 2].find((n) => this.element.clientWidth >= n * narrowestCard) ?? 1;
    const header = columns > 1 ? headerHeight : tallHeaderHeight;
    let top = 0;
    this.search = search;
    this.rows = nodes.map((node) => {
      const height = header + Math.ceil(node.cards.length / columns) * cardHeight + footerHeight;
      top += height + gap;
      return { node, height, top: top - height - gap };
    });
    this.element.classList.toggle("narrow", columns === 1);
    this.element.style.setProperty("--columns", columns);
    this.element.style.setProperty("--node-header", `${header}px`);
    this.element.style.height = `${top}px`;
    this.draw();
  }

  draw() {
    const scrolled = -this.element.getBoundingClientRect().top;
    // The first is always there, for the Tab key to enter the list by.
    const isNear = (row, i) => i === 0 || row.node.name === this.held || (row.top + row.height > scrolled - margin && row.top < scrolled + innerHeight + margin);
    const near = this.rows.filter(isNear);
    if (near.length === this.near.length && near.every((row, i) => row === this.near[i])) return;
    this.near = near;
    fill(this.element, near.map((row) => this.panel(row)));
  }

  panel({ node, top, height }) {
    const draw = (card) => drawCard(card, node, { faded: !this.search.card(card, node), matches: (tenant) => this.search.on(card, tenant) });
    return h("section.node.panel", { key: node.name, style: { top: `${top}px`, height: `${height}px` } }, header(node), h("div.cards", node.cards.map(draw)));
  }

  scrollTo(node) {
    const row = this.rows.find((row) => row.node === node);
    scrollBy(0, this.element.getBoundingClientRect().top + row.top - 100);
  }
}

export const models = (node) => [...Map.groupBy(node.cards, model)].map(([name, cards]) => `${cards.length} × ${name}`).join(", ") || count(0, "card");

export const nodeMemory = (node) => `${memory(sum(node.cards))}, of ${size(sum(node.cards).capacity.memoryMiB)}`;

export const trouble = ({ trouble, closedBy }) => clauses(trouble !== "closed" && trouble, closedBy && `closed by ${closedBy.map(podName).join(", ")}`);

function header(node) {
  return h(
    "header",
    h("div.row", h("h3", link("a", view("node", node.name), shortened(node.name))), node.trouble && h("span.pill.warn.clip", trouble(node))),
    h("span.muted.clip", clauses(models(node), ...Object.values(node.domains ?? {}))),
    h("span.muted.end.clip", nodeMemory(node)),
  );
}
