"""The pto.ub ops: a2a3's vector instructions, from UB to UB in repeats of eight 32-byte blocks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import Body, instruction
from ptodbg.isa.define.rules import each, element_in, in_space, same_element
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert, reinterpret
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.units.bitwise import shift_out
from ptodbg.isa.units.ctrl import COUNT_MODE_BIT, set_ctrl_bits
from ptodbg.isa.units.vector_mask import is_counting, set_vector_mask, vector_mask
from ptodbg.isa.vector.arithmetic import BINARY, UNARY, Operation
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import BLOCK_BYTES, Pipe, lanes_of
from ptodbg.machine.values import Pointer
from ptodbg.numerics.arithmetic import relu, rsqrt
from ptodbg.numerics.elements import FLOATS, Array, Element, bf16, i16, i32, i64, u16, u32
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

_INTEGERS = (i16, u16, i32, u32)
_NUMBERS = (*_INTEGERS, *FLOATS)


class Walk(NamedTuple):
    """One operand. Its strides are in blocks."""

    start: Pointer
    block_stride: int
    repeat_stride: int

    def place(self, active: Array, first: int = 0) -> Place:
        """A row of lanes for each repeat from the `first` on."""
        size, stride = self.start.element.size, self.repeat_stride * BLOCK_BYTES
        if self.block_stride == 1 and (len(active) == 1 or stride >= active.shape[1] * size):
            return self.start.plus_bytes(first * stride).window(active.shape, (stride, size)).where(active)
        blocks, inner = np.divmod(np.arange(active.shape[1]) * size, BLOCK_BYTES)
        repeats = np.arange(first, first + len(active))[:, None]
        offsets = (repeats * self.repeat_stride + blocks * self.block_stride) * BLOCK_BYTES + inner
        return self.start.picks(offsets).where(active)


def run_repeats(core: Core, compute: Callable[..., Cells], repeat: int, dst: Walk, *sources: Walk) -> None:
    for walk in (dst, *sources):
        require_aligned(core, walk.start)
    active = active_in_repeats(core, repeat, min(lanes_of(walk.start.element) for walk in (dst, *sources)))
    in_turn = _feeds_itself(dst.place(active), [source.place(active) for source in sources])
    for first, rows in enumerate(active[:, None] if in_turn else [active]):
        result = compute(*[core.read(source.place(rows, first)) for source in sources])
        core.write(dst.place(rows, first), result.broadcast_to(rows.shape))


def active_in_repeats(core: Core, repeat: int, lanes: int, mask: tuple[int, int] | None = None) -> Array:
    """Under the core's mask, unless another is given."""
    low, high = mask or vector_mask(core)
    if not is_counting(core):
        bits = np.unpackbits(
            np.array([i64.wrap(low), i64.wrap(high)], np.int64).view(np.uint8), bitorder="little"
        )
        return np.broadcast_to(bits[:lanes] != 0, (repeat & 0xFF, lanes))
    if not 0 <= low <= core.target.capacity[Space.UB]:
        fix = "In count mode its low word is the number of elements. Set that, or go back to normal mode."
        raise Fault("constraint", f"the mask counts {low} elements", fix)
    return np.asarray(np.arange(low + -low % lanes).reshape(-1, lanes) < low)


def _feeds_itself(dst: Place, sources: Sequence[Place]) -> bool:
    """Whether a repeat may read what an earlier one wrote."""
    written = dst.offsets()
    is_rewritten = np.unique(written).size < written.size
    return any(
        source.buffer is dst.buffer
        and max(source.low, dst.low) < min(source.high, dst.high)
        and (is_rewritten or (source.offsets() != written).any())
        for source in sources
    )


def _scalar_as(bits: Cells, element: Element) -> Cells:
    """A scalar comes as an i64, whose low bits are the element."""
    return reinterpret(convert(bits, element.unsigned), element)


def _shift_zeros_in(numbers: Array, counts: Array) -> Array:
    return shift_out(np.right_shift, numbers.view(f"u{numbers.itemsize}"), counts)


COMPUTES_IN_UB = Rule(
    "the chip computes in UB, as only a2a3 does", lambda o: False, True, fix="Use --target a2a3."
)


def _ub(name: str, formula: str, *rules: Rule, **details: Any) -> Callable[[Body], Body]:
    return instruction(f"pto.ub.{name}", formula, rules=rules, a5=[COMPUTES_IN_UB], **details)


