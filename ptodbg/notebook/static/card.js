// One value as a card: a tile, a view, a tensor, a register or a mask. Or, with no cells to draw, a chip.

import { arrange, isInLanes, isLong } from "./arrangement.js";
import { MatrixCanvas } from "./canvas.js";
import { Cells, STATE_LABELS, State } from "./cells.js";
import { h, keepingFocus, picker, show } from "./dom.js";
import { TYPES, shortText } from "./numbers.js";
import { VIRIDIS } from "./painting.js";

export const newView = (card) => ({ zoom: 1, left: 0, top: 0, cursor: null, order: "logical", element: card.element, slice: [] });

export class CardView {
  // `name` tells it from the others on show. `onPick(card, cell, element)` asks why, and `onChange` redraws a partner.
  constructor(card, view, { name, onPick, onChange, differing }) {
    Object.assign(this, { card, view, name, onPick, differing, onChange: onChange ?? (() => this.redraw()) });
    const role = card.role && `%${card.role}` !== card.name && card.role !== card.name && h("span.role", {}, card.role);
    const number = card.form === "scalar" && (card.hasWhy && card.key
      ? h("button.number.jump", { title: "Why?", "data-focus": name, onclick: () => onPick(card, 0) }, card.text)
      : h("span.number", {}, card.text));
    const title = h("div.title", {}, card.isResult && h("span.arrow", {}, "→"), role, h("span.name", {}, card.name),
      number && card.name && "=", number, h("span.quiet", {}, card.description));
    this.element = h(`div.card.${card.isResult ? "result" : ""}.${card.planes ? "" : "chip"}`, { "data-name": card.name, "data-role": card.role }, title);
    if (!card.planes) return;
    this.element.append((this.body = h("div")));
    this.redraw();
    const cols = isInLanes(card) ? card.shape.at(-1) / 8 : isLong(card.shape) ? 16 : card.shape.at(-1);
    const needed = cols * Math.min(this.canvas.numberWidth, 43) + 64;
    this.element.style.setProperty("--pd-needed", `${Math.min(Math.max(needed, 300), cols > 32 ? 400 : 700)}px`);
  }

  light(cells) {
    if (!this.canvas || cells === this.lit) return;
    this.lit = cells;
    this.canvas.matrix.lit = this.litCells();
    this.canvas.draw();
  }

  // The kernel numbers cells in the card's own type.
  litCells() {
    const { perStored } = this.cells, parts = Math.ceil(1 / perStored);
    return new Set((this.lit ?? []).flatMap((i) => Array.from({ length: parts }, (_, part) => Math.floor(i / perStored) + part)));
  }

  redraw() {
    const { card, view, name } = this, cells = (this.cells = new Cells(card, view.element, card.isStale));
    const survey = cells.survey(), tip = h("div.tip", { hidden: true, role: "tooltip", "aria-live": "polite" });
    const onHover = (i, at) => {
      tip.hidden = i == null;
      if (i == null) return;
      const [first, ...rest] = cells.facts(i);
      show(tip, h("b", {}, first), rest.map((fact) => h("div", {}, fact)));
      const { clientWidth, clientHeight } = tip.parentElement, isAbove = at[1] + tip.offsetHeight > clientHeight + 24 && at[1] > tip.offsetHeight + 24;
      const left = Math.max(Math.min(at[0] + 12, clientWidth - tip.offsetWidth), 0);
      Object.assign(tip.style, { left: `${left}px`, top: `${isAbove ? at[1] - tip.offsetHeight - 26 : at[1] + 6}px` });
    };
    const matrix = { cells, survey, grid: arrange(cells, view), lit: this.litCells(), differing: cells.isReread ? null : this.differing };
    const onPick = (i) => this.onPick(card, i, cells.isReread ? view.element : null);
    this.canvas = new MatrixCanvas(matrix, view, { name, label: `${card.name}, ${card.description}`, onHover, onPick });
    keepingFocus(this.element, () => show(this.body,
      h("div.plot", {}, this.canvas.element, tip), h("div.foot", {}, this.legend(survey), this.controls()), cells.raw && rawBits(cells)));
    this.canvas.draw();
  }

