"""Loads, stores and copies, with their padding."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal, TypeAlias

from ptodbg.isa.builtin.shaped import Shaped, deliver, name_of, read, read_for
from ptodbg.isa.define.hazards import Borrows
from ptodbg.isa.define.operands import Out, Scalar, Tensor
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, same, same_element
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import concatenate
from ptodbg.isa.hivm.atomics import AtomicKind, store_out
from ptodbg.isa.hivm.library import (
    LIBRARY_EVENT,
    defeats_the_dma,
    is_off_block,
    moves_by_scalar,
    with_a_scalar_loop,
)
from ptodbg.isa.hivm.vector_ops import ANY_ELEMENT, without_fp8
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import dense_strides
from ptodbg.machine.targets import A2A3, A5, BLOCK_BYTES, Pipe
from ptodbg.machine.values import View
from ptodbg.program.findings import Fault, either
from ptodbg.program.ops import Function, Variable
from ptodbg.program.types import Space, format_shape

PadMode: TypeAlias = Literal["PadNull", "PadFirstElem", "PadValue"]

_ALLOCATIONS = ("memref.alloc", "memref.alloca", "hivm.hir.pointer_cast")
_SLOT_MARKS = ("hivm.slice_load", "hivm.cv_pipelined_multi_buffer")
_HINTS = (MARKS, "may_implicit_transpose_with_last_axis", "eviction_policy", "core_type")


def _space(type: Any) -> Space | None:
    return getattr(type, "space", None)


def _path(*paths: tuple[Space, Space]) -> Rule:
    def holds(o: Operands) -> bool:
        return None in (path := (_space(o.src), _space(o.dst))) or path in paths

    return Rule(f"it goes {either(f'from {source} to {target}' for source, target in paths)}", holds)


def _sizes_agree(o: Operands) -> bool:
    return all(a == b or None in (a, b) for a, b in zip(o.src.sizes, o.dst.sizes, strict=False))


_ALIKE = [
    element_in("src", ANY_ELEMENT),
    same_element("src dst"),
    same("src dst", "rank", lambda type: type.rank),
]
_PADDING = [
    Rule("src and dst have the same shape, unless it pads", lambda o: o.has("pad_mode") or _sizes_agree(o)),
    Rule("PadValue comes with a pad_value", lambda o: o.pad_mode != "PadValue" or o.has("pad_value")),
    same_element("dst pad_value"),
]


def fill_allocation(core: Core, dst: Cells | View, value: Cells | None) -> None:
    """`init_out_buffer`: the whole allocation that dst was cut from takes the value."""
    if value is None:
        raise Fault("constraint", "init_out_buffer needs a pad_value")
    if not isinstance(dst, View):
        return
    root = _root(core.step.instruction.roles["dst"])
    if not (root.definition and root.definition.name in _ALLOCATIONS):
        raise Fault("unsupported", f"ptodbg cannot tell which allocation init_out_buffer fills from {root}")
    if _has_slots(core.frame.routine.function, root):
        raise Fault("unsupported", f"ptodbg does not model init_out_buffer on one slot of {root}")
    whole = core.frame.values[root.slot]
    if whole.element is not value.element:
        whole = whole.pointer.cast(value.element).window(
            [whole.count * whole.element.size // value.element.size]
        )
    core.write(whole, value)


@lru_cache(maxsize=256)
def _has_slots(function: Function, allocation: Variable) -> bool:
    marks = (op for op in function.ops() if op.name == "annotation.mark" and allocation in op.operands[:1])
    return any(key in _SLOT_MARKS for op in marks for key in (*op.attributes, *op.attributes.get("keys", ())))


def _root(variable: Variable) -> Variable:
    while (op := variable.definition) and op.name.startswith("memref.") and op.name not in _ALLOCATIONS:
        if not op.operands:
            break
        variable = op.operands[0]
    return variable


def _filler(cells: Cells, mode: PadMode | None, value: Cells | None) -> Cells:
    if mode == "PadFirstElem" and cells.shape[-1]:
        return cells[..., :1]
    return value if mode == "PadValue" and value is not None else Cells.of(0, cells.element)


def _padded(cells: Cells, filler: Cells, left: int, right: int) -> Cells:
    before, after = (filler.broadcast_to((*cells.shape[:-1], width)) for width in (left, right))
    return concatenate([before, cells, after])


def _pad_within(
    core: Core, dst: Cells | View, cells: Cells, filler: Cells, left: int | None, right: int | None
) -> Cells | None:
    """What the counts leave open goes to the right, or to the left if only the right's is given."""
    spare = dst.shape[-1] - cells.shape[-1]
    left = (0 if right is None else spare - right) if left is None else left
    right = spare - left if right is None else right
    if min(left, right) < 0 or left + right != spare or cells.shape[:-1] != dst.shape[:-1]:
        padding = f"{format_shape(cells.shape)} elements padded by {max(left, 0)} and {max(right, 0)}"
        message = f"{padding} do not make {name_of(core, dst)}, which is {format_shape(dst.shape)}"
        raise Fault("constraint", message, "Only the last axis is padded: make its sizes add up.")
    return deliver(core, dst, _padded(cells, filler, left, right))


