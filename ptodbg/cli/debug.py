"""Step through a Huawei Ascend kernel, forwards and back, on a model of the chip."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from ptodbg.cli import report
from ptodbg.cli.options import add_program_options, open_program
from ptodbg.explain.blame import findings_of
from ptodbg.terminal.repl import Repl


def configure(parser: ArgumentParser) -> None:
    add_program_options(parser)
    parser.add_argument(
        "-x", dest="commands", action="append", default=[], metavar="COMMAND", help="a command to run first"
    )


def main(options: Namespace) -> int:
    repl = Repl(stepper := open_program(options))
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
    return report.exit_status(findings_of(stepper.execution))
