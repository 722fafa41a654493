"""The calls that give a Matmul its tiling, its shapes and its tensors."""

from __future__ import annotations

from collections.abc import Callable

from ptodbg.isa.ascendc.cube.calls import IS_SERVED
from ptodbg.isa.ascendc.matmul.objects import (
    Matmul,
    Matrix,
    Source,
    change,
    put_source,
    settings_of,
    tiling_of,
)
from ptodbg.isa.ascendc.matmul.operands import take_from_ub
from ptodbg.isa.ascendc.matmul.serving import is_served
from ptodbg.isa.ascendc.matmul.tiling import (
    FIELD_COUNT,
    LEFT_OPEN,
    Tiling,
    check_batches_in_l0c,
    check_blocks,
    check_l1,
)
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, within
from ptodbg.isa.units.sync.flags import hand_over
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A5, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space


@instruction(
    "MatmulInit",
    "the Matmul takes the tiling, but for the fields that its type fixes",
    note="It is Init, and what REGIST_MATMUL_OBJ does. The tiling is read now, and checked against the chip. "
    "usedCoreNum, transLength, mxTypePara and the share…, batch… and …CacheUB fields change no result.",
)
def _init(core: Core, mm: Handle, constant: tuple[int, ...], given: tuple[int, ...]) -> None:
    settings_of(core, mm)
    if is_served(core):
        core.state[IS_SERVED] = True
    tiling = Tiling.of(constant, given)
    fixed = Tiling.of(constant, constant)
    # GetMatmulApiTiling fills L1 by a search of its own, which ptodbg does not repeat.
    is_planned = fixed.single_m == LEFT_OPEN
    if not any(given) and fixed.base_m == LEFT_OPEN:
        return
    check_blocks(core, tiling, mm.a.element, is_mx=bool(mm.a.scale_format))
    if (count := settings_of(core, mm).batches_in_l0c) > 1:
        check_batches_in_l0c(core, tiling, count)
    if is_planned and any(given) and mm.a.layout == "NONE":
        staged = [each.space is Space.GM and not each.is_sparse for each in (mm.a, mm.b)]
        check_l1(core, tiling, mm.a.element, staged, mm.is_mdl and mm.policy != "NBuffer33")
    is_guessed = not is_planned and LEFT_OPEN in (fixed.order, fixed.step_m, fixed.step_n)
    change(core, mm, tiling=tiling, c_width=0, is_order_guessed=is_guessed, issued=0, fetched=None)


@instruction("SetOrgShape", "A is m × ka and B kb × n in memory, and C has kc columns, or n if that is 0")
def _set_org_shape(core: Core, mm: Handle, m: int, n: int, ka: int, kb: int, kc: int) -> None:
    change(core, mm, tiling=tiling_of(core, mm)._replace(m=m, n=n, ka=ka, kb=kb), c_width=kc)


@instruction("SetSingleShape", "this core multiplies m × k by k × n")
@instruction("SetTail", "this core multiplies m × k by k × n; -1 leaves a size as it is")
def _set_tail(core: Core, mm: Handle, m: int, n: int, k: int) -> None:
    sizes = {"single_m": m, "single_n": n, "single_k": k}
    given = {name: size for name, size in sizes.items() if size != -1}
    change(core, mm, tiling=tiling_of(core, mm)._replace(**given))  # type: ignore[arg-type]


def _take(core: Core, mm: Matmul, role: str, tensor: Pointer, is_transposed: bool = False) -> None:
    is_in_ub = tensor.space is Space.UB
    if is_in_ub and not is_served(core):
        message = f"{core.step.name_in('tensor')} is in UB, which the cube core cannot read"
        raise Fault(
            "constraint", message, "Call the Matmul from a vector core, or copy the tensor to GM or L1."
        )
    put_source(core, mm, role, Source(tensor, core.step.name_in("tensor"), is_transposed, is_in_ub))
    if is_in_ub and core.target is not A5:
        hand_over(core, Pipe.V, Pipe.MTE3)
        take_from_ub(core, mm, role)


def _start_over(core: Core, mm: Matmul) -> None:
    change(core, mm, issued=0)


_FROM_UB = "A tensor in UB is copied out on MTE3: on a2a3 now, after V, and on a5 when the product starts."


def _input(side: str, type_of: Callable[[Matmul], Matrix]) -> None:
    @instruction(
        f"SetTensor{side}",
        f"the Matmul's {side} is the tensor, or its transpose, and Iterate starts over",
        also_on=[Pipe.MTE3],
        note=_FROM_UB,
    )
    def set_tensor(core: Core, mm: Handle, tensor: Pointer, is_transposed: bool) -> None:
        _start_over(core, mm)
        type, name = type_of(mm), core.step.name_in("tensor")
        if is_transposed and not type.may_transpose:
            message = f"{name} is transposed, but the MatmulType of {side} has ISTRANS = false"
            core.report("constraint", message, "Set ISTRANS, or the chip gives wrong numbers.")
        if tensor.space is not type.space:
            message = f"{name} is in {tensor.space}, but the MatmulType of {side} says {type.space}"
            raise Fault("constraint", message, "Make the two agree.")
        _take(core, mm, f"Tensor{side}", tensor, is_transposed)

    @instruction(f"SetTensorScale{side}", f"each 32 numbers of {side} along K have one of these scales")
    def set_scales(core: Core, mm: Handle, tensor: Pointer, is_transposed: bool) -> None:
        _take(core, mm, f"TensorScale{side}", tensor, is_transposed)


