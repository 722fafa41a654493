"""a5's intrinsics on vector registers, each of which is the micro-op of its name."""

from __future__ import annotations

from typing import get_args

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.vector import loads, stores
from ptodbg.isa.vector.predicates import PATTERNS

_TYPES = {
    **{f"s{bits}": f"int{bits}_t" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}_t" for bits in (8, 16, 32, 64)},
    "f16": "half", "bf16": "bfloat16_t", "f32": "float", "hif8": "hifloat8_t", "f8e4m3": "fp8_e4m3fn_t",
    "f8e5m2": "fp8_e5m2_t", "f8e8m0": "fp8_e8m0_t", "f4e2m1x2": "fp4x2_e2m1_t", "f4e1m2x2": "fp4x2_e1m2_t",
}  # fmt: skip
_TAGS = {
    "Load": get_args(loads.Distribution),
    "LoadPair": get_args(loads.PairDistribution),
    "Store": [dist.replace("1PT", "ONEPT") for dist in get_args(stores.Distribution)],
    "StorePair": get_args(stores.PairDistribution),
    "Pattern": PATTERNS,
    "Merging": ["MODE_UNKNOWN", "MODE_MERGING", "MODE_ZEROING"],
    "Update": ["NO_POST_UPDATE", "POST_UPDATE"],
    "Half": ["LOWER", "HIGHER"],
    "Position": ["POS_LOWEST", "POS_HIGHEST"],
    "Order": ["INC_ORDER", "DEC_ORDER"],
    "Rnd": [f"ROUND_{letter}" for letter in "RAFCZOH"],
    "Sat": ["RS_DISABLE", "RS_ENABLE"],
    "Part": ["PART_EVEN", "PART_ODD", "PART_P0", "PART_P1", "PART_P2", "PART_P3"],
}
_KINDS = {
    "a": "const __Reg<T>& a",
    "b": "const __Reg<T>& b",
    "scalar": "__as<T> scalar",
    "count": "int16_t count",
}


def _declare(text: str) -> None:
    declare("", text)


def _lanewise(names: str, parameters: str, operands: str = "") -> None:
    """`operands` are the micro-op's, where they are not the parameters and then the mask."""
    declared = ", ".join(_KINDS[name] for name in parameters.split())
    passed = ", ".join((operands or f"{parameters} mask").split())
    for name in names.split():
        _declare(f"""
template <typename T>
void {name}(__Reg<T>& dst, {declared}, vector_bool mask, __Merging mode = MODE_UNKNOWN) {{
    __merge(dst, __op<__Reg<T>>("pto.{name}", {passed}), mask, mode);
}}""")


def _across_lanes(name: str, parameters: str, operands: str) -> None:
    """The mask is for the source's lanes, so nothing here says what merging would keep."""
    _declare(f"""
template <typename T, typename U>
void {name}(__Reg<U>& dst, const __Reg<T>& a, vector_bool mask, {parameters}__Merging mode = MODE_UNKNOWN) {{
    if (mode == MODE_MERGING) __unmodelled("{name} with MODE_MERGING");
    dst = __op<__Reg<U>>("pto.{name}", a, mask{operands});
}}""")


for _name, _type in _TYPES.items():
    _declare(f"using vector_{_name} = __Vector<{_type}>;")
for _name, _words in _TAGS.items():
    _declare(f"enum __{_name} {{ {', '.join(_words)} }};")

_lanewise("vabs vneg vexp vln vsqrt vrelu vnot", "a")
_lanewise("vadd vsub vmul vdiv vmax vmin vand vor vxor vprelu", "a b")
_lanewise("vadds vmuls vmaxs vmins vlrelu", "a scalar")
_lanewise("vshls vshrs", "a count")
_lanewise("vmula vmadd", "a b", "dst a b mask")
_lanewise("vaxpy", "a scalar", "a dst scalar mask")
_lanewise("vdup", "scalar")
for _name in ("vcadd", "vcmax", "vcmin", "vcgadd", "vcgmax", "vcgmin", "vcpadd"):
    _across_lanes(_name, "", "")
