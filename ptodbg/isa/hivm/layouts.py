"""convert_layout: a matrix, from one order of its elements to another."""

from __future__ import annotations

from typing import Any, NamedTuple

from ptodbg.isa.builtin.shaped import Shaped
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.hivm.fractals import Order, extent, read_corner, swapped, write_corner
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.program.findings import Fault
from ptodbg.program.types import ShapedType, TensorType

_PLAIN = ("ND", "dotA_ND", "dotB_ND", "dotC_ND", "SCALEA_ND", "SCALEB_DN")
_ORDERS: dict[str, Order] = {"Fractal": "zN", "zN": "zN", "nZ": "zN", "SCALEA_zZ": "zZ", "SCALEB_nN": "zZ"}
_SCALES = ({"SCALEA_ND", "SCALEA_zZ"}, {"SCALEB_DN", "SCALEB_nN"})


class _Layout(NamedTuple):
    name: str
    is_transposed: bool
    """Whether what lies in that order is the transpose of the matrix."""

    @classmethod
    def of(cls, attribute: Any) -> _Layout:
        fields = attribute if isinstance(attribute, dict) else {"": attribute}
        name = str(fields.get(""))
        return cls(name, name == "nZ" or bool(fields.get("transpose")))

    @property
    def order(self) -> Order:
        return _ORDERS.get(self.name, "zN")

    def require_rank(self, role: str, rank: int) -> None:
        least = 2 if self.name in _PLAIN else 4
        if rank not in (least, least + 1):
            message = f"the {role} has rank {rank}, where a matrix in {self.name} has {least}"
            raise Fault("constraint", message, "Name the layout that it has, or change its shape.")


def _are_known(*attributes: Any) -> bool:
    layouts = [_Layout.of(attribute) for attribute in attributes]
    names = {layout.name for layout in layouts}
    if any(layout.is_transposed and not layout.name.startswith(("dot", "nZ")) for layout in layouts):
        return False
    return names in _SCALES or all(name in (*_PLAIN, *_ORDERS) and "SCALE" not in name for name in names)


@instruction(
    "hivm.hir.convert_layout",
    "result = the matrix source, put into fractals or taken out of them",
    rules=[
        each("source", "is a tensor", lambda type: isinstance(type, TensorType), kind="unsupported"),
        Rule(
            "it converts between ND, Fractal, zN and nZ, or between the two layouts of one MX scale",
            lambda o: _are_known(o.src_layout, o.dst_layout),
            kind="unsupported",
        ),
    ],
    ignores=[MARKS],
    segments="source output_shape*",
    note="Fractal is zN, and nZ is the zN of the transpose. Zeros fill the last fractals.",
)
def _convert_layout(
    core: Core,
    source: Shaped,
    *,
    output_shape: tuple[int, ...],
    src_layout: Any,
    dst_layout: Any,
    result: ShapedType,
) -> Cells | None:
    if min(output_shape, default=-1) < 0:
        raise Fault("constraint", f"the output shape {list(output_shape)} is not that of a matrix")
    old, new = _Layout.of(src_layout), _Layout.of(dst_layout)
    old.require_rank("source", len(source.shape))
    new.require_rank("result", len(output_shape))
    zeros = Cells.of(0, source.element).broadcast_to(output_shape)
    *batch, rows, cols = extent(zeros, new.order)
    transposes = old.is_transposed != new.is_transposed
    if transposes and "nZ" in (old.name, new.name):
        core.assume(
            "convert_layout takes nZ for the zN of the transpose, though some of the compiler's passes take "
            "it for zN.",
            "Write Fractal or zN if that is what is meant.",
        )
    room = (*batch, cols, rows) if transposes else (*batch, rows, cols)
    cells = read_corner(core, source, list(map(min, extent(source, old.order), room)), old.order)
    return write_corner(core, zeros, swapped(cells) if transposes else cells, new.order)
