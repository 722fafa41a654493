"""Mmad and MmadMx, and the modes of the cube."""

from __future__ import annotations

from collections.abc import Callable

from ptodbg.isa.ascendc.cube.calls import check_reach, declare_params, is_left_out, require_in
from ptodbg.isa.ascendc.modes import start_ctrl
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import InOut
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import ONLY_ON_A2A3, ONLY_ON_A5, each, element_in, same_element, within
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.units.addresses import pointer_at
from ptodbg.isa.units.ctrl import HIF8_BIT, TF32_AWAY_BIT, TF32_BIT, set_ctrl_bits
from ptodbg.isa.units.cube.addressing import FRACTAL_ROWS, aligned
from ptodbg.isa.units.cube.mad import Mad
from ptodbg.isa.units.matmul import LONGEST_SIDE, MX_GROUP, byte_float_in_ctrl, tf32_in_ctrl
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOAT4, bf16, f8e4m3, f8e5m2, f16, f32, hif8, i4x2, i8, i32
from ptodbg.program.traits import Trait
from ptodbg.program.types import Space

_FLOAT8 = (f8e4m3, f8e5m2)
_BIAS_ALIGNMENT = 64
_ROW_MAJOR_BIT = 51

_FIELDS = declare_params(
    "MmadParams",
    """uint16_t m = 0, n = 0, k = 0; bool isBias = false; int32_t fmOffset = 0;
    bool enSsparse = false, enWinogradA = false, enWinogradB = false; uint8_t unitFlag = 0;
    bool kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true, disableGemv = false;""",
    "m n k isBias fmOffset enSsparse enWinogradA enWinogradB",
    "m n k unitFlag cmatrixSource cmatrixInitVal",
)
_FOR_OLDER_CHIPS = ["params_fmOffset", "params_enSsparse", "params_enWinogradA", "params_enWinogradB"]

UNIT_FLAG = each("unit_flag", "is 0, 2 or 3", lambda flag: flag in (0, 2, 3), at_run=True)
UNIT_FLAG_NOTE = "With a unit_flag, Mmad and Fixpipe are taken to wait for each other, whatever its value."


def _types(text: str, holds: Callable[[Operands], object]) -> Rule:
    return Rule(
        f"fm × filter → dst is i8 → i32; f16, bf16 or f32 → f32; or {text}",
        lambda o: _is_common(o) or holds(o),
    )


def _is_common(o: Operands) -> bool:
    allowed = (i8,) if o.dst.element is i32 else (f16, bf16, f32) if o.dst.element is f32 else ()
    return o.fm.element is o.filter.element and o.fm.element in allowed


def _is_small_float(o: Operands) -> bool:
    operands = {o.fm.element, o.filter.element}
    return o.dst.element is f32 and any(operands <= set(family) for family in (_FLOAT8, FLOAT4, [hif8]))


def _record(name: str, term: str, a2a3: list[Rule], a5: list[Rule]) -> None:
    is_mx, is_sparse = name == "MmadMx", name == "MmadWithSparse"

    @instruction(
        name,
        f"dst[m, n] = {term} + 0 with cmatrix_init_val, else bias[n] or dst[m, n]",
        traits=[Trait.HOST_ROUNDED],
        pipe=Pipe.M,
        rules=[
            within("m n k", 0, LONGEST_SIDE, at_run=True),
            same_element("bias dst"),
            UNIT_FLAG,
            Rule(
                "k is even for 4-bit elements: ptodbg models no half byte",
                lambda o: not o.fm.element.is_packed or o.k % 2 == 0,
                kind="unsupported",
            ),
        ],
        a2a3=a2a3,
        a5=[
            *a5,
            Rule(
                "k_direction_align is false, as only a2a3 has it",
                lambda o: not o.k_direction_align,
                kind="target-dependent",
            ),
        ],
        aliases=_FIELDS,
        ignores=_FOR_OLDER_CHIPS,
        note="fm is ZZ on a2a3 and NZ on a5, and with m = 1 one contiguous row, but for disable_gemv. "
        "The rest of dst's 16×16 fractals becomes undefined. cmatrix_source without a bias takes the bias "
        f"table from its start. {UNIT_FLAG_NOTE}",
    )
    def _mmad(
        core: Core,
        dst: InOut[Pointer],
        fm: Pointer,
        filter: Pointer,
        m: int,
        n: int,
        k: int,
        is_bias: bool,
        unit_flag: int,
        k_direction_align: bool,
        cmatrix_source: bool,
        cmatrix_init_val: bool,
        disable_gemv: bool,
        bias: Pointer | None = None,
    ) -> None:
        for role, tensor, space in (
            ("dst", dst, Space.L0C),
            ("fm", fm, Space.L0A),
            ("filter", filter, Space.L0B),
        ):
            require_in(core, role, tensor, space)
        if is_left_out(core):
            return
        is_a2a3 = core.target is A2A3
        starts_at_zero = cmatrix_init_val and not (is_bias and not (is_a2a3 and bias))
        if bias:
            require_in(core, "bias", bias, Space.BIAS, Space.L0C)
            if starts_at_zero:
                message = "with cmatrixInitVal the result starts from 0, so the bias is not added"
                core.report("constraint", message, "Set cmatrixInitVal to false.", "warning")
        else:
            dst, bias = _with_bias_address(core, dst)
            bias = bias if cmatrix_source else None
        table = aligned(core, bias, _BIAS_ALIGNMENT) if bias and bias.space is Space.BIAS else None
        if not is_mx and fm.element is filter.element is f8e4m3:
            fm, filter = (each.cast(byte_float_in_ctrl(core)) for each in (fm, filter))
        mad = Mad(
            m,
            n,
            k,
            is_mx=is_mx or fm.element in FLOAT4,
            accumulates=not starts_at_zero and table is None,
            bias=None if starts_at_zero else table,
            unit_flag=bool(unit_flag),
            disable_gemv=disable_gemv or is_sparse,
            tf32=tf32_in_ctrl(core),
            aligns_k=k_direction_align,
            is_sparse=is_sparse,
        )
        mad.run(core, fm, filter, aligned(core, dst, FRACTAL_ROWS * FRACTAL_ROWS * dst.element.size))
        check_reach(core, dst, is_write=True)


