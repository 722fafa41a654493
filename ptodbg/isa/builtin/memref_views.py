"""memref: other views of the same bytes."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from ptodbg.isa.builtin import shapes
from ptodbg.isa.builtin.shapes import Groups, Integers, indexed, marked_instruction
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import same_element
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.machine.core import Core
from ptodbg.machine.memory import dense_strides
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.types import PointerType, TileType, Type, ViewType, format_shape

_SAME_ELEMENT = same_element("source result")
_SLICE_SEGMENTS = "source offsets sizes strides"


@marked_instruction(
    "memref.subview",
    "result[i] = source[offsets + i * strides], for i below sizes",
    rules=[_SAME_ELEMENT, indexed("source", "offsets", "sizes", "strides")],
    segments=_SLICE_SEGMENTS,
    note="Compilers hoist subviews out of their guards, so one past the edge of source is out-of-bounds "
    "only when it is used. One that has steps or drops an axis is checked at once.",
)
def _subview(
    core: Core,
    source: View,
    offsets: Integers,
    sizes: Integers,
    strides: Integers,
    *,
    result: ViewType,
    op: Op,
) -> View:
    kept, part = shapes.kept_axes(op, sizes, result), source.partition(offsets, sizes)
    if len(kept) == source.rank and set(strides) <= {1}:
        return part
    # Such a view cannot say where it lies in the whole, so it is checked now and not when it is used.
    if part.cut_from and (overhang := shapes.overhang(part.cut_from[1], part.cut_from[0], sizes, strides)):
        core.report("out-of-bounds", f"{op.results[0].name} is {overhang}", "Lower the offsets or the sizes.")
    steps = tuple(source.strides[axis] * strides[axis] for axis in kept)
    return _restrided(part, tuple(sizes[axis] for axis in kept), steps)


def _restrided(source: View, shape: Integers, strides: Integers) -> View:
    return replace(source, shape=shape, strides=strides, cut_from=None, is_endless=False)


def _rebased(source: View, lead: int, shape: Integers, strides: Integers) -> View:
    offset = source.offset + (lead - source.lead) * source.element.size
    return View(
        source.buffer, source.element, offset, shape, strides, lead=lead, allocation=source.allocation
    )


@marked_instruction(
    "memref.reinterpret_cast",
    "result[i] = base[offset + i · strides], where base is the start of source's allocation",
    rules=[
        _SAME_ELEMENT,
        indexed("result", "sizes", "strides"),
        Rule("there is one offset", lambda o: len(o.offsets) == 1),
    ],
    aliases={"offset": "offsets"},
    segments=_SLICE_SEGMENTS,
)
def _reinterpret_cast(
    core: Core, source: View, *, offsets: Integers, sizes: Integers, strides: Integers, result: ViewType
) -> View:
    return _rebased(source, offsets[0], shapes.conforming(sizes, result), strides)


@marked_instruction(
    "memref.cast", "result = source, at a type that knows more or less of it", rules=[_SAME_ELEMENT]
)
@instruction(
    "builtin.unrealized_conversion_cast",
    "result = source, at another memref type",
    rules=[same_element("source result", kind="unsupported")],
)
@marked_instruction(
    "memref.memory_space_cast", "result = source, which stays where it is", rules=[_SAME_ELEMENT]
)
def _cast(core: Core, source: View, *, result: ViewType) -> View:
    shapes.conforming(source.shape, result)
    return source


def _is_bridge(o: Operands) -> bool:
    source, result = o.source, o.result
    if isinstance(result, TileType):
        return isinstance(source, TileType) and replace(source, valid_sizes=result.valid_sizes) == result
    return isinstance(result, PointerType) and source.space in (None, result.space)


@instruction(
    "builtin.unrealized_conversion_cast",
    "result = the same tile, or a pointer to the first byte of source",
    rules=[Rule("a tile keeps its type, or a pointer stays in its memory", _is_bridge, kind="unsupported")],
)
def _bridge(core: Core, source: Tile | View | Pointer, *, result: Type) -> Tile | View | Pointer:
    return (
        Pointer(source.buffer, result.element, source.offset) if isinstance(result, PointerType) else source
    )


@marked_instruction(
    "memref.view",
    "result = the bytes of source from byte_shift on, as a dense array",
    rules=[Rule("source is a row of bytes", lambda o: o.source.rank == 1 and o.source.element.bits == 8)],
)
def _view(core: Core, source: View, byte_shift: int, sizes: Integers, *, result: ViewType, op: Op) -> View:
    shape = shapes.filled_in(result, sizes)
    if result.element.kind == "bool" and not source.buffer.is_whole_memory:
        # The bytes were counted for packed bits, and here an i1 takes a whole one.
        site = source.buffer, source.offset + byte_shift
        buffer = core.allocate(f"the bits of {source.buffer.name}", source.space, 8 * source.count, site)
        return View.at(Pointer(buffer, result.element), shape)
    view = View.at(source.pointer.plus_bytes(byte_shift).cast(result.element), shape)
    end = byte_shift + view.count * result.element.bits // 8
    if not (source.is_endless or 0 <= byte_shift <= end <= source.count):
        message = f"{op.results[0].name} is bytes {byte_shift}:{end} of a memref that has {source.count}"
        core.report("out-of-bounds", message, "Lower the shift or the sizes.")
    return view


def _joined_stride(source: View, group: Integers) -> int:
    axes = [axis for axis in group if source.shape[axis] != 1] or group[-1:]
    gaps = (source.strides[a] != source.strides[b] * source.shape[b] for a, b in pairwise(axes))
    if source.count and any(gaps):
        layout = f"{format_shape(source.shape)} with strides {list(source.strides)}"
        raise Fault("constraint", f"axes {list(group)} of {layout} are not contiguous", "Copy it first.")
    return source.strides[axes[-1]] if axes else 1


@marked_instruction(
    "memref.collapse_shape", "result = source, with each group of axes as one", rules=[_SAME_ELEMENT]
)
def _collapse_shape(core: Core, source: View, reassociation: Groups, *, result: ViewType) -> View:
    shape = shapes.collapsed(source.shape, reassociation, result)
    return _restrided(source, shape, tuple(_joined_stride(source, group) for group in reassociation))


@marked_instruction(
    "memref.expand_shape",
    "result = source, with each axis split into a group",
    rules=[_SAME_ELEMENT],
    segments="source output_shape*",
)
def _expand_shape(
    core: Core, source: View, reassociation: Groups, *, output_shape: Integers | None = None, result: ViewType
) -> View:
    shape = shapes.expanded(source.shape, reassociation, output_shape, result)
    strides = [
        stride
        for group, unit in zip(reassociation, source.strides, strict=True)
        for stride in dense_strides([shape[axis] for axis in group], unit)
    ]
    return _restrided(source, shape, tuple(strides) or dense_strides(shape))


@marked_instruction(
    "memref.reshape", "result = source, in the shape that a memref holds", rules=[_SAME_ELEMENT]
)
def _reshape(core: Core, source: View, shape: View, *, result: ViewType) -> View:
    sizes = shapes.reshaped(source.shape, shapes.steering(core, core.read(shape), "the shape"), result)
    return _restrided(source, sizes, dense_strides(sizes, _joined_stride(source, tuple(range(source.rank)))))


@marked_instruction(
    "memref.extract_strided_metadata",
    "base, offset, sizes…, strides… = those of source",
    rules=[
        Rule(
            "there are two results, and two for each axis", lambda o: len(o.results) == 2 + 2 * o.source.rank
        )
    ],
)
def _extract_strided_metadata(
    core: Core, source: View, *, results: tuple[Type, ...]
) -> tuple[View | int, ...]:
    return _rebased(source, 0, (), ()), source.lead, *source.shape, *source.strides
