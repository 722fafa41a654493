import math

import numpy as np
import pytest
from shaped_programs import complaint, value_of

A = np.array([[0.5, 1.5], [2.5, 4.0]], np.float32)
B = np.array([[2.0, -1.0], [3.0, 0.25]], np.float32)
T, ROW = "tensor<2x2xf32>", "tensor<2xf32>"
PARAMETERS = f"%a: {T}, %b: {T}, %row: {ROW}, %n: i32"
ONE, BOTH, OUT = f"ins(%a : {T})", f"ins(%a, %b : {T}, {T})", f"outs(%b : {T})"
SAME = "affine_map<(d0, d1) -> (d0, d1)>"

UNARY = {
    **{name: getattr(np, name) for name in ("exp", "log", "abs", "ceil", "floor", "sqrt", "square", "tanh")},
    "negf": lambda a: -a,
    "reciprocal": lambda a: 1 / a,
    "round": lambda a: np.floor(a + 0.5),
    "rsqrt": lambda a: a**-0.5,
    "erf": np.vectorize(math.erf),
}
BINARY = {"add": A + B, "sub": A - B, "mul": A * B, "div": A / B, "powf": A**B}
BINARY |= {"max": np.maximum(A, B), "min": np.minimum(A, B)}

CASES = [
    *[(f"linalg.{name} {ONE} {OUT} -> {T}", function(A)) for name, function in UNARY.items()],
    *[(f"linalg.{name} {BOTH} {OUT} -> {T}", expected) for name, expected in BINARY.items()],
    (f"linalg.elemwise_unary {{fun = #linalg.unary_fn<log>}} {ONE} {OUT} -> {T}", np.log(A)),
    (f"linalg.elemwise_binary {{fun = #linalg.binary_fn<mul>}} ins(%a, %n : {T}, i32) {OUT} -> {T}", A * -3),
    (f"linalg.fill ins(%n : i32) {OUT} -> {T}", np.full((2, 2), -3)),
    (f"linalg.copy {ONE} {OUT} -> {T}", A),
    (f"linalg.transpose {ONE} {OUT} permutation = [1, 0]", A.T),
    (f"linalg.broadcast ins(%row : {ROW}) {OUT} dimensions = [1]", [[1, 1], [2, 2]]),
    (f"linalg.matmul {BOTH} {OUT} -> {T}", B + A @ B),
    (f"linalg.matmul_transpose_a {BOTH} {OUT} -> {T}", B + A.T @ B),
    (f"linalg.matmul_transpose_b {BOTH} {OUT} -> {T}", B + A @ B.T),
    (
        f""""linalg.sub"(%a, %b, %b) <{{operandSegmentSizes = array<i32: 2, 1>}}> ({{
        ^bb0(%x: f32, %y: f32, %z: f32):
            %d = "arith.subf"(%x, %y) : (f32, f32) -> f32
            "linalg.yield"(%d) : (f32) -> ()
        }}) : ({T}, {T}, {T}) -> {T}""",
        A - B,
    ),
    (
        f"linalg.reduce {{ arith.addf }} {ONE} outs(%row : {ROW}) dimensions = [1]",
        A.sum(1) + np.array([1, 2]),
    ),
    (
        f"""linalg.reduce ins(%b : {T}) outs(%row : {ROW}) dimensions = [0] (%x: f32, %y: f32) {{
            %m = arith.maxnumf %x, %y : f32
            linalg.yield %m : f32
        }}""",
        [3, 2],
    ),
    (
        f"""linalg.map {BOTH} {OUT} (%x: f32, %y: f32) {{
            %m = arith.mulf %x, %y : f32
            linalg.yield %m : f32
        }}""",
        A * B,
    ),
    (
        f"""linalg.generic {{indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>,
            affine_map<(d0, d1) -> (d0)>, {SAME}],
            iterator_types = ["parallel", "parallel"]}} ins(%a, %row : {T}, {ROW}) {OUT} {{
        ^bb0(%x: f32, %y: f32, %z: f32):
            %j = linalg.index 1 : index
            %k = arith.index_cast %j : index to i32
            %l = arith.muli %k, %n : i32
            %f = arith.sitofp %l : i32 to f32
            %p = math.fma %x, %y, %f : f32
            linalg.yield %p : f32
        }} -> {T}""",
        A.T * [[1], [2]] + [0, -3],
    ),
]


@pytest.mark.parametrize(("op", "expected"), CASES)
def test_results(op, expected):
    result = value_of("%r", PARAMETERS, f"%r = {op}", a=A, b=B, row=[1, 2], n=-3)
    np.testing.assert_allclose(result, expected, rtol=1e-6)


@pytest.mark.parametrize(("name", "expected"), [("div", [-3, 3]), ("div_unsigned", [124, 3])])
def test_integer_division_into_a_memref(name, expected):
    type = "memref<2xi8>"
    body = f"linalg.{name} ins(%a, %b : {type}, {type}) outs(%a : {type})"
    assert value_of("%a", f"%a: {type}, %b: {type}", body, a=[-7, 7], b=[2, 2]) == expected


@pytest.mark.parametrize(("side", "subscripts"), [("a", "bki,bkj->bij"), ("b", "bik,bjk->bij")])
def test_a_batch_with_one_side_transposed(side, subscripts):
    type, (a, b, start) = "tensor<2x3x3xi32>", np.arange(54, dtype="i4").reshape(3, 2, 3, 3) ** 2 % 11
    operands = f"ins(%a, %b : {type}, {type}) outs(%sum : {type})"
    body = f"%r = linalg.batch_matmul_transpose_{side} {operands} -> {type}"
    result = value_of("%r", f"%a: {type}, %b: {type}, %sum: {type}", body, a=a, b=b, sum=start)
    assert result == (start + np.einsum(subscripts, a, b)).tolist()


def test_a_batch_of_narrow_integers_is_widened_first():
    narrow, wide = "tensor<2x1x1xi8>", "tensor<2x1x1xi32>"
    body = f"%r = linalg.batch_matmul ins(%a, %a : {narrow}, {narrow}) outs(%sum : {wide}) -> {wide}"
    assert value_of("%r", f"%a: {narrow}, %sum: {wide}", body, a=[100, -3], sum="ones") == [[[10001]], [[10]]]


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (f"linalg.add ins(%a, %row : {T}, {ROW}) {OUT} -> {T}", "constraint: %row is 2, but %b is 2×2"),
        (f"linalg.transpose {ONE} {OUT} permutation = [1, 1]", "constraint: [1, 1] does not permute"),
        (f"linalg.reduce {{ arith.subf }} {ONE} outs(%row : {ROW}) dimensions = [1]", "unsupported"),
        (f'linalg.matmul {{input_precision = "hf32"}} {BOTH} {OUT} -> {T}', "unsupported"),
    ],
)
def test_mistakes(op, expected):
    assert complaint(PARAMETERS, f"%r = {op}").startswith(expected)
