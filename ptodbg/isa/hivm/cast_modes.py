"""The casts that HIVM's verifier accepts on each target, with their rounding modes."""

from __future__ import annotations

from collections.abc import Sequence

from ptodbg.machine.targets import A2A3, A5, Target
from ptodbg.numerics.elements import (
    Element,
    bf16,
    f8e4m3,
    f8e5m2,
    f16,
    f32,
    i1,
    i4,
    i8,
    i16,
    i32,
    i64,
    u8,
    u16,
    u32,
    u64,
)

_Casts = Sequence[tuple[Sequence[Element], Sequence[Element], str]]
_USUAL, _WRAPPING = "rint round floor ceil trunc", "truncwithoverflow"

_EVERYWHERE: _Casts = (
    ((f32,), (f32, f16, bf16, i8, i16, i32, i64), _USUAL),
    ((f32,), (f16,), "odd"),
    ((f16,), (i4, i8, u8, i16, i32), _USUAL),
    ((f16,), (f32,), "rint round floor trunc"),
    ((f16,), (f16,), "floor ceil"),
    ((bf16,), (i32,), _USUAL),
    ((bf16,), (f32,), "rint round"),
    ((bf16,), (bf16,), "floor ceil"),
    ((i1,), (i8, i16, u16, i32, u32), "rint"),
    ((i1,), (f16, bf16, f32), "rint trunc"),
    ((i8, i16, i32), (i1,), "rint"),
    ((i8,), (i16, i32), "rint"),
    ((i8,), (f16,), "rint trunc"),
    ((i4, u8), (f16,), "rint"),
    ((i4,), (i8,), "rint"),
    ((i16,), (f16,), _USUAL),
    ((i16,), (f32,), "rint trunc"),
    ((i16,), (i32,), "rint"),
    ((i16, i32), (i8,), _WRAPPING),
    ((i32, i64), (f32,), _USUAL),
    ((i32,), (i16,), f"rint {_WRAPPING}"),
    ((i32,), (i64,), "rint"),
    ((i64,), (i32,), f"rint {_WRAPPING}"),
)
_ONLY_ON_A5: _Casts = (
    ((f32,), (i16, i32), _WRAPPING),
    ((f32,), (f8e4m3, f8e5m2), "rint"),
    ((f8e4m3, f8e5m2, u32), (f32,), "rint"),
    ((f16, bf16, f32, i64), (i1,), "rint"),
    ((f32,), (i1,), "trunc"),
    ((i1,), (i64,), "rint"),
    ((i8, u32), (bf16,), "rint"),
    ((i8,), (f32,), "trunc"),
    ((i8,), (i16, f16), "round"),
    ((u8,), (u16, u32), "rint"),
    ((i16, i32), (i8,), "trunc"),
    ((u16,), (u8,), _WRAPPING),
    ((i32,), (i16,), "trunc"),
    ((i32,), (i64,), "round"),
    ((u32,), (u64,), "rint"),
    ((i64,), (i8, i16), "rint"),
    ((i64,), (f16,), "trunc"),
)
_CASTS = {A2A3.name: _EVERYWHERE, A5.name: (*_EVERYWHERE, *_ONLY_ON_A5)}


def has_cast(target: Target, source: Element, to: Element, mode: str) -> bool:
    casts = _CASTS[target.name]
    return any(
        source in sources and to in results and mode in modes.split() for sources, results, modes in casts
    )
