"""Vector functions from `src` to `dst`, with a register `r` and a mask `all` at hand."""

import numpy as np
from support import attempt, run

BYTES = np.random.default_rng(1).integers(0, 256, 2048, np.uint8)
UPDATE, NORMAL = "PostLiteral::POST_MODE_UPDATE", "PostLiteral::POST_MODE_NORMAL"


def function(body, type="uint8_t", trait="One"):
    return f"""
    using namespace AscendC::Reg;
    using T = {type};
    __simd_vf__ void f(__ubuf__ uint8_t* to, __ubuf__ uint8_t* from) {{
        auto dst = (__ubuf__ T*)to;
        auto src = (__ubuf__ T*)from;
        RegTensor<T, RegTraitNum{trait}> r, s;
        MaskReg all = CreateMask<uint8_t>(), m;
        UnalignRegForLoad in;
        UnalignRegForStore out;
        uint32_t n;
        {body}
    }}"""


def buffers(source=BYTES):
    return {"to": np.zeros(2048, np.uint8), "from": source.view(np.uint8)}


def first_finding(body, type="uint8_t", trait="One"):
    return attempt(function(body, type, trait), **buffers()).findings[0]


def assert_stores(expected, body, type="uint8_t", trait="One", source=BYTES):
    """`dst` begins with the bytes of `expected`, and the rest of it is untouched."""
    stored = run(function(body, type, trait), **buffers(source))["to"]
    expected = np.ascontiguousarray(expected).ravel().view(np.uint8)
    assert stored.defined.all()
    np.testing.assert_array_equal(stored.array, np.pad(expected, (0, 2048 - expected.size)))
