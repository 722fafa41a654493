"""From one element type to another. A layout picks the narrow lanes that take part, as `part` does in PTO."""

from __future__ import annotations

from functools import partial
from typing import Literal, TypeAlias, get_args

import numpy as np

from ptodbg.isa.ascendc.reg.calls import ZEROES, ZEROES_OR_MERGES, MergeMode, is_pair, merged, reg
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Governs, Mask, Register, Scalar
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import elementwise, reinterpret
from ptodbg.isa.units.convert import LETTERS, ROUNDINGS, converted, rounded_to_whole, rounding_to
from ptodbg.isa.units.ctrl import (
    OVERRIDES_SAT,
    ctrl_bits,
    keeps_nan,
    saturates,
)
from ptodbg.isa.vector.conversion import (
    FORMS,
    Form,
    cast,
    exp_of_difference,
    width_ratio,
)
from ptodbg.isa.vector.lanes import zeroing
from ptodbg.isa.vector.micro import one_of, same_type
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import (
    FLOATS,
    bf16,
    f8e4m3,
    f8e5m2,
    f8e8m0,
    f16,
    f32,
    hif8,
    i4x2,
    i8,
    i16,
    i32,
    u8,
    u16,
)
from ptodbg.program.traits import Trait

Layout: TypeAlias = Literal["ZERO", "ONE", "TWO", "THREE", "UNKNOWN"]
_LAYOUTS = get_args(Layout)

_FP8 = (f8e4m3, f8e5m2)
_FORMS = {pair: form for pair, form in FORMS.items() if pair[0] is f32 or pair[1] not in _FP8} | {
    **dict.fromkeys([(i4x2, i16), (i4x2, f16), (i4x2, bf16), (hif8, f16)], Form()),
    **dict.fromkeys([(f8e8m0, bf16), (bf16, f8e8m0)], Form()),
    (i16, i4x2): Form(has_sat=True),
    (f16, i4x2): Form("RAFCZ", has_sat=True),
    (f16, bf16): Form("RAFCZ"),
}
_NONE_IS_RINT = {(f32, f16), (f16, i8), (f16, u8), (f16, i4x2), (i16, f16), (i32, f32)}


def _has_its_rounding(o: Operands) -> bool:
    pair = o.src.element, o.dst.element
    if not _FORMS[pair].roundings:
        return True
    if o.round_mode == "CAST_HYBRID":
        return pair[1] is hif8
    if o.round_mode not in ROUNDINGS:
        return o.round_mode == "CAST_NONE" and pair in _NONE_IS_RINT
    letter = LETTERS[ROUNDINGS[o.round_mode]]
    return pair == (f32, f16) if letter == "O" else letter in _FORMS[pair].roundings


def _has_its_layout(o: Operands) -> bool:
    ratio = width_ratio(o.src.element, o.dst.element)
    return ratio == 1 or is_pair(o.src) or is_pair(o.dst) or o.layout in _LAYOUTS[:ratio]


def _can_merge(o: Operands) -> bool:
    return o.layout in ("ZERO", "UNKNOWN") and not (o.src.element.is_packed or o.dst.element.is_packed)


def _converted(
    src: Cells, dst: Cells, mask: Cells, layout: Layout, round_mode: str, sat: bool, keep_nan: bool
) -> Cells:
    to, part = dst.element, _LAYOUTS.index(layout)
    rounding = rounding_to(to, round_mode) or Rounding.NEAREST_EVEN
    if src.shape == dst.shape:
        return zeroing(converted(src, to, rounding, saturate=sat, keep_nan=keep_nan), mask)
    if to is f8e8m0:  # The scale is a bf16's exponent field, as it stands.
        exponents = elementwise(lambda bits: bits >> 7 & 0xFF, reinterpret(src, u16))
        return reinterpret(cast(exponents, mask, u8, part=part), to)
    if src.element is f8e8m0:
        codes = cast(reinterpret(src, u8), mask, u16, part=part)
        return reinterpret(elementwise(lambda code: code << 7 | np.where(code == 0xFF, 0x40, 0), codes), to)
    return cast(src, mask, to, rounding, saturate=sat, keep_nan=keep_nan, part=part)


