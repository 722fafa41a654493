// A matrix of cells on one canvas, which scrolls, zooms and has a cursor. Only the part in view is drawn.

import { clamp, h } from "./dom.js";
import { CHARACTER, paint } from "./painting.js";

const TOP = 16, ROW = 21, TALLEST = 340;
const CURSOR_KEYS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0], PageUp: [-16, 0], PageDown: [16, 0] };

// `matrix` has cells, their grid and survey, the set that is `lit`, and perhaps those `differing`.
// `view` has the zoom, scroll and cursor. It outlives the canvas, and two cards side by side share one.
export class MatrixCanvas {
  constructor(matrix, view, { name, label, onHover, onPick }) {
    Object.assign(this, { matrix, view, onHover, onPick });
    const { grid } = matrix;
    this.left = Math.max(String(grid.rowLabel(grid.rows - 1)).length, 2) * CHARACTER + 10;
    this.canvas = h("canvas", {
      role: "application", "aria-label": `${label}. Arrows move, Enter explains, + and − zoom.`, tabindex: 0, "data-focus": name,
      onmousemove: (event) => this.hover(this.placeUnder(event)), onmouseleave: () => this.hover(null),
      onclick: (event) => this.pick(this.placeUnder(event)), onkeydown: (event) => this.onKey(event),
      onfocus: () => this.draw(), onblur: () => (this.hover(null), this.draw()),
    });
    this.extent = h("div", {}, this.canvas);
    this.element = h("div.viewport", { tabindex: -1, onscroll: () => this.onScroll() }, this.extent);
    view.canvases = [...(view.canvases ?? []).filter((other) => other.element.isConnected || !other.width), this].slice(-4);
    new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(this.element);
  }

  get numberWidth() {
    return Math.max(this.matrix.survey.characters * CHARACTER + 6, 18);
  }

  // The size of a cell: what fits, times the zoom. At its widest it has room for any of the numbers.
  measure() {
    const { rows, cols } = this.matrix.grid, { zoom } = this.view, room = this.element.offsetWidth - this.left - 18;
    const widest = Math.max(this.numberWidth, this.matrix.cells.isBool ? 24 : 40);
    this.width = Math.min((room / cols) * zoom, widest);
    const tall = this.width >= 14 ? ROW : Math.max(this.width, Math.min(12, 128 / rows));
    this.height = this.width >= 30 || this.width === widest ? ROW : Math.min(tall, (TALLEST / rows) * zoom);
    this.canZoomIn = this.width < widest;
    this.element.dataset.zoom = zoom;
  }

