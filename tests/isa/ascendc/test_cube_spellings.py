"""Layouts, the Tensor API and the C API."""

import numpy as np
import pytest
from ascendc_cube import attempted, exact, numbers, results
from ml_dtypes import float8_e4m3fn
from numpy.testing import assert_array_equal


def test_coordinates_become_indices():
    shape, stride = "MakeShape(2, 4), MakeShape(3, 5)", "MakeStride(3, 6), MakeStride(1, 24)"
    lines = [
        "at[0] = Crd2Idx(MakeCoord(1, 2, 3), MakeShape(3, 4, 5), MakeStride(20, 5, 1));",
        f"auto layout = MakeLayout(MakeShape({shape}), MakeStride({stride}));",
        "at[1] = layout(MakeCoord(11, 12));",
        "auto trait = MakeTensorTrait<half, TPosition::A1>(layout);",
        "at[2] = Std::get<1>(Std::get<0>(trait.GetLayout().GetStride()));",
        "at[2] += is_tensorTrait<decltype(trait)>::value;",
    ]
    assert results(lines, "a5", at=np.zeros(3, "i4"))["at"].tolist() == [33, 129, 7]


def tensor(name, where, type, pattern, sizes, address=0, trait=""):
    memory = (
        f"Te::MakeMemPtr<Te::Location::{where}, {type}>({address})" if where else f"Te::MakeMemPtr({type})"
    )
    layout = f"Te::MakeFrameLayout<Te::{pattern}LayoutPtn{trait}>({sizes})"
    return f"auto {name} = Te::MakeTensor({memory}, {layout});"


def copy(route, *tensors):
    return f"Te::Copy(Te::MakeCopy(Te::Copy{route}{{}}), {', '.join(tensors)});"


@pytest.mark.parametrize(
    ("type", "dtype", "result", "left", "right"),
    [("half", "f2", "float", "NZ", "NZ"), ("int8_t", "i1", "int32_t", "ZN", "ZN")],
)
def test_the_tensor_api_multiplies_slices(type, dtype, result, left, right):
    a, b = numbers(64, 96, dtype=dtype), numbers(32, 64, dtype=dtype)
    bias, trait = numbers(32, dtype="f4" if result == "float" else "i4"), f", {type}"
    lines = [
        tensor("ga", "", "a", "NDExt", "64, 96") + tensor("gb", "", "b", "DN", "64, 32"),
        tensor("gc", "", "c", "DNExt", "16, 32") + tensor("gBias", "", "bias", "NDExt", "1, 32"),
        tensor("a1", "L1", type, left, "32, 64", 0, trait)
        + tensor("b1", "L1", type, right, "64, 32", 8192, trait),
        tensor("a2", "L0A", type, "NZ", "16, 64", 0, trait)
        + tensor("b2", "L0B", type, "ZN", "64, 32", 0, trait),
        tensor("bias1", "L1", result, "NDExt", "1, 32", 16384)
        + tensor("bias2", "BIAS", result, "NDExt", "1, 32"),
        tensor("c2", "L0C", result, "NZ", "16, 32"),
        copy("GM2L1", "a1", "ga.Slice(Te::MakeCoord(32, 32), Te::MakeShape(32, 999))"),
        copy("GM2L1", "b1", "gb") + copy("GM2L1", "bias1", "gBias"),
        copy("L12L0A", "a2", "a1") + copy("L12L0B", "b2", "b1") + copy("L12BT", "bias2", "bias1"),
        "Te::Mmad(Te::MakeMmad(Te::MmadOperation{}).with({16, 32, 64, 0, true}), c2, a2, b2, bias2);",
        copy("L0C2GM", "gc", "c2"),
    ]
    got = results(lines, "a5", a=a, b=b, bias=bias, c=np.zeros((32, 16), bias.dtype))
    assert_array_equal(got["c"].T, exact(a[32:48, 32:], b.T) + bias)


