"""printf, dumps and assertions."""

from __future__ import annotations

from typing import Any

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Register, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.isa.units.printing import formatted, has_known_conversions, table
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Pointer
from ptodbg.program.findings import Fault

_PER_LINE = 8
_KNOWN = each(
    "format", "converts only numbers, pointers and strings", has_known_conversions, kind="unsupported"
)
_PLAIN = each(
    "src",
    "holds plain numbers",
    lambda type: type.element.kind != "complex" and not type.element.is_packed,
    kind="unsupported",
)


@instruction("printf", "prints the values by the format; an undefined one as ?", rules=[_KNOWN])
@instruction("PRINTF", "prints the values by the format; an undefined one as ?", rules=[_KNOWN])
def _printf(core: Core, format: str, rest: tuple[Scalar | str | Any, ...] = ()) -> None:
    if not all(isinstance(each, Cells | Pointer | str) for each in rest):
        raise Fault("unsupported", "ptodbg prints only numbers, pointers and strings")
    core.print(formatted(format, rest))


def _show(core: Core, desc: int, cells: Cells, per_line: int = _PER_LINE) -> None:
    rows = (cells[start : start + per_line].reshape(1, -1) for start in range(0, cells.shape[0], per_line))
    lines = [line for row in rows for line in table(row, row.shape, 10, 4)]
    name = core.step.name_in("src")
    core.print("\n".join([f"desc={desc} {name}: {cells.shape[0]} {cells.element}", *lines, ""]))


@instruction("Dump", "prints the first count elements of src", pipe=Pipe.V, rules=[_PLAIN])
def _dump(core: Core, src: Pointer, desc: int, count: int, per_line: int = 0) -> None:
    core.barrier()
    _show(core, desc, core.read(src.window((count,))), per_line or _PER_LINE)
    core.barrier()


@instruction("DumpRegister", "prints the first count lanes of src", pipe=Pipe.V, rules=[_PLAIN])
def _dump_register(core: Core, src: Register, desc: int, count: int) -> None:
    _show(core, desc, src[:count])


@instruction("Assert", "ends the kernel with an error unless the condition holds")
def _assert(core: Core, condition: bool) -> None:
    if not condition:
        raise Fault("constraint", "this assertion fails", "Print the values that it tests.")


@instruction("MarkTime", "marks the time for a profiler, and so does nothing here")
def _mark_time(core: Core) -> None:
    """ptodbg does not model time."""


@instruction("Trap", "ends the kernel with an error")
def _trap(core: Core) -> None:
    raise Fault("constraint", "the program reached Trap", "Step back to see the condition that led here.")


declare(
    "",
    """
template <typename... A> void printf(const char* format, A... rest);
template <typename R> void _DumpRegister(const R& src, uint32_t desc, uint32_t count);
template <typename T> void _Dump(T* src, uint32_t desc, uint32_t count, uint32_t perLine = 0);
template <typename T> void asc_dump(T* input, uint32_t desc, uint32_t count) {
    if (!__in_vector_scope()) AscendC::PipeBarrier<PIPE_ALL>();
    _Dump(input, desc, count);
    if (!__in_vector_scope()) AscendC::PipeBarrier<PIPE_ALL>();
}
template <typename T, int n>
void asc_dump(const __register<T, n>& input, uint32_t desc, uint32_t count) {
    _DumpRegister(input, desc, count);
}
template <typename T>
void asc_dump_ubuf(__ubuf__ T* input, uint32_t desc, uint32_t count) { asc_dump(input, desc, count); }
template <typename T>
void asc_dump_l1buf(__cbuf__ T* input, uint32_t desc, uint32_t count) { asc_dump(input, desc, count); }
template <typename T>
void asc_dump_cbuf(__cc__ T* input, uint32_t desc, uint32_t count) { asc_dump(input, desc, count); }
template <typename T>
void asc_dump_gm(__gm__ T* input, uint32_t desc, uint32_t count) { asc_dump(input, desc, count); }
template <typename T, int n>
void asc_dump_reg(const __register<T, n>& input, uint32_t desc, uint32_t count) {
    asc_dump(input, desc, count);
}
void _Assert(bool condition);
template <typename... A> void assert(bool condition, A&&...) { _Assert(condition); }
template <typename... A> void ascendc_assert(bool condition, A&&...) { _Assert(condition); }
""",
)


declare(
    "AscendC",
    """
using ::printf;
template <typename... A> void PRINTF(const char* format, A... rest);
void Trap();
template <typename Tensor> void DumpTensor(const Tensor& tensor, uint32_t desc, uint32_t dumpSize) {
    asc_dump(tensor._, desc, dumpSize);
}
template <typename Tensor>
void DumpTensor(const Tensor& tensor, uint32_t desc, uint32_t dumpSize, const ShapeInfo& info) {
    PipeBarrier<PIPE_ALL>();
    _Dump(tensor._, desc, dumpSize, info.shapeDim ? info.shape[info.shapeDim - 1] : 0);
    PipeBarrier<PIPE_ALL>();
}
template <typename Tensor>
void DumpAccChkPoint(const Tensor& tensor, uint32_t index, uint32_t countOff, uint32_t dumpSize) {
    DumpTensor(tensor[countOff], index, dumpSize);
}
void _MarkTime();
void PrintTimeStamp(uint32_t descId) { _MarkTime(); }
void MetricsProfStart() { _MarkTime(); }
void MetricsProfStop() { _MarkTime(); }
template <pipe_t pipe, uint16_t index = 0> void MarkStamp(uint16_t = 0) { _MarkTime(); }
""",
)
