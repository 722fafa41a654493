"""Ops along a whole axis: reductions, running results and sorting."""

from __future__ import annotations

from math import prod
from typing import Any, Literal, TypeAlias

from ptodbg.isa.builtin.shaped import Axes, Shaped, deliver, deliver_all, read, read_for
from ptodbg.isa.define.hazards import Apart, Clobbers
from ptodbg.isa.define.operands import Out, Scratch
from ptodbg.isa.define.rules import element_in, same_element
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import convert, elementwise, gather, reinterpret
from ptodbg.isa.hivm.library import (
    is_off_block,
    row_length,
    temp_buffer_holds,
    with_a_scalar_loop,
    works_in_temp_buffer,
)
from ptodbg.isa.hivm.vector_ops import (
    SIGNED,
    agree,
    axes_of,
    same_rank,
    unsigned_if,
    vector_op,
)
from ptodbg.isa.units.reduce import (
    AND,
    MAX,
    MAX_PAST_NAN,
    MIN,
    MIN_PAST_NAN,
    OR,
    PRODUCT,
    SUM,
    XOR,
    Reduction,
    fold,
    position,
    running,
    tree,
)
from ptodbg.isa.units.sort import GROUP, RECORD_BYTES, ordering
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, REGISTER_BYTES
from ptodbg.machine.values import View
from ptodbg.numerics.elements import FLOATS, INTEGERS, bf16, i1, i16, i32
from ptodbg.numerics.integers import round_up
from ptodbg.program.traits import Trait

Arith: TypeAlias = Literal[
    "none", "sum", "prod", "max", "min",
    "max_with_index_left", "max_with_index_right", "min_with_index_left", "min_with_index_right",
    "max_with_index", "min_with_index", "any", "all", "xori", "ori", "andi",
]  # fmt: skip

_REDUCTIONS = {"sum": SUM, "prod": PRODUCT, "max": MAX, "min": MIN, "xori": XOR, "ori": OR, "andi": AND}
_OF_TRUTHS = {"any": OR, "all": AND}


def _is_reduced(o: Operands) -> bool:
    return agree([1 if axis in o.reduce_dims else size for axis, size in enumerate(o.src.sizes)], o.dst.sizes)


def _needs_the_scalar_pipe(o: Any) -> bool:
    """The vector unit folds a register only for the sum and the extremes of floats, and only whole blocks."""
    src = o.src
    if not isinstance(src, View) or all(src.shape[axis] == 1 for axis in o.reduce_dims):
        return False
    if is_off_block(src):
        return True
    if src.rank - 1 not in o.reduce_dims:
        return o.dst_index is not None
    return not src.element.is_float or o.arith == "prod" or (src.rank == 1 and o.arith != "sum")


def _reducing_scratch(o: Operands) -> int:
    """The least of the library's paths, for one row or one plane."""
    src = o.src
    if len(o.reduce_dims) != 1 or src.element.bits not in (16, 32):
        return 0
    (axis,), size = o.reduce_dims, int(src.element.size)
    length = int(src.shape[axis])
    if o.has("dst_index"):
        return BLOCK_BYTES if src.element.is_float and length > 1 else 0
    if axis < src.rank - 1:
        halved = 1 << length.bit_length() - 2 if length >= 4 else 0
        return halved * row_length(src) * size
    if length * size <= REGISTER_BYTES:
        return 0
    by_block = length * size // BLOCK_BYTES * size
    return min(by_block, REGISTER_BYTES) if src.element.is_float and o.arith != "prod" else REGISTER_BYTES


