"""Tensor views on global memory, and their partitions."""

from __future__ import annotations

from typing import Literal

from ptodbg.isa.records import instruction
from ptodbg.isa.rules import same_element
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer, View
from ptodbg.program.types import ViewType


@instruction(
    "pto.make_tensor_view",
    "result[i, j, …] = ptr[i*strides[0] + j*strides[1] + …]",
    rules=[same_element("ptr result")],
    segments="ptr shape strides",
)
def _make_tensor_view(
    core: Core,
    ptr: Pointer,
    *,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    layout: Literal["nd", "dn", "nz"] = "nd",
    result: ViewType,
) -> View:
    return View(ptr.buffer, result.element, ptr.offset, shape, strides, layout)


@instruction(
    "pto.partition_view", "result = source[offsets : offsets + sizes]", segments="source offsets sizes"
)
def _partition_view(core: Core, source: View, *, offsets: tuple[int, ...], sizes: tuple[int, ...]) -> View:
    return source.partition(offsets, sizes)
