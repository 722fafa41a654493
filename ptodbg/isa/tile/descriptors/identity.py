"""Which core this is, and of how many, as PTO spells it."""

from __future__ import annotations

from ptodbg.isa.define.records import instruction
from ptodbg.isa.units import identity
from ptodbg.program.traits import Trait

instruction("pto.get_block_idx", "result = the number of this block, from 0", traits=[Trait.KNOWS_BLOCKS])(
    identity.block_index
)
instruction("pto.get_block_num", "result = how many blocks were launched", traits=[Trait.KNOWS_BLOCKS])(
    identity.block_count
)
instruction(
    "pto.get_subblock_idx",
    "result = the number of this vector core in its block, from 0",
    traits=[Trait.KNOWS_SUBBLOCKS],
)(identity.subblock_index)
instruction("pto.get_subblock_num", "result = how many cores of this kind the block has")(
    identity.subblock_count
)
