"""The options that say what to run, which every subcommand that runs a program shares."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from pathlib import Path
from typing import Any

from ptodbg.launch.inputs import canonical_key
from ptodbg.launch.options import LaunchOptions
from ptodbg.machine.targets import TARGETS
from ptodbg.program.findings import UsageError
from ptodbg.program.source import Source
from ptodbg.replay.collector import paused_collector
from ptodbg.replay.execution import Execution
from ptodbg.replay.opening import example, examples, is_trace, open_file
from ptodbg.replay.stepper import Stepper

TARGET_OPTION: dict[str, Any] = {"choices": list(TARGETS), "help": "by default the program's own, else a5"}


def add_program_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "program", nargs="?", metavar="PROGRAM", help="a file of PTO, HIVM or Ascend C, or a .ptotrace"
    )
    parser.add_argument("--example", metavar="NAME", help=f"a bundled program: {', '.join(examples())}")
    parser.add_argument("-c", dest="text", metavar="TEXT", help="a program or a few ops, pasted")
    add_source_option(parser)
    add_launch_options(parser)


def add_source_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--source-dir",
        action="append",
        default=[],
        metavar="FOLDER",
        help="where the Python that was compiled is now",
    )


def add_launch_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("launch", "KEY is a position (0) or a name (src, %src).")
    group.add_argument("--entry", metavar="NAME", help="the function to run")
    group.add_argument("--target", **TARGET_OPTION)
    group.add_argument("--blocks", type=int, metavar="N", help="how many blocks to launch")
    group.add_argument("--grid", metavar="X,Y,Z", help="a Triton or SIMT kernel's grid of blocks")
    group.add_argument("--threads", metavar="X,Y,Z", help="the threads of each block of a SIMT kernel")
    group.add_argument("--dynamic-ub", type=int, metavar="BYTES", help="the dynamic UB of a SIMT kernel")
    group.add_argument(
        "--pass",
        dest="passes",
        action="append",
        default=[],
        metavar="NAME",
        help="which dump of a compiler's log to take: a pass, or the number of a section",
    )
    group.add_argument(
        "--arg",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="an input: a number, true, false, inf, nan, zeros, ones, arange, [1,2,3], a .npy or a raw .bin; "
        "for a struct, JSON or a .json, or one field as in tiling.count=1500",
    )
    group.add_argument(
        "--shape",
        action="append",
        default=[],
        metavar="KEY=2x3",
        help="an input's shape, which may end in its element type: 2x3xbf16",
    )
    group.add_argument("--seed", type=int, default=0, metavar="N", help="for the inputs that are not given")
    group.add_argument(
        "--sync",
        choices=("auto", "manual"),
        default="auto",
        help="manual: check the order of pipes even in a function that has no flags",
    )
    group.add_argument(
        "--inputs", metavar="PATH", help="an .npz or .pt, or a folder of files named after the parameters"
    )
    group.add_argument(
        "--max-steps", type=int, default=LaunchOptions.max_steps, metavar="N", help="where a run is given up"
    )
    group.add_argument(
        "--history-mb", type=int, default=LaunchOptions.history_mb, metavar="N", help="memory for going back"
    )
    add_preprocessor_options(parser)


def add_preprocessor_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("C++")
    group.add_argument("-D", dest="define", action="append", default=[], metavar="NAME=VALUE", help="a macro")
    group.add_argument(
        "-I", dest="include", action="append", default=[], metavar="FOLDER", help="where headers are"
    )


def preprocessor_options(options: Namespace) -> dict[str, Any]:
    parts = [word.partition("=") for word in options.define]
    return {
        "defines": {name: value if equals else "1" for name, equals, value in parts},
        "includes": tuple(options.include),
    }


def _tolerance(text: str) -> float:
    if not 0 <= float(text) < float("inf"):
        raise ArgumentTypeError(f"expected a finite number, 0 or more, but found {text}")
    return float(text)


def add_tolerance_options(parser: ArgumentParser, default: str) -> None:
    parser.add_argument("--rtol", type=_tolerance, metavar="X", help=f"relative tolerance; {default}")
    parser.add_argument("--atol", type=_tolerance, metavar="X", help=f"absolute tolerance; {default}")


def pairs(option: str, words: list[str]) -> list[tuple[str, str]]:
    for word in words:
        if not re.match(r"[^=]+=.", word):
            raise UsageError(f"{option} takes KEY=VALUE, not {word!r}")
    return [(key.strip(), value) for key, _, value in (word.partition("=") for word in words)]


def launch_from(options: Namespace) -> LaunchOptions:
    args = pairs("--arg", options.arg)
    counts = Counter(canonical_key(key) for key, _ in args)
    if twice := [key for key, count in counts.items() if count > 1]:
        raise UsageError(f"--arg gives {twice[0]} twice")
    return LaunchOptions(
        args=dict(args),
        bundle=options.inputs,
        shapes=dict(pairs("--shape", options.shape)),
        **preprocessor_options(options),
        grid=options.grid and _sizes("--grid", options.grid),
        threads=options.threads and _sizes("--threads", options.threads),
        dynamic_ub=options.dynamic_ub,
        pass_name=options.passes[-1] if options.passes else None,
        **{
            name: getattr(options, name)
            for name in ("entry", "target", "blocks", "seed", "sync", "max_steps", "history_mb")
        },
    )


def launch_words(options: Namespace) -> list[str]:
    """The command line that opens the same run."""
    add_program_options(parser := ArgumentParser())
    words = [options.program] if options.program else []
    for action in parser._actions:
        value = getattr(options, action.dest, action.default)
        if action.option_strings and value != action.default:
            words += [
                word
                for each in (value if isinstance(value, list) else [value])
                for word in (action.option_strings[0], str(each))
            ]
    return words


def _sizes(option: str, text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,12}([x×,] *\d{1,12})*", text):
        raise UsageError(f"{option} takes sizes such as 2x3 or 2,3, not {text!r}")
    return tuple(map(int, re.split("[x×,]", text)))


def open_program(options: Namespace) -> Stepper:
    stepper = _open(options)
    for folder in options.source_dir:
        stepper.execution.add_source_folder(folder)
    return stepper


def _open(options: Namespace) -> Stepper:
    if [options.program, options.example, options.text].count(None) != 2:
        raise UsageError("give one of PROGRAM, --example NAME and -c TEXT. Try `ptodbg --example trems`.")
    path, launch = Path(options.program or ""), launch_from(options)
    if is_trace(path):
        return open_file(path, launch)
    with paused_collector(for_good=True):
        if options.program is not None:
            return open_file(path, launch)
        source = example(options.example) if options.text is None else Source("<text>", options.text)
        return Stepper(Execution(source, launch))
