import numpy as np
import pytest
from support import attempt

KERNEL = """
using namespace AscendC;
using namespace AscendC::Reg;
__simd_vf__ void f(__ubuf__ float* p) {{
    RegTensor<float> r, s;
    MaskReg all = CreateMask<float>();
    {body}
}}
__global__ __vector__ void kernel(__gm__ float* x) {{
    GlobalTensor<float> global;
    global.SetGlobalBuffer(x, 64);
    LocalTensor<float> local(TPosition::VECCALC, 0, 128);
    DataCopy(local, global, 64);
    SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    asc_vf_call<f>((__ubuf__ float*)local.GetPhyAddr());
}}"""
STORE, LOAD, SCALAR_LOAD = (
    "LoadAlign(r, p); StoreAlign(p + 64, r, all);",
    "LoadAlign(s, p + 64);",
    "float x = p[64];",
)


def fence(src, dst):
    return f"LocalMemBar<MemType::{src}, MemType::{dst}>();"


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        (STORE + LOAD, ["race"]),
        (STORE + "LoadAlign(r, p + 64);", []),
        (STORE + fence("VEC_LOAD", "VEC_STORE") + LOAD, ["race"]),
        (STORE + fence("VEC_STORE", "VEC_LOAD") + LOAD, []),
        (STORE + fence("VEC_ALL", "VEC_ALL") + LOAD, []),
        (STORE + SCALAR_LOAD, ["race"]),
        (STORE + fence("VEC_STORE", "SCALAR_LOAD") + SCALAR_LOAD, []),
        ("float x = p[0];", []),
    ],
)
def test_a_load_follows_the_flags_of_the_vector_pipe_and_its_fences(body, kinds):
    findings = attempt(KERNEL.format(body=body), x=np.ones(64, np.float32)).findings
    assert [finding.kind for finding in findings] == kinds
