"""What the `hivm.hir.v*` ops share: their pipe, their scratch space and the rules on their shapes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ptodbg.isa.define.records import Body, instruction
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import reinterpret
from ptodbg.machine.cells import Cells
from ptodbg.machine.targets import Pipe
from ptodbg.numerics.elements import INTEGERS, bf16, f8e4m3, f8e5m2, f16, f32, i1, i8, i16, i32, i64
from ptodbg.program.findings import either
from ptodbg.program.types import ShapedType, Size, TensorType

SIGNED = (i8, i16, i32, i64)
FP8 = (f8e4m3, f8e5m2)
ANY_ELEMENT = (i1, *INTEGERS, f16, bf16, f32, *FP8)


def without_fp8(roles: str) -> Rule:
    """For a2a3. Its library has no such code, though the verifier does not always say so."""
    return each(roles, "holds/hold no 8-bit floats", lambda type: type.element not in FP8, at_run=True)


def vector_op(
    name: str,
    formula: str,
    *,
    rules: Sequence[Rule] = (),
    ignores: Sequence[str] = (),
    segments: str = "ins outs temp_buffer?",
    **options: Any,
) -> Callable[[Body], Body]:
    return instruction(
        f"hivm.hir.{name}",
        formula,
        rules=[*rules, _RESULTS_MATCH],
        ignores=(*ignores, MARKS),
        segments=segments,
        **{"pipe": Pipe.V, **options},
    )


def unsigned_if(is_unsigned: bool, cells: Cells) -> Cells:
    """MLIR's integers have no sign, so an attribute says how to read them."""
    return reinterpret(cells, cells.element.unsigned) if is_unsigned and cells.element.is_integer else cells


def agree(left: Sequence[Size], right: Sequence[Size]) -> bool:
    """Whether two shapes can be the same, once their dynamic sizes are known."""
    return len(left) == len(right) and all(
        a is None or b is None or a == b for a, b in zip(left, right, strict=True)
    )


def _shaped(operands: Operands, roles: str) -> list[ShapedType]:
    types = (operands[role] for role in roles.split() if operands.has(role))
    return [type for type in types if isinstance(type, ShapedType)]


def same_rank(roles: str) -> Rule:
    return Rule(
        f"{either(roles.split(), 'and')} have the same rank",
        lambda o: len({type.rank for type in _shaped(o, roles)}) <= 1,
    )


def not_scalar(roles: str) -> Rule:
    return each(roles, "is/are shaped, not scalar", lambda type: isinstance(type, ShapedType))


def axes_of(option: str, role: str) -> Rule:
    def holds(o: Operands) -> bool:
        return len(set(o[option])) == len(o[option]) and all(0 <= axis < o[role].rank for axis in o[option])

    return Rule(f"{option} lists different axes of {role}", holds)


def one_axis_of(option: str, role: str) -> Rule:
    return Rule(f"{option} is an axis of {role}", lambda o: -o[role].rank <= o[option] < o[role].rank)


def lined_up(sources: str) -> list[Rule]:
    """The rules of an elementwise op on its operands' shapes."""

    def fit(o: Operands) -> bool:
        whole = o.dst.sizes
        for source in _shaped(o, sources):
            sizes = [source.sizes[axis] for axis in o.transpose or range(source.rank)]
            spread = [None if size == 1 and axis in o.broadcast else size for axis, size in enumerate(sizes)]
            if not agree(spread, whole):
                return False
        return True

    return [
        same_rank(f"{sources} dst"),
        *_lenient_on_tensors(
            "broadcast lists axes of dst", lambda o: all(0 <= axis < o.dst.rank for axis in o.broadcast)
        ),
        *_lenient_on_tensors(
            "transpose is a permutation of dst's axes",
            lambda o: not o.transpose or sorted(o.transpose) == list(range(o.dst.rank)),
        ),
        Rule(
            "transpose leaves the last axis of a memref in place",
            lambda o: not o.transpose or isinstance(o.dst, TensorType) or o.transpose[-1] == o.dst.rank - 1,
        ),
        *_lenient_on_tensors(
            "each source, transposed, has dst's sizes, or 1 along an axis in broadcast", fit
        ),
    ]


def _lenient_on_tensors(text: str, holds: Callable[[Operands], bool]) -> list[Rule]:
    """The vendor's verifier applies it to memrefs only, so on tensors it is a warning."""
    return [
        Rule(text, lambda o: isinstance(o.dst, TensorType) or holds(o)),
        Rule(f"{text}, on tensors too", holds, severity="warning"),
    ]


def _results_match(o: Operands) -> bool:
    """`dst` is always the first of the outs."""
    first = o.dst[0] if isinstance(o.dst, tuple) else o.dst
    return not o.results or (isinstance(first, TensorType) and o.results[0] == first)


_RESULTS_MATCH = Rule("a result is a tensor of dst's type", _results_match)
