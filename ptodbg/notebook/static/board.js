// The cards on show, alone or as a pair, with the answer about one of their cells just below it.

import { CardView, newView } from "./card.js";
import { Cells } from "./cells.js";
import { count, h } from "./dom.js";
import { InquiryPanel } from "./inquiry.js";

export class Board {
  views = new Map(); // Each name keeps its zoom, scroll and order from step to step.
  shown = [];

  constructor(backend) {
    this.backend = backend;
    this.panel = new InquiryPanel(backend, (lit) => this.light(lit));
  }

  clear() {
    this.shown = [];
  }

  viewOf(card, role = "") {
    const key = `${role} ${card.name} ${card.element} ${card.shape}`;
    if (!this.views.has(key)) this.views.set(key, newView(card));
    return this.views.get(key);
  }

  add(card, view, options = {}) {
    const name = `card ${this.shown.length}`;
    const onPick = (...cell) => ((this.anchor = { name, of: card.name }), this.backend.explain(...cell));
    const shown = new CardView(card, view, { name, onPick, ...options });
    this.shown.push(shown);
    return shown;
  }

  // A value is followed by the registers that hold it, unless it is only a source.
  cards(cards) {
    const all = cards.flatMap((card) => [card, ...(card.role && !card.isResult ? [] : (card.halves ?? []))]);
    return h("div.cards", {}, all.map((card) => this.add(card, this.viewOf(card, card.isResult)).element));
  }

  // The two scroll and zoom as one. Which cells differ is given, by a tolerance, or else is seen from their numbers.
  pair(cards, title) {
    const [first, second] = cards;
    if (!first.planes || !second.planes || String(first.shape) !== String(second.shape)) {
      return [title && h("p.note", {}, `${title}.`), first.planes && second.planes && h("p.note", {}, "Their shapes differ, so no cells are compared."), this.cards(cards)];
    }
    const [ours, theirs] = cards.map((card) => new Cells(card));
    const flags = ours.differs ?? Uint8Array.from({ length: ours.count }, (_, i) => ours.isUnlike(theirs, i));
    const differing = { flags, count: flags.reduce((sum, flag) => sum + flag, 0) }, view = this.viewOf(first, "pair");
    const onChange = () => both.forEach((each) => each.redraw());
    const both = cards.map((card) => this.add(card, card.element === first.element ? view : sharing(view, card), { differing, onChange }));
    const showNext = () => {
      if (view.element !== first.element) (view.element = first.element), onChange();
      const from = view.cursor ? both[0].canvas.matrix.grid.cellAt(...view.cursor) + 1 : 0, next = flags.indexOf(1, from);
      both[0].reveal(next < 0 ? flags.indexOf(1) : next);
    };
    const summary = title ?? (differing.count ? `${count(differing.count, "cell")} of ${ours.count.toLocaleString("en")} differ${differing.count === 1 ? "s" : ""}` : "No cell differs");
    return [
      h("div.formula", {}, h("b.difference", {}, `${summary}.`), differing.count > 0 && h("button", { "data-focus": "next", onclick: showNext }, "Next difference")),
      h("div.cards.pair", {}, both.map((each) => each.element)),
    ];
  }

  light(lit) {
    for (const each of this.shown) each.light(lit?.[each.card.key]);
  }

  // Once the cards are in the document. With no card to go under, the answer goes at the end of `home`.
  place(home) {
    for (const each of this.shown) each.canvas?.draw();
    const isNew = this.panel.render(), anchor = this.shown.find((each) => each.name === this.anchor?.name && each.card.name === this.anchor.of)?.element;
    const last = anchor && [...anchor.parentElement.children].findLast((each) => each.offsetTop === anchor.offsetTop);
    if (this.panel.isEmpty) this.panel.element.remove();
    else if (!last) home.append(this.panel.element);
    else if (last !== this.panel.element && last.nextSibling !== this.panel.element) last.after(this.panel.element);
    if (isNew) this.panel.element.scrollIntoView({ block: "nearest" });
  }
}

// A view that moves with another, for a card of another type.
const sharing = (view, card) => new Proxy(view, { get: (target, key) => (key === "element" ? card.element : target[key]) });
