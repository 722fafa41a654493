"""`ptodbg check`: read and verify programs, without running them."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ptodbg.cli import report
from ptodbg.cli.options import TARGET_OPTION, add_preprocessor_options, preprocessor_options
from ptodbg.launch.folders import is_build
from ptodbg.launch.sources import MLIR_SUFFIXES, check, read_source
from ptodbg.program.findings import Finding, ReadError, UsageError
from ptodbg.replay.collector import paused_collector
from ptodbg.views.source import printable

_SUFFIXES = (*MLIR_SUFFIXES, ".asc")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files, or folders to search")
    parser.add_argument("--entry", metavar="NAME", help="in C++, the one function or instance to check")
    parser.add_argument("--target", **TARGET_OPTION)
    add_preprocessor_options(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object, and nothing else")


def main(options: Namespace) -> int:
    files = [file for path in options.paths for file in _programs_in(path)]
    findings: list[Finding] = []
    unreadable = 0
    for file in files:
        try:
            with paused_collector():
                given = preprocessor_options(options)
                found = check(read_source(file), options.target, entry=options.entry, **given)
        except ReadError as error:
            found = [error.finding]
        except UsageError as error:
            print(printable(f"ptodbg: {error}"), file=sys.stderr)
            unreadable, found = unreadable + 1, []
        findings += found
        for finding in () if options.json else found:
            print(report.as_text(finding))
    if options.json:
        report.print_json(0, findings)
    elif count := len(files) - unreadable:
        print(f"Checked {report.counted(count, 'file')}: {report.tally(findings)}.")
    return report.CANNOT_READ if unreadable else report.exit_status(findings)


def _programs_in(path: Path) -> list[Path]:
    if not path.is_dir() or is_build(path):
        return [path]
    builds = [each.parent for each in path.rglob("orchestration") if each.is_dir()]
    files = [file for file in path.rglob("*") if file.suffix in _SUFFIXES and file.is_file()]
    if found := builds + [file for file in files if not any(map(file.is_relative_to, builds))]:
        return sorted(found)
    raise UsageError(f"{path} has no {' or '.join(_SUFFIXES)} file")
