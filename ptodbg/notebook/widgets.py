"""The widgets. Each follows its debugger, whatever moves it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import anywidget
import traitlets

from ptodbg.explain.why import Tracer
from ptodbg.notebook import assets, pictures, scene
from ptodbg.notebook.scene import Json
from ptodbg.program.findings import Error
from ptodbg.replay.breakpoints import Breakpoint, locate
from ptodbg.replay.stepper import Stepper
from ptodbg.views.timeline import Timeline, survey
from ptodbg.views.why import why_lines


class _Follower(anywidget.AnyWidget):
    _esm = assets.script("widget.js")
    _css = assets.read("style.css")

    kind = traitlets.Unicode().tag(sync=True)
    run = traitlets.Dict().tag(sync=True)
    scene = traitlets.Dict().tag(sync=True)

    def __init__(self, stepper: Stepper, kind: str) -> None:
        super().__init__(kind=kind)
        self._stepper, self._execution = stepper, stepper.execution
        self._timeline: Timeline | None = None
        self._surveyed_edits: list[int] = []
        self._extras: Json = {}
        self._requests = 0
        self.on_msg(self._on_request)
        self._refresh()
        stepper.followers.append(self._on_move)

    def close(self) -> None:
        if hasattr(self, "_stepper") and self._on_move in self._stepper.followers:
            self._stepper.followers.remove(self._on_move)
        super().close()

    def _describe(self) -> Json:
        raise NotImplementedError

    def _picture(self) -> str:
        raise NotImplementedError

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {"goto": self._stepper.goto, "why": self._why}

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """With a picture beside the widget, for readers who have no kernel."""
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return data | {
            "image/svg+xml": self._picture(),
            "text/plain": f"<ptodbg {self.kind} widget>",
        }, metadata

    def _on_move(self) -> None:
        self._extras = {}
        self._refresh()

    def _refresh(self) -> None:
        with self.hold_sync():
            self.scene = self._describe() | self._extras | {"requests": self._requests}

    def _on_request(self, _widget: object, request: Json, _buffers: object) -> None:
        with self.hold_sync():
            self._requests += 1
            try:
                self._actions()[request["action"]](*request["arguments"])
            except Error as error:
                self._extras = {"message": str(error)}
            finally:
                # The browser sends nothing more until it sees that this was answered.
                self.scene = self.scene | self._extras | {"requests": self._requests}

    def _survey(self) -> None:
        edits, timeline = list(map(id, self._stepper.execution.edits)), self._timeline
        has_outrun = timeline and not timeline.is_whole and self._execution.position >= timeline.length
        if timeline is None or edits != self._surveyed_edits or has_outrun:
            self._timeline, self._surveyed_edits = survey(self._execution), edits
            self.run = scene.run_json(self._execution, self._timeline)

    def _why(self, name: str, index: list[int]) -> None:
        with self._execution.excursion():
            lines = why_lines(Tracer(self._execution).element(name, tuple(index)), 24)
        self._extras = {"why": [asdict(line) for line in lines], "message": None}

    def _value(self, text: str) -> Json:
        try:
            return scene.value_grid(self._execution, text)
        except Error as error:
            return {"name": text, "form": "handle", "description": str(error)}


class DebuggerWidget(_Follower):
    def __init__(self, stepper: Stepper) -> None:
        self._selected: str | None = None
        super().__init__(stepper, "debugger")

    def _describe(self) -> Json:
        self._survey()
        return scene.scene_json(self._stepper) | {"selected": self._selected and self._value(self._selected)}

    def _picture(self) -> str:
        return pictures.of_debugger(self._execution)

    def _actions(self) -> dict[str, Callable[..., object]]:
        stepper = self._stepper
        moves = (
            stepper.step,
            stepper.back,
            stepper.next_data,
            stepper.back_data,
            stepper.run,
            stepper.reverse_run,
        )
        own: dict[str, Callable[..., object]] = {
            "select": self._select,
            "core": self._choose_core,
            "toggle_breakpoint": self._toggle_breakpoint,
        }
        return super()._actions() | {move.__name__: move for move in moves} | own

    def _select(self, text: str) -> None:
        self._selected = text
        self._refresh()

    def _choose_core(self, number: int) -> None:
        self._execution.selected_core = self._execution.core_numbered(number)
        self._stepper.notify()

    def _toggle_breakpoint(self, line: int) -> None:
        where = scene.place_of_line(self._execution, line)
        there, points = locate(self._execution, where), self._stepper.points
        numbers = [
            n for n, point in points.items() if isinstance(point, Breakpoint) and point.instructions & there
        ]
        for number in numbers:
            self._stepper.delete(number)
        if not numbers:
            self._stepper.break_at(where)


class ValueWidget(_Follower):
    def __init__(self, stepper: Stepper, text: str) -> None:
        self._text = text
        super().__init__(stepper, "value")

    def _describe(self) -> Json:
        return {"selected": self._value(self._text), "position": self._execution.position}

    def _picture(self) -> str:
        return pictures.of_expression(self._execution, self._text)


class MemoryWidget(_Follower):
    def __init__(self, stepper: Stepper) -> None:
        super().__init__(stepper, "memory")

    def _describe(self) -> Json:
        return {"memory": scene.memory_json(self._execution)}

    def _picture(self) -> str:
        return pictures.of_memory(self._execution)


class PipesWidget(_Follower):
    def __init__(self, stepper: Stepper) -> None:
        super().__init__(stepper, "pipes")

    def _describe(self) -> Json:
        self._survey()
        return {"position": self._execution.position}

    def _picture(self) -> str:
        assert self._timeline
        return pictures.of_pipes(self._timeline.events, self._execution.position)
