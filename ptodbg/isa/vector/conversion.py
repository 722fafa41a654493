"""From one element type to another.

Where the widths differ, each wide lane lies over two or four narrow ones, and `part` says which of those
takes part. The mask is always for the source's lanes.
"""

from __future__ import annotations

from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from ptodbg.isa.define.operands import Governs, Mask, Register, Scalar
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import elementwise, masked, reinterpret
from ptodbg.isa.units import maths
from ptodbg.isa.units.convert import ROUNDINGS, converted, rounded_to_whole, rounding_to
from ptodbg.isa.units.ctrl import (
    keeps_nan,
    saturates,
)
from ptodbg.isa.vector.lanes import active_lanes, spread, zeroing
from ptodbg.isa.vector.micro import governs, micro, same_type, scalar_for
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import (
    FLOAT4,
    FLOAT8,
    FLOATS,
    Element,
    bf16,
    f8e4m3,
    f8e5m2,
    f16,
    f32,
    hif8,
    i8,
    i16,
    i32,
    i64,
    u8,
    u16,
    u32,
)
from ptodbg.program.findings import Fault
from ptodbg.program.traits import Trait
from ptodbg.program.types import RegisterType

_SATURATES = {"SAT": True, "RS_ENABLE": True, "NOSAT": False, "RS_DISABLE": False}
_PARTS = {1: (), 2: ("EVEN", "ODD"), 4: ("P0", "P1", "P2", "P3")}


def cast(
    source: Cells,
    mask: Cells,
    to: Element,
    rounding: Rounding = Rounding.NEAREST_EVEN,
    *,
    saturate: bool = False,
    keep_nan: bool = False,
    part: int = 0,
) -> Cells:
    convert = partial(converted, to=to, rounding=rounding, saturate=saturate, keep_nan=keep_nan)
    active, ratio = active_lanes(mask, source.element.size), width_ratio(source.element, to)
    if to.size > source.element.size:
        result, active = convert(source[part::ratio]), active[part::ratio]
        if source.element.is_packed:
            active = active.moved(lambda lanes: lanes.repeat(2))
    else:
        result = spread(convert(source), ratio, part)
        active = spread(active[::2] if to.is_packed else active, ratio, part)
    return masked(result, active, "zeroed")


def width_ratio(one: Element, other: Element) -> int:
    narrow, wide = sorted(4 if element.is_packed else element.bits for element in (one, other))
    return wide // narrow


def exp_of_difference(input: Cells, maximum: Cells, mask: Cells, part: int = 0) -> Cells:
    """In f32. Of f16 lanes it takes the even or the odd ones."""
    lanes = slice(part, None, 2) if input.element is f16 else slice(None)
    powers = exp_below(input[lanes], maximum[lanes])
    return masked(powers, active_lanes(mask, input.element.size)[lanes], "zeroed")


def exp_below(input: Cells, maximum: Cells) -> Cells:
    return elementwise(lambda a, b: maths.exp(a - b), input, maximum, to=f32)


class Form(NamedTuple):
    roundings: str = ""
    """The letters that `rnd` may be. With none, the conversion is exact and takes no `rnd`."""
    has_sat: bool = False


_EVERY_ROUNDING = "RAFCZOH"
_EXACT, _CLAMPED = Form(), Form(has_sat=True)
_ROUNDED, _ROUNDED_AND_CLAMPED = Form(_EVERY_ROUNDING), Form(_EVERY_ROUNDING, True)
FORMS = {
    (source, to): form
    for sources, targets, form in (
        ((f32,), (f16, bf16, i16, i32, i64), _ROUNDED_AND_CLAMPED),
        ((f16,), (i8, u8, i16), _ROUNDED_AND_CLAMPED),
        ((bf16,), (f16, i32), _ROUNDED_AND_CLAMPED),
        ((f32,), (f8e4m3, f8e5m2), Form("RAZH", True)),
        ((f16, bf16), (f8e4m3, f8e5m2), Form("RAFCZ", True)),
        ((f16, f32), (hif8,), Form("AH", True)),
        ((bf16,), FLOAT4, Form("RAFCZ")),
        ((f16,), (i32,), _ROUNDED),
        ((i16,), (f16,), _ROUNDED),
        ((i32, i64), (f32,), _ROUNDED),
        ((i16, u16), (u8,), _CLAMPED),
        ((i32, u32), (u8, i16, u16), _CLAMPED),
        ((i64,), (i32,), _CLAMPED),
        ((f16, bf16, *FLOAT8), (f32,), _EXACT),
        (FLOAT4, (bf16,), _EXACT),
        ((i8,), (f16, i16, i32), _EXACT),
        ((u8,), (f16, u16, u32), _EXACT),
        ((i16,), (f32, i32, u32), _EXACT),
        ((u16,), (u32,), _EXACT),
        ((i32,), (i64,), _EXACT),
    )
    for source in sources
    for to in targets
}


def _short(token: str) -> str:
    return token.removeprefix("ROUND_").removeprefix("PART_")


def _token_in(role: str, tokens: tuple[str, ...]) -> Rule:
    return each(role, f"is {' or '.join(tokens)}", lambda token: _short(token) in tokens)


