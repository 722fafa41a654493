"""Shorthand for tests that run a few ops."""

import io
from pathlib import Path

import ptodbg
from ptodbg.program.findings import Finding
from ptodbg.terminal.repl import Repl
from ptodbg.terminal.theme import make_console


def tile(shape, *fields, loc="vec"):
    """`tile("8x16xf32", "valid=3x5")` is the type's text."""
    return f"!pto.tile_buf<{', '.join([loc, shape, *fields])}>"


def dps(name, ins, outs, attributes=""):
    """`dps("tadd", {"a": T, "b": T}, {"dst": T})` is the op's text."""

    def group(operands):
        return f"{', '.join(f'%{name}' for name in operands)} : {', '.join(operands.values())}"

    return f"pto.{name} ins({group(ins)}) outs({group(outs)}) {attributes}\n"


def attempt(text, target="a5", blocks=1, **args):
    """Runs as far as the program goes. In a snippet, the free names are the arguments."""
    debugger = ptodbg.loads(text, args=args, target=target, blocks=blocks)
    while not debugger.finished:
        debugger.run()
    return debugger


def run(text, target="a5", blocks=1, **args):
    """Runs a program that must give no finding."""
    debugger = attempt(text, target, blocks, **args)
    assert debugger.findings == []
    return debugger


def only_finding(text, target="a5", blocks=1, **args) -> Finding:
    (finding,) = attempt(text, target, blocks, **args).findings
    return finding


def valid_part(value):
    """A tile's valid region, all of which must be defined."""
    rows, cols = value.valid.any(1).sum(), value.valid.any(0).sum()
    assert value.defined[:rows, :cols].all()
    return value.array[:rows, :cols]


EXAMPLES = Path(ptodbg.__file__).parent / "examples"


def example(name):
    (file,) = (each for each in EXAMPLES.iterdir() if each.stem == name)
    return file


def kinds(debugger):
    return [finding.kind for finding in debugger.findings]


def line_of(text, words):
    return next(
        number for number, line in enumerate(text.splitlines(), 1) if words in line and "//" not in line
    )


def script(path_or_text, *commands, width=80, height=24, **options):
    """What the REPL prints for the last command."""
    load = ptodbg.loads if isinstance(path_or_text, str) else ptodbg.load
    console = make_console(io.StringIO(), width)
    console.height = height
    repl = Repl(load(path_or_text, **options)._stepper, console)
    for command in commands:
        console.file = io.StringIO()
        repl.execute(command)
        output = console.file.getvalue()
        assert "ptodbg failed" not in " ".join(output.split()), (command, output)
    return "\n".join(line.rstrip() for line in output.splitlines())