for _options in ("rnd", "part", "rnd sat", "rnd part", "sat part", "rnd sat part"):
    _across_lanes(
        "vcvt",
        "".join(f"__{each.title()} {each}, " for each in _options.split()),
        "".join(f', "{each}=", {each}' for each in _options.split()),
    )
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    for _op, _second in (("vcmp", "b"), ("vcmps", "scalar")):
        _declare(f"""
template <typename T>
void {_op}_{_name}(vector_bool& dst, const __Reg<T>& a, {_KINDS[_second]}, vector_bool mask) {{
    dst = __op<vector_bool>("pto.{_op}", a, {_second}, mask, "{_name}");
}}""")
for _name in ("vshl", "vshr"):
    _declare(f"""
template <typename T, typename U>
void {_name}(__Reg<T>& dst, const __Reg<T>& a, const __Reg<U>& counts, vector_bool mask,
    __Merging mode = MODE_UNKNOWN) {{
    __merge(dst, __op<__Reg<T>>("pto.{_name}", a, (const __Reg<T>&)counts, mask), mask, mode);
}}""")
for _name in ("intlv", "dintlv"):
    _declare(f"""
template <typename T> void v{_name}(__Reg<T>& low, __Reg<T>& high, const __Reg<T>& a, const __Reg<T>& b) {{
    __op<__Two<__Reg<T>>>("pto.v{_name}", a, b).give(low, high);
}}""")
for _name in ("pand", "por", "pxor", "psel"):
    _declare(f"""
void {_name}(vector_bool& dst, vector_bool a, vector_bool b, vector_bool mask) {{
    dst = __op<vector_bool>("pto.{_name}", a, b, mask);
}}""")
for _bits in (8, 16, 32):
    for _name in ("pset", "pge"):
        _declare(f"""
vector_bool {_name}_b{_bits}(__Pattern pattern) {{
    return __op<vector_bool>("pto.{_name}_b{_bits}", pattern);
}}""")
    for _name in ("pintlv", "pdintlv"):
        _declare(f"""
void {_name}_b{_bits}(vector_bool& low, vector_bool& high, vector_bool a, vector_bool b) {{
    __op<__Two<vector_bool>>("pto.{_name}_b{_bits}", a, b).give(low, high);
}}""")
    _declare(f"""
vector_bool plt_b{_bits}(uint32_t& count, __Update update) {{
    auto made = __op<__Two<vector_bool, int32_t>>("pto.plt_b{_bits}", count);
    if (update) count = made.second;
    return made.first;
}}""")

