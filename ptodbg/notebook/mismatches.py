"""An output beside what was expected of it, with the wrong cells marked."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ptodbg.explain.comparing import Comparison, Mismatch
from ptodbg.explain.why import Tracer
from ptodbg.machine.cells import unravel
from ptodbg.notebook.cards import Card, Json
from ptodbg.notebook.scene import why_line_json
from ptodbg.numerics import elements
from ptodbg.program.types import format_shape
from ptodbg.replay.contents import Contents, leading_corner
from ptodbg.replay.execution import Execution
from ptodbg.views.cells import MOST_CELLS
from ptodbg.views.differences import tolerance_text
from ptodbg.views.mismatch import pattern
from ptodbg.views.why import why_lines

_MOST_RECORDED = 32


class MismatchMap:
    def __init__(self, execution: Execution, comparison: Comparison) -> None:
        self._execution, tolerance = execution, tolerance_text(comparison)
        self.title = f"{comparison.name} is as expected, within {tolerance}"
        self.cards: list[Card] = []
        if mismatch := comparison.mismatch:
            wrong = mismatch.wrong
            where = (
                f"every element from {mismatch.writer}" if mismatch.writer else pattern(np.atleast_1d(wrong))
            )
            self.title = f"{comparison.name} differs in {wrong.sum()} of {wrong.size} elements: {where}"
            self.title += f" ({tolerance})"
            self._draw(mismatch)

    def _draw(self, mismatch: Mismatch) -> None:
        actual, wrong = mismatch.actual, mismatch.wrong
        element = elements.BY_DTYPE.get(mismatch.expected.dtype, elements.f64)
        numbers = mismatch.expected.astype(element.dtype, copy=False)
        expected = Contents.of_array(
            "expected", "tensor", f"{format_shape(wrong.shape)} {element}", numbers, element
        )
        # Of a large output, the part that has the first wrong element.
        sizes = leading_corner(wrong.shape, MOST_CELLS) if wrong.size > MOST_CELLS else wrong.shape
        part = tuple(slice(i - i % n, i - i % n + n) for i, n in zip(mismatch.first, sizes, strict=True))
        actual, expected = (each.rearranged(lambda array: array[part]) for each in (actual, expected))
        if sizes != wrong.shape:
            labels = tuple(np.arange(size)[each] for size, each in zip(wrong.shape, part, strict=True))
            subscript = f"[{', '.join(f'{axis[0]}:{axis[-1] + 1}' for axis in labels)}]"
            self.title += f". Only {subscript} is shown"
            # With no locator, its cells are counted from the corner of the part.
            actual, expected = replace(actual, labels=labels), replace(expected, name=f"expected{subscript}")
        self.cards = [Card(each, differs=np.asarray(wrong[part])) for each in (actual, expected)]

    def recorded(self, keep: Callable[[Card], int]) -> Json:
        """For a page, which cannot ask: with the why of the first wrong cells, and of some from all over."""
        card, trees = self.cards[0], {}
        assert card.differs is not None
        wrong = np.flatnonzero(card.differs) * (card.drawn.stored.size // card.differs.size)
        half = _MOST_RECORDED // 2
        chosen = np.union1d(wrong[:half], wrong[np.linspace(0, wrong.size - 1, half, dtype=int)])
        with self._execution.excursion():
            tracer = Tracer(self._execution)
            for number in (wrong if wrong.size <= _MOST_RECORDED else chosen).tolist():
                cause = tracer.cell(card.drawn, unravel(number, card.drawn.shape))
                trees[number] = [why_line_json(line, self._execution.source) for line in why_lines(cause, 24)]
        return {"title": self.title, "cards": [keep(each) for each in self.cards], "trees": trees}
