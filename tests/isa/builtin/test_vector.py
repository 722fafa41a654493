import numpy as np
import pytest
from shaped_programs import DYNAMIC, complaint, function, value_of
from support import run

A = np.array([[0, 1, -2], [3, 4, 5]], np.int32)
V, ROW, MASK = "vector<2x3xi32>", "vector<3xi32>", "vector<3xi1>"
PARAMETERS = f"%v: {V}, %row: {ROW}, %x: i32"
TWO = f"%m = vector.constant_mask [2] : {MASK}\n"
SWAP = "permutation_map = affine_map<(d0, d1) -> (d1, d0)>"


def result(body, whole="memref<2x3xi32>", name="%r"):
    return value_of(name, f"{PARAMETERS}, %a: {whole}", body, v=A, a=A.copy(), row=[6, 7, 8], x=9)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"%r = vector.broadcast %row : {ROW} to {V}", [[6, 7, 8]] * 2),
        (f"%r = vector.splat %x : {ROW}", [9] * 3),
        (f"%r = vector.shape_cast %v : {V} to vector<6xi32>", A.ravel().tolist()),
        (f"%r = vector.bitcast %row : {ROW} to vector<6xi16>", [6, 0, 7, 0, 8, 0]),
        (f"%r = vector.transpose %v, [1, 0] : {V} to vector<3x2xi32>", A.T.tolist()),
        ("%r = vector.step : vector<3xindex>", [0, 1, 2]),
        ("%r = vector.from_elements %x, %x : vector<2xi32>", [9, 9]),
        ("%f = arith.constant dense<3.0> : vector<1xf32>\n%r = vector.fma %f, %f, %f : vector<1xf32>", [12]),
        ("%r = vector.create_mask %c1, %c7 : vector<2x2xi1>", [[True, True], [False, False]]),
        (f'%r = "vector.constant_mask"() <{{mask_dim_sizes = [1]}}> : () -> {MASK}', [True, False, False]),
        (f"%r = vector.extract %v[1] : {ROW} from {V}", [3, 4, 5]),
        (
            f'%r = "vector.extract"(%v, %c2) <{{static_position = array<i64: 0, {DYNAMIC}>}}> '
            f": ({V}, index) -> i32",
            -2,
        ),
        (f"%r = vector.extractelement %row[%c1 : index] : {ROW}", 7),
        (f"%r = vector.insert %row, %v[0] : {ROW} into {V}", [[6, 7, 8], [3, 4, 5]]),
        (f"%r = vector.insertelement %x, %row[%c2 : index] : {ROW}", [6, 7, 9]),
        (
            "%r = vector.extract_strided_slice %v {offsets = [1], sizes = [1], strides = [1]} "
            f": {V} to vector<1x3xi32>",
            [[3, 4, 5]],
        ),
        (
            f"%r = vector.insert_strided_slice %row, %v {{offsets = [1, 0], strides = [1]}} : {ROW} into {V}",
            [[0, 1, -2], [6, 7, 8]],
        ),
        (f"%r = vector.multi_reduction <add>, %v, %row [0] : {V} to {ROW}", [9, 12, 11]),
        (f"%r = vector.multi_reduction <minsi>, %v, %x [0, 1] : {V} to i32", -2),
        (f"%r = vector.multi_reduction <maxui>, %v, %x [0, 1] : {V} to i32", -2),
        (f"%r = vector.reduction <mul>, %row : {ROW} into i32", 336),
        (f"%r = vector.reduction <minsi>, %row : {ROW} into i32", 6),
        (
            TWO
            + f"%r = vector.mask %m {{ vector.reduction <add>, %row, %x : {ROW} into i32 }} : {MASK} -> i32",
            22,
        ),
        (
            f"""{TWO}%r = vector.mask %m {{
                %sum = vector.reduction <add>, %row, %x : {ROW} into i32
                vector.yield %sum : i32
            }} : {MASK} -> i32""",
            22,
        ),
        (f"%r = vector.load %a[%c1, %c0] : memref<2x3xi32>, {ROW}", [3, 4, 5]),
        (
            TWO
            + f"%r = vector.maskedload %a[%c1, %c1], %m, %row : memref<2x3xi32>, {MASK}, {ROW} into {ROW}",
            [4, 5, 8],
        ),
    ],
)
def test_results(body, expected):
    assert result(body) == expected


