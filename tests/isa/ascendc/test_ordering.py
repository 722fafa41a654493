"""Which accesses of registers to UB count as races."""

import pytest
from support import attempt


def races(before, body):
    text = f"""
    using namespace AscendC; using namespace AscendC::Reg;
    __simd_vf__ void vf(__ubuf__ float* x) {{
        RegTensor<float> a, b; MaskReg m = CreateMask<float>(); Duplicate(a, 1); {body}
    }}
    __global__ __vector__ void kernel(__gm__ float* from) {{
        GlobalTensor<float> source; source.SetGlobalBuffer(from);
        LocalTensor<float> x(TPosition::VECCALC, 0, 128);
        SetFlag<HardEvent::MTE2_V>(EVENT_ID0); WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
        {before}
        asc_vf_call<vf>((__ubuf__ float*)x.GetPhyAddr());
    }}"""
    return [(finding.kind, finding.severity) for finding in attempt(text).findings]


@pytest.mark.parametrize(("register", "expected"), [("a", []), ("b", [("race", "error")])])
def test_one_register_keeps_a_store_and_a_load_in_order(register, expected):
    assert races("", f"StoreAlign(x, a, m); LoadAlign({register}, x);") == expected


@pytest.mark.parametrize(("start", "expected"), [(0, [("race", "error")]), (32, [])])
def test_unused_lanes_of_a_load_may_spill_into_a_copy(start, expected):
    assert races(f"DataCopy(x[{start}], source, 64);", "LoadAlign(b, x);") == expected
