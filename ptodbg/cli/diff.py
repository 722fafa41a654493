"""`ptodbg diff`: the first place where two runs diverge.

Given one program, it compares the dumps of two --pass options, or else a2a3 with a5.
"""

from __future__ import annotations

import shutil
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from itertools import product, zip_longest
from pathlib import Path
from textwrap import wrap

from ptodbg.cli import report
from ptodbg.cli.options import add_launch_options, add_source_option, add_tolerance_options, launch_from
from ptodbg.explain.blame import findings_of
from ptodbg.explain.causes import Cause
from ptodbg.explain.comparing import Divergence, Tolerance
from ptodbg.launch.sources import read_source
from ptodbg.program.findings import Finding, UsageError
from ptodbg.program.source import Source
from ptodbg.replay.execution import Execution
from ptodbg.replay.opening import is_trace, open_file
from ptodbg.replay.results import output_keys
from ptodbg.replay.twins import open_pair, with_inputs_of
from ptodbg.views.differences import differences
from ptodbg.views.origins import line_with_origin
from ptodbg.views.source import fitted, printable
from ptodbg.views.why import account, value_text


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("first", type=Path, metavar="A")
    parser.add_argument("second", type=Path, nargs="?", metavar="B", help="it takes A's inputs, by position")
    add_source_option(parser)
    add_launch_options(parser)
    add_tolerance_options(parser, "by default 0")
    parser.add_argument("--json", action="store_true", help="print one JSON object, and nothing else")


def main(options: Namespace) -> int:
    left, right, titles = _open_both(options)
    for run, folder in product((left, right), options.source_dir):
        run.add_source_folder(folder)
    findings, divergence = differences(left, right, titles, Tolerance(options.rtol or 0, options.atol or 0))
    assumptions = list(dict.fromkeys([*left.assumptions, *right.assumptions]))
    if options.json:
        report.print_json(left.position, findings, assumptions)
        return report.exit_status(findings)
    if divergence:
        print_divergence(findings[0], titles, (left.source, right.source), divergence)
    elif findings and left.completed and right.completed:
        print(report.as_text(findings[0]))
    elif not findings:
        within = ", within the tolerance" if options.rtol or options.atol else ""
        wrote = output_keys(left) or output_keys(right)
        verdict = f"give the same outputs{within}" if wrote else "write no output, so nothing was compared"
        print(printable(f"{titles[0]} and {titles[1]} {verdict}."))
    for title, run in zip(titles, (left, right), strict=True):
        if halt := run.device.halted_by:
            print(printable(f"{title} does not reach its end, so nothing was compared:"))
            print(report.as_text(halt))
        elif findings_of(run):
            print(printable(f"{title} has {report.tally(findings_of(run))}, which `ptodbg run` shows."))
    report.print_assumptions(assumptions)
    return report.exit_status(findings)


def _open_both(options: Namespace) -> tuple[Execution, Execution, tuple[str, str]]:
    launch, passes = launch_from(options), options.passes
    first, second = options.first, options.second or options.first
    if len(passes) > 2:
        raise UsageError(f"diff compares two dumps, not {len(passes)}")
    if len(passes) == 2:
        ours, theirs = (replace(launch, pass_name=name) for name in passes)
        titles = f"{first} at {passes[0]}", f"{second} at {passes[1]}"
    elif options.second:
        ours, theirs, titles = launch, launch, (str(first), str(second))
    elif launch.target:
        raise UsageError("with one program, diff compares the two targets, so it takes no --target")
    else:
        titles = "a2a3", "a5"
        ours, theirs = (replace(launch, target=name) for name in titles)
    if is_trace(first) or is_trace(second):
        a, b = (
            open_file(path, its).execution if is_trace(path) else path
            for path, its in ((first, ours), (second, theirs))
        )
        return *open_pair(a, b), titles
    left, source = open_file(first, ours).execution, read_source(second)
    return left, Execution(source, with_inputs_of(left, source, theirs)), titles


def print_divergence(
    finding: Finding, titles: tuple[str, str], programs: tuple[Source, Source], divergence: Divergence
) -> None:
    print(printable(f"{finding.message}."))
    _print_pair("The first store that differs", titles, programs, divergence.stored, 1)
    _print_pair("The earliest op behind it whose results differ", titles, programs, divergence.earliest, 7)


def _print_pair(
    heading: str,
    titles: tuple[str, str],
    programs: tuple[Source, Source],
    causes: tuple[Cause, Cause],
    most: int,
) -> None:
    width = max((shutil.get_terminal_size((120, 24)).columns - 5) // 2, 30)
    columns = [_column(*side, width, most) for side in zip(titles, programs, causes, strict=True)]
    print(f"\n{heading}:")
    for ours, theirs in zip_longest(*columns, fillvalue=""):
        print(printable(f"  {ours:<{width}} │ {theirs}").rstrip())


def _column(title: str, program: Source, cause: Cause, width: int, most: int) -> list[str]:
    made = cause.derivation
    texts = [title if len(title) <= width else f"…{title[1 - width :]}"]
    if made.instruction:
        span = made.instruction.op.span
        texts += [
            f"line {line_with_origin(span, program)}, step {made.step}",
            span.source.originals.text(span.origin) if span.origin else "",
            "".join(p.text for p in fitted(" ".join(span.text.split()), width)),
        ]
    texts.append(f"{cause.label} = {value_text(cause)}")
    if most > 1:
        # A pointer or a view only says where the op looked, and has no value to show.
        operands = [source for source in made.sources if value_text(source)]
        texts.append(account(cause))
        texts += [f"  from {source.label} = {value_text(source)}" for source in operands[: most - 1]]
    return [line for text in texts for line in wrap(text, width, subsequent_indent="    ")]
