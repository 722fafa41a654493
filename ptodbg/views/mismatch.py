"""Where an array is wrong: as a pattern in words, and as a map."""

from __future__ import annotations

import numpy as np

from ptodbg.numerics.elements import Array
from ptodbg.numerics.integers import ceil_div
from ptodbg.views.cells import runs


def pattern(wrong: Array) -> str:
    if wrong.all():
        return "every element"
    matrix = wrong.reshape(-1, wrong.shape[-1])
    rows, cols = (np.asarray(matrix.any(axis)) for axis in (1, 0))
    if len(matrix) == 1:
        return _lines(cols, "element")
    parts = [_lines(flags, noun) for flags, noun in ((rows, "row"), (cols, "column")) if not flags.all()]
    if np.array_equal(matrix, np.outer(rows, cols)):
        return " of ".join(reversed(parts))
    flat = wrong.ravel()
    if flat[flat.argmax() :].all():
        return f"every element from number {flat.argmax()} on"
    return "scattered" + (f" within {' of '.join(reversed(parts))}" if parts else "")


def _lines(flags: Array, noun: str) -> str:
    count, first = int(flags.sum()), int(flags.argmax())
    if flags[first:].all():
        return f"the last {noun}" if count == 1 else f"the last {count} {noun}s (≥ {first})"
    return f"{noun}{'s' if count > 1 else ''} {runs(flags)}"


def mismatch_map(wrong: Array, width: int = 64, height: int = 12) -> list[str]:
    """`#` where all that a character stands for is wrong, `+` where some is."""
    matrix = wrong.reshape(-1, wrong.shape[-1] if wrong.ndim else 1)
    down, across = ceil_div(matrix.shape[0], height), ceil_div(matrix.shape[1], width)
    lines = []
    for top in range(0, matrix.shape[0], down):
        blocks = [
            matrix[top : top + down, left : left + across] for left in range(0, matrix.shape[1], across)
        ]
        lines.append(
            f"{top:>6} │" + "".join("#" if block.all() else "+" if block.any() else "·" for block in blocks)
        )
    scale = f"; each character is {down}×{across}, + partly wrong" if down * across > 1 else ""
    return [*lines, f"{'':>8}# wrong{scale}"]
