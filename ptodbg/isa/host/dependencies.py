"""Which tasks the runtime makes a task wait for.

It waits for the task that made each of its tensors, and for the declared writers of what it declares as read.
Nothing else is inferred: an output waits for no earlier writer, and no writer for an earlier reader.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from ptodbg.isa.host.tensors import ChipTensor
from ptodbg.machine.tasks import Host, Task


def task_with(host: Host, id: int) -> Task | None:
    """A task's id is its number. An allocation has one too, but is complete as soon as it is made."""
    return host.tasks[id] if id < len(host.tasks) else None


def producers(host: Host, tensor: ChipTensor) -> Iterator[Task]:
    if maker := task_with(host, tensor.owner):
        yield maker
    yield from (task for written, task in host.writers.get(tensor.buffer, ()) if _overlap(tensor, written))


def infer_dependencies(host: Host, task: Task) -> None:
    """Outside a manual scope."""
    tensors = [
        (direction, tensor) for _, direction, tensor in task.operands if isinstance(tensor, ChipTensor)
    ]
    for direction, tensor in tensors:
        if maker := task_with(host, tensor.owner):
            task.wait_for(maker)
        if direction not in ("input", "inout") or tensor.manual_dep:
            continue
        for producer in producers(host, tensor):
            task.wait_for(producer)
        if direction == "inout":
            entries = host.writers.get(tensor.buffer, [])
            entries[:] = [entry for entry in entries if _overlap(tensor, entry[0]) != "covers"]
    for direction, tensor in tensors:
        if direction in ("output", "inout") and not tensor.manual_dep and tensor.owner != task.number:
            host.writers.setdefault(tensor.buffer, []).append((tensor, task))


def _overlap(tensor: ChipTensor, written: object) -> Literal["covers", "meets"] | None:
    """Exact for two boxes of one array. Any other two are taken to meet wherever their ranges do."""
    assert isinstance(written, ChipTensor)
    if tensor.version > written.version:
        return "meets"
    if not (tensor.start < written.start + written.extent and written.start < tensor.start + tensor.extent):
        return None
    ours, theirs = _box(tensor), _box(written)
    if not (ours and theirs and (tensor.element, tensor.strides) == (written.element, written.strides)):
        return "meets"
    axes = list(zip(ours, theirs, strict=True))
    if not all(own.start < its.stop and its.start < own.stop for own, its in axes):
        return None
    return "covers" if all(own.start <= its.start and its.stop <= own.stop for own, its in axes) else "meets"


def _box(tensor: ChipTensor) -> list[range] | None:
    """Its place in the row-major array that its strides imply, if they imply one."""
    levels = (tensor.buffer.size // tensor.element.size, *tensor.strides)
    if levels[-1] != 1 or not all(levels) or any(outer % inner for outer, inner in pairwise(levels)):
        return None
    box, rest = [], tensor.start
    for size, (outer, stride) in zip(tensor.shape, pairwise(levels), strict=True):
        first, rest = divmod(rest, stride)
        if first + size > outer // stride:
            return None
        box.append(range(first, first + size))
    return box