def test_the_tensor_api_takes_mx_scales_and_quantises():
    a, b = numbers(32, 128, dtype=float8_e4m3fn), numbers(128, 16, dtype=float8_e4m3fn)
    left, right = numbers(32, 4, dtype="i4") // 4, numbers(16, 4, dtype="i4") // 4
    type, scale = "fp8_e4m3fn_t", "fp8_e8m0_t"
    lines = [
        tensor("ga", "", "a", "NDExt", "32, 128") + tensor("gb", "", "b", "NDExt", "128, 16"),
        tensor("gl", "", f"(__gm__ {scale}*)l", "ScaleAND", "32, 4"),
        tensor("gr", "", f"(__gm__ {scale}*)r", "ScaleBDN", "4, 16") + tensor("gc", "", "c", "ND", "32, 16"),
        tensor("a1", "L1", type, "NZ", "32, 128", 0, ", 32")
        + tensor("a2", "L0A", type, "NZ", "32, 128", 0, ", 32"),
        tensor("b1", "L1", type, "ZN", "128, 16", 8192, ", 32"),
        tensor("b2", "L0B", type, "ZN", "128, 16", 0, ", 32") + tensor("c2", "L0C", "float", "NZ", "32, 16"),
        tensor("l1", "L1", scale, "ZZ", "32, 4", 16384, ", 2")
        + tensor("r1", "L1", scale, "NN", "4, 16", 32768),
        tensor("l2", "L0ScaleA", scale, "ZZ", "32, 4", 0, ", 2")
        + tensor("r2", "L0ScaleB", scale, "NN", "4, 16"),
        "".join(copy("GM2L1", f"{name}1", f"g{name}") for name in "ablr"),
        copy("L12L0A", "a2", "a1") + copy("L12L0B", "b2", "b1"),
        copy("L12L0ScaleA", "l2", "l1") + copy("L12L0ScaleB", "r2", "r1"),
        "static constexpr Te::MmadTrait MX(0, false, false, true, Te::MmadType::MX);",
        "auto atom = Te::MakeMmad(Te::MmadOperation{}, Std::integral_constant<const Te::MmadTrait&, MX>{});",
        "Te::Mmad(atom.with({32, 16, 128, 0, true}), c2, a2, b2);",
        copy("L0C2GM", "gc", "c2", "0x40000000ul"),
    ]
    scales = {"l": (left + 127).astype("u1"), "r": (right + 127).astype("u1")}
    got = results(lines, "a5", a=a, b=b, **scales, c=np.zeros((32, 16), "f4"))
    scaled = a.astype("f8") * 2.0 ** left.repeat(32, 1), b.astype("f8") * 2.0 ** right.repeat(32, 1).T
    assert_array_equal(got["c"], 2 * exact(*scaled))


C_API = {
    "a2a3": [
        "asc_copy_gm2l1_nd2nz(l1, a, 1, 16, 32, 0, 32, 16, 1, 0); asc_copy_gm2l1(l1 + 512, b, 1024);",
        "asc_copy_l12l0a(a2, l1, 0, 2, 1, 0); asc_copy_l12l0b_trans(b2, l1 + 512, 0, 2, 1, 0, false, 0);",
        "asc_copy_l12bt(64, table, 0, 1, 1, 0, 0); asc_set_l0c_copy_params(1, 0, 0);",
        "asc_mmad_sync(biased, a2, b2, 16, 32, 16, 0, false, true, false);"
        "asc_copy_l0c2gm(c, c2, 16, 16, 16, 16, 0, NoQuant, 1, false, true);",
    ],
    "a5": [
        "asc_set_gm2l1_nz_para(16ul << 32 | 1 << 16 | 1); "
        "asc_copy_gm2l1_nd2nz(l1, a, 64, 0, 16, 32, 0, false);",
        "asc_copy_gm2l1_align(l1 + 512, b, 1, 1024, 0, 0, false, 0, 0, 1024);",
        "asc_copy_l12l0a(a2, l1, 0, 0, 1, 2, 1, 1); "
        "asc_copy_l12l0b_transpose(b2, l1 + 512, 0, 0, 2, 1, 2, 1);",
        "asc_copy_l12bt(64, table, 64); asc_set_l0c2gm_nz2nd(1, 0, 0);",
        "asc_mmad(biased, a2, b2, 16, 32, 16, 0, false, true, false);"
        "asc_sync_notify(PIPE_M, PIPE_FIX, EVENT_ID0); asc_sync_wait(PIPE_M, PIPE_FIX, EVENT_ID0);"
        "asc_copy_l0c2gm(c, c2, 16, 16, 16, 16, 0, 0, 0, NoQuant, 1, false, true, 0, 0, 0, 0, 0, 0, 0, 0);",
    ],
}


@pytest.mark.parametrize("target", C_API)
def test_the_c_api_multiplies_with_a_bias(target):
    a, b = numbers(16, 32), numbers(32, 16)
    lines = [
        "asc_init(); __cbuf__ half l1[1024]; __cbuf__ float table[16];",
        "auto a2 = (__ca__ half*)0; __cb__ half b2[512]; __cc__ float c2[256];",
        "auto biased = (__cc__ float*)((uint64_t)c2 | 64ul << 32);",
        "asc_fill_value_config runs; runs.repeat = 1; runs.blk_num = 2; "
        "asc_fill_l1(table, 0x40000000u, runs);",
        *C_API[target],
    ]
    got = results(lines, target, a=a, b=b, c=np.zeros((16, 16), "f4"))
    assert_array_equal(got["c"], np.maximum(exact(a, b) + 2, 0))


