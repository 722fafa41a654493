"""The sorter's own instructions, which work on UB and stand outside vector scopes."""

from __future__ import annotations

from ptodbg.isa.define.hazards import Apart
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in, in_space, same_element
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import poisoned
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.units.sort import (
    GROUP,
    MERGES_AS_IT_READS,
    RECORD_BYTES,
    RECORD_NOTE,
    SORTS_AS_IT_READS,
    WAYS,
    merge,
    per_record,
    sort,
)
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, i16, u32
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

_NO_COUNTS = poisoned(Cells.of([0] * WAYS, i16))


@instruction(
    "pto.vbitsort",
    "dst = (src[i], indices[i]) records, each of repeat groups of 32 sorted by descending src",
    pipe=Pipe.V,
    rules=[
        in_space("dst src indices", Space.UB),
        element_in("src", FLOATS, at_run=True),
        each("repeat", "is from 0 to 255", lambda repeat: 0 <= repeat <= 255, at_run=True),
    ],
    hazards=[
        Apart(
            "dst",
            "src indices",
            SORTS_AS_IT_READS,
            when=lambda o: o.repeat > 1,
        )
    ],
    note=f"{RECORD_NOTE} Equal scores keep their order.",
)
def _vbitsort(core: Core, dst: Out[Pointer], src: Pointer, indices: Pointer, repeat: int) -> None:
    for pointer in (dst, src, indices):
        require_aligned(core, pointer)
    if repeat > 0:
        groups = [repeat, GROUP]
        records = sort(core.read(src.window(groups)), core.read(indices.cast(u32).window(groups)))
        core.write(dst.cast(src.element).window(records.shape), records)


@instruction(
    "pto.vmrgsort4",
    "dst = the merge of the sorted lists of records src0 to src3; count holds their lengths, 16 bits each",
    pipe=Pipe.V,
    rules=[
        in_space("dst src0 src1 src2 src3", Space.UB),
        same_element("dst src0 src1 src2 src3"),
        element_in("dst", FLOATS),
        Rule(
            "bits 8 to 11 of config enable the first two, three or four lists",
            lambda o: o.config >> 8 & 0xF in (0b0011, 0b0111, 0b1111),
            at_run=True,
        ),
    ],
    hazards=[Apart("dst", "src0 src1 src2 src3", MERGES_AS_IT_READS)],
    note=f"{RECORD_NOTE} In config, bits 0 to 7 count the repeats, 8 to 11 enable the lists, and 12 stops "
    "the merge when any list runs out. Each repeat moves on by the lists' whole length. Sources need 8-byte "
    "alignment, as in upstream's test, though Ascend C asks for 32.",
)
def _vmrgsort4(
    core: Core,
    dst: Out[Pointer],
    src0: Pointer,
    src1: Pointer,
    src2: Pointer,
    src3: Pointer,
    count: int,
    config: int,
) -> None:
    repeats, until_exhausted = config & 0xFF, bool(config >> 12 & 1)
    lengths = [(count >> 16 * way & 0xFFFF) * (config >> 8 + way & 1) for way in range(WAYS)]
    if repeats > 1 and (until_exhausted or len(set(lengths)) > 1):
        raise Fault("constraint", f"{repeats} repeats need four lists of one length, each merged to its end")
    core.state["VMS4_SR"] = _NO_COUNTS
    ways = [way for way in range(WAYS) if lengths[way]]
    if not (repeats and ways):
        return
    require_aligned(core, dst)
    lists = []
    for way in ways:
        src = (src0, src1, src2, src3)[way]
        require_aligned(core, src, RECORD_BYTES)
        sizes = [repeats, lengths[way] * per_record(src.element)]
        cells = core.read(src.window(sizes, [sum(lengths) * RECORD_BYTES, src.element.size]))
        lists.append(cells[0] if until_exhausted else cells)
    merged, taken = merge(core, lists, until_exhausted)
    core.write(dst.window(merged.shape), merged)
    if until_exhausted:
        counts = [dict(zip(ways, taken, strict=True)).get(way, 0) for way in range(WAYS)]
        core.state["VMS4_SR"] = poisoned(Cells.of(counts, i16), bool(merged.undefined_array.any()))


@instruction(
    "pto.get_vms4_sr",
    "list0 to list3 = the records that each list gave to the last vmrgsort4",
    pipe=Pipe.V,
    note="They are undefined unless that merge stopped when a list ran out.",
)
def _get_vms4_sr(core: Core) -> tuple[Cells, ...]:
    counts = core.state.get("VMS4_SR", _NO_COUNTS)
    return tuple(counts[way] for way in range(WAYS))
