"""From a function's tree of ops to the flat list of instructions that the machine runs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from ptodbg.isa.define.binding import Precedents, bind
from ptodbg.isa.define.guards import GUARDS_VECTOR_CALLS, guard_vector_call
from ptodbg.isa.define.placement import SIMT_ENTRY
from ptodbg.isa.define.records import Record, all_records, records_of, traits_of
from ptodbg.isa.define.unmodelled import reason_not_modelled, require_modelled_elements
from ptodbg.machine.code import Instruction, Routine
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe, Target
from ptodbg.program.findings import Error, Fault, Finding, did_you_mean, our_fault
from ptodbg.program.ops import Block, Function, Op, Program, Variable, at_authors_line
from ptodbg.program.traits import Trait
from ptodbg.program.types import Layout, Space, TileType

Run = Callable[[Core], None]


@dataclass(slots=True)
class Label:
    pc: int = -1


class Linker:
    """Assembles functions as they are asked for, with those that they call."""

    def __init__(self, program: Program, target: Target) -> None:
        self.program, self.target = program, target
        self.routines: dict[Function, Routine] = {}
        self.findings: list[Finding] = []
        self.reached: dict[Finding, bool] = {}
        """For each rule that a call in C++ breaks, whether a run has come to that call."""
        self.precedents: Precedents = {}

    def routine(self, function: Function, assembler: type[Assembler] | None = None) -> Routine:
        if function not in self.routines:
            self.routines[function] = Routine(function)
            (assembler or Assembler)(self, self.routines[function]).assemble()
        return self.routines[function]


class Assembler:
    def __init__(self, linker: Linker, routine: Routine) -> None:
        self.linker, self.target = linker, linker.target
        self.routine, self.function, self.code = routine, routine.function, routine.code
        self._depth = -1
        self._record: Record | None = None
        """Of the op that is being laid out."""
        self._blocks: dict[str | None, tuple[Block, Label]] = {}

    def assemble(self) -> None:
        for variable in self.function.variables:
            type = variable.type
            if (
                isinstance(type, TileType)
                and type.space is Space.L0A
                and type.layout in (Layout.NZ, Layout.ZZ)
            ):
                variable.type = replace(type, layout=self.target.left_layout)
        last = self.function.blocks[-1]
        if SIMT_ENTRY in self.function.attributes:
            statement = next((op.statement for op in self.function.ops()), None)
            self.op(Op(SIMT_ENTRY, self.function.span, statement=statement, starts_statement=not statement))
            return
        self.region(self.function.blocks)
        if not (last.ops and (last.ops[-1].name == "func.return" or last.ops[-1].successors)):
            self._finish_without_return(last)

    def emit(self, op: Op, run: Run, pipe: Pipe = Pipe.S, **details: Any) -> Instruction:
        formula = self._record.formula if self._record else ""
        details |= {"depth": max(self._depth, 0), "traits": traits_of(op)}
        self.code.append(Instruction(op, run, pipe, formula, **details))
        return self.code[-1]

    def place(self, label: Label) -> None:
        label.pc = len(self.code)

    def region(
        self, blocks: list[Block], terminators: Mapping[str, Callable[[Op], None]] | None = None
    ) -> None:
        """`terminators` emit the ops that leave the region. The first stands in for a missing one."""
        outer, self._blocks = self._blocks, {block.label: (block, Label()) for block in blocks}
        self._depth += 1
        for block, label in self._blocks.values():
            self.place(label)
            ops = block.ops
            if (
                terminators
                and block.end
                and not (ops and (ops[-1].name in terminators or ops[-1].successors))
            ):
                ops = [*ops, Op(next(iter(terminators)), block.end)]
            for op in ops:
                self.op(op, (terminators or {}).get(op.name))
        self._depth -= 1
        self._blocks = outer

    def block(self, name: str) -> tuple[Block, Label]:
        if name not in self._blocks:
            raise Fault("constraint", f"there is no block {name} in this region")
        return self._blocks[name]

    def op(self, op: Op, terminator: Callable[[Op], None] | None = None) -> None:
        records, start, outer = records_of(op.name), len(self.code), self._record
        self._record = records[0] if records else None
        if records and Trait.ORDERS_PIPES in records[0].traits:
            self.routine.orders_its_pipes = True
        try:
            require_modelled_elements(op)
            if terminator:
                terminator(op)
            elif not records:
                raise _unknown(op)
            elif records[0].is_structure:
                records[0].body(self, op)
            else:
                self._bind(op, records)
        except Error:
            raise
        except Exception as error:
            del self.code[start:]
            self._emit_fault(
                op, error if isinstance(error, Fault) else our_fault(error, f"reading {op.name}")
            )
        self._record = outer

    def emit_body(self, op: Op, body: Callable[..., Any], **details: Any) -> None:
        """Runs a structural op by a body like an instruction's. `details` are fields of its Record."""
        assert self._record
        formula, traits = self._record.formula, self._record.traits
        self._bind(op, [Record(op.name, formula, body, traits, rules={self.target.name: ()}, **details)])

    def expect(self, op: Op, operands: int, regions: int = 0) -> list[Variable]:
        """A structural op's operands, once it is seen to have at least the parts that it needs."""
        if len(op.operands) < operands or len(op.regions) < regions:
            raise Fault("constraint", f"{op.name} needs {operands} operands and {regions} regions")
        return op.operands

    def jump(self, label: Label, values: Sequence[Variable] = (), names: Sequence[Variable] = ()) -> Run:
        """A closure that passes the values to the names, all at once, and goes to the label."""
        if len(values) != len(names):
            raise Fault("constraint", f"{len(names)} values must be passed here, not {len(values)}")
        sources, destinations = [value.slot for value in values], [name.slot for name in names]

        def go(core: Core) -> None:
            core.frame.pc = label.pc

        def pass_and_go(core: Core) -> None:
            frame = core.frame
            frame.pc = label.pc
            for slot, value in zip(destinations, [frame.values[source] for source in sources], strict=True):
                frame.values[slot], frame.born[slot] = value, core.step.number

        return pass_and_go if values else go

    def branch(self, condition: Variable, if_true: Run, if_false: Run) -> Run:
        return lambda core: (if_true if decide(core, condition) else if_false)(core)

    def switch(self, flag: Variable, cases: Mapping[int, Run], default: Run) -> Run:
        return lambda core: cases.get(decide(core, flag), default)(core)

    def _bind(self, op: Op, records: Sequence[Record]) -> None:
        instruction, findings = bind(op, records, self.function, self.target, self.linker.precedents)
        instruction.depth = self._depth
        if findings:
            instruction.broken_rule = next((f for f in findings if f.kind == "constraint"), None)
            lacking = next((f for f in findings if f.kind == "unsupported"), None)
            if lacking and not instruction.broken_rule:
                raise Fault(lacking.kind, lacking.message, lacking.fix)
        if GUARDS_VECTOR_CALLS in self.function.attributes:
            guard_vector_call(instruction)
        self.code.append(instruction)
        findings = [at_authors_line(finding, op) for finding in findings]
        self.linker.findings += findings
        if findings and op.statement:
            self._note_reaching(instruction, findings)

    def _note_reaching(self, instruction: Instruction, findings: list[Finding]) -> None:
        """A template's plain `if` leaves calls in an instance whose types they were never meant for."""
        run, reached = instruction.run, self.linker.reached
        reached |= dict.fromkeys(findings, False)

        def note_and_run(core: Core) -> None:
            reached.update(dict.fromkeys(findings, True))
            run(core)

        instruction.run = note_and_run

    def _emit_fault(self, op: Op, fault: Fault) -> None:
        def refuse(core: Core) -> NoReturn:
            raise Fault(fault.kind, fault.message, fault.fix)

        self.emit(op, refuse)
        finding = Finding(fault.kind, "error", fault.message, op.span, op.name, fault.fix)
        self.linker.findings.append(at_authors_line(finding, op))

    def _finish_without_return(self, block: Block) -> None:
        span = block.end or (block.ops[-1].span if block.ops else self.function.span)
        self._depth = 0
        self.op(Op("func.return", span))
        is_straight = not any(instruction.needs or instruction.depth for instruction in self.code)
        if self.function.is_snippet and is_straight and self.code[1:]:
            # A snippet has no line on which to stop, so it ends with its last op.
            leave, last = self.code.pop().run, self.code[-1].run

            def run_and_leave(core: Core) -> None:
                last(core)
                leave(core)

            self.code[-1].run = run_and_leave


def decide(core: Core, variable: Variable, what: str = "a branch") -> int:
    value = core.frame.values[variable.slot]
    return value if type(value) is int else core.steer(value, variable.name, what)


def _unknown(op: Op) -> Fault:
    if reason := reason_not_modelled(op.name):
        return Fault("unsupported", f"ptodbg does not model {op.name}: {reason}")
    return Fault("unsupported", f"ptodbg does not know {op.name}", did_you_mean(op.name, all_records(), 0.85))
