"""How each language writes synchronisation, so that a cure can be pasted into the program."""

from __future__ import annotations

from ptodbg.machine.targets import Pipe
from ptodbg.program.ops import Op


def sync_words(op: Op, source: Pipe, destination: Pipe) -> tuple[str, str, str, str]:
    """A barrier, a fence, a set and a wait, in the op's own language."""
    if op.statement and not op.name.startswith("pto.t"):
        event = f"<HardEvent::{source}_{destination}>(id)"
        fence = "LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>()"
        return f"PipeBarrier<PIPE_{source}>()", fence, f"SetFlag{event}", f"WaitFlag{event}"
    if op.statement:
        event = f"(PIPE_{source}, PIPE_{destination}, id)"
        return f"pipe_barrier(PIPE_{source})", "mem_bar(VST_VLD)", f"set_flag{event}", f"wait_flag{event}"
    is_pto, event = op.name.startswith("pto."), f"[<PIPE_{source}>, <PIPE_{destination}>, <EVENT_IDn>]"
    barrier = f"pto.barrier <PIPE_{source}>" if is_pto else f"hivm.hir.pipe_barrier[<PIPE_{source}>]"
    dialect = "pto" if is_pto else "hivm.hir"
    return barrier, 'pto.mem_bar "VST_VLD"', f"{dialect}.set_flag{event}", f"{dialect}.wait_flag{event}"
