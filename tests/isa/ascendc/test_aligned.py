import numpy as np
import pytest
from support import run
from transfers import BYTES, NORMAL, UPDATE, assert_stores, buffers, first_finding, function

U2, U4, U8 = (BYTES.view(dtype) for dtype in ("u2", "u4", "u8"))
SIZES = {
    1: "bool int8_t uint8_t fp4x2_e2m1_t fp4x2_e1m2_t hifloat8_t fp8_e5m2_t fp8_e4m3fn_t fp8_e8m0_t int4b_t",
    2: "int16_t uint16_t half bfloat16_t",
    4: "int32_t uint32_t float complex32",
    8: "int64_t uint64_t complex64",
}
REGISTERS = [(type, size, "One") for size, types in SIZES.items() for type in types.split()]
REGISTERS += [("complex32", 4, "Two"), *((type, 8, "Two") for type in SIZES[8].split())]


@pytest.mark.parametrize(("type", "size", "trait"), REGISTERS)
def test_every_type_moves_bit_for_bit_in_its_active_lanes(type, size, trait):
    count = {"One": 256, "Two": 512}[trait] // size - 3
    body = f"n = {count}; m = UpdateMask<T, RegTraitNum{trait}>(n); LoadAlign(r, src); StoreAlign(dst, r, m);"
    assert_stores(BYTES[: count * size], body, type, trait)


@pytest.mark.parametrize(
    ("dist", "expected"),
    {
        "BRC_B8": np.full(256, BYTES[0]),
        "BRC_B16": np.full(128, U2[0]),
        "BRC_B32": np.full(64, U4[0]),
        "BLK": np.tile(BYTES[:32], 8),
        "US_B8": BYTES[:128].repeat(2),
        "US_B16": U2[:64].repeat(2),
        "DS_B8": BYTES[:512:2],
        "DS_B16": U2[:256:2],
        "UNPACK_B8": BYTES[:128].astype("u2"),
        "UNPACK_B16": U2[:64].astype("u4"),
        "UNPACK_B32": U4[:32].astype("u8"),
        "UNPACK4_B8": BYTES[:64].astype("u4"),
        "E2B_B16": U2[:8].repeat(16),
        "E2B_B32": U4[:8].repeat(8),
    }.items(),
)
def test_load_distributions(dist, expected):
    assert_stores(expected, f"LoadAlign<T, LoadDist::DIST_{dist}>(r, src); StoreAlign(dst, r, all);")


@pytest.mark.parametrize(
    ("dist", "type", "expected"),
    [
        ("NORM_B8", "uint8_t", BYTES[:5]),
        ("NORM_B16", "half", U2[:5]),
        ("NORM_B32", "int64_t", U8[:5]),
        ("FIRST_ELEMENT_B8", "uint8_t", BYTES[:1]),
        ("FIRST_ELEMENT_B32", "float", U4[:1]),
        ("PACK_B16", "uint16_t", U2[:5].astype("u1")),
        ("PACK_B32", "uint32_t", U4[:5].astype("u2")),
        ("PACK_B64", "uint64_t", U8[:5].astype("u4")),
        ("PACK4_B32", "uint32_t", U4[:5].astype("u1")),
    ],
)
def test_store_distributions(dist, type, expected):
    body = (
        f"n = 5; m = UpdateMask<T>(n); LoadAlign(r, src); StoreAlign<T, StoreDist::DIST_{dist}>(dst, r, m);"
    )
    assert_stores(expected, body, type)


SPLIT, JOIN = "LoadDist::DIST_DINTLV_B32", "StoreDist::DIST_INTLV_B32"
SWAPPED = U4.reshape(-1, 2)[:, ::-1]


