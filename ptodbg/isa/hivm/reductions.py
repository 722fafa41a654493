"""Ops along a whole axis: reductions, running results and sorting."""

from __future__ import annotations

from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from ptodbg.isa.builtin.shaped import Axes, Shaped, deliver_all, read, read_for
from ptodbg.isa.define.operands import Out, Scratch
from ptodbg.isa.define.rules import element_in, same_element
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import along, convert, gather, reduce, reinterpret, scan
from ptodbg.isa.hivm.vector_ops import (
    SIGNED,
    agree,
    axes_of,
    finish,
    same_rank,
    unsigned_if,
    use_scratch,
    vector_op,
)
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import View
from ptodbg.numerics.elements import FLOATS, INTEGERS, Array, Element, bf16, i1, i32

Reduction: TypeAlias = Literal[
    "none", "sum", "prod", "max", "min",
    "max_with_index_left", "max_with_index_right", "min_with_index_left", "min_with_index_right",
    "max_with_index", "min_with_index", "any", "all", "xori", "ori", "andi",
]  # fmt: skip

_COMBINING: dict[str, np.ufunc] = {
    "sum": np.add,
    "prod": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
    "any": np.logical_or,
    "all": np.logical_and,
    "xori": np.bitwise_xor,
    "ori": np.bitwise_or,
    "andi": np.bitwise_and,
}


def _reducer(name: str, element: Element) -> Any:
    """max and min have no identity of their own, which an empty axis needs."""
    if name not in ("max", "min"):
        return _COMBINING[name].reduce
    lowest, highest = (-np.inf, np.inf) if element.is_float else element.limits
    return partial(_COMBINING[name].reduce, initial=lowest if name == "max" else highest)


def _index_of(best: Cells, cells: Cells, indices: Cells, axis: int, is_lowest: bool) -> Cells:
    """Of the elements that equal the best, the lowest or the highest index."""

    def pick(numbers: Array, numbered: Array) -> Any:
        ties = (numbers == best.numbers) | np.isnan(numbers)
        return _reducer("min" if is_lowest else "max", i32)(numbered, axis, keepdims=True, where=ties)

    return along(pick, cells, indices, axis=axis, to=i32)


def _is_reduced(o: Operands) -> bool:
    return agree([1 if axis in o.reduce_dims else size for axis, size in enumerate(o.src.sizes)], o.dst.sizes)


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
        same_element("src dst", severity="warning"),
    ],
    segments="src outs temp_buffer indices?",
    note="As in compiled code, what dst held before plays no part. max and min give NaN if there is one. "
    "Of equal elements, left takes the lowest index and right the highest. f16 is accumulated in f32.",
)
def _vreduce(
    core: Core,
    src: Shaped,
    *,
    dst: Out[Shaped],
    dst_index: Out[Shaped] | None = None,
    arith: Reduction,
    reduce_dims: Axes,
    indices: Shaped | None = None,
    temp_buffer: Scratch[View] | None = None,
    unsigned_src: bool = False,
    tie_break_left: bool = True,
) -> tuple[Cells, ...]:
    cells = unsigned_if(unsigned_src, read(core, src))
    reducer = _reducer(arith.partition("_")[0], cells.element)
    best = reduce(reducer, cells, reduce_dims)
    results = [reinterpret(best, src.element) if dst.element is src.element else convert(best, dst.element)]
    if dst_index:
        axis = reduce_dims[0]
        positions = Cells.of(np.indices(src.shape, sparse=True)[axis], i32)
        numbered = read_for(core, src, indices) if indices else positions.broadcast_to(src.shape)
        is_lowest = tie_break_left and not arith.endswith("right")
        results.append(_index_of(best, cells, numbered, axis, is_lowest))
    use_scratch(core, temp_buffer)
    return deliver_all(core, [dst, dst_index] if dst_index else [dst], results)


def _running(name: str, text: str, function: np.ufunc, past_nan: np.ufunc | None = None) -> None:
    @vector_op(
        name,
        f"dst[i] = the {text} of src up to i along cum_dims, or with reverse from i on",
        rules=[
            element_in("src", (i1, *SIGNED, *FLOATS, bf16)),
            same_rank("src dst"),
            Rule("cum_dims lists one axis", lambda o: len(o.cum_dims) == 1),
            axes_of("cum_dims", "src"),
            same_element("src dst", severity="warning" if function is np.add else None),
        ],
        segments="src dst temp_buffer*",
        note="With propagate_nan = false it passes over NaN." if past_nan else "f16 is accumulated in f32.",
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
        result = scan(past_nan if past_nan and not propagate_nan else function, cells, axis)
        return finish(core, dst, result[in_order], temp_buffer)


_running("vcumsum", "sum", np.add)
_running("vcumprod", "product", np.multiply)
_running("vcummax", "maximum", np.maximum, np.fmax)
_running("vcummin", "minimum", np.minimum, np.fmin)


def _sorting_order(numbers: Array, descending: bool) -> Array:
    if not descending:
        return np.argsort(numbers, kind="stable")
    return np.asarray(numbers.shape[-1] - 1 - np.argsort(numbers[..., ::-1], kind="stable")[..., ::-1])


@vector_op(
    "vsort",
    "dst = src sorted along its last axis; dst_index = where each element was",
    rules=[
        element_in("src", (*SIGNED, *FLOATS)),
        same_element("src dst"),
        same_rank("src dst dst_index"),
        Rule("sort_axis is the last axis", lambda o: o.sort_axis in (-1, o.src.rank - 1)),
    ],
    note="Equal elements keep their order, and NaN counts as the highest.",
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
    order = along(partial(_sorting_order, descending=descending), cells, to=index)
    use_scratch(core, temp_buffer)
    if dst_index:
        return deliver_all(core, (dst, dst_index), (gather(cells, order, sort_axis), order))
    return deliver_all(core, [dst], [gather(cells, order, sort_axis)])
