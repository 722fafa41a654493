"""The `custom` ops that are built in: their code is in the compiler's own library."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from ptodbg.isa.builtin.shaped import Shaped, deliver, name_of, read, read_for
from ptodbg.isa.builtin.shapes import Integers
from ptodbg.isa.define.operands import Addresses, Governs, InOut, Out
from ptodbg.isa.define.records import Body, instruction
from ptodbg.isa.define.rules import element_in, same_element
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import along, elementwise, masked, reinterpret, select, steered
from ptodbg.isa.hivm.indexing import NEEDS_SIMT, from_its_base, gather_along, gather_slices
from ptodbg.isa.hivm.indirect import enabled, picked
from ptodbg.isa.units import atomics
from ptodbg.isa.units.compare import compared
from ptodbg.isa.units.indices import turns
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import View
from ptodbg.numerics.elements import Array, i1, i32
from ptodbg.program.findings import Fault

_COMBINING = ("add", "min", "max", "or", "and", "xor")


def _built_in(formula: str, *rules: Rule, note: str = "") -> Callable[[Body], Body]:
    return instruction(
        "hivm.hir.custom",
        formula,
        pipe=Pipe.V,
        rules=rules,
        a2a3=[NEEDS_SIMT],
        ignores=[MARKS],
        segments="ins outs tmps?",
        note=note,
    )


@_built_in(
    "__builtin_gather_load: as gatherT, whose three lists follow each other in geometry",
    same_element("src dst"),
)
def _gather_load(
    core: Core,
    src: View,
    index: Addresses[Shaped],
    bound: int,
    dim: int,
    geometry: Integers,
    *,
    dst: Out[Shaped],
    name: Literal["__builtin_gather_load"],
) -> Cells | None:
    rank = len(index.shape)
    strides, ends, starts = geometry[:rank], geometry[rank : 2 * rank], geometry[2 * rank :]
    return gather_along(core, src, index, bound, dim, strides, ends, starts, dst=dst)


@_built_in(
    "__builtin_index_select: dst = src's slices at index, along the axis dim",
    same_element("src dst"),
    Rule(
        "index has rank 1 or 2, and dim is not src's last axis",
        lambda o: o.index.rank in (1, 2) and 0 <= o.dim < o.dst.rank - o.index.rank,
        kind="unsupported",
    ),
    note="geometry has the ends of dst's axes, and then the starts and the strides of src's.",
)
def _index_select(
    core: Core,
    src: View,
    index: Addresses[Shaped],
    dim: int,
    bound: int,
    geometry: Integers,
    *,
    dst: Out[Shaped],
    name: Literal["__builtin_index_select"],
) -> Cells | None:
    rank, extra = len(dst.shape), len(index.shape) - 1
    ends, starts, strides = geometry[:rank], geometry[rank : 2 * rank - extra], geometry[2 * rank - extra :]
    starts = (*starts[: dim + extra], *starts[dim:])
    strides = (*strides[: dim + 1], *[0] * extra, *strides[dim + 1 :])
    return gather_slices(core, src, index, bound, dim, strides, starts, ends, dst)


@_built_in(
    "__builtin_histogram: dst[v] += how many src[i] are v, where mask[i], for v below bins",
    element_in("dst", [i32]),
    Rule("src and dst have rank 1", lambda o: o.src.rank == o.dst.rank == 1, kind="unsupported"),
    note="It reads src as unsigned, and does not clear dst.",
)
def _histogram(
    core: Core,
    src: Shaped,
    bins: int,
    mask: Governs[Shaped] | None = None,
    *,
    dst: InOut[Shaped],
    name: Literal["__builtin_histogram"],
) -> Cells | None:
    if not src.element.is_integer:
        message = f"{name_of(core, src)} holds {src.element}, and the library counts only integers"
        raise Fault("constraint", message, "Cast it to an integer type first.")
    if not 0 <= bins <= dst.shape[0]:
        message = f"it counts into {bins} bins of {name_of(core, dst)}, which has {dst.shape[0]}"
        raise Fault("out-of-bounds", message, "Give it an element for each bin.")
    chosen = enabled(core, src, mask)
    numbers = masked(reinterpret(read(core, src), src.element.unsigned), chosen, "zeroed")

    def count(values: Array, counted: Array) -> Array:
        return np.bincount(values[counted & (values < bins)].astype(np.int64), minlength=dst.shape[0])

    return deliver(core, dst, elementwise(np.add, read(core, dst), along(count, numbers, chosen, to=i32)))


def _operation(extra_attr: str) -> str | None:
    """From a text such as `operate=or, scope=cta`."""
    entries = (map(str.strip, entry.partition("=")) for entry in extra_attr.split(","))
    return {key: value for key, _, value in entries}.get("operate")


def _is_known_atomic(o: Operands) -> bool:
    operation = _operation(o.extra_attr)
    return o.has("extra") if operation == "cas" else operation in (*_COMBINING, "xchg")


@_built_in(
    "__builtin_indirect_atomic: dst[i] = base[offsets[i]]; base[offsets[i]] = operate(that, value[i])",
    same_element("base value dst"),
    Rule(
        "extra_attr names an operation of the library, with its operands",
        _is_known_atomic,
        kind="unsupported",
    ),
    note="extra is a mask, and dst is -1 where that is 0. For cas, value is what is expected and extra is "
    "what is stored.",
)
def _indirect_atomic(
    core: Core,
    base: View,
    offsets: Addresses[Shaped],
    value: Shaped,
    extra: Shaped | None = None,
    *,
    dst: Out[Shaped],
    name: Literal["__builtin_indirect_atomic"],
    extra_attr: str = "",
) -> Cells | None:
    operation, base = _operation(extra_attr), from_its_base(core, base)
    distances, values = read_for(core, dst, offsets), read_for(core, dst, value)
    stored = read_for(core, dst, extra) if extra and operation == "cas" else None
    chosen = enabled(core, dst, None if stored else extra)

    def changed(old: Cells) -> Cells:
        if stored:
            held, expected = (reinterpret(cells, old.element.unsigned) for cells in (old, values))
            return select(compared("eq", held, expected), stored, old)
        return atomics.combined(operation, old, values) if operation in _COMBINING else values

    active = picked(core, base, distances, chosen).active
    turn = turns(distances.values, np.ones(dst.shape, np.bool_) if active is None else active)
    if turn.max(initial=0):
        core.assume("Atomics on one element take turns by position.", "Rely on no order among them.")
    result = Cells.of(base.element.wrap(-1) if base.element.is_integer else -1, base.element).broadcast_to(
        dst.shape
    )
    for number in range(turn.max(initial=-1) + 1):
        now = turn == number
        result = select(
            Cells(now, i1), atomics.update(core, base.picks(distances.values, now), changed), result
        )
    return deliver(core, dst, steered(result, masked(distances, chosen, "zeroed")))


@instruction(
    "hivm.hir.custom",
    "any other name is unsupported",
    rules=[
        Rule(
            "it is one of the built-ins, with their operands, since other code is outside the program",
            lambda o: False,
            kind="unsupported",
        )
    ],
    ignores=[MARKS],
    segments="ins outs tmps?",
)
def _foreign(
    core: Core,
    inputs: tuple[Any, ...] = (),
    *,
    outputs: Out[tuple[Any, ...]] = (),
    tmps: tuple[Any, ...] = (),
) -> None:
    raise Fault("unsupported", "ptodbg does not model this hivm.hir.custom: its code is outside the program")