def _with_bias_address(core: Core, dst: Pointer) -> tuple[Pointer, Pointer]:
    """The instruction keeps the bias table's address in the upper half of dst's."""
    upper, lower = divmod(dst.offset, 1 << 32)
    table = pointer_at(core, upper, Space.BIAS, dst.element)
    return pointer_at(core, lower, Space.L0C, dst.element) if upper else dst, table


_record(
    "Mmad",
    "sum over k of fm[m, k] * filter[k, n]",
    a2a3=[
        _types("int4 → i32", lambda o: o.fm.element is o.filter.element is i4x2 and o.dst.element is i32),
        Rule("disable_gemv is false, since it came with a5", lambda o: not o.disable_gemv),
    ],
    a5=[_types("fp8, fp4 or hif8 → f32", _is_small_float)],
)
_record(
    "MmadMx",
    "sum over k of fm[m, k] * filter[k, n], each times its scale for k / 32,",
    a2a3=[ONLY_ON_A5],
    a5=[
        element_in("fm filter", (*_FLOAT8, *FLOAT4)),
        Rule("fm and filter both hold fp8 or both fp4, and dst f32", _is_small_float),
        Rule("k is a multiple of 64", lambda o: o.k % (2 * MX_GROUP) == 0, at_run=True),
    ],
)
_record(
    "MmadWithSparse",
    "sum over k of fm[m, k] * filter[k, n], of which L0B holds two in every four,",
    a2a3=[
        element_in("fm filter", [i8]),
        element_in("dst", [i32]),
        Rule("k is a multiple of 64: ptodbg models no other", lambda o: o.k % 64 == 0, kind="unsupported"),
    ],
    a5=[ONLY_ON_A2A3],
)


def _mode(name: str, bit: int, meaning: str) -> None:
    @instruction(name, f"CTRL[{bit}] = is_on: {meaning}")
    def _set(core: Core, is_on: bool) -> None:
        start_ctrl(core)
        set_ctrl_bits(core, int(is_on), bit, 1)


_mode("SetHF32Mode", TF32_BIT, "Mmad rounds f32 operands to 12 bits on a2a3, and to 11 on a5")
_mode("SetHF32TransMode", TF32_AWAY_BIT, "HF32 rounds a tie away from zero, and not to even")
_mode("SetMMLayoutTransform", _ROW_MAJOR_BIT, "Mmad works along N first, which changes no value")
_mode("SetHiF8Mode", HIF8_BIT, "Mmad reads E4M3 operands as hifloat8")

declare(
    "AscendC",
    "".join(
        f"""
template <typename T, typename U, typename S> void {name}(const LocalTensor<T>& dst,
    const LocalTensor<U>& fm, const LocalTensor<S>& filter, const MmadParams& params);
template <typename T, typename U, typename S, typename V> void {name}(
    const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
    const LocalTensor<V>& bias, const MmadParams& params);
template <typename T, typename U, typename S>
void _{name}(T* dst, U* fm, S* filter, const MmadParams& params);
template <typename T, typename U, typename S, typename V>
void _{name}(T* dst, U* fm, S* filter, V* bias, const MmadParams& params);
"""
        for name in ("Mmad", "MmadMx", "MmadWithSparse")
    )
    + """
enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };
void SetHF32Mode(bool isOn);
void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
void SetHF32TransMode(bool isOn);
void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }
void SetMMLayoutTransform(bool isOn);
void SetMMRowMajor() { SetMMLayoutTransform(true); }
void SetMMColumnMajor() { SetMMLayoutTransform(false); }
void _SetHiF8Mode(bool isOn);
""",
)