  placeUnder({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect(), [x, y] = [clientX - box.left - this.left, clientY - box.top - TOP];
    const [row, col] = [Math.floor((y + this.element.scrollTop) / this.height), Math.floor((x + this.element.scrollLeft) / this.width)];
    const { grid } = this.matrix;
    return x >= 0 && y >= 0 && row < grid.rows && col < grid.cols && grid.cellAt(row, col) != null ? [row, col] : null;
  }

  x(col) {
    return this.left + col * this.width - this.element.scrollLeft;
  }

  y(row) {
    return TOP + row * this.height - this.element.scrollTop;
  }

  hover(place) {
    this.onHover(place && this.matrix.grid.cellAt(...place), place && [this.x(place[1] + 0.5), this.y(place[0] + 1)]);
  }

  pick(place) {
    if (!place) return;
    this.view.cursor = place;
    this.hover(place);
    this.onPick(this.matrix.grid.cellAt(...place));
  }

  onKey(event) {
    const { grid } = this.matrix, [row, col] = this.cursor, move = CURSOR_KEYS[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (move) this.reveal([clamp(row + move[0], 0, grid.rows - 1), clamp(col + move[1], 0, grid.cols - 1)]);
    else if (event.key === "Enter") this.pick([row, col]);
    else if ("+=-".includes(event.key)) this.zoom(event.key === "-" ? 0.5 : 2);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  get cursor() {
    const [row, col] = this.view.cursor ?? [0, 0], { grid } = this.matrix;
    return row < grid.rows && col < grid.cols && grid.cellAt(row, col) != null ? [row, col] : [0, 0];
  }

  // Puts the cursor there, and scrolls no more than it must.
  reveal(place) {
    if (this.matrix.grid.cellAt(...place) == null) return;
    const { view, canvas } = this, [row, col] = (view.cursor = place);
    view.left = clamp(view.left, (col + 1) * this.width + this.left - canvas.clientWidth, col * this.width);
    view.top = clamp(view.top, (row + 1) * this.height + TOP - canvas.clientHeight, row * this.height);
    this.drawAll();
    this.hover(place);
  }

  // About the cursor, or with none, about the first cell in view.
  zoom(factor) {
    const { view } = this, [row, col] = view.cursor ?? [view.top / this.height, view.left / this.width];
    const [left, top] = [Math.max(col * this.width - view.left, 0), Math.max(row * this.height - view.top, 0)];
    if (factor === Infinity) for (; this.canZoomIn; this.measure()) view.zoom *= 2;
    else if (factor < 1 || this.canZoomIn) view.zoom = Math.max(view.zoom * factor, 1);
    this.measure();
    [view.left, view.top] = [Math.max(col * this.width - Math.min(left, 300), 0), Math.max(row * this.height - Math.min(top, 200), 0)];
    this.drawAll();
  }

  onScroll() {
    const { element, view } = this;
    if (!element.isConnected || (element.scrollLeft === this.scrolledTo?.[0] && element.scrollTop === this.scrolledTo[1])) return;
    [view.left, view.top] = [element.scrollLeft, element.scrollTop];
    this.hover(null);
    this.drawAll();
  }

  drawAll() {
    for (const each of this.view.canvases) each.draw();
  }

  draw() {
    const { element, canvas, matrix, view } = this, { grid } = matrix;
    if (!element.offsetWidth) return;
    this.measure();
    const whole = [this.left + grid.cols * this.width + 2, TOP + grid.rows * this.height + 2];
    Object.assign(this.extent.style, { width: `${whole[0]}px`, height: `${whole[1]}px` });
    const [width, height] = [Math.min(whole[0], element.clientWidth), Math.min(whole[1], element.clientHeight)].map(Math.floor);
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    element.scrollTo(view.left, view.top);
    this.scrolledTo = [element.scrollLeft, element.scrollTop];

    const context = canvas.getContext("2d"), style = getComputedStyle(element);
    const colour = (name) => style.getPropertyValue(`--pd-${name}`);
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { font: `11px ${colour("mono")}`, textAlign: "center", textBaseline: "middle" });
    const span = (start, length, size, count) => [Math.floor(start / size), Math.min(Math.ceil((start + length) / size), count)];
    const sheet = {
      context, colour, x: (col) => this.x(col), y: (row) => this.y(row), width: this.width, height: this.height,
      // A number that the edge cut would read as another: -1.815e5 as 815e5.
      isWhole: (text, middle) => middle - (text.length * CHARACTER) / 2 >= this.left - 2 && middle + (text.length * CHARACTER) / 2 <= width,
      rows: span(element.scrollTop, height - TOP, this.height, grid.rows), cols: span(element.scrollLeft, width - this.left, this.width, grid.cols),
    };
    paint(sheet, matrix);
    if (canvas.matches(":focus-visible")) this.drawCursor(sheet);
    context.clearRect(0, 0, width, TOP - 2);
    context.clearRect(0, 0, this.left - 2, height);
    this.drawLabels(sheet);
  }

  drawCursor({ context, colour, x, y, width, height }) {
    const [row, col] = this.cursor;
    for (const [name, lineWidth] of [["ground", 4], ["ink", 2]]) {
      Object.assign(context, { strokeStyle: colour(name), lineWidth }).strokeRect(x(col) - 1, y(row) - 1, width + 1, height + 1);
    }
  }

  drawLabels({ context, colour, rows, cols, x, y, width, height, isWhole }) {
    const { grid } = this.matrix, every = (size, room) => 2 ** Math.max(Math.ceil(Math.log2(room / size)), 0);
    const [down, across] = [every(height, 14), every(width, String(grid.colLabel(cols[1] - 1)).length * CHARACTER + 6)];
    context.fillStyle = colour("quiet");
    for (let col = Math.ceil(cols[0] / across) * across; col < cols[1]; col += across) {
      if (x(col + 0.5) >= this.left && (!col || isWhole(String(grid.colLabel(col)), x(col + 0.5)))) context.fillText(grid.colLabel(col), x(col + 0.5), TOP / 2 - 1);
    }
    context.textAlign = "right";
    for (let row = Math.ceil(rows[0] / down) * down; row < rows[1]; row += down) {
      if (y(row + 0.5) >= TOP) context.fillText(grid.rowLabel(row), this.left - 5, Math.max(y(row + 0.5), TOP + 4));
    }
  }
}
