"""From GM through L1 and L0 to GM, against NumPy's product."""

import numpy as np
import pytest
from ascendc_cube import attempted, exact, local, numbers, results
from cube_support import nibbles
from ml_dtypes import float8_e4m3fn
from numpy.testing import assert_array_equal


def memories(type, result="float"):
    return [
        local("a1", type, "A1", 4096) + local("b1", type, "B1", 4096, 32768),
        local("a2", type, "A2", 4096) + local("b2", type, "B2", 4096) + local("c2", result, "CO1", 2048),
    ]


def into_nz(name, rows, cols, height=32):
    return f"DataCopy({name}1, {name}Gm, Nd2NzParams(1, {rows}, {cols}, 0, {cols}, {height}, 1, 0));"


def out(name, m, n):
    return f"Fixpipe({name}Gm, c2, FixpipeParamsV220({n}, {m}, {-(-m // 16) * 16}, {n}, false));"


def zeros(*shape, dtype="f4"):
    return np.zeros(shape, dtype)


def test_a2a3_takes_zz_on_the_left_and_starts_from_zero_a_bias_or_the_last_result():
    a, b, bias = numbers(30, 40), numbers(40, 20), numbers(32, seed=1)
    lines = [
        *memories("half"),
        into_nz("a", 30, 40) + into_nz("b", 40, 20, 48),
        "for (int i = 0; i < 2; i++) LoadData(a2[i * 768], a1, LoadData2DParams(i, 3, 2, 0, 0, false, 0));",
        "for (int i = 0; i < 3; i++) LoadData(b2[i * 512], b1, LoadData2DParams(i, 2, 3, 0, 0, true, 0));",
        "Mmad(c2, a2, b2, MmadParams(30, 20, 40, 0, false, true));",
        "Mmad(c2, a2, b2, MmadParams(30, 20, 40, 0, false, false));",
        out("twice", 30, 20),
        local("bias1", "half", "C1", 32, 65536) + local("bias2", "float", "C2", 32, 64),
        "DataCopy(bias1, biasGm, 32);",
        "DataCopy(bias2, bias1, DataCopyParams(1, 1, 0, 0));",
        "Mmad(c2, a2, b2, bias2, MmadParams(30, 20, 40, 0, false, false));",
        out("biased", 30, 20),
        "Fill(a2, {1, 1, 0, 2});",
        "Mmad(c2, a2, b2, MmadParams(1, 20, 40, 0, false, true));",
        out("row", 1, 20),
    ]
    got = results(
        lines, "a2a3", a=a, b=b, bias=bias, twice=zeros(30, 20), biased=zeros(30, 20), row=zeros(20)
    )
    assert_array_equal(got["twice"], 2 * exact(a, b))
    assert_array_equal(got["biased"], exact(a, b) + bias[:20])
    assert_array_equal(got["row"], 2 * b.sum(0))


def test_a2a3_transposes_floats_in_squares_and_rounds_them_to_hf32():
    a, b = numbers(24, 32, dtype="f4"), numbers(16, 24, dtype="f4")
    a[0, 0], b[:, 0] = 1 + 2**-11 + 2**-12, 1
    lines = [
        *memories("float"),
        "DataCopy(a1, aGm, Nd2NzParams(1, 16, 32, 0, 32, 16, 1, 0));",
        "DataCopy(a1[512], aGm[512], Nd2NzParams(1, 8, 32, 0, 32, 16, 1, 0));",
        into_nz("b", 16, 24, 16),
        "LoadDataWithTranspose(a2, a1, LoadData2dTransposeParams(0, 2, 2, 1, 0));",
        "LoadDataWithTranspose(a2[512], a1, LoadData2dTransposeParams(1, 2, 2, 1, 0));",
        "LoadData(b2, b1, LoadData2DParams(0, 3, 1, 0, 0, false, 0));",
        "MmadParams p(32, 16, 24, 0, false, true); p.kDirectionAlign = true; Mmad(c2, a2, b2, p);",
        out("c", 32, 16),
        "SetHF32Mode(HF32Mode::ENABLE); SetMMRowMajor(); Mmad(c2, a2, b2, p); SetHF32Mode(false);",
        out("rounded", 32, 16),
    ]
    got = results(lines, "a2a3", a=a, b=b, c=zeros(32, 16), rounded=zeros(32, 16))
    assert_array_equal(got["c"], exact(a.T, b.T))
    a[0, 0] = 1 + 2**-10
    assert_array_equal(got["rounded"], exact(a.T, b.T))


