"""The orderings that Ascend C's compiler adds by default (`--cce-auto-sync`), wherever two accesses conflict.

On a vector core it orders the vector pipe with itself, and the scalar pipe with V, MTE2 and MTE3 both ways.
It does not see scalar atomics, and adds nothing on the cube core or within a vector function.
"""

from __future__ import annotations

from ptodbg.checks.clocks import Actor, Clocks
from ptodbg.checks.logs import Kind, Record
from ptodbg.machine.targets import Pipe

_ROUTES = {
    (Pipe.V, Pipe.V),
    *((Pipe.S, pipe) for pipe in (Pipe.V, Pipe.MTE2, Pipe.MTE3)),
    *((pipe, Pipe.S) for pipe in (Pipe.V, Pipe.MTE2, Pipe.MTE3)),
}


def insert_ordering(clocks: Clocks, record: Record, actor: Actor, kind: Kind) -> bool:
    """Whether the compiler would put a flag or a barrier before the access. If so, it takes effect."""
    other, core = record.actor, actor.core
    has_scalar_atomic = (Pipe.S, "atomic") in ((actor.pipe, kind), (other.pipe, record.kind))
    if other.core is not core or core.kind == "cube" or has_scalar_atomic:
        return False
    if (other.pipe, actor.pipe) not in _ROUTES:
        return False
    clocks.actors(core)[actor.pipe].learn(clocks.after(core, other.pipe))
    clocks.advance(actor)
    core.assume(
        "Its compiler is taken to order V with V, and the scalar pipe with the others, as by default.",
        "--sync manual checks those too, as for --cce-auto-sync=off.",
    )
    return True
