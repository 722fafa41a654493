"""Tensor views on global memory, and their partitions."""

from __future__ import annotations

from typing import Literal, TypeAlias

from ptodbg.isa.define.operands import Addresses, Counts, Dimensions, Strides
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import same_element
from ptodbg.isa.define.verify import Operands, Rule, if_static
from ptodbg.machine.core import Core
from ptodbg.machine.memory import dense_strides
from ptodbg.machine.values import Pointer, View
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import Space, ViewType, format_shape

ViewLayout: TypeAlias = Literal["nd", "dn", "nz", "mx_a_zz", "mx_b_nn"]


def _require_sizes(op: Op, sizes: tuple[int, ...]) -> None:
    if sizes and min(sizes) < 0:
        message = f"{op.results[0].name} would be {format_shape(sizes)}, and a size cannot be negative"
        raise Fault("constraint", message, "Clamp it at 0.")


@instruction(
    "pto.make_tensor_view",
    "result[i, j, …] = ptr[i*strides[0] + j*strides[1] + …]",
    traits=[Trait.DESCRIBES],
    rules=[
        same_element("ptr result"),
        Rule("each axis has a size and a stride", lambda o: len(o.shape) == len(o.strides)),
    ],
    segments="ptr shape strides",
)
def _make_tensor_view(
    core: Core,
    ptr: Pointer,
    *,
    shape: Dimensions[tuple[int, ...]],
    strides: Strides[tuple[int, ...]],
    layout: ViewLayout = "nd",
    result: ViewType,
    op: Op,
) -> View:
    _require_sizes(op, shape)
    return View(ptr.buffer, result.element, ptr.offset, shape, strides, layout)


def _sizes_are_stated(o: Operands) -> bool:
    stated = o.result.sizes
    return len(stated) != len(o.sizes) or all(
        size in (None, n) for size, n in zip(stated, o.sizes, strict=True)
    )


def _is_inside(o: Operands) -> bool:
    axes = zip(o.offsets, o.sizes, o.source.sizes, strict=False)
    return all(offset >= 0 and (whole is None or offset + size <= whole) for offset, size, whole in axes)


_STATIC_PARTITION = [
    Rule(
        text,
        if_static(holds),
        severity="warning",
        fix="PTOAS rejects it. ptodbg follows the operands.",
        verifier_only=True,
    )
    for text, holds in (
        ("constant sizes are those of the result's type", _sizes_are_stated),
        ("constant offsets and sizes lie within the source's type", _is_inside),
    )
]


@instruction(
    "pto.subview", "result = source[offsets : offsets + sizes]", note="On a view, partition_view's old name."
)
@instruction(
    "pto.partition_view",
    "result = source[offsets : offsets + sizes]",
    traits=[Trait.DESCRIBES],
    rules=[same_element("source result"), *_STATIC_PARTITION],
    segments="source offsets sizes",
    note="At run time it may hang over the edge of the source, as long as nothing accesses that part.",
)
def _partition_view(
    core: Core,
    source: View,
    *,
    offsets: Addresses[tuple[int, ...]],
    sizes: Counts[tuple[int, ...]],
    result: ViewType,
    op: Op,
) -> View:
    if not len(offsets) == len(sizes) == len(source.shape):
        message = f"{op.operands[0].name} has {source.rank} axes, which offsets and sizes do not match"
        raise Fault("constraint", message, "Give one of each for every axis.")
    _require_sizes(op, sizes)
    return source.partition(offsets, sizes)


@instruction(
    "pto.declare_global",
    "result = a view whose address comes later, from a pipe",
    aliases={"__pto.globaltensor_strides": "strides"},
)
def _declare_global(core: Core, *, strides: tuple[int, ...] = (), result: ViewType, op: Op) -> View:
    shape = tuple(size or 0 for size in result.sizes)
    nowhere = core.allocate(f"{op.results[0].name} (not yet given an address)", Space.GM, 0, op)
    return View(nowhere, result.element, 0, shape, strides or dense_strides(shape))


def _axis(view: View, axis: int, op: Op) -> int:
    if not 0 <= axis < view.rank:
        message = f"{op.operands[0].name} has no axis {axis}"
        raise Fault("out-of-bounds", message, f"Its axes are 0 to {view.rank - 1}.")
    return axis


@instruction("pto.get_tensor_view_dim", "result = the size of view along axis")
def _get_tensor_view_dim(core: Core, view: View, axis: int, *, op: Op) -> int:
    return view.shape[_axis(view, axis, op)]


@instruction("pto.get_tensor_view_stride", "result = the stride of view along axis, in elements")
def _get_tensor_view_stride(core: Core, view: View, axis: int, *, op: Op) -> int:
    return view.strides[_axis(view, axis, op)]
