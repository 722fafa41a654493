import numpy as np
import pytest
from transfers import BYTES, UPDATE, assert_stores, first_finding


@pytest.mark.parametrize(
    ("type", "dtype", "trait", "count"),
    [
        ("int8_t", "u1", "One", 255),
        ("float", "u4", "One", 64),
        ("int64_t", "u8", "One", 7),
        ("complex64", "u8", "Two", 61),
        ("complex32", "u4", "Two", 128),
    ],
)
def test_a_stream_copies_at_any_address(type, dtype, trait, count):
    body = f"""src += 3; dst += 1; LoadUnAlignPre(in, src);
        for (int i = 0; i < 3; i++) {{
            LoadUnAlign(r, in, src, {count});
            StoreUnAlign(dst, r, out, {count});
        }}
        StoreUnAlignPost(dst, out, 0);"""
    assert_stores(np.pad(BYTES.view(dtype)[3 : 3 + 3 * count], (1, 0)), body, type, trait)


@pytest.mark.parametrize(
    ("body", "count"),
    {
        "Load(r, src); Store(dst, r);": 64,
        "Load(r, src); Store(dst, r, 9);": 9,
        "Load(r, src); StoreUnAlign(dst, r, out, 9);": 7,
        "DataCopyUnAlignPre(in, src); DataCopyUnAlign(r, in, src); DataCopyUnAlign(dst, r, out, 9);"
        "DataCopyUnAlignPost(dst, out, 0);": 9,
        "AddrReg a; for (uint16_t i = 0; i < 2; i++) { a = CreateAddrReg<T>(i, 64);"
        "LoadUnAlignPre(in, src, a); LoadUnAlign(r, in, src, a, 0); StoreUnAlign(dst, r, out, a); }"
        "StoreUnAlignPost(dst, out, a);": 128,
    }.items(),
)
def test_other_forms(body, count):
    assert_stores(np.pad(BYTES.view("u4")[3 : 3 + count], (1, 0)), "src += 3; dst += 1;" + body, "float")


def test_ar_counts_the_bytes_of_squeezed_stores():
    body = f"""ClearSpr<AscendC::SpecialPurposeReg::AR>(); m = CreateMask<T, MaskPattern::M3>();
        for (int i = 0; i < 2; i++) {{
            LoadAlign(r, src + 64 * i);
            Squeeze<T, GatherMaskMode::STORE_REG>(s, r, m);
            StoreUnAlign<T, {UPDATE}>(dst, s, out);
        }}
        StoreUnAlignPost(dst, out);
        dst[44] = AscendC::GetSpr<AscendC::SpecialPurposeReg::AR>();"""
    kept = BYTES.view("u4")[:128].reshape(2, 64)[:, ::3]
    assert_stores(np.append(kept, np.uint32(176)), body, "uint32_t")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("LoadUnAlign(r, in, src + 1);", "LoadUnAlignPre"),
        ("Load(r, src); Store(dst, r, 65);", "260"),
        ("Load(r, src); StoreUnAlign(dst, r, out);", "STORE_REG"),
    ],
)
def test_findings(body, words):
    finding = first_finding(body, "float")
    assert words in finding.message + (finding.fix or "")
