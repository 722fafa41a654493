import ml_dtypes
import numpy as np
import pytest
from hivm_support import assert_gives, finding_of, type_of
from support import attempt

from tests.isa.hivm.memrefs import constants

RANDOM = np.random.default_rng(0)
M, K, N = 32, 128, 16
A, B, C = (RANDOM.integers(-3, 4, shape).astype(np.float32) for shape in ((M, K), (K, N), (M, N)))
SCALE_A, SCALE_B = (RANDOM.integers(125, 130, (rows, K // 32)).astype(np.uint8) for rows in (M, N))
PRODUCT = (A * np.exp2(SCALE_A - 127.0).repeat(32, 1)) @ (B * np.exp2(SCALE_B - 127.0).repeat(32, 1).T)
A8, B8 = A.astype(ml_dtypes.float8_e5m2), B.astype(ml_dtypes.float8_e4m3fn)


def zz(scale):
    return scale.reshape(-1, 16, scale.shape[1] // 2, 2).transpose(0, 2, 1, 3)


def zn(matrix, width):
    return matrix.reshape(-1, 16, matrix.shape[1] // width, width).transpose(2, 0, 1, 3)


def mmad(attributes="", init="true", depth=K, form="tensor", target="a5", sync="", **changes):
    args = {"a": A8, "b": B8, "sa": SCALE_A, "sb": SCALE_B, "c": C} | changes
    a, b, sa, sb, c, *bias = (type_of(array, form) for array in args.values())
    text = f"""{constants(m=M, k=depth, n=N)}{constants("i64", none=-1, one=1)}%init = arith.constant {init}
    {"%y = " if form == "tensor" else ""}hivm.hir.mmadmxL1 {{{attributes}}}
      ins(%a, %b, %sa, %sb, %init, %m, %k, %n{", %bias" if bias else ""}
      : {", ".join([a, b, sa, sb, "i1, index, index, index", *bias])})
      outs(%c : {c}) {sync} {f"-> {c}" if form == "tensor" else ""}"""
    return attempt(text, target, **args)


def result(name="%y", **options):
    debugger = mmad(**options)
    assert debugger.findings == []
    return debugger[name].array


def test_plain_matrices():
    assert (result() == PRODUCT).all()
    assert (result(init="false") == PRODUCT + C).all()
    assert (result(bias=C[:1]) == PRODUCT + C[:1]).all()
    assert (result(attributes="a_transpose, b_transpose", a=A8.T, b=B8.T) == PRODUCT).all()


def test_bytes_with_a_format():
    formats = "lhsFormat = 1 : i32, rhsFormat = 2 : i32"
    assert (result(attributes=formats, a=A8.view(np.int8), b=B8.view(np.int8)) == PRODUCT).all()
    assert mmad(a=A8.view(np.int8)).findings[0].kind == "unsupported"


def test_fp4_comes_in_pairs_along_k():
    a, b = (each.astype(ml_dtypes.float4_e2m1fn).view(np.uint8) for each in (A, B))
    packed = {"a": a[:, ::2] | a[:, 1::2] << 4, "b": b[::2] | b[1::2] << 4}
    formats = "lhsFormat = 3 : i32, rhsFormat = 3 : i32"
    assert (result(attributes=formats, depth=K // 2, **packed) == PRODUCT).all()


@pytest.mark.parametrize("laid_out", [zz, lambda scale: zz(scale).ravel()])
def test_fractals(laid_out):
    operands = {"a": zn(A8, 32), "b": zn(B8.T, 32), "sa": laid_out(SCALE_A), "sb": laid_out(SCALE_B)}
    found = result("%c", attributes="b_transpose", form="memref", c=zn(C, 16), **operands)
    assert (found == zn(PRODUCT, 16)).all()


def test_it_waits_for_the_load_of_a_scale():
    sync = f"sync_related_args(%none, %one{', %none' * 6} : {', '.join(['i64'] * 8)})"
    assert mmad(form="memref", sync=sync).findings[0].kind == "deadlock"


def test_what_cannot_run():
    assert mmad(sa=SCALE_A[0]).findings[0].kind == "out-of-bounds"
    assert "came with a5" in mmad(target="a2a3").findings[0].message


def test_load_scale():
    assert_gives(zz(SCALE_A), "load_scale", [SCALE_A])
    assert_gives(SCALE_A, "load_scale", [SCALE_A])
    assert "16×2" in finding_of("load_scale", [SCALE_A], [np.zeros((2, 1, 16, 16), np.uint8)]).message