@pytest.mark.parametrize("whole", ["memref<2x3xi32>", "tensor<2x3xi32>"])
@pytest.mark.parametrize(
    ("operands", "type", "expected"),
    [
        ("%a[%c0, %c1], %x", ROW, [1, -2, 9]),
        ("%a[%c0, %c1], %x {in_bounds = [true]}", ROW, [1, -2, None]),
        ("%a[%c1, %c0], %x, %m {in_bounds = [true]}", ROW, [3, 4, 9]),
        (f"%a[%c0, %c0], %x {{{SWAP}}}", "vector<3x2xi32>", A.T.tolist()),
        ("%a[%c0, %c1], %x {permutation_map = affine_map<(d0, d1) -> (d0, 0)>}", V, [[1] * 3, [4] * 3]),
        ("%a[%c1, %c1], %x", "vector<i32>", 4),
    ],
)
def test_transfer_read(whole, operands, type, expected):
    assert result(TWO + f"%r = vector.transfer_read {operands} : {whole}, {type}", whole) == expected


@pytest.mark.parametrize("whole", ["memref<2x3xi32>", "tensor<2x3xi32>"])
@pytest.mark.parametrize(
    ("operands", "type", "expected"),
    [
        ("%row, %a[%c0, %c1]", ROW, [[0, 6, 7], [3, 4, 5]]),
        ("%row, %a[%c1, %c0], %m {in_bounds = [true]}", ROW, [[0, 1, -2], [6, 7, 5]]),
        (f"%v, %a[%c0, %c1] {{{SWAP}}}", V, [[0, 0, 3], [3, 1, 4]]),
    ],
)
def test_transfer_write(whole, operands, type, expected):
    name, assignment = ("%r", "%r = ") if whole.startswith("tensor") else ("%a", "")
    assert (
        result(f"{TWO}{assignment}vector.transfer_write {operands} : {type}, {whole}", whole, name)
        == expected
    )


@pytest.mark.parametrize(
    "store",
    [
        f"vector.maskedstore %a[%c0, %c1], %m, %row : memref<2x3xi32>, {MASK}, {ROW}",
        f"vector.mask %m {{ vector.transfer_write %row, %a[%c0, %c1] : {ROW}, memref<2x3xi32> }} : {MASK}",
        f"""\"vector.transfer_write"(%row, %a, %c0, %c1, %m) <{{in_bounds = [true],
            operandSegmentSizes = array<i32: 1, 1, 2, 1>, permutation_map = affine_map<(d0, d1) -> (d1)>}}>
            : ({ROW}, memref<2x3xi32>, index, index, {MASK}) -> ()""",
    ],
)
def test_masked_stores(store):
    assert result(TWO + store, name="%a") == [[0, 6, 7], [3, 4, 5]]


def test_a_store_past_the_edge_is_reported():
    body = f"vector.store %row, %a[%c0, %c1] : memref<2x3xi32>, {ROW}"
    expected = "out-of-bounds: 1 lanes are written outside %a, which is 2×3"
    assert complaint(f"%row: {ROW}, %a: memref<2x3xi32>", body) == expected


def test_a_vector_function_waits_with_its_pipe():
    callee = """func.func private @read(%a: memref<1xi32>, %b: memref<1xi32>)
        attributes {hivm.vector_function} {
        %c0 = arith.constant 0 : index
        %v = vector.load %a[%c0] : memref<1xi32>, vector<1xi32>
        vector.store %v, %b[%c0] : memref<1xi32>, vector<1xi32>
        return
    }"""
    body = """hivm.hir.wait_flag[<PIPE_S>, <PIPE_V>, <EVENT_ID0>]
        call @read(%a, %b) : (memref<1xi32>, memref<1xi32>) -> ()
        memref.store %x, %a[%c0] : memref<1xi32>
        hivm.hir.set_flag[<PIPE_S>, <PIPE_V>, <EVENT_ID0>]"""
    kernel = function("%a: memref<1xi32>, %b: memref<1xi32>, %x: i32", body)
    assert run(callee + kernel, x=42)["%b"].array.tolist() == [42]
