"""The element types of the chip, and how each is stored."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import ml_dtypes
import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Kind: TypeAlias = Literal["bool", "int", "uint", "float", "complex"]


class Element:
    """One element type. Those that NumPy lacks are stored as bytes, and `table` gives each code's value."""

    __slots__ = (
        *("name", "dtype", "kind", "table", "size", "bits", "carrier", "limits"),
        *("is_float", "is_integer", "is_packed", "is_native"),
    )

    def __init__(self, name: str, dtype: np.dtype[Any], kind: Kind, table: Array | None = None) -> None:
        self.name, self.dtype, self.kind, self.table = name, dtype, kind, table
        self.size = dtype.itemsize
        self.bits = 1 if kind == "bool" else 8 * self.size
        self.is_float, self.is_integer = kind == "float", kind in ("int", "uint")
        self.is_packed = name.endswith("x2")
        """Whether one element is a pair of numbers, the first in the low half."""
        is_pair = self.is_packed or name == "complex32"
        self.is_native = table is None and not is_pair and not (self.is_float and self.size < 4)
        """Whether NumPy computes well with it as it is stored."""
        self.carrier = dtype if dtype.isbuiltin == 1 and kind != "bool" else np.dtype(f"u{self.size}")
        """The type to copy it as. NumPy is slow to copy those of ml_dtypes, and a bool is a whole byte."""
        self.limits = self._limits()
        """The lowest and the highest finite number, or part of one."""

    def __repr__(self) -> str:
        return self.name

    @property
    def unsigned(self) -> Element:
        """The unsigned integer type of the same size, which holds the raw bits."""
        return _INTEGERS[8 * self.size, False]

    def _limits(self) -> tuple[Any, Any]:
        if self.table is not None:
            finite = self.table[np.isfinite(self.table)]
            return finite.min().item(), finite.max().item()
        if self.kind == "bool":
            return 0, 1
        if self.is_integer:
            return int(np.iinfo(self.dtype).min), int(np.iinfo(self.dtype).max)
        info = ml_dtypes.finfo(
            {"complex32": np.float16, "bf16x2": ml_dtypes.bfloat16}.get(self.name, self.dtype)
        )
        return float(info.min), float(info.max)

    def wrap(self, number: int) -> int:
        """The integer of this type that has the same low bits."""
        lowest: int = self.limits[0]
        return (number - lowest) % (1 << self.bits) + lowest


def _hifloat8(code: int) -> float:
    """A sign, a prefix code for the exponent's width, a sign-magnitude exponent, then the mantissa."""
    sign, rest = (-1.0 if code & 0x80 else 1.0), f"{code & 0x7F:07b}"
    if rest.startswith("0000"):
        return sign * 2.0 ** (int(rest, 2) - 23) if int(rest, 2) else (np.nan if code else 0.0)
    if rest == "1101111":
        return sign * np.inf
    widths = {"11": 4, "10": 3, "01": 2, "001": 1, "0001": 0}
    prefix = next(prefix for prefix in widths if rest.startswith(prefix))
    split = len(prefix) + widths[prefix]
    stored, mantissa = rest[len(prefix) : split], rest[split:]
    exponent = int("1" + stored[1:], 2) * (-1 if stored[0] == "1" else 1) if stored else 0
    return float(sign * 2.0**exponent * (1 + int(mantissa, 2) / 2 ** len(mantissa)))


def _float4(*magnitudes: float) -> Array:
    return np.array([*magnitudes, *(-float(magnitude) for magnitude in magnitudes)], np.float32)


_BYTE = np.dtype(np.uint8)

