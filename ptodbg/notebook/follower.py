"""What all widgets share: following a debugger, answering the browser, and leaving a picture behind."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from time import monotonic
from typing import Any, ClassVar

import anywidget
import traitlets
from IPython.display import display

from ptodbg.notebook import assets, stills
from ptodbg.notebook.cards import Json
from ptodbg.notebook.inquiry import Inquiry
from ptodbg.notebook.kernel import current_kernel
from ptodbg.program.findings import Error, our_fault
from ptodbg.replay.execution import Execution
from ptodbg.replay.stepper import Stepper, Stop
from ptodbg.views.launch import progress_text

_SECONDS_BETWEEN_SCENES = 0.2
_FORWARDS = ("step", "next_data", "run", "goto")
"""These take up where they left off. Any other request starts afresh, with more time."""


class _OutOfTime(BaseException):
    """A kernel cannot hear a Stop button while it works, so it works in slices."""


class Follower(anywidget.AnyWidget):
    _esm = assets.script("widget.js")
    _css = assets.read("style.css")
    _unsettled: ClassVar[set[Follower]] = set()
    """Those whose pictures are out of date."""

    kind = traitlets.Unicode().tag(sync=True)
    token = traitlets.Unicode().tag(sync=True)
    run = traitlets.Dict().tag(sync=True)
    scene = traitlets.Dict().tag(sync=True)
    inquiry = traitlets.Dict().tag(sync=True)
    reply = traitlets.Dict().tag(sync=True)

    def __init__(self, kind: str, stepper: Stepper, *others: Stepper) -> None:
        super().__init__(kind=kind, token=stills.new_token())
        self._stepper, self._execution = stepper, stepper.execution
        self._followed = list(dict.fromkeys([stepper, *others]))
        self._kernel, self._inquiry = current_kernel(), Inquiry()
        self._stills: list[Any] = []
        self._next_scene, self._is_behind = 0.0, False
        self.on_msg(self._on_request)
        self._refresh()
        for each in self._followed:
            each.followers.append(self._on_move)

    def close(self) -> None:
        for stepper in getattr(self, "_followed", ()):
            if self._on_move in stepper.followers:
                stepper.followers.remove(self._on_move)
        self._unsettled.discard(self)
        super().close()

    def _describe(self) -> Json:
        raise NotImplementedError

    def _picture(self) -> str:
        raise NotImplementedError

    def _actions(self) -> dict[str, Callable[..., object]]:
        inquiry = self._inquiry
        return {
            "goto": self._stepper.goto,
            "follow": lambda position: (inquiry.stepper or self._stepper).goto(position),
            "why": inquiry.why,
            "history": inquiry.history,
            "dismiss": inquiry.dismiss,
            "settle": self._settle_all,
        }

    # Showing itself

    def _ipython_display_(self) -> None:
        """As two outputs: the live widget, then its picture, which is all that a saved notebook can show."""
        data, _ = super()._repr_mimebundle_() or ({}, {})
        display(data | {"text/plain": ""}, raw=True)  # type: ignore[no-untyped-call]
        self._stills.append(display(self._still(), raw=True, display_id=True))  # type: ignore[no-untyped-call]

    def _still(self) -> dict[str, str]:
        with _undisturbed(self._execution):
            return stills.bundle(
                self._picture(), f"ptodbg {self.kind} at step {self._execution.position}", self.token
            )

    def _settle(self) -> None:
        if self._is_behind:
            self._refresh()
        if self in self._unsettled:
            self._unsettled.remove(self)
            for handle in self._stills:
                handle.update(self._still(), raw=True)

    def _settle_all(self) -> None:
        for widget in list(self._unsettled):
            widget._settle()

    # Following

    def _on_move(self) -> None:
        """A loop in a cell may move thousands of times, and the browser is shown only some of them."""
        self._unsettled.add(self)
        if self._kernel and self._kernel.is_in_cell:
            self._kernel.at_cell_end(self._settle)
            self._is_behind = monotonic() < self._next_scene
        if not self._is_behind:
            self._refresh()

    def _refresh(self) -> None:
        began, self._is_behind = monotonic(), False
        with self.hold_sync(), _undisturbed(self._execution):
            self._inquiry.forget_cards()
            self.scene = self._describe()
            self.inquiry = self._inquiry.as_json()
        self._next_scene = monotonic() + max(_SECONDS_BETWEEN_SCENES, 4 * (monotonic() - began))

    def _on_request(self, _widget: object, request: Json, _buffers: object) -> None:
        with self._kernel.between_cells() if self._kernel else nullcontext(), self.hold_sync():
            try:
                reply = self._answer(request["action"], request["arguments"], request["seconds"])
            except Error as error:
                reply = {"message": str(error)}
            except KeyboardInterrupt:
                reply = {"message": "Interrupted."}
            except Exception as error:  # Whatever goes wrong, the browser must not be left waiting.
                fault = our_fault(error, "answering the widget")
                reply = {"message": f"{fault.message}. {fault.fix}"}
            self.reply = reply | {"id": request["id"]}

    def _answer(self, action: str, arguments: list[Any], seconds: float) -> Json:
        execution = self._inquiry.execution_for(action, arguments) or self._execution
        start, deadline, usual = execution.position, monotonic() + seconds, execution.on_progress

        def check_the_time() -> None:
            if monotonic() > deadline:
                execution.on_progress = None
                raise _OutOfTime(progress_text(execution))

        execution.on_progress = check_the_time
        try:
            outcome = self._actions()[action](*arguments)
        except _OutOfTime as late:
            if action not in _FORWARDS:
                execution.seek(start)
            elif action == "goto":
                self._stepper.notify()
            return {"progress": str(late), "resumes": action in _FORWARDS}
        finally:
            execution.on_progress = usual
        if not isinstance(outcome, Stop):
            with _undisturbed(execution):
                self.inquiry = self._inquiry.as_json()
            return {}
        point = f"{outcome.reason}: {str(outcome.point).removeprefix('watch ')}" if outcome.point else None
        return {"stop": point or (outcome.reason if outcome.reason == "error" else None)}


@contextmanager
def _undisturbed(execution: Execution) -> Iterator[None]:
    usual, execution.on_progress = execution.on_progress, None
    try:
        yield
    finally:
        execution.on_progress = usual
