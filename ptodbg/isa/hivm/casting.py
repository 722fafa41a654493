"""vcast: from one element type to another."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ptodbg.isa.builtin.casts import RoundMode, UnsignedMode
from ptodbg.isa.builtin.shaped import Axes, Shaped, deliver, read_for
from ptodbg.isa.define.operands import Out, Scratch
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import elementwise, reinterpret
from ptodbg.isa.hivm.cast_modes import has_cast
from ptodbg.isa.hivm.library import elementwise_hazards, row_length, temp_buffer_holds
from ptodbg.isa.hivm.vector_ops import lined_up, unsigned_if, vector_op
from ptodbg.isa.units.convert import ROUNDINGS, converted, converted_on, rounded_to_whole
from ptodbg.isa.units.ctrl import OVERRIDES_SAT, ctrl_bits
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, BLOCK_BYTES
from ptodbg.machine.values import View
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import INTEGERS, Element, i1, i4


def _scratch_bytes(o: Operands) -> int:
    src = o.src.element
    if src is i1:
        return 3 * BLOCK_BYTES
    is_cut = (
        o.round_mode == "truncwithoverflow"
        and src.is_integer
        and src.bits in (16, 32)
        and o.dst.element.bits == 8
    )
    return 2 * row_length(o.src) * int(src.size) if is_cut else 0


def _is_known_to_the_compiler(o: Operands) -> bool:
    source, to = (
        element.unsigned if o.cast == "cast_unsigned" and element in INTEGERS else element
        for element in (o.src.element, o.dst.element)
    )
    return has_cast(o.target, source, to, o.round_mode)


def _reads_i4_as_signed(o: Operands) -> bool:
    is_unsigned = o.unsigned_mode != "si2si" or o.saturate_src_unsigned or o.saturate_dst_unsigned
    return i4 not in (o.src.element, o.dst.element) or (o.cast == "cast_signed" and not is_unsigned)


@vector_op(
    "vcast",
    "dst[i] = src[i] as dst's type, rounded by round_mode",
    rules=[
        Rule(
            "a bitcast keeps the element's width",
            lambda o: o.cast != "bitcast" or o.src.element.bits == o.dst.element.bits,
        ),
        Rule("a cast of i4 is signed", _reads_i4_as_signed, kind="unsupported"),
        *lined_up("src"),
        Rule(
            "the compiler has a cast between the two types with this round_mode",
            _is_known_to_the_compiler,
            severity="warning",
            fix="Cast in two steps, through f32 or f16, or in another mode. ptodbg runs it as written.",
        ),
    ],
    a2a3=[
        temp_buffer_holds(
            "three blocks for an i1 src, and two rows of src to cut it to 8 bits", _scratch_bytes
        )
    ],
    hazards=elementwise_hazards("src dst"),
    aliases={"hivm.unsigned_mode": "unsigned_mode"},
    note="A float cast to its own type is rounded to a whole number, which is how floor and ceil are "
    "compiled. An i1 is 0 or 1, and anything but zero casts to true. What an integer cannot hold wraps with "
    "truncwithoverflow, or when narrowed with enable_overflow; it saturates with enable_saturate; and "
    "otherwise the compiler's lowerings differ: floats saturate, and narrowed integers saturate on a2a3 and "
    "wrap on a5. An overflow_mode, on the op or on a mark of its result, also decides. CTRL[60] overrules "
    "all of these.",
)
def vcast(
    core: Core,
    src: Shaped,
    *,
    dst: Out[Shaped],
    temp_buffer: Scratch[View] | None = None,
    round_mode: RoundMode = "rint",
    cast: Literal["cast_signed", "cast_unsigned", "bitcast"] = "cast_signed",
    unsigned_mode: UnsignedMode = "si2si",
    enable_overflow: bool = False,
    enable_saturate: bool = False,
    overflow_mode: Literal["trunc", "saturate"] | None = None,
    saturate_src_unsigned: bool = False,
    saturate_dst_unsigned: bool = False,
    broadcast: Axes = (),
    transpose: Axes = (),
) -> Cells | None:
    signs = "ui2ui" if cast == "cast_unsigned" and unsigned_mode == "si2si" else unsigned_mode
    from_unsigned = signs.startswith("ui") or saturate_src_unsigned
    to_unsigned = signs.endswith("ui") or saturate_dst_unsigned
    cells = unsigned_if(from_unsigned, read_for(core, dst, src, broadcast, transpose))
    to = dst.element.unsigned if to_unsigned and dst.element.is_integer else dst.element
    rounding = ROUNDINGS[round_mode]
    if cast == "bitcast":
        result = cells
    elif to is i1:
        result = elementwise(lambda numbers: numbers != 0, cells, to=i1)
    elif to.is_float and to is cells.element:
        result = rounded_to_whole(cells, rounding)
    elif to.is_float or enable_saturate or ctrl_bits(core, OVERRIDES_SAT, 1):
        result = converted_on(core, cells, to, rounding, saturate=enable_saturate)
    else:
        wraps = round_mode == "truncwithoverflow" or (enable_overflow and _narrows(cells.element, to))
        result = _to_integer(core, cells, to, rounding, overflow_mode, wraps)
    return deliver(core, dst, reinterpret(result, dst.element))


def _narrows(source: Element, to: Element) -> bool:
    return to is i4 or to.bits < source.bits


def _to_integer(
    core: Core, cells: Cells, to: Element, rounding: Rounding, overflow_mode: str | None, wraps: bool
) -> Cells:
    wrapped, saturated = (converted(cells, to, rounding, saturate=saturate) for saturate in (False, True))
    beyond = (wrapped.values != saturated.values) & ~cells.undefined_array
    if not beyond.any():
        return wrapped
    if asked := overflow_mode or _marked_overflow_mode(core):
        return saturated if asked == "saturate" else wrapped
    if wraps or not (cells.element.is_float or _narrows(cells.element, to)):
        return wrapped
    saturates = cells.element.is_float or core.target is A2A3
    message = (
        f"{cells.numbers[beyond][0]} at {np.argwhere(beyond)[0].tolist()} does not fit {to} "
        f"({beyond.sum()} of {beyond.size} elements), and not all of the compiler's lowerings saturate; "
        f"ptodbg {'saturates' if saturates else 'wraps'}"
    )
    fix = "Clamp the values first, or ask for wrapping with round_mode = <truncwithoverflow>."
    core.report("target-dependent", message, fix)
    return saturated if saturates else wrapped


def _marked_overflow_mode(core: Core) -> str | None:
    """Early in compilation the mode stands on an `annotation.mark` of the cast's result."""
    instruction = core.step.instruction
    cast = instruction.op.results or [instruction.roles["dst"]]
    marks = (op for op in core.frame.routine.function.ops() if op.name == "annotation.mark")
    return next(
        filter(None, (op.attributes.get("overflow_mode") for op in marks if op.operands == cast)), None
    )
