import pytest
from shaped_programs import DYNAMIC, value_of

T = "tensor<4xindex>"
SQUARE = "%square = arith.muli %i, %i : index\n%one = tensor.splat %square : tensor<1xindex>\n"
INSERT = f"""{SQUARE} scf.forall.in_parallel {{
    tensor.parallel_insert_slice %one into %out[%i] [1] [1] : tensor<1xindex> into {T}
}}"""


@pytest.mark.parametrize(("rows", "expected"), [(0, 100), (3, 100 + (0 + 1 + 2) * (1 + 3))])
def test_parallel_reduces_over_every_combination(rows, expected):
    body = """%r = scf.parallel (%i, %j) = (%c0, %c1) to (%rows, %c5) step (%c1, %c2) init (%c100) -> index {
        %product = arith.muli %i, %j : index
        scf.reduce(%product : index) {
        ^bb0(%x: index, %y: index):
            %sum = arith.addi %x, %y : index
            scf.reduce.return %sum : index
        }
    }"""
    assert value_of("%r", "%rows: index", body, rows=rows) == expected


def test_parallel_needs_no_terminator():
    body = "scf.parallel (%i) = (%c0) to (%c3) step (%c2) { memref.store %i, %m[%i] : memref<3xindex> }"
    assert value_of("%m", "%m: memref<3xindex>", body, m="ones") == [0, 1, 2]


@pytest.mark.parametrize(
    ("loop", "expected"),
    [
        (f"scf.forall (%i) in (%c3) shared_outs(%out = %t) -> ({T}) {{ {INSERT} }}", [0, 1, 4, 7]),
        (
            f"scf.forall (%i) = (1) to (4) step (2) shared_outs(%out = %t) -> ({T}) {{ {INSERT} }}",
            [7, 1, 7, 9],
        ),
        (
            f""""scf.forall"(%c3, %t) <{{operandSegmentSizes = array<i32: 0, 1, 0, 1>,
                staticStep = array<i64: 1>,
                staticLowerBound = array<i64: 2>, staticUpperBound = array<i64: {DYNAMIC}>}}> ({{
                ^bb0(%i: index, %out: {T}): {INSERT} }}) : (index, {T}) -> {T}""",
            [7, 7, 4, 7],
        ),
    ],
)
def test_forall_fills_its_shared_output(loop, expected):
    assert value_of("%r", f"%t: {T}", f"%r = {loop}", t=7) == expected
