"""The scalar pipe's caches: going past them, cleaning them, and waiting for its stores."""

from __future__ import annotations

from typing import Any, Literal

from ptodbg.isa.ascendc.tensors import pointee
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import INTEGERS
from ptodbg.program.traits import Trait

_PAST_THE_CACHE: dict[str, Any] = {"traits": [Trait.BYPASSES_CACHE], "rules": [element_in("addr", INTEGERS)]}


@instruction("ReadGmByPassDCache", "result = *addr, from GM itself", **_PAST_THE_CACHE)
def _read_past_cache(core: Core, addr: Pointer) -> Cells:
    return core.read(pointee(core, addr))


@instruction("WriteGmByPassDCache", "*addr = value, in GM itself", **_PAST_THE_CACHE)
def _write_past_cache(core: Core, addr: Out[Pointer], value: Scalar) -> None:
    core.write(pointee(core, addr), value)


_NO_CACHES = "ptodbg has no caches: every core sees a store at once, with or without this."


@instruction(
    "DataCacheCleanAndInvalid",
    "writes back and drops the data cache's line at dst, or all of it",
    traits=[Trait.INVALIDATES_CACHE],
    ignores=["entireType", "dcciDst"],
    note=_NO_CACHES,
)
def _clean_and_invalidate(core: Core, dst: Pointer) -> None:
    core.fence("DCCI")


@instruction("DataSyncBarrier", "the scalar pipe's accesses to that memory end before what follows begins")
def _data_sync_barrier(core: Core, *, memory: Literal["ALL", "DDR", "UB", "SEQ"]) -> None:
    core.fence(f"DSB_{memory}")


declare(
    "AscendC",
    """
template <typename T> T ReadGmByPassDCache(__gm__ T* addr);
template <typename T> void WriteGmByPassDCache(__gm__ T* addr, __as<T> value);
enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
template <typename T, CacheLine entireType, DcciDst dcciDst = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& dst);
template <typename T, CacheLine entireType, DcciDst dcciDst>
void DataCacheCleanAndInvalid(const LocalTensor<T>& dst);
template <typename T> void DataCachePreload(const GlobalTensor<uint64_t>& src, T cacheOffset) {}
void ICachePreLoad(int64_t preFetchLen) {}
int64_t GetICachePreloadStatus() { return 0; }
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };
template <MemDsbT memory> void DataSyncBarrier();
""",
)
