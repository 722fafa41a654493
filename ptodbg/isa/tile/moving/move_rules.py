"""What TMOV, TEXTRACT and TINSERT accept, which depends on the memories that they connect."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from ptodbg.isa.define.rules import distinct, each, element_in, laid_out, located, same, same_element
from ptodbg.isa.define.verify import Operands, Rule, if_static, of_the_verifier
from ptodbg.isa.units.matmul import SCALES_OF
from ptodbg.machine.targets import BLOCK_BYTES, per_block
from ptodbg.numerics.elements import (
    FLOAT4,
    FLOAT8,
    Element,
    bf16,
    f8e8m0,
    f16,
    f32,
    hif8,
    i8,
    i16,
    i32,
    u8,
    u16,
    u32,
)
from ptodbg.numerics.integers import ceil_div, round_up
from ptodbg.program.findings import either
from ptodbg.program.types import Layout, Space, TileType

Conversions: TypeAlias = Mapping[Element, tuple[Element, ...]]

UB, L1, L0A, L0B, L0C = Space.UB, Space.L1, Space.L0A, Space.L0B, Space.L0C
ROW_MAJOR, NZ, ZN, ZZ = Layout.ROW_MAJOR, Layout.NZ, Layout.ZN, Layout.ZZ
_SCALING = (Space.SCALING, *SCALES_OF.values())
_BYTES = (i8, u8)
_A2A3_ELEMENTS = (*_BYTES, f16, bf16, f32)
_A5_ELEMENTS = (*_A2A3_ELEMENTS, *FLOAT8, *FLOAT4, f8e8m0)
_A2A3_IN_UB = (*_A2A3_ELEMENTS, i16, u16, i32, u32)


def is_scratch(third: TileType) -> bool:
    """Whether the third tile of a tmov asks for exponents to be packed, and not for scaling."""
    return third.space not in _SCALING and not third.elided


def scratch_bytes(rows: int, cols: int) -> int:
    return 64 + ceil_div(rows, 16) * cols


def _when(condition: str, applies: Callable[[Operands], object], *rules: Rule) -> list[Rule]:
    def guarded(rule: Rule) -> Rule:
        return replace(
            rule, text=f"{condition}, {rule.text}", holds=lambda o: not applies(o) or rule.holds(o)
        )

    return list(map(guarded, rules))


def _on(source: Space, destination: Space | None, *rules: Rule) -> list[Rule]:
    return _when(
        f"from {source}" + (f" to {destination}" if destination else ""),
        lambda o: o.src.space is source and destination in (None, o.dst.space) and not o.src.elided,
        *rules,
    )


def _routes(routes: Mapping[Space, Iterable[Space]]) -> Rule:
    text = "; ".join(f"from {source} to {either(ends)}" for source, ends in routes.items())
    return Rule(
        f"it moves {text}",
        lambda o: o.src.elided or o.dst.elided or o.dst.space in routes.get(o.src.space, ()),
    )


def _converts(conversions: Conversions, **options: Any) -> Rule:
    text = ", or ".join(f"{source} to {either(ends)}" for source, ends in conversions.items())
    return Rule(
        f"it converts {text}", lambda o: o.dst.element in conversions.get(o.src.element, ()), **options
    )


def _is_scaled(o: Operands) -> bool:
    return o.has("pre_quant_scalar") or (o.has("fp") and not is_scratch(o.fp))


def _narrowing(plain: Conversions, scaled: Conversions, **options: Any) -> list[Rule]:
    return _on(
        L0C,
        None,
        *_when("without scaling", lambda o: not _is_scaled(o), _converts(plain, **options)),
        *_when("with scaling", _is_scaled, _converts(scaled, **options)),
    )


def _a2a3_narrowing(**options: Any) -> list[Rule]:
    return _narrowing({f32: (f16, bf16)}, {f32: _BYTES, i32: (*_BYTES, f16, i16, u16)}, **options)


def _a5_narrowing(**options: Any) -> list[Rule]:
    scaled = {f32: (*_BYTES, *FLOAT8, f16, bf16, f32), i32: (*_BYTES, f16, bf16)}
    return _narrowing({f32: (f16, bf16, f32), i32: (i32,)}, scaled, **options)


def _fits(
    inner: str, sizes: Callable[[TileType], tuple[int | None, int | None]], outer: str, **options: Any
) -> list[Rule]:
    """Left to the run, the access itself reports what goes over the edge."""

    def along(axis: int, index: str, noun: str) -> Rule:
        def holds(o: Operands) -> bool:
            return bool(0 <= o[index] <= o[outer].shape[axis] - (sizes(o[inner])[axis] or 0))

        return Rule(
            f"the {noun} of {inner}, from {index} on, lie within {outer}", if_static(holds), **options
        )

    return [along(0, "index_row", "rows"), along(1, "index_col", "columns")]


def is_one_element(tile: TileType) -> bool:
    """The library moves it on the scalar pipe."""
    return tile.valid_sizes == (1, 1)


def _in_blocks(moved: str) -> list[Rule]:
    """a2a3 has no unaligned access to UB, and copies what is left of a row in 16-bit units."""
    return _on(
        UB,
        UB,
        same("src dst", "layout", lambda tile: tile.layout, at_run=True),
        *_when(
            "for more than one element",
            lambda o: not is_one_element(o[moved]),
            Rule(
                f"index_col starts a {BLOCK_BYTES}-byte block",
                lambda o: o.index_col % per_block(o.src.element) == 0,
                at_run=True,
                kind="misaligned",
                fix="Move from the start of a block, or one element at a time.",
            ),
            each(
                moved,
                "has an even number of valid bytes in a row",
                lambda tile: tile.valid_cols * tile.element.size % 2 == 0,
                at_run=True,
            ),
        ),
    )


def _is_split(o: Operands) -> bool:
    return o.has("acc_to_vec_mode") and o.acc_to_vec_mode.startswith("dual")


_FIXPIPE = [
    Rule(
        "fp and pre_quant_scalar are not both given",
        lambda o: not (o.has("fp") and o.has("pre_quant_scalar")),
    ),
    *_when(
        "with scaling or ReLU", lambda o: _is_scaled(o) or o.relu_pre_mode != "no_relu", located("src", L0C)
    ),
    *_when(
        "with acc_to_vec_mode", lambda o: o.has("acc_to_vec_mode"), located("src", L0C), located("dst", UB)
    ),
]
_UNSCALED_SPLIT = Rule(
    "a split between vector cores has no scaling", lambda o: not (_is_split(o) and _is_scaled(o))
)
_USUAL_FRACTAL = each("dst", "has fractal=512", lambda tile: tile.fractal == 512)
_FROM_FRACTALS = _when(
    "into L0",
    lambda o: o.dst.space in SCALES_OF and not o.src.elided,
    each(
        "src",
        "is fractal or has one row",
        lambda tile: tile.layout.is_fractal or tile.rows == 1,
        at_run=True,
        kind="target-dependent",
        fix="The chip takes its bytes for fractals, where ptodbg moves each element to its index. "
        "Make src NZ.",
    ),
)
_WINDOWED = [
    *_FIXPIPE,
    located("fp", Space.SCALING),
    *_on(L0C, None, laid_out("src", NZ)),
    *_on(L0C, L1, laid_out("dst", NZ)),
    *_on(L1, None, same_element("src dst")),
    *_on(UB, None, same_element("src dst")),
    replace(_UNSCALED_SPLIT, at_run=True),
]

# TMOV


def _packs(o: Operands) -> bool:
    return o.has("fp") and is_scratch(o.fp)


def _by_columns(o: Operands) -> bool:
    return o.has("grp_axis") and o.grp_axis == "axis0"


def _holds_padded_rows(o: Operands) -> bool:
    return bool(min(o.src.size, o.dst.size) >= round_up(o.dst.valid_rows, 16) * o.dst.valid_cols)


_SAME_SHAPE = same("src dst", "shape", lambda tile: tile.shape)
_IS_REARRANGED = Rule(
    "src and dst have one layout, or a5 fractals a row-major src as NZ or ZN",
    lambda o: (
        o.src.layout is o.dst.layout
        or _packs(o)
        or (o.target.name == "a5" and o.src.layout is ROW_MAJOR and o.dst.layout in (NZ, ZN))
    ),
    at_run=True,
    kind="target-dependent",
    fix="The chip copies bytes in order, where ptodbg moves each element to its index. Use ttrans.",
)
AS_A_ROW = "Reshape both tiles to one row, or make them row-major."
_IS_ONE_RUN = Rule(
    "a tile that is not row-major is all valid, or is one column, since it is copied as one run of bytes",
    lambda o: o.src.layout.outer_row_major or o.src.cols == 1 or o.src.valid == o.dst.valid == o.src.shape,
    at_run=True,
    kind="target-dependent",
    fix=AS_A_ROW,
)
_FILLS_ITS_FRACTALS = Rule(
    "the valid rows of an NZ dst reach its last fractal, since from row-major they give its pitch",
    lambda o: (
        (o.src.layout, o.dst.layout) != (ROW_MAJOR, NZ)
        or o.dst.rows - o.dst.valid_rows < 16
        or o.dst.valid_cols <= per_block(o.dst.element)
    ),
    at_run=True,
    kind="target-dependent",
    fix="Give dst the rows of its valid region, rounded up to 16.",
)


def _in_units_of(size: int) -> Rule:
    return each(
        "src",
        f"is one row of a multiple of {size} bytes",
        lambda tile: tile.elided or (tile.rows == 1 and tile.size % size == 0),
        at_run=True,
    )


ROUTES_A2A3 = _routes({L1: (L0A, L0B, Space.BIAS, Space.SCALING), UB: (UB,), L0C: (L1, UB)})
ROUTES_A5 = _routes({L1: (L0A, L0B, Space.BIAS, *_SCALING), UB: (UB, L1), L0C: (L1, UB)})
TMOV = [
    *_FIXPIPE,
    _UNSCALED_SPLIT,
    Rule("grp_axis comes with a scratch tile", lambda o: not o.has("grp_axis") or _packs(o)),
    *_on(L1, None, _SAME_SHAPE),
    *_on(L1, Space.BIAS, _converts({f16: (f32,), bf16: (f32,), f32: (f32,), i32: (i32,)}, at_run=True)),
    *_on(L1, L0A, same_element("src dst", at_run=True)),
    *_on(L1, L0B, same_element("src dst", at_run=True)),
    *_on(UB, UB, _IS_REARRANGED),
    *_FROM_FRACTALS,
    *_when(
        "with fp or ReLU",
        lambda o: o.src.space is L0C and (o.has("fp") or o.relu_pre_mode != "no_relu"),
        laid_out("src", NZ),
    ),
    *_when("with fp", lambda o: o.has("fp") and not _packs(o), element_in("src", (f32, i32, u32))),
]
TMOV_A2A3 = [
    ROUTES_A2A3,
    located("fp", Space.SCALING),
    _SAME_SHAPE,
    *_on(L0C, L1, _USUAL_FRACTAL, *_when("with fp", _is_scaled, laid_out("dst", NZ))),
    *_on(L0C, None, located("dst", L1, at_run=True)),
    *_on(L1, Space.BIAS, _in_units_of(64)),
    *_on(L1, Space.SCALING, _in_units_of(128)),
    *_on(UB, UB, _IS_ONE_RUN),
    *_a2a3_narrowing(at_run=True),
]
TMOV_A5 = [
    ROUTES_A5,
    *_on(UB, UB, _FILLS_ITS_FRACTALS),
    *_a5_narrowing(at_run=True),
    *_when(
        "to pack exponents",
        _packs,
        located("src dst fp", UB),
        distinct("src dst fp"),
        same_element("src dst fp"),
        element_in("src", (u8, hif8, f8e8m0)),
        laid_out("src", ROW_MAJOR),
        laid_out("dst", ZZ),
        *of_the_verifier(
            each("src dst", "has/have static valid sizes", lambda tile: None not in tile.valid_sizes),
            same("src dst", "count of valid elements", lambda tile: tile.valid_rows * tile.valid_cols),
            each(
                "src",
                "has no gaps between rows",
                lambda tile: tile.valid_rows == 1 or tile.valid_cols == tile.cols,
            ),
        ),
    ),
    *_when(
        "to pack exponents along axis1",
        lambda o: _packs(o) and not _by_columns(o),
        each("dst", "has an even number of valid columns", lambda tile: tile.valid_cols % 2 == 0),
        Rule("src and dst have room for dst's rows rounded up to 16", _holds_padded_rows),
        Rule(
            "fp has 64 bytes, and one for each column of each 16 rows",
            lambda o: o.fp.size >= scratch_bytes(*o.dst.valid),
        ),
    ),
    *_when(
        "to pack exponents along axis0",
        _by_columns,
        each("src", "has valid rows in pairs", lambda tile: tile.valid_rows > 0 and tile.valid_rows % 2 == 0),
        each("src", "has valid columns in sixteens", lambda tile: tile.valid_cols % 16 == 0),
    ),
]

# TEXTRACT

TEXTRACT = [
    *_WINDOWED,
    *_FROM_FRACTALS,
    *_fits("dst", lambda tile: tile.shape, "src", verifier_only=True),
    *_on(L1, L0B, laid_out("dst", ZN)),
]
TEXTRACT_A2A3 = [
    _routes({L1: (L0A, L0B), UB: (UB,), L0C: (L1,)}),
    *_when("without fp", lambda o: not o.has("fp"), element_in("dst", _A2A3_ELEMENTS, verifier_only=True)),
    element_in("dst", _A2A3_IN_UB),
    *_in_blocks("dst"),
    *_on(L1, None, laid_out("src", NZ, ZN, ZZ, ROW_MAJOR)),
    *_on(L1, L0A, laid_out("dst", ZZ)),
    *_on(L0C, L1, _USUAL_FRACTAL),
    *_a2a3_narrowing(),
]
TEXTRACT_A5 = [
    _routes({L1: (L0A, L0B, *_SCALING), UB: (UB, L1), L0C: (L1, UB)}),
    element_in("dst", _A5_ELEMENTS, verifier_only=True),
    element_in("dst", (*_A5_ELEMENTS, i32, u32)),
    *_on(L1, L0A, laid_out("src", NZ, ZN, ZZ, ROW_MAJOR), laid_out("dst", NZ)),
    *_on(L1, L0B, laid_out("src", NZ, ZN)),
    *_on(UB, UB, laid_out("src dst", ROW_MAJOR, verifier_only=True), laid_out("src dst", ROW_MAJOR, NZ)),
    *_on(UB, UB, same("src dst", "layout", lambda tile: tile.layout, at_run=True)),
    *_on(L0C, UB, laid_out("dst", ROW_MAJOR)),
    *_a5_narrowing(),
]

# TINSERT

TINSERT = [
    *_WINDOWED,
    *_fits("src", lambda tile: tile.valid_sizes, "dst"),
    *_when(
        "with tinsert_mode",
        lambda o: o.has("tinsert_mode"),
        located("src", UB),
        located("dst", L1),
        laid_out("src", NZ),
    ),
]
TINSERT_A2A3 = [
    _routes({UB: (UB,), L0C: (L1,)}),
    *_on(UB, UB, element_in("src", _A2A3_ELEMENTS, verifier_only=True), element_in("src", _A2A3_IN_UB)),
    *_in_blocks("src"),
    *_on(L0C, L1, _USUAL_FRACTAL),
    *_a2a3_narrowing(),
]
TINSERT_A5 = [
    _routes({UB: (UB, L1), L0C: (L1, UB)}),
    *_on(
        UB,
        None,
        element_in("src", (*_A5_ELEMENTS, i32, u32)),
        laid_out("src", ROW_MAJOR, NZ, verifier_only=True),
    ),
    *_on(UB, UB, laid_out("src", ROW_MAJOR, NZ)),
    *_on(UB, UB, same("src dst", "layout", lambda tile: tile.layout)),
    *_on(
        UB,
        L1,
        laid_out("dst", NZ, verifier_only=True),
        Rule(
            "src is row-major, or has dst's fractals",
            lambda o: o.src.layout in (ROW_MAJOR, o.dst.layout) or o.dst.elided,
        ),
    ),
    *_on(L0C, UB, laid_out("dst", ROW_MAJOR, NZ, verifier_only=True)),
    *_a5_narrowing(),
]
