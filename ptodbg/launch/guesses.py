"""What ptodbg chose where neither the program nor the user said, each with how to say it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ptodbg.isa.define.assembler import Linker
from ptodbg.isa.define.placement import marked_target
from ptodbg.launch.arguments import Argument
from ptodbg.launch.options import LaunchOptions
from ptodbg.machine.core import Core
from ptodbg.machine.targets import TARGETS
from ptodbg.program.findings import Assumption, either
from ptodbg.program.ops import Function
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType


def guesses(
    linker: Linker,
    entry: Function,
    arguments: Sequence[Argument],
    cores: Sequence[Core],
    options: LaunchOptions,
) -> Iterator[Assumption]:
    if linker.program.dump and not options.pass_name:
        yield Assumption(f"This is the dump {linker.program.dump}.", "--pass picks another.")
    if not (options.target or marked_target(entry)):
        others = either(f"--target {name}" for name in TARGETS if name != linker.target.name)
        yield Assumption(
            f"The program names no target, so it runs on {linker.target}.", f"{others} says otherwise."
        )
    if generated := [_with_value(argument) for argument in arguments if argument.origin == "generated"]:
        names = ", ".join(dict.fromkeys(generated))
        yield Assumption(f"Generated from seed {options.seed}: {names}.", "--arg gives your own.")
    if options.blocks is None and _tells_blocks_apart(linker, arguments):
        yield Assumption(
            "The kernel asks which block it is, and only one runs.", "--blocks N launches them all."
        )
    if [core.kind for core in cores[0].siblings] == ["cube", "vector"]:
        yield Assumption(
            "One vector core runs beside the cube, since nothing in the kernel tells the two apart.",
            "Split a pipe or ask for the sub-block, and both will.",
        )


def _with_value(argument: Argument) -> str:
    variable = argument.variable
    if not isinstance(variable.type, ScalarType) or variable.type.element.kind == "complex":
        return variable.name
    return f"{variable.name} = {float(argument.value):g}"


def _tells_blocks_apart(linker: Linker, arguments: Sequence[Argument]) -> bool:
    code = (instruction for routine in linker.routines.values() for instruction in routine.code)
    return any(callable(a.value) for a in arguments) or any(
        Trait.KNOWS_BLOCKS in each.traits for each in code
    )