def test_int4_tensors_count_single_numbers():
    a, b = numbers(32, 64, dtype="i1"), numbers(64, 64, dtype="i1")
    lines = [
        *memories("int4b_t", "int32_t"),
        "DataCopy(a1.ReinterpretCast<uint8_t>(), aGm, 1024); "
        "DataCopy(b1.ReinterpretCast<uint8_t>(), bGm, 2048);",
        "for (int i = 0; i < 2048; i += 1024) LoadData(a2[i], a1[i], LoadData2DParams(0, 1, 1, 0, 0, "
        "false, 0));",
        "LoadDataWithTranspose(b2, b1, LoadData2dTransposeParams(0, 1, 1, 0, 0));",
        "Mmad(c2, a2, b2, MmadParams(32, 64, 64, 0, false, true));",
        out("c", 32, 64),
    ]
    got = results(lines, "a2a3", a=nibbles(a & 15), b=nibbles(b & 15), c=zeros(32, 64, dtype="i4"))
    assert_array_equal(got["c"], exact(a, b))


def test_a5_takes_nz_on_the_left_and_a_row_as_a_vector_unless_told():
    a, b = numbers(64, 30, dtype="i1"), numbers(64, 32, dtype="i1")
    lines = [
        *memories("int8_t", "int32_t"),
        "DataCopy(a1, aGm, Dn2NzParams(1, 30, 64, 0, 30, 32, 1, 0));" + into_nz("b", 64, 32, 64),
        "LoadData(a2, a1, LoadData2DParamsV2(0, 0, 2, 2, 2, 2, false, 0));",
        "LoadDataWithTranspose(b2, b1, LoadData2dTransposeParamsV2(0, 2, 2, 1, 0, 0));",
        "Mmad(c2, a2, b2, MmadParams(30, 32, 64, 0, false, true));",
        out("c", 30, 32),
        "MmadParams p(1, 32, 64, 0, false, true); Mmad(c2, a2, b2, p);",
        out("flat", 1, 32),
        "LoadData(a2, a1, LoadData2DParamsV2(1, 0, 1, 2, 2, 1, false, 0)); p.disableGemv = true;",
        "Mmad(c2, a2, b2, p);",
        out("row", 1, 32),
    ]
    outputs = {"c": zeros(30, 32, dtype="i4"), "flat": zeros(32, dtype="i4"), "row": zeros(32, dtype="i4")}
    got = results(lines, "a5", a=a, b=b, **outputs)
    assert_array_equal(got["c"], exact(a.T, b))
    assert_array_equal(got["flat"], exact(a.T[:2, :32].ravel(), b))
    assert_array_equal(got["row"], exact(a.T[16], b))


def test_mx_scales_each_group_of_32():
    a, b = numbers(16, 64, dtype=float8_e4m3fn), numbers(16, 64, dtype=float8_e4m3fn, seed=1)
    powers = numbers(2, 16, 2, dtype="i4")
    lines = [
        *memories("fp8_e4m3fn_t"),
        local("s1", "uint8_t", "A1", 64, 65536) + "DataCopy(s1, sGm, 64);",
        into_nz("a", 16, 64, 16) + into_nz("b", 16, 64, 16),
        "auto scales = s1.ReinterpretCast<fp8_e8m0_t>(); LoadData2DParamsV2 p(0, 0, 1, 2, 1, 1, false, 0);",
        "LoadData(a2[1024], a1, scales, p, {0, 0, 1, 1, 1, 1}); "
        "LoadData(b2, b1, scales, p, {1, 0, 1, 1, 1, 1});",
        "MmadMx(c2, a2[1024], b2, MmadParams(16, 16, 64, 0, false, true));",
        out("c", 16, 16),
    ]
    got = results(lines, "a5", a=a, b=b, s=(powers + 127).astype("u1"), c=zeros(16, 16))
    left, right = 2.0 ** powers.repeat(32, -1)
    assert_array_equal(got["c"], exact(a.astype("f8") * left, (b.astype("f8") * right).T))


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_a_padded_strided_dilated_convolution(target):
    image, weights = numbers(2, 6, 7, 16), numbers(2 * 2 * 3 * 16, 16)
    padded = np.pad(image, [(0, 0), (1, 0), (1, 2), (0, 0)], constant_values=3)
    windows = [padded[:, y : y + 3 : 2, x : x + 3].ravel() for y in range(5) for x in range(0, 8, 2)]
    lines = [
        local("a1", "half", "A1", 1344) + local("b1", "half", "B1", 3072, 32768),
        local("a2", "half", "A2", 6144) + local("b2", "half", "B2", 3072) + local("c2", "float", "CO1", 512),
        "DataCopy(a1, aGm, 1344); DataCopy(b1, bGm, 3072); uint8_t pads[4] = {1, 2, 1, 0}, none[4] = {};",
        "LoadData(a2, a1, LoadData3DParamsV2<half>(pads, 6, 7, 32, 192, 20, 0, 0, 2, 1, 3, 2, 1, 2, 0, "
        "0, 3));",
        "SetFmatrix(1, 192, none, FmatrixMode::FMATRIX_LEFT); SetLoadDataBoundary(0);",
        "SetLoadDataRepeat({1, 12, 0});"
        if target == "a2a3"
        else "SetLoadDataRepeatWithStride({1, 12, 0, 1});",
        "LoadData3DParamsV2Pro p; p.channelSize = 16; p.extConfig = 16 << 16 | 16; LoadData(b2, b1, p);",
        "Mmad(c2, a2, b2, MmadParams(20, 16, 192, 0, false, true));",
        out("c", 20, 16),
    ]
    assert_array_equal(
        results(lines, target, a=image, b=weights, c=zeros(20, 16))["c"], exact(np.array(windows), weights)
    )


