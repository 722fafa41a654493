"""scf, cf and func: each becomes jumps."""

from __future__ import annotations

from collections.abc import Callable

from ptodbg.isa.builtin.mapping import axes_of, share_of
from ptodbg.isa.builtin.values import constant_value
from ptodbg.isa.define.assembler import Assembler, Label, Run, decide
from ptodbg.isa.define.placement import SECTIONS, SIMT_ENTRY, callee_name, core_kind, runs_on
from ptodbg.isa.define.records import structure
from ptodbg.machine.code import Frame
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Block, Op, Variable
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType

MAX_CALL_DEPTH = 200


def leave_to(asm: Assembler, label: Label, names: list[Variable]) -> Callable[[Op], None]:
    """The emitter of a terminator that passes its operands to these names."""

    def emit(ending: Op) -> None:
        asm.emit(ending, asm.jump(label, ending.operands, names))

    return emit


@structure("scf.for", "for (i = lower; i < upper; i += step)", Trait.LOOPS, Trait.COUNTS)
def _for(asm: Assembler, op: Op) -> None:
    lower, upper, stride, *initial = asm.expect(op, 3, 1)
    if op.attributes.get("unsignedCmp") or not op.regions[0][0].arguments:
        raise Fault("unsupported", "ptodbg models scf.for only with a signed counter")
    counter, *carried = op.regions[0][0].arguments
    body, done = Label(), Label()
    # The compiler cannot share out a loop that has results.
    axis = None if op.results else next(iter(axes_of(op)), None)

    def iterate(values: list[Variable], first: bool) -> Run:
        again, leave = asm.jump(body, values, carried), asm.jump(done, values, op.results)

        def run(core: Core) -> None:
            frame, step = core.frame, decide(core, stride, "a loop")
            if axis and step > 0:
                whole = range(decide(core, lower, "a loop"), decide(core, upper, "a loop"), step)
                own = share_of(core, op, axis, whole)
                i = own.start if first else frame.values[counter.slot] + own.step
            else:
                i = decide(core, lower, "a loop") if first else frame.values[counter.slot] + step
            if i >= decide(core, upper, "a loop"):
                return leave(core)
            if step <= 0:
                raise Fault("constraint", f"the step {stride.name} is {step}, so the loop never ends")
            again(core)
            frame.values[counter.slot], frame.born[counter.slot] = i, core.step.number
            return None

        return run

    def emit_yield(ending: Op) -> None:
        asm.emit(ending, iterate(ending.operands, first=False))

    asm.emit(op, iterate(initial, first=True))
    asm.place(body)
    asm.region(op.regions[0], {"scf.yield": emit_yield})
    asm.place(done)


def _alternatives(asm: Assembler, op: Op, labels: list[Label]) -> None:
    """Regions of which one runs. The last needs no step to leave it, unless it yields."""
    done = Label()
    regions: list[list[Block]] = [region if region[0].ops else [] for region in op.regions]
    for position, label in enumerate(labels):
        asm.place(label)
        if region := regions[position] if position < len(regions) else []:
            falls_out = not any(regions[position + 1 :]) and region[-1].ops[-1].name != "scf.yield"
            asm.region(region, None if falls_out else {"scf.yield": leave_to(asm, done, op.results)})
    asm.place(done)
    for label, region in zip(labels, regions, strict=False):
        label.pc = label.pc if region else done.pc


@structure("scf.if", "the first region if the condition holds, else the second")
def _if(asm: Assembler, op: Op) -> None:
    then, otherwise = Label(), Label()
    asm.emit(op, asm.branch(asm.expect(op, 1, 1)[0], asm.jump(then), asm.jump(otherwise)))
    _alternatives(asm, op, [then, otherwise])


@structure("scf.index_switch", "the region of the case that equals the index, else the default")
def _index_switch(asm: Assembler, op: Op) -> None:
    index, labels = asm.expect(op, 1, 1)[0], [Label() for _ in op.regions]
    cases = dict(zip(op.attributes.get("cases", []), map(asm.jump, labels[1:]), strict=False))
    asm.emit(op, asm.switch(index, cases, asm.jump(labels[0])))
    _alternatives(asm, op, labels)


@structure(
    "scf.while", "the first region, then the second, for as long as the first's condition holds", Trait.LOOPS
)
def _while(asm: Assembler, op: Op) -> None:
    initial = asm.expect(op, 0, 2)
    before, after, done = Label(), Label(), Label()
    tested, passed = (region[0].arguments for region in op.regions)

    def emit_condition(ending: Op) -> None:
        condition, *values = asm.expect(ending, 1)
        go_on, leave = asm.jump(after, values, passed), asm.jump(done, values, op.results)
        asm.emit(ending, asm.branch(condition, go_on, leave))

    asm.emit(op, asm.jump(before, initial, tested))
    asm.place(before)
    asm.region(op.regions[0], {"scf.condition": emit_condition})
    asm.place(after)
    asm.region(op.regions[1], {"scf.yield": leave_to(asm, before, tested)})
    asm.place(done)


def _run_once(name: str, ending: str) -> None:
    @structure(name, "the region, once")
    def lower(asm: Assembler, op: Op) -> None:
        asm.expect(op, 0, 1)
        body, done = Label(), Label()
        asm.emit(op, asm.jump(body))
        asm.place(body)
        asm.region(op.regions[0], {ending: leave_to(asm, done, op.results)})
        asm.place(done)


