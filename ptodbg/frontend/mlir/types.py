"""From a type's token to the type. A ValueError says what is wrong with the token."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar, cast

from ptodbg.frontend.mlir.tokens import comma_separated, split_bracket
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import either
from ptodbg.program.immutable import immutable
from ptodbg.program.types import (
    LaneLayout,
    Layout,
    MaskType,
    MultiTileType,
    OpaqueType,
    PointerType,
    RegisterType,
    ScalarType,
    Size,
    Space,
    StructType,
    TensorType,
    TileType,
    Type,
    VectorMaskType,
    VectorType,
    ViewType,
)

T = TypeVar("T")

SPACES = {
    name: space
    for space, names in {
        Space.GM: "gm zero",
        Space.UB: "vec ub",
        Space.L1: "mat l1 cbuf",
        Space.L0A: "left l0a ca",
        Space.L0B: "right l0b cb",
        Space.L0C: "acc l0c cc",
        Space.BIAS: "bias bt biasbuf",
        Space.SCALING: "scaling fb fixbuf",
    }.items()
    for name in names.split()
}
_LLVM_SPACES = {"": Space.STACK, "1": Space.GM, "6": Space.UB}
_LAYOUTS = {
    ("rowmajor", "nonebox"): Layout.ROW_MAJOR,
    ("colmajor", "nonebox"): Layout.COL_MAJOR,
    ("colmajor", "rowmajor"): Layout.NZ,
    ("rowmajor", "colmajor"): Layout.ZN,
    ("rowmajor", "rowmajor"): Layout.ZZ,
    ("colmajor", "colmajor"): Layout.NN,
}
_PLACEHOLDERS = {"T": elements.f32, "I": elements.i32}  # As in the manual's `!pto.vreg<NxT>`.
_TILE_FIELDS = ("loc", "dtype", "rows", "cols", "blayout", "slayout", "fractal", "pad", "compact")
_VIEWS = ("!pto.tensor_view", "!pto.partition_tensor_view", "!pto.tile_view", "!pto.memref", "!pto.global")
_LOGICAL = ("!pto.vmi.vreg", "!pto.vmi.mask")
_MOST_LANES = 1 << 20
_GRANULARITIES = {"pred": None, "b8": 1, "b16": 2, "b32": 4}
_LANE_LAYOUTS = {
    "contiguous": ("lane_stride",),
    "deinterleaved": ("lane_stride",),
    "block_deinterleaved": (),
    "num_groups": ("slots", "lane_stride"),
}
"""With the fields that each may have."""
_SHAPED = re.compile(r"((?:(?:\d+|[?*A-Z])\s*x\s*)*)(.+)", re.DOTALL)
_SHIFTED_ROW = re.compile(r"affine_map<\(d0\)\[s0\]->\(d0\+s0\)>")
"""How a5's vector functions spell `strided<[1], offset: ?>`."""
_IEEE_E4M3 = re.compile(r"f8E4M3\b")
"""In MLIR it has infinities and ends at 240. In PTO's types it is one more name for the chip's own."""
_TYPE = re.compile(r"!|(memref|tensor|vector|complex|tuple) *<|([su]?i\d+|b?f\d+(E\w+)?|index|none|dtype)$")


@immutable
class Elided(Type):
    """A type that the text leaves out, as the ISA manual does, with the default for it."""

    default: Type


DEFAULT_TILE = TileType(Space.UB, elements.f32, 16, 16, (16, 16), elided=True)
DEFAULT_VIEW = ViewType(elements.f32, (16, 16), "partition_tensor_view", Space.GM)


class UnmodelledError(Exception):
    """A well-formed part of a type that ptodbg has no model for."""


@lru_cache(maxsize=4096)
def is_type(token: str) -> bool:
    return _TYPE.match(token) is not None


@lru_cache(maxsize=4096)
def read_type(token: str) -> Type:
    try:
        if token.startswith("!pto.") and (respelled := _IEEE_E4M3.sub("f8E4M3FN", token)) != token:
            type = read_type(respelled)
            return replace(type, says_ieee=True) if isinstance(type, TileType) else type
        return _read(token, *split_bracket(token))
    except UnmodelledError:
        return OpaqueType(token)


