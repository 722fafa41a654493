"""From a build folder to a device whose host core is ready to run the orchestration."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ptodbg.frontend.cpp.reader import Options, read_cpp
from ptodbg.frontend.mlir.modules import read_mlir
from ptodbg.isa.define.assembler import Linker
from ptodbg.isa.define.placement import core_kind, marked_target
from ptodbg.isa.host import INCLUDE_FOLDER
from ptodbg.isa.host.arguments import EntryArguments
from ptodbg.isa.host.payloads import Parameters, lay_out, payload_of
from ptodbg.isa.host.tensors import ELEMENTS, MAX_RANK
from ptodbg.launch.arguments import Argument, Request, make_argument
from ptodbg.launch.entry import target_named
from ptodbg.launch.folders import (
    CONFIG,
    Build,
    Kernel,
    Parameter,
    entry_of,
    kernels_of,
    parameters_of,
    platform_of,
)
from ptodbg.launch.guesses import guesses_about
from ptodbg.launch.inputs import Inputs
from ptodbg.launch.options import LaunchOptions
from ptodbg.machine.code import Frame, Routine
from ptodbg.machine.core import Core, CoreKind
from ptodbg.machine.device import Device
from ptodbg.machine.targets import A5, TARGETS, Target
from ptodbg.machine.tasks import Host, KernelIds, Task
from ptodbg.numerics import elements
from ptodbg.program.findings import Assumption, Fault, Finding, UsageError
from ptodbg.program.ops import Function, Program
from ptodbg.program.source import Source
from ptodbg.program.types import ScalarType, Space, ViewType

_KINDS: dict[str, CoreKind] = {"aic": "cube", "aiv": "vector"}
_STORING_PIPES = {"aic": "PIPE_FIX", "aiv": "PIPE_MTE3"}
_SEATS: tuple[tuple[CoreKind, int], ...] = (("cube", 0), ("vector", 0), ("vector", 1))


class Linked:
    """The orchestration and its kernels, each read and bound once. `linker` knows them all."""

    def __init__(self, build: Build, options: LaunchOptions) -> None:
        self._build, self._options = build, options
        self._named = kernels_of(build)
        paths = dict.fromkeys(kernel.path for kernel in self._named.values() if kernel.path.endswith(".pto"))
        programs = {path: read_mlir(build.files[path], Inputs().hint, None) for path in paths}
        self.assumptions: list[Assumption] = []
        if paths and CONFIG in build.files:
            what = "Kernels run from their .pto, and not from the C++ that PTOAS made of it."
            self.assumptions.append(Assumption(what, "Remove a kernel's .pto to run its C++."))
        self.target = self._choose_target([f for program in programs.values() for f in program.functions])
        program = self._read_cpp("", build, options.entry or entry_of(build))
        self.linker, self.entry = Linker(program, self.target), program.functions[0]
        self._linkers: dict[str | Kernel, Linker] = {
            path: self._join(each) for path, each in programs.items()
        }
        self._routines = {id: self._routine(kernel) for id, kernel in self._named.items() if kernel.path}
        self._parameters = {r: Parameters(r) for r in self._routines.values() if not r.code[0].op.statement}

    @property
    def findings(self) -> list[Finding]:
        self.linker.routine(self.entry)
        lacking = [_lack_of(kernel) for kernel in self._named.values() if not kernel.path]
        return self.linker.findings + [Finding(f.kind, "error", f.message, self.entry.span) for f in lacking]

    def _choose_target(self, functions: list[Function]) -> Target:
        if self._options.target:
            return target_named(self._options.target)
        marked = next(filter(None, map(marked_target, functions)), None)
        if target := marked or TARGETS.get(platform_of(self._build) or ""):
            return target
        self.assumptions.append(
            Assumption(f"The folder names no target, so it runs on {A5}.", "--target a2a3 says otherwise.")
        )
        return A5

    def _read_cpp(self, path: str, source: Source, entry: str, kind: str = "aiv") -> Program:
        options, headers = self._options, self._build.headers
        kept = None if options.headers is None else headers.get(path, {})
        folders = (*options.includes, str(INCLUDE_FOLDER))
        defines = {"__STORING_PIPE": _STORING_PIPES.get(kind, "PIPE_MTE3"), **options.defines}
        program = read_cpp(source, Options(entry, self.target.name, defines, folders, kept))
        headers[path] = {header.name: header.text for header in program.headers}
        self.assumptions += program.assumptions
        return program

    def _join(self, program: Program) -> Linker:
        """Each file has its own symbols."""
        linker, whole = Linker(program, self.target), self.linker
        linker.routines, linker.findings, linker.precedents = whole.routines, whole.findings, whole.precedents
        whole.program.functions += program.functions
        whole.program.headers += [program.source, *program.headers]
        return linker

    def _routine(self, kernel: Kernel) -> Routine:
        key = kernel.path if kernel.path.endswith(".pto") else kernel  # One file of C++ may make several.
        if key not in self._linkers:
            program = self._read_cpp(kernel.path, self._build.files[kernel.path], "kernel_entry", kernel.kind)
            for function in program.functions:
                function.name = kernel.name
            self._linkers[key] = self._join(program)
        linker = self._linkers[key]
        functions = linker.program.functions
        if not (named := [f for f in functions if f.name == kernel.name and f.blocks] or functions):
            raise UsageError(f"{linker.program.source.name} does not define {kernel.name}")
        return linker.routine(max(named, key=lambda each: core_kind(each) == _KINDS.get(kernel.kind)))

    def dispatch(self, task: Task, ids: KernelIds) -> None:
        seats = [
            (kind, subblock, self._kernel(id, kind))
            for (kind, subblock), id in zip(_SEATS, ids, strict=True)
            if id is not None
        ]
        task.functions = [routine.function for _, _, routine in seats]
        task.name = _name_of(task.functions) if seats else task.name
        if task.is_skipped:
            return
        halves = [self._parameters[routine] for _, _, routine in seats if routine in self._parameters]
        values = {routine: self._values(routine, task, halves) for _, _, routine in seats}
        for block in range(task.blocks):
            sibling = None
            for kind, subblock, routine in seats:
                names = [str(task), *([f"block {block}"] if task.blocks > 1 else [])]
                names += ["cube" if kind == "cube" else f"vector {subblock}"] if seats[1:] else []
                first_frame = partial(_first_frame, routine, values[routine])
                sibling = Core(task, " ".join(names), kind, block, subblock, first_frame, sibling)
        if values.keys() - self._parameters.keys():
            lay_out(task)

    def _kernel(self, id: int, kind: CoreKind) -> Routine:
        if id not in self._named:
            message = f"nothing in the folder says which kernel has the id {id}"
            raise Fault("unsupported", message, "List it in kernel_config.py.")
        kernel = self._named[id]
        if id not in self._routines:
            raise _lack_of(kernel)
        routine = self._routines[id]
        if {_KINDS.get(kernel.kind), core_kind(routine.function)} - {kind, "any"}:
            raise Fault(
                "constraint", f"{kernel.name} is submitted to a {kind} core, and is not built for one"
            )
        return routine

    def _values(self, routine: Routine, task: Task, halves: list[Parameters]) -> Callable[[Core], list[Any]]:
        if routine in self._parameters:
            return self._parameters[routine].values(task, halves)
        return lambda core: [payload_of(task, core)]


def _lack_of(kernel: Kernel) -> Fault:
    return Fault("unsupported", f"the folder has neither a .pto nor a .cpp of the kernel {kernel.name}")


def _name_of(functions: list[Function]) -> str:
    """The halves of a mixed kernel have one between them."""
    names = list(dict.fromkeys(function.name for function in functions))
    stems = {name.removesuffix("_aic").removesuffix("_aiv") for name in names}
    return stems.pop() if names[1:] and len(stems) == 1 else " + ".join(names)


def _first_frame(routine: Routine, values: Callable[[Core], list[Any]], core: Core) -> Frame:
    frame = Frame(routine)
    for parameter, value in zip(routine.function.parameters, values(core), strict=False):
        frame.values[parameter.slot] = value
    return frame


def start_host(build: Build, options: LaunchOptions, inputs: Inputs) -> tuple[Linked, list[Argument], Device]:
    if options.grid or options.threads or options.dynamic_ub is not None or options.pass_name:
        raise UsageError(
            "a build folder's orchestration makes its launches: "
            "drop --grid, --threads, --dynamic-ub and --pass"
        )
    linked = Linked(build, options)
    entry, (tensors, scalars) = linked.entry, parameters_of(build)
    if len(entry.parameters) != 1:
        raise UsageError(f"{entry.name} must take one parameter, a ChipTaskArgs")
    arguments = _arguments(entry, tensors, scalars, inputs, options)
    # To the user, the entry's parameters are those that the one in C++ holds.
    (holder,), entry.parameters = entry.parameters, [argument.variable for argument in arguments]
    inputs.require_parameters([entry])
    routine = linked.linker.routine(entry)

    def first_frame(core: Core) -> Frame:
        frame = _first_frame(routine, lambda core: [argument.value for argument in arguments], core)
        frame.values[holder.slot] = EntryArguments(
            entry.parameters[: len(tensors)], entry.parameters[len(tensors) :]
        )
        return frame

    device = Device(linked.target, options.max_steps)
    host = Host(device.target, device.journal, device.ledger, device.globals, options.defines)
    host.functions, host.dispatch, host.clusters = [entry], linked.dispatch, options.blocks
    host.every_core.append(Core(host, "the host", "any", 0, 0, first_frame))
    host.assumptions |= dict.fromkeys([*linked.assumptions, *guesses_about(arguments, options)])
    if zeroed := [argument.variable.name for argument in arguments if argument.origin == "runtime"]:
        host.assume(f"Outputs start as zeros: {', '.join(zeroed)}.", "--arg gives your own.")
    device.start(host)
    return linked, arguments, device


def _arguments(
    entry: Function,
    tensors: list[Parameter],
    scalars: list[Parameter],
    inputs: Inputs,
    options: LaunchOptions,
) -> list[Argument]:
    types = [_tensor_type(each, position, inputs) for position, each in enumerate(tensors)]
    requests = []
    for position, (name, element, *_) in enumerate([*tensors, *scalars]):
        scalar = ScalarType(element or inputs.hint(name, position)[1] or elements.i64)
        variable = entry.new_variable(name, types[position] if position < len(types) else scalar)
        given, declared = inputs.value(name, position), inputs.declared(name, position)
        # As in a snippet, an open size is that of the data, and never stands for a pointer with no end.
        requests.append(Request(position, variable, given, *declared, options, is_snippet=True))
    _follow_given_sizes(list(zip(requests, types, strict=False)))
    zeroed = [r for r, tensor in zip(requests, tensors, strict=False) if tensor.is_output and r.given is None]
    for request in zeroed:
        request.given = "zeros"
    arguments = [make_argument(request) for request in requests]
    for request in zeroed:
        arguments[request.position].origin = "runtime"
    return arguments


def _tensor_type(tensor: Parameter, position: int, inputs: Inputs) -> ViewType:
    shape, its_element = inputs.hint(tensor.name, position)
    sizes, element = tensor.sizes or shape, tensor.element or its_element
    if not (sizes and element):
        fix = f"Give an array, or --shape {tensor.name}=16x128xf32."
        raise UsageError(f"the folder does not say what {tensor.name} is. {fix}")
    if element not in ELEMENTS or len(sizes) > MAX_RANK:
        raise UsageError(
            f"the runtime has no tensor of {element} with {len(sizes)} dimensions, as {tensor.name} is"
        )
    return ViewType(element, sizes, "tensor", Space.GM)


def _follow_given_sizes(tensors: list[tuple[Request, ViewType]]) -> None:
    """The folder does not name its open sizes, so one is taken from the first given on the same axis."""
    given: dict[int, int] = {}
    for request, type in reversed(tensors):
        shape = request.given_shape() if None in type.sizes else None
        given |= {axis: size for axis, size in enumerate(shape or ()) if type.sizes[axis] is None}
    for request, _ in tensors:
        request.likely_sizes = given
