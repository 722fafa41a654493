"""`ptodbg export`: write one HTML page that steps through a run, with no Python."""

from __future__ import annotations

import re
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ptodbg.cli import report
from ptodbg.cli.options import add_program_options, add_tolerance_options, open_program, pairs
from ptodbg.explain.comparing import Tolerance, compare
from ptodbg.launch.supplied import interpret
from ptodbg.notebook.export import export_page
from ptodbg.notebook.mismatches import MismatchMap
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.findings import UsageError
from ptodbg.replay.execution import Execution
from ptodbg.replay.saving import replacing
from ptodbg.terminal.progress import showing_progress
from ptodbg.views.source import printable


def configure(parser: ArgumentParser) -> None:
    add_program_options(parser)
    parser.add_argument(
        "-o", dest="output", type=Path, required=True, metavar="PAGE.html", help="the file to write"
    )
    parser.add_argument(
        "--range", default=":", metavar="FIRST:LAST", help="the steps to include; by default all"
    )
    parser.add_argument(
        "--expect", action="append", default=[], metavar="KEY=FILE", help="add a map of where it differs"
    )
    add_tolerance_options(parser, "by default by the type, and by the size of what is expected")


def main(options: Namespace) -> int:
    steps = re.fullmatch(r"(\d{0,12}):(\d{0,12})", options.range)
    if not steps or (all(steps.groups()) and int(steps[1]) > int(steps[2])):
        raise UsageError(f"--range takes a first and a last step, such as 100:250, not {options.range!r}")
    if options.output.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"cannot write a page to {options.output}: the name must end in .html")
    stepper = open_program(options)
    first, last = (int(end) if end else None for end in steps.groups())
    with showing_progress(stepper.execution, sys.stderr, "Ctrl-C stops, and writes nothing."):
        mismatches, verdicts = _compare(stepper.execution, options)
        page = export_page(stepper, first, last, mismatches)
    with replacing(options.output) as file:
        size = file.write(page.html.encode())
    for line in (*verdicts, f"Wrote {options.output} ({ceil_div(size, 1024)} KB).", page.cut_short):
        if line:
            print(printable(line))
    return report.OK


def _compare(execution: Execution, options: Namespace) -> tuple[list[MismatchMap], list[str]]:
    """A map of each output that is not as expected, and a line on every one."""
    goldens = [(key, interpret(key, file)) for key, file in pairs("--expect", options.expect)]
    maps, verdicts = [], []
    with execution.excursion():
        for key, _ in goldens:
            execution.require_key(key)
        for key, golden in goldens:
            execution.advance()
            if not execution.completed:
                return [], ["Nothing was compared, since the run does not reach its end."]
            found = MismatchMap(
                execution, compare(execution, key, golden, Tolerance(options.rtol, options.atol))
            )
            verdicts.append(f"{found.title}.")
            if found.cards:
                maps.append(found)
    return maps, verdicts
