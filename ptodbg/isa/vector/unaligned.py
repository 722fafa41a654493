"""Streams of loads and stores at any address, and the AR register that can count their bytes.

The hardware moves whole 32-byte blocks only. An align register carries the part of a block that one access
of a stream leaves for the next.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ptodbg.isa.define.operands import Handle, Out, Register, as_cells
from ptodbg.isa.define.rules import element_in, in_space
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import concatenate, poisoned, reduce, reinterpret
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.vector.addressing import accessed, advanced, read_lanes, returns_base
from ptodbg.isa.vector.lanes import active_lanes
from ptodbg.isa.vector.micro import Results, micro
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Buffer
from ptodbg.machine.targets import BLOCK_BYTES, REGISTER_BYTES, lanes_of
from ptodbg.machine.values import Address, Pointer, pointer_of
from ptodbg.numerics.elements import Element, i32, u8, u32
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.types import RegisterType, Space


@dataclass(frozen=True)
class Align:
    """Where a stream stands."""

    buffer: Buffer | None = None
    offset: int = 0
    pending: Cells | None = None
    """For a stream of stores, the bytes just below `offset` that are not yet in memory."""

    def __str__(self) -> str:
        if self.buffer is None:
            return "a stream that has not begun"
        held = f", with {self.pending.shape[0]} bytes to flush" if self.pending else ""
        return f"a stream at {self.offset:#x} of {self.buffer.name}{held}"


def prime(src: Pointer) -> Align:
    return Align(src.buffer, src.offset)


def load_unaligned(
    core: Core, src: Pointer, align: Align, element: Element, advance: int
) -> tuple[Cells, Align]:
    """A register from src on, and the stream `advance` bytes further."""
    require_aligned(core, src, min(element.size, 4))
    cells = read_lanes(core, src, element, lanes_of(element))
    head = -src.offset % BLOCK_BYTES
    if head and (align.buffer, align.offset // BLOCK_BYTES) != (src.buffer, src.offset // BLOCK_BYTES):
        message = (
            f"the first {head} bytes at {src.offset:#x} come from the align register, which holds {align}"
        )
        core.report(
            "constraint", message, "Prime it for this address first, with pto.vldas or LoadUnAlignPre."
        )
        cells = poisoned(cells, np.arange(0, REGISTER_BYTES, element.size) < head)
    return cells, prime(src.plus_bytes(advance))


def store_unaligned(core: Core, data: Cells, count: int, dst: Pointer, align: Align) -> Align:
    """The first `count` bytes of data. Those past the last whole block stay in the align register."""
    if not 0 <= count <= data.values.nbytes:
        raise Fault(
            "constraint", f"a register has {data.values.nbytes} bytes, so {count} of them cannot be stored"
        )
    require_aligned(core, dst, min(dst.element.size, 4))
    data, end = reinterpret(data, u8)[:count], dst.offset + count
    if pending := _pending_at(core, align, dst):
        data = concatenate([pending, data])
    whole = max(data.shape[0] - end % BLOCK_BYTES, 0)
    if whole:
        _write(core, dst.plus_bytes(count - data.shape[0]), data[:whole])
    return Align(dst.buffer, end, data[whole:] if whole < data.shape[0] else None)


def flush(core: Core, align: Align, end: Pointer) -> None:
    if pending := _pending_at(core, align, end):
        _write(core, end.plus_bytes(-pending.shape[0]), pending)


def _pending_at(core: Core, align: Align, dst: Pointer) -> Cells | None:
    if align.pending is None or (align.buffer, align.offset) == (dst.buffer, dst.offset):
        return align.pending
    message = f"this goes on from {dst.offset:#x} of {dst.buffer.name}, but the align register holds {align}"
    core.report("constraint", message, "Go on where the last store ended, or flush there and begin anew.")
    return None


def _write(core: Core, dst: Pointer, data: Cells) -> None:
    cells = data if data.shape[0] % dst.element.size else reinterpret(data, dst.element)
    core.write(dst.cast(cells.element).window(cells.shape), cells)


def ar(core: Core) -> int:
    """The bytes that stores of squeezed registers have added up."""
    return int(core.state.get("AR", 0))


def set_ar(core: Core, count: int) -> None:
    core.state["AR"] = count


def store_squeezed(core: Core, data: Cells, count: int, dst: Pointer, align: Align, update: bool) -> Align:
    align = store_unaligned(core, data, count, dst.plus_bytes(ar(core)), align)
    if update:
        set_ar(core, ar(core) + count)
    return align


def align_of(handle: object) -> Align:
    """One that comes from outside the program has no history."""
    return handle if isinstance(handle, Align) else Align()


def _stream_of(direction: str, *strangers: str) -> Rule:
    def holds(o: Operands) -> bool:
        return o.producer("align") not in strangers

    return Rule(
        f"align belongs to a stream of {direction}",
        holds,
        fix="Begin loads with pto.vldas, and stores with pto.init_align.",
    )


OF_STORES = _stream_of("stores", "pto.vldas", "pto.vldus")
_OF_LOADS = _stream_of("loads", "pto.init_align", "pto.vstus", "pto.vstur", "pto.pstu")
_FROM_UB, _TO_UB = in_space("src", Space.UB), in_space("dst", Space.UB)


@micro("vldas", "result = a stream of unaligned loads that begins at src", _FROM_UB)
def _vldas(core: Core, src: Pointer) -> Align:
    return prime(src)


@micro(
    "vldus",
    "result[i] = src[i], at any address; the stream moves on by increment, else by a register",
    _FROM_UB,
    _OF_LOADS,
    returns_base("src", 2),
    Rule(
        "increment and the updated pointer come together",
        lambda o: o.has("increment") == (len(o.results) > 2),
    ),
    segments="src align increment*",
)
def _vldus(
    core: Core,
    src: Pointer,
    align: Handle,
    increment: int | None = None,
    *,
    result: RegisterType,
    results: Results,
) -> tuple[Cells, Align, Address]:
    advance = REGISTER_BYTES if increment is None else increment * src.element.size
    return *load_unaligned(core, src, align_of(align), result.element, advance), advanced(src, advance)


@micro("uvld", "result[i] = src[offset + i], at any address", _FROM_UB)
def _uvld(core: Core, src: Address, offset: int, *, result: RegisterType) -> Cells:
    start = pointer_of(src).plus(offset)
    return load_unaligned(core, start, prime(start), result.element, 0)[0]


@micro("init_align", "result = a stream of unaligned stores that has not begun")
def _init_align(core: Core) -> Align:
    return Align()


@micro(
    "vstus",
    "dst[i] = value[i] for i < count, at any address; what fills no block waits in align",
    _TO_UB,
    OF_STORES,
    returns_base("dst", 1),
    note="The stream must end with pto.vstas, or its last bytes never reach UB.",
)
def _vstus(
    core: Core, align: Handle, count: int, value: Register, dst: Out[Pointer], *, results: Results
) -> tuple[Align, Address]:
    size = count * dst.element.size
    return store_unaligned(core, value, size, dst, align_of(align)), advanced(dst, size)


@micro(
    "vstur",
    "the lanes that vsqz kept in value go to dst + AR bytes; POST_UPDATE adds their bytes to AR",
    _TO_UB,
    OF_STORES,
    note="The stream must end with pto.vstar, or its last bytes never reach UB. value must be the result of "
    "a vsqz, since the compiler records the count only for that.",
)
def _vstur(
    core: Core,
    align: Handle,
    value: Register,
    dst: Out[Pointer],
    *,
    mode: Literal["NO_POST_UPDATE", "POST_UPDATE"],
    op: Op,
) -> Align:
    # The compiler has a vsqz record its count only when its own result is what vstur stores.
    squeezed = op.operands[1]
    if squeezed.definition is None or squeezed.definition.name != "pto.vsqz":
        message = f"pto.vstur stores as many lanes as a pto.vsqz kept, and {squeezed.name} is not its result"
        raise Fault("constraint", message, "Store the result of pto.vsqz, or use pto.vstus with a count.")
    mask = squeezed.definition.operands[1]
    kept = reduce(np.sum, active_lanes(as_cells(core, mask), value.element.size), to=i32).reshape()
    count = core.steer(kept, mask.name, "a size") * value.element.size
    return store_squeezed(core, value, count, dst, align_of(align), mode == "POST_UPDATE")


@micro(
    "vstas",
    "writes the bytes that wait in align, which end at dst + offset",
    _TO_UB,
    OF_STORES,
    returns_base("dst", 0),
)
def _vstas(core: Core, align: Handle, dst: Out[Address], offset: int, *, results: Results) -> Address:
    flush(core, align_of(align), pointer_of(dst).plus(offset))
    return advanced(dst, offset * dst.element.size)


@micro("vstar", "writes the bytes that wait in align, which end at dst + AR bytes", _TO_UB, OF_STORES)
def _vstar(core: Core, align: Handle, dst: Out[Address]) -> None:
    flush(core, align_of(align), pointer_of(dst).plus_bytes(ar(core)))


@micro("sprclr", "AR = 0", note="ptodbg begins with AR at 0, since an upstream test never clears it.")
def _sprclr(core: Core, *, spr: Literal["AR"]) -> None:
    set_ar(core, 0)


def _ar_store(name: str, formula: str, unit: int, *rules: Rule) -> None:
    common = _TO_UB, element_in("dst", (u32, i32)), returns_base("dst", 0)

    @micro(name, formula, *common, *rules)
    def store_ar(
        core: Core, dst: Out[Pointer], offset: int, *, spr: Literal["AR"], results: Results
    ) -> Address:
        word = accessed(dst, offset * unit, bool(results))
        require_aligned(core, word, u32.size)
        core.write(word.window([1]), Cells.of([ar(core)], dst.element))
        return advanced(dst, offset * unit)


_ar_store("sprsts", "the word at dst + offset bytes = AR", 1)
_ar_store(
    "sprsti", "dst[offset] = AR", 4, Rule("offset is from -128 to 127", lambda o: -128 <= o.offset < 128)
)
