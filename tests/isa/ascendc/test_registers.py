"""The two examples of the RegTensor document, and its tables of types."""

import numpy as np
import pytest
from reg_calls import dtype_of, finding

import ptodbg

STATEMENTS = """
AscendC::Reg::RegTensor<uint32_t> reg;
AscendC::Reg::MaskReg mask = AscendC::Reg::CreateMask<uint32_t>();
AscendC::Reg::LoadAlign(reg, src, 0);
AscendC::Reg::Adds(reg, reg, 1);
AscendC::Reg::StoreAlign(dst, reg, 0, mask);
"""
ADD_VF = """
// 针对B64,可以传入RegTraitNumTwo
template<typename T, const AscendC::Reg::RegTrait& Trait = AscendC::Reg::RegTraitNumOne>
__simd_vf__ inline void AddVF(__ubuf__ T* dstAddr, __ubuf__ T* src0Addr, __ubuf__ T* src1Addr,
                              uint32_t count, uint32_t oneRepeatSize, uint16_t repeatTimes)
{
    AscendC::Reg::RegTensor<T,Trait> srcReg0;
    AscendC::Reg::RegTensor<T,Trait> srcReg1;
    AscendC::Reg::RegTensor<T,Trait> dstReg;
    AscendC::Reg::MaskReg mask;
    for (uint16_t i = 0; i < repeatTimes; i++) {
        mask = AscendC::Reg::UpdateMask<T,Trait>(count);
        AscendC::Reg::LoadAlign(srcReg0, src0Addr + i * oneRepeatSize);
        AscendC::Reg::LoadAlign(srcReg1, src1Addr + i * oneRepeatSize);
        AscendC::Reg::Add(dstReg, srcReg0, srcReg1, mask);
        AscendC::Reg::StoreAlign(dstAddr + i * oneRepeatSize, dstReg, mask);
    }
}"""
BYTES = "bool int8_t uint8_t fp4x2_e2m1_t fp4x2_e1m2_t hifloat8_t fp8_e5m2_t fp8_e4m3fn_t fp8_e8m0_t int4b_t"
ONE_REGISTER_ONLY = f"{BYTES} int16_t uint16_t half bfloat16_t int32_t uint32_t float".split()
EITHER_TRAIT = ["int64_t", "uint64_t", "complex32", "complex64"]


def finished(text, **options):
    debugger = ptodbg.loads(text, **options)
    while not debugger.finished:
        debugger.run()
    return debugger


def test_adds_without_a_mask_runs_on_all_lanes_with_a_warning():
    debugger = finished(STATEMENTS, args={"src": np.arange(64, dtype=np.uint32)})
    np.testing.assert_array_equal(debugger["dst"].array, np.arange(1, 65))
    assert [(each.severity, each.op, each.line) for each in debugger.findings] == [
        ("warning", "Reg::Adds", 5)
    ]


def operands_and_sum(type, count):
    random = np.random.default_rng(0)
    if type.endswith("_t"):
        left, right = random.integers(0, 2**64, (2, count), np.uint64).view(dtype_of(type))
        return left, right, left + right
    is_complex, part = "complex" in type, np.float16 if type in ("half", "complex32") else np.float32
    left, right = random.normal(size=(2, count * (1 + is_complex))).astype(part)
    return [
        each.astype(np.float32).view(np.complex64) if is_complex else each
        for each in (left, right, left + right)
    ]


@pytest.mark.parametrize(
    ("type", "trait"),
    [
        ("float", "One"),
        ("half", "One"),
        *((type, trait) for type in EITHER_TRAIT for trait in ("One", "Two")),
    ],
)
def test_add_with_a_tail_leaves_the_rest_untouched(type, trait):
    lanes = {"One": 256, "Two": 512}[trait] // dtype_of(type).itemsize
    count = 2 * lanes + 5
    left, right, total = operands_and_sum(type, count)
    before = np.full(3 * lanes, 77, total.dtype)
    args = {"dstAddr": before, "src0Addr": left, "src1Addr": right}
    args |= {"count": count, "oneRepeatSize": lanes, "repeatTimes": 3}
    debugger = finished(ADD_VF, entry=f"AddVF<{type}, RegTraitNum{trait}>", args=args)
    assert debugger.findings == []
    np.testing.assert_array_equal(debugger["dstAddr"].array, np.concatenate([total, before[count:]]))


@pytest.mark.parametrize(
    "arguments", [*(f"{type}, RegTraitNumTwo" for type in ONE_REGISTER_ONLY), "double", "bool", "hifloat8_t"]
)
def test_what_the_tables_forbid_is_a_constraint(arguments):
    first = ptodbg.loads(ADD_VF, entry=f"AddVF<{arguments}>").findings[0]
    assert (first.kind, first.severity) == ("constraint", "error")


def test_a_mask_has_two_registers_only_where_a_register_may():
    assert (
        "RegTraitNumTwo"
        in finding("p = CreateMask<half, MaskPattern::H, RegTraitNumTwo>()", a="half").message
    )


def test_complex_scalars_are_made_of_parts():
    debugger = finished(
        "AscendC::Reg::RegTensor<complex64> a, b; complex64 z(1, 2); z.real = z.imag + 1;"
        "AscendC::Reg::Duplicate(a, z); AscendC::Reg::Duplicate(b, 7);"
    )
    assert (debugger["a"].array[31], debugger["b"].array[0]) == (3 + 2j, 7)