def _computing(
    name: str, formula: str, pointers: str, elements: Sequence[Element], **details: Any
) -> Callable[[Body], Body]:
    strides = " ".join(f"{pointer}_block {pointer}_repeat" for pointer in pointers.split())
    return _ub(
        name,
        f"dst[i] = {formula}, in the lanes of each repeat that the mask enables",
        in_space(pointers, Space.UB, at_run=True),
        same_element(pointers, at_run=True),
        element_in("dst", elements, at_run=True),
        each(
            f"repeat {strides}",
            "is/are from 0 to 255",
            lambda field: 0 <= field <= 255,
            at_run=True,
            verifier_only=True,
        ),
        pipe=Pipe.V,
        note="Strides count 32-byte blocks. In count mode the mask gives the number of elements, not repeat.",
        **details,
    )


def _binary(name: str, operation: Operation, elements: Sequence[Element]) -> None:
    @_computing(name, operation.formula.format("src0[i]", "src1[i]"), "dst src0 src1", elements)
    def body(
        core: Core,
        dst: Out[Pointer],
        src0: Pointer,
        src1: Pointer,
        repeat: int,
        dst_block: int,
        src0_block: int,
        src1_block: int,
        dst_repeat: int,
        src0_repeat: int,
        src1_repeat: int,
    ) -> None:
        sources = Walk(src0, src0_block, src0_repeat), Walk(src1, src1_block, src1_repeat)
        run_repeats(core, partial(operation.on, core), repeat, Walk(dst, dst_block, dst_repeat), *sources)


def _unary(name: str, operation: Operation, elements: Sequence[Element]) -> None:
    @_computing(name, operation.formula.format("src[i]"), "dst src", elements, traits=operation.traits)
    def body(
        core: Core,
        dst: Out[Pointer],
        src: Pointer,
        repeat: int,
        dst_block: int,
        src_block: int,
        dst_repeat: int,
        src_repeat: int,
    ) -> None:
        run_repeats(
            core,
            partial(operation.on, core),
            repeat,
            Walk(dst, dst_block, dst_repeat),
            Walk(src, src_block, src_repeat),
        )


def _with_scalar(name: str, operation: Operation, elements: Sequence[Element]) -> None:
    @_computing(name, operation.formula.format("src[i]", "scalar"), "dst src", elements)
    def body(
        core: Core,
        dst: Out[Pointer],
        src: Pointer,
        scalar: Scalar,
        repeat: int,
        dst_block: int,
        src_block: int,
        dst_repeat: int,
        src_repeat: int,
    ) -> None:
        def compute(cells: Cells) -> Cells:
            return operation.on(core, cells, _scalar_as(scalar, cells.element))

        run_repeats(core, compute, repeat, Walk(dst, dst_block, dst_repeat), Walk(src, src_block, src_repeat))


for _name in ("vadd", "vsub", "vmul", "vmax", "vmin"):
    _binary(_name, BINARY[_name], _NUMBERS)
for _name in ("vadd", "vmul", "vmax", "vmin"):
    _with_scalar(f"{_name}s", BINARY[_name], _NUMBERS)
for _name in ("vand", "vor"):
    _binary(_name, BINARY[_name], _INTEGERS)
for _name in ("vabs", "vexp", "vln", "vsqrt"):
    _unary(_name, UNARY[_name], FLOATS)
_binary("vdiv", BINARY["vdiv"], FLOATS)
_binary("vaddrelu", Operation("max({} + {}, 0)", lambda a, b: relu(a + b)), (i16, *FLOATS))
_unary("vnot", UNARY["vnot"], _INTEGERS)
_unary("vrelu", UNARY["vrelu"], (i32, *FLOATS))
_unary("vrsqrt", Operation("1 / sqrt({})", rsqrt), FLOATS)
_with_scalar("vshl", Operation("{} << {}", np.left_shift, on_bits=True), _INTEGERS)
_with_scalar("vshr", Operation("{} >> {}, shifting in zeros", _shift_zeros_in, on_bits=True), _INTEGERS)


@_computing("vdup", "scalar", "dst", (*_NUMBERS, bf16))
def _vdup(
    core: Core,
    dst: Out[Pointer],
    scalar: Scalar,
    repeat: int,
    dst_block: int,
    src_block: int,
    dst_repeat: int,
    src_repeat: int,
) -> None:
    run_repeats(core, lambda: _scalar_as(scalar, dst.element), repeat, Walk(dst, dst_block, dst_repeat))


@_ub("set_mask", "the mask = the bits of low for lanes 0 to 63, and of high for 64 to 127; or a count of low")
def _set_mask(core: Core, low: int, high: int) -> None:
    set_vector_mask(core, low, high)


@_ub("set_mask_count", "from now on the mask is a count of elements")
def _set_mask_count(core: Core) -> None:
    set_ctrl_bits(core, 1, COUNT_MODE_BIT, 1)


@_ub("set_mask_norm", "from now on the mask has a bit for each lane")
def _set_mask_norm(core: Core) -> None:
    set_ctrl_bits(core, 0, COUNT_MODE_BIT, 1)
