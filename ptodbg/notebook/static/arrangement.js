// Which cell is drawn at each row and column, and what the rows and columns are called.

import { hex } from "./dom.js";

const GROUPS = 8; // A register is eight groups of 32 bytes.
const WARP = 32;

export const isInLanes = (card) => card.form === "register" || card.form === "mask" || Boolean(card.planes.active && card.shape.length === 1);
export const isLong = (shape) => shape.filter((size) => size > 1).length === 1 && Math.max(...shape) > 32;

export function arrange(cells, view) {
  const { card, count } = cells;
  if (card.form === "threads" && card.shape.length === 1) return wrapped(cells, WARP);
  if (isInLanes(card)) return wrapped(cells, Math.min(Math.max(Math.ceil(count / GROUPS), Math.min(count, 4)), 64));
  if (isLong(card.shape)) return wrapped(cells, count > 1024 ? 64 : 16);
  if (view.order === "physical" && card.fractal) return physical(cells);
  const [rows, cols] = [1, ...card.shape].slice(-2);
  const first = card.shape.slice(0, -2).reduce((sum, size, axis) => sum * size + (view.slice[axis] ?? 0), 0) * rows * cols;
  const cellAt = (row, col) => first + row * cols + col;
  const placeOf = (i) => (i >= first && i < first + rows * cols ? [Math.floor((i - first) / cols), (i - first) % cols] : null);
  return labelled(cells, { rows, cols, cellAt, placeOf, valid: card.valid, fractal: card.fractal });
}

function wrapped(cells, cols) {
  const cellAt = (row, col) => (row * cols + col < cells.count ? row * cols + col : null);
  return labelled(cells, { rows: Math.ceil(cells.count / cols), cols, cellAt, placeOf: (i) => [Math.floor(i / cols), i % cols] });
}

// Each way, by the index that changes that way. Where one index runs on from row to row, columns count from a row's first.
function labelled(cells, grid) {
  const indexAt = (row, col) => cells.index(grid.cellAt(row, col)), origin = indexAt(0, 0);
  const changing = (row, col) => (row < grid.rows && col < grid.cols ? indexAt(row, col).findIndex((i, axis) => i !== origin[axis]) : -1);
  const [down, across] = [changing(1, 0), changing(0, 1)];
  const rowLabel = (row) => (down >= 0 ? indexAt(row, 0)[down] : origin.length > 1 && across !== origin.length - 2 ? origin.at(-2) : "");
  const colLabel = (col) => {
    const index = indexAt(0, col).at(across);
    return across === down && down >= 0 ? `${index < origin[down] ? "" : "+"}${index - origin[down]}` : index;
  };
  return { ...grid, rowLabel, colLabel };
}

// The fractals follow one another as they do in memory, and within one, each row is a run of adjacent bytes.
function physical(cells) {
  const { shape, fractal } = cells.card, addresses = Float64Array.from({ length: cells.count }, (_, i) => cells.address(i));
  const order = Uint32Array.from(addresses, (_, i) => i).sort((a, b) => addresses[a] - addresses[b]);
  const block = fractal[0] * fractal[1] > 1 ? fractal.map((size, axis) => Math.min(size, shape[axis])) : shape;
  const runsDown = order[1] - order[0] !== 1, [height, width] = runsDown ? block.toReversed() : block;
  const across = Math.ceil(shape[1] / block[1]), down = Math.ceil(shape[0] / block[0]), rank = new Uint32Array(cells.count);
  order.forEach((i, n) => (rank[i] = n));
  const cellAt = (row, col) => order[((Math.floor(row / height) * across + Math.floor(col / width)) * height + (row % height)) * width + (col % width)];
  const placeOf = (i) => {
    const n = Math.floor(rank[i] / (height * width)), within = rank[i] % (height * width);
    return [Math.floor(n / across) * height + Math.floor(within / width), (n % across) * width + (within % width)];
  };
  const bytes = (row, col) => (addresses[cellAt(row, col)] - addresses[order[0]]) / 8;
  return {
    rows: down * height, cols: across * width, cellAt, placeOf, fractal: [height, width],
    rowLabel: (row) => hex(bytes(row, 0)), colLabel: (col) => `+${hex(bytes(0, col))}`,
  };
}
