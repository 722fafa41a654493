"""From a program's text and the user's choices to a machine that is ready for its first step."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any, Literal, TypeVar

from ptodbg.frontend.mlir.modules import read_mlir
from ptodbg.isa.define.assembler import Linker
from ptodbg.launch import supplied
from ptodbg.launch.arguments import Argument, Request, make_argument
from ptodbg.launch.bundles import read_bundle
from ptodbg.launch.entry import choose_entry, cores_for, target_of
from ptodbg.launch.integers import plausible_integers
from ptodbg.launch.runtime import runtime_filling
from ptodbg.machine.code import Frame, Routine
from ptodbg.machine.core import Core
from ptodbg.machine.machine import Machine
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import Finding, ReadError, UsageError, did_you_mean
from ptodbg.program.ops import Function, Program, Variable
from ptodbg.program.source import Source
from ptodbg.program.traits import Trait, Use

T = TypeVar("T")
MAX_BLOCKS = 4096
MAX_SOURCE_BYTES = 256 << 20
MLIR_SUFFIXES = (".pto", ".mlir")
CPP_SUFFIXES = (".asc", ".cpp", ".cc", ".cce", ".h", ".hpp")


@dataclass(frozen=True)
class LaunchOptions:
    """The user's choices. A key is a parameter's position or name."""

    args: Mapping[Any, Any] = field(default_factory=dict)
    shapes: Mapping[Any, tuple[int, ...]] = field(default_factory=dict)
    entry: str | None = None
    target: str | None = None
    blocks: int = 1
    seed: int = 0
    sync: Literal["auto", "manual"] = "auto"
    defines: Mapping[str, str] = field(default_factory=dict)
    grid: tuple[int, ...] | None = None
    pass_name: str | None = None
    includes: tuple[str, ...] = ()
    """Folders to search for C++ headers."""
    headers: Mapping[str, str] | None = None
    """A trace's own copies of the headers, which then stand in for the file system."""
    history_mb: int = 512
    max_steps: int = 100_000_000
    bundle: str | os.PathLike[str] | None = None
    """Inputs under their parameters' names, in one file or folder. `args` override them."""

    def __post_init__(self) -> None:
        if self.grid is not None:
            if not 1 <= len(self.grid) <= 3 or min(self.grid) < 1:
                raise UsageError(f"a grid has one to three positive sizes, unlike {self.grid}")
            if self.blocks not in (1, prod(self.grid)):
                raise UsageError(f"the grid has {prod(self.grid)} blocks, not {self.blocks}")
            object.__setattr__(self, "blocks", prod(self.grid))
        if not 1 <= self.blocks <= MAX_BLOCKS:
            raise UsageError(f"the number of blocks must be from 1 to {MAX_BLOCKS}, not {self.blocks}")
        if min(self.history_mb, self.max_steps) < 1:
            raise UsageError("the history's size and the limit on steps must be positive")
        if self.seed < 0:
            raise UsageError(f"the seed must not be negative, as {self.seed} is")
        if self.sync not in ("auto", "manual"):
            raise UsageError(f"sync must be auto or manual, not {self.sync!r}")

    @cached_property
    def inputs(self) -> dict[str, supplied.Supplied]:
        return {canonical_key(key): supplied.interpret(str(key), value) for key, value in self.args.items()}

    @cached_property
    def _bundled(self) -> dict[str, Any]:
        return (
            {canonical_key(key): value for key, value in read_bundle(Path(self.bundle)).items()}
            if self.bundle
            else {}
        )

    @property
    def files(self) -> list[object]:
        """Among them, every file that an input comes from."""
        return [*self.args.values(), *self._bundled.values()]

    def input_for(self, name: str, position: int) -> supplied.Supplied | None:
        given = _look_up(self.inputs, name, position)
        if given is None and (bundled := _look_up(self._bundled, name, position)) is not None:
            given = self.inputs[str(position)] = supplied.interpret(name, bundled)
        return given

    def shape_for(self, name: str, position: int) -> tuple[int, ...] | None:
        return _look_up(
            {canonical_key(key): tuple(shape) for key, shape in self.shapes.items()}, name, position
        )

    def hint(self, name: str, position: int) -> tuple[tuple[int, ...] | None, Element | None]:
        shape, element = supplied.describe(self.input_for(name, position))
        return self.shape_for(name, position) or shape, element


def canonical_key(key: Any) -> str:
    """`3` is a position, and `%3` a name."""
    return str(key) if str(key).isdecimal() or str(key).startswith("%") else f"%{key}"


def _look_up(table: Mapping[str, T], name: str, position: int) -> T | None:
    name = f"%{name.removeprefix('%')}"
    if name in table and str(position) in table:
        raise UsageError(f"{name} is given twice: by its name, and by its position {position}")
    return table.get(name, table.get(str(position)))


def read_source(path: str | Path) -> Source:
    try:
        if Path(path).stat().st_size > MAX_SOURCE_BYTES:
            raise UsageError(f"{path} is larger than {MAX_SOURCE_BYTES >> 20} MB, which is ptodbg's limit")
        # A log that was saved from a terminal has its colours in it.
        return Source(str(path), re.sub(r"\x1b\[[\d;]*m", "", Path(path).read_text("utf-8-sig")))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise UsageError(f"cannot read {path}: it is not UTF-8 text (see byte {error.start})") from None


