import numpy as np
import pytest
from shaped_programs import DYNAMIC, complaint, function, value_of
from support import run

A = np.arange(24, dtype=np.int32).reshape(4, 6)
M = "memref<4x6xi32>"
ROW = "memref<6xi32, strided<[1], offset: ?>>"
SECOND_ROW = f"%row = memref.subview %a[%c1, 0] [1, 6] [1, 1] : {M} to {ROW}\n"
BLOCK = "memref<2x4xi32, strided<[6, 1], offset: 7>>"
INNER = f"%block = memref.subview %a[1, 1] [2, 4] [1, 1] : {M} to {BLOCK}\n"

VIEWS = [
    (
        f"%r = memref.subview %a[1, %c1] [2, 3] [2, 2] : {M} to memref<2x3xi32, strided<[12, 2], offset: ?>>",
        A[1::2, 1::2],
    ),
    (
        f"%r = memref.subview %a[0, 2] [%c3, 1] [1, 1] : {M} to memref<?xi32, strided<[6], offset: 2>>",
        A[:3, 2],
    ),
    (
        f"""%r = "memref.subview"(%a, %c2) <{{operandSegmentSizes = array<i32: 1, 0, 1, 0>,
            static_offsets = array<i64: 1, 0>, static_sizes = array<i64: {DYNAMIC}, 6>,
            static_strides = array<i64: 1, 1>}}>
            : ({M}, index) -> memref<?x6xi32, strided<[6, 1], offset: 6>>""",
        A[1:3],
    ),
    (
        SECOND_ROW + f"%r = memref.reinterpret_cast %row to offset: [%c2], sizes: [3], strides: [7] : {ROW} "
        "to memref<3xi32, strided<[7], offset: ?>>",
        A.ravel()[2::7][:3],
    ),
    (f"%r = memref.cast %a : {M} to memref<?x?xi32>", A),
    (f"%r = builtin.unrealized_conversion_cast %a : {M} to memref<?x?xi32>", A),
    (SECOND_ROW + f"%r = memref.cast %row : {ROW} to memref<?xi32, affine_map<(d0)[s0] -> (d0 + s0)>>", A[1]),
    (f"%r = memref.memory_space_cast %a : {M} to memref<4x6xi32, #hivm.address_space<gm>>", A),
    (f"%r = memref.collapse_shape %a [[0, 1]] : {M} into memref<24xi32>", A.ravel()),
    (
        INNER + f"%r = memref.expand_shape %block [[0], [1, 2]] output_shape [2, 2, 2] : {BLOCK} "
        "into memref<2x2x2xi32, strided<[6, 2, 1], offset: 7>>",
        A[1:3, 1:5].reshape(2, 2, 2),
    ),
    (f"%r = bufferization.clone %a : {M} to {M}", A),
    (f"%t = bufferization.to_tensor %a restrict writable : {M}\n%r = bufferization.to_memref %t : {M}", A),
    (f"%t = bufferization.to_tensor %a : {M}\n%r = bufferization.to_buffer %t : tensor<4x6xi32> to {M}", A),
    (f"%r = memref.alloc(%c4) : memref<?x6xi32>\nmemref.copy %a, %r : {M} to memref<?x6xi32>", A),
    (SECOND_ROW + f"%r = memref.load %row[%c2] : {ROW}", A[1, 2]),
    (f"%r = memref.dim %a, %c1 : {M}", np.array(6)),
    (f"%r = memref.rank %a : {M}", np.array(2)),
]


@pytest.mark.parametrize(("body", "expected"), VIEWS)
def test_views_and_copies(body, expected):
    assert value_of("%r", f"%a: {M}", body, a=A) == expected.tolist()


@pytest.mark.parametrize("op", ["alloc", "alloca"])
def test_new_memory_holds_only_what_is_stored(op):
    body = f"%r = memref.{op}() {{alignment = 64}} : memref<3xi32>\nmemref.store %x, %r[%c1] : memref<3xi32>"
    assert value_of("%r", "%x: i32", body, x=7) == [None, 7, None]


def test_freed_memory_is_undefined():
    assert value_of("%a", "%a: memref<2xi32>", "memref.dealloc %a : memref<2xi32>") == [None, None]


def test_a_view_reads_bytes_as_another_type():
    body = "%r = memref.view %a[%c2][%c2] : memref<8xi8> to memref<?xi16>"
    assert value_of("%r", "%a: memref<8xi8>", body, a="arange") == [0x0302, 0x0504]


def test_reshape_takes_its_sizes_from_memory():
    body = f"%r = memref.reshape %a(%s) : ({M}, memref<2xi64>) -> memref<?x?xi32>"
    assert value_of("%r", f"%a: {M}, %s: memref<2xi64>", body, a=A, s=[3, 8]) == A.reshape(3, 8).tolist()


def test_strided_metadata():
    types = "memref<i32>, index, index, index, index, index"
    body = INNER + f"%base, %m:5 = memref.extract_strided_metadata %block : {BLOCK} -> {types}"
    debugger = run(function(f"%a: {M}", body), a=A)
    assert [debugger[name].array for name in ("%base", "%m#0", "%m#1", "%m#2", "%m#3", "%m#4")] == [
        0,
        7,
        2,
        4,
        6,
        1,
    ]


def test_a_generated_pointer_has_no_end():
    body = "%r = memref.load %a[%c1000] : memref<?xi32>"
    assert value_of("%r", "%a: memref<?xi32>", body, a="arange") == 1000


@pytest.mark.parametrize(
    "declaration",
    [
        'memref.global "private" constant @table : memref<3xi32> = dense<[4, 5, 6]> {alignment = 64 : i64}',
        '"memref.global"() <{constant, initial_value = dense<[4, 5, 6]> : tensor<3xi32>, sym_name = "table", '
        "type = memref<3xi32>}> : () -> ()",
    ],
)
def test_a_global_has_its_initial_value(declaration):
    kernel = function("", "%r = memref.get_global @table : memref<3xi32>")
    assert run(f"module {{\n{declaration}\n{kernel}}}")["%r"].array.tolist() == [4, 5, 6]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"%r = memref.load %a[%c0, %c6] : {M}", "out-of-bounds: through %a, memref.load reads [0:1, 6:7]"),
        (f"%r = memref.load %a[%c0] : {M}", "constraint: on a5, memref.load requires that each axis"),
        (
            f"%r = memref.subview %a[4, 0] [1, 6] [1, 1] : {M} to {ROW}",
            "out-of-bounds: %r is [4:5, 0:6] of 4×6",
        ),
        (f"%r = memref.cast %a : {M} to memref<?x5xi32>", "constraint: the shape is 4×6"),
        ("%r = memref.alloc() : memref<?xi32>", "constraint: a ? i32 memref needs 1 sizes"),
        (
            INNER + f"%r = memref.collapse_shape %block [[0, 1]] : {BLOCK} into memref<8xi32>",
            "constraint: axes [0, 1]",
        ),
        ("%r = memref.get_global @nothing : memref<3xi32>", "constraint: there is no memref.global @nothing"),
    ],
)
def test_mistakes(body, expected):
    assert complaint(f"%a: {M}", body).startswith(expected)
