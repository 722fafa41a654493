"""The order of accesses to UB within one vector function."""

from __future__ import annotations

from typing import Literal, TypeAlias, get_args

from ptodbg.isa.ascendc.reg.calls import reg
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.sync.fences import MemoryBarrier
from ptodbg.machine.core import Core

MemType: TypeAlias = Literal["VEC_STORE", "VEC_LOAD", "SCALAR_STORE", "SCALAR_LOAD", "VEC_ALL", "SCALAR_ALL"]

_CLASSES = {"VEC_STORE": "VST", "VEC_LOAD": "VLD", "SCALAR_STORE": "ST", "SCALAR_LOAD": "LD"}


def _kind(src: str, dst: str) -> str:
    """As the chip spells it."""
    if src in _CLASSES or dst in _CLASSES:
        return f"{_CLASSES.get(src)}_{_CLASSES.get(dst)}"
    return f"{src[0]}{dst[0]}_ALL"


@reg(
    "LocalMemBar",
    "accesses to UB of the class src end before those of the class dst begin",
    Rule("src or dst is a vector class", lambda o: "VEC" in o.src + o.dst),
    Rule(
        "src or dst is a STORE and neither is an ALL, or both are an ALL",
        lambda o: _kind(o.src, o.dst) in get_args(MemoryBarrier),
    ),
)
def _local_mem_bar(core: Core, *, src: MemType, dst: MemType) -> None:
    core.fence(_kind(src, dst))


declare(
    "AscendC::Reg",
    """
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
template <MemType src, MemType dst> void LocalMemBar();
""",
)
