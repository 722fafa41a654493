"""hfusion's elementwise ops, which a kernel passes through on its way from linalg to HIVM."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np

from ptodbg.isa.builtin import floats
from ptodbg.isa.builtin.casts import RoundMode, UnsignedMode, read_with_sign
from ptodbg.isa.builtin.linalg import Cast, cast_to
from ptodbg.isa.builtin.shaped import Operand, Shaped, deliver, read_for
from ptodbg.isa.builtin.shapes import marked_instruction
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.rules import same_element, same_element_size
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise, reinterpret
from ptodbg.isa.hivm.casting import vcast
from ptodbg.isa.hivm.selection import select_by_element
from ptodbg.isa.units.bitwise import on_bits, shifted
from ptodbg.isa.units.compare import compared
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.numerics import arithmetic
from ptodbg.program.traits import Trait

_hfusion = partial(marked_instruction, pipe=Pipe.V, segments="ins outs")

_UNARY: dict[str, Callable[..., Any]] = {
    **{name.removeprefix("math."): each for name, each in floats.UNARY.items() if name.startswith("math.")},
    "nearbyint": np.rint,
    "rec": arithmetic.reciprocal,
    "relu": arithmetic.relu,
}
_AS_IN_MLIR = {
    "maxf": "arith.maximumf",
    "minf": "arith.minimumf",
    "maxnumf": "arith.maxnumf",
    "minnumf": "arith.minnumf",
    "powf": "math.powf",
    "powi": "math.ipowi",
    "atan2": "math.atan2",
    "copysign": "math.copysign",
    "divfhp": "mathExt.divfhp",
}
_ON_BITS = {"vand": np.bitwise_and, "vor": np.bitwise_or, "vxor": np.bitwise_xor}
_SHIFTS: dict[str, np.ufunc] = {"shli": np.left_shift, "shrsi": np.right_shift, "shrui": np.right_shift}


def _one_of(*names: str) -> Rule:
    return Rule(f"fun is one of {', '.join(sorted(names))}", lambda o: o.fun in names, kind="unsupported")


@_hfusion(
    "hfusion.elemwise_unary",
    "dst[i] = fun(a[i])",
    rules=[_one_of(*_UNARY, "vnot")],
    traits=[Trait.HOST_ROUNDED],
)
def _unary(core: Core, a: Operand, *, dst: Out[Shaped], fun: str, cast: Cast = "cast_signed") -> Cells | None:
    cells = cast_to(read_for(core, dst, a), dst.element, cast)
    return deliver(core, dst, on_bits(np.invert, cells) if fun == "vnot" else elementwise(_UNARY[fun], cells))


@_hfusion(
    "hfusion.elemwise_binary",
    "dst[i] = fun(a[i], b[i])",
    rules=[_one_of(*_AS_IN_MLIR, *_ON_BITS, *_SHIFTS)],
    traits=[Trait.HOST_ROUNDED],
)
def _binary(
    core: Core, a: Operand, b: Operand, *, dst: Out[Shaped], fun: str = "vand", cast: Cast = "cast_signed"
) -> Cells | None:
    left, right = (cast_to(read_for(core, dst, each), dst.element, cast) for each in (a, b))
    if fun in _SHIFTS:
        result = shifted(core, _SHIFTS[fun], read_with_sign(left, fun != "shrui"), right)
    elif fun in _ON_BITS:
        result = on_bits(_ON_BITS[fun], left, right)
    else:
        result = elementwise(floats.BINARY[_AS_IN_MLIR[fun]][1], left, right)
    return deliver(core, dst, reinterpret(result, dst.element))


@_hfusion("hfusion.compare", "dst[i] = a[i] compare_fn b[i]", rules=[same_element("a b")])
def _compare(
    core: Core,
    a: Operand,
    b: Operand,
    *,
    dst: Out[Shaped],
    compare_fn: Literal["veq", "vne", "vle", "vlt", "vge", "vgt", "vule", "vult", "vuge", "vugt"] = "veq",
) -> Cells | None:
    left, right = (read_with_sign(read_for(core, dst, each), "u" not in compare_fn) for each in (a, b))
    return deliver(core, dst, compared(compare_fn[-2:], left, right, dst.element))


_hfusion(
    "hfusion.select", "dst[i] = condition[i] ? src0[i] : src1[i]", rules=[same_element("src0 src1 dst")]
)(select_by_element)


@_hfusion("hfusion.cast", "dst[i] = src[i] as dst's type, as by hivm.hir.vcast")
def _cast(
    core: Core,
    src: Shaped,
    *,
    dst: Out[Shaped],
    round_mode: RoundMode = "rint",
    cast: Literal["cast_signed", "cast_unsigned", "bitcast"] = "cast_signed",
    unsigned_mode: UnsignedMode = "si2si",
    enable_overflow: bool = True,
    enable_saturate: bool = False,
) -> Cells | None:
    return vcast(
        core,
        src,
        dst=dst,
        round_mode=round_mode,
        cast=cast,
        unsigned_mode=unsigned_mode,
        enable_overflow=enable_overflow,
        enable_saturate=enable_saturate,
    )


@_hfusion("hfusion.bitcast", "dst[i] = the bits of src[i]", rules=[same_element_size("src dst")])
def _bitcast(core: Core, src: Shaped, *, dst: Out[Shaped]) -> Cells | None:
    return deliver(core, dst, reinterpret(read_for(core, dst, src), dst.element))
