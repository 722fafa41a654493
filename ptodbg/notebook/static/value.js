// One value as a card: a tile, a view, a tensor, a register or a mask.

import { MatrixCanvas, NUMBER_WIDTH } from "./canvas.js";
import { Cells, READERS, STATE_LABELS, State, VIRIDIS, hasValue, numberText } from "./cells.js";
import { h, hex, picker, show } from "./dom.js";

const GROUPS = 8; // A register is eight groups of 32 bytes.

// `views` keeps each name's zoom, order and slice from step to step. `lit` holds the elements that `why` names.
export function valueCard(grid, { views, lit = [], onPick }) {
  const title = h("div.title", {}, grid.isResult && h("span.arrow", {}, "→"), roleOf(grid), h("span.name", {}, grid.name));
  const card = h(`div.card.${grid.isResult ? "result" : ""}`, { "data-name": grid.name }, title);
  if (grid.form === "scalar") title.append(h("span.number", {}, `= ${grid.text}`));
  title.append(h("span.quiet", {}, grid.description));
  if (!grid.data) return card.classList.add("pd-chip"), card;

  const key = `${grid.name} ${grid.element} ${grid.shape}`;
  if (!views.has(key)) views.set(key, { zoom: 1, order: "logical", element: grid.element, slice: [] });
  const named = new Set(lit.filter(([name]) => name === grid.name).map(([, index]) => String(index)));
  const body = h("div"), pick = (index) => onPick?.(grid.name, index);
  const redraw = () => show(body, grid.form === "mask" ? maskBody(grid, named, pick) : matrixBody(grid, views.get(key), named, pick, redraw));
  redraw();
  card.append(body, h("div.cards", {}, grid.halves.map((half) => valueCard(half, { views }))));
  const cols = isLaidInGroups(grid) ? grid.shape.at(-1) / GROUPS : grid.shape.at(-1);
  card.style.flexBasis = `${Math.min(Math.max(cols * (NUMBER_WIDTH - 12) + 56, 300), cols > 32 ? 420 : 700)}px`;
  return card;
}

const roleOf = (grid) => grid.role && `%${grid.role}` !== grid.name && h("span.role", {}, grid.role);
const isLaidInGroups = (grid) => grid.form === "register" || grid.form === "mask" || (grid.isLanes && grid.shape.length === 1);

// Which cell is at each row and column, and the index that the program knows it by.
function arrange(grid, cells, view) {
  if (isLaidInGroups(grid) || (grid.shape.length === 1 && cells.count > 32)) {
    const cols = isLaidInGroups(grid) ? cells.count / GROUPS : cells.count > 256 ? 64 : 16;
    const cellAt = (row, col) => (row * cols + col < cells.count ? row * cols + col : null);
    return { rows: Math.ceil(cells.count / cols), cols, cellAt, rowLabel: (row) => row * cols, indexOf: (i) => [i] };
  }
  const [rows, cols] = [1, ...grid.shape].slice(-2), outer = grid.shape.slice(0, -2);
  const first = outer.reduce((sum, size, axis) => sum * size + (view.slice[axis] ?? 0), 0) * rows * cols;
  const indexOf = (i) => grid.shape.map((_, axis) => Math.floor(i / grid.shape.slice(axis + 1).reduce((a, b) => a * b, 1)) % grid.shape[axis]);
  const logical = { rows, cols, cellAt: (row, col) => first + row * cols + col, rowLabel: (row) => row, indexOf };
  if (view.order === "logical") return { ...logical, valid: grid.valid, box: grid.box };
  const addresses = Array.from({ length: cells.count }, (_, i) => addressOf(grid, indexOf(i)));
  const order = addresses.map((_, i) => i).sort((a, b) => addresses[a] - addresses[b]);
  return { ...logical, cellAt: (row, col) => order[row * cols + col] };
}

const addressOf = ({ address }, index) => index.reduce((sum, i, axis) => sum + (address.axes[axis]?.[i] ?? 0), address.base);

