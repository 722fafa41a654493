"""The cards that a widget has handed out, and what its user has asked about one of their cells."""

from __future__ import annotations

from itertools import count
from typing import Any, NamedTuple

from ptodbg.explain.history import cells_at
from ptodbg.explain.why import Tracer
from ptodbg.explain.writers import Past
from ptodbg.machine.cells import Index, unravel
from ptodbg.notebook.cards import Card, Json
from ptodbg.notebook.scene import why_line_json
from ptodbg.numerics.elements import BY_NAME
from ptodbg.program.findings import UsageError
from ptodbg.replay.contents import Contents
from ptodbg.replay.execution import Execution
from ptodbg.replay.locator import Spot
from ptodbg.replay.stepper import Stepper
from ptodbg.views.cells import reread
from ptodbg.views.history import cell_history
from ptodbg.views.why import WhyLine, spots_of, why_lines

_MOST_WHY_LINES, _MOST_VERSIONS = 24, 200


class Provenance(NamedTuple):
    """The run that a card was taken from. An edit or a restart makes it another."""

    stepper: Stepper
    revision: int

    @classmethod
    def now(cls, stepper: Stepper) -> Provenance:
        return cls(stepper, stepper.execution.revision)

    @property
    def is_current(self) -> bool:
        return self.revision == self.stepper.execution.revision


class _Question(NamedTuple):
    source: Provenance
    contents: Contents
    at: Index
    lines: list[WhyLine]
    near: tuple[Spot, ...]
    """The cell, and those that it was made from."""


class Inquiry:
    """It outlasts a move, so that the user can walk along a tree or a history."""

    def __init__(self) -> None:
        self._cards: dict[int, tuple[Card, Provenance]] = {}
        self._keys = count(1)
        self._question: _Question | None = None
        self._history: Json | None = None

    @property
    def stepper(self) -> Stepper | None:
        return self._question.source.stepper if self._question else None

    def execution_for(self, action: str, arguments: list[Any]) -> Execution | None:
        """A widget may show cards of two runs."""
        if action == "why" and arguments[0] in self._cards:
            return self._cards[arguments[0]][1].stepper.execution
        return self.stepper.execution if self.stepper and action in ("history", "follow") else None

    def hand_out(self, card: Card, source: Provenance) -> Json:
        shown = card.as_json(lambda each: {name: plane.tobytes() for name, plane in each.planes().items()})
        return self._keyed(shown, card, source)

    def _keyed(self, shown: Json, card: Card, source: Provenance) -> Json:
        shown["key"] = key = next(self._keys)
        self._cards[key] = card, source
        for half, its_card in zip(shown.get("halves", ()), card.halves, strict=False):
            self._keyed(half, its_card, source)
        return shown

    def forget_cards(self) -> None:
        self._cards = {}

    def why(self, key: int, number: int, element: str | None = None) -> None:
        """Of a cell by its number in a card, which the browser may be reading as another type."""
        if key not in self._cards:
            raise UsageError("The debugger has moved since that card was drawn. Choose the cell again.")
        card, source = self._cards[key]
        if not source.is_current:
            raise UsageError(
                "That card was taken before a value was set or a restart, so it is of another run."
            )
        contents, execution = (
            reread(card.drawn, BY_NAME[element]) if element else card.drawn,
            source.stepper.execution,
        )
        at = unravel(number, contents.shape) if contents.shape else ()
        with execution.excursion():
            cause = Tracer(execution).cell(contents, at)
            lines, near = why_lines(cause, _MOST_WHY_LINES), spots_of([cause, *cause.derivation.sources])
        self._question, self._history = _Question(source, contents, at, lines, near), None

    def history(self) -> None:
        if question := self._question:
            execution = question.source.stepper.execution
            found = cell_history(execution, question.contents, question.at, _MOST_VERSIONS)
            self._history = found._asdict() | {"entries": [entry._asdict() for entry in found.entries]}

    def dismiss(self) -> None:
        self._question = self._history = None

    def as_json(self) -> Json:
        """With, for the tree and for each of its lines, the cells to light on the cards now shown."""
        if not (question := self._question) or not question.source.is_current:
            return {}
        stepper = question.source.stepper
        cards = {key: card for key, (card, source) in self._cards.items() if source.stepper is stepper}
        with stepper.execution.excursion():
            past = Past(stepper.execution)

            def lit(spots: tuple[Spot, ...]) -> dict[str, list[int]]:
                found = {str(key): cells_at(past, card.drawn, spots) for key, card in cards.items()}
                return {key: cells.tolist() for key, cells in found.items() if cells.size}

            program = stepper.execution.source
            lines = [why_line_json(line, program) | {"lit": lit(line.spots)} for line in question.lines]
            near = lit(question.near)
        return {"why": lines, "lit": near, "history": self._history, "position": stepper.execution.position}
