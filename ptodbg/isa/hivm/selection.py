"""Comparing, and choosing by the outcome: vcmp, vsel and linalg.select."""

from __future__ import annotations

from math import prod
from typing import Literal

import numpy as np

from ptodbg.isa.builtin.shaped import Axes, Operand, Shaped, deliver, fitted, name_of, read, read_for
from ptodbg.isa.define.hazards import Apart
from ptodbg.isa.define.operands import Out, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, same_element
from ptodbg.isa.define.verify import Operands
from ptodbg.isa.families import convert, select, unpack_bits
from ptodbg.isa.hivm.library import elementwise_hazards, temp_buffer_holds
from ptodbg.isa.hivm.vector_ops import (
    ANY_ELEMENT,
    lined_up,
    not_scalar,
    same_rank,
    unsigned_if,
    vector_op,
    without_fp8,
)
from ptodbg.isa.units.compare import compared
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import dense_strides
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, Pipe
from ptodbg.machine.values import View
from ptodbg.numerics.elements import INT8, Element, i1, i8, i64
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Variable
from ptodbg.program.types import ShapedType, Space

_READING = "VSEL_I8_CONDITION"


@vector_op(
    "vcmp",
    "dst[i] = src0[i] compare_mode src1[i]",
    rules=[
        not_scalar("src0"),
        element_in("src0 src1", ANY_ELEMENT),
        element_in("dst", (i1, i8)),
        *lined_up("src0 src1"),
        same_element("src0 src1", severity="warning"),
    ],
    a2a3=[without_fp8("src0")],
    hazards=elementwise_hazards("src0 src1 dst"),
    note="With a NaN, only ne holds. An i8 dst gets 0 or 1.",
)
def _vcmp(
    core: Core,
    src0: Operand,
    src1: Operand,
    *,
    dst: Out[Shaped],
    temp_buffer: Scratch[View] | None = None,
    compare_mode: Literal["eq", "ne", "lt", "gt", "ge", "le"] = "eq",
    is_signed: bool = True,
    broadcast: Axes = (),
    transpose: Axes = (),
) -> Cells | None:
    left, right = [
        unsigned_if(not is_signed, read_for(core, dst, s, broadcast, transpose)) for s in (src0, src1)
    ]
    return deliver(core, dst, compared(compare_mode, left, right, dst.element))


def _selection_scratch(o: Operands) -> int:
    scalars = sum(not isinstance(source, ShapedType) for source in (o.src0, o.src1))
    return 0 if o.dst.element is i64 else (1 + scalars) * BLOCK_BYTES


@vector_op(
    "vsel",
    "dst[i] = condition[i] ? src0[i] : src1[i]",
    rules=[
        element_in("condition", (i1, i8)),
        element_in("src0 src1", ANY_ELEMENT),
        *lined_up("condition src0 src1"),
        same_element(
            "src0 src1 dst",
            severity="warning",
            fix="Cast the sources with hivm.hir.vcast first. ptodbg converts them to dst's type.",
        ),
    ],
    a2a3=[
        temp_buffer_holds(
            "a block, and one more for each scalar source, except with i64", _selection_scratch
        ),
        without_fp8("dst"),
    ],
    hazards=[
        *elementwise_hazards("condition src0 src1 dst"),
        Apart(
            "dst",
            "condition",
            "for i64 and an i1 condition, the compiler's memory planner takes that to be unsafe",
            on=A2A3,
            when=lambda o: o.dst.element is i64 and o.condition.element is i1 and prod(o.dst.shape) > 1,
        ),
    ],
    note="The condition and the sources may be scalars, and any rank runs: the limit of 1 binds the device "
    "library, not the verifier. Sources of other types are converted to dst's, with a warning. An i8 "
    "condition holds where it is not zero. The device library reads one as packed bits unless the data is "
    f"i64, and so does ptodbg with -D {_READING}=bits; =nonzero silences the warning. Under a bitwise_mask "
    "mark, the bits of the i8 tensor that the condition was computed from choose.",
)
def _vsel(
    core: Core,
    condition: Operand,
    src0: Operand,
    src1: Operand,
    *,
    dst: Out[Shaped],
    temp_buffer: Scratch[View] | None = None,
    broadcast: Axes = (),
    transpose: Axes = (),
) -> Cells | None:
    truths = _marked_bits(core) or _truths(core, condition, dst.element)
    truths = fitted(core, dst, condition, truths, broadcast, transpose)
    sides = [_as(dst.element, read_for(core, dst, source, broadcast, transpose)) for source in (src0, src1)]
    return deliver(core, dst, select(truths, *sides))


