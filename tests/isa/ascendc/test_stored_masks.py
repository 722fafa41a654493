import numpy as np
import pytest
from transfers import BYTES, NORMAL, UPDATE, assert_stores, first_finding

BITS = np.unpackbits(BYTES, bitorder="little")


@pytest.mark.parametrize(
    ("body", "bits"),
    {
        "LoadAlign(m, src); StoreAlign(dst, m);": BITS[:256],
        "LoadAlign<T, MaskDist::DIST_US>(m, src); StoreAlign(dst, m);": BITS[:128].repeat(2),
        "LoadAlign<T, MaskDist::DIST_DS>(m, src); StoreAlign(dst, m);": BITS[:512:2],
        "LoadAlign(m, src); StoreAlign<T, MaskDist::DIST_PACK>(dst, m);": BITS[:256:2],
        "auto a = CreateAddrReg<T>(1, 8); LoadAlign(m, src, a); StoreAlign(dst, m, a);": np.pad(
            BITS[256:512], (256, 0)
        ),
        f"for (int i = 0; i < 2; i++) {{ LoadAlign<T, {UPDATE}>(m, src, 32); "
        f"StoreAlign<T, {UPDATE}>(dst, m, 32); }}": BITS[:512],
        "for (int i = 0; i < 5; i++) { LoadAlign(m, src + 8 * i); StoreUnAlign(dst, m, out); }"
        "StoreUnAlignPost(dst, out, 0);": BITS[:1280:4],
        "LoadAlign(r, src); MaskGenWithRegTensor<T, 3>(m, r); StoreAlign(dst, m);": BITS[192:256].repeat(4),
    }.items(),
)
def test_masks_lie_as_bits(body, bits):
    assert_stores(np.packbits(bits, bitorder="little"), body, "uint32_t")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (f"LoadAlign<T, {NORMAL}>(m, src, 32);", "POST_MODE_UPDATE"),
        ("MaskGenWithRegTensor<T, 16>(m, r);", "offset is less than"),
    ],
)
def test_rules(body, words):
    assert words in first_finding(body, "half").message