@vector_op(
    "vreduce",
    "dst = arith of src over reduce_dims; dst_index = where that element is",
    rules=[
        Rule("arith names a reduction", lambda o: o.arith != "none"),
        element_in("src", (i1, *INTEGERS, *FLOATS)),
        Rule("reduce_dims is not empty", lambda o: o.reduce_dims),
        axes_of("reduce_dims", "src"),
        Rule("dst has src's sizes, and 1 along reduce_dims", _is_reduced),
        Rule(
            "the reductions with an index, and only they, have a second destination",
            lambda o: ("index" in o.arith) == o.has("dst_index"),
        ),
        Rule("an index is along one axis", lambda o: not o.has("dst_index") or len(o.reduce_dims) == 1),
        element_in("dst_index", [i32]),
        Rule(
            "andi, ori and xori are given integers",
            lambda o: o.arith not in ("andi", "ori", "xori") or not o.src.element.is_float,
        ),
        Rule("dst_index has dst's sizes", lambda o: agree(o.dst_index.sizes, o.dst.sizes)),
        same_element("src dst", severity="warning"),
    ],
    a2a3=[
        temp_buffer_holds(
            "a block, to find the index of a float; else "
            "half of the rows, along an outer axis; along a last axis of over 256 bytes, 256 bytes, or with "
            "a float sum or extreme an element for each block if that is less",
            _reducing_scratch,
        )
    ],
    traits=[Trait.HOST_ROUNDED],
    hazards=[
        *works_in_temp_buffer("src"),
        with_a_scalar_loop(
            "for a src that starts inside a block, an index along an outer axis, and along the last axis "
            "for integers, products or the extreme of a single row",
            _needs_the_scalar_pipe,
            is_last=False,
        ),
    ],
    segments="src outs temp_buffer indices?",
    note="As in compiled code, what dst held before plays no part. max and min give NaN if there is one. "
    "Of equal elements, left takes the lowest index and right the highest. Floats are combined as a binary "
    "tree in f32; the library's order varies with the shape, so its last places may differ.",
)
def _vreduce(
    core: Core,
    src: Shaped,
    *,
    dst: Out[Shaped],
    dst_index: Out[Shaped] | None = None,
    arith: Arith,
    reduce_dims: Axes,
    indices: Shaped | None = None,
    temp_buffer: Scratch[View] | None = None,
    unsigned_src: bool = False,
    tie_break_left: bool = True,
) -> tuple[Cells, ...]:
    cells = unsigned_if(unsigned_src, read(core, src))
    if arith in _OF_TRUTHS:
        reduction, truths = _OF_TRUTHS[arith], elementwise(lambda numbers: numbers != 0, cells, to=i1)
        best = convert(fold(reduction, truths, reduce_dims), cells.element)
    else:
        reduction = _REDUCTIONS[arith.partition("_")[0]]
        best = fold(reduction, cells, reduce_dims, order=tree, in_f32=True)
    results = [reinterpret(best, src.element) if dst.element is src.element else convert(best, dst.element)]
    if dst_index:
        numbered = read_for(core, src, indices) if indices else None
        ties: Any = "lowest" if tie_break_left and not arith.endswith("right") else "highest"
        results.append(position(reduction, cells, reduce_dims[0], to=i32, ties=ties, indices=numbered))
    return deliver_all(core, [dst, dst_index] if dst_index else [dst], results)


def _scanning_scratch(o: Operands, reduction: Reduction) -> int:
    src = o.src
    if o.cum_dims != (1,) or src.rank > 3:
        return 0
    is_direct = reduction is SUM and src.rank == 2 and src.element in (i16, i32)
    return 0 if is_direct else int(prod(src.shape) * src.element.size)


