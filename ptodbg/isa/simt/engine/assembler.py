"""Code for a block of threads: jumps that divide them, and the mask around every other instruction."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from ptodbg.isa.define.assembler import Assembler, Label, Run
from ptodbg.isa.define.operands import as_cells
from ptodbg.isa.define.placement import SIMT_ENTRY
from ptodbg.isa.define.records import Record, records_of
from ptodbg.isa.families import elementwise
from ptodbg.isa.simt.engine.forms import FORMS, WHERE_THEY_DIFFER
from ptodbg.isa.simt.engine.values import alike, decided, setting_only, threads_of
from ptodbg.machine.cells import Cells
from ptodbg.machine.code import Instruction
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.threads import Group, is_per_thread, name_threads
from ptodbg.numerics.elements import Array, is_any_true
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Block, Op, Variable, walk
from ptodbg.program.traits import Trait

_TAKE_ARRAYS = ("arith.", "math.", "mathExt.", "cpp.", "simt.")
_CONTROL = ("cf.", "scf.", "func.")
_NOT_FOR_THREADS = ("scf.forall", "scf.parallel", "cpp.half", "cpp.set_half")


class ThreadAssembler(Assembler):
    @classmethod
    def within(cls, outer: Assembler) -> ThreadAssembler:
        inner = cls(outer.linker, outer.routine)
        inner._depth, inner._record = outer._depth, outer._record
        return inner

    def assemble(self) -> None:
        """A function that threads call. They leave it together, at its end."""
        if SIMT_ENTRY in self.function.attributes:
            raise Fault("constraint", f"@{self.function.name} launches threads, so threads cannot call it")
        self.routine.is_for_threads = True
        self.leave(self.body(self.function.blocks))

    def body(self, blocks: list[Block]) -> Op:
        """Lays out all but the last `return`, which it gives. The others jump to there."""
        last, done = blocks[-1], Label()
        ending = next((op for op in last.ops[-1:] if op.name == "func.return"), None)

        def emit_return(op: Op) -> None:
            if op.operands and op is not ending:
                raise Fault(
                    "unsupported", "ptodbg does not model threads that return values in several places"
                )
            if op is not ending:
                self.emit(op, self.jump(done))

        self.region([replace(block, end=None) for block in blocks], {"func.return": emit_return})
        self.place(done)
        return ending or Op("func.return", last.end or self.function.span)

    def leave(self, ending: Op) -> None:
        Assembler.op(self, ending)
        instruction, give_back = self.code[-1], self.code[-1].run

        def run(core: Core) -> None:
            caller, core.step.threads = core.frame.caller, threads_of(core)
            assert caller
            with setting_only(core, caller, core.step.threads.active, caller.code[caller.pc - 1].op.results):
                give_back(core)

        instruction.run, instruction.pipe, instruction.in_threads = run, Pipe.V, True

    # Ops

    def op(self, op: Op, terminator: Callable[[Op], None] | None = None) -> None:
        start = len(self.code)
        super().op(op, terminator or _own_lowering(self, op))
        for instruction in self.code[start:]:
            if not instruction.in_threads:
                instruction.run = _stepped(self._masked(instruction))
                instruction.pipe, instruction.in_threads = Pipe.V, True

    def by_form(self, op: Op) -> None:
        record = records_of(op.name)[0]
        if op.name not in WHERE_THEY_DIFFER:
            return self._bind(op, [_with_form(record, keeps_rules=True)])
        Assembler.op(self, op)
        self._bind(op, [_with_form(record, keeps_rules=False)])
        run_for_each, run_once, operands = self.code.pop().run, self.code[-1].run, op.operands

        def run(core: Core) -> None:
            (run_for_each if _differ(core, operands) else run_once)(core)

        self.code[-1].run = run
        return None

    def _masked(self, instruction: Instruction) -> Run:
        op, run = instruction.op, instruction.run
        if (op.name.startswith(_CONTROL) and op.name not in FORMS) or op.is_constant:
            return run
        takes_arrays = (
            op.name.startswith(_TAKE_ARRAYS) or op.name in FORMS or Trait.LANEWISE in instruction.traits
        )
        if not (takes_arrays or Trait.OF_THREADS in instruction.traits) or op.name in _NOT_FOR_THREADS:
            run = _once_for_all(instruction)
        if op.name in ("cpp.array", "llvm.alloca"):  # Its pointer is the same in every round.
            return run
        return _under_mask(run, op.operands, [each for each in op.results if each not in self._fleeting])

    @cached_property
    def _fleeting(self) -> set[Variable]:
        """Parts of C++'s expressions that end with their block, so that no waiting thread needs its own."""
        blocks = [*self.function.blocks, *(b for op in self.function.ops() for r in op.regions for b in r)]
        mentions = Counter(
            variable
            for block in blocks
            for variable in {v for op in block.ops for v in op.operands + op.results}
        )
        return {
            result
            for op in walk(self.function.blocks)
            for result in op.results
            if result.is_temporary and result.definition is op and mentions[result] == 1
        }

    # Control

    def jump(self, label: Label, values: Sequence[Variable] = (), names: Sequence[Variable] = ()) -> Run:
        go = super().jump(label, values, names)

        def pass_and_go(core: Core) -> None:
            if (threads := threads_of(core)).are_all_active:
                return go(core)
            with setting_only(core, core.frame, threads.active, names):
                return go(core)

        return pass_and_go if values else go

    def branch(self, condition: Variable, if_true: Run, if_false: Run) -> Run:
        together = super().branch(condition, if_true, if_false)

        def run(core: Core) -> None:
            if not is_per_thread(cells := core.frame.values[condition.slot], condition.type):
                return together(core)
            holds, active = decided(core, cells, condition.name, "a branch") != 0, threads_of(core).active
            return _divide(core, [(active & holds, if_true), (active & ~holds, if_false)])

        return run

    def switch(self, flag: Variable, cases: Mapping[int, Run], default: Run) -> Run:
        together = super().switch(flag, cases, default)

        def run(core: Core) -> None:
            if not is_per_thread(cells := core.frame.values[flag.slot], flag.type):
                return together(core)
            numbers, active = decided(core, cells, flag.name, "a branch"), threads_of(core).active
            listed = np.isin(numbers, list(cases))
            ways = [(mask, cases[number]) for number, mask in alike(numbers, active & listed)]
            return _divide(core, [*ways, (active & ~listed, default)])

        return run

    def counted_loop(self, op: Op) -> None:
        """`scf.for`, where each thread has its own bounds and counter."""
        lower, upper, stride, *initial = self.expect(op, 3, 1)
        if op.attributes.get("unsignedCmp") or not op.regions[0][0].arguments:
            raise Fault("unsupported", "ptodbg models scf.for only with a signed counter")
        counter, *carried = op.regions[0][0].arguments
        body, done = Label(), Label()

        def iterate(values: list[Variable], is_first: bool) -> Run:
            again, leave = self.jump(body, values, carried), self.jump(done, values, op.results)

            def run(core: Core) -> None:
                active, step = threads_of(core).active, as_cells(core, stride)
                i = as_cells(core, lower) if is_first else elementwise(np.add, as_cells(core, counter), step)
                end = decided(core, as_cells(core, upper), upper.name, "a loop")
                going = active & (decided(core, i, counter.name, "a loop") < end)
                if is_any_true(stuck := going & (step.values <= 0)):
                    message = f"in {name_threads(stuck)} the step {stride.name} is not positive"
                    raise Fault("constraint", f"{message}, so the loop never ends")

                def go_on(core: Core) -> None:
                    again(core)
                    if threads_of(core).are_all_active:
                        return core.assign(counter, i)
                    with setting_only(core, core.frame, going, [counter]):
                        return core.assign(counter, i)

                _divide(core, [(active & ~going, leave), (going, go_on)])

            return run

        def emit_yield(ending: Op) -> None:
            self.emit(ending, iterate(ending.operands, is_first=False))

        self.emit(op, iterate(initial, is_first=True))
        self.place(body)
        self.region(op.regions[0], {"scf.yield": emit_yield})
        self.place(done)


