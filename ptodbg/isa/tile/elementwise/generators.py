"""Tiles made from a few scalars: a sequence, a triangle, random bits."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ptodbg.isa.define.hazards import Clobbers, ResetsMask
from ptodbg.isa.define.operands import Out, Scalar, Scratch
from ptodbg.isa.define.records import Body, instruction
from ptodbg.isa.define.rules import ONLY_ON_A5, each, element_in, located, row_major, same_element
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import concatenate, elementwise
from ptodbg.isa.tile.lines import UP_TO_32_BITS, plain, sized, unless_elided
from ptodbg.isa.tile.pointwise import (
    NUMBERS,
    deliver_counted,
    first_bytes,
    tmp_apart,
)
from ptodbg.isa.units.convert import cast_as_in_c
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, Pipe, lanes_of
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import INT16, INT32, INT64, Array, Element, f32, i32, u32
from ptodbg.numerics.integers import ceil_div
from ptodbg.numerics.philox import philox
from ptodbg.program.types import Space, TileType

_SEQUENCE_ELEMENTS = (*INT16, *INT32)


def _sequence_scratch(element: Element) -> int:
    return 768 if element.size == 4 else 1792


def _sequence_pipe(o: Operands) -> Pipe:
    """V with a tmp, else S"""
    return Pipe.V if o.has("tmp") else Pipe.S


@instruction(
    "pto.tci",
    "dst[0, j] = start + j, or start - j if descending",
    pipe=_sequence_pipe,
    rules=[
        element_in("dst", _SEQUENCE_ELEMENTS, verifier_only=True),
        Rule("dst's elements have 16 or 32 bits", lambda o: o.dst.element.size in (2, 4)),
        unless_elided(same_element("start dst")),
        Rule("dst has more than one column", lambda o: o.dst.cols != 1),
        Rule("dst has one row", lambda o: o.dst.rows == 1, at_run=True),
    ],
    a2a3=[
        *plain("tmp"),
        element_in("tmp", (f32, *INT32)),
        Rule(
            "tmp holds 768 bytes for 32-bit elements, or 1792 for 16-bit ones",
            lambda o: o.tmp.size >= _sequence_scratch(o.dst.element),
        ),
    ],
    elided=lambda o: sized(
        o.dst, 1, element=o.start.element if o.start.element in _SEQUENCE_ELEMENTS else i32
    ),
    segments="start tmp dst",
    hazards=[
        Clobbers(
            "768 bytes of tmp, or 1792 for 16-bit elements",
            lambda o: first_bytes(o.tmp, _sequence_scratch(o.dst.element)),
            on=A2A3,
        ),
        ResetsMask("with tmp", lambda o: o.tmp),
        tmp_apart("dst"),
    ],
    note="With tmp, a2a3 descends from -start. PTOAS orders it as a scalar op even then.",
)
def _tci(
    core: Core, start: Scalar, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile], descending: bool = False
) -> None:
    first, steps = cast_as_in_c(start, dst.element), np.arange(dst.valid[1])[None]
    if tmp and core.target is A2A3 and descending and first.values:
        message = f"with a tmp, a2a3 negates the ascending sequence, so it starts at -({first.values})"
        core.report("target-dependent", message, "Leave out tmp to descend from start itself.")
        first = elementwise(np.negative, first)
    result = elementwise(np.subtract if descending else np.add, first, Cells.of(steps, dst.element))
    core.write(dst.window(*result.shape), result)


@instruction(
    "pto.ttri",
    "dst[i, j] = 1 if j <= i + diagonal, else 0; with upper_or_lower = 1, if j >= i + diagonal",
    pipe=Pipe.V,
    rules=[
        located("dst", Space.UB),
        row_major("dst"),
        each("diagonal", "is/are an integer", lambda scalar: scalar.element.is_integer),
        Rule("upper_or_lower is 0 or 1", lambda o: o.upper_or_lower in (0, 1)),
    ],
    a2a3=[element_in("dst", NUMBERS)],
    a5=[element_in("dst", UP_TO_32_BITS, verifier_only=True), element_in("dst", (*UP_TO_32_BITS, *INT64))],
    aliases={"isUpperOrLower": "upper_or_lower"},
)
def _ttri(core: Core, diagonal: Scalar, *, dst: Out[Tile], upper_or_lower: int = 0) -> None:
    rows, cols = np.indices(dst.valid, sparse=True)
    is_inside = np.greater_equal if upper_or_lower else np.less_equal
    deliver_counted(
        core, dst, elementwise(lambda k: is_inside(cols - rows, k).astype(np.int8), diagonal, to=dst.element)
    )


def _random_words(shape: tuple[int, int], words: tuple[Array, ...], rounds: int) -> Array:
    """A counter gives four neighbouring words. From row to row it advances as the device's loop does."""
    (rows, cols), lanes = shape, lanes_of(u32)
    row_step = (cols - 1) // (4 * lanes) * lanes + (cols - 1) % lanes + 1
    advances = np.arange(rows)[:, None] * row_step + np.arange(ceil_div(cols, 4))
    key0, key1, *counter = (u32.wrap(int(word.item())) for word in words)
    return philox((key0, key1), counter, advances, rounds).reshape(rows, -1)[:, :cols]


def _fill_randomly(core: Core, dst: Tile, seed: Sequence[Cells], rounds: int) -> None:
    if all(dst.valid):
        core.write(dst, elementwise(lambda *words: _random_words(dst.valid, words, rounds), *seed, to=u32))


def _trandom(seed_roles: str, elided: Callable[[Operands], dict[str, TileType]]) -> Callable[[Body], Body]:
    return instruction(
        "pto.trandom",
        "dst[i, :] = Philox-4x32 words from the key, and from a 128-bit counter that advances every four",
        pipe=Pipe.V,
        a2a3=[ONLY_ON_A5],
        a5=[
            row_major("dst"),
            element_in(f"{seed_roles} dst", INT32),
            Rule("rounds is 7 or 10", lambda o: o.rounds in (7, 10)),
        ],
        elided=elided,
    )


@_trandom("key0 key1 counter0 counter1 counter2 counter3", lambda o: {"dst": sized(o.dst, element=u32)})
def _from_scalars(
    core: Core,
    key0: Scalar,
    key1: Scalar,
    counter0: Scalar,
    counter1: Scalar,
    counter2: Scalar,
    counter3: Scalar,
    *,
    dst: Out[Tile],
    rounds: int = 10,
) -> None:
    _fill_randomly(core, dst, (key0, key1, counter0, counter1, counter2, counter3), rounds)


@_trandom("key counter", lambda o: {role: sized(o[role], element=u32) for role in ("key", "counter", "dst")})
def _from_tiles(core: Core, key: Tile, counter: Tile, *, dst: Out[Tile], rounds: int = 10) -> None:
    words = concatenate([core.read(key.window(1, 2)), core.read(counter.window(1, 4))])
    _fill_randomly(core, dst, [words[0, position] for position in range(6)], rounds)
