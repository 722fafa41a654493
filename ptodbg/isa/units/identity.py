"""Which core this is, and of how many."""

from __future__ import annotations

from ptodbg.machine.core import Core


def block_index(core: Core) -> int:
    return core.block


def block_count(core: Core) -> int:
    return core.launch.blocks


def subblock_index(core: Core) -> int:
    return core.subblock


def subblock_count(core: Core) -> int:
    return sum(sibling.kind == core.kind for sibling in core.siblings)


SPMD_BLOCK_INDEX = "%__pypto_spmd_block_idx"
SPMD_PARAMETERS = {
    SPMD_BLOCK_INDEX: block_index,
    "%__pypto_spmd_block_num": block_count,
    "%__pypto_spmd_subblock_idx": subblock_index,
}
"""A kernel of PyPTO's is told by these."""