def test_loads_whose_parameters_are_packed_in_words():
    image, weights = numbers(6, 7, 16), numbers(16, 2 * 3 * 16)
    windows = [image[y : y + 2, x : x + 5 : 2].ravel() for y in range(0, 5, 2) for x in range(3)]
    lines = [
        local("a1", "half", "A1", 672) + local("b1", "half", "B1", 1536, 32768),
        local("a2", "half", "A2", 1536) + local("b2", "half", "B2", 1536) + local("c2", "float", "CO1", 256),
        "DataCopy(a1, aGm, 672);" + into_nz("b", 16, 96, 16),
        "uint8_t none[4] = {}; Load3DSetFMatrixCal(6, 7, none);",
        "SetLoadDataRepeatWithStride({0, 1, 0, 1}); Load3DSetPaddingCal(half(0));",
        "Load3DBitModeParam p; p.SetKExtension(96); p.SetMExtension(p.GetKExtension() - 87);",
        "p.SetConfig1(1 | 2 << 6 | 3 << 12 | 2 << 20 | 2 << 28 | 1ul << 36 | 16ul << 48);",
        "LoadData<TPosition::A2, TPosition::A1, half>(a2, a1, p);",
        "Load2DBitModeParam q(LoadData2DParamsV2(0, 0, 1, 9, 1, 1, false, 0)); q.SetKStep(6);",
        "LoadData<TPosition::B2, TPosition::B1, half>(b2, b1, q);",
        "Mmad(c2, a2, b2, MmadParams(9, 16, 96, 0, false, true));",
        out("c", 9, 16),
    ]
    got = results(lines, "a5", a=image, b=weights, c=zeros(9, 16))["c"]
    assert_array_equal(got, exact(np.array(windows), weights.T))


def test_sparse_weights_take_two_of_every_four():
    a, kept = numbers(16, 64, dtype="i1"), numbers(16, 16, 2, dtype="i1")
    places = np.sort(np.random.default_rng(0).random((16, 16, 4)).argsort()[..., :2])
    dense = np.zeros((16, 16, 4))
    np.put_along_axis(dense, places, kept, -1)
    lines = [
        *memories("int8_t", "int32_t"),
        local("idx1", "uint8_t", "B1", 128, 65536) + "DataCopy(idx1, idxGm, 128); DataCopy(b1, bGm, 512);",
        into_nz("a", 16, 64, 16),
        "LoadData(a2, a1, LoadData2DParams(0, 2, 1, 0, 0, false, 0));",
        "LoadDataWithSparse(b2[512], b1, idx1, LoadData2DParams(0, 1, 0, 0, 0, false, 0));",
        "MmadWithSparse(c2, a2, b2[512], MmadParams(16, 16, 64, 0, false, true));",
        out("c", 16, 16),
    ]
    indices = nibbles(places[..., 0] | places[..., 1] - 1 << 2)
    got = results(lines, "a2a3", a=a, b=kept, idx=indices, c=zeros(16, 16, dtype="i4"))
    assert_array_equal(got["c"], exact(a, dense.reshape(16, 64).T))


