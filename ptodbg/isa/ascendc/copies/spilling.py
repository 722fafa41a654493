"""SPM: the part of a workspace to which TPipe spills tensors."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.records import instruction
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import u8
from ptodbg.program.findings import Fault
from ptodbg.program.types import PointerType

_SPM = "where tensors are spilled"


@instruction("InitSpmBuffer", "tensors can be spilled to buffer_size bytes of the workspace")
def _init_spill_space(core: Core, workspace: Pointer, buffer_size: int) -> None:
    core.state[_SPM] = Pointer(workspace.buffer, u8, workspace.offset, end=workspace.offset + buffer_size)


@instruction("Spm", "result = the workspace that InitSpmBuffer was given")
def _spill_space(core: Core, *, result: PointerType) -> Pointer:
    if _SPM not in core.state:
        raise Fault("constraint", "the TPipe has no SPM buffer yet", "Call InitSpmBuffer with a workspace.")
    spm: Pointer = core.state[_SPM]
    return Pointer(spm.buffer, result.element, spm.offset, end=spm.end)


declare(
    "AscendC",
    """
template <typename T> void _InitSpmBuffer(__gm__ T* workspace, int32_t bufferSize);
template <typename T> __gm__ T* _Spm();
template <typename T> GlobalTensor<T> _SpmFrom(int32_t offset) {
    GlobalTensor<T> spm;
    spm._ = _Spm<T>() + offset;
    return spm;
}
template <typename T, typename P> P _SpillExtent(const LocalTensor<T>& tensor, P extent) {
    if constexpr (__is_class(P)) return extent;
    else return extent ? extent : GetShapeSize(tensor.GetShapeInfo());
}
template <HardEvent... events> void _Order() {
    ((SetFlag<events>(_FetchEventID(events)), WaitFlag<events>(_FetchEventID(events))), ...);
}
""",
)
