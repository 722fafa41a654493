// Reading a grid's one buffer: the elements' bits, then a state for each, then any mask bits or active lanes.

export const State = { OUTSIDE_UNWRITTEN: 0, OUTSIDE: 1, VALID: 2, WRITTEN: 3, NEVER: 4, UNDEFINED: 5, NONFINITE: 6 };
export const STATE_LABELS = [
  "outside valid, never written", "outside valid", "valid", "just written", "never written", "undefined", "NaN or Inf",
];
export const hasValue = (state) => ![State.OUTSIDE_UNWRITTEN, State.NEVER, State.UNDEFINED].includes(state);
export const isCounted = (state) => state === State.VALID || state === State.WRITTEN;

const scratch = new DataView(new ArrayBuffer(4));

function half(bits) {
  const exponent = (bits >> 10) & 31, mantissa = bits & 1023, sign = bits >> 15 ? -1 : 1;
  if (exponent === 31) return mantissa ? NaN : sign * Infinity;
  return sign * (exponent ? 1 + mantissa / 1024 : mantissa / 512) * 2 ** (exponent - 15);
}

function brain(bits) {
  scratch.setUint32(0, bits << 16);
  return scratch.getFloat32(0);
}

// For each type: its size, how to read one, and the decimal digits that it holds.
export const READERS = {
  f32: [4, (view, at) => view.getFloat32(at, true), 8],
  f16: [2, (view, at) => half(view.getUint16(at, true)), 5],
  bf16: [2, (view, at) => brain(view.getUint16(at, true)), 4],
  i32: [4, (view, at) => view.getInt32(at, true)],
  ui32: [4, (view, at) => view.getUint32(at, true)],
  i16: [2, (view, at) => view.getInt16(at, true)],
  ui16: [2, (view, at) => view.getUint16(at, true)],
  i8: [1, (view, at) => view.getInt8(at)],
  ui8: [1, (view, at) => view.getUint8(at)],
  i64: [8, (view, at) => view.getBigInt64(at, true)],
  ui64: [8, (view, at) => view.getBigUint64(at, true)],
  f64: [8, (view, at) => view.getFloat64(at, true), 16],
};

function readerFor(grid, element) {
  if (element in READERS) return READERS[element];
  if (!grid.table) return element === "index" ? READERS.i64 : READERS.ui8;
  const table = grid.table.map((text) => Number(text.replace("inf", "Infinity")));
  return [1, (view, at) => table[view.getUint8(at)], 4];
}

function bytesOf(data) {
  if (typeof data === "string") return Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

export function numberText(value, digits) {
  if (typeof value === "bigint" || !digits) return String(value);
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  const rounded = Number(value.toPrecision(digits)), size = Math.abs(rounded);
  return size && (size >= 10 ** Math.max(digits, 5) || size < 1e-3) ? rounded.toExponential().replace("+", "") : String(rounded);
}

export class Cells {
  // `element` rereads the same bytes as another type.
  constructor(grid, element = grid.element) {
    const bytes = bytesOf(grid.data), stored = grid.shape.reduce((a, b) => a * b, 1);
    [this.size, this.read, this.digits] = readerFor(grid, element);
    this.view = new DataView(bytes.buffer, bytes.byteOffset, stored * grid.size);
    this.count = (stored * grid.size) / this.size;
    this.perStored = this.size / grid.size;
    this.states = bytes.subarray(stored * grid.size, stored * (grid.size + 1));
    this.extra = bytes.subarray(stored * (grid.size + 1));
  }

  value(i) {
    return this.read(this.view, i * this.size);
  }

  state(i) {
    if (this.perStored === 1) return this.states[i];
    const first = Math.floor(i * this.perStored), parts = this.states.subarray(first, first + Math.ceil(this.perStored));
    const missing = parts.find((state) => !hasValue(state));
    return missing ?? (Number.isFinite(Number(this.value(i))) ? Math.min(...parts, State.WRITTEN) : State.NONFINITE);
  }

  // Undefined where no mask governs it.
  isActive(i) {
    return this.extra.length ? this.extra[Math.floor(i * this.perStored)] !== 0 : undefined;
  }

  text(i, digits = this.digits) {
    return numberText(this.value(i), this.digits && Math.min(digits, this.digits));
  }

  bits(i) {
    const bytes = Array.from({ length: this.size }, (_, byte) => this.view.getUint8(i * this.size + byte));
    return `0x${bytes.reverse().map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
  }

  range() {
    let low = Infinity, high = -Infinity;
    for (let i = 0; i < this.count; i++) {
      if (!isCounted(this.state(i))) continue;
      const value = Number(this.value(i));
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
    return [low, high];
  }
}

// Viridis, which readers with any kind of colour blindness can order.
export const VIRIDIS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];

export function heat(fraction) {
  const at = fraction * (VIRIDIS.length - 1), below = Math.min(Math.floor(at), VIRIDIS.length - 2);
  return `rgb(${VIRIDIS[below].map((part, i) => Math.round(part + (VIRIDIS[below + 1][i] - part) * (at - below)))})`;
}
