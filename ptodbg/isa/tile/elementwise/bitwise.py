"""Elementwise logic and shifts on tiles of integers."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.define.operands import Out, Scalar, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import distinct, element_in, row_major, same_element, same_valid
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise
from ptodbg.isa.tile.pointwise import (
    alike,
    binary,
    built_in,
    cast,
    clobber_under,
    has_room,
    holding,
    over,
    unary,
)
from ptodbg.isa.units.bitwise import shifted
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import INT8, INT16, INT32, INT64, SMALL_INTEGERS

_NARROW = (*INT8, *INT16)
_XOR_TMP = [same_element("tmp dst"), row_major("tmp"), has_room("a copy of dst", lambda o: o.dst.size)]

unary("tnot", "~src[i, j]", np.invert, **holding(INT16, SMALL_INTEGERS))


def _logic(name: str, sign: str, function: np.ufunc) -> None:
    binary(name, f"src0[i, j] {sign} src1[i, j]", function, **holding(SMALL_INTEGERS, SMALL_INTEGERS))

    @instruction(
        f"pto.{name}s",
        f"dst[i, j] = src[i, j] {sign} scalar",
        pipe=Pipe.V,
        rules=[*alike("src dst"), distinct("src dst")],
        **holding(_NARROW, SMALL_INTEGERS),
    )
    def with_a_scalar(core: Core, src: Tile, scalar: Scalar, *, dst: Out[Tile]) -> None:
        result = elementwise(function, *over(core, dst, src), cast(scalar, src.element))
        core.write(dst, built_in(core, dst, result, src))


_logic("tand", "&", np.bitwise_and)
_logic("tor", "|", np.bitwise_or)


@instruction(
    "pto.txor",
    "dst[i, j] = src0[i, j] ^ src1[i, j]",
    pipe=Pipe.V,
    rules=[*alike("src0 src1 dst"), element_in("dst", SMALL_INTEGERS)],
    a2a3=[*_XOR_TMP, same_valid("tmp dst")],
    segments="src0 src1 tmp* dst",
)
def _txor(core: Core, src0: Tile, src1: Tile, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]) -> None:
    result = elementwise(np.bitwise_xor, *over(core, dst, src0, src1))
    clobber_under(core, tmp, dst)
    core.write(dst, result)


@instruction(
    "pto.txors",
    "dst[i, j] = src[i, j] ^ scalar",
    pipe=Pipe.V,
    rules=[*alike("src dst"), distinct("src dst")],
    a2a3=[element_in("dst", _NARROW), *_XOR_TMP],
    a5=[element_in("dst", SMALL_INTEGERS)],
    segments="src scalar tmp* dst",
)
def _txors(
    core: Core, src: Tile, scalar: Scalar, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]
) -> None:
    result = elementwise(np.bitwise_xor, *over(core, dst, src), cast(scalar, src.element))
    clobber_under(core, tmp, dst)
    core.write(dst, built_in(core, dst, result, src))


def _shift(name: str, sign: str, function: np.ufunc) -> None:
    note = "A signed type shifts its sign in." if function is np.right_shift else ""

    @instruction(
        f"pto.{name}",
        f"dst[i, j] = src0[i, j] {sign} src1[i, j]",
        pipe=Pipe.V,
        rules=alike("src0 src1 dst"),
        **holding(SMALL_INTEGERS, (*SMALL_INTEGERS, *INT64)),
        note=note,
    )
    def by_a_tile(core: Core, src0: Tile, src1: Tile, *, dst: Out[Tile]) -> None:
        core.write(dst, shifted(core, function, *over(core, dst, src0, src1)))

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
        core.write(dst, shifted(core, function, cells, cast(scalar, src.element)))


_shift("tshl", "<<", np.left_shift)
_shift("tshr", ">>", np.right_shift)
