// Painting the cells that are in view: one by one with their numbers, or where they are small, as pixels.

import { State, hasValue, isCounted } from "./cells.js";
import { clamp } from "./dom.js";

export const CHARACTER = 6.7;
// Viridis, which readers with any kind of colour blindness can order.
export const VIRIDIS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const HEAT = Array.from({ length: 256 }, (_, level) => {
  const at = (level / 255) * (VIRIDIS.length - 1), below = Math.min(Math.floor(at), VIRIDIS.length - 2);
  return VIRIDIS[below].map((part, i) => Math.round(part + (VIRIDIS[below + 1][i] - part) * (at - below)));
});
const Mark = { WRITTEN: 1, LIT: 2, DIFFERS: 4 };

function hatch(context, colour, ground, isCrossed) {
  const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 }), pen = tile.getContext("2d");
  pen.fillStyle = ground;
  pen.fillRect(0, 0, 6, 6);
  pen.strokeStyle = colour;
  pen.stroke(new Path2D(isCrossed ? "M0 6L6 0M0 0L6 6" : "M0 6L6 0"));
  return context.createPattern(tile, "repeat");
}

function levelOf({ cells, survey: { low, high } }, i) {
  const [least, most] = cells.isBool ? [0, 1] : [Number(low), Number(high)];
  return most > least ? clamp(Math.round((255 * (Number(cells.value(i)) - least)) / (most - least)), 0, 255) : 128;
}

// Beside another card, the cells that are alike recede, as do the lanes that a mask leaves out.
const isFaded = ({ cells, differing }, i) => cells.isActive(i) === false || (differing?.count > 0 && !differing.flags[i]);

// `sheet` has the context, colour(name), the rows and columns in view, x(col), y(row), a cell's width and height, and isWhole(text, x).
export function paint(sheet, matrix) {
  (sheet.width > 7 && sheet.height > 7 ? paintCells : paintPixels)(sheet, matrix);
  paintOutlines(sheet, matrix.grid);
}

function paintCells(sheet, matrix) {
  const { context, colour, rows, cols, x, y, width, height } = sheet, { cells, grid, lit, differing } = matrix;
  const outside = hatch(context, colour("hatch"), colour("ground"), false), missing = hatch(context, colour("missing"), colour("ground"), true);
  const [ink, ground, alarm, accent] = ["ink", "ground", "alarm", "accent"].map(colour), [litCells, unlikeCells] = [new Path2D(), new Path2D()];
  for (let row = rows[0]; row < rows[1]; row++) {
    for (let col = cols[0]; col < cols[1]; col++) {
      const i = grid.cellAt(row, col), [left, top] = [x(col), y(row)];
      if (i == null) continue;
      const state = cells.state(i), level = isCounted(state) ? levelOf(matrix, i) : 0, isPale = isCounted(state) && (isFaded(matrix, i) || (cells.isBool && !level));
      context.fillStyle = isCounted(state) ? `rgb(${HEAT[cells.isBool ? 64 : level]})` : state === State.NONFINITE ? alarm : state > State.WRITTEN ? missing : outside;
      context.globalAlpha = isPale ? 0.25 : 1;
      context.fillRect(left, top, width - 1, height - 1);
      context.globalAlpha = 1;
      context.fillStyle = isPale || state < State.VALID || !hasValue(state) ? ink : state === State.NONFINITE ? ground : level > 140 && !cells.isBool ? "#111" : "#fff";
      const text = height >= 14 && hasValue(state) && fitting(cells, i, width);
      if (text && sheet.isWhole(text, left + width / 2)) context.fillText(text, left + width / 2, top + height / 2);
      if (cells.isWritten(i)) context.fill(new Path2D(`M${left} ${top}h5l-5 5z`));
      if (cells.isActive(i)) Object.assign(context, { fillStyle: accent }).fillRect(left, top + height - 4, width - 1, 3);
      if (lit.has(i)) litCells.rect(left + 1, top + 1, width - 3, height - 3);
      if (differing?.flags[i]) unlikeCells.rect(left + 0.5, top + 0.5, width - 2, height - 2);
    }
  }
  Object.assign(context, { strokeStyle: alarm, lineWidth: 2 }).stroke(unlikeCells);
  Object.assign(context, { strokeStyle: colour("lit"), lineWidth: 3 }).stroke(litCells);
}

// A number is shown to at least two digits, or not at all. Among integers that fit, a blank would pass for no value.
function fitting(cells, i, width) {
  const fits = (text) => text.length * CHARACTER <= width - 4;
  if (width < 30) return fits(cells.text(i, 4)) && Number(cells.text(i, 4)) == cells.value(i) ? cells.text(i, 4) : !cells.type.round && fits("…") && "…";
  return [4, 3, 2].map((digits) => cells.text(i, digits)).find(fits) ?? "…";
}

