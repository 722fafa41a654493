"""Memrefs at planned addresses and in the workspace, and the same bits under another type."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import prod

from ptodbg.isa.builtin.shaped import Shaped
from ptodbg.isa.builtin.shapes import Integers, filled_in
from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.binding import bind
from ptodbg.isa.define.records import Record, instruction, structure
from ptodbg.isa.define.rules import same
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.families import reinterpret
from ptodbg.isa.units.addresses import pointer_at
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer, View
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op, Program
from ptodbg.program.types import ShapedType, Space, ViewType

_IN_TURN = "With several, each run of the op takes the next in turn: that is multi-buffering."


def _earlier_runs(core: Core) -> int:
    """How often this core has run the current op before. Ask once a step."""
    key = "runs", core.step.instruction.op
    runs: int = core.state.get(key, 0)
    core.state[key] = runs + 1
    return runs


def _in_turn(core: Core, choices: Sequence[int]) -> int:
    return choices[_earlier_runs(core) % len(choices)] if choices[1:] else choices[0]


def _view(start: Pointer, type: ViewType, dynamic_sizes: Integers) -> View:
    view = View.at(start.cast(type.element), filled_in(type, dynamic_sizes))
    stated = zip(type.strides or view.strides, view.strides, strict=True)
    strides = tuple(dense if stride is None else stride for stride, dense in stated)
    lead = type.offset or 0
    return replace(view, strides=strides, offset=view.offset + lead * type.element.size, lead=lead)


@instruction(
    "hivm.hir.pointer_cast",
    "result = the memref that starts at one of addrs",
    ignores=[MARKS],
    segments="addrs sizes",
    note=_IN_TURN,
)
def _pointer_cast(
    core: Core, addrs: tuple[int, ...], sizes: tuple[int, ...] = (), *, result: ViewType
) -> View:
    if not addrs:
        raise Fault("constraint", "hivm.hir.pointer_cast needs an address")
    start = pointer_at(core, _in_turn(core, addrs), result.space or Space.GM, result.element)
    if start.buffer.is_whole_memory:
        core.require_aligned(core.step.instruction.op.results[0].name, start.offset)
    return replace(_view(start, result, sizes), allocation=object())


@instruction("hivm.hir.multi_buffer_counter", "result = how often this op has run before", ignores=[MARKS])
def _multi_buffer_counter(core: Core) -> int:
    return _earlier_runs(core)


def _workspace_per_block(program: Program) -> int:
    """What the compiler tells the host to reserve, else the end of the last allocation."""
    for function in program.functions:
        if function.attributes.get("hacc.host_func_type") == "infer_workspace_shape_function":
            returned = [v.constant for op in function.ops() if op.name == "func.return" for v in op.operands]
            if returned and returned[0] is not None:
                return int(returned[0])
    ops = (op for function in program.functions for op in function.ops() if op.name == _ALLOC_WORKSPACE)
    return max(map(_end_in_workspace, ops), default=0)


def _end_in_workspace(op: Op) -> int:
    type = op.results[0].type if op.results else None
    if not isinstance(type, ViewType):
        return 0
    offsets = [variable.constant or 0 for variable in op.operands]
    return int(max(offsets, default=0)) + prod(size or 0 for size in type.sizes) * type.element.size


_ALLOC_WORKSPACE = "memref_ext.alloc_workspace"
_WORKSPACE_FORMULA = "result = the memref at offset in this block's part of the workspace"


@structure(_ALLOC_WORKSPACE, _WORKSPACE_FORMULA)
def _alloc_workspace(asm: Assembler, op: Op) -> None:
    per_block = _workspace_per_block(asm.linker.program)

    def allocate(
        core: Core,
        sizes: tuple[int, ...] = (),
        workspace: View | None = None,
        *,
        offset: tuple[int, ...] = (),
        result: ViewType,
    ) -> View:
        if workspace and offset:
            start = workspace.pointer.plus_bytes(core.block * per_block + _in_turn(core, offset))
            return _view(start, result, sizes)
        # Until memory is planned, each has bytes of its own.
        size = prod(filled_in(result, sizes)) * result.element.size
        return _view(
            Pointer(core.allocate(op.results[0].name, Space.GM, size), result.element), result, sizes
        )

    rules = {asm.target.name: ()}
    record = Record(
        op.name, _WORKSPACE_FORMULA, allocate, rules=rules, ignores=[MARKS], segments="workspace sizes offset"
    )
    bound, _ = bind(op, [record], asm.function, asm.target)
    asm.emit(op, bound.run, roles=bound.roles)


@instruction(
    "hivm.hir.bitcast",
    "result = the bits of src, as another element type",
    rules=[
        same("src result", "shape", lambda type: type.sizes),
        same("src result", "element width", lambda type: type.element.bits, kind="unsupported"),
    ],
    ignores=[MARKS],
)
def _bitcast(core: Core, src: Shaped, *, result: ShapedType) -> Cells | View:
    if isinstance(src, View):
        return replace(src, element=result.element)
    return reinterpret(src, result.element)
