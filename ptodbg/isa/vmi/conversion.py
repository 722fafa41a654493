"""From one element type to another, lane for lane. The lowering picks the even and odd parts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeAlias

from ptodbg.isa.define.operands import Vector
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import reinterpret
from ptodbg.isa.units.convert import converted, converted_on, rounding_to
from ptodbg.isa.vmi.records import SIGNLESS, ZEROING, PMode, meant_element, same_lanes, vmi
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import FLOAT4, Element, bf16, bf16x2, f16, f32, hif8, i8, i16, i32, u8
from ptodbg.program.ops import Op
from ptodbg.program.types import VectorType

Letter: TypeAlias = Literal["R", "A", "F", "C", "Z", "H"]
Saturation: TypeAlias = Literal["SAT", "NOSAT"]

_TO_INTEGER = {(f32, i32), (f32, i16), (f16, i32), (f16, i16), (f16, i8), (f16, u8), (bf16, i32)}
_PACKED = {pair for narrow in FLOAT4 for pair in ((bf16x2, narrow), (narrow, bf16x2))}


def _pair(o: Operands) -> tuple[Element, Element]:
    return meant_element(o.source), meant_element(o.result)


def _exists(source: Element, to: Element) -> bool:
    if source.is_packed or to.is_packed:
        return (source, to) in _PACKED
    if source.is_float == to.is_float:
        return source.size != to.size or (source, to) == (bf16, f16)
    return (source, to) in _TO_INTEGER if source.is_float else source.kind == "int"


def _roundings(source: Element, to: Element) -> str:
    if not source.is_float or (to.is_float and to.size > source.size):
        return ""
    return "RAFCZ" if to.is_integer or to.is_packed or to.size == source.size else "RAHZ"


def _can_overflow(source: Element, to: Element) -> bool:
    if source.is_float != to.is_float:
        return source.is_float and (source, to) != (f16, i32)
    return to.size <= source.size and not to.is_packed


_RULES = (
    same_lanes("source result"),
    Rule(
        "VMI converts between the two types",
        lambda o: _exists(*_pair(o)),
        fix=f"{SIGNLESS} Write si32, not i32, for a signed one.",
    ),
    Rule("rounding is one that the conversion has", lambda o: o.rounding in _roundings(*_pair(o))),
    Rule(
        "saturate is given where the conversion can overflow, and only there",
        lambda o: o.has("saturate") == _can_overflow(*_pair(o)),
    ),
    Rule("saturate is NOSAT from si32 to si8", lambda o: _pair(o) != (i32, i8) or o.saturate == "NOSAT"),
    Rule(
        "rounding is H only to hifloat8, the one type for which hybrid rounding is documented",
        lambda o: o.rounding != "H" or o.result.element is hif8,
        at_run=True,
        kind="unsupported",
        fix='rounding = "A" differs from it by at most one unit in the last place.',
    ),
    ZEROING,
)


def _conversion(name: str, *rules: Rule, keeps_sign: bool = False) -> None:
    @vmi(
        name,
        "result[i] = convert(source[i])",
        *rules,
        *_RULES,
        note=f"{'Signless integers count as signed.' if keeps_sign else SIGNLESS} rounding and saturate are "
        "pto.vcvt's rnd and sat. With none given it rounds as R, or to hifloat8 as A.",
        lowers_to="pto.vcvt",
    )
    def _convert(
        core: Core,
        source: Vector,
        *,
        rounding: Letter | None = None,
        saturate: Saturation | None = None,
        pmode: PMode = "zero",
        op: Op,
        result: VectorType,
    ) -> Cells:
        to = result.element if keeps_sign else meant_element(result)
        if not keeps_sign:
            source = reinterpret(source, meant_element(op.operands[0].type))
        mode = rounding_to(to, rounding or ("A" if to is hif8 else "R"))
        assert mode, "a rule keeps H to hifloat8"
        if saturate:
            lanes = converted_on(core, source, to, mode, saturate=saturate == "SAT")
        else:
            lanes = converted(source, to, mode, saturate=source.element.is_float and to.is_integer)
        return reinterpret(lanes, result.element)


_OLDER: dict[str, tuple[str, Callable[[Element, Element], bool]]] = {
    "extf": ("floats to wider floats", lambda a, b: a.is_float and b.is_float and a.size < b.size),
    "truncf": ("floats to floats no wider", lambda a, b: a.is_float and b.is_float and a.size >= b.size),
    "fptosi": ("floats to signed integers", lambda a, b: (a.kind, b.kind) == ("float", "int")),
    "fptoui": ("floats to unsigned integers", lambda a, b: (a.kind, b.kind) == ("float", "uint")),
    "sitofp": ("si32 to f32", lambda a, b: (a, b) == (i32, f32)),
    "extsi": ("signed integers to wider ones", lambda a, b: a.kind == b.kind == "int" and a.size < b.size),
    "extui": ("unsigned integers to wider ones", lambda a, b: a.kind == b.kind == "uint" and a.size < b.size),
    "trunci": ("integers to narrower ones", lambda a, b: a.is_integer and b.is_integer and a.size > b.size),
}


def _older(name: str, what: str, takes: Callable[[Element, Element], bool]) -> None:
    _conversion(name, Rule(f"it converts {what}", lambda o: takes(*_pair(o))), keeps_sign=name == "trunci")


_conversion("vcvt")
for _name, (_what, _takes) in _OLDER.items():
    _older(_name, _what, _takes)

_SAME_BITS = Rule(
    "source and result have as many bits",
    lambda o: o.source.lanes * o.source.element.size == o.result.lanes * o.result.element.size,
)


@vmi("vinterpret_cast", "result = the bytes of source", _SAME_BITS)
@vmi("bitcast", "result = the bytes of source", _SAME_BITS)
def _bitcast(core: Core, source: Vector, *, result: VectorType) -> Cells:
    return reinterpret(source, result.element)
