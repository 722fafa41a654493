"""Elementwise logic and shifts on tiles of integers."""

from __future__ import annotations

from typing import Any

import numpy as np

from ptodbg.isa.define.hazards import Apart
from ptodbg.isa.define.operands import Out, Scalar, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import distinct, element_in, row_major, same_element, same_valid
from ptodbg.isa.define.verify import Rule, of_the_verifier
from ptodbg.isa.tile.pointwise import (
    MASK_NOTE,
    alike,
    coincide,
    deliver,
    deliver_counted,
    has_room,
    holding,
    over,
    scalar_loop,
    tmp_apart,
    tmp_under_dst,
    unary,
)
from ptodbg.isa.units.bitwise import on_bits, shifted
from ptodbg.isa.units.convert import cast_as_in_c
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import FLOATS, INT8, INT16, INT32, INT64, SMALL_INTEGERS, bf16

_NARROW = (*INT8, *INT16)
_XOR_TMP = [
    same_element("tmp dst"),
    row_major("tmp"),
    *of_the_verifier(has_room("a copy of dst", lambda o: o.dst.size)),
]
_ANY_BITS = element_in("dst", (*SMALL_INTEGERS, *FLOATS, bf16))
_FILLS_DST_FIRST = Apart("dst", "src", "it fills dst with the scalar before it reads src", on=A2A3)


def _with_a_scalar(*a2a3: Rule) -> dict[str, Any]:
    return {
        "pipe": Pipe.V,
        "rules": [
            *alike("src dst"),
            distinct("src dst", verifier_only=True),
            element_in("dst", SMALL_INTEGERS),
        ],
        "a2a3": [element_in("dst", _NARROW, verifier_only=True), *a2a3],
    }


unary(
    "tnot",
    "~src[i, j]",
    np.invert,
    rules=[*alike("src dst"), element_in("dst", SMALL_INTEGERS)],
    a2a3=[element_in("dst", INT16, verifier_only=True)],
)


def _logic(name: str, sign: str, function: np.ufunc) -> None:
    @instruction(
        f"pto.{name}",
        f"dst[i, j] = src0[i, j] {sign} src1[i, j]",
        pipe=Pipe.V,
        rules=[*alike("src0 src1 dst"), element_in("dst", SMALL_INTEGERS, verifier_only=True), _ANY_BITS],
        note=MASK_NOTE,
    )
    def of_tiles(core: Core, src0: Tile, src1: Tile, *, dst: Out[Tile]) -> None:
        deliver(core, dst, on_bits(function, *over(core, dst, src0, src1)), is_arithmetic=False)

    @instruction(
        f"pto.{name}s", f"dst[i, j] = src[i, j] {sign} scalar", hazards=[_FILLS_DST_FIRST], **_with_a_scalar()
    )
    def with_a_scalar(core: Core, src: Tile, scalar: Scalar, *, dst: Out[Tile]) -> None:
        deliver_counted(
            core, dst, on_bits(function, *over(core, dst, src), cast_as_in_c(scalar, src.element))
        )


_logic("tand", "&", np.bitwise_and)
_logic("tor", "|", np.bitwise_or)


@instruction(
    "pto.txor",
    "dst[i, j] = src0[i, j] ^ src1[i, j]",
    pipe=Pipe.V,
    rules=[*alike("src0 src1 dst"), element_in("dst", SMALL_INTEGERS)],
    a2a3=[*_XOR_TMP, same_valid("tmp dst")],
    hazards=[tmp_under_dst(), tmp_apart("src0 src1 dst")],
    segments="src0 src1 tmp* dst",
    note=f"a2a3's library asserts that dst is on neither source, though the result is right. {MASK_NOTE}",
)
def _txor(core: Core, src0: Tile, src1: Tile, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]) -> None:
    if core.target is A2A3 and (coincide(dst, src0) or coincide(dst, src1)):
        message = f"{core.step.name_in('dst')} has a source's address, which a2a3's library asserts against"
        core.report("overlap", message, "Give dst memory of its own.", "warning")
    deliver(core, dst, on_bits(np.bitwise_xor, *over(core, dst, src0, src1)), is_arithmetic=False)


@instruction(
    "pto.txors",
    "dst[i, j] = src[i, j] ^ scalar",
    hazards=[tmp_under_dst(), _FILLS_DST_FIRST, tmp_apart("src dst")],
    segments="src scalar tmp* dst",
    **_with_a_scalar(*_XOR_TMP),
)
def _txors(
    core: Core, src: Tile, scalar: Scalar, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]
) -> None:
    deliver_counted(
        core, dst, on_bits(np.bitwise_xor, *over(core, dst, src), cast_as_in_c(scalar, src.element))
    )


def _shifted(core: Core, direction: np.ufunc, cells: Cells, counts: Cells) -> Cells:
    return shifted(core, direction, cells, counts, modulo=cells.element in INT64)


def _shift(name: str, sign: str, function: np.ufunc) -> None:
    note = "64-bit elements take the count modulo 64."
    if function is np.right_shift:
        note += " A signed type shifts its sign in."

    @instruction(
        f"pto.{name}",
        f"dst[i, j] = src0[i, j] {sign} src1[i, j]",
        pipe=Pipe.V,
        rules=alike("src0 src1 dst"),
        **holding(SMALL_INTEGERS, (*SMALL_INTEGERS, *INT64)),
        also_on=[Pipe.S],
        hazards=[scalar_loop(on=A2A3)],
        note=note,
    )
    def by_a_tile(core: Core, src0: Tile, src1: Tile, *, dst: Out[Tile]) -> None:
        with core.on(Pipe.S if core.target is A2A3 else Pipe.V):
            core.write(dst, _shifted(core, function, *over(core, dst, src0, src1)))

    # The device library asks the same of tshls and tshrs, but the compiler checks other parts of it for each.
    is_left = function is np.left_shift

    @instruction(
        f"pto.{name}s",
        f"dst[i, j] = src[i, j] {sign} scalar",
        pipe=Pipe.V,
        rules=[
            same_element("src dst"),
            element_in("dst", (*SMALL_INTEGERS, *INT64)),
            row_major("src dst", at_run=is_left),
            same_valid("src dst", at_run=is_left),
            Rule(
                "a constant scalar is not negative",
                lambda o: (o.constant("scalar") or 0) >= 0,
                at_run=not is_left,
            ),
        ],
        a2a3=[element_in("dst", (*INT16, *INT32), at_run=is_left)],
        note=note,
    )
    def by_a_scalar(core: Core, src: Tile, scalar: Scalar, *, dst: Out[Tile]) -> None:
        (cells,) = over(core, dst, src)
        deliver(
            core, dst, _shifted(core, function, cells, cast_as_in_c(scalar, src.element)), is_arithmetic=False
        )


_shift("tshl", "<<", np.left_shift)
_shift("tshr", ">>", np.right_shift)
