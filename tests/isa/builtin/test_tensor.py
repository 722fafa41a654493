import numpy as np
import pytest
from shaped_programs import DYNAMIC, complaint, function, value_of
from support import attempt

A = np.arange(6, dtype=np.int32).reshape(2, 3)
T = "tensor<2x3xi32>"
PARAMETERS = f"%a: {T}, %x: i32"
PAIR = "%pair = tensor.splat %x : tensor<2xi32>\n"
PADDING = "{\n^bb0(%i: index, %j: index):\ntensor.yield %x : i32\n}"

CASES = [
    ("%r = tensor.empty(%c2) : tensor<?xf16>", [None, None]),
    ("%r = bufferization.alloc_tensor() : tensor<2xi1>", [None, None]),
    (f"%r = bufferization.alloc_tensor() copy(%a) : {T}", A.tolist()),
    ("%r = tensor.splat %x[%c2] : tensor<?xi32>", [9, 9]),
    ("%r = tensor.from_elements %c3, %c1 : tensor<2x1xindex>", [[3], [1]]),
    (f"%r = tensor.dim %a, %c1 : {T}", 3),
    (f"%r = tensor.rank %a : {T}", 2),
    (f"%r = tensor.extract %a[%c1, %c2] : {T}", 5),
    (f"%r = tensor.insert %x into %a[%c1, %c0] : {T}", [[0, 1, 2], [9, 4, 5]]),
    (f"%r = tensor.extract_slice %a[1, 0] [1, %c2] [1, 2] {{a_mark}} : {T} to tensor<?xi32>", [3, 5]),
    (f"%r = tensor.extract_slice %a[0, 2] [2, 3] [1, -1] : {T} to {T}", [[2, 1, 0], [5, 4, 3]]),
    (f"%r = tensor.extract_slice %a[0, 7] [2, %c0] [1, 1] : {T} to tensor<2x?xi32>", [[], []]),
    (
        PAIR + f"%r = tensor.insert_slice %pair into %a[0, %c1] [2, 1] [1, 1] : tensor<2xi32> into {T}",
        [[0, 9, 2], [3, 9, 5]],
    ),
    (
        PAIR
        + f"""%r = "tensor.insert_slice"(%pair, %a, %c1) <{{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>,
            static_offsets = array<i64: {DYNAMIC}, 0>, static_sizes = array<i64: 1, 2>,
            static_strides = array<i64: 1, 2>}}> : (tensor<2xi32>, {T}, index) -> {T}""",
        [[0, 1, 2], [9, 4, 9]],
    ),
    (f"%r = tensor.cast %a : {T} to tensor<?x3xi32>", A.tolist()),
    (f"%r = tensor.bitcast %a : {T} to tensor<2x3xui32>", A.tolist()),
    (f"%r = tensor.collapse_shape %a [[0, 1]] : {T} into tensor<6xi32>", list(range(6))),
    (f"%r = tensor.expand_shape %a [[0, 1], [2]] : {T} into tensor<?x1x3xi32>", A[:, None].tolist()),
    (
        f"""%r = "tensor.expand_shape"(%a, %c2) <{{reassociation = [[0, 1], [2]],
            static_output_shape = array<i64: 1, {DYNAMIC}, 3>}}> : ({T}, index) -> tensor<1x?x3xi32>""",
        A[None].tolist(),
    ),
    (
        "%s = tensor.from_elements %c3, %c2 : tensor<2xindex>\n"
        f"%r = tensor.reshape %a(%s) : ({T}, tensor<2xindex>) -> tensor<?x?xi32>",
        A.reshape(3, 2).tolist(),
    ),
    (f"%r = tensor.concat dim(1) %a, %a : ({T}, {T}) -> tensor<2x6xi32>", np.hstack([A, A]).tolist()),
    (
        f"%r = tensor.pad %a low[0, %c1] high[1, 0] {PADDING} : {T} to tensor<3x?xi32>",
        np.pad(A, [(0, 1), (1, 0)], constant_values=9).tolist(),
    ),
    (
        PAIR + "%r = memref.alloc() : memref<2xi32>\nbufferization.materialize_in_destination "
        "%pair in writable %r : (tensor<2xi32>, memref<2xi32>) -> ()",
        [9, 9],
    ),
]


@pytest.mark.parametrize(("body", "expected"), CASES)
def test_results(body, expected):
    assert value_of("%r", PARAMETERS, body, a=A, x=9) == expected


def test_a_slice_past_the_edge_is_reported_and_undefined_there():
    body = f"%r = tensor.extract_slice %a[1, %c2] [1, 2] [1, 1] : {T} to tensor<2xi32>"
    debugger = attempt(function(PARAMETERS, body), a=A)
    assert [finding.message for finding in debugger.findings] == [
        "tensor.extract_slice reaches [1:2, 2:4] of 2×3"
    ]
    assert debugger["%r"].defined.tolist() == [True, False]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"%r = tensor.insert %x into %a[%c2, %c0] : {T}", "out-of-bounds"),
        (f"%r = tensor.dim %a, %c2 : {T}", "constraint: there is no axis 2"),
        (
            f"%r = tensor.collapse_shape %a [[1, 0]] : {T} into tensor<6xi32>",
            "constraint: [[1, 0]] does not group",
        ),
        (
            f"%r = tensor.expand_shape %a [[0], [1, 2]] : {T} into tensor<2x2x2xi32>",
            "constraint: 2×3 does not split",
        ),
        ("%r = tensor.empty() : tensor<99999x99999xf32>", "capacity"),
    ],
)
def test_mistakes(body, expected):
    assert complaint(PARAMETERS, body).startswith(expected)


@pytest.mark.parametrize(
    "op",
    [
        "%r = tensor.insert_slice %a into %b[%i] [2] [1] : tensor<2xf32> into tensor<4xf32>",
        "%r = tensor.insert %x into %a[%i] : tensor<4xf32>",
        "%r = tensor.empty(%n) : tensor<?xf32>",
        "%r = memref.dim %a, %i : memref<4x2xf32>",
        "memref.store %x, %a[%i] : memref<4xf32>",
        "%r = vector.transfer_read %a[%i], %x : memref<4xf32>, vector<4xf32>",
    ],
)
def test_a_pasted_op_finds_the_types_of_its_inputs(op):
    assert attempt(op).findings == []
