"""scf.parallel and scf.forall. Their iterations may run in any order, so they run in the usual one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, TypeAlias

from ptodbg.isa.builtin.control import leave_to, terminator
from ptodbg.isa.builtin.mapping import axes_of, share_of
from ptodbg.isa.define.assembler import Assembler, Label, decide
from ptodbg.isa.define.records import structure
from ptodbg.isa.define.signature import DYNAMIC_ENTRY
from ptodbg.machine.core import Core
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op, Variable
from ptodbg.program.traits import Trait

Bound: TypeAlias = Variable | int


class _Header(NamedTuple):
    lower: list[Bound]
    upper: list[Bound]
    steps: list[Bound]
    initial: list[Variable]

    def ranges(self, core: Core) -> list[range]:
        lower, upper, steps = (
            [bound if isinstance(bound, int) else decide(core, bound, "a loop") for bound in bounds]
            for bounds in (self.lower, self.upper, self.steps)
        )
        if min(steps, default=1) <= 0:
            raise Fault("constraint", f"the steps are {steps}, so the loop never ends")
        return list(map(range, lower, upper, steps))


def _header(op: Op) -> _Header:
    if op.form == "generic":
        rest = iter(op.items)
        groups = [list(islice(rest, size)) for size in op.attributes.get("operandSegmentSizes", [])]
        for group, name in zip(groups, ("staticLowerBound", "staticUpperBound", "staticStep"), strict=False):
            dynamic = iter(group)
            group[:] = [
                next(dynamic, None) if n == DYNAMIC_ENTRY else n for n in op.attributes.get(name, group)
            ]
    else:
        groups = [item for item in op.items if isinstance(item, list)]
        if len(groups) == 1:
            groups = [[0] * len(groups[0]), groups[0], [1] * len(groups[0])]
        if len(groups) == 3:
            groups.append([item for item in op.items if isinstance(item, Variable)])
    is_whole = len(groups) == 4 and len({len(group) for group in groups[:3]}) == 1
    if not is_whole or not all(isinstance(bound, Variable | int) for group in groups for bound in group):
        raise Fault("constraint", f"{op.name} needs two bounds and a step for each counter")
    return _Header(*groups)


def _loop(asm: Assembler, op: Op, ending: str, collect: Callable[[Op], None], is_shared: bool) -> None:
    """`collect` emits what an iteration adds to the results. The region names shared ones itself."""
    asm.expect(op, 0, 1)
    header, names = _header(op), op.regions[0][0].arguments
    counters, shared = names[: len(header.lower)], names[len(header.lower) :]
    if len(counters) < len(header.lower):
        raise Fault("constraint", f"the region of {op.name} must take each counter")
    axes = axes_of(op)
    carried, body, done = shared if is_shared else op.results, Label(), Label()
    begin, leave = asm.jump(body, header.initial, carried), asm.jump(done, carried, op.results)

    def count(core: Core, counter: Variable, value: int) -> None:
        core.frame.values[counter.slot], core.frame.born[counter.slot] = value, core.step.number

    def own_ranges(core: Core) -> list[range]:
        ranges = header.ranges(core)
        shares = [share_of(core, op, axis, steps) for axis, steps in zip(axes, ranges, strict=False)]
        return shares + ranges[len(shares) :]

    def start(core: Core) -> None:
        ranges = own_ranges(core)
        begin(core)
        for counter, steps in zip(counters, ranges, strict=True):
            count(core, counter, steps.start)
        if not all(ranges):
            leave(core)

    def advance(core: Core) -> None:
        for counter, steps in reversed(list(zip(counters, own_ranges(core), strict=True))):
            following = core.frame.values[counter.slot] + steps.step
            count(core, counter, following if following in steps else steps.start)
            if following in steps:
                core.frame.pc = body.pc
                return
        leave(core)

    def emit_ending(last: Op) -> None:
        collect(last)
        asm.emit(last, advance)

    asm.emit(op, start)
    asm.place(body)
    asm.region(op.regions[0], {ending: emit_ending, "scf.yield": emit_ending})
    asm.place(done)


@structure("scf.parallel", "the region, in order, for each combination of the counters", Trait.LOOPS)
def _parallel(asm: Assembler, op: Op) -> None:
    def reduce(last: Op) -> None:
        if not len(last.operands) == len(last.regions) == len(op.results):
            raise Fault("constraint", "scf.reduce needs a value and a region for each result")
        for total, value, region in zip(op.results, last.operands, last.regions, strict=True):
            body, done = Label(), Label()
            asm.emit(last, asm.jump(body, [total, value], region[0].arguments))
            asm.place(body)
            asm.region(region, {"scf.reduce.return": leave_to(asm, done, [total])})
            asm.place(done)

    _loop(asm, op, "scf.reduce", reduce, is_shared=False)


@structure(
    "scf.forall",
    "the region, in order, for each combination of the counters that its mapping gives this core",
    Trait.LOOPS,
)
def _forall(asm: Assembler, op: Op) -> None:
    def insert(last: Op) -> None:
        for inner in (each for region in last.regions for each in region[0].ops):
            if inner.name != "tensor.parallel_insert_slice":
                raise Fault("constraint", f"{last.name} takes only tensor.parallel_insert_slice")
            asm.op(replace(inner, name="tensor.insert_slice", results=inner.operands[1:2]))

    _loop(asm, op, "scf.forall.in_parallel", insert, is_shared=True)


terminator("scf.reduce", "combines each value into its result, and goes on to the next iteration")
terminator("scf.reduce.return", "gives the combined value")
terminator("scf.forall.in_parallel", "inserts this iteration's slices, and goes on to the next")
terminator("tensor.parallel_insert_slice", "puts source into a shared output of scf.forall")
