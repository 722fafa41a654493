"""a2a3's vector calls on pointers into UB. Each is an Ascend C call, which leaves the mask to the program."""

from __future__ import annotations

from collections.abc import Sequence

from ptodbg.isa.ascendc.memory_vector.casts import CASTS_OF_A2A3
from ptodbg.isa.define.declarations import declare
from ptodbg.numerics.elements import bf16, f16, f32, i4x2, i8, i16, i32, i64, u8

_BINARY = "*dst *src0 *src1", "dst_blk src0_blk src1_blk dst_rep src0_rep src1_rep"
_UNARY = "*dst *src", "dst_blk src_blk dst_rep src_rep"
_WITH_SCALAR = "*dst *src scalar", _UNARY[1]
_REDUCING = "*dst *src", "dst_rep src_blk src_rep"
_NAMES = {f16: "half", f32: "float", bf16: "bfloat16", i4x2: "int4", u8: "uint8"} | {
    element: f"int{element.bits}" for element in (i8, i16, i32, i64)
}
_SUFFIXES = {
    "NONE": "",
    "RINT": "_rn",
    "ROUND": "_rna",
    "FLOOR": "_rd",
    "CEIL": "_ru",
    "TRUNC": "_rz",
    "ODD": "_ro",
}


def _spelled(operands: str) -> tuple[str, str, str]:
    """The template, the parameters, and their names. `*dst` is a pointer, and `scalar` of the last's type."""
    pointers = [each[1:] for each in operands.split() if each[0] == "*"]
    parameters = [
        f"__ubuf__ {each[1:]}_t* {each[1:]}" if each[0] == "*" else f"__as<{pointers[-1]}_t> {each}"
        for each in operands.split()
    ]
    template = f"template <{', '.join(f'typename {role}_t' for role in pointers)}>"
    return template, ", ".join(parameters), ", ".join(operands.replace("*", "").split())


def _emit(op: str, operands: str, settings: Sequence[str]) -> str:
    by_role = [f'"{role}=", {role}' for role in operands.replace("*", "").split()]
    return f'__require_a2a3(); __op("{op}", {", ".join([*by_role, *settings])});'


def _counted(op: str, operands: str, *settings: str) -> str:
    """Unlike Ascend C's, the library leaves the count in the mask, where normal mode reads it as bits."""
    return _emit(op, operands, [*settings, '"count=", count']) + " set_vector_mask(0, count);"


def _in_repeats(name: str, op: str, form: tuple[str, str], *settings: str) -> None:
    operands, strides = form[0], form[1].split()
    template, parameters, _ = _spelled(operands)
    width = "uint8_t" if "src0_blk" in strides else "uint16_t"
    parameters += ", int64_t repeat" + "".join(f", {width} {each}" for each in strides)
    walk = [
        '"repeat_time=", repeat, "is_set_mask=", false',
        *(f'"{each}_stride=", {each}' for each in strides),
    ]
    declare("", f"{template} void asc_{name}({parameters}) {{ {_emit(op, operands, [*settings, *walk])} }}")


def _by_count(name: str, operands: str, body: str) -> None:
    template, parameters, names = _spelled(operands)
    declare(
        "",
        f"""
{template} void asc_{name}({parameters}, uint32_t count) {{ {body} }}
{template} void asc_{name}_sync({parameters}, uint32_t count) {{
    asc_{name}({names}, count);
    pipe_barrier(PIPE_ALL);
}}""",
    )


def _in_both_forms(name: str, op: str, form: tuple[str, str], *settings: str) -> None:
    _in_repeats(name, op, form, *settings)
    _by_count(name, form[0], _counted(op, form[0], *settings))


def _under_a_count(name: str, op: str, form: tuple[str, str], *settings: str) -> None:
    """For an op that has only repeats. With a count they are dense, under a mask that counts."""
    _in_repeats(name, op, form, *settings)
    dense = ['"dst_rep_stride=", 1'] if form is _REDUCING else []
    call = _emit(op, form[0], [*settings, *dense, '"repeat_time=", 1, "is_set_mask=", false'])
    _by_count(name, form[0], f"set_mask_count(); set_vector_mask(0, count); {call} set_mask_norm();")