def _form(o: Operands) -> Form:
    return FORMS[o.input.element, o.result.element]


def _parts(o: Operands) -> tuple[str, ...]:
    return _PARTS[width_ratio(o.input.element, o.result.element)]


def _given_among(o: Operands, role: str, tokens: tuple[str, ...]) -> bool:
    return _short(o[role]) in tokens if o.has(role) else not tokens


@micro(
    "vcvt",
    "result[i] = input[i] as result's type; of the narrower lanes, only those in part",
    Rule("the chip converts between the two types", lambda o: (o.input.element, o.result.element) in FORMS),
    governs("input"),
    Rule(
        "rnd names a rounding that the conversion has, and is left out of an exact one",
        lambda o: _given_among(o, "rnd", tuple(_form(o).roundings)),
    ),
    Rule(
        "sat is SAT or NOSAT where the conversion can saturate, and is left out elsewhere",
        lambda o: _given_among(o, "sat", tuple(_SATURATES) if _form(o).has_sat else ()),
    ),
    Rule(
        "part is EVEN or ODD for widths of 2:1, P0 to P3 for 4:1, and left out for equal ones",
        lambda o: _given_among(o, "part", _parts(o)),
    ),
    Rule(
        "rnd is H only to hifloat8, the one type for which hybrid rounding is documented",
        lambda o: _short(o.rnd) != "H" or o.result.element is hif8,
        kind="unsupported",
        fix='rnd = "A" differs from it by at most one unit in the last place.',
    ),
    Rule(
        "rnd is O only from f32 to f16, the one conversion that the chip rounds to odd",
        lambda o: _short(o.rnd) != "O" or (o.input.element, o.result.element) == (f32, f16),
        at_run=True,
        severity="warning",
        fix="Use another rounding. ptodbg rounds to odd as written.",
    ),
    aliases={"round_mode": "rnd"},
    note="rnd is R (nearest, ties to even), A (nearest, ties away), F (floor), C (ceiling), Z (toward zero), "
    "O (to odd) or H (hybrid). SAT clamps and turns NaN to 0; NOSAT wraps integers, but gives ±inf the "
    "limit. With CTRL[60] set, CTRL[48] and CTRL[59] decide that instead. Narrow lanes outside part are 0.",
)
def _vcvt(
    core: Core,
    input: Register,
    mask: Governs[Mask],
    *,
    rnd: str | None = None,
    sat: str | None = None,
    part: str | None = None,
    result: RegisterType,
) -> Cells:
    to = result.element
    rounding = rounding_to(to, _short(rnd or "R"))
    if rounding is None:
        raise Fault("unsupported", f"ptodbg does not model rnd = {rnd}", "R, A, F, C, Z and O are modelled.")
    saturate = saturates(core, to, _SATURATES[sat]) if sat else to.is_integer
    index = _PARTS[width_ratio(input.element, to)].index(_short(part)) if part else 0
    keep_nan = keeps_nan(core, to)
    return cast(input, mask, to, rounding, saturate=saturate, keep_nan=keep_nan, part=index)


@micro(
    "vtrc",
    "result[i] = input[i] rounded to a whole number, still a float",
    same_type("input result"),
    element_in("input", (*FLOATS, bf16)),
    governs("input"),
    _token_in("round_mode", tuple("RAFCZ")),
)
def _vtrc(
    core: Core, input: Register, mask: Governs[Mask], round_mode: str, *, result: RegisterType
) -> Cells:
    return zeroing(rounded_to_whole(input, ROUNDINGS[round_mode]), mask)


@micro(
    "vmulscvt",
    "result[2*i + part] = input[i] * scalar as f16, ties away from zero",
    element_in("input", (f32,)),
    element_in("result", (f16,)),
    scalar_for("input"),
    governs("input"),
    _token_in("rnd", ("A",)),
    _token_in("part", _PARTS[2]),
)
def _vmulscvt(
    core: Core,
    input: Register,
    scalar: Scalar,
    mask: Governs[Mask],
    rnd: str,
    part: str,
    *,
    result: RegisterType,
) -> Cells:
    product = elementwise(np.multiply, input, scalar)
    saturate = saturates(core, f16, False)
    return cast(product, mask, f16, ROUNDINGS[rnd], saturate=saturate, part=_PARTS[2].index(_short(part)))


@micro(
    "vexpdif",
    "result[i] = exp(input[j] - max[j]) in f32, where j is i, or 2*i + part for f16",
    same_type("input max"),
    element_in("input", FLOATS),
    element_in("result", (f32,)),
    governs("input"),
    traits=[Trait.HOST_ROUNDED],
)
def _vexpdif(
    core: Core,
    input: Register,
    max: Register,
    mask: Governs[Mask],
    part: Literal["EVEN", "ODD"],
    *,
    result: RegisterType,
) -> Cells:
    return exp_of_difference(input, max, mask, _PARTS[2].index(part))


@micro("vbitcast", "result = the bytes of input")
def _vbitcast(core: Core, input: Register, *, result: RegisterType) -> Cells:
    return reinterpret(input, result.element)
