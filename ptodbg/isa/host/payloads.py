"""How a task's arguments reach its kernel.

A kernel in C++ finds them in memory. One in MLIR has them as parameters, as PyPTO's wrapper would pass them:
tensors, scalars, the sizes that its tensors leave open, and then which core it is.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.host.arguments import MAX_SCALARS, MAX_TENSORS
from ptodbg.isa.host.tensors import ChipTensor, fields_of
from ptodbg.isa.units.addresses import address_of
from ptodbg.isa.units.identity import SPMD_BLOCK_INDEX, SPMD_PARAMETERS
from ptodbg.machine.code import Routine
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Buffer
from ptodbg.machine.tasks import Task
from ptodbg.machine.values import Pointer, View
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Variable
from ptodbg.program.traits import Use
from ptodbg.program.types import PointerType, ScalarType, Space

Inverse: TypeAlias = Callable[[int], int]

_WORDS = MAX_TENSORS + MAX_SCALARS
_DESCRIPTOR = struct.Struct("<4QiI4B5IQ5I36x")
_CORE = struct.Struct(f"<{_WORDS + 2}Q3i4x")
"""The arguments, the addresses of the block's context and of the core's, and then those."""
_CONTEXT = _CORE.size - 16
_PIPE_WORKSPACE = "gm_pipe_buffer"
_PREFETCH_WORKSPACE = Buffer("the runtime's workspace", Space.GM, np.zeros(0, np.uint8))


def lay_out(task: Task) -> None:
    """Gives the task its payload: the tensors' descriptors, then a part for each core."""
    assert task.host
    start = len(task.operands) * _DESCRIPTOR.size
    data = np.zeros(start + len(task.cores) * _CORE.size, np.uint8)
    task.payload = Buffer(f"the arguments of task {task.number}", Space.GM, data)
    base = address_of(task.host, Pointer(task.payload, elements.u8))
    words = [*range(base, base + start, _DESCRIPTOR.size), *task.scalars]
    words += [0] * (_WORDS - len(words))
    for at, (_, _, tensor) in zip(range(0, start, _DESCRIPTOR.size), task.operands, strict=True):
        assert isinstance(tensor, ChipTensor)
        _DESCRIPTOR.pack_into(data.data, at, *fields_of(task.host, tensor))
    for at, core in zip(range(start, data.size, _CORE.size), task.cores, strict=True):
        contexts = base + at + _CONTEXT, base + at + _CONTEXT + 8
        _CORE.pack_into(data.data, at, *words, *contexts, core.block, task.blocks, core.subblock)


def payload_of(task: Task, core: Core) -> Pointer:
    assert task.payload
    offset = len(task.operands) * _DESCRIPTOR.size + (core.number - task.cores[0].number) * _CORE.size
    return Pointer(task.payload, elements.i64, offset)


class Parameters:
    """Of a kernel in MLIR."""

    def __init__(self, routine: Routine) -> None:
        self._function = function = routine.function
        self._used = {operand for op in function.ops() for operand in op.operands}
        self._workspaces = {
            op.items[0] for op in function.ops() if op.name == "pto.make_prefetch_async_context"
        }
        own = [p for p in function.parameters if p.name not in SPMD_PARAMETERS and p not in self._workspaces]
        self._tensors = list(takewhile(lambda each: isinstance(each.type, PointerType), own))
        self._others = own[len(self._tensors) :]
        self._sizes: dict[int, _Size] = {}
        """By position among the others."""
        for tensor, axis, size in self._declared_sizes(routine):
            if found := _solved(size, self._others):
                self._sizes.setdefault(self._others.index(found[0]), _Size(tensor, axis, found[1]))

    def _declared_sizes(self, routine: Routine) -> Iterator[tuple[int, int, Variable]]:
        """A kernel begins with a view of the whole of each tensor that it uses."""
        views = [each for each in reversed(routine.code) if Use.DIMENSIONS in each.uses and each.op.operands]
        first = {view.op.operands[0]: view for view in views}
        for position, tensor in enumerate(self._tensors):
            sizes = first[tensor].used_as(Use.DIMENSIONS) if tensor in first else []
            yield from (
                (position, axis, size) for axis, size in enumerate(sizes) if isinstance(size, Variable)
            )

    def values(self, task: Task, halves: Sequence[Parameters]) -> Callable[[Core], list[Any]]:
        """Raises unless the task fits. The halves of a mixed kernel, this among them, have the same sizes."""
        sizes = {at: size for half in (*halves, self) for at, size in half._sizes.items()}
        self._require_fit(task, sizes)
        function, count = self._function, len(task.scalars)
        shared = {
            each: _from_bits(bits, each) for each, bits in zip(self._others, task.scalars, strict=False)
        }
        shared |= {
            self._others[at]: sizes[at].in_task(task) for at in sizes if count <= at < len(self._others)
        }
        shared |= dict.fromkeys(self._workspaces, Pointer(_PREFETCH_WORKSPACE, elements.i8))
        is_spmd = any(each.name == SPMD_BLOCK_INDEX for half in task.functions for each in half.parameters)

        def on(core: Core) -> list[Any]:
            given = shared | {
                each: _pointer(operand.tensor, _element(each), core.block if is_spmd else 0, task.blocks)
                for each, operand in zip(self._tensors, task.operands, strict=True)
            }
            spmd = {name: value(core) for name, value in SPMD_PARAMETERS.items()}
            return [given.get(each, spmd.get(each.name)) for each in function.parameters]

        return on

    def _require_fit(self, task: Task, sizes: Mapping[int, _Size]) -> None:
        if odd := next((p for p in self._function.parameters if self._is_for_communication(p)), None):
            message = f"{self._function} takes {odd.name} to talk to other chips, which ptodbg does not model"
            raise Fault("unsupported", message)
        least = len(self._others)
        while least and (least - 1 in sizes or self._others[least - 1] not in self._used):
            least -= 1
        if len(task.operands) != len(self._tensors) or not least <= len(task.scalars) <= len(self._others):
            raise Fault(
                "constraint",
                f"{self._function} takes {len(self._tensors)} tensors and {least} scalars, "
                f"but the task gives it {len(task.operands)} and {len(task.scalars)}",
                "Build the orchestration and the kernels together.",
            )

    def _is_for_communication(self, parameter: Variable) -> bool:
        is_context = parameter in self._others and not isinstance(parameter.type, ScalarType)
        return is_context or parameter.name == "%__pypto_deferred_raw_args"