def test_the_tensor_api_moves_slices_through_ub_and_l1():
    x = numbers(8, 32)
    lines = [
        tensor("gx", "", "x", "NDExt", "8, 32") + tensor("gy", "", "y", "NDExt", "4, 24"),
        tensor("in", "UB", "half", "NDExt", "4, 16") + tensor("out", "UB", "half", "NDExt", "4, 16", 512),
        tensor("l1", "L1", "half", "NDExt", "4, 16"),
        copy("GM2UB", "in", "gx.Slice(Te::MakeCoord(4, 16), Te::MakeShape(4, 16))"),
        copy("UB2L1", "l1", "in"),
        copy("L12UB", "out", "l1"),
        copy("UB2GM", "gy", "out"),
    ]
    got = results(lines, "a5", x=x, y=np.zeros((4, 24), "f2"))
    assert_array_equal(got["y"], np.pad(x[4:, 16:], [(0, 0), (0, 8)]))


def test_a_tensor_of_a_trait_is_refused():
    (finding,) = attempted(["LocalTensor<TensorTrait<half>> t;"], "a5", x=numbers(1)).findings
    assert finding.kind == "unsupported"


def test_the_tensor_api_takes_a_copy_of_the_programs_own():
    top = """struct SecondHalf {
        template <typename Trait, const Trait&, typename D, typename S, typename N>
        static void Copy(const D& dst, const S& src, const N& skipped) {
            using Info = Te::AttrInfo::Shape;
            static_assert(Std::is_same_v<typename S::elementType, __gm__ half>);
            static_assert(Te::IsSatisfiedPtnFormatV<S, Te::NDExtLayoutPtn>);
            int rows = Te::GetElement<Info, Te::AttrInfo::Row, 1>(dst.Layout());
            int cols = Te::GetTotalColumnShape(dst.Layout());
            auto part = src.Slice(Te::MakeCoord(skipped, 0), Te::MakeShape(16 * rows, cols));
            Te::Copy(Te::MakeCopy(Te::CopyGM2L1{}), dst, part);
        }
    };
    template <> struct Te::CopyTraits<SecondHalf>
        : Te::CopyTraits<SecondHalf, Te::CopyGM2L1TraitDefault, SecondHalf, Te::CopyGM2L1TraitDefault> {};"""
    a, b = numbers(32, 32), numbers(32, 16)
    lines = [
        tensor("ga", "", "a", "NDExt", "32, 32") + tensor("gb", "", "b", "NDExt", "32, 16"),
        tensor("gc", "", "c", "NDExt", "16, 16") + tensor("c2", "L0C", "float", "NZ", "16, 16"),
        tensor("a1", "L1", "half", "NZ", "16, 32") + tensor("b1", "L1", "half", "NZ", "32, 16", 8192),
        tensor("a2", "L0A", "half", "NZ", "16, 32") + tensor("b2", "L0B", "half", "ZN", "32, 16"),
        "Te::Copy(Te::MakeCopy(SecondHalf{}), a1, ga, 16);" + copy("GM2L1", "b1", "gb"),
        copy("L12L0A", "a2", "a1") + copy("L12L0B", "b2", "b1"),
        "Te::MmadAtom<Te::MmadTraits<Te::MmadOperation, Te::MmadTraitDefault>> atom;",
        "Te::Mmad(atom.with({16, 16, 32, 0, true}), c2, a2, b2);",
        copy("L0C2GM", "gc", "c2"),
    ]
    got = results(lines, "a5", top, a=a, b=b, c=np.zeros((16, 16), "f4"))
    assert_array_equal(got["c"], exact(a[16:], b))


def test_a_tensor_of_an_mx_type_can_be_made_but_not_used():
    lines = [
        "using Mx = GetL0DataType<fp8_e4m3fn_t, true>::Type;",
        "LocalTensor<Mx> a(TPosition::A2, 0, 1024), b(TPosition::B2, 0, 1024);",
        "LocalTensor<float> c(TPosition::CO1, 0, 256); made[0] = 1;",
        "Mmad(c, a, b, MmadParams(16, 16, 64, 0, false, true));",
    ]
    debugger = attempted(lines, "a5", made=np.zeros(1, "i4"))
    assert [finding.kind for finding in debugger.findings] == ["unsupported"]
    assert debugger["made"].array[0] == 1
