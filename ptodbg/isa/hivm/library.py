"""What the template library behind the `hivm.hir.v*` ops does beyond a result. It sees only memrefs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ptodbg.isa.define.hazards import Apart, Borrows, Clobbers, Hazard
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, Target
from ptodbg.machine.values import View

LIBRARY_EVENT = 7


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


def works_in_temp_buffer(sources: str) -> list[Hazard]:
    return [
        Clobbers("temp_buffer", lambda o: o.temp_buffer and o.temp_buffer.place),
        Apart("temp_buffer", sources, "it works in temp_buffer while it still reads"),
    ]
