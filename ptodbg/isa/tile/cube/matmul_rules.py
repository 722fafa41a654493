"""What TMATMUL and TGEMV accept, in each of their forms."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ptodbg.isa.define.rules import each, laid_out, located, row_major, same_element, same_valid
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.units.matmul import LONGEST_SIDE, MX_GROUP, SCALES_OF, mx_groups
from ptodbg.numerics.elements import FLOAT4, Element, bf16, f8e4m3, f8e5m2, f16, f32, hif8, i8, i32, u8, u32
from ptodbg.program.types import Layout, Space, TileType

_MX_STEP = 64
_FP8 = (f8e4m3, f8e5m2)


def _is_common_triple(o: Operands) -> bool:
    lhs, rhs, dst = o.lhs.element, o.rhs.element, o.dst.element
    if dst in (i32, u32):
        return lhs in (i8, u8) and rhs in (i8, u8)
    return dst is f32 and lhs is rhs and lhs in (f16, bf16, f32)


def _are_both(o: Operands, *groups: tuple[Element, ...]) -> bool:
    return o.dst.element is f32 and any(o.lhs.element in group and o.rhs.element in group for group in groups)


def _extents(tile: TileType) -> tuple[int, int]:
    """What the compiler compares: the valid sizes that it knows, else the shape."""
    rows, cols = tile.valid_sizes
    return tile.rows if rows is None else rows, tile.cols if cols is None else cols


def _sizes_agree(o: Operands) -> bool:
    (m, k), (depth, n) = _extents(o.lhs), _extents(o.rhs)
    return k == depth and _extents(o.dst) == (m, n)


def _sides(lowest: int, **options: Any) -> Rule:
    return Rule(
        f"M, K and N are from {lowest} to {LONGEST_SIDE}",
        lambda o: all(lowest <= side <= LONGEST_SIDE for side in (*o.lhs.valid, o.rhs.valid_cols)),
        **options,
    )


def _scaling(role: str) -> Rule:
    spaces = (Space.SCALING, *SCALES_OF.values())
    return each(role, "is/are in the scaling space", lambda tile: tile.space in spaces or tile.elided)


def _if_typed(*rules: Rule) -> list[Rule]:
    """The manual's forms leave their types out, and our defaults for them are square f32 tiles."""

    def excused(rule: Rule) -> Rule:
        return replace(rule, holds=lambda o: o.dst.elided or rule.holds(o))

    return list(map(excused, rules))


