"""`ptodbg run`: run a program to its end, and report what it found and what it wrote."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ptodbg.cli import report
from ptodbg.cli.options import add_program_options, add_tolerance_options, open_program, pairs
from ptodbg.explain.blame import findings_of
from ptodbg.launch.supplied import interpret
from ptodbg.program.findings import Finding, UsageError
from ptodbg.replay.execution import Execution, NoValueError
from ptodbg.replay.saving import check_destination, save_contents
from ptodbg.replay.stepper import Stepper
from ptodbg.terminal.progress import showing_progress
from ptodbg.views import launch
from ptodbg.views.source import printable


def configure(parser: ArgumentParser) -> None:
    add_program_options(parser)
    parser.add_argument(
        "--save",
        action="append",
        default=[],
        metavar="KEY=FILE",
        help="write an argument, a name or a result (ret0) to a .npy or a raw .bin",
    )
    parser.add_argument(
        "--trace", type=Path, metavar="FILE", help="write a .ptotrace that opens at the first error"
    )
    parser.add_argument(
        "--expect", action="append", default=[], metavar="KEY=FILE", help="compare with a .npy or .bin"
    )
    add_tolerance_options(parser, "by default by the type, and by the size of what is expected")
    parser.add_argument("--strict", action="store_true", help="exit 1 on a warning too")
    parser.add_argument("--json", action="store_true", help="print one JSON object, and nothing else")


def main(options: Namespace) -> int:
    stepper = open_program(options)
    execution = stepper.execution
    saves = [(key, Path(file)) for key, file in pairs("--save", options.save)]
    for key, path in saves:
        check_destination(
            path,
            [
                options.program,
                *execution.inputs.files,
                *(file for _, file in pairs("--expect", options.expect)),
            ],
        )
        execution.require_key(key)
    goldens = [(key, interpret(key, file)) for key, file in pairs("--expect", options.expect)]
    for key, _ in goldens:
        execution.require_key(key)
    if not options.json:
        print(printable("\n".join(launch.heading(execution))), flush=True)

    with showing_progress(execution, sys.stderr, "Ctrl-C stops."):
        execution.advance()
    failures: list[str] = []
    for key, path in saves if execution.completed else ():
        with _noting(failures):
            save_contents(execution.contents(key), path)
    maps: dict[Finding, list[str]] = {}
    matches: list[str] = []
    for key, golden in goldens if execution.completed else ():
        from ptodbg.cli.expect import expect

        with _noting(failures):
            mismatch, lines = expect(execution, key, golden, options)
            if mismatch:
                maps[mismatch] = lines
            else:
                matches += lines
    findings = [*findings_of(execution), *sorted(maps, key=lambda mismatch: mismatch.step)]
    if options.json:
        printed = [text for _, text in execution.output]
        report.print_json(
            execution.position, findings, execution.assumptions, completed=execution.completed, output=printed
        )
    else:
        _print_summary(execution, findings, maps)
        for match in matches:
            print(printable(match))
        report.print_assumptions(execution.assumptions)
    if (saves or goldens) and not execution.completed:
        print("ptodbg: nothing was saved or compared, since the run did not reach its end", file=sys.stderr)
    if options.trace:
        with _noting(failures):
            _save_trace(stepper, findings, options.trace)
    for failure in failures:
        print(printable(f"ptodbg: {failure}"), file=sys.stderr)
    return report.CANNOT_READ if failures else report.exit_status(findings, options.strict)


@contextmanager
def _noting(failures: list[str]) -> Iterator[None]:
    """One file that cannot be written or compared must not cost the others, nor the run's findings."""
    try:
        yield
    except UsageError as error:
        failures.append(str(error))


def _save_trace(stepper: Stepper, findings: list[Finding], path: Path) -> None:
    from ptodbg.replay.traces import save_trace

    execution = stepper.execution
    steps = [finding.step for finding in findings if finding.step and finding.severity == "error"]
    stepper.goto(min(steps, default=execution.position))
    save_trace(stepper, path)


def _print_summary(execution: Execution, findings: list[Finding], maps: dict[Finding, list[str]]) -> None:
    for _, text in execution.output:
        print(printable(text.removesuffix("\n")))
    for finding in findings:
        print(report.as_text(finding), *maps.get(finding, ()), sep="\n")
    steps = execution.position
    ending = (
        f"Ended after {report.counted(steps, 'step')}" if execution.completed else f"Stopped at step {steps}"
    )
    print(f"{ending}: {report.tally(findings)}.")
    with suppress(NoValueError):
        for output in launch.outputs(execution):
            print(printable(f"  {launch.summary(output)}"))
