"""Elementwise sums, products, extrema and activations of tiles, and filling one with a scalar."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.isa.define.hazards import Apart, Clobbers
from ptodbg.isa.define.operands import InOut, Out, Scalar, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import distinct, element_in, located, same_element, same_valid
from ptodbg.isa.define.verify import Operands, Rule, of_the_verifier
from ptodbg.isa.families import elementwise, select
from ptodbg.isa.tile.pointwise import (
    A5_NUMBERS,
    MASK_NOTE,
    NUMBERS,
    SCALAR_MATCHES,
    TMP_IS_A_TILE_IN_UB,
    Elements,
    alike,
    binary,
    deliver,
    deliver_counted,
    has_room,
    holding,
    over,
    placed_alike,
    same_shape,
    tmp_apart,
    unary,
    walked_by_rows,
    with_scalar,
    without,
)
from ptodbg.isa.units.compare import maximum, minimum
from ptodbg.isa.units.convert import cast_as_in_c, converted, under_ctrl
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.arithmetic import fused_multiply_add, leaky_relu, relu
from ptodbg.numerics.elements import (
    FLOATS,
    INT8,
    INT16,
    INT32,
    INT64,
    bf16,
    f16,
    f32,
    i1,
    i8,
    i16,
    i32,
    u16,
    u32,
)
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.types import Space

_SIGNED = element_in("dst", without(NUMBERS, u16, u32), at_run=True)


def _numbers(a5: Elements, *a2a3: Rule) -> dict[str, Any]:
    return {"a2a3": [element_in("dst", NUMBERS), _SIGNED, *a2a3], "a5": [element_in("dst", a5)]}


_WITH_A_SCALAR = _numbers(A5_NUMBERS, walked_by_rows("src dst"))

for _name, _expression, _function in (
    ("tadd", "{} + {}", np.add),
    ("tsub", "{} - {}", np.subtract),
    ("tmul", "{} * {}", np.multiply),
    ("tmax", "max({}, {})", maximum),
    ("tmin", "min({}, {})", minimum),
):
    _on_a5 = without(A5_NUMBERS, *INT8) if _name == "tmul" else A5_NUMBERS
    binary(_name, _expression.format("src0[i, j]", "src1[i, j]"), _function, **_numbers(_on_a5))
    if _name != "tsub":
        with_scalar(f"{_name}s", _expression.format("src[i, j]", "scalar"), _function, **_WITH_A_SCALAR)


@instruction(
    "pto.tsubs",
    "dst[i, j] = src[i, j] - scalar",
    pipe=Pipe.V,
    rules=alike("src dst", any_layout=True),
    **_WITH_A_SCALAR,
    note=f"a2a3 negates scalar as an f32, which rounds an integer beyond ±2²⁴. {MASK_NOTE}",
)
def _tsubs(core: Core, src: Tile, scalar: Scalar, *, dst: Out[Tile]) -> None:
    subtrahend = cast_as_in_c(scalar, src.element)
    if core.target is A2A3 and src.element is i32:
        subtrahend = _negated_through_f32(core, subtrahend)
    deliver(core, dst, elementwise(np.subtract, *over(core, dst, src), subtrahend))


def _negated_through_f32(core: Core, scalar: Cells) -> Cells:
    """What adding its rounded negative takes away."""
    negative = converted(elementwise(np.negative, converted(scalar, f32)), i32, saturate=True)
    taken = elementwise(np.negative, negative)
    if taken.values != scalar.values and not scalar.undefined_array:
        message = f"a2a3 passes the scalar through f32, so it subtracts {taken.values} for {scalar.values}"
        core.report("inexact", message, "Add the negative with pto.tadds, which is exact.")
    return taken


unary("tabs", "|src[i, j]|", np.abs, **holding(FLOATS, (i8, i16, i32, *FLOATS)))
unary("trelu", "max(src[i, j], 0)", relu, **holding((*INT32, *FLOATS), (*INT32, *FLOATS)))
unary(
    "tneg",
    "-src[i, j]",
    np.negative,
    rules=[same_element("src dst"), located("src dst", Space.UB)],
    a2a3=[same_valid("src dst"), element_in("dst", NUMBERS), walked_by_rows("src dst")],
    a5=[
        Rule("src and dst have the same valid columns", lambda o: o.src.valid_cols == o.dst.valid_cols),
        element_in("dst", without(A5_NUMBERS, *INT64)),
    ],
)
binary(
    "taddrelu",
    "max(src0[i, j] + src1[i, j], 0)",
    lambda a, b: relu(a + b),
    a2a3=[element_in("dst", (*INT16, *FLOATS))],
    a5=[Rule("the target is a2a3", lambda o: False, fix="Use pto.tadd and then pto.trelu.")],
)
binary(
    "tsubrelu",
    "max(src0[i, j] - src1[i, j], 0)",
    lambda a, b: relu(a - b),
    **holding((*INT16, *FLOATS), (*INT16, *FLOATS)),
)


def _with_carry(name: str, sign: str, function: np.ufunc) -> None:
    """Two operations, each rounded."""

    @instruction(
        f"pto.{name}c",
        f"dst[i, j] = src0[i, j] {sign} src1[i, j] + src2[i, j]",
        pipe=Pipe.V,
        rules=[same_shape("src0 src1 src2 dst")] if function is np.add else [],
    )
    def of_tiles(core: Core, src0: Tile, src1: Tile, src2: Tile, *, dst: Out[Tile]) -> None:
        a, b, c = over(core, dst, src0, src1, src2)
        deliver(
            core, dst, elementwise(np.add, under_ctrl(core, elementwise(function, a, b)), c, to=dst.element)
        )

    @instruction(
        f"pto.{name}sc",
        f"dst[i, j] = src0[i, j] {sign} scalar + src1[i, j]",
        pipe=Pipe.V,
        rules=[same_shape("src0 src1 dst")] if function is np.add else [],
    )
    def with_a_scalar(core: Core, src0: Tile, scalar: Scalar, src1: Tile, *, dst: Out[Tile]) -> None:
        a, c = over(core, dst, src0, src1)
        first = elementwise(function, a, cast_as_in_c(scalar, a.element))
        deliver(core, dst, elementwise(np.add, under_ctrl(core, first), c, to=dst.element))


_with_carry("tadd", "+", np.add)
_with_carry("tsub", "-", np.subtract)


def _accumulating(name: str, expression: str, function: Callable[..., Any]) -> None:
    rules = [*alike("src0 src1 dst"), element_in("dst", FLOATS)]
    note = f"It is one fused instruction, so the product is not rounded. {MASK_NOTE}"

    @instruction(f"pto.{name}", f"dst[i, j] = {expression}", pipe=Pipe.V, rules=rules, note=note)
    def body(core: Core, src0: Tile, src1: Tile, *, dst: InOut[Tile]) -> None:
        deliver(core, dst, elementwise(function, *over(core, dst, src0, src1, dst)))


_accumulating("tmuladddst", "src0[i, j] * src1[i, j] + dst[i, j]", fused_multiply_add)
_accumulating(
    "tfusedmuladd", "src0[i, j] * dst[i, j] + src1[i, j]", lambda a, b, d: fused_multiply_add(a, d, b)
)
_accumulating(
    "tfusedmuladdrelu",
    "max(src0[i, j] * dst[i, j] + src1[i, j], 0)",
    lambda a, b, d: relu(fused_multiply_add(a, d, b)),
)


@instruction(
    "pto.taxpy",
    "dst[i, j] += src[i, j] * scalar",
    pipe=Pipe.V,
    rules=[
        Rule(
            "dst has src's element type, or is f32 with an f16 src",
            lambda o: o.src.element is o.dst.element or (o.src.element, o.dst.element) == (f16, f32),
        ),
        same_element("scalar src"),
        *of_the_verifier(same_shape("src dst")),
        *placed_alike("src dst"),
    ],
    **holding(FLOATS, (*FLOATS, bf16)),
)
def _taxpy(core: Core, src: Tile, scalar: Scalar, *, dst: InOut[Tile]) -> None:
    x, y = over(core, dst, src, dst)
    deliver(core, dst, elementwise(fused_multiply_add, x, cast_as_in_c(scalar, x.element), y, to=y.element))


@instruction(
    "pto.tlrelu",
    "dst[i, j] = src[i, j] if that is positive, else src[i, j] * slope",
    pipe=Pipe.V,
    rules=[*alike("src dst", any_layout=True), element_in("dst", FLOATS)],
    a2a3=[walked_by_rows("src dst")],
    note=MASK_NOTE,
)
def _tlrelu(core: Core, src: Tile, slope: Scalar, *, dst: Out[Tile]) -> None:
    deliver(core, dst, elementwise(leaky_relu, *over(core, dst, src), cast_as_in_c(slope, src.element)))


def _mask_row(cols: int) -> int:
    """The bytes that hold a bit for each column, in whole blocks."""
    return max(ceil_div(cols, 8 * BLOCK_BYTES), 1) * BLOCK_BYTES


@instruction(
    "pto.tprelu",
    "dst[i, j] = src0[i, j] if that is positive, else src0[i, j] * src1[i, j]",
    pipe=Pipe.V,
    rules=[
        *alike("src0 src1 dst"),
        element_in("dst", FLOATS),
        *of_the_verifier(same_shape("src0 src1 dst")),
        *TMP_IS_A_TILE_IN_UB,
    ],
    a2a3=[
        element_in("tmp", INT8),
        Rule("tmp has a row more than dst's valid rows", lambda o: o.tmp.rows > o.dst.valid_rows),
        Rule(
            "tmp has a valid bit for each valid column of dst",
            lambda o: 8 * o.tmp.valid_cols >= o.dst.valid_cols,
            verifier_only=True,
        ),
        has_room(
            "a mask of dst and one row more", lambda o: (o.dst.valid_rows + 1) * _mask_row(o.dst.valid_cols)
        ),
        distinct("src0 src1 tmp dst", verifier_only=True),
    ],
    hazards=[
        Clobbers(
            "a row of tmp for the mask of each of dst's, and one more",
            lambda o: o.tmp and o.tmp.window(o.dst.valid[0] + 1, _mask_row(o.dst.valid[1])),
            on=A2A3,
        ),
        Apart("dst", "src0", "it builds the products in dst, and then reads src0 again", on=A2A3),
        tmp_apart("src0 dst"),
    ],
    segments="src0 src1 tmp* dst",
)
def _tprelu(core: Core, src0: Tile, src1: Tile, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]) -> None:
    x, slope = over(core, dst, src0, src1)
    positive = elementwise(lambda numbers: numbers > 0, x, to=i1)
    deliver(core, dst, select(positive, x, elementwise(np.multiply, x, slope)))


def _filling_pipe(o: Operands) -> Pipe:
    """V, or MTE2 for a tile in L1"""
    return Pipe.MTE2 if o.dst.space is Space.L1 else Pipe.V


@instruction(
    "pto.texpands",
    "dst[i, j] = scalar",
    pipe=_filling_pipe,
    rules=[located("dst", Space.UB, Space.L1), SCALAR_MATCHES],
    a2a3=[
        element_in("dst", (*INT8, *NUMBERS, bf16)),
        element_in("dst", (*NUMBERS, bf16), verifier_only=True),
        Rule(
            "dst is row-major if it is in UB",
            lambda o: o.dst.space is not Space.UB or o.dst.layout.outer_row_major,
            verifier_only=True,
        ),
    ],
    a5=[element_in("dst", A5_NUMBERS)],
    note="A tile in L1 is filled whole, whatever its valid region, and by MTE2 as in the library, though "
    "the compiler's op says V.",
)
def _texpands(core: Core, scalar: Scalar, *, dst: Out[Tile]) -> None:
    value = cast_as_in_c(scalar, dst.element)
    if dst.type.space is Space.L1:
        core.write(dst.whole, value)
    else:
        deliver_counted(core, dst, value)
