"""Cast and Truncate, and the casts that each target has."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.memory_vector.calls import counted, declare_forms, repeated
from ptodbg.isa.ascendc.memory_vector.sweeps import Sweep
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.tensors import NUMBERS
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import ONLY_ON_A5, each, element_in
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import elementwise
from ptodbg.isa.units.convert import ROUNDINGS, converted, converted_on, rounded_to_whole, rounding_to
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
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
    f64,
    hif8,
    i4x2,
    i8,
    i16,
    i32,
    i64,
    u8,
    u16,
    u32,
)
from ptodbg.program.findings import Fault, either

_DEQ_SCALE = "DEQSCALE"
_MODELLED = (*NUMBERS, *FLOAT8, *FLOAT4, i4x2, f64)
_ROUNDED = ("RINT", "FLOOR", "CEIL", "ROUND", "TRUNC")
CASTS: dict[tuple[Element, Element], Sequence[str]] = {
    **dict.fromkeys(
        [(i8, f16), (u8, f16), (i16, f32), (f16, f32), (bf16, f32), (i32, i16), (i32, i64), (i64, i32)],
        ("NONE",),
    ),
    **dict.fromkeys([(f16, i16), (f16, i32), (bf16, i32), (i64, f32)], _ROUNDED),
    **dict.fromkeys([(f32, to) for to in (i16, i32, i64, bf16, f32)], _ROUNDED),
    **dict.fromkeys([(i16, f16), (i32, f32), (f16, i8), (f16, u8)], (*_ROUNDED, "NONE")),
    **dict.fromkeys([(f32, f16), (i32, f16)], (*_ROUNDED, "ODD", "NONE")),
}
"""From and to, with the modes. For any other, the library does nothing."""
CASTS_OF_A2A3 = {**CASTS, (i4x2, f16): ("NONE",), (f16, i4x2): (*_ROUNDED, "NONE")}
_CASTS_OF_A5 = {
    **CASTS_OF_A2A3,
    **dict.fromkeys([(bf16, to) for to in FLOAT4], _ROUNDED),
    **dict.fromkeys([(i64, f64), (f64, bf16), (f64, f32)], _ROUNDED),
    **dict.fromkeys([(f64, i32), (f64, i64)], ("TRUNC",)),
    **dict.fromkeys([(f32, f8e4m3), (f32, f8e5m2)], ("RINT",)),
    **dict.fromkeys([(f32, hif8), (f16, hif8)], ("ROUND", "HYBRID")),
    (i32, f16): (*CASTS[i32, f16], "HYBRID"),
    **dict.fromkeys([(f16, bf16), (bf16, f16)], _ROUNDED),
    **{
        (source, to): ("NONE",)
        for source, results in {
            **dict.fromkeys(FLOAT4, (bf16,)),
            **dict.fromkeys((f8e4m3, f8e5m2), (f32,)),
            hif8: FLOATS,
            i4x2: (i16, bf16),
            i8: (i16, i32),
            u8: (u16, u32),
            i16: (i4x2, u8, i32, u32),
            u16: (u8, u32),
            i32: (u8, u16),
            u32: (u8, i16, u16),
        }.items()
        for to in results
    },
}


def _cast_rules(casts: Mapping[tuple[Element, Element], Sequence[str]]) -> list[Rule]:
    def is_absent(o: Operands) -> bool:
        return (o.src.element, o.dst.element) not in casts and {o.src.element, o.dst.element} <= {*_MODELLED}

    def takes(pairs: Collection[tuple[Element, Element]], modes: Sequence[str]) -> Rule:
        listed = either([f"{source}→{to}" for source, to in pairs])
        return Rule(
            f"a cast {listed} has the round_mode {either([f'CAST_{mode}' for mode in modes])}",
            lambda o: (
                (o.src.element, o.dst.element) not in pairs or o.round_mode.removeprefix("CAST_") in modes
            ),
        )

    fix = "Cast in two steps, through half or float. `help Cast` lists the casts."
    return [
        Rule("the chip has a cast from src's type to dst's", lambda o: not is_absent(o), fix=fix),
        *(
            takes([pair for pair in casts if casts[pair] == modes], modes)
            for modes in dict.fromkeys(casts.values())
        ),
    ]


def _deq_scale(core: Core) -> Cells:
    scale = core.state.get(_DEQ_SCALE)
    if isinstance(scale, Cells):
        return scale
    core.assume("A cast from i32 to f16 scales by 1.", "Call SetDeqScale with a half first.")
    return Cells.of(1, f16)


def dequantized(core: Core, cells: Cells) -> Cells:
    """i32 to f16."""
    scaled = elementwise(np.multiply, converted(cells, f32), _deq_scale(core))
    return converted_on(core, scaled, f16, saturate=True)


@instruction("SetDeqScale", "later casts from i32 to f16 multiply by scale")
def _set_deq_scale(core: Core, scale: Scalar) -> None:
    core.state[_DEQ_SCALE] = scale


_CAST = "dst[i] = src[i], rounded as round_mode says and saturated, unless CTRL says otherwise"
_CAST_RULES = (
    each(
        "round_mode",
        "is one that the manual describes",
        lambda mode: mode in (*ROUNDINGS, "CAST_NONE", "CAST_HYBRID"),
        kind="unsupported",
    ),
    element_in("dst src", _MODELLED, kind="unsupported"),
)
_CAST_DETAILS: dict[str, Any] = {
    "a2a3": _cast_rules(CASTS_OF_A2A3),
    "a5": _cast_rules(_CASTS_OF_A5),
    "note": "From i32 to f16 it multiplies by what SetDeqScale gave, and rounds to the nearest in any mode.",
}


@repeated("Cast", _CAST, "dst src", *_CAST_RULES, **_CAST_DETAILS)
@counted("Cast", _CAST, *_CAST_RULES, **_CAST_DETAILS)
def _cast(sweep: Sweep, dst: Out[Pointer], src: Pointer, round_mode: str) -> None:
    core, to = sweep.core, dst.element
    rounding = rounding_to(to, round_mode) or Rounding.NEAREST_EVEN
    if to.is_packed or src.element.is_packed:
        _require_pairs(sweep)

    def cast(source: Cells) -> Cells:
        if to is src.element:
            return rounded_to_whole(source, rounding)
        if (src.element, to) == (i32, f16):
            return dequantized(core, source)
        return converted_on(core, source, to, rounding, saturate=True)

    sweep.map(cast, dst, src=src)


def _require_pairs(sweep: Sweep) -> None:
    if not np.array_equal(sweep.active[..., ::2], sweep.active[..., 1::2]):
        message = "4-bit elements are cast two to a byte, but the count or the mask splits a byte"
        raise Fault("constraint", message, "Make the count even, and the mask's bits equal in pairs.")


@counted(
    "Truncate",
    "dst[i] = src[i], rounded to a whole number as round_mode says",
    each(
        "round_mode", f"is {either([f'CAST_{mode}' for mode in _ROUNDED])}", lambda mode: mode[5:] in _ROUNDED
    ),
    element_in("dst", (*FLOATS, bf16)),
    a2a3=[ONLY_ON_A5],
)
def _truncate(sweep: Sweep, dst: Out[Pointer], src: Pointer, round_mode: str) -> None:
    sweep.map(lambda source: rounded_to_whole(source, ROUNDINGS[round_mode]), dst, src=src)


declare_forms("Cast", "dst, src:U, RoundMode roundMode", "Unary", "T U")
declare_call("Truncate", "typename T, RoundMode roundMode", "dst, src, uint32_t count")
declare_call("SetDeqScale", "", "half scale")
