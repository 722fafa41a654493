"""Vector scopes: regions that go to the vector pipe as one piece."""

from __future__ import annotations

from ptodbg.isa.assembler import Assembler, Label
from ptodbg.isa.records import structure
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.program.ops import Op


def _enter(asm: Assembler, op: Op) -> None:
    captures, body = asm.expect(op, 0, 1), Label()
    pass_captures = asm.jump(body, captures, op.regions[0][0].arguments)

    def run(core: Core) -> None:
        core.barrier()  # Only within one scope can vector loads and stores overtake each other.
        pass_captures(core)

    first = len(asm.code)
    entry = asm.emit(op, run, Pipe.V)
    asm.place(body)
    asm.region(op.regions[0])
    entry.extent = len(asm.code) - first


@structure("pto.vecscope", "the region, as one piece on the vector pipe")
def _vecscope(asm: Assembler, op: Op) -> None:
    _enter(asm, op)


@structure("pto.strict_vecscope", "the region, as one piece on the vector pipe, seeing only these values")
def _strict_vecscope(asm: Assembler, op: Op) -> None:
    _enter(asm, op)
