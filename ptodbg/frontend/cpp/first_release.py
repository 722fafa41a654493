"""Where the first release's C++ reader stopped, and about how many steps it took, which its traces count."""

from __future__ import annotations

import re

from ptodbg.frontend.cpp.outline import outline_of
from ptodbg.isa.cpp.integers import ARITHMETIC
from ptodbg.numerics.elements import i1
from ptodbg.program.ops import Function, Op
from ptodbg.program.types import ScalarType

_STEPS = {
    "LocalTensor": 5, "AllocTensor": 3, "DeQue": 3, "pto.make_tensor_view": 11,
    "cpp.store": 2, "cpp.require_set": 0,
}  # fmt: skip
"""It copied each field of a library object, and declared each that it returned."""
_ARITHMETIC = {f"cpp.{name}" for name in ARITHMETIC}


def was_a_stop(op: Op) -> bool:
    """It did not stop at a function's head, at a `for`'s condition, or where nothing is done."""
    if not op.starts_statement:
        return False
    outline = outline_of(op.span.source)
    piece = outline.piece_at(op.span.start)
    is_passed = piece and (piece.name or (piece.head and outline.text(piece).endswith(";")))
    return not (is_passed or _names_a_constant(op) or _is_idle(op))


def _names_a_constant(op: Op) -> bool:
    return op.name == "cpp.assign" and _text(op).startswith("constexpr")


def _is_idle(op: Op) -> bool:
    """As `TPipe pipe;` is."""
    return op.name == "cpp.statement" and "(" not in _text(op)


def _text(op: Op) -> str:
    return op.span.source.text[op.span.start : op.span.end]


def old_steps(op: Op, function: Function) -> int:
    if op.name == "cpp.constants":  # Each was a step at the start.
        numbers = [each for each in op.attributes["values"] if each.constant is not None]
        return sum(each.type != ScalarType(i1) for each in numbers) + sum(
            map(_names_a_constant, function.ops())
        )
    if _is_idle(op) or _names_a_constant(op) or (op.name == "cpp.assign" and op.span == function.span):
        return 0
    if op.name in _ARITHMETIC:
        return 1 + _conversions(op)
    if op.name == "cpp.declare":
        return len(op.results)
    if op.name == "cpp.offset" and "[" in _text(op):
        return 4  # A tensor's subscript made another tensor.
    if op.name == "pto.vecscope":
        return 1 + _text(op).count("GetPhyAddr")
    if op.name.startswith("DataCopy"):  # It set each field of a struct that was written in the call.
        return 1 + sum(fields.count(",") + 1 for fields in re.findall(r"\{[^{}]+\}", _text(op)))
    if op.name == "cf.br":  # It tested a loop's condition again at the end, and did not jump to the top.
        return int(op.starts_statement)
    return _STEPS.get(op.name, 1)


def _conversions(op: Op) -> int:
    """Each was a step, but an increment needed none."""
    if op.items[0] in op.results and op.items[1].constant == 1:
        return 0
    variables = [each for each in (*op.operands, *op.results) if each.constant is None]
    return sum(each.type != ScalarType(op.attributes["type"]) for each in variables)
