// A matrix of cells on one canvas. Only the part in view is drawn, so any size can be zoomed into.

import { State, hasValue, heat, isCounted } from "./cells.js";
import { clamp, h } from "./dom.js";

const LEFT = 30, TOP = 16, TALLEST = 300;
export const NUMBER_WIDTH = 52;

function hatch(context, colour, ground, isCrossed) {
  const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 }), pen = tile.getContext("2d");
  pen.fillStyle = ground;
  pen.fillRect(0, 0, 6, 6);
  pen.strokeStyle = colour;
  pen.stroke(new Path2D(isCrossed ? "M0 6L6 0M0 0L6 6" : "M0 6L6 0"));
  return context.createPattern(tile, "repeat");
}

// `matrix` has rows, cols, cells, range, cellAt(row, col), rowLabel(row), isLit(i), and perhaps valid and box.
export class MatrixCanvas {
  constructor(matrix, view, { onHover, onPick }) {
    Object.assign(this, { matrix, view });
    this.canvas = h("canvas", { role: "img", "aria-label": matrix.label });
    this.extent = h("div", {}, this.canvas);
    this.element = h("div.viewport", { onscroll: () => this.draw() }, this.extent);
    this.canvas.onmousemove = (event) => onHover(this.cellUnder(event), event);
    this.canvas.onmouseleave = () => onHover(null);
    this.canvas.onclick = (event) => this.cellUnder(event) != null && onPick(this.cellUnder(event));
    new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(this.element);
  }

  // The size of a cell: what fits, times the zoom.
  measure() {
    const { rows, cols } = this.matrix, room = this.element.clientWidth - LEFT - 2;
    const fitting = Math.min(room / cols, NUMBER_WIDTH + 12);
    this.width = Math.min(fitting * this.view.zoom, NUMBER_WIDTH + 28);
    const tall = this.width >= 14 ? 21 : Math.max(this.width, Math.min(12, 128 / rows));
    this.height = this.view.zoom > 1 || rows * tall <= TALLEST * 1.3 ? tall : Math.max(TALLEST / rows, 0.25);
  }

  cellUnder(event) {
    const col = Math.floor((event.offsetX - LEFT + this.element.scrollLeft) / this.width);
    const row = Math.floor((event.offsetY - TOP + this.element.scrollTop) / this.height);
    const isInside = event.offsetX >= LEFT && event.offsetY >= TOP && col < this.matrix.cols && row < this.matrix.rows;
    return isInside ? this.matrix.cellAt(row, col) : null;
  }