function matrixBody(grid, view, named, pick, redraw) {
  const cells = new Cells(grid, view.element), layout = arrange(grid, cells, view), range = cells.range();
  const tip = h("div.tip", { hidden: true });
  const matrix = { ...layout, cells, range, label: `${grid.name}: ${grid.summary}`, isLit: (i) => named.size && named.has(String(layout.indexOf(i))) };
  const onHover = (i, event) => {
    tip.hidden = i == null;
    if (i == null) return;
    const index = layout.indexOf(i), state = cells.state(i), isActive = cells.isActive(i);
    const facts = [hasValue(state) && `bits ${cells.bits(i)}`, grid.address && `${grid.address.in} + ${hex(addressOf(grid, index))}`];
    facts.push(state !== State.VALID && hasValue(state) && STATE_LABELS[state], isActive != null && (isActive ? "active" : "inactive"));
    show(tip, h("b", {}, `${grid.name}[${index.join(", ")}] = ${hasValue(state) ? cells.text(i) : STATE_LABELS[state]}`), facts.map((fact) => fact && h("div", {}, fact)));
    const room = tip.parentElement.clientWidth - tip.offsetWidth;
    Object.assign(tip.style, { left: `${Math.min(event.offsetX + 14, room)}px`, top: `${event.offsetY + 16}px` });
  };
  const onPick = (i) => pick(view.element === grid.element ? layout.indexOf(i) : [Math.floor(i * cells.perStored)]);
  const canvas = new MatrixCanvas(matrix, view, { onHover, onPick });
  return [h("div.plot", {}, canvas.element, tip), h("div.foot", {}, legend(grid, cells, range), controls(grid, view, redraw))];
}

function controls(grid, view, redraw) {
  const change = (name, value) => ((view[name] = value), redraw());
  const types = [...new Set([grid.element, ...Object.keys(READERS)])].map((name) => [name, `as ${name}`]);
  const orders = [["logical", "logical order"], ["physical", `physical (${grid.layout})`]];
  const slicer = (size, axis) =>
    size > 1 && h("label", {}, `axis ${axis} `, h("input", {
      type: "number", min: 0, max: size - 1, value: view.slice[axis] ?? 0,
      onchange: (event) => event.target.validity.valid && ((view.slice[axis] = Number(event.target.value)), redraw()),
    }));
  return h("div.controls", {},
    grid.shape.slice(0, -2).map(slicer),
    grid.form === "register" && picker("Read as", types, view.element, (name) => change("element", name)),
    grid.layout && grid.layout !== "row-major" && picker("Order", orders, view.order, (order) => change("order", order)),
    h("button", { title: "Zoom out", disabled: view.zoom === 1, onclick: () => change("zoom", Math.max(view.zoom / 2, 1)) }, "−"),
    h("button", { title: "Zoom in", onclick: () => change("zoom", Math.min(view.zoom * 2, 1024)) }, "+"),
  );
}

function legend(grid, cells, [low, high]) {
  const present = new Set(cells.states), has = (...states) => states.some((state) => present.has(state));
  const key = (name, text) => h("span.key", {}, h(`i.swatch.${name}`), text);
  const scale = h("i.scale", { style: { background: `linear-gradient(90deg, ${VIRIDIS.map((rgb) => `rgb(${rgb})`)})` } });
  const digits = cells.digits && 4;
  return h("div.legend", { title: grid.summary },
    low <= high && h("span.key", {}, numberText(low, digits), scale, numberText(high, digits)),
    has(State.WRITTEN) && key("written", "just written"),
    has(State.OUTSIDE, State.OUTSIDE_UNWRITTEN) && key("outside", cells.extra.length ? "not accessed" : "outside valid"),
    has(State.NEVER, State.UNDEFINED) && key("missing", has(State.NEVER) ? "never written" : "undefined"),
    has(State.NONFINITE) && key("nonfinite", "NaN or Inf"),
    cells.extra.length > 0 && key("active", "active lane"),
  );
}

function maskBody(grid, named, pick) {
  const cells = new Cells(grid), perGroup = cells.count / GROUPS, stride = cells.extra.length / cells.count;
  const lane = (i) => {
    const state = !hasValue(cells.state(i)) ? "missing" : cells.value(i) ? "on" : "off";
    return h(`i.lane.${state}.${named.has(String(i)) ? "lit" : ""}`, { title: `lane ${i}, bit ${i * stride}: ${state}`, onclick: () => pick([i]) });
  };
  const bit = (value, at) => h(`span.${at % stride ? "quiet" : "number"}`, {}, value + (at % 8 === 7 ? " " : ""));
  const rows = Array.from({ length: GROUPS }, (_, group) => h("div.maskrow", {},
    h("span.quiet", {}, String(group * perGroup)),
    h("span", {}, Array.from({ length: perGroup }, (_, i) => lane(group * perGroup + i))),
    h("span.bits", {}, Array.from(cells.extra.subarray(group * 32, group * 32 + 32), bit)),
  ));
  return [h("div.mask", {}, rows), h("div.foot", {}, h("b", {}, grid.summary), h("span.quiet", {}, "lanes, and raw bits from the lowest"))];
}