def _own_lowering(asm: ThreadAssembler, op: Op) -> Callable[[Op], None] | None:
    return asm.counted_loop if op.name == "scf.for" else asm.by_form if op.name in FORMS else None


@cache
def _with_form(record: Record, keeps_rules: bool) -> Record:
    rules = record.rules if keeps_rules else {"a2a3": (), "a5": ()}
    return replace(record, body=FORMS[record.name], is_structure=False, rules=rules)


def _differ(core: Core, variables: list[Variable]) -> list[Variable]:
    values = core.frame.values
    return [each for each in variables if is_per_thread(values[each.slot], each.type)]


def _divide(core: Core, ways: list[tuple[Array, Run]]) -> None:
    """Each jump is taken by its own threads."""
    frame, threads, groups = core.frame, threads_of(core), []
    taken = [(mask, jump) for mask, jump in ways if is_any_true(mask)]
    if not taken[1:]:
        return taken[0][1](core)
    for mask, jump in taken:
        frame.threads = threads.only(mask)
        jump(core)
        groups.append(Group(frame.pc, mask))
    frame.pc, frame.threads = threads.regrouped(*groups)
    return None


def _stepped(run: Run) -> Run:
    def run_and_reconverge(core: Core) -> None:
        frame = core.frame
        core.step.threads = threads_of(core)
        run(core)
        threads = frame.threads
        if threads and threads.waiting and threads.waiting[0].pc <= frame.pc:
            frame.pc, frame.threads = threads.regrouped(Group(frame.pc, threads.active))

    return run_and_reconverge


def _under_mask(run: Run, operands: list[Variable], results: list[Variable]) -> Run:
    """The record sees the other threads' operands as undefined, so none of its checks speaks of them."""

    def run_for_the_active(core: Core) -> None:
        frame, threads = core.frame, core.step.threads
        if threads.are_all_active:
            return run(core)
        with setting_only(core, frame, threads.active, results):
            whole = {each.slot: frame.values[each.slot] for each in _differ(core, operands)}
            for slot, cells in whole.items():
                undefined = cells.undefined_array | ~threads.mask_for(cells.values)
                frame.values[slot] = Cells(cells.values, cells.element, undefined, cells.origin)
            try:
                return run(core)
            finally:
                for slot, cells in whole.items():
                    if frame.born[slot] != core.step.number:
                        frame.values[slot] = cells

    return run_for_the_active


def _once_for_all(instruction: Instruction) -> Run:
    """An op of scalar code serves threads as long as it only computes, and computes the same for them all."""
    run, operands, is_scalar = instruction.run, instruction.op.operands, instruction.pipe is Pipe.S
    refusal = f"ptodbg does not model {instruction.op.name} in SIMT code"

    def run_once(core: Core) -> None:
        if not is_scalar or instruction.needs:
            raise Fault("unsupported", refusal)
        if differing := _differ(core, operands):
            raise Fault("unsupported", f"{refusal}, where {differing[0].name} differs between threads")
        run(core)
        if any(getattr(event, "is_write", True) for event in core.step.events):
            raise Fault("unsupported", refusal)

    return run_once
