"""The widgets. Each follows its debugger, whatever moves it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ptodbg.notebook import pictures, scene
from ptodbg.notebook.cards import Card, Json, value_card
from ptodbg.notebook.follower import Follower
from ptodbg.notebook.inquiry import Provenance
from ptodbg.notebook.mismatches import MismatchMap
from ptodbg.program.findings import Error
from ptodbg.replay.breakpoints import Breakpoint, locate
from ptodbg.replay.contents import Contents
from ptodbg.replay.stepper import Stepper
from ptodbg.views.masks import decoded_by_name
from ptodbg.views.timeline import Timeline, survey


class Taken(NamedTuple):
    card: Card
    source: Provenance


def _take(stepper: Stepper, text: str) -> Taken:
    try:
        card = value_card(stepper.execution, text)
    except Error as error:
        card = Card.of_text(text, str(error))
    return Taken(card, Provenance.now(stepper))


class _Surveyor(Follower):
    """It shows something of the whole run."""

    def __init__(self, kind: str, stepper: Stepper) -> None:
        self._lines = scene.Listing(stepper.execution)
        self._surveyed: tuple[Timeline, Provenance] | None = None
        super().__init__(kind, stepper)

    def _timeline(self) -> Timeline:
        known = self._surveyed[0] if self._surveyed and self._surveyed[1].is_current else None
        if known is None or (not known.is_whole and self._execution.position >= known.length):
            known = survey(self._execution, known)
            self._surveyed = known, Provenance.now(self._stepper)
            self.run = scene.run_json(self._execution, self._lines, known)
        return known


class DebuggerWidget(_Surveyor):
    def __init__(self, stepper: Stepper) -> None:
        self._selected: str | None = None
        self._pinned: Taken | None = None
        super().__init__("debugger", stepper)

    def _describe(self) -> Json:
        self._timeline()
        execution, hand_out, now = self._execution, self._inquiry.hand_out, Provenance.now(self._stepper)
        bindings = scene.named_values(execution)
        return scene.standing_json(execution, self._lines) | {
            "points": [scene.point_json(point, self._lines) for point in self._stepper.points.values()],
            "values": {name: scene.value_row(execution, binding) for name, binding in bindings.items()},
            "step": scene.step_json(execution, lambda card: hand_out(card, now)),
            "memory": scene.memory_json(execution),
            "selected": self._selected and hand_out(*_take(self._stepper, self._selected)),
            "pinned": self._pinned and hand_out(*self._pinned),
        }

    def _picture(self) -> str:
        return pictures.of_debugger(self._execution)

    def _actions(self) -> dict[str, Callable[..., object]]:
        moves = ("step", "back", "next_data", "back_data", "run", "reverse_run")
        own: dict[str, Callable[..., object]] = {
            "select": self._select,
            "pin": self._pin,
            "core": self._choose_core,
            "toggle_breakpoint": self._toggle_breakpoint,
        }
        return super()._actions() | {move: getattr(self._stepper, move) for move in moves} | own

    def _select(self, text: str) -> None:
        self._selected = text
        self._refresh()

    def _pin(self, is_on: bool) -> None:
        self._pinned = None
        if is_on and self._selected:
            card, source = _take(self._stepper, self._selected)
            self._pinned = Taken(replace(card, role=f"step {self._execution.position}"), source)
        self._refresh()

    def _choose_core(self, number: int) -> None:
        self._execution.selected_core = self._execution.core_numbered(number)
        self._stepper.notify()

    def _toggle_breakpoint(self, line: int) -> None:
        where = self._lines.place_of(line)
        there, points = locate(self._execution, where), self._stepper.points
        numbers = [
            n for n, point in points.items() if isinstance(point, Breakpoint) and point.instructions & there
        ]
        for number in numbers:
            self._stepper.delete(number)
        if not numbers:
            self._stepper.break_at(where)


class ValueWidget(Follower):
    def __init__(self, stepper: Stepper, text: str) -> None:
        self._text = text
        super().__init__("value", stepper)

    def _describe(self) -> Json:
        card = self._inquiry.hand_out(*_take(self._stepper, self._text))
        return {"cards": [card], "position": self._execution.position}

    def _picture(self) -> str:
        return pictures.of_values([_take(self._stepper, self._text).card])


class ComparisonWidget(Follower):
    """A value beside another: of another run, which it follows too, or of this run as it once was."""

    def __init__(self, stepper: Stepper, text: str, other: Provenance, contents: Contents) -> None:
        self._text, self._other, self._contents = text, other, contents
        super().__init__("value", stepper, other.stepper)

    def _pair(self) -> list[Taken]:
        ours, other = _take(self._stepper, self._text), self._other.stepper
        captions = [f"step {self._execution.position}", f"the other run, step {other.execution.position}"]
        if other is self._stepper:
            theirs = Taken(Card(decoded_by_name(self._execution, self._contents)), self._other)
            locator = self._contents.locator
            captions[1] = f"step {locator.moment.position}" if locator else "as it was"
        else:
            theirs = _take(other, self._contents.name)
        return [
            Taken(replace(card, role=role), source)
            for (card, source), role in zip((ours, theirs), captions, strict=True)
        ]

    def _describe(self) -> Json:
        cards = [self._inquiry.hand_out(*each) for each in self._pair()]
        return {"cards": cards, "position": self._execution.position}

    def _picture(self) -> str:
        return pictures.of_values([each.card for each in self._pair()])


class MismatchWidget(Follower):
    def __init__(self, source: Provenance, mismatch: MismatchMap) -> None:
        self._source, self._map = source, mismatch
        super().__init__("value", source.stepper)

    def _describe(self) -> Json:
        cards = [self._inquiry.hand_out(card, self._source) for card in self._map.cards]
        return {"title": self._map.title, "cards": cards, "position": self._execution.position}

    def _picture(self) -> str:
        return pictures.of_values(self._map.cards, self._map.title)


class MemoryWidget(Follower):
    def __init__(self, stepper: Stepper) -> None:
        super().__init__("memory", stepper)

    def _describe(self) -> Json:
        return {"memory": scene.memory_json(self._execution)}

    def _picture(self) -> str:
        return pictures.of_memory(self._execution)


class PipesWidget(_Surveyor):
    def __init__(self, stepper: Stepper) -> None:
        super().__init__("pipes", stepper)

    def _describe(self) -> Json:
        self._timeline()
        return {"position": self._execution.position}

    def _picture(self) -> str:
        return pictures.of_pipes(self._timeline().events, self._execution.position)
