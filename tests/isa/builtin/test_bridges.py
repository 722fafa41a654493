import numpy as np
import pytest
from support import only_finding, run, tile

CAST = "%r = builtin.unrealized_conversion_cast %a"
TILE = tile("2x8xf32")
A = np.arange(16, dtype=np.float32).reshape(2, 8)


def test_a_tile_stays_itself():
    assert (run(f"{CAST} : {TILE} to {TILE}", a=A)["%r"].array == A).all()


@pytest.mark.parametrize("source", [TILE, "memref<2x8xf32, #pto.address_space<vec>>"])
def test_a_pointer_is_to_the_first_byte(source):
    text = f"""{CAST} : {source} to !pto.ptr<f32, ub>
    %i = arith.constant 9 : index
    %x = pto.load_scalar %r[%i] : !pto.ptr<f32, ub> -> f32"""
    assert run(text, a=A)["%x"].array == 9


@pytest.mark.parametrize("result", [tile("1x16xf32"), "!pto.ptr<f32, gm>", "memref<2x8xf32>"])
def test_any_other_is_unsupported(result):
    assert only_finding(f"{CAST} : {TILE} to {result}", a=A).kind == "unsupported"


@pytest.mark.parametrize("flags", ["nsw", "nuw", "nsw, nuw"])
def test_overflow_flags_change_nothing(flags):
    assert run(f"%r = arith.addi %a, %a overflow<{flags}> : i32", a=4)["%r"].array == 8