def _read(token: str, name: str, inside: str) -> Type:
    parts = comma_separated(inside)
    if name == "dtype":
        return Elided(ScalarType(elements.f32))
    if name in ("!pto.tile", "!pto.tile_buf"):
        return Elided(DEFAULT_TILE) if inside == "..." else _tile(parts)
    if name in _VIEWS and (inside == "..." or inside.endswith("dtype") or name == "!pto.memref"):
        return Elided(DEFAULT_VIEW)
    if name == "!llvm.ptr" and inside in _LLVM_SPACES:
        return PointerType(elements.u8, _LLVM_SPACES[inside])
    if name == "!pto.hif8x2":
        return TensorType(elements.hif8, (2,), "vector")
    if name == "!pto.mask":
        return MaskType({"b8": 1, "b16": 2, "b32": 4, "b64": 8}.get(inside))
    if not parts:
        return (
            ScalarType(_element(token)) if token.removeprefix("!pto.") in elements.BY_NAME else _opaque(token)
        )
    if name == "!pto.multi_tile_buf":
        slot = read_type(parts[0]) if parts[0].startswith("!") else _tile(parts[:-1])
        if not isinstance(slot, TileType) or not parts[-1].startswith("count"):
            raise ValueError("expected a tile and `count=N`")
        return MultiTileType(slot, _integer(parts[-1].partition("=")[2]))
    if name == "!pto.ptr":
        space = _space(parts[1]) if parts[1:] else Space.GM
        if is_type(parts[0]) and isinstance(short := read_type(parts[0]), TensorType) and short.rank == 1:
            return PointerType(short.element, space, short.shape[0])
        return PointerType(_element(parts[0]), space)
    if name == "!pto.struct":
        return StructType(tuple(map(read_type, parts)))
    if name == "!pto.eventid_array":
        return ViewType(elements.index, (_integer(inside),), "eventid_array", Space.STACK)
    if name in _VIEWS:
        return ViewType(*_shaped(parts[0]), name.removeprefix("!pto."), Space.GM)
    if name == "!pto.local_array":
        return ViewType(*_shaped(inside), "local_array", Space.STACK)
    if name == "!pto.vreg":
        element, sizes = _shaped(inside)
        lanes = 256 // element.size
        if sizes not in ((), (None,), (lanes,)):
            raise ValueError(f"a register is 256 bytes, so it has {lanes} lanes of {element}")
        return RegisterType(element, lanes, says_signed="xsi" in inside)
    if name in _LOGICAL:
        return _logical(name, parts)
    if name in ("tensor", "vector"):
        return TensorType(*_shaped(parts[0]), name)
    return _memref(parts) if name == "memref" else OpaqueType(token)


def _opaque(token: str) -> Type:
    if token.startswith("!") and "." not in token:
        raise ValueError(f"the type alias {token} is not defined")
    if token in (*_VIEWS, *_LOGICAL, "!pto.ptr", "!pto.vreg"):
        raise ValueError(f"expected `<...>` after {token}, closed by `>`")
    return OpaqueType(token)


def _tile(parts: list[str]) -> TileType:
    """Every spelling: `loc=vec, dtype=f32, rows=…`, `vec, 16x16xf32, valid=…` and `f32, 16, 16`."""
    fields: dict[str, str] = {}
    for part in parts:
        key, equals, value = (word.strip() for word in part.partition("="))
        if key == "valid":
            fields["v_row"], _, fields["v_col"] = value.partition("x")
        elif equals and key in (*_TILE_FIELDS, "v_row", "v_col"):
            fields[key] = value
        elif equals:
            raise ValueError(f"a tile has no field `{key}`: expected {either((*_TILE_FIELDS, 'valid'))}")
        elif shape := re.fullmatch(r"(\S+?)\s*x\s*(\d+|\?)\s*x\s*(.+)", part):
            fields["rows"], fields["cols"], fields["dtype"] = shape.groups()
        else:
            unset = [name for name in _TILE_FIELDS if name not in fields]
            if not unset:
                raise ValueError(f"unexpected `{part}` in a tile type")
            fields[unset[unset[0] == "loc" and (bool(fields) or is_type(part))]] = part
    if not {"dtype", "rows", "cols"} <= fields.keys():
        raise ValueError("expected a tile's shape and element type, as in `<vec, 16x16xf32>`, closed by `>`")

    def keyword(name: str, default: str) -> str:
        return fields.get(name, default).replace("_", "").lower()

    if "?" in (fields["rows"], fields["cols"]):
        raise UnmodelledError
    rows, cols = _integer(fields["rows"]), _integer(fields["cols"])
    outer = _choose("blayout", keyword("blayout", "0"), ("row_major", "col_major"))
    inner = _choose("slayout", keyword("slayout", "0"), ("none_box", "row_major", "col_major"))
    space, element = _space(fields.get("loc", "vec")), _element(fields["dtype"])
    layout = _LAYOUTS[outer.replace("_", ""), inner.replace("_", "")]
    if space is Space.SCALING and element is elements.f8e8m0:
        # MX scales are written `scaling` too, but they live beside the operand whose layout they follow.
        space = {Layout.ZZ: Space.L0A_SCALE, Layout.NN: Space.L0B_SCALE}.get(layout, space)
    return TileType(
        space,
        element,
        rows,
        cols,
        (_size(fields.get("v_row", str(rows))), _size(fields.get("v_col", str(cols)))),
        layout,
        _integer(keyword("fractal", "512").replace("none", "512")),
        _choose("pad", keyword("pad", "0"), ("null", "zero", "max", "min")),
        _choose("compact", keyword("compact", "0"), ("null", "normal", "row_plus_one")),
    )


