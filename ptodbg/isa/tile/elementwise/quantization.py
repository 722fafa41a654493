"""Between f32 and small integers, and the fused ops that narrow what they compute."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from ptodbg.isa.define.hazards import Apart, Borrows, Clobbers
from ptodbg.isa.define.operands import Out, Scalar, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in, row_major, same_element, same_valid
from ptodbg.isa.define.verify import Rule, of_the_verifier
from ptodbg.isa.families import elementwise
from ptodbg.isa.tile.pointwise import (
    deliver,
    deliver_counted,
    first_bytes,
    over,
    placed_alike,
    same_shape,
    tmp_apart,
    tmp_under_dst,
)
from ptodbg.isa.units.convert import cast_as_in_c, converted, converted_on
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.arithmetic import relu
from ptodbg.numerics.elements import INT8, INT16, f16, f32, i8, i16, i32, u8


def _is_a_column(role: str) -> Rule:
    return Rule(
        f"{role} is one valid column with dst's valid rows",
        lambda o: o[role].elided or o[role].valid == (o.dst.valid_rows, 1),
    )


def _quantising_scratch(o: Any) -> Place | None:
    """It spreads fp there, and later keeps the values as i32, at src's pitch."""
    rows, cols = o.dst.valid
    return first_bytes(o.tmp, ((rows - 1) * o.src.type.cols + cols) * i32.size if rows and cols else 0)


@instruction(
    "pto.tquant",
    "dst[i, j] = src[i, j] * fp[i] + offset[i], rounded to nearest and saturated",
    pipe=Pipe.V,
    rules=[
        Rule(
            "INT8_ASYM has an offset, and INT8_SYM none",
            lambda o: o.has("offset") == (o.quant_type == "INT8_ASYM"),
        ),
        element_in("dst", INT8),
        element_in("src offset", [f32]),
        element_in("tmp", [f32], verifier_only=True),
        element_in("fp", [f32], at_run=True),
        same_valid("src dst"),
    ],
    a2a3=[
        row_major("src dst tmp"),
        *of_the_verifier(same_shape("src tmp"), same_valid("src tmp")),
        each("fp offset", "is/are column-major", lambda tile: tile.elided or not tile.layout.outer_row_major),
        _is_a_column("fp"),
        _is_a_column("offset"),
    ],
    elided=lambda o: o.src.resized(*o.src.valid, u8 if o.has("offset") else i8),
    hazards=[
        Clobbers("src, where it does its work", lambda o: o.src.window(*o.dst.valid), on=A2A3),
        Clobbers("as much of tmp as src's valid rows take", _quantising_scratch, on=A2A3),
        tmp_apart("src offset"),
    ],
    segments="src fp offset tmp dst",
    note="fp multiplies, as on the device, though the ISA manual divides: it is the reciprocal of "
    "tdequant's scale. INT8_SYM saturates to -128…127 and INT8_ASYM to 0…255.",
)
def _tquant(
    core: Core,
    src: Tile,
    fp: Tile,
    offset: Tile | None = None,
    *,
    dst: Out[Tile],
    tmp: Scratch[Out[Tile]] | None = None,
    quant_type: Literal["INT8_SYM", "INT8_ASYM"] = "INT8_SYM",
) -> None:
    # A row's parameter is found by counting from the tile's start, whatever its layout.
    column = (dst.valid[0], 1)
    scaled = elementwise(np.multiply, *over(core, dst, src), core.read(fp.pointer.window(column)))
    if offset:
        scaled = elementwise(np.add, scaled, core.read(offset.pointer.window(column)))
    to = i8 if quant_type == "INT8_SYM" else u8
    deliver(core, dst, converted_on(core, scaled, to, saturate=True), is_arithmetic=False)


@instruction(
    "pto.tdequant",
    "dst[i, j] = (src[i, j] - offset[i, 0]) * scale[i, 0]",
    pipe=Pipe.V,
    rules=[
        element_in("src", (*INT8, *INT16)),
        element_in("scale offset dst", [f32]),
        same_valid("src dst", at_run=True),
    ],
    a2a3=[row_major("src dst")],
    elided=lambda o: o.src.resized(*o.src.valid, f32),
    also_on=[Pipe.S],
    hazards=[
        Borrows(
            0, before="V→S", after="S→V", on=A2A3, case="it reads scale and offset on the scalar pipe, and"
        ),
        Apart("dst", "scale offset", "it converts src into dst before it reads them", on=A2A3),
    ],
)
def _tdequant(core: Core, src: Tile, scale: Tile, offset: Tile, *, dst: Out[Tile]) -> None:
    (integers,) = over(core, dst, src)
    with core.on(Pipe.S if core.target is A2A3 else Pipe.V):
        scales, offsets = (core.read(tile.window(dst.valid[0], 1)) for tile in (scale, offset))
    deliver_counted(
        core,
        dst,
        elementwise(lambda x, zero, step: (x - zero) * step, converted(integers, f32), offsets, scales),
    )


_NARROWER = {f32: f16, f16: i8, i16: i8}
_ALIKE_BUT_FOR_DST_TYPE = [same_element("src0 src1"), *placed_alike("src0 src1 dst")]


def _narrowing(name: str, sign: str, function: np.ufunc) -> None:
    @instruction(
        f"pto.{name}reluconv",
        f"dst[i, j] = max(src0[i, j] {sign} src1[i, j], 0), saturated to dst's type",
        pipe=Pipe.V,
        rules=[
            *_ALIKE_BUT_FOR_DST_TYPE,
            Rule(
                "it narrows f32 to f16, or f16 or i16 to i8",
                lambda o: _NARROWER.get(o.src0.element) is o.dst.element,
            ),
        ],
        elided=lambda o: o.src0.resized(*o.src0.valid, _NARROWER.get(o.src0.element)),
    )
    def body(core: Core, src0: Tile, src1: Tile, *, dst: Out[Tile]) -> None:
        result = elementwise(lambda a, b: relu(function(a, b)), *over(core, dst, src0, src1))
        deliver(core, dst, converted_on(core, result, dst.element, saturate=True), is_arithmetic=False)


_narrowing("tadd", "+", np.add)
_narrowing("tsub", "-", np.subtract)


@instruction(
    "pto.tadddeqrelu",
    "dst[i, j] = max((src0[i, j] + src1[i, j]) * deq_scale, 0), saturated to f16",
    pipe=Pipe.V,
    rules=[*_ALIKE_BUT_FOR_DST_TYPE, element_in("src0 tmp", [i32]), element_in("dst", [f16])],
    elided=lambda o: o.src0.resized(*o.src0.valid, f16),
    hazards=[
        tmp_under_dst(),
        Clobbers("src0, where it scales the sums", lambda o: o.src0.window(*o.dst.valid), on=A2A3),
        Clobbers("src1, where it clamps them", lambda o: o.src1.window(*o.dst.valid), on=A2A3),
    ],
)
def _tadddeqrelu(
    core: Core, src0: Tile, src1: Tile, deq_scale: Scalar, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]
) -> None:
    total = converted(elementwise(np.add, *over(core, dst, src0, src1)), f32)
    result = elementwise(lambda x, scale: relu(x * scale), total, cast_as_in_c(deq_scale, f32))
    deliver(core, dst, converted_on(core, result, f16, saturate=True), is_arithmetic=False)