  // Brings a cell into view, whichever slice it is in.
  reveal(i) {
    const { card, view } = this;
    if (!this.canvas.matrix.grid.placeOf(i)) {
      view.slice = card.shape.slice(0, -2).map((size, axis) => Math.floor(i / card.shape.slice(axis + 1).reduce((a, b) => a * b)) % size);
      this.onChange();
    }
    this.canvas.zoom(Infinity);
    this.canvas.canvas.focus({ preventScroll: true });
    this.canvas.reveal(this.canvas.matrix.grid.placeOf(i));
  }

  controls() {
    const { card, view } = this, change = (setting, value) => (Object.assign(view, { [setting]: value, cursor: null }), this.onChange());
    const types = [...new Set([card.element, ...Object.keys(TYPES)])].map((type) => [type, `as ${type}`]);
    const orders = [["logical", "logical order"], ["physical", `physical (${card.layout})`]];
    const slicer = (size, axis) => size > 1 && h("label", {}, `axis ${axis} `, h("input", {
      type: "number", min: 0, max: size - 1, value: view.slice[axis] ?? 0, "data-focus": `axis ${axis}`,
      onchange: ({ target }) => target.validity.valid && change("slice", Object.assign([...view.slice], { [axis]: Number(target.value) })),
    }));
    const zoomer = (title, text, factor) => h("button", { title, "aria-label": title, onclick: () => this.canvas.zoom(factor) }, text);
    return h("div.controls", {},
      !isLong(card.shape) && card.shape.slice(0, -2).map(slicer),
      card.form === "register" && card.element in TYPES && picker("Read as", types, view.element, (type) => change("element", type)),
      card.layout && card.layout !== "row-major" && !isLong(card.shape) && picker("Order", orders, view.order, (order) => change("order", order)),
      zoomer("Zoom out", "−", 0.5), zoomer("Zoom in", "+", 2), zoomer("Zoom to the numbers", "123", Infinity),
    );
  }

  legend({ low, high, present }) {
    const { cells, card } = this, key = (kind, text) => h("span.key", {}, h(`i.swatch.${kind}`), text);
    const labels = (...states) => states.filter((state) => present[state]).map((state) => STATE_LABELS[state]).join(", or ");
    const scale = h("i.scale", { style: { background: `linear-gradient(90deg, ${VIRIDIS.map((rgb) => `rgb(${rgb})`)})` } });
    const outside = present[State.NOT_ACCESSED] ? "not accessed" : (present[State.OUTSIDE] || present[State.OUTSIDE_UNDEFINED]) && "outside valid";
    const keys = { written: labels(State.WRITTEN), outside, missing: labels(State.NEVER, State.UNDEFINED), nonfinite: labels(State.NONFINITE) };
    return h("div.legend", {},
      card.summary && h("b", {}, card.summary),
      !cells.isBool && low <= high && h("span.key", {}, shortText(low, cells.type, 4), scale, shortText(high, cells.type, 4)),
      Object.entries(keys).map(([kind, text]) => (text ? key(kind, text) : null)),
      cells.active && key("active", card.form === "threads" ? "active thread" : "active lane"),
      this.differing?.count > 0 && key("differs", "differs"),
    );
  }
}

// All 256 of a mask register. Those that do not count for this width of lane are faint.
function rawBits({ raw, count }) {
  const bit = (value, at) => h(`span.${at % (raw.length / count) ? "quiet" : "number"}`, {}, `${value}${at % 32 === 31 ? "\n" : at % 8 === 7 ? " " : ""}`);
  return h("details.raw", {}, h("summary", {}, "raw bits, from the lowest"), h("div.bits", {}, Array.from(raw, bit)));
}