def _warn_if_sat_mode_may_not_hold(core: Core, asked: Cells, otherwise: Cells) -> None:
    bits = asked.element.unsigned.dtype
    differs = (asked.values.view(bits) != otherwise.values.view(bits)) & ~asked.undefined_array
    if differs.any():
        state = "is set" if ctrl_bits(core, OVERRIDES_SAT, 1) else "starts out set on the chip"
        message = (
            f"lane {differs.argmax()} of the result depends on saturation, and CTRL[60] {state}, "
            "which makes the chip ignore satMode"
        )
        core.report("target-dependent", message, "Call SetCtrlSpr<60, 60>(0) before the vector function.")


@reg(
    "Cast",
    "dst[i] = src[i] as dst's type; of the narrower lanes, only those in layout",
    Rule("the chip converts between the two types", lambda o: (o.src.element, o.dst.element) in _FORMS),
    Rule("layoutMode is ZERO or ONE for widths of 2:1, and up to THREE for 4:1", _has_its_layout),
    Rule("roundMode names a rounding that the conversion has", _has_its_rounding),
    ZEROES_OR_MERGES,
    Rule("MERGING goes with layout ZERO, and no 4-bit type", lambda o: o.mode != "MERGING" or _can_merge(o)),
    aliases={
        "trait_layoutMode": "layout",
        "trait_satMode": "sat_mode",
        "trait_mrgMode": "mode",
        "trait_roundMode": "round_mode",
    },
    note="The mask is for the lanes of src. SAT clamps and turns NaN to 0; NO_SAT wraps integers. With "
    "CTRL[60] set, CTRL[48] and CTRL[59] decide that instead. RegTraitNumTwo converts lane for lane. "
    "CAST_HYBRID is the manual's pseudocode, which rounds even an exact f32 up if its last 14 bits are 0. "
    "The chip starts with CTRL[60] set, but a lone vector function does not show what its caller did, so "
    "satMode holds until InitSocState, with a warning where that matters. As in the library and unlike in "
    "the manual, MERGING runs, and between bf16 and fp8_e8m0_t the exponent is copied, so inf gives NaN. "
    "The library then overwrites src, and ptodbg does not.",
)
def _cast(
    core: Core,
    dst: Register,
    src: Register,
    mask: Governs[Mask],
    *,
    layout: Layout,
    sat_mode: Literal["UNKNOWN", "NO_SAT", "SAT"],
    mode: MergeMode,
    round_mode: str,
) -> Cells:
    to, form = dst.element, _FORMS[src.element, dst.element]
    saturate = saturates(core, to, sat_mode == "SAT") if form.has_sat else to.is_integer
    convert = partial(
        _converted,
        src,
        dst,
        mask,
        layout,
        round_mode if form.roundings else "R",
        keep_nan=keeps_nan(core, to),
    )
    result = convert(saturate)
    is_overridden = sat_mode == ("NO_SAT" if saturate else "SAT")
    if form.has_sat and (is_overridden or ("CTRL" not in core.control and not saturate)):
        _warn_if_sat_mode_may_not_hold(core, result, convert(not saturate))
    return merged(result, mask, mode, dst) if mode == "MERGING" else result


@reg(
    "Truncate",
    "dst[i] = src[i] rounded to a whole number, still a float",
    same_type("dst src"),
    element_in("dst", (*FLOATS, bf16)),
    one_of("round_mode", ["CAST_NONE", "CAST_RINT", "CAST_ROUND", "CAST_FLOOR", "CAST_CEIL", "CAST_TRUNC"]),
    ZEROES,
)
def _truncate(
    core: Core, dst: Register, src: Register, mask: Governs[Mask], *, round_mode: str, mode: MergeMode
) -> Cells:
    return zeroing(rounded_to_whole(src, ROUNDINGS.get(round_mode, Rounding.NEAREST_EVEN)), mask)


