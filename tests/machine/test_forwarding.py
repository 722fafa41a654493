"""A large store is handed to the next load of the same place, unless anything has come between."""

import numpy as np
import pytest
from support import run, tile

WHOLE, HALF = tile("32x64xf32"), tile("16x64xf32")
DATA = np.arange(32 * 64, dtype="f4").reshape(32, 64)


def negated_twice(between=""):
    return f"""
    %c0 = arith.constant 0 : i64
    %kept = pto.alloc_tile addr = %c0 : {WHOLE}
    %out = pto.alloc_tile : {WHOLE}
    pto.tneg ins(%x : {WHOLE}) outs(%kept)
    {between}
    pto.tneg ins(%kept) outs(%out)
    """


def test_a_store_to_part_of_it_shows():
    between = f"""%zero = arith.constant 0 : index
    %top = pto.subview %kept[%zero, %zero] sizes [16, 64] : {WHOLE} -> {HALF}
    pto.texpands ins(-1.0) outs(%top)"""
    expected = np.concatenate([np.ones((16, 64)), DATA[16:]])
    np.testing.assert_array_equal(run(negated_twice(between), x=DATA)["out"].array, expected)


@pytest.mark.parametrize("edits", [False, True])
def test_going_back_and_editing_show(edits):
    debugger = run(negated_twice("pto.tadd ins(%kept, %kept) outs(%kept)"), x=DATA)
    debugger.goto(4)
    expected = 2 * DATA
    if edits:
        debugger.set("%kept[0, 0]", 5)
        expected[0, 0] = -10
    debugger.run()
    np.testing.assert_array_equal(debugger["out"].array, expected)
