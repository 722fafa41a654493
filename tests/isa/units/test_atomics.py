"""One atomic store under every spelling."""

import numpy as np
import pytest
from cube_support import kernel
from cube_tiles import acc
from support import attempt, kinds, tile

from tests.isa.hivm.memrefs import memref, move
from tests.isa.tile.test_transfer import store

EDGES = np.float32(
    [0.0, -0.0, np.inf, -np.inf, np.nan, 1e-45, 3e38, -3e38, 1, 2**24, 2**24 + 2, -1, 0.1, 3, 5, 7]
)
OLD, NEW = (grid.copy() for grid in np.meshgrid(EDGES, EDGES))
VIEW = [16, 16], [16, 1]
PLAIN_STORES = {
    "tile": store(tile("16x16xf32"), *VIEW),
    "accumulator": store(acc("16x16xf32"), *VIEW),
    "burst": "pto.mte_ub_gm %t, %gm, 64 nburst(16, 64, 64)",
    "fixpipe": "pto.mte_l0c_gm %t, %gm, 16, 16, 16, 16, 0, 0, nz2nd",
    "hivm": move("store", "t", memref("16x16xf32", "ub"), "gm", memref("16x16xf32")),
    "nz2nd": move("nz2nd", "t", memref("16x16xf32", "cbuf"), "gm", memref("16x16xf32")),
}


def stored(spelling, before, body=None):
    body = before + (body or PLAIN_STORES[spelling])
    if space := {"burst": "ub", "fixpipe": "l0c"}.get(spelling):
        body = kernel(body, t=f"f32, {space}", gm="f32, gm")
    return attempt(body, t=NEW, gm=OLD)


def reference(operation):
    """+0 is above -0, and a NaN wins."""
    if operation == "add":
        with np.errstate(all="ignore"):
            return OLD + NEW
    pick = {"max": max, "min": min}[operation]
    pairs = zip(OLD.ravel(), NEW.ravel(), strict=True)
    return np.float32(
        [
            np.nan if np.isnan(pair).any() else pick(pair, key=lambda x: (x, np.copysign(1, x)))
            for pair in pairs
        ]
    )


@pytest.mark.parametrize("operation", ["add", "max", "min"])
@pytest.mark.parametrize("spelling", PLAIN_STORES)
def test_every_plain_store_follows_ctrl(spelling, operation):
    debugger = stored(spelling, f"pto.set_atomic_f32\npto.set_atomic_{operation}\n")
    assert list(map(repr, debugger["%gm"].array.ravel())) == list(map(repr, reference(operation).ravel()))


@pytest.mark.parametrize("spelling", PLAIN_STORES)
def test_a_mode_for_another_type_is_reported(spelling):
    assert "constraint" in kinds(stored(spelling, "pto.set_atomic_s32\n"))


def test_a_store_with_its_own_mode_leaves_atomics_off():
    twice = store(tile("16x16xf32"), *VIEW, attributes="{atomicType = #pto<atomic_type atomic_add>}")
    twice += PLAIN_STORES["tile"].splitlines()[-1]
    np.testing.assert_array_equal(
        stored("tile", "pto.set_atomic_f32\n", twice)["%gm"].array.ravel(), NEW.ravel()
    )


def test_setting_the_mode_does_not_turn_saturation_on():
    body = """%one = arith.constant 1.0 : f32
        pto.set_atomic_none
        pto.mte_l0c_gm %t, %gm, 16, 16, 16, 16, 0, 0, pre_quant(%one, mode = f32_f16), nz2nd"""
    debugger = attempt(
        kernel(body, t="f32, l0c", gm="f16, gm"), t=np.full(256, 1e6, "f4"), gm=np.zeros(256, "f2")
    )
    assert np.isposinf(debugger["%gm"].array).all()
