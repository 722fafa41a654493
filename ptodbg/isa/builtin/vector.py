"""vector: the registers of a5's outlined functions, before they become micro-instructions."""

from __future__ import annotations

from dataclasses import replace
from math import prod

import numpy as np

from ptodbg.isa.builtin import shapes
from ptodbg.isa.builtin.combining import COMBINING_NOTE, Combining, combined, identity
from ptodbg.isa.builtin.control import terminator
from ptodbg.isa.builtin.shapes import Integers, marked_instruction
from ptodbg.isa.builtin.tensor import patched, sliced, spread
from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.operands import Governs, Scalar, Tensor
from ptodbg.isa.define.records import structure
from ptodbg.isa.define.rules import same, same_element
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import elementwise, reinterpret
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics import arithmetic
from ptodbg.numerics.elements import i1
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import TensorType, Type

_SAME_ELEMENT = same_element("source result")
_MASKABLE = ("vector.transfer_read", "vector.transfer_write", "vector.multi_reduction", "vector.reduction")


def _spreads(source: Integers, result: Integers) -> bool:
    pairs = zip(reversed(source), reversed(result), strict=False)
    return len(source) <= len(result) and all(size in (1, whole) for size, whole in pairs)


@marked_instruction("vector.splat", "result[i] = source", rules=[_SAME_ELEMENT])
@marked_instruction(
    "vector.broadcast",
    "result = source, repeated along new leading axes and those of size 1",
    rules=[
        _SAME_ELEMENT,
        Rule(
            "source broadcasts to the result",
            lambda o: _spreads(getattr(o.source, "shape", ()), o.result.shape),
        ),
    ],
)
def _broadcast(core: Core, source: Scalar | Tensor, *, result: TensorType) -> Cells:
    return spread(source, result.shape)


@marked_instruction(
    "vector.shape_cast",
    "result.flat = source.flat",
    rules=[_SAME_ELEMENT, same("source result", "number of elements", lambda type: prod(type.shape))],
)
def _shape_cast(core: Core, source: Tensor, *, result: TensorType) -> Cells:
    return source.reshape(*result.shape)


@marked_instruction(
    "vector.bitcast",
    "result = the bits of source",
    rules=[
        same("source result", "size in bits", lambda type: prod(type.shape) * type.element.bits),
        same("source result", "use of i1", lambda type: type.element is i1, kind="unsupported"),
    ],
)
def _bitcast(core: Core, source: Tensor, *, result: TensorType) -> Cells:
    return reinterpret(source, result.element).reshape(*result.shape)


@marked_instruction("vector.transpose", "axis i of the result = axis permutation[i] of source")
def _transpose(core: Core, source: Tensor, permutation: Integers, *, result: TensorType) -> Cells:
    transposed = shapes.permuted(source, permutation)
    shapes.conforming(transposed.shape, result)
    return transposed


@marked_instruction(
    "vector.step", "result[i] = i", rules=[Rule("the result is a row", lambda o: o.result.rank == 1)]
)
def _step(core: Core, *, result: TensorType) -> Cells:
    return Cells.of(np.arange(result.shape[0]), result.element)


@marked_instruction("vector.fma", "result = a * b + c, rounded once", rules=[same("a b c", "type", str)])
def _fma(core: Core, a: Tensor, b: Tensor, c: Tensor) -> Cells:
    return elementwise(arithmetic.fused_multiply_add, a, b, c)


_MASK_RULES = [
    Rule("the result holds i1", lambda o: o.result.element is i1),
    Rule("each axis has a size", lambda o: len(o.sizes) == max(o.result.rank, 1)),
]


@marked_instruction("vector.create_mask", "result[i] = i < sizes", rules=_MASK_RULES)
@marked_instruction(
    "vector.constant_mask", "result[i] = i < sizes", rules=_MASK_RULES, aliases={"mask_dim_sizes": "sizes"}
)
def _create_mask(core: Core, sizes: Integers, *, result: TensorType) -> Cells:
    truths = np.zeros(result.shape or (1,), np.bool_)
    truths[tuple(slice(max(size, 0)) for size in sizes)] = True
    return Cells.of(truths.reshape(result.shape), i1)


def _at(vector: Cells, position: Integers) -> tuple[Integers, Integers, Integers]:
    """The offsets, sizes and strides of all that lies at a position along the leading axes."""
    rest = vector.shape[len(position) :]
    return position + (0,) * len(rest), (1,) * len(position) + rest, (1,) * len(vector.shape)


