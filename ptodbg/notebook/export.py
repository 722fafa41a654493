"""One HTML page that steps through a run with no Python behind it."""

from __future__ import annotations

import base64
import gzip
import json
from html import escape
from typing import Any

from ptodbg.explain.blame import findings_of
from ptodbg.notebook import assets, scene
from ptodbg.notebook.scene import Json
from ptodbg.program.findings import UsageError
from ptodbg.replay.stepper import Stepper
from ptodbg.views.timeline import Timeline, pipe_events

MOST_STEPS = 3000
_MOST_BYTES = 300 << 20
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; \
style-src 'unsafe-inline'">
<title>{title} · ptodbg</title><style>{style}</style></head>
<body class="ptodbg-page"><div id="debugger"></div>
<script type="application/octet-stream" id="recording">{recording}</script>
<script type="module">{script}</script></body></html>
"""


class _Recording:
    """Most values stay the same from one step to the next, so each grid is kept once."""

    def __init__(self, stepper: Stepper) -> None:
        self._stepper, self._execution = stepper, stepper.execution
        self.scenes: list[Json] = []
        self.grids: dict[str, int] = {}
        self._size = 0
        self._known: dict[str, tuple[Any, int]] = {}

    def add_scene(self) -> None:
        execution, current = self._execution, scene.scene_json(self._stepper)
        written = [access.place for access in execution.last_writes()]
        known = {}
        for binding, row in zip(scene.live_bindings(execution), current["values"], strict=True):
            value, place = binding.value, getattr(binding.value, "whole", None)
            is_fresh = binding.frame.born[binding.variable.slot] == execution.position or any(
                each.buffer is getattr(value, "buffer", None)
                and (not place or (each.low < place.high and place.low < each.high))
                for each in written
            )
            earlier = self._known.get(row["name"])
            is_same = earlier and earlier[0] is value and not is_fresh
            row["grid"] = (
                earlier[1] if earlier and is_same else self._keep(scene.value_grid(execution, row["name"]))
            )
            if not is_fresh:  # A fresh one is marked as just written, which will not hold at the next step.
                known[row["name"]] = value, row["grid"]
        self._known = known
        if current["step"]:
            current["step"]["operands"] = list(map(self._keep, current["step"]["operands"]))
        self.scenes.append(current)

    def _keep(self, grid: Json) -> int:
        text = json.dumps(grid, default=lambda data: base64.b64encode(data).decode())
        if text not in self.grids:
            self.grids[text] = len(self.grids)
            self._size += len(text)
        if self._size > _MOST_BYTES:
            here = self._execution.position
            raise UsageError(
                f"by step {here} the page would be too large to open. Choose fewer with --range."
            )
        return self.grids[text]


def export_page(stepper: Stepper, first: int = 0, last: int | None = None) -> str:
    execution, start = stepper.execution, stepper.execution.position
    with execution.excursion():
        execution.seek(end := min(first + MOST_STEPS + 1, first + MOST_STEPS + 1 if last is None else last))
        if execution.position < first:
            raise UsageError(f"the run has only {execution.position} steps, so none from {first} on")
        if execution.position > first + MOST_STEPS:
            raise UsageError(
                f"a page holds at most {MOST_STEPS} steps. Choose some, as with --range 0:{MOST_STEPS}."
            )
        execution.seek(first)
        recording, events = _Recording(stepper), []
        recording.add_scene()
        for step in execution.replay(end):
            recording.add_scene()
            events += pipe_events(step, len(execution.cores) > 1)
        timeline = Timeline(execution.position, execution.finished, findings_of(execution), events)
    run = scene.run_json(execution, timeline) | {
        "first": first,
        "start": min(max(start, first), timeline.length),
    }
    scenes, grids = json.dumps(recording.scenes), ",".join(recording.grids)
    text = f'{{"run": {json.dumps(run)}, "scenes": {scenes}, "grids": [{grids}]}}'
    return _PAGE.format(
        title=escape(execution.source.name),
        style=assets.read("style.css"),
        recording=base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode(),
        script=assets.script("page.js"),
    )
