"""`ptodbg bisect`: the first pass of a compiler's log that changes the results, or brings a new error.

The log is what bishengir-compile or ptoas prints with --mlir-print-ir-after-all. Inputs are given as for its
first section.
"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ptodbg.cli import report
from ptodbg.cli.diff import print_divergence
from ptodbg.cli.options import add_launch_options, add_source_option, add_tolerance_options, launch_from
from ptodbg.explain.bisecting import Bisector, Version
from ptodbg.explain.comparing import Tolerance
from ptodbg.launch.sources import read_source
from ptodbg.terminal.progress import progress_line
from ptodbg.views.bisection import bisection
from ptodbg.views.source import printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("log", type=Path, metavar="LOG")
    add_source_option(parser)
    add_launch_options(parser)
    add_tolerance_options(parser, "by default by the type, since passes reorder sums")
    parser.add_argument("--json", action="store_true", help="print one JSON object, and nothing else")


def main(options: Namespace) -> int:
    log, tolerance = read_source(options.log), Tolerance(options.rtol, options.atol)
    bisector = Bisector(log, launch_from(options), tolerance)
    with progress_line(sys.stderr, "Ctrl-C stops.") as show:
        bisector.run(lambda text: show(lambda: text))
    assert bisector.baseline
    for folder in options.source_dir:
        bisector.baseline.add_source_folder(folder)  # Every section's run has the same source.
    (culprit, findings, assumptions), evidence = bisection(bisector, tolerance)
    skipped = sum(bool(version.skipped) for version in bisector.versions)
    has_compared = not skipped or len(bisector.versions) - skipped > 1
    status = report.FOUND_ERROR if culprit else report.OK if has_compared else report.UNSUPPORTED
    if options.json:
        blamed = culprit and {"section": culprit.section, "pass": culprit.name}
        report.print_json(bisector.baseline.position, findings, assumptions, culprit=blamed)
        return status
    total = bisector.versions[-1].last
    if culprit:
        print(printable(f"{culprit.name} breaks the program, in section {culprit.section} of {total}."))
    else:
        print(_acquittal(bisector.versions))
    if evidence:
        print_divergence(findings[0], evidence.titles, (log, log), evidence.divergence)
    else:
        for finding in findings:
            print(report.as_text(finding))
    report.print_assumptions(assumptions)
    return status


def _acquittal(versions: list[Version]) -> str:
    """It reaches only as far as the sections that ran."""
    ran = [number for each in versions if not each.skipped for number in range(each.first, each.last + 1)]
    first, last, total = ran[0], ran[-1], versions[-1].last
    if first == last:
        return f"No pass could be judged: only section {first} of {total} ran."
    which = "No pass" if (first, last) == (1, total) else f"No pass between sections {first} and {last}"
    return f"{which} is to blame: {len(ran)} of {total} sections ran, and the last gives the first's results."