def _running(name: str, text: str, reduction: Reduction, past_nan: Reduction | None = None) -> None:
    @vector_op(
        name,
        f"dst[i] = the {text} of src up to i along cum_dims, or with reverse from i on",
        rules=[
            element_in("src", (i1, *SIGNED, *FLOATS, bf16)),
            same_rank("src dst"),
            Rule("cum_dims lists one axis", lambda o: len(o.cum_dims) == 1),
            axes_of("cum_dims", "src"),
            same_element("src dst", severity="warning" if reduction is SUM else None),
        ],
        a5=[
            temp_buffer_holds(
                "a copy of src, to transpose it if cum_dims is [1]", lambda o: _scanning_scratch(o, reduction)
            )
        ],
        hazards=works_in_temp_buffer("src"),
        segments="src dst temp_buffer*",
        note="With propagate_nan = false it passes over NaN."
        if past_nan
        else "Each step is rounded to dst's type.",
        traits=[] if past_nan else [Trait.HOST_ROUNDED],
    )
    def body(
        core: Core,
        src: Shaped,
        *,
        dst: Out[Shaped],
        cum_dims: Axes,
        reverse: bool = False,
        propagate_nan: bool = True,
        temp_buffer: Scratch[View] | None = None,
    ) -> Cells | None:
        (axis,) = cum_dims
        in_order = (*[slice(None)] * axis, slice(None, None, -1 if reverse else 1))
        cells = read_for(core, dst, src)[in_order]
        cells = cells if cells.element is dst.element else convert(cells, dst.element)
        result = running(past_nan if past_nan and not propagate_nan else reduction, cells, axis)
        return deliver(core, dst, result[in_order])


_running("vcumsum", "sum", SUM)
_running("vcumprod", "product", PRODUCT)
_running("vcummax", "maximum", MAX, MAX_PAST_NAN)
_running("vcummin", "minimum", MIN, MIN_PAST_NAN)


def _padding(role: str) -> Clobbers:
    def past_the_end(o: Any) -> Place | None:
        view = getattr(o, role)
        if not isinstance(view, View) or view.rank != 1 or view.count == 1 or not view.count % GROUP:
            return None
        place = view.pointer.plus(view.count).window([-view.count % GROUP])
        return place.where(place.inside())

    return Clobbers(
        f"what follows a {role} of one axis, up to a multiple of 32 elements", past_the_end, on=A2A3
    )


def _sorting_scratch(o: Operands) -> int:
    length, element = row_length(o.src), o.src.element
    if length == 1 or not element.is_float:
        return 0
    indices, negated = 0 if o.has("dst_index") else i32.size, 0 if o.descending else int(element.size)
    return round_up(length, GROUP) * (2 * RECORD_BYTES + indices + negated)


@vector_op(
    "vsort",
    "dst = src sorted along its last axis; dst_index = where each element was",
    rules=[
        element_in("src", (*SIGNED, *FLOATS)),
        same_element("src dst"),
        same_rank("src dst dst_index"),
        Rule("sort_axis is the last axis", lambda o: o.sort_axis in (-1, o.src.rank - 1)),
    ],
    a2a3=[
        temp_buffer_holds(
            "16 bytes for each float in a row padded to 32s, with an index each if there is no dst_index, "
            "and a copy to ascend",
            _sorting_scratch,
        )
    ],
    hazards=[
        *works_in_temp_buffer("src"),
        _padding("src"),
        _padding("dst_index"),
        Apart("dst_index", "src", "it numbers the elements in dst_index before it reads them"),
        with_a_scalar_loop("to pad its rows", lambda o: o.dst.shape[-1] > 1, on=None, is_last=False),
    ],
    note="Equal elements keep their order, and a NaN lies beyond the infinity of its sign.",
)
def _vsort(
    core: Core,
    src: Shaped,
    *,
    dst: Out[Shaped],
    dst_index: Out[Shaped] | None = None,
    descending: bool = False,
    sort_axis: int = -1,
    temp_buffer: Scratch[View] | None = None,
) -> tuple[Cells, ...]:
    cells = read_for(core, dst, src)
    index = dst_index.element if dst_index else i32
    order = ordering(cells, descending=descending, to=index)
    if dst_index:
        return deliver_all(core, (dst, dst_index), (gather(cells, order, sort_axis), order))
    return deliver_all(core, [dst], [gather(cells, order, sort_axis)])