@pytest.mark.parametrize(
    ("body", "expected"),
    {
        "LoadAlign(r, src, 8); StoreAlign(dst, r, 16, all);": np.pad(U4[8:72], (16, 0)),
        "DataCopy(r, src + 8); DataCopy(dst, r, all);": U4[8:72],
        f"LoadAlign<T, {NORMAL}>(r, src, 8); LoadAlign<T, {NORMAL}>(r, src, 8); "
        f"StoreAlign<T, {NORMAL}>(dst, r, 8, all);": np.pad(U4[8:72], (8, 0)),
        f"for (int i = 0; i < 2; i++) {{ LoadAlign<T, {UPDATE}>(r, src, 128); "
        f"StoreAlign<T, {UPDATE}>(dst, r, 64, all); }}": np.r_[U4[:64], U4[128:192]],
        "for (uint16_t i = 0; i < 2; i++) for (uint16_t j = 0; j < 2; j++) {"
        "LoadAlign(r, src, CreateAddrReg<T>(i, 64, j, 128)); AddrReg a = CreateAddrReg<T>(i, 128, j, 64);"
        "StoreAlign(dst, r, a, all); }": U4[:256].reshape(4, 64)[[0, 2, 1, 3]],
        f"LoadAlign<T, {SPLIT}>(r, s, src); StoreAlign<T, {JOIN}>(dst, s, r, m);": SWAPPED[:64],
        f"LoadAlign<T, {UPDATE}, {SPLIT}>(r, s, src, 8); LoadAlign<T, {SPLIT}>(r, s, src); "
        "StoreAlign(dst, s, all);": U4[9:137:2],
        f"auto a = CreateAddrReg<T>(1, 8); LoadAlign<T, {SPLIT}>(r, s, src, a); "
        f"StoreAlign<T, {JOIN}>(dst, r, s, a, all);": np.pad(U4[8:136], (8, 0)),
    }.items(),
)
def test_ways_to_give_the_address(body, expected):
    assert_stores(expected, body, "float")


@pytest.mark.parametrize(("stride", "expected"), [(64, U8[:64]), (16, np.r_[U8[:16], U8[32:64]])])
def test_two_registers_share_the_stride_of_a_store(stride, expected):
    body = f"LoadAlign(r, src); StoreAlign<T, {UPDATE}>(dst, r, {stride}, all);"
    assert_stores(expected, body, "int64_t", "Two")


def test_two_registers_load_in_order_whatever_the_distribution():
    body = "LoadAlign<T, LoadDist::DIST_BLK>(r, src); StoreAlign<T, StoreDist::DIST_NORM_B32>(dst, r, all);"
    assert_stores(U8[:64], body, "int64_t", "Two")


def test_lanes_past_the_end_of_an_input_are_undefined():
    loaded = run(function("LoadAlign(r, src);"), **buffers(BYTES[:100]))["r"]
    assert loaded.defined.tolist() == [True] * 100 + [False] * 156


@pytest.mark.parametrize(
    ("body", "trait", "kind", "words"),
    [
        ("LoadAlign(r, src + 1);", "Two", "misaligned", "0x8"),
        ("StoreAlign(dst + 240, r, all);", "One", "out-of-bounds", "2048"),
        ("LoadAlign(r, from);", "One", "constraint", "points to the type"),
        ("LoadAlign(r, src, CreateAddrReg<T>(0, 0));", "Two", "constraint", "RegTraitNumOne"),
        (f"LoadAlign<T, {SPLIT}>(r, src);", "One", "constraint", "two registers"),
        ("LoadAlign<T, LoadDist::DIST_BRC_B32>(r, src);", "Two", "constraint", "DIST_NORM"),
        ("StoreAlign<T, StoreDist::DIST_PACK_B64>(dst, r, all);", "Two", "unsupported", "DIST_NORM"),
        ("LocalMemBar<MemType::VEC_LOAD, MemType::VEC_LOAD>();", "One", "constraint", "STORE"),
        ("LocalMemBar<MemType::SCALAR_ALL, MemType::SCALAR_ALL>();", "One", "constraint", "vector"),
    ],
)
def test_findings(body, trait, kind, words):
    finding = first_finding(body, "int64_t", trait)
    assert finding.kind == kind
    assert words in finding.message