for _form, _calls in {
    _BINARY: "add=Add sub=Sub mul=Mul div=Div max=Max min=Min and=And or=Or add_relu=AddRelu "
    "sub_relu=SubRelu fma=MulAddDst mul_add=FusedMulAdd mul_add_relu=MulAddRelu "
    "mul_cast_half2int8=MulCast mul_cast_half2uint8=MulCast",
    _UNARY: "abs=Abs exp=Exp log=Ln sqrt=Sqrt rsqrt=Rsqrt rcp=Reciprocal relu=Relu not=Not "
    "deq_int322half=CastDequant",
    _WITH_SCALAR: "add_scalar=Adds mul_scalar=Muls max_scalar=Maxs min_scalar=Mins "
    "leakyrelu=LeakyRelu axpy=Axpy shiftleft=ShiftLeft shiftright=ShiftRight",
    ("*dst scalar", "dst_blk dst_rep"): "duplicate=Duplicate",
}.items():
    for _name, _op in (each.split("=") for each in _calls.split()):
        _in_both_forms(_name, _op, _form)
_in_both_forms("shiftright_round", "ShiftRight", _WITH_SCALAR, '"round_en=", true')
_under_a_count("select", "Select", _BINARY, '"sel_mode=", "VSEL_CMPMASK_SPR"')

for (_source, _to), _modes in CASTS_OF_A2A3.items():
    for _mode in _modes if (_source, _to) != (i32, f16) else ():
        _name = f"{_NAMES[_source]}2{_NAMES[_to]}{_SUFFIXES[_mode]}"
        _in_both_forms(_name, "Cast", _UNARY, f'"round_mode=", "CAST_{_mode}"')

for _mode in ("EQ", "NE", "LT", "LE", "GT", "GE"):
    _setting = f'"cmp_mode=", "{_mode}"'
    _in_repeats(_mode.lower(), "Compare", _BINARY, _setting)
    _in_repeats(_mode.lower(), "Compare", ("*src0 *src1", _BINARY[1]), _setting)
    _in_repeats(f"{_mode.lower()}_scalar", "Compares", ("*dst *src0 src1", _UNARY[1]), _setting)

for _kind in ("sum", "max", "min"):
    _setting = f'"reduce_type=", "{_kind.upper()}"'
    _under_a_count(f"datablock_reduce_{_kind}", "ReduceDataBlock", _REDUCING, _setting)
    if _kind == "sum":
        _under_a_count("pair_reduce_sum", "ReducePairElem", _REDUCING, _setting)
        _under_a_count("repeat_reduce_sum", "ReduceRepeat", _REDUCING, _setting)
        continue
    for _order in ("value_index", "index_value", "only_value", "only_index"):
        _ordered = f'{_setting}, "order=", "ORDER_{_order.upper()}"'
        _under_a_count(f"repeat_reduce_{_kind}_{_order}", "ReduceRepeat", _REDUCING, _ordered)

_by_count(
    "copy",
    "*dst *src",
    "set_mask_count(); set_vector_mask(0, count); __copy_in_ub(dst, src, 1, {1, 1, 8, 8}); set_mask_norm();",
)
_by_count(
    "reduce",
    "*dst *src *bits",
    "__reduce(dst, src, bits, 0, true, count, {1, 1, 8, 8}); set_vector_mask(0, count);",
)
for _kind in ("max", "min"):
    declare(
        "",
        f"""
template <typename T> void asc_get_reduce_{_kind}_cnt(T& value, uint32_t& index) {{
    T place;
    AscendC::GetReduceRepeatMaxMinSpr(value, place);
    index = __bits_of(place);
}}""",
    )
