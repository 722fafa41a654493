"""Atomics of threads. Those that meet at one address take their turns in the order of their numbers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Scalar, Tensor
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import located, same_element
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise, move, reinterpret, scan
from ptodbg.isa.simt.engine.access import Reach, beyond_undefined, from_each, place_of, reaches
from ptodbg.isa.simt.engine.values import even_alone, threads_of
from ptodbg.isa.simt.warps import Signedness, read_as
from ptodbg.isa.units import reduce
from ptodbg.isa.units.indices import turns
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.threads import Threads, name_threads
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import Space, TensorType, Type

Turns: TypeAlias = Callable[..., Cells]
"""Takes a row for each address: what it holds, then its threads' operands. Gives what it holds after each."""
_MOST_FRUITLESS_SWAPS = 1000


def _running(reduction: reduce.Reduction) -> Turns:
    return partial(reduce.running, reduction)


def _subtracting(rows: Cells) -> Cells:
    return reduce.running(reduce.SUM, elementwise(lambda n: np.hstack([n[:, :1], -n[:, 1:]]), rows))


def _counting(following: Callable[[Array, Array], Array]) -> Turns:
    def counted(rows: Array, axis: int) -> Array:
        held = rows.copy()
        for turn in range(1, rows.shape[1]):
            held[:, turn] = following(held[:, turn - 1], rows[:, turn])
        return held

    return partial(scan, counted)


def _swapping(rows: Cells, expected: Cells) -> Cells:
    """It loops over the swaps that change something, which are few even where all threads contend."""
    bits, wanted = (each.values.view(each.element.unsigned.dtype) for each in (rows, expected))
    turn, holder = np.arange(bits.shape[1]), np.zeros(bits.shape, np.int64)
    while True:
        held = np.take_along_axis(bits, holder[:, -1:], 1)
        swaps = (turn > holder[:, -1:]) & (wanted == held) & (bits != held)
        if not swaps.any():
            return rows[np.arange(len(bits))[:, None], holder]
        first = swaps.argmax(1, keepdims=True)
        holder = np.where(swaps.any(1, keepdims=True) & (turn >= first), first, holder)


def _update(
    core: Core, reach: Reach, take_turns: Turns, operands: list[Cells], shape: tuple[int, ...]
) -> Cells:
    if not isinstance(reach.base, Pointer) or reach.base.space not in (Space.GM, Space.UB):
        raise Fault("constraint", "an atomic works on GM or UB, and this is a local variable")
    place = place_of(core, reach, operands[0].element, shape, is_write=True)
    old, offsets = core.read(place, atomic=True), place.offsets()
    active = np.ones(place.shape, np.bool_) if place.active is None else place.active
    if not active.any():
        return beyond_undefined(old, place, reach.active)
    turn, row = turns(offsets, active).clip(0), np.zeros(place.shape, np.int64)
    row[active] = np.unique(offsets[active], return_inverse=True)[1]

    def in_rows(held: Array, given: Array) -> Array:
        rows = np.zeros((row.max() + 1, turn.max() + 2), held.dtype)
        rows[row[active], 0] = held[active]
        rows[row[active], turn[active] + 1] = np.broadcast_to(given, place.shape)[active]
        return rows

    states = take_turns(*(move(in_rows, old, each) for each in operands))
    core.write(place, states[row, turn + 1], atomic=True)
    return beyond_undefined(states[row, turn], place, reach.active)


def _require_progress(core: Core, threads: Threads) -> None:
    """Threads that spin on a lock keep the rest from running, and so from ever releasing it."""
    accesses = core.step.accesses
    is_stuck = threads.waiting and all(
        np.all((old.cells.values == new.cells.values)[new.place.active])
        for old, new in zip(accesses[::2], accesses[1::2], strict=False)
    )
    rounds = core.state["fruitless swaps"] = core.state.get("fruitless swaps", 0) + 1 if is_stuck else 0
    if rounds > _MOST_FRUITLESS_SWAPS:
        message = f"{name_threads(threads.active)} spin on a lock, and ptodbg runs the rest only after them"
        fix = "Within a warp the chip may hang here too. Take the lock and release it inside the loop."
        raise Fault("unsupported", message, fix)


def _say_if_order_counts(core: Core, op: Op, changes_memory: bool) -> None:
    if not core.launch.ledger.is_open or op in (said := core.state.get("atomics said", ())):
        return
    core.state["atomics said"] = (*said, op)
    is_used = any(not set(op.results).isdisjoint(each.op.operands) for each in core.frame.code)
    if (changes_memory or is_used) and (threads_of(core).active.sum() > 1 or core.launch.blocks > 1):
        changed = "the result" if changes_memory else "what they return"
        core.assume(
            f"Where the atomics of line {op.span.line} meet at one address, they go by block and by thread. "
            f"The chip may take another order, which changes {changed}.",
            "Rely only on what every order gives.",
        )