  draw() {
    const { element, canvas, matrix } = this;
    if (!element.clientWidth) return;
    this.measure();
    const whole = [LEFT + matrix.cols * this.width + 1, TOP + matrix.rows * this.height + 2];
    const [width, height] = [Math.min(whole[0], element.clientWidth), Math.min(whole[1], TALLEST * 1.3 + TOP + 2)];
    Object.assign(this.extent.style, { width: `${whole[0]}px`, height: `${whole[1]}px` });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });

    const context = canvas.getContext("2d"), style = getComputedStyle(element);
    const colour = (name) => style.getPropertyValue(`--pd-${name}`);
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { font: `11px ${colour("mono")}`, textAlign: "center", textBaseline: "middle" });
    const span = (start, length, size, count) => [Math.floor(start / size), Math.min(Math.ceil((start + length) / size), count)];
    const rows = span(element.scrollTop, height, this.height, matrix.rows);
    const cols = span(element.scrollLeft, width, this.width, matrix.cols);
    const x = (col) => LEFT + col * this.width - element.scrollLeft, y = (row) => TOP + row * this.height - element.scrollTop;
    this.drawCells(context, colour, rows, cols, x, y);
    this.drawOutlines(context, colour, x, y);
    context.clearRect(0, 0, width, TOP - 1);
    context.clearRect(0, 0, LEFT - 1, height);
    this.drawLabels(context, colour, rows, cols, x, y);
  }

  drawCells(context, colour, rows, cols, x, y) {
    const { cells, range: [low, high] } = this.matrix, { width, height } = this;
    const outside = hatch(context, colour("hatch"), colour("ground"), false);
    const missing = hatch(context, colour("missing"), colour("ground"), true);
    const gap = width > 7 && height > 7 ? 1 : 0, lit = [];
    // Where cells are narrower than a pixel, trouble is drawn last, so that it is never painted over.
    for (const isTroublePass of [false, true]) {
      for (let row = rows[0]; row < rows[1]; row++) {
        for (let col = cols[0]; col < cols[1]; col++) {
          const i = this.matrix.cellAt(row, col), state = i == null ? null : cells.state(i);
          if (state == null || state > State.WRITTEN !== isTroublePass) continue;
          const fraction = high > low ? clamp((Number(cells.value(i)) - low) / (high - low), 0, 1) : 0.5;
          context.fillStyle = isCounted(state) ? heat(fraction) : state === State.NONFINITE ? colour("alarm") : state > State.WRITTEN ? missing : outside;
          context.globalAlpha = cells.isActive(i) === false && isCounted(state) ? 0.25 : 1;
          context.fillRect(x(col), y(row), gap ? width - gap : Math.max(width + 0.6, isTroublePass * 2), gap ? height - gap : height + 0.6);
          context.globalAlpha = 1;
          if (gap) this.decorate(context, colour, i, state, fraction, x(col), y(row));
          if (this.matrix.isLit(i)) lit.push([x(col), y(row)]);
        }
      }
    }
    Object.assign(context, { strokeStyle: colour("lit"), lineWidth: gap ? 3 : 1 });
    for (const [left, top] of lit) context.strokeRect(left + gap, top + gap, width - 3 * gap, height - 3 * gap);
  }

  decorate(context, colour, i, state, fraction, left, top) {
    const { cells } = this.matrix, { width, height } = this, isActive = cells.isActive(i);
    const isOnHeat = (isCounted(state) && isActive !== false) || state === State.NONFINITE;
    context.fillStyle = !isOnHeat ? colour("ink") : fraction > 0.55 && state !== State.NONFINITE ? "#111" : "#fff";
    if (height >= 14 && hasValue(state)) {
      const fitting = [4, 3, 2, 1].map((digits) => cells.text(i, digits)).find((text) => text.length * 6.7 <= width - 6);
      if (fitting && (width > 30 || !cells.digits || fitting === cells.text(i))) context.fillText(fitting, left + width / 2, top + height / 2);
    }
    if (state === State.WRITTEN) context.fill(new Path2D(`M${left} ${top}h5l-5 5z`));
    if (isActive) {
      context.fillStyle = colour("lit");
      context.fillRect(left, top + height - 3, width - 1, 2);
    }
  }

  drawOutlines(context, colour, x, y) {
    const { rows, cols, valid, box } = this.matrix;
    if (box && box[0] * box[1] > 1) {
      Object.assign(context, { strokeStyle: colour("ground"), lineWidth: 2 });
      for (let row = box[0]; row < rows; row += box[0]) context.stroke(new Path2D(`M${x(0)} ${y(row)}H${x(cols)}`));
      for (let col = box[1]; col < cols; col += box[1]) context.stroke(new Path2D(`M${x(col)} ${y(0)}V${y(rows)}`));
    }
    if (valid && (valid[0] < rows || valid[1] < cols)) {
      Object.assign(context, { strokeStyle: colour("ink"), lineWidth: 2 });
      context.strokeRect(x(0), y(0), valid[1] * this.width - 0.5, valid[0] * this.height - 0.5);
    }
  }

  drawLabels(context, colour, rows, cols, x, y) {
    const every = (size, room) => 2 ** Math.max(Math.ceil(Math.log2(room / size)), 0);
    const [down, across] = [every(this.height, 14), every(this.width, cols[1] > 99 ? 34 : 17)];
    context.fillStyle = colour("quiet");
    for (let col = Math.ceil(cols[0] / across) * across; col < cols[1]; col += across) context.fillText(col, x(col + 0.5), TOP / 2);
    context.textAlign = "right";
    for (let row = Math.ceil(rows[0] / down) * down; row < rows[1]; row += down) {
      context.fillText(this.matrix.rowLabel(row), LEFT - 4, Math.max(y(row + 0.5), TOP + 4));
    }
  }
}
