"""Convolutions from L1 into the accumulator, as written and as the compiler normalises them.

            as written          normalised
input       [N] × C × …         N × [D] × C1 × H × W × C0
weight      O × C/groups × …    [D] × C1/groups × H × W × O × C0
init        [N] × O × …         a matrix: a row for each H × W, and columns over N, [D], groups, O/groups

In that matrix the rows, and each group's columns, are filled up to whole fractals.
"""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np

from ptodbg.isa.builtin.shaped import Shaped, deliver, name_of, read
from ptodbg.isa.define.hazards import Borrows
from ptodbg.isa.define.operands import InOut
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, same_element
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import convert, elementwise, overlay
from ptodbg.isa.hivm.factors import NO_EVENT, flags, leading
from ptodbg.isa.hivm.fractals import FRACTAL_ROWS, extent, read_corner, write_corner
from ptodbg.isa.units.cube.convolution import convolved
from ptodbg.isa.units.cube.img2col import Slide
from ptodbg.isa.units.sync.flags import hand_over
from ptodbg.machine.cells import Cells
from ptodbg.machine.channels import Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import View
from ptodbg.numerics.elements import bf16, f16, f32
from ptodbg.numerics.integers import round_up
from ptodbg.program.findings import Fault
from ptodbg.program.traits import Trait
from ptodbg.program.types import format_shape

_LOADED, _L1_FREE, _L0_FREE = slice(2), slice(2, 4), slice(4, 6)


def _normal_rank(axes: int) -> int:
    return 3 + max(axes, 2)


def _unpacked(maps: Cells, filters: Cells) -> tuple[Cells, Cells]:
    """Normalised operands, with their channels on one axis again."""
    if len(maps.shape) == 6:
        maps, filters = maps.transpose(0, 2, 5, 1, 3, 4), filters.transpose(4, 1, 5, 0, 2, 3)
    else:
        maps, filters = maps.transpose(0, 1, 4, 2, 3), filters.transpose(3, 0, 4, 1, 2)
    maps, filters = (c.reshape(c.shape[0], prod(c.shape[1:3]), *c.shape[3:]) for c in (maps, filters))
    return maps, filters


def _as_matrix(core: Core, result: Cells, groups: int) -> Cells:
    """What fills up the fractals is whatever the cube made of the bytes past its operands."""
    if len(result.shape) == 5:
        result = result.transpose(0, 2, 1, 3, 4)
    *batch, outputs, height, width = result.shape
    rows, runs, cols = height * width, prod(batch) * groups, outputs // groups
    whole = round_up(rows, FRACTAL_ROWS), runs, round_up(cols, FRACTAL_ROWS)
    filler = core.poison(result.element).broadcast_to(whole)
    cells = overlay(filler, np.s_[:rows, :, :cols], result.reshape(runs, cols, rows).transpose(2, 0, 1))
    return cells.reshape(whole[0], runs * whole[2])


def _into_matrix(core: Core, init: Cells | View, matrix: Cells, is_fresh: bool) -> Cells | None:
    if extent(init) != matrix.shape:
        name, found = name_of(core, init), format_shape(init.shape)
        message = f"a normalised input gives a {format_shape(matrix.shape)} matrix, but {name} is {found}"
        raise Fault("constraint", message, f"`help {core.step.instruction.op.name}` gives the layouts.")
    total = matrix if is_fresh else elementwise(np.add, matrix, read_corner(core, init, matrix.shape))
    return write_corner(core, init, total)


def _needs(core: Core, o: Any) -> list[Need]:
    ids = o.sync_related_args
    free, loaded = (
        flags(core, Pipe.M, Pipe.MTE1, *ids[_L0_FREE]),
        flags(core, Pipe.MTE2, Pipe.MTE1, *ids[_LOADED]),
    )
    return [Need(channel, Pipe.MTE1) for channel in free + loaded]