i1 = Element("i1", np.dtype(np.bool_), "bool")
i8, i16, i32, i64 = (Element(f"i{bits}", np.dtype(f"int{bits}"), "int") for bits in (8, 16, 32, 64))
u8, u16, u32, u64 = (Element(f"ui{bits}", np.dtype(f"uint{bits}"), "uint") for bits in (8, 16, 32, 64))
index = Element("index", np.dtype(np.int64), "int")
f16, f32, f64 = (Element(f"f{bits}", np.dtype(f"float{bits}"), "float") for bits in (16, 32, 64))
bf16 = Element("bf16", np.dtype(ml_dtypes.bfloat16), "float")
f8e4m3 = Element("f8E4M3FN", np.dtype(ml_dtypes.float8_e4m3fn), "float")
f8e4m3_ieee = Element("f8E4M3", np.dtype(ml_dtypes.float8_e4m3), "float")  # MLIR has it, and no chip.
f8e5m2 = Element("f8E5M2", np.dtype(ml_dtypes.float8_e5m2), "float")
_FNUZ = (  # Nor has any chip these.
    Element("f8E4M3FNUZ", np.dtype(ml_dtypes.float8_e4m3fnuz), "float"),
    Element("f8E5M2FNUZ", np.dtype(ml_dtypes.float8_e5m2fnuz), "float"),
)
f8e8m0 = Element("f8E8M0", np.dtype(ml_dtypes.float8_e8m0fnu), "float")
hif8 = Element("hif8", _BYTE, "float", np.array([_hifloat8(code) for code in range(256)], np.float32))
f4e2m1x2 = Element("f4E2M1x2", _BYTE, "float", _float4(0, 0.5, 1, 1.5, 2, 3, 4, 6))
f4e1m2x2 = Element("f4E1M2x2", _BYTE, "float", _float4(0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75))
i4x2 = Element("i4x2", _BYTE, "int", np.array([*range(8), *range(-8, 0)], np.int8))
i4 = Element("i4", _BYTE, "int", np.tile(np.array([*range(8), *range(-8, 0)], np.int8), 16))
"""MLIR's, for a value that has no address yet: each number has the low half of a byte to itself."""
bf16x2 = Element("bf16x2", np.dtype(np.uint32), "float")
complex32 = Element("complex32", np.dtype(np.uint32), "complex")  # Two f16, the real part first.
complex64 = Element("complex64", np.dtype(np.complex64), "complex")

INT8, INT16, INT32, INT64 = (i8, u8), (i16, u16), (i32, u32), (i64, u64)
SMALL_INTEGERS = (*INT8, *INT16, *INT32)
INTEGERS = (*SMALL_INTEGERS, *INT64)
FLOATS = (f16, f32)
"""The floats that every vector unit computes with."""
FLOAT8 = (f8e4m3, f8e5m2, hif8)
FLOAT4 = (f4e2m1x2, f4e1m2x2)
COMPLEX_PARTS = {complex32: f16, complex64: f32}
_NATIVE = (i1, *INTEGERS, f16, bf16, f32, f64, f8e4m3, f8e4m3_ieee, f8e5m2, *_FNUZ, f8e8m0, complex64)

BY_NAME: dict[str, Element] = {
    **{element.name: element for element in (*_NATIVE, index, hif8, *FLOAT4, i4x2, bf16x2, complex32)},
    **{f"s{element}": element for element in (i8, i16, i32, i64)},
    **{f"u{element.bits}": element for element in (u8, u16, u32, u64)},
    "f8E8M0FNU": f8e8m0,
}
BY_DTYPE: dict[np.dtype[Any], Element] = {element.dtype: element for element in _NATIVE}
_INTEGERS = {(element.bits, element.kind == "int"): element for element in INTEGERS}


def integer(bits: int, *, signed: bool = True) -> Element:
    return _INTEGERS[bits, signed]


def are_all_true(truths: Array) -> bool:
    """Up to a tile's size this is quicker than any of NumPy's own ways."""
    return 0 not in truths.tobytes()


def is_any_true(truths: Array) -> bool:
    """Of what a comparison gave, whose bytes are 0 or 1."""
    return 1 in truths.tobytes()
