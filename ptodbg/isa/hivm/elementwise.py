"""Arithmetic, logic and functions of one or two operands, element by element."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ptodbg.isa.builtin.shaped import Axes, Operand, Shaped, deliver, deliver_all, read_for
from ptodbg.isa.define.hazards import Apart, Clobbers, Hazard
from ptodbg.isa.define.operands import Out, Scratch
from ptodbg.isa.define.rules import element_in, same_element
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import elementwise, reinterpret
from ptodbg.isa.hivm.library import (
    SPREAD_AT_ONCE,
    elementwise_hazards,
    is_off_block,
    row_length,
    temp_buffer_holds,
)
from ptodbg.isa.hivm.vector_ops import (
    ANY_ELEMENT,
    SIGNED,
    lined_up,
    not_scalar,
    same_rank,
    unsigned_if,
    vector_op,
    without_fp8,
)
from ptodbg.isa.units import compare, maths
from ptodbg.isa.units.bitwise import on_bits, shifted
from ptodbg.isa.units.convert import under_ctrl
from ptodbg.isa.units.division import quotient, unless_divided_by_zero
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, BLOCK_BYTES
from ptodbg.machine.values import View
from ptodbg.numerics import arithmetic
from ptodbg.numerics.elements import FLOATS, INTEGERS, Array, Element, bf16, f64, i1, i8, i16, i32, integer
from ptodbg.numerics.integers import round_up
from ptodbg.program.traits import Trait
from ptodbg.program.types import ShapedType

Function: TypeAlias = Callable[..., Any]
Computation: TypeAlias = Callable[[Core, Cells, Cells], Cells]

_NUMBERS = (*SIGNED, *FLOATS)
_ANY_FLOAT = (*FLOATS, bf16, f64)
_BITS = (i1, *INTEGERS, *FLOATS, bf16)


def _spread_bytes(o: Operands, role: str) -> int:
    """What the library makes of a source that has one element for each row of dst."""
    source = o[role]
    if not isinstance(source, ShapedType) or row_length(source) != 1 or row_length(o.dst) == 1:
        return 0
    rows = source.shape[-2] if source.rank > 1 else 1
    return BLOCK_BYTES * (round_up(rows, SPREAD_AT_ONCE) if rows > 1 else 1)


def _spreads(sources: str) -> Rule:
    return temp_buffer_holds(
        "a block for each row of a source that is broadcast along the last axis, in eights",
        lambda o: sum(_spread_bytes(o, role) for role in sources.split()),
    )


def _unary(
    name: str,
    text: str,
    function: Function,
    elements: Sequence[Element] = FLOATS,
    *,
    to: Element | None = None,
    bitwise: bool = False,
) -> None:
    typed = element_in("dst", [to]) if to else same_element("src dst")

    @vector_op(
        name,
        f"dst[i] = {text}",
        rules=[element_in("src", elements), typed, *lined_up("src")],
        a2a3=[_spreads("src")],
        hazards=elementwise_hazards("src dst"),
        traits=maths.rounding_traits(function),
    )
    def body(
        core: Core,
        src: Shaped,
        *,
        dst: Out[Shaped],
        temp_buffer: Scratch[View] | None = None,
        broadcast: Axes = (),
        transpose: Axes = (),
    ) -> Cells | None:
        cells = read_for(core, dst, src, broadcast, transpose)
        result = (
            on_bits(function, cells) if bitwise else under_ctrl(core, elementwise(function, cells, to=to))
        )
        return deliver(core, dst, result)


def _exponent(numbers: Array) -> Array:
    return np.asarray(np.floor(np.log2(np.abs(numbers).astype(np.float64))))


_unary("vabs", "|src[i]|", np.abs, _NUMBERS)
_unary("vrelu", "max(src[i], 0)", arithmetic.relu, (*FLOATS, i32))
_unary("vrec", "1 / src[i]", arithmetic.reciprocal)
_unary("vsqrt", "sqrt(src[i])", np.sqrt)
_unary("vrsqrt", "1 / sqrt(src[i])", arithmetic.rsqrt)
_unary("vexp", "exp(src[i])", maths.exp)
_unary("vexp2", "2 ** src[i]", maths.exp2)
_unary("vexpm1", "exp(src[i]) - 1", maths.expm1)
_unary("vln", "ln(src[i])", maths.log)
_unary("vlog2", "log2(src[i])", maths.log2)
_unary("vlog10", "log10(src[i])", maths.log10)
_unary("vlog1p", "ln(1 + src[i])", maths.log1p)
_unary("vilogb", "floor(log2(|src[i]|))", _exponent)
_unary("vsin", "sin(src[i])", maths.sin, _ANY_FLOAT)
_unary("vcos", "cos(src[i])", maths.cos, _ANY_FLOAT)
_unary("vtan", "tan(src[i])", maths.tan, _ANY_FLOAT)
_unary("vatan", "atan(src[i])", maths.atan, _ANY_FLOAT)
_unary("vtanh", "tanh(src[i])", maths.tanh, _ANY_FLOAT)
_unary("verf", "erf(src[i])", maths.erf, _ANY_FLOAT)
_unary("visinf", "src[i] is infinite", np.isinf, to=i1)
_unary("visnan", "src[i] is NaN", np.isnan, to=i1)
_unary("vnot", "src[i] with every bit inverted", np.invert, _BITS, bitwise=True)


def _binary(
    name: str,
    text: str,
    compute: Computation,
    elements: Sequence[Element],
    *,
    shaped: str = "src0",
    unsigned: bool = False,
    room: Rule | None = None,
    hazards: Sequence[Hazard] = (),
    **options: Any,
) -> None:
    """`shaped` lists the sources that may not be scalars."""
    rules = [element_in("src0", elements), same_element("src0 src1 dst"), *lined_up("src0 src1")]
    fp8 = [without_fp8("dst")] if elements is ANY_ELEMENT else []

    @vector_op(
        name,
        f"dst[i] = {text}",
        rules=[not_scalar(shaped), *rules] if shaped else rules,
        a2a3=[_spreads("src0 src1"), *([room] if room else []), *fp8],
        hazards=[*elementwise_hazards("src0 src1 dst"), *hazards],
        **options,
    )
    def body(
        core: Core,
        src0: Operand,
        src1: Operand,
        *,
        dst: Out[Shaped],
        temp_buffer: Scratch[View] | None = None,
        is_signed: bool = True,
        broadcast: Axes = (),
        transpose: Axes = (),
    ) -> Cells | None:
        left, right = (
            unsigned_if(unsigned or not is_signed, read_for(core, dst, source, broadcast, transpose))
            for source in (src0, src1)
        )
        return deliver(core, dst, reinterpret(compute(core, left, right), src0.element))


def _plain(function: Function) -> Computation:
    return lambda core, left, right: under_ctrl(core, elementwise(function, left, right))


def _bitwise(function: Function) -> Computation:
    return lambda core, left, right: on_bits(function, left, right)


def _shift(function: np.ufunc) -> Computation:
    return lambda core, cells, counts: shifted(core, function, cells, counts)


def _quotient(core: Core, dividend: Cells, divisor: Cells) -> Cells:
    return under_ctrl(core, quotient(core, dividend, divisor, "src1"))


def _remainder(core: Core, dividend: Cells, divisor: Cells) -> Cells:
    if dividend.element.is_float:
        return elementwise(arithmetic.truncated_remainder, dividend, divisor)
    if dividend.element is i1:  # The compiler fills dst with zeros, whatever the divisor.
        return elementwise(np.zeros_like, dividend)
    return unless_divided_by_zero(core, elementwise(np.fmod, dividend, divisor), divisor, "src1")


def _squares_in_place(o: Any) -> bool:
    """Without a temp_buffer the op has not yet been given to the library."""
    operands = o.src0, o.src1, o.dst
    is_lowered = all(isinstance(operand, View) for operand in (*operands, o.temp_buffer))
    return is_lowered and o.dst.element is i32 and not is_off_block(*operands)


def _spent_by_squaring(role: str) -> Clobbers:
    return Clobbers(
        f"{role} too, for i32, since it squares the base and halves the exponent where they lie",
        lambda o: getattr(o, role).place if _squares_in_place(o) else None,
        on=A2A3,
    )


_BOTH = "src0 src1"
_SCALAR_AS_A_BLOCK = temp_buffer_holds(
    "a block, if a source is a scalar",
    lambda o: 0 if isinstance(o.src0, ShapedType) and isinstance(o.src1, ShapedType) else BLOCK_BYTES,
)
_binary("vadd", "src0[i] + src1[i]", _plain(np.add), _NUMBERS)
_binary("vsub", "src0[i] - src1[i]", _plain(np.subtract), _NUMBERS, shaped="", room=_SCALAR_AS_A_BLOCK)
_binary("vmul", "src0[i] * src1[i]", _plain(np.multiply), _NUMBERS)
_binary(
    "vdiv",
    "src0[i] / src1[i]",
    _quotient,
    _NUMBERS,
    shaped="",
    room=_SCALAR_AS_A_BLOCK,
    ignores=["isHP"],
    note="Integers round toward zero. Floats are rounded correctly, with or without isHP.",
)
_binary(
    "vmod",
    "src0[i] mod src1[i], with the sign of src0",
    _remainder,
    (i1, *_NUMBERS),
    note="As the compiler rewrites it, an infinite divisor gives NaN, and i1 gives 0.",
)
_binary("vmodui", "src0[i] mod src1[i], both unsigned", _remainder, (i1, *SIGNED), unsigned=True)
_binary("vmax", "max(src0[i], src1[i]), NaN if either is", _plain(compare.maximum), ANY_ELEMENT)
_binary("vmin", "min(src0[i], src1[i]), NaN if either is", _plain(compare.minimum), ANY_ELEMENT)
_binary(
    "vpow",
    "src0[i] ** src1[i]",
    _plain(maths.power),
    (i8, i16, i32, *FLOATS),
    shaped=_BOTH,
    room=temp_buffer_holds(
        "two rows and a block, for i32",
        lambda o: 2 * row_length(o.dst) * i32.size + BLOCK_BYTES if o.dst.element is i32 else 0,
    ),
    hazards=[
        _spent_by_squaring("src0"),
        _spent_by_squaring("src1"),
        Apart("dst", "src0 src1", "for i32 it first fills dst with ones", on=A2A3, when=_squares_in_place),
    ],
    traits=[Trait.HOST_ROUNDED],
)
_binary(
    "vldexp",
    "src0[i] * src1[i]",
    _plain(np.multiply),
    FLOATS,
    shaped=_BOTH,
    note="The compiler makes a plain vmul of it, so src1 is the scale itself and not its exponent.",
)
_binary("vand", "src0[i] & src1[i]", _bitwise(np.bitwise_and), _BITS, shaped=_BOTH)
_binary("vor", "src0[i] | src1[i]", _bitwise(np.bitwise_or), _BITS, shaped=_BOTH)
_binary(
    "vxor",
    "src0[i] ^ src1[i]",
    _bitwise(np.bitwise_xor),
    (i1, *INTEGERS),
    shaped=_BOTH,
    room=temp_buffer_holds("a row of dst", lambda o: row_length(o.dst) * o.dst.element.bits // 8),
)
_binary("vshl", "src0[i] << src1[i]", _shift(np.left_shift), SIGNED[1:])
_binary(
    "vshr",
    "src0[i] >> src1[i]",
    _shift(np.right_shift),
    SIGNED,
    ignores=["round"],
    note="It shifts the sign in unless is_signed is false. Compiled code pays no heed to round.",
)


def _halves(left: Cells, right: Cells) -> tuple[Cells, Cells]:
    """The low and the high half of each product."""
    bits = left.element.bits
    wide = integer(2 * bits, signed=left.element.kind == "int").dtype
    high = elementwise(lambda a, b: a.astype(wide) * b >> bits, left, right)
    return elementwise(np.multiply, left, right), high


def _extended(
    name: str,
    element: Element,
    *,
    unsigned: bool = False,
    high_first: bool = False,
    a2a3: Sequence[Rule] = (),
) -> None:
    halves = "high and low" if high_first else "low and high"
    reading = ", both unsigned" if unsigned else ""

    @vector_op(
        name,
        f"dst[i], dst1[i] = the {halves} halves of src0[i] * src1[i]{reading}",
        rules=[element_in("src0 src1 dst dst1", [element]), *lined_up("src0 src1"), same_rank("dst dst1")],
        a2a3=a2a3,
        hazards=elementwise_hazards("src0 src1 dst dst1"),
    )
    def body(
        core: Core,
        src0: Shaped,
        src1: Operand,
        *,
        dst: Out[Shaped],
        dst1: Out[Shaped],
        temp_buffer: Scratch[View] | None = None,
        broadcast: Axes = (),
        transpose: Axes = (),
    ) -> tuple[Cells, ...]:
        factors = [unsigned_if(unsigned, read_for(core, dst, s, broadcast, transpose)) for s in (src0, src1)]
        low, high = (reinterpret(half, element) for half in _halves(*factors))
        return deliver_all(core, (dst, dst1), (high, low) if high_first else (low, high))


_extended("vmulext", i32)
_extended("vmulextui", i32, unsigned=True)
_extended(
    "vmulextended",
    i16,
    high_first=True,
    a2a3=[
        temp_buffer_holds(
            "three rows of i32, in whole blocks",
            lambda o: 3 * round_up(row_length(o.dst) * i32.size, BLOCK_BYTES),
        )
    ],
)
