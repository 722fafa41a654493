"""Comparing whole tensors into a bit for each element, and selecting by those bits."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from ptodbg.isa.ascendc.masks import Comparison
from ptodbg.isa.ascendc.memory_vector.calls import NUMBERS, call
from ptodbg.isa.ascendc.tensors import first, load, store
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Governs, Out, Packed, Scalar
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import concatenate, pack_bits, select, unpack_bits
from ptodbg.isa.units.compare import compared
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, REGISTER_BYTES, lanes_of
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, Element, i1, i32, u8
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.types import Space

SelectMode: TypeAlias = Literal["VSEL_CMPMASK_SPR", "VSEL_TENSOR_SCALAR_MODE", "VSEL_TENSOR_TENSOR_MODE"]

_MODELLED = element_in("src0", NUMBERS, kind="unsupported")
_COMPARING: dict[str, Any] = {
    "a2a3": [
        element_in("src0", (*FLOATS, i32)),
        Rule("integers are compared only by EQ", lambda o: o.src0.element.is_float or o.cmp_mode == "EQ"),
    ],
    "a5": [element_in("dst", [u8])],
    "note": "It works on whole runs of 256 bytes. a2a3 drops a short last run, and a5 fills it with zeros.",
}


def _compared_count(core: Core, element: Element, count: int) -> int:
    lanes = lanes_of(element)
    whole = count - count % lanes
    if core.target is A2A3 and whole != count:
        message = (
            f"on a2a3, {core.step.instruction.op.name} works on whole runs of {REGISTER_BYTES} bytes, "
            f"so only {whole} of these {count} elements get a bit"
        )
        core.report("misaligned", message, f"Round the count up to {whole + lanes}.", "error")
        return whole
    return count


def _store_bits(core: Core, dst: Pointer, truths: Cells, element: Element) -> None:
    lanes = max(lanes_of(element), lanes_of(i32))  # Elements of 64 bits go two registers at a time.
    if spare := -truths.shape[0] % lanes:
        truths = concatenate([truths, Cells.of([False] * spare, i1)])
    bits = pack_bits(truths)
    core.write(first(core, _as_bytes(dst), bits.shape[0], is_write=True), bits)


def _as_bytes(tensor: Pointer) -> Pointer:
    return replace(tensor.cast(u8), end=tensor.end)


@call("Compare", "bit i of dst = src0[i] cmp_mode src1[i]", _MODELLED, **_COMPARING)
def _compare(
    core: Core, dst: Out[Packed[Pointer]], src0: Pointer, src1: Pointer, cmp_mode: Comparison, count: int
) -> None:
    count = _compared_count(core, src0.element, count)
    truths = compared(cmp_mode.lower(), load(core, src0, count), load(core, src1, count))
    _store_bits(core, dst, truths, src0.element)


@call("Compares", "bit i of dst = src0[i] cmp_mode scalar", _MODELLED, **_COMPARING)
@call("CompareScalar", "bit i of dst = src0[i] cmp_mode scalar", _MODELLED, **_COMPARING)
def _compares(
    core: Core, dst: Out[Packed[Pointer]], src0: Pointer, scalar: Scalar, cmp_mode: Comparison, count: int
) -> None:
    source = load(core, src0, _compared_count(core, src0.element, count))
    _store_bits(core, dst, compared(cmp_mode.lower(), source, scalar), src0.element)


def _bits(core: Core, sel_mask: Pointer, count: int) -> Cells:
    return unpack_bits(load(core, _as_bytes(sel_mask), ceil_div(count, 8)))[:count]


@call(
    "Select",
    "dst[i] = src0[i] if bit i of sel_mask else src1[i]",
    _MODELLED,
    Rule("with a tensor as src1, sel_mode is not the scalar one", lambda o: "SCALAR" not in o.sel_mode),
    a2a3=[element_in("dst", FLOATS)],
    note="VSEL_CMPMASK_SPR takes the bits for 256 bytes, and uses them again for each run.",
)
def _select(
    core: Core,
    dst: Out[Pointer],
    sel_mask: Governs[Packed[Pointer]],
    src0: Pointer,
    src1: Pointer,
    sel_mode: SelectMode,
    count: int,
) -> None:
    period = min(count, lanes_of(dst.element)) if sel_mode == "VSEL_CMPMASK_SPR" else count
    bits = _bits(core, sel_mask, period).moved(lambda run: np.resize(run, count))
    store(core, dst, count, select(bits, load(core, src0, count), load(core, src1, count)))


@call(
    "Select",
    "dst[i] = src0[i] if bit i of sel_mask else scalar",
    _MODELLED,
    Rule("with a scalar, sel_mode is VSEL_TENSOR_SCALAR_MODE", lambda o: "SCALAR" in o.sel_mode),
    a2a3=[element_in("dst", FLOATS)],
    note="On a2a3 it first leaves the scalar in 32 elements at 184 KB of UB, and has a barrier on V.",
)
def _select_or_scalar(
    core: Core,
    dst: Out[Pointer],
    sel_mask: Governs[Packed[Pointer]],
    src0: Pointer,
    scalar: Scalar,
    sel_mode: SelectMode,
    count: int,
) -> None:
    if core.target is A2A3:
        core.clobber(Pointer(core.memory(Space.UB), dst.element, A2A3.usable_ub).window((32,)))
        core.barrier()
    store(core, dst, count, select(_bits(core, sel_mask, count), load(core, src0, count), scalar))


declare(
    "AscendC",
    """
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
    CMPMODE cmpMode, uint32_t count);
template <typename T, typename U>
void Compares(const LocalTensor<U>& dst, const LocalTensor<T>& src0, __as<T> scalar, CMPMODE cmpMode,
    uint32_t count);
template <typename T, typename U>
void CompareScalar(const LocalTensor<U>& dst, const LocalTensor<T>& src0, __as<T> scalar, CMPMODE cmpMode,
    uint32_t count);
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
    const LocalTensor<T>& src1, SELMODE selMode, uint32_t count);
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
    __as<T> scalar, SELMODE selMode, uint32_t count);
""",
)
