// A card's cells, each by its number: what it holds, and through the locator what it is called and where it is.

import { hex } from "./dom.js";
import { exactText, shortText, typeOf } from "./numbers.js";

export const State = { NOT_ACCESSED: 0, OUTSIDE_UNDEFINED: 1, OUTSIDE: 2, VALID: 3, WRITTEN: 4, NEVER: 5, UNDEFINED: 6, NONFINITE: 7 };
export const STATE_LABELS = [
  "not accessed", "outside valid, undefined", "outside valid", "valid", "just written", "never written", "undefined", "NaN or Inf",
];
export const isCounted = (state) => state === State.VALID || state === State.WRITTEN;
export const hasValue = (state) => isCounted(state) || state === State.OUTSIDE || state === State.NONFINITE;

const bytesOf = (data) => data && new Uint8Array(data.buffer, data.byteOffset, data.byteLength);

function unravel(number, shape) {
  const index = new Array(shape.length);
  for (let axis = shape.length - 1; axis >= 0; axis--) [index[axis], number] = [number % shape[axis], Math.floor(number / shape[axis])];
  return index;
}

// A field gives an integer for each cell: a base, plus for each axis a stride or a list. Or it is one list of all.
function fieldAt({ base, axes }, number, shape) {
  const index = axes.length === shape.length ? unravel(number, shape) : [number];
  return axes.reduce((sum, axis, n) => sum + (typeof axis === "number" ? axis * index[n] : axis[index[n]]), base);
}

export class Cells {
  // `element` rereads a register's bytes as another type. A page shows one card at many steps, hence `isStale`.
  constructor(card, element = card.element, isStale = false) {
    const { bits, states, active, differs, raw, written } = card.planes;
    Object.assign(this, { card, element, isStale, type: typeOf(element, card.table) });
    Object.assign(this, { states: bytesOf(states), active: bytesOf(active), differs: bytesOf(differs), raw: bytesOf(raw), written: bytesOf(written) });
    this.view = new DataView(bits.buffer, bits.byteOffset, bits.byteLength);
    this.count = bits.byteLength / this.type.size;
    this.perStored = this.type.size / card.size;
    this.isReread = element !== card.element;
    this.shape = this.isReread ? [this.count] : card.shape;
    this.isBool = element === "i1";
  }

  value(i) {
    return this.type.read(this.view, i * this.type.size);
  }

  state(i) {
    const state = this.isReread ? this.rereadState(i) : this.states[i];
    return state === State.WRITTEN && this.isStale ? State.VALID : state;
  }

  // A cell has one state, so `written` also has those that a step left NaN, Inf or undefined.
  isWritten(i) {
    return !this.isStale && (this.written ? this.written[Math.floor(i * this.perStored)] !== 0 : this.state(i) === State.WRITTEN);
  }

  rereadState(i) {
    const first = Math.floor(i * this.perStored), parts = this.states.subarray(first, first + Math.ceil(this.perStored));
    const missing = parts.find((state) => !hasValue(state));
    return missing ?? (Number.isFinite(Number(this.value(i))) ? Math.min(...parts, State.WRITTEN) : State.NONFINITE);
  }

  // Undefined where no mask governs it.
  isActive(i) {
    return this.active && this.active[Math.floor(i * this.perStored)] !== 0;
  }

  text(i, digits) {
    return digits ? shortText(this.value(i), this.type, digits) : exactText(this.value(i), this.type);
  }

  bits(i) {
    const bytes = Array.from({ length: this.type.size }, (_, byte) => this.view.getUint8(i * this.type.size + byte));
    return `0x${bytes.reverse().map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
  }

  // In the whole that the program knows by name.
  index(i) {
    const indices = !this.isReread && this.card.locator?.indices;
    return indices ? indices.map((field) => fieldAt(field, i, this.shape)) : unravel(i, this.shape);
  }

  label(i) {
    const { locator, name } = this.card, whole = locator?.name ?? (name.includes(" ") ? `(${name})` : name);
    return `${this.isReread ? `(${whole} as ${this.element})` : whole}[${this.index(i).join(", ")}]`;
  }

  // In bits. Undefined outside memory.
  address(i) {
    const addresses = this.card.locator?.addresses;
    return addresses && fieldAt(addresses, i, this.shape);
  }

  // The lines of its hover text.
  facts(i) {
    const state = this.state(i), address = this.address(i), isActive = this.isActive(i), { locator, form } = this.card;
    const part = locator?.width < 8 ? `, bit ${address % 8}` : "";
    return [
      `${this.label(i)} = ${hasValue(state) ? this.text(i) : STATE_LABELS[state]}`,
      hasValue(state) && !this.isBool && `bits ${this.bits(i)}`,
      form === "mask" && this.raw && `bit ${(i * this.raw.length) / this.count} of the mask register`,
      address >= 0 && `${locator.buffer} + ${hex(Math.floor(address / 8))}${part}`,
      state !== State.VALID && hasValue(state) && STATE_LABELS[state],
      state !== State.WRITTEN && this.isWritten(i) && STATE_LABELS[State.WRITTEN],
      isActive != null && `${isActive ? "active" : "inactive"} ${form === "threads" ? "thread" : "lane"}`,
    ].filter(Boolean);
  }

  // The range of its numbers, the states that occur, and the characters that a cell needs.
  survey() {
    let low = Infinity, high = -Infinity, widest = 0;
    const present = new Uint8Array(STATE_LABELS.length);
    for (let i = 0; i < this.count; i++) {
      const state = this.state(i);
      present[state] = 1;
      if (this.written && this.isWritten(i)) present[State.WRITTEN] = 1;
      if (!hasValue(state)) continue;
      const value = this.value(i), size = value < 0 ? -10 * Number(value) : Number(value);
      if (size > widest) widest = size;
      if (!isCounted(state)) continue;
      if (value < low) low = value;
      if (value > high) high = value;
    }
    return { low, high, present, characters: this.type.round ? 9 : BigInt(widest).toString().length };
  }

  // Whether a cell is unlike that of another card: only one is valid or defined, or their numbers differ.
  isUnlike(other, i) {
    const kind = (state) => (state < State.VALID ? "outside" : hasValue(state));
    const ours = kind(this.state(i));
    if (ours !== kind(other.state(i))) return true;
    const [a, b] = [this.value(i), other.value(i)];
    return ours === true && a != b && (a === a || b === b); // Loosely, since one may be a BigInt. Two NaNs are alike.
  }
}
