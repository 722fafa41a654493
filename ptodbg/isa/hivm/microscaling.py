"""MX products, whose factors have a power-of-two scale for every 32 numbers along K.

Both scales have a column for each such group: A's has a row for each row of A, and B's one for each column
of B. In L1 they lie in zZ, in fractals of 16 × 2.
"""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from ptodbg.isa.builtin.shaped import Shaped, deliver, name_of, read, read_for
from ptodbg.isa.define.hazards import Borrows
from ptodbg.isa.define.operands import InOut, Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, same_element
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import reinterpret
from ptodbg.isa.hivm.factors import (
    factor,
    flags,
    is_in_nz,
    leading,
    product_sizes,
    require_matrices,
    sides,
    with_ranks,
)
from ptodbg.isa.hivm.fractals import FRACTAL_ROWS, is_fractal, read_corner, write_corner
from ptodbg.isa.units.matmul import MX_GROUP, mx_groups, product
from ptodbg.isa.units.sync.flags import hand_over
from ptodbg.machine.cells import Cells
from ptodbg.machine.channels import Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import View
from ptodbg.numerics.elements import INT8, f4e2m1x2, f8e4m3, f8e5m2
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.findings import Fault
from ptodbg.program.traits import Trait

_Format: TypeAlias = Literal["by_type", "fp8_e5m2_t", "fp8_e4m3_t", "fp4_e2m1_t"]

_FORMATS = {"fp8_e5m2_t": f8e5m2, "fp8_e4m3_t": f8e4m3, "fp4_e2m1_t": f4e2m1x2}
_PAIR = 2
_LOADED, _FREE = slice(4), slice(4, 8)
_NEEDS_A5 = Rule("the chip has microscaling, which came with a5", lambda o: False, at_run=True)


@instruction(
    "hivm.hir.load_scale",
    "dst = the MX scales in src, in zZ fractals",
    pipe=Pipe.MTE2,
    rules=[
        same_element("src dst"),
        Rule(
            "src is a matrix, and dst is one too, plain or in fractals",
            lambda o: o.src.rank == 2 and o.dst.rank in (2, 4),
            kind="unsupported",
        ),
    ],
    a2a3=[_NEEDS_A5],
    ignores=(MARKS, "is_transposed"),
    segments="src dst",
    note="It moves pairs of columns, and leaves out an odd last one. is_transposed does not reach the "
    "library. Where the ranks are equal it is a plain copy.",
)
def _load_scale(core: Core, src: Shaped, *, dst: Out[Shaped]) -> Cells | None:
    if not is_fractal(dst):
        return deliver(core, dst, read_for(core, dst, src))
    _require_scale_fractals(core, dst)
    rows, cols = src.shape
    return write_corner(core, dst, read_corner(core, src, (rows, cols - cols % _PAIR)), "zZ")


def _require_scale_fractals(core: Core, scale: Cells | View) -> None:
    if scale.shape[-2:] != (FRACTAL_ROWS, _PAIR):
        name, (rows, cols) = name_of(core, scale), scale.shape[-2:]
        message = f"{name} has fractals of {rows}×{cols}, and those of MX scales are {FRACTAL_ROWS}×{_PAIR}"
        raise Fault("constraint", message, f"Make its last two sizes {FRACTAL_ROWS} and {_PAIR}.")


def _scales(core: Core, scale: Cells | View, rows: int, groups: int, all_groups: int) -> Cells:
    """The library takes them as a flat run of fractals, whose pitch follows from all of the factor's K."""
    if is_fractal(scale):
        _require_scale_fractals(core, scale)
    if len(scale.shape) != 1:
        return read_corner(core, scale, (rows, groups), "zZ")
    row, group = np.ogrid[:rows, :groups]
    fractal = row // FRACTAL_ROWS * ceil_div(all_groups, _PAIR) + group // _PAIR
    offsets = (fractal * FRACTAL_ROWS + row % FRACTAL_ROWS) * _PAIR + group % _PAIR
    if offsets.max(initial=-1) >= scale.shape[0]:
        name = name_of(core, scale)
        message = f"it needs {rows}×{groups} scales, in fractals, from {name}, which has {scale.shape[0]}"
        raise Fault("out-of-bounds", message, f"Give each row a scale for every {MX_GROUP} numbers along K.")
    if isinstance(scale, View):
        return core.read(scale.picks(offsets * scale.strides[0]))
    return read(core, scale)[offsets]