_COMMON_TYPES = "lhs, rhs and dst hold i8, i8 and i32, or f16, bf16 or f32 twice and f32"
_PLACES = [located("lhs", Space.L0A), located("rhs", Space.L0B), located("dst", Space.L0C)]
_SHAPES = [Rule("lhs is M×K, rhs K×N and dst M×N", _sizes_agree, verifier_only=True), _sides(0)]
_HAS_ROOM = Rule(
    "dst has the valid rows of lhs and the valid columns of rhs, valid or not",
    lambda o: o.dst.elided or (o.lhs.valid_rows <= o.dst.rows and o.rhs.valid_cols <= o.dst.cols),
    at_run=True,
)
_A5_LAYOUTS = [laid_out("lhs dst", Layout.NZ), laid_out("rhs", Layout.ZN)]
_GEMV = [
    each(
        "lhs",
        "has just one row, since the cube reads it as one run of bytes",
        lambda tile: tile.rows == 1 or tile.cols <= tile.fractal_shape[1] or tile.elided,
        at_run=True,
        kind="target-dependent",
        fix="Give lhs one row, or use tmatmul.",
    ),
    each(
        "lhs dst",
        "has/have one valid row",
        lambda tile: tile.valid_rows == 1 or tile.elided,
        verifier_only=True,
    ),
    Rule(
        "lhs has as many valid columns as rhs has valid rows",
        lambda o: o.lhs.valid_cols == o.rhs.valid_rows,
        verifier_only=True,
    ),
    Rule(
        "rhs and dst have as many valid columns",
        lambda o: o.rhs.valid_cols == o.dst.valid_cols,
        verifier_only=True,
    ),
]
_STARTS = {
    "": [],
    ".acc": [located("acc_in", Space.L0C)],
    ".bias": [
        located("bias", Space.BIAS),
        each("bias", "has one row", lambda tile: tile.rows == 1 or tile.elided),
        same_element("bias dst"),
        row_major("bias"),
    ],
}
HAS_SCALES = Rule("the chip has MX scales", lambda o: False, fix="Use --target a5.")
_MX = [
    Rule(
        "lhs and rhs both hold f8E4M3FN or f8E5M2, or both 4-bit floats, and dst f32",
        lambda o: _are_both(o, _FP8, FLOAT4),
    ),
    Rule(
        "an 8-bit float is written f8E4M3FN, not f8E4M3", lambda o: not (o.lhs.says_ieee or o.rhs.says_ieee)
    ),
    _sides(1),
    _scaling("lhs_scale rhs_scale"),
    Rule(
        f"lhs_scale is valid over M×⌈K/{MX_GROUP}⌉",
        lambda o: o.lhs_scale.valid == (o.lhs.valid_rows, mx_groups(o.lhs.valid_cols)),
    ),
    Rule(
        f"rhs_scale is valid over ⌈K/{MX_GROUP}⌉×N",
        lambda o: o.rhs_scale.valid == (mx_groups(o.lhs.valid_cols), o.rhs.valid_cols),
    ),
]
_MX_GEMV = [
    Rule(
        f"lhs_scale is 1×⌈K/{MX_GROUP}⌉, and rhs_scale has ⌈K/{MX_GROUP}⌉ rows and the columns of rhs",
        lambda o: (
            o.lhs_scale.shape == (1, mx_groups(o.lhs.valid_cols))
            and o.rhs_scale.shape == (mx_groups(o.lhs.valid_cols), o.rhs.cols)
        ),
    )
]
_MX_MATMUL = [
    Rule(
        f"the columns of lhs and the rows of rhs are multiples of {_MX_STEP}",
        lambda o: not (o.lhs.cols % _MX_STEP or o.rhs.rows % _MX_STEP),
    ),
    Rule(
        f"the scales have the shapes of lhs and rhs, with K divided by {MX_GROUP}",
        lambda o: (
            o.lhs_scale.shape == (o.lhs.rows, mx_groups(o.lhs.cols))
            and o.rhs_scale.shape == (mx_groups(o.lhs.cols), o.rhs.cols)
        ),
    ),
    laid_out("lhs_scale", Layout.ZZ),
    laid_out("rhs_scale", Layout.NN),
    each("lhs_scale rhs_scale", "has/have fractal=32", lambda tile: tile.fractal == 32),
]


def of_product(start: str, is_gemv: bool, is_mx: bool) -> dict[str, Any]:
    """The rules of one record. `start` is the suffix of its name: none, `.acc` or `.bias`."""
    a5 = [*_A5_LAYOUTS, *(_if_typed(*_SHAPES) if is_gemv else [])]
    if is_mx:
        a2a3 = [HAS_SCALES]
        a5 += _if_typed(*_MX, *(_MX_GEMV if is_gemv else _MX_MATMUL))
        a5 += _if_typed(same_element("acc_in dst"), same_valid("acc_in dst")) if start == ".acc" else []
    else:
        # The compiler leaves the types of some accumulating forms to the device library.
        a2a3 = [Rule(_COMMON_TYPES, _is_common_triple, at_run=start == ".acc")]
        a5.append(
            Rule(
                f"{_COMMON_TYPES}, or 8-bit floats and f32",
                lambda o: _is_common_triple(o) or _are_both(o, _FP8, (hif8,)),
                at_run=start == ".acc" and is_gemv,
            )
        )
    return {
        "rules": [*_PLACES, *(_GEMV if is_gemv else [*_SHAPES, _HAS_ROOM]), *_STARTS[start]],
        "a2a3": a2a3,
        "a5": a5,
    }


def _scales_fit(o: Operands) -> bool:
    rows, cols = o.src.valid
    if o.src.space is Space.L0A:
        return bool((o.dst.shape, o.dst.valid) == ((o.src.rows, mx_groups(cols)), (rows, mx_groups(cols))))
    return bool((o.dst.shape, o.dst.valid) == ((mx_groups(rows), o.src.cols), (mx_groups(rows), cols)))


TGET_SCALE_ADDR = [
    located("src", Space.L0A, Space.L0B),
    _scaling("dst"),
    *_if_typed(Rule(f"dst has the sizes of src, with K divided by {MX_GROUP}", _scales_fit)),
]
