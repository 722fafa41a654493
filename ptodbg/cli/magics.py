"""`%%pto`, `%%hivm` and `%%ascendc`: a program in a cell, with the notebook's variables as its inputs."""

from __future__ import annotations

import shlex
from dataclasses import replace
from numbers import Number
from typing import Any, NoReturn

from ptodbg.api import Debugger
from ptodbg.cli.options import add_launch_options, launch_from
from ptodbg.cli.parser import Parser
from ptodbg.launch.entry import choose_entry
from ptodbg.launch.inputs import Inputs
from ptodbg.launch.sources import read_program
from ptodbg.program.findings import Error, UsageError
from ptodbg.program.source import Source
from ptodbg.replay.execution import Execution
from ptodbg.replay.stepper import Stepper

_SUFFIXES = {"pto": ".pto", "hivm": ".mlir", "ascendc": ".asc"}


class _Parser(Parser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def debugger_for_cell(magic: str, line: str, cell: str, variables: dict[str, Any]) -> tuple[str, Debugger]:
    """The name to give the debugger, and the debugger. A name such as `%src` takes the variable `src`."""
    parser = _Parser(prog=f"%%{magic}", add_help=False)
    parser.add_argument("name", nargs="?", default="dbg")
    parser.add_argument("--run", action="store_true")
    add_launch_options(parser)
    options = parser.parse(shlex.split(line))
    source, launch = Source(f"cell{_SUFFIXES[magic]}", cell), launch_from(options)
    args = {key: variables.get(value, value) for key, value in launch.args.items()}
    program = read_program(source, launch, Inputs(replace(launch, args=args)))
    for function in choose_entry(program, None if magic == "ascendc" else launch.entry):
        for position, parameter in enumerate(function.parameters):
            name = parameter.name.removeprefix("%")
            value = variables.get(name)
            is_input = isinstance(value, Number | list) or hasattr(value, "__array__")
            if is_input and not {name, f"%{name}", str(position)} & args.keys():
                args[f"%{name}"] = value
    stepper = Stepper(Execution(source, replace(launch, args=args)))
    debugger = Debugger(stepper)
    if options.run:
        stepper.execution.advance()
    return options.name, debugger


def register(shell: Any) -> None:
    from IPython.core.error import UsageError as MagicError

    def define(magic: str) -> None:
        def run_cell(line: str, cell: str) -> Debugger:
            try:
                name, shell.user_ns[name] = debugger_for_cell(magic, line, cell, shell.user_ns)
            except (Error, ValueError) as error:
                raise MagicError(str(error)) from None
            return shell.user_ns[name]  # type: ignore[no-any-return]

        run_cell.__doc__ = (
            f"%%{magic} [NAME] [--run] [launch options]: opens the cell's program as NAME, or `dbg`."
        )
        shell.register_magic_function(run_cell, "cell", magic)

    for magic in _SUFFIXES:
        define(magic)