def _needs(core: Core, o: Any) -> list[Need]:
    loaded = flags(core, Pipe.MTE2, Pipe.MTE1, *o.sync_related_args[_LOADED])
    return [Need(channel, Pipe.MTE1) for channel in loaded]


@instruction(
    "hivm.hir.mmadmxL1",
    "c = (a × scale_a) @ (b × scale_b) + (per_channel_bias or 0 if init_condition else c)",
    traits=[Trait.HOST_ROUNDED],
    pipe=Pipe.M,
    also_on=[Pipe.MTE1],
    rules=[
        element_in("a b", (f8e4m3, f8e5m2, *INT8)),
        element_in("scale_a scale_b", INT8),
        with_ranks(2),
        Rule(
            "a factor that is given as integers has a format",
            lambda o: all(
                type.element.is_float or format in _FORMATS
                for type, format in ((o.a, o.lhs_format), (o.b, o.rhs_format))
            ),
            kind="unsupported",
        ),
        Rule(
            "both factors are fp4, or neither",
            lambda o: (o.lhs_format == "fp4_e2m1_t") == (o.rhs_format == "fp4_e2m1_t"),
            kind="unsupported",
        ),
    ],
    a2a3=[_NEEDS_A5],
    waits=_needs,
    hazards=[Borrows(0, after="MTE1→M")],
    ignores=[MARKS],
    segments="a b scale_a scale_b init_condition real_m real_k real_n c sync_related_args per_channel_bias",
    note="As mmadL1. A byte of fp4 holds two numbers along K, and real_k counts bytes. MTE1 waits for MTE2 "
    "on the first four sync_related_args, and signals back on the others.",
)
def _mmad_mx(
    core: Core,
    a: Shaped,
    b: Shaped,
    scale_a: Shaped,
    scale_b: Shaped,
    init_condition: bool,
    real_m: int,
    real_k: int,
    real_n: int,
    per_channel_bias: Shaped | None = None,
    *,
    c: InOut[Shaped],
    sync_related_args: tuple[int, ...] = (),
    lhs_format: _Format = "by_type",
    rhs_format: _Format = "by_type",
    a_transpose: bool = False,
    b_transpose: bool = False,
) -> Cells | None:
    a_transpose, b_transpose = (
        a_transpose and not is_in_nz(core, "a"),
        b_transpose and not is_in_nz(core, "b"),
    )
    require_matrices(core, a, b, c)
    a_sides, b_sides = sides(a, a_transpose), sides(b, b_transpose)
    m, k, n = product_sizes(core, a_sides, b_sides, c, real_m, real_k, real_n)
    per_byte = 2 if lhs_format == "fp4_e2m1_t" else 1
    groups, all_groups = mx_groups(k * per_byte), mx_groups(a_sides[1] * per_byte)
    if k * per_byte % (_PAIR * MX_GROUP):
        core.assume("mmadmxL1 reads nothing past real_k.", f"Make K a multiple of {_PAIR * MX_GROUP}.")
    with core.on(Pipe.MTE1):
        left = reinterpret(factor(core, a, m, k, a_transpose), _FORMATS.get(lhs_format, a.element))
        right = reinterpret(factor(core, b, k, n, b_transpose), _FORMATS.get(rhs_format, b.element))
        of_rows = _scales(core, scale_a, m, groups, all_groups)
        of_cols = _scales(core, scale_b, n, groups, all_groups)
        bias = leading(core, per_channel_bias, n) if per_channel_bias and init_condition else None
        for channel in flags(core, Pipe.MTE1, Pipe.MTE2, *sync_related_args[_FREE]):
            core.signal(channel)
    hand_over(core, Pipe.MTE1, Pipe.M)
    addend = bias if init_condition else read_corner(core, c, (m, n))
    result = write_corner(
        core, c, product(left, right, c.element, addend, scales=(of_rows, of_cols.transpose()))
    )
    core.barrier()
    return result
