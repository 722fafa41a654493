"""An instruction that no chip has, written as the architecture page says: this file is all of it."""

from ptodbg.isa.define.hazards import Apart, Clobbers
from ptodbg.isa.define.operands import Governs, Out, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import same_element
from ptodbg.isa.families import elementwise, select
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Tile


@instruction(
    "pto.tcube",
    "dst[i, j] = src[i, j] ** 3 if chosen[i, j], else src[i, j]",
    pipe=Pipe.V,
    rules=[same_element("src dst")],
    hazards=[
        Clobbers("as much of spare as dst is valid", lambda o: o.spare.window(*o.dst.valid)),
        Apart("spare", "src", "it squares src into spare first"),
    ],
)
def _tcube(core: Core, src: Tile, chosen: Governs[Tile], spare: Scratch[Tile], *, dst: Out[Tile]) -> None:
    numbers, truths = (core.read(tile.window(*dst.valid)) for tile in (src, chosen))
    core.write(dst, select(truths, elementwise(lambda x: x**3, numbers), numbers))