def _logical(name: str, parts: list[str]) -> VectorType | VectorMaskType:
    count, _, what = map(str.strip, parts[0].replace("×", "x").partition("x"))  # The manual writes `64×f32`.
    if not 0 < (lanes := _integer(count)) <= _MOST_LANES:
        raise ValueError(f"expected from 1 to {_MOST_LANES} lanes, but found {lanes}")
    if parts[2:]:
        raise ValueError(f"unexpected `{parts[2]}` after the layout")
    layout = _lane_layout(parts[1]) if parts[1:] else None
    if layout and layout.kind == "num_groups" and layout.factor != lanes:
        raise ValueError(f"a layout of {layout.factor} groups is for {layout.factor} lanes, not {lanes}")
    if name.endswith("vreg"):
        type = VectorType(_element(what), lanes, layout, is_signless=what.startswith("i"))
        if type.element.bits not in (8, 16, 32, 64):
            raise ValueError(f"a vector cannot hold {type.element}")
        if layout and layout.slots * layout.lane_stride * type.element.size > 256:
            raise ValueError(f"a register has no room for {layout.slots} such slots")
        return type
    granularity = _look_up("granularity", what or "pred", _GRANULARITIES)
    if layout and not granularity:
        raise ValueError("a mask with a layout is b8, b16 or b32")
    return VectorMaskType(elements.i1, lanes, layout, granularity)


def _lane_layout(text: str) -> LaneLayout:
    name, inside = split_bracket(text)
    if name != "#pto.vmi.layout" or not inside.strip():
        raise ValueError(f"expected `#pto.vmi.layout<...>`, but found `{text}`")
    (kind, _, factor), *rest = (map(str.strip, part.partition("=")) for part in comma_separated(inside))
    allowed = _look_up("layout", kind, _LANE_LAYOUTS)
    fields = {key: _integer(value) for key, _, value in rest}
    if unknown := fields.keys() - allowed:
        raise ValueError(f"the layout {kind} has no field `{min(unknown)}`")
    layout = LaneLayout(cast(Any, kind), 1 if kind == "contiguous" else _integer(factor), **fields)
    if kind.endswith("deinterleaved") and layout.factor not in (2, 4):
        raise ValueError(f"expected 2 or 4 for {kind}, but found {layout.factor}")
    if layout.slots < 0 or layout.lane_stride < 1:
        raise ValueError("expected slots of 0 or more, and a lane_stride of 1 or more")
    if layout.lane_stride not in (1, 2, 4, 8):
        raise UnmodelledError
    return layout


def _memref(parts: list[str]) -> ViewType:
    space: Space | None = None
    strides: tuple[Size, ...] | None = None
    offset: Size = 0
    for part in parts[1:]:
        if strided := re.fullmatch(r"strided<\s*\[(.*)\](?:\s*,\s*offset\s*:(.*))?>", part, re.DOTALL):
            strides, offset = tuple(map(_size, comma_separated(strided[1]))), _size(strided[2] or "0")
        elif _SHIFTED_ROW.fullmatch(part.replace(" ", "")):
            strides, offset = (1,), None
        elif "address_space" in part and split_bracket(part)[1].lower() in SPACES:
            space = _space(part)
        else:
            raise UnmodelledError
    return ViewType(*_shaped(parts[0]), "memref", space, strides, offset)


def _shaped(text: str) -> tuple[Element, tuple[Size, ...]]:
    match = _SHAPED.fullmatch(text)
    if not match or "*" in match[1]:
        raise UnmodelledError
    return _element(match[2]), tuple(map(_size, match[1].split("x")[:-1]))


def _element(text: str) -> Element:
    name = text.strip().removeprefix("!pto.")
    if element := elements.BY_NAME.get(name) or _PLACEHOLDERS.get(name):
        return element
    if name == elements.i4.name:
        return elements.i4
    if is_type(text):
        raise UnmodelledError
    raise ValueError(f"expected an element type such as f32 or i16, but found `{text}`")


def _space(text: str) -> Space:
    return _look_up("memory space", (split_bracket(text)[1] or text).lower(), SPACES)


def _choose(field: str, word: str, names: tuple[str, ...]) -> Any:
    """An enumerator, written as its name or its number."""
    spellings = {name.replace("_", ""): name for name in names} | {str(i): n for i, n in enumerate(names)}
    if word not in spellings:
        raise ValueError(f"expected {either(names)} for {field}, but found `{word}`")
    return spellings[word]


def _look_up(what: str, word: str, table: Mapping[str, T]) -> T:
    if word not in table:
        raise ValueError(f"expected a {what} ({', '.join(table)}), but found `{word}`")
    return table[word]


def _size(text: str) -> Size:
    return None if re.fullmatch(r"[?A-Z]|-1", text.strip()) else _integer(text)


def _integer(text: str) -> int:
    if not re.fullmatch(r"-?\d+", text.strip()):
        raise ValueError(f"expected a whole number, but found `{text.strip()}`")
    return int(text)
