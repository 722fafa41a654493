// Reading an element of each type, and writing a number as Python does.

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

// To the nearest float with so many bits of mantissa, and ties to even.
const rounder = (mantissa, leastExponent) => (value) => {
  const unit = 2 ** (Math.max(Math.floor(Math.log2(Math.abs(value))), leastExponent) - mantissa), units = value / unit;
  return (Math.abs(units % 1) === 0.5 ? 2 * Math.round(units / 2) : Math.round(units)) * unit;
};

// A float has `round`, which tells when a text has digits enough.
export const TYPES = {
  f32: { size: 4, read: (view, at) => view.getFloat32(at, true), round: Math.fround },
  f16: { size: 2, read: (view, at) => half(view.getUint16(at, true)), round: rounder(10, -14) },
  bf16: { size: 2, read: (view, at) => brain(view.getUint16(at, true)), round: rounder(7, -126) },
  i32: { size: 4, read: (view, at) => view.getInt32(at, true) },
  ui32: { size: 4, read: (view, at) => view.getUint32(at, true) },
  i16: { size: 2, read: (view, at) => view.getInt16(at, true) },
  ui16: { size: 2, read: (view, at) => view.getUint16(at, true) },
  i8: { size: 1, read: (view, at) => view.getInt8(at) },
  ui8: { size: 1, read: (view, at) => view.getUint8(at) },
  i64: { size: 8, read: (view, at) => view.getBigInt64(at, true) },
  ui64: { size: 8, read: (view, at) => view.getBigUint64(at, true) },
  f64: { size: 8, read: (view, at) => view.getFloat64(at, true), round: (value) => value },
};

// The types of a byte or less come with a `table` of each code's text.
export function typeOf(element, table) {
  if (element in TYPES) return TYPES[element];
  if (!table) return element === "index" ? TYPES.i64 : TYPES.ui8;
  const numbers = table.map((text) => Number(text.replace("inf", "Infinity")));
  return { size: 1, read: (view, at) => numbers[view.getUint8(at)], round: (value) => value };
}

function spelled(value, largestPlain) {
  const size = Math.abs(value);
  return size && (size >= largestPlain || size < 1e-4) ? value.toExponential().replace("+", "") : String(value);
}

function special(value) {
  if (Object.is(value, -0)) return "-0";
  return Number.isFinite(value) ? null : Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
}

// The shortest text that reads back as the same number.
export function exactText(value, { round }) {
  if (!round) return String(value);
  if (special(value) || (Number.isInteger(value) && Math.abs(value) < 1e7)) return special(value) ?? String(value);
  for (let digits = 1; digits < 17; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (round(candidate) === value) return spelled(candidate, 1e16);
  }
  return spelled(value, 1e16);
}

// A digit that was rounded away is never shown as a zero: 1234 to two digits is 1.2e3, and not 1200.
export function shortText(value, type, digits) {
  if (!type.round || special(value)) return exactText(value, type);
  const rounded = Number(value.toPrecision(digits));
  return rounded === value && Math.abs(value) < 1e7 ? spelled(value, 1e7) : spelled(rounded, 10 ** digits);
}
