"""The C API's calls on a5's registers. Each is an intrinsic, or a call of `AscendC::Reg`, by another name."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare

_FLOATS = ("half", "bfloat16_t", "float", "hifloat8_t", "fp8_e4m3fn_t", "fp8_e5m2_t", "fp8_e8m0_t")
_INTEGERS = [f"{u}int{bits}_t" for u in ("", "u") for bits in (8, 16, 32, 64)]
_REGISTER, _SCALAR = "const __Reg<T>&", "__as<T>"
_LANEWISE = {
    (_REGISTER,): {name: f"v{name}" for name in ("abs", "neg", "exp", "ln", "sqrt", "relu", "not")},
    (_REGISTER, _REGISTER): {
        name: f"v{name}" for name in ("add", "sub", "mul", "div", "max", "min", "and", "or", "xor", "madd")
    },
    (_REGISTER, _SCALAR): {f"{name}_scalar": f"v{name}s" for name in ("add", "mul", "max", "min")}
    | {"leakyrelu": "vlrelu", "axpy": "vaxpy"},
    (_SCALAR,): {"duplicate_scalar": "vdup"},
}
_INTO_A_REGISTER = {
    "abs_sub": "AbsSub",
    "prelu": "Prelu",
    "mull": "Mull",
    "copy": "Move",
    "duplicate": "Duplicate",
    "intlv": "Interleave",
    "deintlv": "DeInterleave",
    "shiftleft": "ShiftLeft",
    "shiftright": "ShiftRight",
    "gather": "Gather",
    "pair_reduce_sum": "PairReduceElem",
    "squeeze": "Squeeze",
    "squeeze_with_status": "Squeeze<T, GatherMaskMode::STORE_REG>",
    "unsqueeze": "Unsqueeze",
    "pack": "Pack",
    "pack_v2": "Pack<T, DefaultType, HighLowPart::HIGHEST>",
    "unpack_lower": "UnPack",
    "unpack_upper": "UnPack<T, DefaultType, HighLowPart::HIGHEST>",
    "exp_sub": "ExpSub",
    "exp_sub_v2": "ExpSub<T, DefaultType, RegLayout::ONE>",
    "muls": "MulsCast",
    "muls_v2": "MulsCast<T, DefaultType, DefaultType, RegLayout::ONE>",
    **{
        f"reduce_{kind}{suffix}": f"Reduce{unit}<ReduceType::{kind.upper()}>"
        for kind in ("sum", "max", "min")
        for suffix, unit in (("", ""), ("_datablock", "DataBlock"))
    },
}
_INTO_A_MASK = {
    **{name: name.title() for name in ("and", "or", "xor", "not", "select", "add", "sub", "pack")},
    "addc": "AddC",
    "subc": "SubC",
    "copy": "Move",
    "pack_v2": "Pack<HighLowPart::HIGHEST>",
    "unpack_lower": "UnPack",
    "unpack_upper": "UnPack<HighLowPart::HIGHEST>",
    **{f"intlv_b{bits}": f"Interleave<uint{bits}_t>" for bits in (8, 16, 32)},
    **{f"deintlv_b{bits}": f"DeInterleave<uint{bits}_t>" for bits in (8, 16, 32)},
}


def _on_registers(name: str, intrinsic: str, result: str, operands: tuple[str, ...], mode: str = "") -> None:
    parameters = ", ".join(f"{type} {letter}" for type, letter in zip(operands, "ab", strict=False))
    passed = ", ".join("ab"[: len(operands)])
    declare(
        "",
        f"template <typename T> void asc_{name}({result}& dst, {parameters}, vector_bool mask) "
        f"{{ {intrinsic}(dst, {passed}, mask{mode}); }}",
    )


def as_reg_call(name: str, parameters: str, call: str, template: str = "typename T, typename... A") -> None:
    body = f"using namespace AscendC; using namespace Reg; Reg::{call};"
    declare("", f"template <{template}> void asc_{name}({parameters}) {{ {body} }}")


for _operands, _names in _LANEWISE.items():
    for _name, _intrinsic in _names.items():
        _on_registers(_name, _intrinsic, "__Reg<T>", _operands, ", MODE_ZEROING")
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    _on_registers(_name, f"vcmp_{_name}", "vector_bool", (_REGISTER, _REGISTER))
    _on_registers(f"{_name}_scalar", f"vcmps_{_name}", "vector_bool", (_REGISTER, _SCALAR))
_on_registers("select", "vsel", "__Reg<T>", (_REGISTER, _REGISTER))
_on_registers("shiftleft_scalar", "vshls", "__Reg<T>", (_REGISTER, "int16_t"), ", MODE_ZEROING")
_on_registers("shiftright_scalar", "vshrs", "__Reg<T>", (_REGISTER, "int16_t"), ", MODE_ZEROING")
for _name, _call in _INTO_A_REGISTER.items():
    as_reg_call(_name, "__Vector<T>& dst, A&&... rest", f"{_call}(dst, rest...)")
for _name, _call in _INTO_A_MASK.items():
    as_reg_call(_name, "vector_bool& dst, A&&... rest", f"{_call}(dst, rest...)", "typename... A")
for _name, _letter in {"rint": "R", "round": "A", "floor": "F", "ceil": "C", "trunc": "Z"}.items():
    declare(
        "",
        f"template <typename T> void asc_{_name}(__Reg<T>& dst, {_REGISTER} a, vector_bool mask) "
        f"{{ vtrc(dst, a, ROUND_{_letter}, mask, MODE_ZEROING); }}",
    )
for _type in (*_FLOATS, "fp4x2_e2m1_t", "fp4x2_e1m2_t", *_INTEGERS):
    declare("", f"using vector_{_type} = __Vector<{_type}>;")
for _bits in (8, 16, 32):
    declare(
        "",
        f"""
vector_bool asc_update_mask_b{_bits}(uint32_t& n) {{ return plt_b{_bits}(n, POST_UPDATE); }}
vector_bool asc_create_mask_b{_bits}(__Pattern pattern) {{ return pset_b{_bits}(pattern); }}""",
    )

declare(
    "",
    """
template <typename T> void asc_duplicate_scalar(__Reg<T>& dst, __as<T> value) { vbr(dst, value); }
template <typename T> void asc_arange(__Reg<T>& dst, __as<T> start) { vci(dst, start, INC_ORDER); }
template <typename T> void asc_arange_descend(__Reg<T>& dst, __as<T> start) { vci(dst, start, DEC_ORDER); }
void asc_mem_bar(mem_bar_t kind) { mem_bar(kind); }
""",
)
