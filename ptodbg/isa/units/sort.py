"""The sorter. It works on records of 8 bytes: a score, padded to 4 bytes if it is f16, then a ui32 index."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ptodbg.isa.families import along, concatenate, convert, gather, reinterpret
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import Array, Element, i64, u32

RECORD_BYTES = 8
GROUP = 32
"""The scores that one sort takes."""
WAYS = 4
"""The lists that one merge takes."""
SORTS_AS_IT_READS = "the sorter stores each group's records before it reads the next group"
MERGES_AS_IT_READS = "the sorter stores merged records while it reads the lists"
RECORD_NOTE = "A record is 8 bytes: the score, padded to 4 bytes if it is f16, then a ui32 index."


def per_record(element: Element) -> int:
    return RECORD_BYTES // element.size


def _ranks(scores: Array) -> Array:
    """Integers that ascend as the scores descend. A NaN lies beyond the infinity of its sign."""
    if scores.dtype.kind != "f":
        return ~scores
    magnitude = np.abs(scores).astype(np.float32).view(np.int32)
    return np.where(np.signbit(scores), magnitude, -magnitude)


def ordering(scores: Cells, *, descending: bool = True, to: Element = i64) -> Cells:
    """Along the last axis, where each sorted score was. Equal ones, such as -0 and +0, stay as they came."""

    def order(numbers: Array) -> Array:
        ranks = _ranks(numbers)
        return np.argsort(ranks if descending else ~ranks, kind="stable")

    return along(order, scores, to=to)


def _in_order(records: Cells, order: Cells) -> Cells:
    """`records` has one record along its last axis. The result has them end to end."""
    picks = order[..., None].broadcast_to((*order.shape, records.shape[-1]))
    return gather(records, picks, axis=-2).reshape(*order.shape[:-1], order.shape[-1] * records.shape[-1])


def sort(scores: Cells, indices: Cells) -> Cells:
    """Records along the last axis, as the scores' type: highest score first, and equal ones as they came."""
    bits = convert(reinterpret(scores, scores.element.unsigned), u32)
    records = concatenate([bits[..., None], reinterpret(indices, u32)[..., None]])
    return reinterpret(_in_order(records, ordering(scores)), scores.element)


def merge(core: Core, lists: Sequence[Cells], until_exhausted: bool = False) -> tuple[Cells, list[int]]:
    """Lists of records along the last axis as one list, and how many records each gave.

    Of equal scores the earlier list's comes first. `until_exhausted` stops once any one list has run out.
    """
    width = per_record(lists[0].element)
    lengths = [cells.shape[-1] // width for cells in lists]
    ends = np.cumsum(lengths)
    records = concatenate(lists).reshape(*lists[0].shape[:-1], sum(lengths), width)
    scores = records[..., 0]
    _check_descending(core, scores, ends)

    def merging_order(numbers: Array) -> Array:
        # Only the heads are compared, so no record overtakes an earlier one of its own list.
        parts = [np.maximum.accumulate(part, -1) for part in np.split(_ranks(numbers), ends[:-1], -1)]
        return np.argsort(np.concatenate(parts, -1), kind="stable")

    order = along(merging_order, scores, to=i64)
    if until_exhausted and order.values.size:
        order = order[: np.isin(order.values, ends - 1).argmax() + 1]
        lengths = np.bincount(
            np.searchsorted(ends, order.values, side="right"), minlength=len(lists)
        ).tolist()
    return _in_order(records, order), lengths


def _check_descending(core: Core, scores: Cells, ends: Array) -> None:
    numbers, defined = scores.numbers, ~scores.undefined_array
    is_inside_a_list = ~np.isin(np.arange(1, scores.shape[-1]), ends)
    rises = (numbers[..., 1:] > numbers[..., :-1]) & defined[..., 1:] & defined[..., :-1] & is_inside_a_list
    if rises.any():
        earlier, later = numbers[..., :-1][rises][0], numbers[..., 1:][rises][0]
        message = (
            f"a list to be merged is not in descending order ({later:g} follows {earlier:g}), so the "
            "hardware promises no order; ptodbg takes the highest head each time"
        )
        core.report("target-dependent", message, "Sort each list first, and check the lists' lengths.")