def _pad_around(core: Core, dst: View, cells: Cells, filler: Cells, left: int, to_block: bool) -> None:
    """The device's way: dst holds just the data, and the padding lands on either side of it."""
    size, step = dst.element.size, dst.strides[-1]
    start, right = dst.offset - left * step * size, 0
    row_starts = [start, *(stride * size for stride in dst.strides[:-1])]
    if to_block and step == 1 and not any(offset % BLOCK_BYTES for offset in row_starts):
        right = -(left + dst.shape[-1]) % (BLOCK_BYTES // size)
    if not (left or right):
        core.write(dst, cells)
        return
    cells = _padded(cells, filler, left, right)
    place = replace(dst, offset=start, shape=cells.shape, cut_from=None).place
    place.owner, place.overrun = dst, dst.place.overrun
    core.write(place, cells)


def _pads_by_vector(o: Any, *ranks: int) -> bool:
    """The DMA's pad register has 32 bits, so the vector unit writes the padding of wider elements."""
    dst = o.dst
    if not (o.pad_mode == "PadValue" and o.pad_value and isinstance(dst, View) and dst.element.bits == 64):
        return False
    is_by_dma = dst.count and not defeats_the_dma(dst, o.core.target, o.left_padding_num or 0)
    return bool(dst.space is Space.UB and dst.rank in ranks and is_by_dma and dst.strides[-1] == 1)


_PADS_BY_VECTOR = [
    Borrows(
        LIBRARY_EVENT,
        after=flags,
        on=target,
        when=when,
        case=f"to pad {what} of 64-bit elements with {value}",
    )
    for target, what, value, flags, when in (
        (A2A3, "rows", "a value", "MTE2→V", lambda o: _pads_by_vector(o, 1, 2, 3)),
        (
            A5,
            "a vector",
            "other than 0",
            "MTE2→V V→MTE2",
            lambda o: _pads_by_vector(o, 1) and o.pad_value.values != 0,
        ),
        (A5, "a matrix", "a value", "MTE2→V V→MTE3", lambda o: _pads_by_vector(o, 2)),
    )
]


@instruction(
    "hivm.hir.load",
    "dst = src, padded along the last axis as pad_mode says",
    pipe=Pipe.MTE2,
    rules=[*_ALIKE, *_PADDING, _path((Space.GM, Space.UB), (Space.GM, Space.L1))],
    a2a3=[without_fp8("src")],
    ignores=_HINTS,
    hazards=[
        moves_by_scalar(Pipe.MTE2, lambda o: defeats_the_dma(o.dst, o.core.target, o.left_padding_num or 0)),
        *_PADS_BY_VECTOR,
    ],
    segments="src dst pad_value left_padding_num right_padding_num init_condition",
    note="A wider dst is padded inside, as in the CPU lowering. Where dst has the shape of src, left "
    "padding lands before it as in the device library, and at an address in UB each row is padded to the "
    "end of its 32-byte block. init_out_buffer first fills the allocation that dst is part of.",
)
def _load(
    core: Core,
    src: Shaped,
    *,
    dst: Out[Shaped],
    pad_mode: PadMode | None = None,
    pad_value: Scalar | None = None,
    left_padding_num: int | None = None,
    right_padding_num: int | None = None,
    init_out_buffer: bool = False,
    init_condition: bool = True,
) -> Cells | None:
    if init_out_buffer and init_condition:
        fill_allocation(core, dst, pad_value)
    if pad_mode and dst.shape != src.shape:
        cells = read(core, src)
        filler = _filler(cells, pad_mode, pad_value)
        return _pad_within(core, dst, cells, filler, left_padding_num, right_padding_num)
    cells = read_for(core, dst, src)
    if not (isinstance(dst, View) and dst.rank and dst.count) or dst.is_of_bits:
        return deliver(core, dst, cells)
    is_placed, pads = dst.buffer.is_whole_memory and dst.space is Space.UB, pad_mode not in (None, "PadNull")
    left = max(left_padding_num or 0, 0) if is_placed or pads else 0
    _pad_around(core, dst, cells, _filler(cells, pad_mode, pad_value), left, is_placed and pads)
    return None


def _copy_pipe(o: Operands) -> Pipe:
    """MTE3 into L1, and otherwise V"""
    return Pipe.MTE3 if _space(o.dst) is Space.L1 else Pipe.V


@instruction(
    "hivm.hir.copy",
    "dst = src, padded on the left as pad_mode says",
    pipe=_copy_pipe,
    rules=[*_ALIKE, *_PADDING],
    a2a3=[without_fp8("src")],
    ignores=(MARKS, "collapse_reassociation"),
    hazards=[
        with_a_scalar_loop(
            "within UB, for an operand that starts inside a block or has gaps",
            lambda o: o.dst.space is Space.UB and is_off_block(o.src, o.dst),
            is_last=False,
        )
    ],
    segments="src dst pad_value",
)
def _copy(
    core: Core,
    src: Shaped,
    *,
    dst: Out[Shaped],
    pad_mode: PadMode | None = None,
    pad_value: Scalar | None = None,
) -> Cells | None:
    if pad_mode and dst.shape != src.shape:
        cells = read(core, src)
        return _pad_within(core, dst, cells, _filler(cells, pad_mode, pad_value), None, 0)
    return deliver(core, dst, read_for(core, dst, src))


def _stores_by_scalar(o: Any) -> bool:
    if not (isinstance(o.dst, View) and defeats_the_dma(o.src, o.core.target)):
        return False
    is_one_run = all(view.strides == dense_strides(view.shape) for view in (o.src, o.dst))
    return not is_one_run or bool(o.src.offset % BLOCK_BYTES)


@instruction(
    "hivm.hir.store",
    "dst = src, or atomic(dst, src)",
    pipe=Pipe.MTE3,
    rules=[*_ALIKE, Rule("src and dst have the same shape", _sizes_agree), _path((Space.UB, Space.GM))],
    a2a3=[without_fp8("src")],
    aliases={"atomic_kind": "atomic"},
    ignores=_HINTS,
    segments="src dst",
    hazards=[moves_by_scalar(Pipe.MTE3, _stores_by_scalar)],
    note="Without atomic it follows set_atomic. With it, the library leaves the atomic mode off afterwards, "
    "and on a2a3 it stores nothing from rows in UB that start inside a block. or and xor are bitwise, "
    "though upstream prints CAS and XCHG with the same words.",
)
def _store(core: Core, src: Shaped, *, dst: Out[Shaped], atomic: AtomicKind = "none") -> Cells | None:
    if atomic != "none" and core.target is A2A3 and defeats_the_dma(src, A2A3):
        message = (
            f"{name_of(core, src)} has rows that start inside a {BLOCK_BYTES}-byte block, and a2a3's library "
            "skips an atomic store of those; ptodbg makes it"
        )
        core.report("target-dependent", message, "Copy them to an aligned buffer first.")
    return store_out(core, dst, read_for(core, dst, src), kind=atomic)


@instruction("hivm.hir.local_load", "result = addr, as a tensor", pipe=Pipe.V, ignores=[MARKS])
def _local_load(core: Core, addr: View) -> Cells:
    return core.read(addr)


@instruction(
    "hivm.hir.local_store", "addr = data", pipe=Pipe.V, rules=[same_element("addr data")], ignores=[MARKS]
)
def _local_store(core: Core, addr: View, data: Tensor) -> None:
    core.write(addr, read_for(core, addr, data))