_run_once("scf.execute_region", "scf.yield")
_run_once("pto.fusion_region", "pto.yield")
_run_once("scope.scope", "scope.return")


def _section(name: str) -> None:
    @structure(name, f"the region, on a {SECTIONS[name]} core only")
    def lower(asm: Assembler, op: Op) -> None:
        asm.expect(op, 0, 1)
        done = Label()

        def run(core: Core) -> None:
            if not runs_on(SECTIONS[name], core.kind):
                core.frame.pc = done.pc

        asm.emit(op, run)
        asm.region(op.regions[0])
        asm.place(done)


for _name in SECTIONS:
    _section(_name)


def terminator(name: str, formula: str) -> None:
    @structure(name, formula, Trait.YIELDS)
    def misplaced(asm: Assembler, op: Op) -> None:
        raise Fault("constraint", f"{name} does not end a region that takes it")


terminator("scf.yield", "leaves the region, with these values")
terminator("scf.condition", "goes on with the loop if the condition holds, else leaves it")
terminator("pto.yield", "leaves the region, with these values")
terminator("scope.return", "leaves the region, with these values")


def _jumps(asm: Assembler, op: Op, count: int, deciders: int = 1) -> list[Run]:
    """To each successor. The generic form lists what they are passed among the operands."""
    successors = op.successors or [(name, []) for item in op.items if isinstance(item, list) for name in item]
    if len(successors) != count:
        raise Fault("constraint", f"{op.name} needs {count} successors")
    spare, jumps = op.operands[deciders:], []
    for name, values in successors:
        block, label = asm.block(name)
        if op.form == "generic":
            values, spare = spare[: len(block.arguments)], spare[len(block.arguments) :]
        jumps.append(asm.jump(label, values, block.arguments))
    return jumps


@structure("cf.br", "goes to the block")
def _br(asm: Assembler, op: Op) -> None:
    asm.emit(op, *_jumps(asm, op, 1, deciders=0))  # type: ignore[arg-type]


@structure("cf.cond_br", "goes to the first block if the condition holds, else to the second", Trait.BRANCHES)
def _cond_br(asm: Assembler, op: Op) -> None:
    asm.emit(op, asm.branch(asm.expect(op, 1)[0], *_jumps(asm, op, 2)))


@structure(
    "cf.switch", "goes to the block of the case that equals the flag, else the default", Trait.BRANCHES
)
def _switch(asm: Assembler, op: Op) -> None:
    flag, values = asm.expect(op, 1)[0], op.attributes.get("case_values", [])
    is_integer = isinstance(flag.type, ScalarType) and not flag.type.element.is_float
    if not (is_integer and isinstance(values, list) and all(isinstance(value, int) for value in values)):
        raise Fault("constraint", "cf.switch needs an integer flag and integer cases")
    default, *jumps = _jumps(asm, op, len(values) + 1)
    cases = {constant_value(value, flag.type): jump for value, jump in zip(values, jumps, strict=True)}
    if len(cases) < len(values):
        raise Fault("constraint", "cf.switch has two cases with one value")
    asm.emit(op, asm.switch(flag, cases, default))


@structure("func.call", "runs the function, if it is for this kind of core", Trait.CALLS)
def _call(asm: Assembler, op: Op) -> None:
    name = callee_name(op)
    function = asm.linker.program.resolve(name, asm.function)
    if function is None:
        raise Fault("constraint", f"there is no function @{name}")
    if not function.blocks:
        raise Fault("unsupported", f"@{name} is only declared here, so ptodbg cannot run it")
    routine, kind, arguments = asm.linker.routine(function, type(asm)), core_kind(function), op.operands
    if routine.is_for_threads == (type(asm) is Assembler):
        raise Fault("unsupported", f"ptodbg does not model calling @{name} from both SIMT and other code")
    if len(arguments) != len(function.parameters):
        raise Fault("constraint", f"@{name} takes {len(function.parameters)} arguments, not {len(arguments)}")

    def run(core: Core) -> None:
        if not (op.results or runs_on(kind, core.kind)):
            return
        caller, frame = core.frame, Frame(routine, core.frame)
        if len(caller.stack()) >= MAX_CALL_DEPTH:
            raise Fault("capacity", f"calls are nested {MAX_CALL_DEPTH} deep, which is ptodbg's limit")
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            frame.values[parameter.slot] = caller.values[argument.slot]
            frame.born[parameter.slot] = core.step.number
        frame.threads = caller.threads and caller.threads.only(caller.threads.active)
        core.thread.frame = frame

    # An outlined vector function goes to its pipe as one piece, and so waits behind that pipe's flags.
    asm.emit(op, run, Pipe.V if function.attributes.keys() & {"hivm.vector_function", SIMT_ENTRY} else Pipe.S)


@structure("func.return", "leaves the function, with these values")
def _return(asm: Assembler, op: Op) -> None:
    operands, promised = op.operands, len(asm.function.result_types)
    if len(operands) < promised:
        raise Fault(
            "constraint", f"this returns {len(operands)} of the {promised} results of @{asm.function.name}"
        )

    def run(core: Core) -> None:
        frame = core.returned[asm.function.name] = core.frame
        caller = core.thread.frame = frame.caller
        if caller:
            for result, operand in zip(caller.code[caller.pc - 1].op.results, operands, strict=False):
                caller.values[result.slot], caller.born[result.slot] = (
                    frame.values[operand.slot],
                    core.step.number,
                )
        else:
            core.state["results"] = tuple((operand, frame.values[operand.slot]) for operand in operands)

    asm.emit(op, run)
