"""One HTML page that steps through a run with no Python behind it."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from ptodbg.explain.blame import findings_of
from ptodbg.notebook import assets, scene
from ptodbg.notebook.mismatches import MismatchMap
from ptodbg.notebook.recording import MOST_CELLS_IN_PAGE, Recording
from ptodbg.program.findings import UsageError
from ptodbg.replay.stepper import Stepper
from ptodbg.views.source import printable
from ptodbg.views.timeline import MOST_PIPE_EVENTS, Timeline

MOST_STEPS = 20_000
MOST_BYTES = 60 << 20
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; \
style-src 'unsafe-inline'">
<title>{title} · ptodbg</title><style>{style}</style></head>
<body class="ptodbg-page"><div id="debugger" data-head="{head}">Opening… This page needs JavaScript.</div>
{packs}
<script type="module">{script}</script></body></html>
"""


class Page(NamedTuple):
    html: str
    cut_short: str | None
    """Why it has fewer steps than were asked for, if it has."""


def export_page(
    stepper: Stepper,
    first: int | None = None,
    last: int | None = None,
    mismatches: Sequence[MismatchMap] = (),
) -> Page:
    """It opens where the debugger stands, and with no `first` it takes care to include that position."""
    execution, start = stepper.execution, stepper.execution.position
    if first is None:
        first = start - MOST_STEPS // 2 if last is None and start > MOST_STEPS else 0
    with execution.excursion():
        execution.selected_core = None
        execution.seek(first)
        if execution.position < first:
            raise UsageError(f"the run has only {execution.position} steps, so none from {first} on")
        recording = Recording(stepper)
        recording.add_position()
        for _ in execution.replay(first + MOST_STEPS if last is None else min(last, first + MOST_STEPS)):
            recording.add_position()
            if recording.store.size > MOST_BYTES:
                break
        end, events = execution.position, recording.events
        events_end = events[-1].step if len(events) >= MOST_PIPE_EVENTS else None
        timeline = Timeline(end, execution.finished, findings_of(execution), events, events_end)
        store = recording.store
        maps = [mismatch.recorded(recording.keep_card) for mismatch in mismatches]
    cut_short = None
    if not timeline.is_whole and end != last:
        limit = f"{MOST_STEPS:,} steps" if end - first == MOST_STEPS else f"{MOST_BYTES >> 20} MB"
        cut_short = f"A page holds at most {limit}, so this one ends at step {end}. `--range {end}:` goes on."
    run = scene.run_json(execution, recording.lines, timeline)
    run |= {"first": first, "start": min(max(start, first), end), "leftOut": _left_out(first, timeline)}
    head = store.keep_json({"run": run, "mismatches": maps, **recording.finish()})
    html = _PAGE.format(
        title=escape(printable(execution.source.name)),
        style=assets.read("style.css"),
        head=head,
        packs="\n".join(f'<script type="application/octet-stream">{pack}</script>' for pack in store.packs()),
        script=assets.script("page.js"),
    )
    return Page(html, cut_short)


def _left_out(first: int, timeline: Timeline) -> list[str]:
    notes = [f"The steps before {first}."] if first else []
    if not timeline.is_whole:
        notes.append(f"The steps after {timeline.length}, and whatever would be found in them.")
    return [
        *notes,
        f"Of a value with over {MOST_CELLS_IN_PAGE:,} elements, all but the leading corner.",
        "Expressions, a cell's why and its history, and the values of a core while another runs. "
        "Those need Python: open the program with ptodbg.",
    ]
