"""What the cube's macro ops share: the matrices that they read from L1, and the flags around that."""

from __future__ import annotations

from ptodbg.isa.builtin.shaped import name_of
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.hivm.fractals import FRACTAL_ROWS, extent, is_fractal, read_corner, swapped
from ptodbg.isa.units.sync.flags import flag
from ptodbg.machine.cells import Cells
from ptodbg.machine.channels import Channel
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A5, Pipe
from ptodbg.machine.values import View
from ptodbg.numerics.integers import round_up
from ptodbg.program.findings import Fault
from ptodbg.program.types import format_shape

NO_EVENT = -1

_ALIASES = (
    "bufferization.to_tensor",
    *(f"memref.{name}" for name in ("cast", "memory_space_cast", "reinterpret_cast", "subview", "view")),
    *(f"memref.{name}_shape" for name in ("collapse", "expand")),
)


def flags(core: Core, source: Pipe, destination: Pipe, *ids: int) -> list[Channel]:
    return [flag(core, source, destination, id) for id in ids if id != NO_EVENT]


def with_ranks(plain: int) -> Rule:
    """The verifier lets a vector pass for a matrix. `require_matrices` stops a run on one."""
    return each(
        "a b c",
        f"has/have rank {plain}, or {plain + 2} in fractals",
        lambda type: type.rank in (1, plain, plain + 2),
        kind="unsupported",
    )


def require_matrices(core: Core, *operands: Cells | View) -> None:
    for operand in operands:
        if len(operand.shape) < 2:
            name = name_of(core, operand)
            message = f"{name} has rank {len(operand.shape)}, and the library has code only for matrices"
            raise Fault("constraint", message, f"Give {name} rows and columns.")


def is_in_nz(core: Core, role: str) -> bool:
    """Whether a plain matrix is marked as lying in nZ, so that its transpose flag says only that."""
    variable = core.step.instruction.roles[role]
    if getattr(variable.type, "rank", 0) != 2:
        return False
    maker = variable.definition
    while maker and "hivm.fractal_layout" not in maker.attributes and maker.name in _ALIASES:
        maker = maker.operands[0].definition
    return maker is not None and maker.attributes.get("hivm.fractal_layout") == "nZ"


def sides(matrix: Cells | View, is_transposed: bool = False) -> tuple[int, int]:
    rows, cols = extent(matrix)[-2:]
    return (cols, rows) if is_transposed else (rows, cols)


def factor(core: Core, matrix: Cells | View, rows: int, cols: int, is_transposed: bool) -> Cells:
    batch = extent(matrix)[:-2]
    if is_transposed:
        return swapped(read_corner(core, matrix, (*batch, cols, rows)))
    return read_corner(core, matrix, (*batch, rows, cols))


def leading(core: Core, vector: Cells | View, length: int) -> Cells:
    return read_corner(core, vector, (*[1] * (len(extent(vector)) - 1), length)).reshape(length)


def whole_sizes(a: tuple[int, int], b: tuple[int, int]) -> tuple[int, int, int]:
    if a[1] != b[0]:
        message = f"a {format_shape(a)} matrix cannot be multiplied by a {format_shape(b)} one"
        raise Fault("constraint", message, "Make the inner sizes equal, or transpose an operand.")
    return *a, b[1]


def product_sizes(
    core: Core, a: tuple[int, int], b: tuple[int, int], c: Cells | View, m: int, k: int, n: int
) -> tuple[int, int, int]:
    """What the cube unit works on, for factors with these sides, when the op asks for m × k × n."""
    if not (m or k or n or (isinstance(c, View) and is_fractal(c))):
        return whole_sizes(a, b)
    if not (m and k and n):
        return 0, 0, 0
    if is_fractal(c):
        # It works on whole fractals, and the library for a2a3 gives it all of c's rows.
        rows, cols = sides(c)
        m = max(m, min(round_up(m, FRACTAL_ROWS) if core.target is A5 else rows, rows, a[0]))
        n = max(n, min(round_up(n, FRACTAL_ROWS), cols, b[1]))
    return m, k, n