def _without_l0_event(event: int) -> Borrows:
    def applies(o: Any) -> bool:
        return (
            isinstance(o.init, View) and (o.sync_related_args[_L0_FREE] + (NO_EVENT,) * 2)[event] == NO_EVENT
        )

    case = f"if sync_related_args has no id for L0's buffer {event},"
    return Borrows(event, before="M→MTE1", when=applies, case=case)


def _convolution(axes: int) -> None:
    def has_known_ranks(o: Operands) -> bool:
        if o.input.rank == o.weight.rank == _normal_rank(axes):
            return True
        return bool(o.input.rank == o.init.rank in (axes + 1, axes + 2) and o.weight.rank == axes + 2)

    @instruction(
        f"hivm.hir.Conv{axes}dL1",
        "init = input convolved with weight, in groups, + bias + (0 if init_condition else init)",
        traits=[Trait.HOST_ROUNDED],
        pipe=Pipe.M,
        also_on=[Pipe.MTE1],
        rules=[
            same_element("input weight"),
            element_in("input init", (f16, bf16, f32), kind="unsupported"),
            Rule("its operands are all as written, or normalised", has_known_ranks, kind="unsupported"),
            Rule(
                "padding is one size, or one for each axis, and not negative",
                lambda o: len(o.padding) in (1, axes) and min(o.padding) >= 0,
            ),
        ],
        waits=_needs,
        hazards=[_without_l0_event(0), _without_l0_event(1)],
        ignores=[MARKS],
        segments="input weight bias init init_condition sync_related_args",
        note="It sums in f32, and adds the bias after rounding only for f16. Once normalised, input is "
        "N×[D]×C1×H×W×C0, weight is [D]×C1×H×W×O×C0, and init has a row for each position in H×W and "
        "columns over N, [D], groups and their filters, with both filled up to 16 by undefined elements.",
    )
    def body(
        core: Core,
        input: Shaped,
        weight: Shaped,
        init_condition: bool,
        bias: Shaped | None = None,
        *,
        init: InOut[Shaped],
        padding: tuple[int, ...],
        groups: int,
        sync_related_args: tuple[int, ...] = (),
        conv3d_depth_padded: bool = False,
    ) -> Cells | None:
        is_normalised = len(input.shape) == _normal_rank(axes)
        with core.on(Pipe.MTE1):
            maps, filters = read(core, input), read(core, weight)
            maps, filters = _unpacked(maps, filters) if is_normalised else (maps, filters)
            addend = leading(core, bias, filters.shape[0]) if bias else None
            for channel in flags(core, Pipe.MTE1, Pipe.MTE2, *sync_related_args[_L1_FREE]):
                core.signal(channel)
        hand_over(core, Pipe.MTE1, Pipe.M)

        has_batch = len(maps.shape) == len(filters.shape)
        maps = maps if has_batch else maps.reshape(1, *maps.shape)
        pads = [0] * (len(maps.shape) - 2 - axes) + list(padding if padding[1:] else padding * axes)
        if conv3d_depth_padded:
            pads[0] = 0
        slides = [
            Slide(size, pad, pad, taps, stride=1, dilation=1)
            for size, pad, taps in zip(maps.shape[2:], pads, filters.shape[2:], strict=True)
        ]
        result = convolved(maps, filters, slides, groups, f16 if init.element is f16 else f32)
        if addend:
            result = elementwise(np.add, result, addend.reshape(-1, *[1] * len(slides)))
        result = result if result.element is init.element else convert(result, init.element)

        if is_normalised:
            delivered = _into_matrix(core, init, _as_matrix(core, result, groups), init_condition)
        else:
            result = result if has_batch else result[0]
            if not init_condition and result.shape == init.shape:
                result = elementwise(np.add, result, read(core, init))
            delivered = deliver(core, init, result)
        core.barrier()
        for channel in flags(core, Pipe.M, Pipe.MTE1, *sync_related_args[_L0_FREE]):
            core.signal(channel)
        return delivered


for _axes in (1, 2, 3):
    _convolution(_axes)