_RULES = [
    same_element("ptr value compare"),
    located("ptr", Space.GM, Space.UB, verifier_only=True),
    Rule("64 bits are updated only in GM", lambda o: o.ptr.space is not Space.UB or o.value.element.size < 8),
    Rule("a float is neither signed nor unsigned", lambda o: not (o.value.element.is_float and o.signedness)),
]
_ON_INTEGERS = Rule("value is an integer", lambda o: o.value.element.is_integer)


def _atomic(name: str, text: str, take_turns: Turns, *rules: Rule, commutes: bool = True) -> None:
    def run(core: Core, ptr: Any, operands: list[Cells], signedness: Signedness | None, op: Op) -> Cells:
        element, shape = operands[0].element, _shape_of(core.step.instruction.roles["value"].type)
        read = [read_as(each, signedness) for each in operands]

        def update() -> Cells:
            _say_if_order_counts(core, op, not commutes or (element.is_float and name in ("add", "sub")))
            return from_each(
                reaches(core, ptr), lambda at: _update(core, at, take_turns, read, shape), len(shape)
            )

        old = even_alone(core, update, len(shape))
        if not commutes and core.frame.threads:
            _require_progress(core, core.frame.threads)
        return reinterpret(old, element)

    def body(
        core: Core, ptr: Pointer, value: Scalar | Tensor, *, signedness: Signedness | None = None, op: Op
    ) -> Cells:
        return run(core, ptr, [value], signedness, op)

    def swap(
        core: Core,
        ptr: Pointer,
        compare: Scalar | Tensor,
        value: Scalar | Tensor,
        *,
        signedness: Signedness | None = None,
        op: Op,
    ) -> Cells:
        return run(core, ptr, [value, compare], signedness, op)

    is_swap = take_turns is _swapping
    for spelling in [f"asc_atomic_{name}", *([] if name in ("inc", "dec") else [f"pto.atomic_{name}"])]:
        instruction(
            spelling,
            f"result = *ptr; then {text}, as one act",
            traits=[Trait.OF_THREADS, Trait.BYPASSES_CACHE, *([Trait.RETRIES] if is_swap else [])],
            rules=[*_RULES, *rules],
            ignores=["l2cache"],
        )(swap if is_swap else body)
    parameters, passed = (
        ("__as<T> compare, __as<T> value", "compare, value") if is_swap else ("__as<T> value", "value")
    )
    for space in ("", "__gm__", "__ubuf__"):
        head = f"({space} T* ptr, {parameters})"
        declare("", f"template <typename T> T asc_atomic_{name}{head};")
        declare(
            "AscendC::Simt",
            f"template <typename T> T Atomic{name.title()}{head} "
            f"{{ return asc_atomic_{name}(ptr, {passed}); }}",
        )
        if not is_swap and not rules:
            declare(
                "",
                f"""
template <typename T> __short<T, 2> asc_atomic_{name}({space} __short<T, 2>* ptr, __short<T, 2> pair) {{
    return {{asc_atomic_{name}(({space} T*)ptr, pair.x), asc_atomic_{name}(({space} T*)ptr + 1, pair.y)}};
}}
""",
            )


def _shape_of(type: Type) -> tuple[int, ...]:
    return type.shape if isinstance(type, TensorType) else ()


_atomic("add", "*ptr += value", _running(reduce.SUM))
_atomic("sub", "*ptr -= value", _subtracting)
_atomic("max", "*ptr = max(*ptr, value)", _running(reduce.MAX))
_atomic("min", "*ptr = min(*ptr, value)", _running(reduce.MIN))
_atomic("and", "*ptr &= value", _running(reduce.AND), _ON_INTEGERS)
_atomic("or", "*ptr |= value", _running(reduce.OR), _ON_INTEGERS)
_atomic("xor", "*ptr ^= value", _running(reduce.XOR), _ON_INTEGERS)
_atomic("exch", "*ptr = value", lambda rows: rows, commutes=False)
_atomic("cas", "*ptr = value if it equals compare, bit for bit", _swapping, commutes=False)
_atomic(
    "inc",
    "*ptr = *ptr >= value ? 0 : *ptr + 1",
    _counting(lambda held, limit: np.where(held >= limit, 0, held + 1)),
    _ON_INTEGERS,
)
_atomic(
    "dec",
    "*ptr = *ptr == 0 || *ptr > value ? value : *ptr - 1",
    _counting(lambda held, limit: np.where((held == 0) | (held > limit), limit, held - 1)),
    _ON_INTEGERS,
)