def is_cpp(source: Source) -> bool:
    """By the file's name, or for pasted text, by whether it has none of MLIR's `%names`."""
    suffix = Path(source.name).suffix.lower()
    if suffix in CPP_SUFFIXES + MLIR_SUFFIXES:
        return suffix in CPP_SUFFIXES
    code = re.sub(r'//.*|"[^"\n]*"', "", source.text) if ";" in source.text else ""
    return ";" in code and not re.search(r"(^|[(,=\[]|\.\w+ )\s*%\w|func\.func", code, re.MULTILINE)


def read_program(source: Source, launch: LaunchOptions, every_entry: bool = False) -> Program:
    """A C++ program has only the entry, unless `every_entry` is asked for."""
    if not is_cpp(source):
        return read_mlir(source, launch.hint, launch.pass_name)
    from ptodbg.frontend.cpp.reader import Options, read_cpp

    options = Options(
        launch.entry, launch.target or "a5", launch.defines, launch.includes, launch.headers, launch.hint
    )
    return read_cpp(source, options, every_entry)


def check(source: Source, target: str | None = None, **options: Any) -> list[Finding]:
    """What is wrong with any of the program's functions, without running it."""
    program = read_program(source, LaunchOptions(target=target, **options), every_entry=True)
    linkers: dict[str, Linker] = {}
    for function in program.functions:
        if function.blocks:
            its_target = target_of(function, target)
            linkers.setdefault(its_target.name, Linker(program, its_target)).routine(function)
    return sorted((f for linker in linkers.values() for f in linker.findings), key=lambda f: f.line)


class Launched:
    def __init__(self, source: Source, launch: LaunchOptions) -> None:
        self.program = read_program(source, launch)
        self.entry = choose_entry(self.program, None if is_cpp(source) else launch.entry)
        self.linker = Linker(self.program, target_of(self.entry[0], launch.target))
        self.machine = Machine(self.linker.target, launch.blocks, launch.defines, launch.max_steps)
        self.arguments: list[Argument] = []
        self._argument_of: dict[Variable, Argument] = {}
        for function in self.entry:
            self._bind_parameters(self.linker.routine(function), launch)
        self._reject_unknown_keys([*launch.args, *launch.shapes])
        if launch.bundle and len(launch.inputs) == len(launch.args):
            names = ", ".join(argument.variable.name.removeprefix("%") for argument in self.arguments)
            raise UsageError(
                f"nothing in {launch.bundle} is named after a parameter ({names}) or its position"
            )

    def start(self) -> None:
        machine, block = self.machine, cores_for(self.program, self.entry, self.machine.target)
        frames = []
        for number in range(machine.blocks):
            for kind, subblock, function in block:
                core = Core(machine, kind, number, subblock)
                names = [f"block {number}"] * (machine.blocks > 1)
                names += ["cube" if kind == "cube" else f"vector {subblock}"] * (len(block) > 1)
                core.name = " ".join(names) or "the core"
                frames.append((core, self._frame(core, function)))
        machine.start(frames)

    def _frame(self, core: Core, function: Function) -> Frame:
        frame = Frame(self.linker.routine(function))
        for parameter in function.parameters:
            frame.values[parameter.slot] = self._argument_of[parameter].value_on(core)
        return frame

    def _bind_parameters(self, routine: Routine, launch: LaunchOptions) -> None:
        """The two halves of a pair share the arguments that both take."""
        function, earlier = routine.function, list(self.arguments)
        plausible = plausible_integers([self.linker.routine(each) for each in self.entry])
        for position, parameter in enumerate(function.parameters):
            twin = next((a for a in earlier if a.position == position), None)
            if twin and twin.variable.type == parameter.type and twin.origin != "runtime":
                self._argument_of[parameter] = twin
                continue
            given, shape = (
                launch.input_for(parameter.name, position),
                launch.shape_for(parameter.name, position),
            )
            request = Request(position, parameter, given, shape, launch.seed, is_snippet=function.is_snippet)
            x, y, z = [*(launch.grid or (launch.blocks,)), 1, 1][:3]
            request.filling = runtime_filling(function, position, (x, y, z)) if given is None else None
            request.plausible = plausible.get(position, 1)
            request.is_only_written = function.is_snippet and not _is_read_first(routine, parameter)
            argument = self._argument_of[parameter] = make_argument(request)
            self.arguments.append(argument)
            if given is not None and argument.value is None:
                message = f"{parameter.name} is a {parameter.type}, for which ptodbg takes no input"
                raise ReadError(message, function.span, kind="unsupported")

    def _reject_unknown_keys(self, keys: Iterable[Any]) -> None:
        names = [variable.name for variable in self._argument_of]
        for key in map(canonical_key, keys):
            if (
                key not in names
                and key[1:] not in names
                and key not in [str(argument.position) for argument in self.arguments]
            ):
                hint = did_you_mean(key, names) or f"It takes {', '.join(dict.fromkeys(names)) or 'nothing'}."
                raise UsageError(f"the program has no input {key}. {hint}")


def _is_read_first(routine: Routine, variable: Variable) -> bool:
    for instruction in routine.code:
        if (
            Trait.REDESCRIBES not in instruction.traits
            and variable in instruction.op.operands + instruction.op.results
        ):
            roles = [role for role, operand in instruction.roles.items() if operand is variable]
            return not roles or not all(
                role in instruction.overwritten or instruction.has_use(role, Use.SCRATCH) for role in roles
            )
    return True
