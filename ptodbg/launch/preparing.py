"""From a program's text and the user's choices to a device that is ready for its first step."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from ptodbg.isa.define.assembler import Linker
from ptodbg.launch.arguments import Argument, Request, make_argument
from ptodbg.launch.entry import choose_entry, cores_for, target_of, with_launched_blocks
from ptodbg.launch.folders import Build
from ptodbg.launch.guesses import guesses
from ptodbg.launch.inputs import Inputs
from ptodbg.launch.integers import plausible_integers
from ptodbg.launch.options import LaunchOptions
from ptodbg.launch.runtime import runtime_fillings
from ptodbg.launch.sizes import follow_given_sizes
from ptodbg.launch.sources import is_cpp, read_program
from ptodbg.launch.tensor_lists import fill_lists
from ptodbg.machine.code import Frame, Routine
from ptodbg.machine.core import Core
from ptodbg.machine.device import Device
from ptodbg.program.findings import ReadError
from ptodbg.program.immutable import immutable
from ptodbg.program.ops import Function, Variable
from ptodbg.program.source import Source
from ptodbg.program.traits import Trait, Use


@immutable
class Prepared:
    linker: Linker
    entry: list[Function]
    """One function, or the two halves of a mixed kernel."""
    inputs: Inputs
    arguments: list[Argument]
    device: Device


def prepare(source: Source, options: LaunchOptions) -> Prepared:
    inputs = Inputs(options)
    if isinstance(source, Build):
        from ptodbg.launch.orchestration import start_host

        linked, arguments, device = start_host(source, options, inputs)
        return Prepared(linked.linker, [linked.entry], inputs, arguments, device)
    program = read_program(source, options, inputs)
    entry = choose_entry(program, None if is_cpp(source) else options.entry)
    options = with_launched_blocks(program, entry[0], options)
    linker = Linker(program, target_of(entry[0], options.target))
    inputs.require_parameters(entry)
    argument_of = _bind_parameters([linker.routine(function) for function in entry], inputs, options)

    device = Device(linker.target, options.max_steps)
    launch = device.new_launch(options.blocks or 1, options.defines)
    cores = cores_for(program, entry, device.target)
    launch.replays_first_release = options.first_release
    launch.grid, launch.threads, launch.dynamic_ub = options.grid, options.threads, options.dynamic_ub
    launch.functions = [function for _, _, function in cores]
    for block in range(launch.blocks):
        sibling = None
        for kind, subblock, function in cores:
            names = [f"block {block}"] if launch.blocks > 1 else []
            if len(cores) > 1:
                names.append("cube" if kind == "cube" else f"vector {subblock}")
            first_frame = partial(_first_frame, linker.routine(function), argument_of)
            sibling = Core(launch, " ".join(names) or "the core", kind, block, subblock, first_frame, sibling)
    arguments = list(dict.fromkeys(argument_of.values()))
    arguments += fill_lists(launch, arguments, inputs, options)
    launch.assumptions |= dict.fromkeys(guesses(linker, entry, arguments, launch.cores, options))
    device.start(launch)
    return Prepared(linker, entry, inputs, arguments, device)


def _first_frame(routine: Routine, argument_of: Mapping[Variable, Argument], core: Core) -> Frame:
    frame = Frame(routine)
    for parameter in routine.function.parameters:
        frame.values[parameter.slot] = argument_of[parameter].value_on(core)
    return frame


def _bind_parameters(
    entry: list[Routine], inputs: Inputs, options: LaunchOptions
) -> dict[Variable, Argument]:
    """The two halves of a pair share the arguments that both take."""
    argument_of: dict[Variable, Argument] = {}
    plausible = plausible_integers(entry)
    for routine in entry:
        function, earlier = routine.function, list(argument_of.values())
        fillings, requests = runtime_fillings(function, options), []
        for position, parameter in enumerate(function.parameters):
            twin = next((a for a in earlier if a.position == position), None)
            if twin and twin.variable.type == parameter.type and twin.origin != "runtime":
                argument_of[parameter] = twin
                continue
            given = inputs.value(parameter.name, position)
            request = Request(
                position,
                parameter,
                given,
                *inputs.declared(parameter.name, position),
                options,
                is_only_written=function.is_snippet and not _is_read_first(routine, parameter),
                is_snippet=function.is_snippet,
                filling=fillings.get(position) if given is None else None,
                plausible=plausible.get(position, 1),
            )
            requests.append(request)
        if not options.first_release:
            follow_given_sizes(function, requests)
        for request in requests:
            argument = argument_of[request.variable] = make_argument(request)
            if request.given is not None and argument.value is None and not request.filling:
                message = f"{request.name} is a {request.variable.type}, for which ptodbg takes no input"
                raise ReadError(message, function.span, kind="unsupported")
    return argument_of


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