// Where many cells share a pixel, the one in the worst state has it, so that trouble is never painted over.
function paintPixels(sheet, matrix) {
  const { context, colour, rows, cols, x, y } = sheet, { cells, grid, lit, differing } = matrix;
  const area = [x(cols[0]), y(rows[0]), x(cols[1]) - x(cols[0]), y(rows[1]) - y(rows[0])];
  const [across, down] = [Math.min(cols[1] - cols[0], Math.ceil(area[2])), Math.min(rows[1] - rows[0], Math.ceil(area[3]))];
  if (across < 1 || down < 1) return;
  const image = new ImageData(across, down), worst = new Int8Array(across * down).fill(-1), marks = new Uint8Array(across * down);
  const rgb = (name) => colour(name).match(/[\d.]+/g).slice(0, 3).map(Number), [pale, missing, alarm] = ["hatch", "missing", "alarm"].map(rgb);
  for (let row = rows[0]; row < rows[1]; row++) {
    const line = Math.floor(((row - rows[0]) * down) / (rows[1] - rows[0])) * across;
    for (let col = cols[0]; col < cols[1]; col++) {
      const i = grid.cellAt(row, col), pixel = line + Math.floor(((col - cols[0]) * across) / (cols[1] - cols[0]));
      if (i == null) continue;
      const state = cells.state(i), differs = differing?.flags[i], rank = differs ? State.NONFINITE + 1 : state;
      marks[pixel] |= (cells.isWritten(i) ? Mark.WRITTEN : 0) | (lit.size && lit.has(i) ? Mark.LIT : 0) | (differs ? Mark.DIFFERS : 0);
      if (rank <= worst[pixel]) continue;
      worst[pixel] = rank;
      const shade = rank >= State.NONFINITE ? alarm : isCounted(state) ? HEAT[levelOf(matrix, i)] : state > State.WRITTEN ? missing : pale;
      for (let part = 0; part < 3; part++) image.data[4 * pixel + part] = shade[part];
      image.data[4 * pixel + 3] = rank < State.VALID || (isCounted(rank) && isFaded(matrix, i)) ? 70 : 255;
    }
  }
  const pixels = Object.assign(document.createElement("canvas"), { width: across, height: down });
  pixels.getContext("2d").putImageData(image, 0, 0);
  Object.assign(context, { imageSmoothingEnabled: false }).drawImage(pixels, ...area);
  for (const [mark, name, lineWidth] of [[Mark.WRITTEN, "ground", 4], [Mark.WRITTEN, "ink", 2], [Mark.DIFFERS, "alarm", 2], [Mark.LIT, "lit", 3]]) {
    Object.assign(context, { strokeStyle: colour(name), lineWidth, lineCap: "square" }).stroke(border(marks, mark, across, down, area));
  }
}

// Around the pixels that have the mark.
function border(marks, mark, across, down, [left, top, width, height]) {
  const path = new Path2D(), has = (row, col) => row >= 0 && col >= 0 && row < down && col < across && (marks[row * across + col] & mark) !== 0;
  const edge = (row, col, toRow, toCol) => {
    path.moveTo(left + (col * width) / across, top + (row * height) / down);
    path.lineTo(left + (toCol * width) / across, top + (toRow * height) / down);
  };
  for (let row = 0; row <= down; row++) {
    for (let col = 0; col <= across; col++) {
      if (has(row, col) !== has(row - 1, col)) edge(row, col, row, col + 1);
      if (has(row, col) !== has(row, col - 1)) edge(row, col, row + 1, col);
    }
  }
  return path;
}

function paintOutlines({ context, colour, x, y, width, height }, { rows, cols, valid, fractal }) {
  if (fractal && fractal[0] * fractal[1] > 1 && Math.min(fractal[0] * height, fractal[1] * width) > 6) {
    Object.assign(context, { strokeStyle: colour(width > 7 ? "ink" : "ground"), lineWidth: 1 });
    for (let row = fractal[0]; row < rows; row += fractal[0]) context.stroke(new Path2D(`M${x(0)} ${y(row) - 0.5}H${x(cols)}`));
    for (let col = fractal[1]; col < cols; col += fractal[1]) context.stroke(new Path2D(`M${x(col) - 0.5} ${y(0)}V${y(rows)}`));
  }
  if (valid && (valid[0] < rows || valid[1] < cols)) {
    Object.assign(context, { strokeStyle: colour("ink"), lineWidth: 2 });
    context.strokeRect(x(0), y(0), valid[1] * width - 0.5, valid[0] * height - 0.5);
  }
}
