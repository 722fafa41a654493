"""What the template library behind the `hivm.hir.v*` ops does beyond a result. It sees only memrefs."""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import Any

from ptodbg.isa.define.hazards import Apart, Borrows, Clobbers, Hazard
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, Pipe, Target
from ptodbg.machine.values import View
from ptodbg.program.types import Space

LIBRARY_EVENT = 7
SPREAD_AT_ONCE = 8
"""The elements that one instruction spreads, each over a block."""


def with_a_scalar_loop(
    case: str = "",
    when: Callable[[Any], object] = lambda operands: True,
    *,
    on: Target | None = A2A3,
    is_last: bool = True,
) -> Borrows:
    """The library fences its scalar loops with flags. `is_last`: no vector work follows the loop."""
    flags, words = "V→S S→V", "in a scalar loop,"

    def applies(o: Any) -> bool:
        return isinstance(o.dst[0] if isinstance(o.dst, tuple) else o.dst, View) and bool(when(o))

    before, after = ("", flags) if is_last else (flags, "")
    return Borrows(LIBRARY_EVENT, before, after, on, applies, f"{case}, {words}" if case else words)


def is_off_block(*operands: object) -> bool:
    """Whether any is a memref that the vector unit cannot address: it starts inside a block, or has gaps."""
    views = (view for view in operands if isinstance(view, View) and view.rank and not view.is_of_bits)
    return any(view.offset % BLOCK_BYTES or (view.strides[-1] != 1 and view.shape[-1] > 1) for view in views)


def has_rows_off_block(*operands: object) -> bool:
    views = (view for view in operands if isinstance(view, View) and view.rank > 1 and not view.is_of_bits)
    return is_off_block(*operands) or any(
        view.strides[-2] * view.element.size % BLOCK_BYTES for view in views
    )


def defeats_the_dma(view: object, target: Target, before: int = 0) -> bool:
    """Whether a memref in UB, with so many elements of padding before it, is off the blocks that a DMA needs.

    The compiler aligns buffers as it gives them addresses, so until then nothing can be said.
    """
    if not (isinstance(view, View) and view.buffer.is_whole_memory and view.space is Space.UB):
        return False
    if not (view.rank and view.count) or view.is_of_bits:
        return False
    steps = [
        stride for size, stride in zip(view.shape, view.strides, strict=True) if size > 1 and stride != 1
    ]
    if target is not A2A3 and view.rank > 1:
        steps = []
    starts = (
        view.offset - before * view.strides[-1] * view.element.size,
        *(s * view.element.size for s in steps),
    )
    return any(start % BLOCK_BYTES for start in starts)


def moves_by_scalar(pipe: Pipe, when: Callable[[Any], object]) -> Borrows:
    case = "for rows in UB that start inside a block, in a scalar loop,"
    return Borrows(LIBRARY_EVENT, f"{pipe.name}→S S→{pipe.name}", when=when, case=case)


def temp_buffer_holds(what: str, size: Callable[[Operands], int]) -> Rule:
    """The library never looks at its size. It takes a row at a time at the least, and `size` is in bytes."""
    return Rule(
        f"temp_buffer has room for {what}",
        lambda o: prod(o.temp_buffer.shape) * o.temp_buffer.element.size >= size(o),
        at_run=True,
        fix="Make it larger, or leave it out and let the compiler add it.",
    )


def row_length(type: Any) -> int:
    return int(type.shape[-1]) if type.rank else 1


def works_in_temp_buffer(sources: str) -> list[Hazard]:
    return [
        Clobbers("temp_buffer", lambda o: o.temp_buffer and o.temp_buffer.place),
        Apart("temp_buffer", sources, "it works in temp_buffer while it still reads"),
    ]


def _reread(role: str) -> Apart:
    """A source that is broadcast along the last axis is safe, since it goes to temp_buffer first."""

    def applies(o: Any) -> bool:
        src, dst = getattr(o, role), o.dst
        if not (isinstance(src, View) and isinstance(dst, View) and src.rank == dst.rank > 1):
            return False
        is_transposed = list(o.transpose) != sorted(o.transpose)
        is_repeated = src.shape[-1] == dst.shape[-1] and src.shape != dst.shape
        last_row = sum((size - 1) * stride for size, stride in zip(dst.shape[:-1], dst.strides, strict=False))
        starts_before_it = src.offset < dst.offset + last_row * dst.element.size
        return is_transposed or (is_repeated and starts_before_it)

    because = "it is still reading a source that is transposed, or repeated for each row"
    return Apart("dst", role, because, on=A2A3, when=applies)


def elementwise_hazards(roles: str) -> list[Hazard]:
    names = roles.split()
    return [
        *works_in_temp_buffer(roles),
        *(_reread(role) for role in names if not role.startswith("dst")),
        with_a_scalar_loop(
            "for an operand that starts inside a block or has gaps",
            lambda o: is_off_block(*(getattr(o, name) for name in names)),
            is_last=False,
        ),
    ]
