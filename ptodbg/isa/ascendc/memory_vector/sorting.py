"""Sort32 and MrgSort."""

from __future__ import annotations

from ptodbg.isa.ascendc.memory_vector.masking import narrowed
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.tensors import first, load
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.hazards import Apart
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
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
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import BLOCK_BYTES, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS
from ptodbg.program.findings import Fault

_TAKEN = "VMS4_SR"


@instruction(
    "Sort32",
    "dst = each 32 scores of src0, highest first, as records with their indices from src1",
    pipe=Pipe.V,
    rules=[element_in("dst", FLOATS)],
    hazards=[Apart("dst", "src0 src1", SORTS_AS_IT_READS)],
    note=RECORD_NOTE,
)
def _sort32(core: Core, dst: Out[Pointer], src0: Pointer, src1: Pointer, repeat_time: int) -> None:
    groups = narrowed(core, repeat_time)
    scores, indices = (load(core, source, groups * GROUP).reshape(groups, GROUP) for source in (src0, src1))
    records = sort(scores, indices).reshape(groups * GROUP * per_record(dst.element))
    core.write(first(core, dst, records.shape[0], is_write=True), records)


@instruction(
    "MrgSort",
    "dst = the records of the lists that valid_bit enables, merged, highest score first",
    pipe=Pipe.V,
    rules=[
        element_in("dst", FLOATS),
        each("valid_bit", "is 3, 7 or 15", lambda bits: bits in (3, 7, 15)),
        Rule(
            "each list has at most 4095 records",
            lambda o: max(o.element_lengths[: o.valid_bit.bit_count()]) < 4096,
        ),
        Rule(
            "it repeats only with four lists of one length, and without if_exhausted_suspension",
            lambda o: (
                o.repeat_times < 2
                or (o.valid_bit == 15 and len(set(o.element_lengths)) == 1 and not o.if_exhausted_suspension)
            ),
        ),
    ],
    aliases={
        **{f"src_src{number}": f"src{number}" for number in range(1, WAYS + 1)},
        "params_elementLengths": "element_lengths",
        "params_ifExhaustedSuspension": "if_exhausted_suspension",
        "params_validBit": "valid_bit",
        "params_repeatTimes": "repeat_times",
    },
    hazards=[Apart("dst", "src1 src2 src3 src4", MERGES_AS_IT_READS)],
    note=f"{RECORD_NOTE} With if_exhausted_suspension it stops once a list runs out. Each repeat moves every "
    "operand on by the four lists' length.",
)
def _mrg_sort(
    core: Core,
    dst: Out[Pointer],
    src1: Pointer,
    src2: Pointer,
    src3: Pointer,
    src4: Pointer,
    element_lengths: tuple[int, ...],
    if_exhausted_suspension: bool,
    valid_bit: int,
    repeat_times: int,
) -> None:
    width = per_record(dst.element)
    lists = [*zip((src1, src2, src3, src4), element_lengths, strict=True)][: valid_bit.bit_count()]
    step = width * sum(length for _, length in lists)

    def run_of(tensor: Pointer, repeat: int, count: int, is_write: bool) -> Place:
        first(core, tensor, repeat * step + count, is_write, BLOCK_BYTES if is_write else RECORD_BYTES)
        return tensor.plus(repeat * step).window((count,))

    for repeat in range(repeat_times):
        sources = [core.read(run_of(tensor, repeat, length * width, False)) for tensor, length in lists]
        merged, taken = merge(core, sources, bool(if_exhausted_suspension))
        core.write(run_of(dst, repeat, merged.shape[0], True), merged)
        core.state[_TAKEN] = (*taken, 0, 0, 0)[:WAYS] if if_exhausted_suspension else None


@instruction("GetMrgSortResult", "list1 to list4 = the records that the latest MrgSort took from each list")
def _get_mrg_sort_result(core: Core) -> tuple[int, ...]:
    taken: tuple[int, ...] | None = core.state.get(_TAKEN)
    if taken is None:
        message = "the counts are those of a MrgSort with ifExhaustedSuspension, but the latest was none such"
        raise Fault("uninitialized", message, "Without it, every record is taken.")
    return taken


declare_call("Sort32", "typename T", "dst, src0, src1:uint32_t, int32_t repeatTime")
declare_call("MrgSort", "typename T", "dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params")
declare_call("GetMrgSortResult", "", ", ".join(f"uint16_t& list{number}" for number in range(1, WAYS + 1)))
declare(
    "AscendC",
    """
constexpr uint8_t MRG_SORT_ELEMENT_LEN = 4;
struct MrgSort4Info {
    uint16_t elementLengths[4] = {0, 0, 0, 0};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint8_t repeatTimes = 1;
    MrgSort4Info() {}
    MrgSort4Info(const uint16_t lengths[4], bool suspends, uint16_t valid, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]}, ifExhaustedSuspension(suspends),
          validBit(valid), repeatTimes(repeats) {}
};
template <typename T> struct MrgSortSrcList {
    LocalTensor<T> src1, src2, src3, src4;
    MrgSortSrcList() {}
    MrgSortSrcList(const LocalTensor<T>& a, const LocalTensor<T>& b, const LocalTensor<T>& c,
        const LocalTensor<T>& d) : src1(a), src2(b), src3(c), src4(d) {}
};
""",
)
