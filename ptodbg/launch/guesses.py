"""What ptodbg chose where neither the program nor the user said, each with how to say it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ptodbg.isa.define.assembler import Linker
from ptodbg.isa.define.placement import SIMT_ENTRY, callees, marked_target
from ptodbg.launch.arguments import Argument, Guess
from ptodbg.launch.options import LaunchOptions
from ptodbg.launch.runtime import takes_grid, takes_program_ids
from ptodbg.machine.core import Core
from ptodbg.machine.targets import TARGETS
from ptodbg.program.findings import Assumption, either
from ptodbg.program.ops import VECTOR_CORES, Function
from ptodbg.program.traits import Trait
from ptodbg.program.types import PointerType, ScalarType, format_shape

_MOST_NAMED = 6
_WORDS: dict[Guess, tuple[str, str]] = {
    "type": (
        "Types that the text leaves out come from the inputs, or by default: {}.",
        "Write them, or give --shape KEY=2x8xf16.",
    ),
    "raw": ("Raw bytes are read as the parameter's type: {}.", "--shape KEY=TYPE says what a file holds."),
    "likely size": ("Sizes written `?` follow the inputs given: {}.", "--shape KEY=2x3 says otherwise."),
    "default size": ("Sizes written `?` are taken as 16: {}.", "--shape KEY=2x3, or an array, gives them."),
    "whole tile": (
        "Valid sizes written `?` are taken as the whole tile's: {}.",
        "--shape KEY=2x3, or an array, gives them.",
    ),
    "endless": (
        "No size was given for {}, so only a view or a tensor on it bounds its accesses.",
        "--shape KEY=N, or an array, gives one.",
    ),
}


def guesses(
    linker: Linker,
    entry: list[Function],
    arguments: Sequence[Argument],
    cores: Sequence[Core],
    options: LaunchOptions,
) -> Iterator[Assumption]:
    yield from linker.program.assumptions
    if linker.program.dump and not options.pass_name:
        yield Assumption(f"This is the dump {linker.program.dump}.", "--pass picks another.")
    if not options.entry and (unused := _other_kernels(linker)):
        yield Assumption(
            f"The entry is taken to be {entry[0]}, not {_listed(unused, 'or')}.", "--entry picks another."
        )
    if not (options.target or marked_target(entry[0])):
        others = either(f"--target {name}" for name in TARGETS if name != linker.target.name)
        yield Assumption(
            f"The program names no target, so it runs on {linker.target}.", f"{others} says otherwise."
        )
    yield from guesses_about(arguments, options)
    if options.threads and SIMT_ENTRY not in entry[0].attributes:
        yield Assumption(
            "--threads has no effect, since the entry itself does nothing that only threads do.",
            "A function that it launches has the threads that its call gives.",
        )
    if options.first_release and takes_program_ids(entry[0]):
        yield Assumption(
            "The trace was recorded with the grid's sizes in place of the program ids, and is replayed so.",
            "Run the program again for the right ids.",
        )
    if takes_grid(entry[0]) and any(callable(argument.value) for argument in arguments):
        if options.grid is None:
            yield Assumption(
                f"The grid is taken as {options.blocks or 1},1,1.", "--grid X,Y,Z gives the kernel's own."
            )
    elif options.blocks is None and _tells_blocks_apart(linker, arguments):
        yield Assumption(
            "The kernel asks which block it is, and only one runs.", "--blocks N launches them all."
        )
    if [core.kind for core in cores[0].siblings] == ["cube", "vector"] and VECTOR_CORES not in entry[
        -1
    ].attributes:
        yield Assumption(
            "One vector core runs beside the cube, since nothing in the kernel tells the two apart.",
            "Split a pipe or ask for the sub-block, and both will.",
        )


def guesses_about(arguments: Sequence[Argument], options: LaunchOptions) -> Iterator[Assumption]:
    if generated := [_with_value(argument) for argument in arguments if argument.origin == "generated"]:
        names = ", ".join(dict.fromkeys(generated))
        yield Assumption(f"Generated from seed {options.seed}: {names}.", "--arg gives your own.")
    for guess, (what, fix) in _WORDS.items():
        if guessed := [_as_guessed(argument, guess) for argument in arguments if guess in argument.guesses]:
            yield Assumption(what.format(_listed(guessed)), fix)
    for argument in arguments:
        yield from argument.assumptions


def _listed(names: Sequence[object], conjunction: str = "and") -> str:
    more = [f"{len(names) - _MOST_NAMED} more"] if len(names) > _MOST_NAMED else []
    return either([*names[:_MOST_NAMED], *more], conjunction)


def _other_kernels(linker: Linker) -> list[Function]:
    """Those that could have been meant: public, for the device, and called by nothing."""
    program = linker.program
    others = [f for f in program.functions if f.blocks and f not in linker.routines and not f.is_private]
    called = {callee for function in others for callee in callees(program, function)}
    return [f for f in others if f not in called and f.attributes.get("hacc.function_kind") != "HOST"]


def _as_guessed(argument: Argument, guess: Guess) -> str:
    name, type, value = argument.variable.name, argument.variable.type, argument.value
    if guess == "endless":
        return name
    element = getattr(type, "element", type)
    if guess == "raw" or isinstance(type, ScalarType | PointerType):
        return f"{name} as {element}"
    shape = format_shape(getattr(value, "valid", None) or value.shape)
    return f"{name} as {shape} {element}" if guess == "type" else f"{name} as {shape}"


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