def test_a_3d_load_wraps_at_the_boundary_what_came_padded_from_ub():
    a, b = numbers(32, 16), numbers(16, 16)
    lines = [
        *memories("half"),
        local("ub", "half", "VECIN", 512) + "DataCopy(ub, aGm, 512); DataCopy(b1, bGm, 256);",
        "DataCopyPad(a1, ub, {32, 28, 0, 4, 0}, {1, 32, 14, 0, 16, 32, 1, 0});",
        "LoadData3DParamsV2<half> p; p.l1H = 1; p.l1W = p.mExtension = 32;",
        "p.channelSize = p.kExtension = 16;",
        "SetLoadDataBoundary(1024); LoadData(a2, a1[256], p);",
        "LoadData(b2, b1, LoadData2DParams(0, 1, 1, 0, 0, true, 0));",
        "Mmad(c2, a2, b2, MmadParams(32, 16, 16, 0, false, true));",
        out("c", 32, 16),
    ]
    got = results(lines, "a2a3", a=a, b=b, c=zeros(32, 16))
    assert_array_equal(got["c"], exact(np.roll(a, 16, 0)[:, :14], b[:14]))


def test_mistakes_are_named():
    lines = [
        *memories("half"),
        "Fill(a1, {1, 256, 0, 1}); Fill(b1, {1, 257, 0, 1});",
        "LoadData(a2, a1, LoadData2DParams(0, 1, 1, 0, 0, false, 0));",
        "LoadData(b2[16], b1, LoadData2DParams(0, 1, 1, 0, 0, false, 0));",
        "Mmad(c2, b2, a2, MmadParams(16, 16, 16, 0, false, true));",
    ]
    findings = attempted(lines, "a2a3", c=zeros(4)).findings
    assert [finding.kind for finding in findings] == ["out-of-bounds", "misaligned", "constraint"]
    assert "needs its fm in L0A, but b2 is in L0B" in findings[-1].message


def test_a_unit_flag_orders_the_product_and_its_way_out():
    def kinds(flag):
        lines = [
            *memories("half"),
            "Fill(a2, {1, 1, 0, 1}); Fill(b2, {1, 1, 0, 1}); FixpipeParamsV220 p(16, 16, 16, 16, false);",
            f"Mmad(c2, a2, b2, MmadParams(16, 16, 16, {flag}, false, true)); p.unitFlag = {flag}; "
            "Fixpipe(cGm, c2, p);",
        ]
        return [finding.kind for finding in attempted(lines, "a2a3", c=zeros(256)).findings]

    assert (kinds(0), kinds(3)) == (["race"], [])


def one_fractal(type, cols):
    """`a` goes to both sides of the product."""
    load = "LoadData({}, a1, LoadData2DParams(0, 1, 1, 0, 0, false, 0));".format
    return [*memories(type), f"DataCopy(a1, aGm, {16 * cols});", load("a2"), load("b2")]


def test_hf32_rounds_a_tie_as_its_mode_says():
    a = zeros(16, 8)
    a[:2, 0] = 1 + 2**-12, 1
    lines = [*one_fractal("float", 8), "SetHF32Mode(true);"]
    for name, mode in (("even", "NEAREST_EVEN"), ("away", "NEAREST_ZERO")):
        product = "Mmad(c2, a2, b2, MmadParams(16, 16, 8, 0, false, true));"
        lines += [f"SetHF32TransMode(HF32TransMode::{mode}); {product}", out(name, 16, 16)]
    got = results([*lines, "SetHF32Mode(false);"], "a2a3", a=a, even=zeros(16, 16), away=zeros(16, 16))
    assert (got["even"][0, 1], got["away"][0, 1]) == (1, 1 + 2**-11)


def test_a5_can_read_e4m3_bytes_as_hifloat8():
    a = np.full((16, 32), 0x08, "u1").view(float8_e4m3fn)  # 2 ** -6, and as hifloat8 1.
    lines = one_fractal("fp8_e4m3fn_t", 32)
    for name in ("hif8", "fp8"):
        lines += [
            f"asc_enable_{name}(); Mmad(c2, a2, b2, MmadParams(16, 16, 32, 0, false, true));",
            out(name, 16, 16),
        ]
    got = results(lines, "a5", a=a, hif8=zeros(16, 16), fp8=zeros(16, 16))
    assert_array_equal(got["hif8"], 32)
    assert_array_equal(got["fp8"], 32 * 2.0**-12)
