"""AscendC::Std, and the constants and helpers of Ascend C's headers."""

import ml_dtypes
import numpy as np
import pytest
from support import attempt


def puts(body, dtype=np.int64, type="int64_t", before=""):
    text = f"""using namespace AscendC; {before}
    #define put(...) (*out++ = (__VA_ARGS__))
    __global__ void kernel(__gm__ {type}* out) {{\n{body}\n}}"""
    debugger = attempt(text, out=np.zeros(body.count("put("), dtype))
    assert [finding.message for finding in debugger.findings] == []
    return debugger[0].array


def test_a_tuple_holds_values_references_and_constants():
    before = """template <typename T, size_t... i> int sum(const T& all, Std::index_sequence<i...>) {
        return (Std::get<i>(all) + ...); }"""
    body = """int a = 1, b = 2; auto all = Std::make_tuple(a, 2.5f, Std::Int<4>{}, int8_t(-3));
    Std::get<0>(all) += 10; put(Std::get<0>(all)); put(a);
    put(sum(all, Std::make_index_sequence<Std::tuple_size_v<decltype(all)>>{}));
    Std::tie(a, Std::ignore, b) = Std::make_tuple(7, 8, 9); put(a); put(b);
    Std::tuple<int, Std::tuple<int, long>> nested{1, {2, 3}}, copy; put(Std::get<0>(copy));
    copy = nested; put(Std::get<1>(Std::get<1>(copy)));
    Std::get<0>(Std::forward_as_tuple(a, 5)) = 6; put(a);
    put(sizeof(Std::tuple_element<3, decltype(all)>::type));"""
    assert puts(body, before=before).tolist() == [11, 1, 14, 7, 9, 0, 3, 6, 1]


def test_set_buffer_len_counts_elements():
    body = """LocalTensor<float> t(TPosition::VECCALC, 0, 64); t.SetBufferLen(24);
    put(t.GetSize()); put(get_repeat_ceiling(t.GetSize(), 16));"""
    assert puts(body).tolist() == [24, 2]


def test_the_compilers_bit_counts():
    body = """put(clz(0b1011)); put(bcnt1(0b1011)); put(bcnt0(0b1011)); put(sff0(0b1011)); put(sff1(0b1000));
    put(sflbits(-8)); put(sizeof(float16_t));"""
    assert puts(body).tolist() == [60, 3, 61, 2, 3, 60, 2]


def test_traits_and_arithmetic():
    body = """static_assert(Std::is_floating_point_v<const half> && !std::is_floating_point_v<half>);
    static_assert(Std::is_integral_v<Std::Int<1>> && !Std::is_tuple_v<int> && Std::is_tuple_v<Std::tuple<>>);
    static_assert(Std::is_constant<7, decltype(Std::Int<3>{} * Std::Int<2>{} + Std::Int<1>{})>::value);
    static_assert(IsSameType<Std::add_cv_t<int*>, int* const volatile>::value);
    static_assert(IsSameType<u_int32_t, uint32_t>::value && sizeof(u_int8_t) == 1);
    static_assert(SupportType<half, int, half>() && !SupportBytes<half, 1, 4>());
    put(Std::min(-1, 1L << 40)); put(Std::max(2.5f, 2) * 2); put(Std::ceil_align(33, 16));
    put(Std::sqrt(6.25f) * 2); put(Std::sqrt(int64_t(99))); put(Std::abs(-4));
    put(SizeOfBits<AscendC::int4b_t>::value); put(Ceil(65, ONE_BLK_SIZE));
    if (unlikely(TOTAL_UB_SIZE)) put(1);"""
    assert puts(body).tolist() == [-1, 5, 48, 5, 9, 4, 4, 3, 1]


@pytest.mark.parametrize(
    ("type", "dtype"), [("half", np.float16), ("bfloat16_t", ml_dtypes.bfloat16), ("float", np.float32)]
)
def test_numeric_limits(type, dtype):
    members = ["Max", "Lowest", "Min", "DeNormMin", "Infinity", "NegativeInfinity", "QuietNaN"]
    body = "".join(f"put(NumericLimits<{type}>::{member}());" for member in members)
    body += f"""put(NumericLimits<int8_t>::Lowest()); LocalTensor<{type}> t(TPosition::VECCALC, 0, 16);
    NumericLimits<{type}>::Max(t, 16); put(t(15));"""
    info = ml_dtypes.finfo(dtype)
    finite = [info.max, info.min, info.smallest_normal, info.smallest_subnormal]
    expected = np.array([*map(float, finite), np.inf, -np.inf, np.nan, -128, float(info.max)])
    np.testing.assert_array_equal(puts(body, dtype, type).astype(float), expected)


def test_a_trait_may_be_a_member_of_a_class_template_or_a_local_of_its_method():
    before = """using namespace Reg;
    template <typename T> struct Kernel {
        static constexpr CastTrait down = {RegLayout::ZERO, SatMode::SAT, MaskMergeMode::ZEROING,
            RoundMode::CAST_FLOOR};
        __simd_vf__ void Round(__ubuf__ int* to) {
            RegTensor<float> x; RegTensor<int> n; MaskReg all = CreateMask<int>();
            Duplicate(x, -2.5f); Cast<int, float, down>(n, x, all); StoreAlign(to, n, all);
            static constexpr CastTrait up = {RegLayout::ZERO, SatMode::SAT, MaskMergeMode::ZEROING,
                RoundMode::CAST_CEIL};
            Cast<int, float, up>(n, x, all); StoreAlign(to + 64, n, all);
        }
    };"""
    body = """KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY) PRELOAD(4);
    LocalTensor<int> t(TPosition::VECCALC, 0, 128); Kernel<half>().Round((__ubuf__ int*)t.GetPhyAddr());
    put(t(0)); put(t(64));"""
    assert puts(body, before=before).tolist() == [-3, -2]
