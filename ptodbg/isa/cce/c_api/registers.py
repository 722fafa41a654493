"""The names that Ascend C's C API gives to a5's register intrinsics: those used around SIMT code."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare

_NUMBERS = ("half", "bfloat16_t", "float", *(f"{u}int{bits}_t" for u in ("", "u") for bits in (8, 16, 32)))
_REGISTER, _SCALAR = "const __Reg<T>&", "__as<T>"
_LANEWISE = {
    (_REGISTER,): {name: f"v{name}" for name in ("abs", "neg", "exp", "ln", "sqrt", "relu", "not")},
    (_REGISTER, _REGISTER): {
        name: f"v{name}" for name in ("add", "sub", "mul", "div", "max", "min", "and", "or", "xor")
    },
    (_REGISTER, _SCALAR): {f"{name}_scalar": f"v{name}s" for name in ("add", "mul", "max", "min")},
    (_SCALAR,): {"duplicate_scalar": "vdup"},
}


def _on_registers(name: str, intrinsic: str, result: str, operands: tuple[str, ...], mode: str = "") -> None:
    parameters = ", ".join(f"{type} {letter}" for type, letter in zip(operands, "ab", strict=False))
    passed = ", ".join("ab"[: len(operands)])
    declare(
        "",
        f"template <typename T> void asc_{name}({result}& dst, {parameters}, vector_bool mask) "
        f"{{ {intrinsic}(dst, {passed}, mask{mode}); }}",
    )


for _operands, _names in _LANEWISE.items():
    for _name, _intrinsic in _names.items():
        _on_registers(_name, _intrinsic, "__Reg<T>", _operands, ", MODE_ZEROING")
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    _on_registers(_name, f"vcmp_{_name}", "vector_bool", (_REGISTER, _REGISTER))
    _on_registers(f"{_name}_scalar", f"vcmps_{_name}", "vector_bool", (_REGISTER, _SCALAR))
_on_registers("select", "vsel", "__Reg<T>", (_REGISTER, _REGISTER))
for _type in _NUMBERS:
    declare("", f"using vector_{_type} = __Vector<{_type}>;")
for _bits in (8, 16, 32):
    declare(
        "", f"vector_bool asc_update_mask_b{_bits}(uint32_t& n) {{ return plt_b{_bits}(n, POST_UPDATE); }}"
    )

declare(
    "",
    """
template <typename T> void asc_duplicate_scalar(__Reg<T>& dst, __as<T> value) { vbr(dst, value); }
template <typename T> void asc_loadalign(__Reg<T>& dst, __ubuf__ __as<T>* src) { vlds(dst, src, 0, NORM); }
template <typename T> void asc_storealign(__ubuf__ __as<T>* dst, const __Reg<T>& src, vector_bool mask) {
    vsts(src, dst, 0, sizeof(T) == 1 ? NORM_B8 : sizeof(T) == 2 ? NORM_B16 : NORM_B32, mask);
}
""",
)
