"""Calls on the first `count` elements of whole tensors, which the library makes of loops over registers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.tensors import require_room
from ptodbg.isa.define.operands import Out, Scalar, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import concatenate, reinterpret
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.units.convert import ROUNDINGS, converted_on, rounded_to_whole
from ptodbg.isa.units.ctrl import require_unsaturated
from ptodbg.isa.units.reduce import (
    MAX,
    MIN,
    SUM,
    Reduction,
    fold,
    grouped,
    in_turn,
    lane_by_lane,
    position,
    tree,
)
from ptodbg.isa.vector import arithmetic
from ptodbg.isa.vector.arithmetic import Operation
from ptodbg.machine.cells import Cells
from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, Pipe, lanes_of
from ptodbg.machine.values import Pointer
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import FLOATS, INTEGERS, bf16, i16, i32, i64, u16, u32, u64
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.traits import Trait

_NUMBERS = (*INTEGERS, *FLOATS, bf16)
_COUNT = each("count", "is not negative", lambda count: count >= 0)


def _call(name: str, formula: str, *rules: Rule, **details: Any) -> Callable[[Any], Any]:
    return instruction(name, f"{formula}, for i < count", pipe=Pipe.V, rules=[_COUNT, *rules], **details)


def _first(core: Core, tensor: Pointer, count: int, is_write: bool, alignment: int = BLOCK_BYTES) -> Place:
    require_aligned(core, tensor, alignment)
    require_room(core, tensor, count * tensor.element.size, is_write)
    return tensor.window((max(count, 0),))


def _load(core: Core, tensor: Pointer, count: int) -> Cells:
    return core.read(_first(core, tensor, count, is_write=False))


def _store(core: Core, tensor: Pointer, count: int, cells: Cells) -> None:
    core.write(_first(core, tensor, count, is_write=True), cells)


def _typed(operation: Operation) -> list[Rule]:
    allowed = INTEGERS if operation.on_bits else operation.on_chip or _NUMBERS
    wide = (i64, u64) if i32 in (operation.on_chip or operation.elements) else ()
    return [
        element_in("dst", _NUMBERS, kind="unsupported"),
        element_in("dst", dict.fromkeys((*allowed, *wide, *((u16, u32) if i16 in allowed else ())))),
    ]


def _unary(name: str, operation: Operation) -> None:
    @_call(
        name, f"dst[i] = {operation.formula.format('src[i]')}", *_typed(operation), traits=operation.traits
    )
    def body(core: Core, dst: Out[Pointer], src: Pointer, count: int) -> None:
        _store(core, dst, count, operation.on(core, _load(core, src, count)))


def _binary(name: str, operation: Operation) -> None:
    @_call(name, f"dst[i] = {operation.formula.format('src0[i]', 'src1[i]')}", *_typed(operation))
    def body(core: Core, dst: Out[Pointer], src0: Pointer, src1: Pointer, count: int) -> None:
        left, right = _load(core, src0, count), _load(core, src1, count)
        result = operation.on(core, left, right)
        if operation.hazard:
            result = operation.hazard(core, result, right, "src1", np.ones(right.shape, np.bool_))
        _store(core, dst, count, result)


def _with_scalar(name: str, operation: Operation) -> None:
    @_call(name, f"dst[i] = {operation.formula.format('src[i]', 'scalar')}", *_typed(operation))
    def body(core: Core, dst: Out[Pointer], src: Pointer, scalar: Scalar, count: int) -> None:
        _store(core, dst, count, operation.on(core, _load(core, src, count), scalar))


for _name in ("Abs", "Exp", "Ln", "Sqrt", "Relu", "Not"):
    _unary(_name, arithmetic.UNARY[f"v{_name.lower()}"])
for _name in ("Add", "Sub", "Mul", "Div", "Max", "Min", "And", "Or"):
    _binary(_name, arithmetic.BINARY[f"v{_name.lower()}"])
for _name in ("Adds", "Muls", "Maxs", "Mins"):
    _with_scalar(_name, arithmetic.WITH_SCALAR[f"v{_name.lower()}"])
_with_scalar("LeakyRelu", arithmetic.WITH_SCALAR["vlrelu"])


@_call("Duplicate", "dst[i] = scalar")
def _duplicate_scalar(core: Core, dst: Out[Pointer], scalar: Scalar, count: int) -> None:
    _store(core, dst, count, scalar)


@_call("Duplicate", "dst[i] = src[0]")
def _duplicate_first(core: Core, dst: Out[Pointer], src: Pointer, count: int) -> None:
    _store(core, dst, count, _load(core, src, 1))


@_call(
    "Cast",
    "dst[i] = src[i], rounded as round_mode says and saturated, unless CTRL says otherwise",
    each(
        "round_mode",
        "is not one of the hybrid modes",
        lambda mode: mode in (*ROUNDINGS, "CAST_NONE"),
        kind="unsupported",
    ),
    element_in("dst src", _NUMBERS, kind="unsupported"),
    Rule(
        "one of dst and src holds floats",
        lambda o: o.dst.element.is_float or o.src.element.is_float,
        kind="unsupported",
    ),
    Rule(
        "a cast to integers names its rounding",
        lambda o: o.round_mode != "CAST_NONE" or o.dst.element.is_float or o.dst.element.size == 1,
    ),
)
def _cast(core: Core, dst: Out[Pointer], src: Pointer, round_mode: str, count: int) -> None:
    source, to = _load(core, src, count), dst.element
    rounding = ROUNDINGS.get(round_mode, Rounding.NEAREST_EVEN)
    if to is src.element:
        result = rounded_to_whole(source, rounding)
    else:
        result = converted_on(core, source, to, rounding, saturate=True)
    _store(core, dst, count, result)


@instruction(
    "ReduceSum",
    "dst[0] = the sum of src[i] for i < count",
    pipe=Pipe.V,
    also_on=[Pipe.S],
    rules=[each("count", "is positive", lambda count: count > 0), element_in("dst", (*FLOATS, i64, u64))],
    traits=[Trait.HOST_ROUNDED],
    note="It adds each 256 bytes as a binary tree. a2a3 then adds those in turn, and leaves tmp alone. a5 "
    "goes on with the tree, in tmp beyond four registers. The scalar pipe waits for it.",
)
def _reduce_sum(core: Core, dst: Out[Pointer], src: Pointer, tmp: Scratch[Out[Pointer]], count: int) -> None:
    if count <= 0:
        return
    require_unsaturated(core, src.element)
    element, lanes = src.element, lanes_of(src.element)
    if core.target is A2A3:
        order, uses_tmp = grouped(lanes, within=tree, between=in_turn), False
    elif count <= 4 * lanes:
        order, uses_tmp = lane_by_lane(lanes, between=tree, within=tree), False
    else:
        order, uses_tmp = grouped(lanes, within=tree, between=tree), element.is_float
    result = fold(SUM, _load(core, src, count), order=order)
    if uses_tmp:
        core.clobber(_first(core, tmp, ceil_div(count, lanes), is_write=True))
    core.write(_first(core, dst, 1, is_write=True, alignment=element.size), result)
    core.signal(done := Channel("flag", "V→S of ReduceSum", core))
    core.take(Need(done, pipe=Pipe.S))


def _extreme(name: str, word: str, extreme: Reduction) -> None:
    @instruction(
        name,
        f"dst[0] = the {word} of src[i] for i < count; with cal_index, dst[1] = the bits of its first i",
        pipe=Pipe.V,
        rules=[
            each("count", "is positive", lambda count: count > 0),
            element_in("dst", (i16, u16, i32, u32, i64, u64, *FLOATS)),
        ],
    )
    def body(
        core: Core, dst: Out[Pointer], src: Pointer, tmp: Scratch[Pointer], count: int, cal_index: bool
    ) -> None:
        if count <= 0:
            return
        source, element = _load(core, src, count), src.element
        result = fold(extreme, source)
        if cal_index:
            result = concatenate(
                [result, reinterpret(position(extreme, source, to=element.unsigned), element)]
            )
        core.write(_first(core, dst, result.shape[0], is_write=True, alignment=element.size), result)


_extreme("ReduceMax", "largest", MAX)
_extreme("ReduceMin", "smallest", MIN)
