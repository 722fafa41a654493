"""How each language writes synchronisation, so that a cure can be pasted into the program."""

from __future__ import annotations

from ptodbg.machine.targets import Pipe
from ptodbg.program.ops import Op

_MEM_TYPES = {"VST": "VEC_STORE", "VLD": "VEC_LOAD", "ST": "SCALAR_STORE", "LD": "SCALAR_LOAD"}


def sync_words(op: Op, source: Pipe, destination: Pipe, fence: tuple[str, str]) -> tuple[str, str, str, str]:
    """A barrier, a fence between two classes of access, a set and a wait, in the op's own language."""
    kind = "_".join(fence)
    if op.statement and not op.name.startswith("pto.t"):
        event = f"<HardEvent::{source}_{destination}>(id)"
        mem_bar = f"LocalMemBar<MemType::{_MEM_TYPES[fence[0]]}, MemType::{_MEM_TYPES[fence[1]]}>()"
        return f"PipeBarrier<PIPE_{source}>()", mem_bar, f"SetFlag{event}", f"WaitFlag{event}"
    if op.statement:
        event = f"(PIPE_{source}, PIPE_{destination}, id)"
        return f"pipe_barrier(PIPE_{source})", f"mem_bar({kind})", f"set_flag{event}", f"wait_flag{event}"
    is_pto, event = op.name.startswith("pto."), f"[<PIPE_{source}>, <PIPE_{destination}>, <EVENT_IDn>]"
    barrier = f"pto.barrier <PIPE_{source}>" if is_pto else f"hivm.hir.pipe_barrier[<PIPE_{source}>]"
    dialect = "pto" if is_pto else "hivm.hir"
    return barrier, f'pto.mem_bar "{kind}"', f"{dialect}.set_flag{event}", f"{dialect}.wait_flag{event}"
