"""Cast on whole tensors, and the casts that each target has."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from ptodbg.isa.ascendc.memory_vector.calls import NUMBERS, call
from ptodbg.isa.ascendc.tensors import load, store
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.units.convert import ROUNDINGS, converted_on, rounded_to_whole
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3
from ptodbg.machine.values import Pointer
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import (
    Element,
    bf16,
    f16,
    f32,
    i8,
    i16,
    i32,
    i64,
    u8,
    u16,
    u32,
)
from ptodbg.program.findings import either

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
_CASTS_OF_A5 = {
    **CASTS,
    **dict.fromkeys([(f16, bf16), (bf16, f16)], _ROUNDED),
    **{
        (source, to): ("NONE",)
        for source, results in {
            i8: (i16, i32),
            u8: (u16, u32),
            i16: (u8, i32, u32),
            u16: (u8, u32),
            i32: (u8, u16),
            u32: (u8, i16, u16),
        }.items()
        for to in results
    },
}


def _cast_rules(casts: Mapping[tuple[Element, Element], Sequence[str]]) -> list[Rule]:
    def is_absent(o: Operands) -> bool:
        return (o.src.element, o.dst.element) not in casts and {o.src.element, o.dst.element} <= {*NUMBERS}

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


@call(
    "Cast",
    "dst[i] = src[i], rounded as round_mode says and saturated, unless CTRL says otherwise",
    each(
        "round_mode",
        "is not one of the hybrid modes",
        lambda mode: mode in (*ROUNDINGS, "CAST_NONE"),
        kind="unsupported",
    ),
    element_in("dst src", NUMBERS, kind="unsupported"),
    Rule(
        "one of dst and src holds floats",
        lambda o: o.dst.element.is_float or o.src.element.is_float,
        kind="unsupported",
    ),
    a2a3=_cast_rules(CASTS),
    a5=_cast_rules(_CASTS_OF_A5),
)
def _cast(core: Core, dst: Out[Pointer], src: Pointer, round_mode: str, count: int) -> None:
    source, to = load(core, src, count), dst.element
    rounding = ROUNDINGS.get(round_mode, Rounding.NEAREST_EVEN)
    if (src.element, to) == (i32, f16) and core.target is A2A3:
        core.assume("Cast from i32 to f16 scales by 1.", "On a2a3 it scales by what SetDeqScale last gave.")
    if to is src.element:
        result = rounded_to_whole(source, rounding)
    else:
        result = converted_on(core, source, to, rounding, saturate=True)
    store(core, dst, count, result)


declare(
    "AscendC",
    """
template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode, uint32_t count);
""",
)
