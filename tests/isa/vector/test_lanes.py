"""What the debugger reads from results: which lanes are undefined, and what the mask did."""

from types import SimpleNamespace

import numpy as np
import pytest
from support import attempt

from ptodbg.isa.families import poisoned
from ptodbg.isa.vector.arithmetic import BINARY
from ptodbg.isa.vector.carries import add_with_carry, multiply_long
from ptodbg.isa.vector.comparison import compare
from ptodbg.isa.vector.conversion import cast
from ptodbg.isa.vector.lanes import first_lanes, zeroing
from ptodbg.isa.vector.rearrangement import squeeze
from ptodbg.isa.vector.reductions import MAX, SUM, extreme_and_lane, reduce_lanes
from ptodbg.machine.cells import Cells
from ptodbg.numerics.elements import i16, i32
from ptodbg.program.findings import ReadError

SOURCE = poisoned(Cells.of(range(64), i32), np.arange(64) >= 3)
LANE_BY_LANE = [
    (lambda mask: zeroing(BINARY["vadd"](SOURCE, SOURCE), mask), [3]),
    (lambda mask: add_with_carry(SOURCE, SOURCE, None, mask)[1], [12]),
    (lambda mask: multiply_long(SOURCE, SOURCE, mask)[1], [3]),
    (lambda mask: compare("lt", SOURCE, SOURCE, mask), [12]),
    (lambda mask: cast(SOURCE, mask, i16, part=1), [7]),
]
ACROSS_LANES = [
    (lambda mask: reduce_lanes(SimpleNamespace(control={}), SUM, SOURCE, mask, 32), [0]),
    (lambda mask: extreme_and_lane(MAX, SOURCE, mask), [0, 1]),
    (lambda mask: squeeze(SOURCE, mask), [3]),
]


@pytest.mark.parametrize(("compute", "undefined"), LANE_BY_LANE + ACROSS_LANES)
def test_an_undefined_lane_matters_only_while_it_is_active(compute, undefined):
    assert not compute(first_lanes(3, 4)).undefined_array.any()
    assert np.flatnonzero(compute(first_lanes(4, 4)).undefined_array).tolist() == undefined


@pytest.mark.parametrize("compute", [compute for compute, _ in LANE_BY_LANE])
def test_a_result_says_what_became_of_inactive_lanes(compute):
    assert compute(first_lanes(3, 4)).origin.inactive == "zeroed"


def test_a_register_is_256_bytes():
    with pytest.raises(ReadError, match="64 lanes of f32"):
        attempt("%r = pto.vbr %x : f32 -> !pto.vreg<32xf32>")
