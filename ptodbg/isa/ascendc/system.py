"""What a kernel asks of the core that it runs on."""

from __future__ import annotations

from ptodbg.isa.ctrl import FLOATS_OVERFLOW, OVERRIDES_SAT, set_atomic_mode, set_ctrl_bits
from ptodbg.isa.families import poisoned
from ptodbg.isa.records import instruction
from ptodbg.isa.tile import identity
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import POISON
from ptodbg.numerics.elements import i64

instruction("GetBlockIdx", "result = the number of this block, from 0")(identity.block_index)
instruction("GetBlockNum", "result = how many blocks were launched")(identity.block_count)
instruction("GetSubBlockIdx", "result = the number of this vector core in its block")(identity.subblock_index)
instruction("GetSubBlockNum", "result = how many vector cores the block has")(identity.subblock_count)


@instruction("InitSocState", "stores to GM are plain, and CTRL decides saturation, as when the chip starts")
def _init_soc_state(core: Core) -> None:
    if "CTRL" not in core.control:  # It keeps this bit, with which the runtime lets floats reach inf and NaN.
        set_ctrl_bits(core, 1, FLOATS_OVERFLOW, 1)
    set_atomic_mode(core, None)
    set_ctrl_bits(core, 1, OVERRIDES_SAT, 1)


@instruction("GetSystemCycle", "result = undefined, since ptodbg does not model time")
def _system_cycle(core: Core) -> Cells:
    return poisoned(Cells.of(int.from_bytes(bytes([POISON]) * i64.size, "little", signed=True), i64))
