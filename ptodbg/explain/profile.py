"""How many ops a run takes and how many bytes they move, by line and pipe. These are counts, not times."""

from __future__ import annotations

import sys
from collections import defaultdict
from math import prod
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from ptodbg.machine.events import Access
from ptodbg.program.source import Span
from ptodbg.replay.execution import Execution


class Cost(NamedTuple):
    line: str
    """`model.py:41` where the compiler gives the author's line, else the program's own."""
    pipe: str
    ops: int
    bytes_read: int
    bytes_written: int


def profile(execution: Execution) -> list[Cost]:
    """Of the whole run, the most bytes first."""
    by_span: dict[tuple[Span, str], list[int]] = defaultdict(lambda: [0, 0, 0])
    with execution.excursion():
        execution.seek(0)
        for step in execution.replay(sys.maxsize):
            op, accesses = step.instruction.op, step.accesses
            # An op of the library may work on several pipes, and counts on each.
            for pipe in {access.pipe for access in accesses} or {step.instruction.pipe}:
                by_span[op.span, str(pipe)][0] += bool(step.events) or op.starts_statement
            for access in accesses:
                by_span[op.span, str(access.pipe)][1 + access.is_write] += _size(access)
    by_line: dict[tuple[str, str], list[list[int]]] = defaultdict(list)
    for (span, pipe_name), counts in by_span.items():
        by_line[str(span.origin or f"{PurePath(span.source.name).name}:{span.line}"), pipe_name].append(
            counts
        )
    costs = [Cost(*key, *map(sum, zip(*counts, strict=True))) for key, counts in by_line.items()]
    return sorted(
        (each for each in costs if each.ops), key=lambda c: (-c.bytes_read - c.bytes_written, -c.ops)
    )


def _size(access: Access) -> int:
    place = access.place
    count = (
        prod(place.shape)
        if place.active is None
        else np.count_nonzero(np.broadcast_to(place.active, place.shape))
    )
    return int(count) * place.element.size
