"""`ptodbg diff`: the first place where two runs diverge. Given one program, it compares a2a3 with a5."""

from __future__ import annotations

import shutil
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from textwrap import wrap

from ptodbg.cli import report
from ptodbg.cli.options import add_launch_options, add_tolerance_options, launch_from
from ptodbg.explain.blame import findings_of
from ptodbg.explain.comparing import Divergence, Tolerance, first_beyond, first_divergence
from ptodbg.explain.why import Cause
from ptodbg.launch.inputs import canonical_key
from ptodbg.launch.options import LaunchOptions
from ptodbg.program.findings import Finding, UsageError
from ptodbg.program.source import Span
from ptodbg.replay.execution import Execution
from ptodbg.replay.opening import open_file
from ptodbg.replay.results import output_keys
from ptodbg.views.source import fitted, printable
from ptodbg.views.why import account, value_text


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("first", type=Path, metavar="A")
    parser.add_argument("second", type=Path, nargs="?", metavar="B", help="it takes A's inputs, by position")
    add_launch_options(parser)
    add_tolerance_options(parser, "by default 0")
    parser.add_argument("--json", action="store_true", help="print one JSON object, and nothing else")


def main(options: Namespace) -> int:
    launch = launch_from(options)
    if options.second:
        left = open_file(options.first, launch).execution
        right = open_file(options.second, _by_position(launch, left)).execution
        titles = str(options.first), str(options.second)
    elif launch.target:
        raise UsageError("with one program, diff compares the two targets, so it takes no --target")
    else:
        titles = "a2a3", "a5"
        left, right = (open_file(options.first, replace(launch, target=name)).execution for name in titles)
    for run in (left, right):
        run.advance()

    findings = [run.device.halted_by for run in (left, right) if run.device.halted_by]
    divergence = None if findings else first_divergence(left, right, Tolerance(options.rtol, options.atol))
    if divergence:
        findings.append(_finding(divergence, left, titles))
    beyond = None if findings else _beyond(left, right, *titles) or _beyond(right, left, *titles[::-1])
    findings += [beyond] if beyond else []
    assumptions = list(dict.fromkeys([*left.assumptions, *right.assumptions]))
    if options.json:
        report.print_json(left.position, findings, assumptions)
        return report.exit_status(findings)
    if divergence:
        print(printable(f"{findings[0].message}."))
        _print_pair("The first store that differs", titles, divergence.stored, 1)
        _print_pair("The earliest op behind it whose results differ", titles, divergence.earliest, 7)
    elif beyond:
        print(report.as_text(beyond))
    elif not findings:
        within = ", within the tolerance" * bool(options.rtol or options.atol)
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


def _by_position(launch: LaunchOptions, first: Execution) -> LaunchOptions:
    positions = {canonical_key(a.variable.name): str(a.position) for a in first.arguments}
    args = {positions.get(canonical_key(key), key): value for key, value in launch.args.items()}
    return replace(
        launch, args=args, shapes={positions.get(canonical_key(k), k): s for k, s in launch.shapes.items()}
    )


def _finding(divergence: Divergence, left: Execution, titles: tuple[str, str]) -> Finding:
    (ours, theirs), (made, its) = divergence.stored, divergence.earliest
    message = (
        f"{ours.name} differs in {divergence.elements} of its elements: {ours.label} is {value_text(ours)} "
        f"in {titles[0]} and {value_text(theirs)} in {titles[1]}"
    )
    other = its.derivation.instruction
    return _mismatch(message, made, left, *([(f"in {titles[1]}", other.op.span)] if other else []))


def _beyond(longer: Execution, shorter: Execution, ours: str, theirs: str) -> Finding | None:
    with longer.excursion():
        if not (cause := first_beyond(longer, shorter)):
            return None
        message = (
            f"{cause.label} is {value_text(cause)} in {ours}, but {cause.name} ends before it in {theirs}"
        )
        return _mismatch(message, cause, longer)


def _mismatch(message: str, at: Cause, run: Execution, *related: tuple[str, Span]) -> Finding:
    op = at.derivation.instruction.op if at.derivation.instruction else None
    span, name = (op.span, op.name) if op else (run.entry[0].span, None)
    return Finding("mismatch", "error", message, span, name, step=at.derivation.step, _related=related)


def _print_pair(heading: str, titles: tuple[str, str], causes: tuple[Cause, Cause], most: int) -> None:
    width = max((shutil.get_terminal_size((120, 24)).columns - 5) // 2, 30)
    columns = [_column(title, cause, width, most) for title, cause in zip(titles, causes, strict=True)]
    print(f"\n{heading}:")
    for ours, theirs in zip_longest(*columns, fillvalue=""):
        print(printable(f"  {ours:<{width}} │ {theirs}").rstrip())


def _column(title: str, cause: Cause, width: int, most: int) -> list[str]:
    made = cause.derivation
    texts = [title if len(title) <= width else f"…{title[1 - width :]}"]
    if made.instruction:
        span = made.instruction.op.span
        texts += [
            f"line {span.line}, step {made.step}",
            "".join(p.text for p in fitted(" ".join(span.text.split()), width)),
        ]
    texts += [f"{cause.label} = {value_text(cause)}", *[account(cause)] * (most > 1)]
    texts += [f"  from {source.label} = {value_text(source)}" for source in made.sources[: most - 1]]
    return [line for text in texts for line in wrap(text, width, subsequent_indent="    ")]
