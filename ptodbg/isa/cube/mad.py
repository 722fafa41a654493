"""MAD: the matrix product of what lies in L0A and L0B, into L0C."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeAlias

from ptodbg.isa.cube.rules import ONLY_A5
from ptodbg.isa.define.operands import InOut, Out
from ptodbg.isa.define.records import Body, instruction
from ptodbg.isa.define.rules import element_in, located, same_element, within
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.units.cube.mad import Mad, Saturation
from ptodbg.isa.units.matmul import LONGEST_SIDE, MX_GROUP, byte_float_in_ctrl, tf32_in_ctrl
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import FLOAT4, bf16, f8e4m3, f8e5m2, f16, f32, hif8, i8, i32
from ptodbg.numerics.integers import bits
from ptodbg.program.findings import Fault
from ptodbg.program.traits import Trait
from ptodbg.program.types import Space

UnitFlag: TypeAlias = Literal["check_only", "check_and_set"]
Tf32: TypeAlias = Literal["round_even", "round_away"]

_FLOAT8 = (f8e4m3, f8e5m2)
_TF32_ROUNDING: dict[Tf32 | None, Rounding] = {
    "round_even": Rounding.NEAREST_EVEN,
    "round_away": Rounding.NEAREST_AWAY,
}


def _is_supported(o: Operands) -> bool:
    lhs, rhs, dst = o.lhs.element, o.rhs.element, o.dst.element
    if lhs in _FLOAT8 and rhs in _FLOAT8:
        return dst is f32
    return lhs is rhs and (dst is i32 if lhs is i8 else lhs in (f16, bf16, f32, hif8) and dst is f32)


_SPACES = [located("lhs", Space.L0A), located("rhs", Space.L0B), located("dst", Space.L0C)]
_BIAS = [located("bias", Space.BIAS), same_element("bias dst")]
_PLAIN = [
    Rule(
        "lhs and rhs both hold hif8, or neither does",
        lambda o: (o.lhs.element is hif8) == (o.rhs.element is hif8),
    ),
    Rule(
        "i8×i8 goes to i32, or a pair of f16, bf16, f32, hif8 or fp8 to f32: ptodbg models no other types",
        _is_supported,
        kind="unsupported",
    ),
]
_MX = [element_in("lhs rhs", (*_FLOAT8, *FLOAT4)), element_in("dst", (f32,), at_run=True)]
_CLAUSES = [
    within("m n k", 0, LONGEST_SIDE, at_run=True),
    Rule(
        "lhs, rhs and dst hold floats with sat or nosat",
        lambda o: o.sat_mode and all(o[role].element.is_float for role in ("lhs", "rhs", "dst")),
    ),
    Rule(
        "lhs, rhs and dst hold f32 with tf32_mode",
        lambda o: o.tf32_mode and o.lhs.element is o.rhs.element is o.dst.element is f32,
    ),
]
_WHOLE_GROUPS = Rule("k is a multiple of 64", lambda o: o.k % (2 * MX_GROUP) == 0, at_run=True)
_NOTE = (
    "With m = 1, lhs is one contiguous row unless disable_gemv is given. The rest of dst's 16×16 fractals "
    "becomes undefined. Without sat or nosat, inf and NaN are kept unless the program has cleared CTRL[48]: "
    "upstream's expected values keep NaN, though Ascend C gives saturation as the default. n_dir only "
    "changes the order of the work."
)


def _record_family(name: str, term: str, is_mx: bool) -> None:
    rules = [*_SPACES, *(_MX if is_mx else _PLAIN)]

    def structured(suffix: str, formula: str, *more: Rule) -> Callable[[Body], Body]:
        return instruction(
            f"pto.{name}{suffix}",
            formula,
            traits=[Trait.HOST_ROUNDED],
            pipe=Pipe.M,
            rules=[*rules, *_CLAUSES, *more, *([_WHOLE_GROUPS] if is_mx else [])],
            a2a3=[ONLY_A5],
            aliases={"unit_flag": "unit_flag_mode"},
            ignores=["n_dir"],
            note=_NOTE,
        )

    @structured("", f"dst[m, n] = {term}")
    def _mad(
        core: Core,
        lhs: Pointer,
        rhs: Pointer,
        dst: Out[Pointer],
        m: int,
        n: int,
        k: int,
        *,
        unit_flag_mode: UnitFlag | None = None,
        disable_gemv: bool = False,
        sat_mode: Saturation | None = None,
        tf32_mode: Tf32 | None = None,
    ) -> None:
        options = (bool(unit_flag_mode), disable_gemv, sat_mode, _TF32_ROUNDING.get(tf32_mode))
        Mad(m, n, k, is_mx, False, None, *options).run(core, lhs, rhs, dst)

    @structured("_acc", f"dst[m, n] += {term}")
    def _mad_acc(
        core: Core,
        lhs: Pointer,
        rhs: Pointer,
        dst: InOut[Pointer],
        m: int,
        n: int,
        k: int,
        *,
        unit_flag_mode: UnitFlag | None = None,
        disable_gemv: bool = False,
        sat_mode: Saturation | None = None,
        tf32_mode: Tf32 | None = None,
    ) -> None:
        options = (bool(unit_flag_mode), disable_gemv, sat_mode, _TF32_ROUNDING.get(tf32_mode))
        Mad(m, n, k, is_mx, True, None, *options).run(core, lhs, rhs, dst)

    @structured("_bias", f"dst[m, n] = bias[n] + {term}", *_BIAS)
    def _mad_bias(
        core: Core,
        lhs: Pointer,
        rhs: Pointer,
        dst: Out[Pointer],
        bias: Pointer,
        m: int,
        n: int,
        k: int,
        *,
        unit_flag_mode: UnitFlag | None = None,
        disable_gemv: bool = False,
        sat_mode: Saturation | None = None,
        tf32_mode: Tf32 | None = None,
    ) -> None:
        options = (bool(unit_flag_mode), disable_gemv, sat_mode, _TF32_ROUNDING.get(tf32_mode))
        Mad(m, n, k, is_mx, False, bias, *options).run(core, lhs, rhs, dst)

    def raw(suffix: str, start: str, *more: Rule) -> Callable[[Body], Body]:
        return instruction(
            f"pto.{name}{suffix}",
            f"dst[m, n] = {term} + {start}",
            traits=[Trait.HOST_ROUNDED],
            pipe=Pipe.M,
            rules=[*rules, *more],
            a2a3=[ONLY_A5],
            note="xt holds m, k and n in 12 bits each, unit_flag in bits 55:57, and disable_gemv in bit 61. "
            "CTRL chooses hif8, TF32 and saturation.",
        )

    @raw("_raw", "dst[m, n], unless bit 63 of xt is set")
    def _mad_raw(core: Core, lhs: Pointer, rhs: Pointer, dst: InOut[Pointer], xt: int) -> None:
        _run_raw(core, lhs, rhs, dst, None, xt, is_mx)

    @raw("_bias_raw", "0, bias[n] or dst[m, n], as bits 63 and 62 of xt choose", *_BIAS)
    def _mad_bias_raw(
        core: Core, lhs: Pointer, rhs: Pointer, dst: InOut[Pointer], bias: Pointer, xt: int
    ) -> None:
        _run_raw(core, lhs, rhs, dst, bias, xt, is_mx)


def _run_raw(
    core: Core, lhs: Pointer, rhs: Pointer, dst: Pointer, bias: Pointer | None, xt: int, is_mx: bool
) -> None:
    m, k, n = (bits(xt, lowest, 12) for lowest in (0, 12, 24))
    start = "zero" if bits(xt, 63, 1) else "bias" if bits(xt, 62, 1) else "dst"
    if start == "bias" and bias is None:
        raise Fault(
            "constraint", "bit 62 of xt asks for a bias, and there is none", "Use the _bias_raw form."
        )
    if not is_mx and {lhs.element, rhs.element} <= {f8e4m3, hif8}:
        element = byte_float_in_ctrl(core)
        lhs, rhs = lhs.cast(element), rhs.cast(element)
    flags = (bits(xt, 55, 2) >= 2, bool(bits(xt, 61, 1)))
    mad = Mad(
        m, n, k, is_mx, start == "dst", bias if start == "bias" else None, *flags, tf32=tf32_in_ctrl(core)
    )
    mad.run(core, lhs, rhs, dst)


_record_family("mad", "sum over k of lhs[m, k] * rhs[k, n]", is_mx=False)
_record_family("mad_mx", "sum over k of lhs[m, k] * rhs[k, n], each times its scale for k / 32", is_mx=True)
