"""Which core this is, its control registers, and marks that compute nothing."""

from __future__ import annotations

from typing import Any, Literal

from ptodbg.isa.builtin.shaped import Operand
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units import identity
from ptodbg.isa.units.ctrl import ATOMIC_TYPES, COUNT_MODE_BIT, MODELLED_BITS, set_atomic_mode, set_ctrl_bits
from ptodbg.machine.core import Core
from ptodbg.machine.values import View
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType

for _name, _formula, _body, _trait in (
    ("get_block_idx", "the number of this block, from 0", identity.block_index, Trait.KNOWS_BLOCKS),
    ("get_block_num", "how many blocks were launched", identity.block_count, Trait.KNOWS_BLOCKS),
    (
        "get_sub_block_idx",
        "the number of this vector core in its block, from 0",
        identity.subblock_index,
        Trait.KNOWS_SUBBLOCKS,
    ),
    (
        "get_sub_block_num",
        "how many cores of this kind the block has",
        identity.subblock_count,
        Trait.KNOWS_SUBBLOCKS,
    ),
):
    instruction(f"hivm.hir.{_name}", f"result = {_formula}", traits=[_trait], ignores=[MARKS])(_body)


@instruction("hivm.hir.set_mask_norm", "the vector mask is a bit for each lane, not a count", ignores=[MARKS])
def _set_mask_norm(core: Core) -> None:
    set_ctrl_bits(core, 0, COUNT_MODE_BIT, 1)


@instruction(
    "hivm.hir.set_ctrl",
    "CTRL[idx] = enable",
    rules=[
        Rule(
            "a bit that it sets is one whose effect ptodbg models",
            lambda o: 0 <= o.idx < 64 and (o.idx in MODELLED_BITS or not o.enable),
            kind="unsupported",
        )
    ],
    aliases={"ctrl": "idx"},
    ignores=[MARKS],
    note="With bit 60 set, bits 48 and 59 say what saturates, whatever an op's own attributes ask.",
)
def _set_ctrl(core: Core, enable: bool, idx: int) -> None:
    set_ctrl_bits(core, enable, idx, 1)


def _is_atomic_type(types: tuple[Any, ...]) -> bool:
    return len(types) == 1 and isinstance(types[0], ScalarType) and types[0].element in ATOMIC_TYPES.values()


@instruction(
    "hivm.hir.set_atomic",
    "later stores to GM leave kind(old, new), computed in type",
    rules=[
        Rule(
            "type is f32, f16, bf16, i32, i16 or i8",
            lambda o: o.kind == "none" or _is_atomic_type(o.type),
        ),
    ],
    ignores=[MARKS],
)
def _set_atomic(
    core: Core, *, kind: Literal["none", "add", "max", "min"], type: tuple[Any, ...] = ()
) -> None:
    set_atomic_mode(core, None if kind == "none" else (kind, type[0].element))


@instruction(
    "hivm.hir.set_ffts_base_addr",
    "tells the core where the hardware's scheduler takes its messages",
    ignores=[MARKS],
    note="ptodbg's semaphores need no such address.",
)
def _set_ffts_base_addr(core: Core, ffts_base_addr: Operand) -> None:
    """The address is the runtime's, and the program never looks behind it."""


@instruction(
    "hivm.hir.dcci",
    "writes back and drops the data cache's line at ptr, or all of it",
    traits=[Trait.INVALIDATES_CACHE],
    aliases={"dataCacheKind": "cache"},
    ignores=[MARKS],
    note="ptodbg has no caches: every core sees a store at once, with or without this.",
)
def _dcci(
    core: Core,
    mode: Literal["single_cache_line", "all_cache_lines"],
    cache: Literal["all", "ub", "out", "atomic"],
    ptr: View | None = None,
) -> None:
    core.fence("DCCI")


def _mark(core: Core) -> None:
    """It computes nothing."""


instruction("hivm.hir.anchor", "marks a position for the compiler", ignores=[MARKS])(_mark)
instruction("hivm.hir.init_debug", "opens the channel that prints go through", ignores=[MARKS])(_mark)
instruction("hivm.hir.finish_debug", "closes the channel that prints go through", ignores=[MARKS])(_mark)