_input("A", lambda mm: mm.a)
_input("B", lambda mm: mm.b)


@instruction(
    "SetScalarA", "every element of the Matmul's A is the value", note="It is SetTensorA of a scalar."
)
def _set_scalar_a(core: Core, mm: Handle, value: Scalar) -> None:
    change(core, mm, scalar_a=value)


@instruction(
    "SetBias",
    "the tensor is added to each row of the Matmul's product, and Iterate starts over",
    also_on=[Pipe.MTE3],
    note=f"On a vector core it holds for one product, and on the cube core until DisableBias. {_FROM_UB}",
)
def _set_bias(core: Core, mm: Handle, tensor: Pointer) -> None:
    if not tiling_of(core, mm).is_bias:
        message = f"{mm.name} is given a bias, but its tiling has isBias = 0, and so no room for one"
        core.report("constraint", message, "Call EnableBias(true) on the host, or leave the bias out.")
    _take(core, mm, "Bias", tensor)
    _start_over(core, mm)
    change(core, mm, has_new_bias=True)


@instruction("DisableBias", "the Matmul adds no bias")
def _disable_bias(core: Core, mm: Handle) -> None:
    put_source(core, mm, "Bias", None)


@instruction("SetQuantScalar", "every result of the Matmul is scaled and offset by this 64-bit word")
def _set_quant_scalar(core: Core, mm: Handle, word: Scalar) -> None:
    put_source(core, mm, "QuantVector", None)
    change(core, mm, quant_word=word)


@instruction("SetQuantVector", "each column of the Matmul's result is scaled and offset by its 64-bit word")
def _set_quant_vector(core: Core, mm: Handle, tensor: Pointer) -> None:
    _take(core, mm, "QuantVector", tensor)


@instruction("SetSparseIndex", "the tensor places the two numbers that B keeps of each four along K")
def _set_sparse_index(core: Core, mm: Handle, tensor: Pointer) -> None:
    _take(core, mm, "SparseIndex", tensor)


@instruction("SetWorkspace", "Iterate<false> and IterateNBatch leave their results in the tensor")
def _set_workspace(core: Core, mm: Handle, tensor: Pointer) -> None:
    change(core, mm, workspace=tensor)


@instruction("SetBatchNum", "IterateBatch takes batch_a matrices of A, and batch_b of B")
def _set_batch_num(core: Core, mm: Handle, batch_a: int, batch_b: int) -> None:
    change(core, mm, batches=(batch_a, batch_b))


@instruction(
    "SetNBatchOutNum",
    "L0C gathers the products of count batches before they are copied out",
    note="It changes no result. Init sets the room aside, and checks that there is enough.",
    rules=[each("count", "is positive", lambda count: count > 0, at_run=True)],
)
def _set_n_batch_out_num(core: Core, mm: Handle, count: int) -> None:
    change(core, mm, batches_in_l0c=count)


@instruction(
    "SetLocalWorkspace",
    "the library may use the tensor to turn an ND operand in UB into fractals",
    note="Only a5's library does. Its writes to the tensor are not modelled, which is said.",
)
def _set_local_workspace(core: Core, mm: Handle, tensor: Pointer) -> None:
    settings_of(core, mm)
    if core.target is A5 and any(each.space is Space.UB and each.format == "ND" for each in (mm.a, mm.b)):
        name = core.step.name_in("tensor")
        what = f"{mm.name} is taken to leave {name} as it is. The library may overwrite it in each product."
        core.assume(what, f"Keep nothing in {name} while {mm.name} works.")


@instruction(
    "SetSubBlockIdx",
    "a result that the cube core sends to UB goes to this vector core",
    rules=[within("index", 0, 1, at_run=True)],
)
def _set_sub_block_idx(core: Core, mm: Handle, index: int) -> None:
    change(core, mm, subblock=index)


declare(
    "AscendC",
    f"""
using _TilingFields = int32_t[{FIELD_COUNT}];
void _MatmulInit(_Mm mm, const _TilingFields& constant, const _TilingFields& given);
"""
    + """
void _SetOrgShape(_Mm mm, int m, int n, int ka, int kb, int kc);
void _SetSingleShape(_Mm mm, int m, int n, int k);
void _SetTail(_Mm mm, int m, int n, int k);
template <typename T> void _SetTensorA(_Mm mm, T* tensor, bool isTransposed);
template <typename T> void _SetTensorB(_Mm mm, T* tensor, bool isTransposed);
template <typename T> void _SetTensorScaleA(_Mm mm, T* tensor, bool isTransposed);
template <typename T> void _SetTensorScaleB(_Mm mm, T* tensor, bool isTransposed);
template <typename T> void _SetScalarA(_Mm mm, T value);
template <typename T> void _SetBias(_Mm mm, T* tensor);
void _DisableBias(_Mm mm);
void _SetQuantScalar(_Mm mm, uint64_t word);
template <typename T> void _SetQuantVector(_Mm mm, T* tensor);
template <typename T> void _SetSparseIndex(_Mm mm, T* tensor);
template <typename T> void _SetWorkspace(_Mm mm, T* tensor);
void _SetBatchNum(_Mm mm, int32_t batchA, int32_t batchB);
void _SetNBatchOutNum(_Mm mm, int32_t count);
template <typename T> void _SetLocalWorkspace(_Mm mm, T* tensor);
void _SetSubBlockIdx(_Mm mm, uint8_t index);
void _SetHF32(bool isOn, int32_t transMode) { SetHF32Mode(isOn); SetHF32TransMode(transMode == 1); }
""",
)