def _leads_to(whole: str, part: str) -> list[Rule]:
    def holds(o: Operands) -> bool:
        depth = len(o.position)
        return depth <= o[whole].rank and bool(o[whole].sizes[depth:] == getattr(o[part], "sizes", ()))

    return [same_element(f"{whole} {part}"), Rule(f"{part} is what lies at a position in {whole}", holds)]


@marked_instruction("vector.extractelement", "result = source[position]", rules=_leads_to("source", "result"))
@marked_instruction(
    "vector.extract",
    "result = source[position]",
    rules=_leads_to("source", "result"),
    segments="source position*",
)
def _extract(core: Core, source: Tensor, position: Integers, *, result: Type) -> Cells:
    return sliced(core, source, *_at(source, position)).reshape(*source.shape[len(position) :])


@marked_instruction(
    "vector.insertelement", "result = dest, with source at position", rules=_leads_to("dest", "source")
)
@marked_instruction(
    "vector.insert",
    "result = dest, with source at position",
    rules=_leads_to("dest", "source"),
    segments="source dest position*",
)
def _insert(core: Core, source: Scalar | Tensor, dest: Tensor, position: Integers) -> Cells:
    offsets, sizes, strides = _at(dest, position)
    return patched(core, dest, source.reshape(*sizes), offsets, strides)


@marked_instruction(
    "vector.extract_strided_slice",
    "result[i] = source[offsets + i], for i below sizes",
    rules=[
        _SAME_ELEMENT,
        Rule(
            "offsets, sizes and strides of 1 are given for the same leading axes",
            lambda o: (1,) * len(o.offsets) == o.strides and len(o.offsets) == len(o.sizes) <= o.source.rank,
        ),
    ],
)
def _extract_strided_slice(
    core: Core, source: Tensor, *, offsets: Integers, sizes: Integers, strides: Integers, result: TensorType
) -> Cells:
    offsets, whole, strides = _at(source, offsets)
    return sliced(core, source, offsets, shapes.conforming(sizes + whole[len(sizes) :], result), strides)


@marked_instruction(
    "vector.insert_strided_slice",
    "result = dest, with source[i] at offsets + i",
    rules=[
        same_element("source dest"),
        shapes.indexed("dest", "offsets"),
        Rule(
            "each axis of source has a stride of 1",
            lambda o: o.strides == (1,) * min(o.source.rank, o.dest.rank + 1),
        ),
    ],
)
def _insert_strided_slice(
    core: Core, source: Tensor, dest: Tensor, *, offsets: Integers, strides: Integers
) -> Cells:
    ones = (1,) * len(dest.shape)
    return patched(core, dest, source.reshape(*ones[len(strides) :], *source.shape), offsets, ones)


_MASK_FITS = same("source mask", "shape", lambda type: type.sizes)


@marked_instruction(
    "vector.multi_reduction",
    "result = acc, combined with source along reduction_dims",
    rules=[_MASK_FITS],
    traits=[Trait.HOST_ROUNDED],
    note=COMBINING_NOTE,
)
def _multi_reduction(
    core: Core,
    kind: Combining,
    source: Tensor,
    acc: Scalar | Tensor,
    reduction_dims: Integers,
    *,
    mask: Governs[Tensor] | None = None,
) -> Cells:
    return combined(kind, source, reduction_dims, acc, mask)


@marked_instruction(
    "vector.reduction",
    "result = acc, combined with all of source",
    rules=[_MASK_FITS, Rule("source is a row", lambda o: o.source.rank == 1)],
    traits=[Trait.HOST_ROUNDED],
    note=COMBINING_NOTE,
)
def _reduction(
    core: Core,
    kind: Combining,
    source: Tensor,
    acc: Scalar | None = None,
    *,
    mask: Governs[Tensor] | None = None,
) -> Cells:
    return combined(kind, source, (0,), identity(kind, source.element) if acc is None else acc, mask)


@structure("vector.mask", "the op in the region, on the lanes that the mask lets through")
def _mask(asm: Assembler, op: Op) -> None:
    mask, *passthru = asm.expect(op, 1, 1)
    inner = [each for each in op.regions[0][0].ops if each.name != "vector.yield"]
    if passthru or len(inner) != 1 or inner[0].name not in _MASKABLE:
        raise Fault("unsupported", "ptodbg masks only one transfer or reduction, with no pass-through value")
    asm.op(replace(inner[0], results=op.results, attributes=inner[0].attributes | {"mask": mask}))


terminator("vector.yield", "gives the masked op's results")
