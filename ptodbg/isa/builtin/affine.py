"""affine: index arithmetic."""

from __future__ import annotations

from collections.abc import Callable

from ptodbg.isa.builtin.affine_maps import read_map
from ptodbg.isa.builtin.shapes import marked_instruction
from ptodbg.isa.builtin.tensor import undefined
from ptodbg.isa.define.operands import Number, as_cells
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import index
from ptodbg.program.ops import Op

_RULES = [
    Rule(
        "there is an index for each input of the map",
        lambda o: (
            [getattr(type, "element", None) for type in (*o.dims, *o.symbols)]
            == [index] * len(read_map(o.map).inputs)
        ),
    ),
    Rule("the map has a result", lambda o: read_map(o.map).results),
]


def _evaluation(name: str, formula: str, choose: Callable[[list[int]], int], *rules: Rule) -> None:
    @marked_instruction(f"affine.{name}", f"result = {formula}", rules=[*_RULES, *rules], segments="dims*")
    def body(
        core: Core, map: str, dims: tuple[Number, ...] = (), symbols: tuple[Number, ...] = (), *, op: Op
    ) -> int | Cells:
        def evaluate(*inputs: int) -> int:
            return index.wrap(choose(read_map(map)([int(each) for each in inputs])))

        try:
            if Cells not in [type(each) for each in dims + symbols]:
                return evaluate(*dims, *symbols)
            return elementwise(evaluate, *[as_cells(core, variable) for variable in op.operands])
        except ZeroDivisionError:
            core.report("divide-by-zero", f"{map} divides by zero", "Guard it with a test of the divisor.")
            return undefined(index, ())


_evaluation(
    "apply",
    "map(dims, symbols)",
    min,
    Rule("the map has one result", lambda o: len(read_map(o.map).results) < 2),
)
_evaluation("min", "the least of map(dims, symbols)", min)
_evaluation("max", "the greatest of map(dims, symbols)", max)
