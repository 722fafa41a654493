"""The weights of a product that is sparse 2 in 4, on their way into L0B."""

from __future__ import annotations

from ptodbg.isa.ascendc.cube.calls import check_reach, is_left_out, require_in
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import ONLY_ON_A2A3
from ptodbg.isa.units.cube.addressing import FRACTAL_BYTES, INDICES_PER_BYTE, aligned, grid, indices_of
from ptodbg.isa.units.cube.loads import load_groups
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Pointer
from ptodbg.program.types import Space


@instruction(
    "LoadDataWithSparse",
    "dst = repeat_times fractals of src from start_index, with their 2-bit indices from idx",
    pipe=Pipe.MTE1,
    a5=[ONLY_ON_A2A3],
    note="The indices go to a memory of their own, where MmadWithSparse finds them.",
)
def _load_sparse(
    core: Core, dst: Out[Pointer], src: Pointer, idx: Pointer, start_index: int, repeat_times: int
) -> None:
    for role, tensor, space in (("dst", dst, Space.L0B), ("src", src, Space.L1), ("idx", idx, Space.L1)):
        require_in(core, role, tensor, space)
    if is_left_out(core):
        return
    load_groups(core, src.plus_bytes(start_index * FRACTAL_BYTES), dst, repeat_times, (1, 1))
    check_reach(core, dst, is_write=True)
    size = FRACTAL_BYTES // INDICES_PER_BYTE
    indices = core.read(grid(aligned(core, idx).plus_bytes(start_index * size), (repeat_times * size, 1)))
    core.write(indices_of(core, dst).window(indices.shape), indices)


declare(
    "AscendC",
    """
template <typename D, typename S, typename I>
void _LoadDataWithSparse(D* dst, S* src, I* idx, uint16_t startIndex, uint8_t repeatTimes);
template <typename T = int8_t, typename U = uint8_t> void LoadDataWithSparse(const LocalTensor<T>& dst,
    const LocalTensor<T>& src, const LocalTensor<U>& idx, const LoadData2DParams& p) {
    _LoadDataWithSparse(dst._, src._, idx._, p.startIndex, p.repeatTimes);
}
""",
)
