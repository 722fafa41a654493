"""Step through a Huawei Ascend kernel, forwards and back, on a model of the chip."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from ptodbg.cli import report
from ptodbg.cli.options import add_program_options, add_tolerance_options, open_program, pairs
from ptodbg.explain.blame import findings_of
from ptodbg.explain.comparing import Tolerance
from ptodbg.launch.supplied import interpret
from ptodbg.terminal.repl import Repl


def configure(parser: ArgumentParser) -> None:
    add_program_options(parser)
    parser.add_argument(
        "-x", dest="commands", action="append", default=[], metavar="COMMAND", help="a command to run first"
    )
    parser.add_argument(
        "--expect", action="append", default=[], metavar="KEY=FILE", help="compare at the end, and in `why`"
    )
    add_tolerance_options(parser, "by default by the type, and by the size of what is expected")


def main(options: Namespace) -> int:
    repl = Repl(open_program(options))
    for key, file in pairs("--expect", options.expect):
        repl.context.execution.require_key(key)
        repl.context.goldens.by_key[key] = interpret(key, file), Tolerance(options.rtol, options.atol)
    repl.greet()
    repl.run_script(options.commands)
    if sys.stdin.isatty():
        repl.run_interactively()
    else:
        repl.run_script(line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer)
        if repl.had_failure:
            return report.UNSUPPORTED
        if repl.had_mistake:
            return report.CANNOT_READ
    execution = repl.context.execution
    is_wrong = execution.completed and any(
        each.mismatch for each in repl.context.goldens.comparisons(execution)
    )
    return report.exit_status(findings_of(execution)) or (report.FOUND_ERROR if is_wrong else report.OK)
