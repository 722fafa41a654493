"""annotation.mark: notes on a value, for the compiler's later passes."""

from __future__ import annotations

from typing import Any

from ptodbg.isa.records import instruction
from ptodbg.machine.core import Core

_HINTS = (
    *("effects", "logical_block_num", "buffer_size_in_byte", "mem_unique", "tiledAlloc"),
    *("cv_pipeline_lazy_load", "hivm_data_layout"),
    "overflow_mode",  # The hivm.hir.vcast that makes src looks it up.
)


@instruction("annotation.mark", "tells the compiler something about src", ignores=_HINTS)
def _mark(core: Core, src: Any) -> None:
    pass
