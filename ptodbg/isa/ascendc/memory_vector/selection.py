"""Comparing tensors into a bit for each element, and selecting by those bits."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from ptodbg.isa.ascendc.memory_vector.calls import (
    CONFIG,
    REPEATS,
    SETS_MASK,
    UNUSED,
    declare_flexible,
    declare_forms,
    in_16_or_32_bits,
    in_each_form,
    repeated,
    with_scalar,
)
from ptodbg.isa.ascendc.memory_vector.sweeps import Operand, Repeats, Sweep
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.reg.masks import Comparison
from ptodbg.isa.ascendc.tensors import NUMBERS, first
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Governs, Out, Packed, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import concatenate, masked, pack_bits, reinterpret, select
from ptodbg.isa.units.addresses import pointer_at
from ptodbg.isa.units.compare import compared
from ptodbg.isa.units.packed_masks import read_bits, write_bits
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, REGISTER_BYTES, Pipe, lanes_of
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, INT8, Element, f64, i1, i32, u8, u32
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.findings import Fault
from ptodbg.program.types import PointerType, Space

SelectMode: TypeAlias = Literal["VSEL_CMPMASK_SPR", "VSEL_TENSOR_SCALAR_MODE", "VSEL_TENSOR_TENSOR_MODE"]

_CMPMASK, _CMPMASK_BYTES = "CMPMASK", 16
_MODELLED = element_in("src0", (*NUMBERS, f64), kind="unsupported")
_SCALAR_IS_LAST = Rule(
    "a scalar is a number, and the last source",
    lambda o: isinstance(o.src0, PointerType) and not isinstance(o.src1, PointerType),
    fix="Only a5 takes it first, or from a tensor.",
)
_STRIDES_OF_BITS = [
    f"{struct}dst_{kind}_stride" for struct in ("", "repeat_params_") for kind in ("blk", "rep")
]
_COMPARED_ON_A2A3 = [
    element_in("src0", (*FLOATS, i32)),
    Rule("integers are compared only by EQ", lambda o: o.src0.element.is_float or o.cmp_mode == "EQ"),
]
_COMPARING: dict[str, Any] = {
    "a5": [element_in("dst", INT8)],
    "unmasked_on": A2A3,
    "ignores": _STRIDES_OF_BITS,
    "note": "It works on whole runs of 256 bytes, and their bits go end to end whatever dst's strides. a2a3 "
    "drops a short last run and heeds no mask. a5 gives zeros for what it leaves out.",
}


def _in_whole_runs(sweep: Sweep, element: Element) -> Sweep:
    core, lanes, count = sweep.core, lanes_of(element), sweep.active.size
    whole = count - count % lanes
    if core.target is A2A3 and whole != count:
        message = (
            f"on a2a3, {core.step.instruction.op.name} works on whole runs of {REGISTER_BYTES} bytes, "
            f"so only {whole} of these {count} elements get a bit"
        )
        core.report("misaligned", message, f"Round the count up to {whole + lanes}.", "error")
        return replace(sweep, active=sweep.active[:whole])
    return sweep


def _bits_of(sweep: Sweep, cmp_mode: str, element: Element, sources: dict[str, Operand]) -> Cells:
    left, right = (sweep.read(*source) for source in sources.items())
    truths = compared(cmp_mode.lower(), left, right)
    if isinstance(sweep, Repeats):
        truths = masked(truths, Cells.of(sweep.active, i1), "zeroed").reshape(sweep.active.size)
    lanes = max(lanes_of(element), lanes_of(i32))  # Elements of 64 bits go two registers at a time.
    if spare := -truths.shape[0] % lanes:
        truths = concatenate([truths, Cells.of([False] * spare, i1)])
    return truths


def _compare_into(sweep: Sweep, dst: Pointer, cmp_mode: str, sources: dict[str, Operand]) -> None:
    element = sources["src0"].element
    _store_bits(sweep.core, dst, _bits_of(_in_whole_runs(sweep, element), cmp_mode, element, sources))


def _store_bits(core: Core, dst: Pointer, bits: Cells) -> None:
    write_bits(core, first(core, _as_bytes(dst), bits.shape[0] // 8, is_write=True), bits)


def _load_bits(core: Core, src: Pointer, size: int) -> Cells:
    """Those of so many bytes."""
    return read_bits(core, first(core, _as_bytes(src), size, is_write=False))


def _as_bytes(tensor: Pointer) -> Pointer:
    return replace(tensor.cast(u8), end=tensor.end)


@in_each_form(
    "Compare",
    "bit i of dst = src0[i] cmp_mode src1[i]",
    "src0 src1",
    _MODELLED,
    a2a3=_COMPARED_ON_A2A3,
    **_COMPARING,
)
def _compare(
    sweep: Sweep, dst: Out[Packed[Pointer]], src0: Pointer, src1: Pointer, cmp_mode: Comparison
) -> None:
    _compare_into(sweep, dst, cmp_mode, {"src0": src0, "src1": src1})


def _comparing_with_scalar(name: str) -> None:
    @in_each_form(
        name,
        "bit i of dst = src0[i] cmp_mode src1[i], of which one is a scalar",
        "src0=src src1=src",
        _MODELLED,
        a2a3=[*_COMPARED_ON_A2A3, _SCALAR_IS_LAST],
        **_COMPARING | {"ignores": [*_STRIDES_OF_BITS, "is_set_mask"]},
    )
    def body(
        sweep: Sweep,
        dst: Out[Packed[Pointer]],
        src0: Pointer | Scalar,
        src1: Pointer | Scalar,
        cmp_mode: Comparison,
        *,
        config_scalar_tensor_index: int = 1,
    ) -> None:
        _compare_into(sweep, dst, cmp_mode, with_scalar(sweep.core, src0, src1, config_scalar_tensor_index))

    template = f"{UNUSED}, {UNUSED}, {SETS_MASK}, {CONFIG}, typename U, typename T"
    declare_flexible(name, "dst:U, {}, CMPMODE cmpMode", [template] * 2)


_comparing_with_scalar("Compares")
_comparing_with_scalar("CompareScalar")


def _cmpmask(core: Core) -> Cells:
    if (held := core.state.get(_CMPMASK)) is None:
        raise Fault(
            "uninitialized", "nothing has set CMPMASK", "Call SetCmpMask, or Compare with no dst, first."
        )
    assert isinstance(held, Cells)
    return held


@repeated(
    "Compare",
    "bit i of CMPMASK = src0[i] cmp_mode src1[i]",
    "src0 src1",
    element_in("src0", FLOATS),
    ignores=_STRIDES_OF_BITS,
    note="It takes one repeat. The other bits are undefined on a2a3, and zero on a5.",
)
def _compare_into_register(sweep: Sweep, src0: Pointer, src1: Pointer, cmp_mode: Comparison) -> None:
    sweep = replace(sweep, active=sweep.active[:1])
    truths = compared(cmp_mode.lower(), sweep.read("src0", src0), sweep.read("src1", src1))
    active = np.zeros(8 * _CMPMASK_BYTES, np.bool_)
    active[: sweep.active.size] = sweep.active.ravel()
    truths = truths.moved(lambda row: np.resize(row, active.size))
    others: Literal["unspecified", "zeroed"] = "unspecified" if sweep.core.target is A2A3 else "zeroed"
    sweep.core.state[_CMPMASK] = masked(truths, Cells.of(active, i1), others)


@instruction("SetCmpMask", "CMPMASK = the first 16 bytes of src", pipe=Pipe.V)
def _set_cmp_mask(core: Core, src: Pointer) -> None:
    core.state[_CMPMASK] = _load_bits(core, src, _CMPMASK_BYTES)


@instruction("GetCmpMask", "the first 16 bytes of dst = CMPMASK", pipe=Pipe.V)
def _get_cmp_mask(core: Core, dst: Out[Packed[Pointer]]) -> None:
    _store_bits(core, dst, _cmpmask(core))


def _spread(bits: Cells, sweep: Sweep, period: int) -> Cells:
    """The first `period` bits, again and again."""
    return bits.moved(lambda run: np.resize(run[:period], sweep.shape))


def _bits(sweep: Sweep, sel_mask: Pointer, period: int) -> Cells:
    size = ceil_div(min(period, sweep.reach), 8)
    return _spread(_load_bits(sweep.core, sel_mask, size), sweep, period)


def _has_scalar(o: Any) -> bool:
    return not (isinstance(o.src0, PointerType) and isinstance(o.src1, PointerType))


@in_each_form(
    "Select",
    "dst[i] = src0[i] if bit i of sel_mask else src1[i], of which one may be a scalar",
    "dst src0 src1",
    _MODELLED,
    Rule(
        "with a scalar, sel_mode is VSEL_TENSOR_SCALAR_MODE",
        lambda o: "SCALAR" in o.sel_mode or not _has_scalar(o),
    ),
    a2a3=[
        element_in("dst", FLOATS),
        Rule(
            f"in VSEL_TENSOR_SCALAR_MODE, {_SCALAR_IS_LAST.text}",
            lambda o: "SCALAR" not in o.sel_mode or _SCALAR_IS_LAST.holds(o),
        ),
    ],
    note="VSEL_CMPMASK_SPR takes the bits for 256 bytes, and uses them again for each run. In "
    "VSEL_TENSOR_SCALAR_MODE one source is a scalar, which a2a3 first leaves in 32 elements at 184 KB of UB, "
    "with a barrier on V.",
)
def _select(
    sweep: Sweep,
    dst: Out[Pointer],
    sel_mask: Governs[Packed[Pointer]],
    src0: Pointer | Scalar,
    src1: Pointer | Scalar,
    sel_mode: SelectMode,
    *,
    config_scalar_tensor_index: int = 1,
) -> None:
    core, sources = sweep.core, dict[str, Operand](src0=src0, src1=src1)
    if sel_mode == "VSEL_TENSOR_SCALAR_MODE":
        sources = with_scalar(core, src0, src1, config_scalar_tensor_index)
        if core.target is A2A3:
            core.clobber(Pointer(core.memory(Space.UB), dst.element, A2A3.usable_ub).window((32,)))
            core.barrier()
    period = lanes_of(dst.element) if sel_mode == "VSEL_CMPMASK_SPR" else sweep.active.size
    sweep.map(select, dst, bits=_bits(sweep, sel_mask, period), **sources)


def _held(core: Core, element: Element) -> Cells:
    """The first element of CMPMASK."""
    return reinterpret(pack_bits(_cmpmask(core)[: element.bits]), element)[0]


_BY_REGISTER: dict[str, Any] = {"a2a3": [element_in("dst", FLOATS)], "a5": [in_16_or_32_bits("dst")]}


@repeated(
    "Select",
    "dst[i] = src0[i] if bit i of CMPMASK else src1[i]",
    "dst src0 src1",
    each("sel_mode", "is not the scalar one", lambda mode: "SCALAR" not in mode),
    note="In VSEL_TENSOR_TENSOR_MODE, CMPMASK holds the address of the bits.",
    **_BY_REGISTER,
)
def _select_by_register(
    sweep: Sweep, dst: Out[Pointer], src0: Pointer, src1: Pointer, sel_mode: SelectMode
) -> None:
    core = sweep.core
    if sel_mode == "VSEL_CMPMASK_SPR":
        bits = _spread(_cmpmask(core), sweep, lanes_of(dst.element))
    else:
        address = core.steer(_held(core, u32), "CMPMASK", "an address")
        bits = _bits(sweep, pointer_at(core, address, Space.UB, u8), sweep.active.size)
    sweep.map(select, dst, bits=bits, src0=src0, src1=src1)


@repeated(
    "Select",
    "dst[i] = src0[i] if bit i of sel_mask else the scalar in CMPMASK",
    "dst src0",
    ignores=["repeat_params_src1_blk_stride", "repeat_params_src1_rep_stride"],
    **_BY_REGISTER,
)
def _select_or_register(
    sweep: Sweep, dst: Out[Pointer], sel_mask: Governs[Packed[Pointer]], src0: Pointer
) -> None:
    bits = _bits(sweep, sel_mask, sweep.active.size)
    sweep.map(select, dst, bits=bits, src0=src0, scalar=_held(sweep.core, dst.element))


declare(
    "AscendC",
    "enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };",
)
declare_forms("Compare", "dst:U, src0, src1, CMPMODE cmpMode", "Binary", "T U")
declare_call(
    "Compare",
    f"typename T, {SETS_MASK}, int repeatTime = 1",
    "src0, src1, CMPMODE cmpMode, __Mask<sizeof(T)> mask, const BinaryRepeatParams& repeatParams",
)
declare_call("SetCmpMask", "typename T", "src")
declare_call("GetCmpMask", "typename T", "dst")
declare_flexible(
    "Select",
    "dst, selMask:U, {}, SELMODE selMode",
    [
        f"{UNUSED}, {UNUSED}, {settings}, typename T, typename U"
        for settings in (CONFIG, f"{SETS_MASK}, {CONFIG}")
    ],
    "Binary",
)
for _template, _operands in ("SELMODE selMode", "src0, src1"), ("typename U", "selMask:U, src0"):
    declare_call(
        "Select",
        f"typename T, {_template}, bool isSetMask = false",
        f"dst, {_operands}, {REPEATS.format('Binary')}",
    )
