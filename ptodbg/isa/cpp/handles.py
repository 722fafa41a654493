"""The C++ types that stand for one of ptodbg's own. `frontend/cpp/include/builtin.h` declares them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Literal, TypeVar

from ptodbg.machine.targets import REGISTER_BYTES
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import Fault
from ptodbg.program.types import (
    Layout,
    MaskType,
    OpaqueType,
    Pad,
    RegisterType,
    ScalarType,
    Size,
    Space,
    TileType,
    Type,
    ViewType,
)

T = TypeVar("T")
ELEMENTS = {
    "hifloat8_t": elements.hif8, "fp8_e4m3fn_t": elements.f8e4m3, "fp8_e5m2_t": elements.f8e5m2,
    "fp8_e8m0_t": elements.f8e8m0, "fp4x2_e2m1_t": elements.f4e2m1x2, "fp4x2_e1m2_t": elements.f4e1m2x2,
    "int4b_t": elements.i4x2, "complex32": elements.complex32, "complex64": elements.complex64,
}  # fmt: skip
"""Numbers that clang lacks, each of which is a struct of that name."""
_NATIVE = {"i1": "bool", "f16": "half", "bf16": "bfloat16_t", "f32": "float", "f64": "double"}
_DYNAMIC = -1
_SPACES = {
    "Vec": Space.UB, "Mat": Space.L1, "Left": Space.L0A, "Right": Space.L0B, "Acc": Space.L0C,
    "Bias": Space.BIAS, "Scaling": Space.SCALING, "ScaleLeft": Space.L0A_SCALE, "ScaleRight": Space.L0B_SCALE,
}  # fmt: skip
_LAYOUTS = {
    "RowMajor": {"NoneBox": Layout.ROW_MAJOR, "RowMajor": Layout.ZZ, "ColMajor": Layout.ZN},
    "ColMajor": {"NoneBox": Layout.COL_MAJOR, "RowMajor": Layout.NZ, "ColMajor": Layout.NN},
}
_PADS: dict[str, Pad] = {"Null": "null", "Zero": "zero", "Max": "max", "Min": "min", "CustomBase": 0}
_COMPACT_MODES: dict[str, Literal["null", "normal", "row_plus_one"]]
_COMPACT_MODES = {"Null": "null", "Normal": "normal", "RowPlusOne": "row_plus_one"}


def spelling_of(element: Element) -> str:
    names = _NATIVE | {each.name: name for name, each in ELEMENTS.items()}
    return names.get(element.name) or f"{element.dtype}_t"


def _meaning(what: str, enumerator: str, meanings: Mapping[str, T]) -> T:
    if enumerator not in meanings:
        raise Fault("unsupported", f"ptodbg does not model a tile whose {what} is {enumerator}")
    return meanings[enumerator]


def _element(type: object, holder: str) -> Element:
    if not isinstance(type, ScalarType):
        raise Fault("constraint", f"a {holder} cannot hold {type}")
    return type.element


def _pad(pad: str | int) -> Pad:
    if isinstance(pad, int):
        return pad % (1 << 32)
    return _meaning("PadValue", pad, _PADS)


def _size(number: int) -> Size:
    return None if number == _DYNAMIC else number


def _register(type: object, count: int) -> RegisterType:
    element = _element(type, "register")
    return RegisterType(element, count * REGISTER_BYTES // element.size)


def _tile(
    where: str,
    type: object,
    rows: int,
    cols: int,
    outer: str,
    valid_rows: int,
    valid_cols: int,
    inner: str,
    fractal: int,
    pad: str | int,
    compact: str,
) -> TileType:
    return TileType(
        _meaning("TileType", where, _SPACES),
        _element(type, "tile"),
        rows,
        cols,
        (_size(valid_rows), _size(valid_cols)),
        _meaning("SLayout", inner, _meaning("BLayout", outer, _LAYOUTS)),
        fractal,
        _pad(pad),
        _meaning("CompactMode", compact, _COMPACT_MODES),
    )


HANDLES: dict[str, Callable[..., Type]] = {
    "__register": _register,
    "__mask": lambda lane_bytes: MaskType(lane_bytes or None),
    "__tile": _tile,
    "__view": lambda type, *sizes: ViewType(
        _element(type, "tensor"), tuple(map(_size, sizes)), "tensor_view"
    ),
    "__handle": lambda tag: OpaqueType(str(tag)),
}
"""For each class template that one frame slot holds: its type, from the template's arguments."""
