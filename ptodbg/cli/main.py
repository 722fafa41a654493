"""Choosing the subcommand, and turning what it raises into a message and a status."""

from __future__ import annotations

import io
import os
import sys
from argparse import Action, ArgumentParser, RawDescriptionHelpFormatter
from contextlib import suppress
from importlib import import_module
from typing import Any

from ptodbg.cli import report
from ptodbg.cli.parser import Parser
from ptodbg.program.findings import OUTPUT_FAILURES, Error, ReadError, UsageError, did_you_mean, owning_faults
from ptodbg.program.source import Source, Span
from ptodbg.replay.collector import paused_collector

_SUBCOMMANDS = {
    "run": "run to the end, and report findings and outputs",
    "check": "read and verify programs, without running them",
    "diff": "find the first place where two runs diverge",
    "bisect": "find the pass of a compiler's log that breaks the program",
    "export": "write an HTML page that steps through a run",
}
_EPILOG = """
@FILE stands for the options in that file.

exit status: 0 no error; 1 an error was found; 2 bad usage, or the program
cannot be read; 3 the program needs something that ptodbg lacks, or ptodbg failed."""


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"ptodbg {version('ptodbg')}")
        parser.exit()


def main(arguments: list[str] | None = None) -> int:
    try:
        try:
            return _carry_out(sys.argv[1:] if arguments is None else arguments)
        finally:
            sys.stdout.flush()
    except OSError as error:
        if error.errno not in OUTPUT_FAILURES:
            raise
        is_closed = isinstance(error, BrokenPipeError)
        if not is_closed:
            with suppress(OSError):
                print(f"ptodbg: cannot write the output: {error.strerror}", file=sys.stderr, flush=True)
        for stream in (sys.stdout, sys.stderr):  # Or Python would try again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return 141 if is_closed else report.CANNOT_READ


def _carry_out(arguments: list[str]) -> int:
    first = arguments[0] if arguments and not os.path.exists(arguments[0]) else ""
    if first == "help":
        arguments = [*arguments[1:2], "--help"]
    elif first.isalpha() and first not in _SUBCOMMANDS and (hint := did_you_mean(first, _SUBCOMMANDS)):
        return _refuse(UsageError(f"there is no command or file {first}. {hint}"), as_json=False)
    name = arguments[0] if arguments and arguments[0] in _SUBCOMMANDS else None
    with paused_collector(for_good=True):
        subcommand = import_module(f"ptodbg.cli.{name or 'debug'}")
    others = "".join(f"  ptodbg {each:<7} {text}\n" for each, text in _SUBCOMMANDS.items())
    parser = Parser(
        prog=f"ptodbg {name}" if name else "ptodbg",
        description=subcommand.__doc__,
        epilog=_EPILOG if name else f"other commands:\n{others}{_EPILOG}",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    subcommand.configure(parser)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    options = parser.parse(arguments[bool(name) :])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        with owning_faults(Span(Source(parser.prog, " "), 0, 0), "carrying out this command"):
            status: int = subcommand.main(options)
        return status
    except Error as error:
        return _refuse(error, getattr(options, "json", False))
    except KeyboardInterrupt:
        return 130


def _refuse(error: Error, as_json: bool) -> int:
    from ptodbg.views.source import printable

    findings = [error.finding] if isinstance(error, ReadError) else []
    if as_json:
        report.print_json(0, findings)
    print(report.as_text(findings[0]) if findings else printable(f"ptodbg: {error}"), file=sys.stderr)
    return report.exit_status(findings) or report.CANNOT_READ