@instruction(
    "linalg.select",
    "dst[i] = condition[i] ? src0[i] : src1[i]",
    pipe=Pipe.V,
    rules=[
        element_in("condition", [i1]),
        same_element("src0 src1 dst"),
        same_rank("condition src0 src1 dst"),
    ],
    segments="ins outs",
    note="What hivm.hir.vsel is lowered to for a CPU. On tensors, outs may be left out.",
)
def select_by_element(
    core: Core, condition: Operand, src0: Operand, src1: Operand, *, dst: Out[Shaped] | None = None
) -> Cells | None:
    operands = condition, src0, src1
    like = dst or max(operands, key=lambda operand: len(operand.shape))
    result = select(*[read_for(core, like, operand) for operand in operands])
    return deliver(core, dst, result) if dst else result


def _as(element: Element, cells: Cells) -> Cells:
    return cells if cells.element is element else convert(cells, element)


def _truths(core: Core, condition: Cells | View, data: Element) -> Cells:
    """The condition as `select` takes it: true where it is not zero."""
    cells, reading = read(core, condition), core.launch.defines.get(_READING)
    if reading not in (None, "nonzero", "bits"):
        raise Fault("unsupported", f"{_READING} is {reading!r}", "Define it as nonzero or as bits.")
    if cells.element is not i8 or not cells.shape or data is i64:
        return cells
    if reading == "bits":
        return _packed_bits(condition, cells)
    if reading is None and isinstance(condition, View) and condition.space is Space.UB:
        _compare_readings(core, name_of(core, condition), cells, _packed_bits(condition, cells))
    return cells


def _source_of(variable: Variable | None, name: str) -> Variable | None:
    """The first operand of the op that made it, if that is the one named."""
    maker = variable.definition if variable else None
    return maker.operands[0] if maker and maker.name == f"hivm.hir.{name}" else None


def _marked_bits(core: Core) -> Cells | None:
    """Triton spells a select by bits as `mask != 0`, and leaves a mark on the result for a later pass."""
    instruction = core.step.instruction
    mask = _source_of(_source_of(_source_of(instruction.roles.get("condition"), "vnot"), "vcmp"), "vcast")
    while earlier := _source_of(mask, "vcast"):
        mask = earlier
    if mask is None or getattr(mask.type, "element", None) not in INT8:
        return None
    marks = (op for op in core.frame.routine.function.ops() if op.attributes.get("bitwise_mask"))
    marked = (_source_of(src, "vcast") or src for mark in marks for src in mark.operands)
    if not any(src.definition is instruction.op for src in marked):
        return None
    core.assume(
        "A select with a bitwise_mask mark reads packed bits, where one on a plain i8 condition does not.",
        f"Use -D {_READING}=bits to compare it with a dump from after the pass that applies the mark.",
    )
    cells = core.frame.values[mask.slot]
    return _packed_bits(cells, cells)


def _packed_bits(condition: Cells | View, cells: Cells) -> Cells:
    """The library takes one line at a time, and the compiler makes one line of a dense buffer."""
    is_dense = not isinstance(condition, View) or condition.strides == dense_strides(condition.shape)
    lines = cells.reshape(cells.values.size) if is_dense else cells
    return unpack_bits(lines)[..., : lines.shape[-1]].reshape(*cells.shape)


def _compare_readings(core: Core, name: str, cells: Cells, bits: Cells) -> None:
    differ = (((cells.values != 0) != bits.values) | cells.undefined_array) & ~bits.undefined_array
    if differ.any():
        message = (
            f"the i8 condition {name} is documented to hold where it is not zero, which ptodbg follows, but "
            f"the device library reads it as packed bits; the two differ at "
            f"{np.argwhere(differ)[0].tolist()} ({differ.sum()} of {differ.size} elements)"
        )
        fix = f"Make an i1 condition with hivm.hir.vcmp, or see the device's reading with -D {_READING}=bits."
        core.report("target-dependent", message, fix)
