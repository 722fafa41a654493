"""Vector scopes: regions that go to the vector pipe as one piece."""

from __future__ import annotations

import re

from ptodbg.isa.define.assembler import Assembler, Label
from ptodbg.isa.define.records import structure
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.program.findings import Finding
from ptodbg.program.ops import Op, walk

_OUTSIDE_ONLY = re.compile(
    r"pto\.((set|wait)_flag(_dyn)?|(get|rls)_buf(_dyn)?|(record|wait)_event|barrier(_sync)?|pipe_barrier"
    r"|sync\.(set|wait)|tsync|syncall|dsb|dcci|cmo\.cacheinvalid|fence\.barrier_all|vbitsort|vmrgsort4)"
)


def _reject(asm: Assembler, op: Op, message: str, fix: str) -> None:
    asm.linker.findings.append(Finding("constraint", "error", message, op.span, op.name, fix))


@structure("pto.vecscope", "the region, as one piece on the vector pipe")
def _vecscope(asm: Assembler, op: Op) -> None:
    captures, body = asm.expect(op, 0, 1), Label()
    pass_captures = asm.jump(body, captures, op.regions[0][0].arguments)
    for inner in walk(op.regions[0]):
        if _OUTSIDE_ONLY.fullmatch(inner.name):
            message = f"{inner.name} cannot run within the {op.name} of line {op.span.line}"
            _reject(asm, inner, message, "End the scope before it, and begin another after it.")

    def run(core: Core) -> None:
        core.barrier()  # Only within one scope can vector loads and stores overtake each other.
        pass_captures(core)

    first = len(asm.code)
    entry = asm.emit(op, run, Pipe.V)
    asm.place(body)
    asm.region(op.regions[0])
    entry.extent = len(asm.code) - first
    for instruction in asm.code[first:]:
        instruction.in_vector_scope = True


@structure("pto.strict_vecscope", "the region, as one piece on the vector pipe, seeing only these values")
def _strict_vecscope(asm: Assembler, op: Op) -> None:
    _vecscope(asm, op)
    for capture, name in zip(op.operands, op.regions[0][0].arguments, strict=True):
        if capture.type != name.type:
            message = f"{capture.name} is a {capture.type}, but the region takes it as a {name.type}"
            _reject(asm, op, message, f"Give {name.name} the type of {capture.name}.")
    ops = list(walk(op.regions[0]))
    blocks = [block for holder in (op, *ops) for region in holder.regions for block in region]
    own = {*(v for inner in ops for v in inner.results), *(v for block in blocks for v in block.arguments)}
    for inner in ops:
        if outer := next((operand for operand in inner.operands if operand not in own), None):
            message = f"{outer.name} is defined outside the {op.name} of line {op.span.line}"
            _reject(asm, inner, message, "Pass it as an operand of the scope.")