_EVEN_OR_ODD = one_of("layout", _LAYOUTS[:2])


@reg(
    "MulsCast",
    "dst[2*i + layout] = src[i] * scalar as f16, ties away from zero",
    element_in("src", [f32]),
    element_in("dst", [f16]),
    _EVEN_OR_ODD,
)
def _muls_cast(
    core: Core, dst: Register, src: Register, scalar: Scalar, mask: Governs[Mask], *, layout: Layout
) -> Cells:
    product = elementwise(np.multiply, src, scalar)
    saturate = saturates(core, f16, False)
    return cast(product, mask, f16, Rounding.NEAREST_AWAY, saturate=saturate, part=_LAYOUTS.index(layout))


@reg(
    "ExpSub",
    "dst[i] = exp(src0[j] - src1[j]) in f32, where j is i, or 2*i + layout for f16",
    same_type("src0 src1"),
    element_in("src0", FLOATS),
    element_in("dst", [f32]),
    _EVEN_OR_ODD,
    ZEROES,
    traits=[Trait.HOST_ROUNDED],
)
def _exp_sub(
    core: Core,
    dst: Register,
    src0: Register,
    src1: Register,
    mask: Governs[Mask],
    *,
    layout: Layout,
    mode: MergeMode,
) -> Cells:
    return exp_of_difference(src0, src1, mask, _LAYOUTS.index(layout))


declare(
    "AscendC::Reg",
    """
struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};
constexpr CastTrait castTrait = {};
template <typename T = DefaultType, typename U = DefaultType, const CastTrait& trait = castTrait,
    typename S, typename V>
void Cast(S& dst, const V& src, MaskReg mask);
template <typename T = DefaultType, RoundMode roundMode = RoundMode::CAST_NONE,
    MaskMergeMode mode = _ZEROING, typename S, typename Src>
void Truncate(S& dst, const Src& src, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, typename R = DefaultType,
    RegLayout layout = RegLayout::ZERO,
          typename S, typename V>
void MulsCast(S& dst, const V& src, float scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, RegLayout layout = RegLayout::ZERO,
          MaskMergeMode mode = _ZEROING, typename S, typename V, typename Src1>
void ExpSub(S& dst, const V& src0, const Src1& src1, MaskReg mask);
""",
)

_ROUND_MODES = {"R": "CAST_RINT", "A": "CAST_ROUND", "F": "CAST_FLOOR", "C": "CAST_CEIL", "Z": "CAST_TRUNC"}
_LIBRARY_TRAITS = {
    "layoutZMrgZ": "ZERO UNKNOWN UNKNOWN",
    "layoutZSatSMrgZ": "ZERO SAT UNKNOWN",
    "layoutZSatSMrgZRndH": "ZERO SAT CAST_HYBRID",
    **{f"layoutZMrgZRnd{r}": f"ZERO UNKNOWN {_ROUND_MODES[r]}" for r in "RAFCZ"},
    **{f"layoutZSatSMrgZRnd{r}": f"ZERO SAT {_ROUND_MODES[r]}" for r in "RA"},
    **{f"LayoutZMrgZRnd{r}SatS": f"ZERO SAT {_ROUND_MODES[r]}" for r in "RA"},
    **{f"LayoutZMrgZRnd{r}SatNS": f"ZERO NO_SAT {_ROUND_MODES[r]}" for r in "RA"},
}
"""The library's own constants, which kernels borrow."""
for _name, _fields in _LIBRARY_TRAITS.items():
    _layout, _sat, _rounding = _fields.split()
    declare(
        "AscendC",
        f"constexpr Reg::CastTrait {_name} = "
        f"{{Reg::RegLayout::{_layout}, Reg::SatMode::{_sat}, Reg::_ZEROING, RoundMode::{_rounding}}};",
    )