_by_count("sub_scalar", "*dst *src scalar", "asc_add_scalar(dst, src, -scalar, count);")
_by_count(
    "gather",
    "*dst *src *src_offset",
    _counted("Gather", "dst src src_offset", '"src_base_offset=", 0'),
)
declare(
    "",
    """
void __require_a2a3() {
    if (__NPU_ARCH__ != 2201) __unmodelled("the C API's vector calls on UB, which need --target a2a3, on a5");
}
template <typename T>
void asc_sub_scalar(__ubuf__ T* dst, __ubuf__ T* src, __as<T> scalar, int64_t repeat, uint16_t dstBlock,
    uint16_t srcBlock, uint16_t dstRepeat, uint16_t srcRepeat) {
    asc_add_scalar(dst, src, -scalar, repeat, dstBlock, srcBlock, dstRepeat, srcRepeat);
}
template <typename T>
void asc_gather(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ uint32_t* offset, uint16_t dstRepeat,
    int64_t repeat) {
    __require_a2a3();
    __op("Gather", dst, src, offset, 0, "repeat_time=", repeat, "dst_rep_stride=", dstRepeat,
        "is_set_mask=", false);
}
template <typename T>
void asc_brcb(__ubuf__ T* dst, __ubuf__ T* src, uint16_t dstBlock, uint16_t dstRepeat, uint8_t repeat) {
    vbrcb(dst, src, dstBlock, dstRepeat, repeat);
}
template <typename T>
void asc_bitsort(__ubuf__ T* dst, __ubuf__ T* src0, __ubuf__ uint32_t* src1, int32_t repeat) {
    __op("Sort32", dst, src0, src1, repeat);
}
template <typename T> AscendC::LocalTensor<T> __tensor_at(__ubuf__ T* start) {
    AscendC::LocalTensor<T> tensor;
    tensor._ = start;
    return tensor;
}
template <typename T>
void __copy_in_ub(__ubuf__ T* dst, __ubuf__ T* src, uint8_t repeat, const AscendC::CopyRepeatParams& walk) {
    __require_a2a3();
    AscendC::Copy<T, false>(__tensor_at(dst), __tensor_at(src), uint64_t(0), repeat, walk);
}
template <typename T>
void asc_copy(__ubuf__ T* dst, __ubuf__ T* src, uint8_t repeat, uint16_t dstBlock, uint16_t srcBlock,
    uint16_t dstRepeat, uint16_t srcRepeat) {
    __copy_in_ub(dst, src, repeat, {dstBlock, srcBlock, dstRepeat, srcRepeat});
}
template <typename T>
void __reduce(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ T* bits, uint8_t pattern, bool counts,
    uint32_t count, const AscendC::GatherMaskParams& walk) {
    __require_a2a3();
    uint64_t kept;
    auto to = __tensor_at(dst), from = __tensor_at(src);
    if (pattern) AscendC::GatherMask(to, from, pattern, counts, count, walk, kept);
    else AscendC::GatherMask(to, from, __tensor_at(bits), counts, count, walk, kept);
}
template <typename T>
void asc_reduce(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ T* bits, uint16_t repeat, uint8_t srcBlock,
    uint8_t pattern, uint16_t srcRepeat, uint8_t bitsRepeat) {
    if (get_ctrl() >> 56 & 1) __unmodelled("asc_reduce in repeats while the mask is a count");
    __reduce(dst, src, bits, pattern, false, 0, {srcBlock, repeat, srcRepeat, bitsRepeat});
}
int64_t asc_get_rsvd_count() { return AscendC::GetGatherMaskRemainCount(); }
template <typename T>
void asc_mrgsort4(__ubuf__ T* dst, __ubuf__ T** src, uint8_t repeat, uint16_t length0, uint16_t length1,
    uint16_t length2, uint16_t length3, bool suspends, uint8_t valid) {
    uint16_t lengths[] = {length0, length1, length2, length3};
    AscendC::MrgSortSrcList<T> lists(__tensor_at(src[0]), __tensor_at(src[1]),
        __tensor_at(src[valid & 4 ? 2 : 0]), __tensor_at(src[valid & 8 ? 3 : 0]));
    AscendC::MrgSort(__tensor_at(dst), lists, AscendC::MrgSort4Info(lengths, suspends, valid, repeat));
}
void asc_get_vms4_sr(uint16_t* taken) { AscendC::GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]); }
template <typename T> void asc_transpose(__ubuf__ T* dst, __ubuf__ T* src) { __op("Transpose", dst, src); }
template <typename T> void asc_set_cmp_mask(__ubuf__ T* src) { __op("SetCmpMask", (__ubuf__ uint8_t*)src); }
template <typename T> void asc_get_cmp_mask(__ubuf__ T* dst) { __op("GetCmpMask", (__ubuf__ uint8_t*)dst); }
void asc_set_deq_scale(half scale) { __op("SetDeqScale", scale); }
void asc_set_mask_count() { set_mask_count(); }
void asc_set_mask_norm() { set_mask_norm(); }
void asc_set_vector_mask(uint64_t high, uint64_t low) { set_vector_mask(high, low); }
""",
)
