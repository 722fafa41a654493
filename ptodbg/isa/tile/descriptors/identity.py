"""Which core this is, and of how many."""

from __future__ import annotations

from ptodbg.isa.define.records import instruction
from ptodbg.machine.core import Core
from ptodbg.program.traits import Trait


@instruction("pto.get_block_idx", "result = the number of this block, from 0", traits=[Trait.KNOWS_BLOCKS])
def block_index(core: Core) -> int:
    return core.block


@instruction("pto.get_block_num", "result = how many blocks were launched", traits=[Trait.KNOWS_BLOCKS])
def block_count(core: Core) -> int:
    return core.launch.blocks


@instruction(
    "pto.get_subblock_idx",
    "result = the number of this vector core in its block, from 0",
    traits=[Trait.KNOWS_SUBBLOCKS],
)
def subblock_index(core: Core) -> int:
    return core.subblock


@instruction("pto.get_subblock_num", "result = how many cores of this kind the block has")
def subblock_count(core: Core) -> int:
    return sum(sibling.kind == core.kind for sibling in core.siblings)