_declare("""
template <typename T> using __Reg = __register<T, 1>;
template <typename T> struct __Vector : __Reg<T> {} __attribute__((aligned(256)));
using vector_bool = __mask<0>;
template <typename A, typename B = A> struct __Two {
    A first;
    B second;
    void give(A& a, B& b) { a = first; b = second; }
};
template <typename T> void __merge(__Reg<T>& dst, const __Reg<T>& result, vector_bool mask, __Merging mode) {
    if (mode == MODE_MERGING) dst = __op<__Reg<T>>("pto.vsel", result, dst, mask);
    else dst = result;
}

template <typename T, typename U>
void vlds(__Reg<T>& dst, __ubuf__ U* src, int32_t offset, __Load dist) {
    dst = __op<__Reg<T>>("pto.vlds", src, offset, "dist=", dist);
}
template <typename T, typename U>
void vlds(__Reg<T>& dst, __ubuf__ U*& src, int32_t offset, __Load dist, __Update update) {
    dst = __op<__Reg<T>>("pto.vlds", src, update ? 0 : offset, "dist=", dist);
    if (update) src += offset;
}
template <typename T, typename U>
void vlds(__Reg<T>& even, __Reg<T>& odd, __ubuf__ U* src, int32_t offset, __LoadPair dist) {
    __op<__Two<__Reg<T>>>("pto.vldsx2", src, offset, "dist=", dist).give(even, odd);
}
template <typename T, typename U>
void __store(const __Reg<T>& value, __ubuf__ U* dst, int32_t offset, __Store dist, vector_bool mask) {
    if (dist == ONEPT_B8) __op("pto.vsts", value, dst, offset, mask, "dist=", "1PT_B8");
    else if (dist == ONEPT_B16) __op("pto.vsts", value, dst, offset, mask, "dist=", "1PT_B16");
    else if (dist == ONEPT_B32) __op("pto.vsts", value, dst, offset, mask, "dist=", "1PT_B32");
    else __op("pto.vsts", value, dst, offset, mask, "dist=", dist);
}
template <typename T, typename U>
void vsts(const __Reg<T>& value, __ubuf__ U* dst, int32_t offset, __Store dist, vector_bool mask) {
    __store(value, dst, offset, dist, mask);
}
template <typename T, typename U>
void vsts(const __Reg<T>& value, __ubuf__ U*& dst, int32_t offset, __Store dist, vector_bool mask,
    __Update update) {
    __store(value, dst, update ? 0 : offset, dist, mask);
    if (update) dst += offset;
}
template <typename T, typename U>
void vsts(const __Reg<T>& even, const __Reg<T>& odd, __ubuf__ U* dst, int32_t offset, __StorePair dist,
    vector_bool mask) {
    __op("pto.vstsx2", even, odd, dst, offset, mask, "dist=", dist);
}
template <typename T, typename U, typename I>
void vgather2(__Reg<T>& dst, __ubuf__ U* src, const __Reg<I>& offsets, vector_bool mask) {
    dst = __op<__Reg<T>>("pto.vgather2", src, offsets, mask);
}
template <typename T, typename I>
void vscatter(const __Reg<T>& value, __ubuf__ __as<T>* dst, const __Reg<I>& offsets, vector_bool mask) {
    __op("pto.vscatter", value, dst, offsets, mask);
}

template <typename U> void vldas(AscendC::Reg::UnalignReg& state, __ubuf__ U* src) {
    state = __op<AscendC::Reg::UnalignReg>("pto.vldas", src);
}
template <typename T, typename U>
void vldus(__Reg<T>& dst, AscendC::Reg::UnalignReg& state, __ubuf__ U* src) {
    __op<__Two<__Reg<T>, AscendC::Reg::UnalignReg>>("pto.vldus", src, state).give(dst, state);
}

template <typename T> void vbr(__Reg<T>& dst, __as<T> scalar) { dst = __op<__Reg<T>>("pto.vbr", scalar); }
template <typename T>
void vdup(__Reg<T>& dst, const __Reg<T>& a, vector_bool mask, __Position from, __Merging mode) {
    if (from) __merge(dst, __op<__Reg<T>>("pto.vdup", a, mask, "position=", "HIGHEST"), mask, mode);
    else __merge(dst, __op<__Reg<T>>("pto.vdup", a, mask, "position=", "LOWEST"), mask, mode);
}
template <typename T> void vci(__Reg<T>& dst, __as<T> start, __Order order = INC_ORDER) {
    if (order) dst = __op<__Reg<T>>("pto.vci", start, "order=", "DESC");
    else dst = __op<__Reg<T>>("pto.vci", start, "order=", "ASC");
}
template <typename T> void vsel(__Reg<T>& dst, const __Reg<T>& a, const __Reg<T>& b, vector_bool mask) {
    dst = __op<__Reg<T>>("pto.vsel", a, b, mask);
}
template <typename T, typename I> void vselr(__Reg<T>& dst, const __Reg<T>& a, const __Reg<I>& lanes) {
    dst = __op<__Reg<T>>("pto.vselr", a, lanes);
}
template <typename T>
void vtrc(__Reg<T>& dst, const __Reg<T>& a, __Rnd rounding, vector_bool mask, __Merging mode = MODE_UNKNOWN) {
    __merge(dst, __op<__Reg<T>>("pto.vtrc", a, mask, rounding), mask, mode);
}
template <typename T, typename U> void vpack(__Reg<U>& dst, const __Reg<T>& a, __Half part) {
    dst = __op<__Reg<U>>("pto.vpack", a, part);
}
void pnot(vector_bool& dst, vector_bool a, vector_bool mask) { dst = __op<vector_bool>("pto.pnot", a, mask); }
void ppack(vector_bool& dst, vector_bool a, __Half part) { dst = __op<vector_bool>("pto.ppack", a, part); }
void punpack(vector_bool& dst, vector_bool a, __Half part) {
    dst = __op<vector_bool>("pto.punpack", a, part);
}
""")
declare(
    "pto",
    """
using AscendC::Reg::RegTensor;
using AscendC::Reg::MaskReg;
using AscendC::Reg::UnalignReg;
template <typename T> vector_bool CreatePredicate(uint32_t& count) {
    static_assert(sizeof(T) <= 4, "CreatePredicate is for elements of up to 4 bytes");
    if constexpr (sizeof(T) == 1) return plt_b8(count, POST_UPDATE);
    else if constexpr (sizeof(T) == 2) return plt_b16(count, POST_UPDATE);
    else return plt_b32(count, POST_UPDATE);
}
""",
)