class _Size(NamedTuple):
    """Where an open size comes from."""

    position: int
    axis: int
    inverse: Inverse

    def in_task(self, task: Task) -> int:
        name, _, tensor = task.operands[self.position]
        if self.axis >= tensor.rank:
            message = (
                f"{task.name} takes a size from dimension {self.axis} of {name}, which has {tensor.rank}"
            )
            raise Fault("constraint", message, "Give the tensor its whole shape.")
        if tensor.element.is_packed and self.axis == tensor.rank - 1:
            raise Fault("unsupported", f"ptodbg does not model an open last size of {name}, which is packed")
        return self.inverse(tensor.shape[self.axis])


def _element(parameter: Variable) -> Element:
    assert isinstance(parameter.type, ScalarType | PointerType)
    return parameter.type.element


def _from_bits(bits: int, parameter: Variable) -> Any:
    element = _element(parameter)
    value = np.frombuffer(bits.to_bytes(8, "little"), element.dtype, 1)[0]
    return value if element.is_float else int(value)


def _pointer(tensor: View, element: Element, block: int, blocks: int) -> Pointer:
    """Each block has its own part of the workspace of the pipes between cube and vector."""
    is_shared_out = tensor.buffer.name.startswith(_PIPE_WORKSPACE)
    part = block * (tensor.shape[0] // blocks) * element.size if is_shared_out else 0
    return Pointer(tensor.buffer, element, tensor.offset + part)


def _solved(size: Variable, parameters: list[Variable]) -> tuple[Variable, Inverse] | None:
    """The parameter that a size is made from, by at most one op with a constant, and how to undo that."""
    if size in parameters:
        return size, lambda n: n
    op = size.definition
    if not op or len(op.operands) != 2:
        return None
    left, right = op.operands
    inverses: dict[str, Inverse]
    if left in parameters and (c := right.constant):
        inverses = {"arith.subi": lambda n: n + c, "arith.divsi": lambda n: n * c}
        inverses["arith.floordivsi"] = inverses["arith.divsi"]
    elif right in parameters and (c := left.constant):
        inverses = {"arith.subi": lambda n: c - n}
    else:
        return None
    inverses |= {"arith.addi": lambda n: n - c, "arith.muli": lambda n: n // c}
    return (left if left in parameters else right, inverses[op.name]) if op.name in inverses else None


declare(
    "simpler",
    f"""
constexpr int32_t SPMD_LOCAL_CONTEXT_INDEX = {_WORDS}, SPMD_GLOBAL_CONTEXT_INDEX = {_WORDS + 1};
struct LocalContext {{ int32_t block_idx, block_num; }};
struct GlobalContext {{ int32_t sub_block_id; }};
int32_t get_block_idx(__gm__ int64_t* args) {{ return ((__gm__ int32_t*)args[{_WORDS}])[0]; }}
int32_t get_block_num(__gm__ int64_t* args) {{ return ((__gm__ int32_t*)args[{_WORDS}])[1]; }}
int32_t get_sub_block_id(__gm__ int64_t* args) {{ return *(__gm__ int32_t*)args[{_WORDS + 1}]; }}
""",
)
