"""`ptodbg export`: write one HTML page that steps through a run, with no Python."""

from __future__ import annotations

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ptodbg.cli import report
from ptodbg.cli.options import add_program_options, open_program
from ptodbg.notebook.export import export_page
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.findings import UsageError
from ptodbg.replay.saving import replacing


def configure(parser: ArgumentParser) -> None:
    add_program_options(parser)
    parser.add_argument(
        "-o", dest="output", type=Path, required=True, metavar="PAGE.html", help="the file to write"
    )
    parser.add_argument(
        "--range", default=":", metavar="FIRST:LAST", help="the steps to include; by default all"
    )


def main(options: Namespace) -> int:
    steps = re.fullmatch(r"(\d{0,12}):(\d{0,12})", options.range)
    if not steps or (all(steps.groups()) and int(steps[1]) > int(steps[2])):
        raise UsageError(f"--range takes a first and a last step, such as 100:250, not {options.range!r}")
    if options.output.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"cannot write a page to {options.output}: the name must end in .html")
    page = export_page(
        open_program(options), int(steps[1] or 0), int(steps[2]) if steps[2] else None
    ).encode()
    with replacing(options.output) as file:
        file.write(page)
    print(f"Wrote {options.output} ({ceil_div(len(page), 1024)} KB).")
    return report.OK
