import numpy as np
import pytest
from support import only_finding, run

TABLE, TILE = "memref<8xi32>", "tensor<3xi32>"
OPERANDS = {"table": np.arange(10, 18), "at": [7, 99, 2], "mask": [1, 0, 1], "x": [1, 2, 3]}
AT, MASK, X = f"%at : {TILE}", "%mask : tensor<3xi1>", f"%x : {TILE}"


@pytest.mark.parametrize(("name", "burst"), [("indirect_load", ""), ("gather_load", "%burst : i32,")])
def test_masked_loads(name, burst):
    text = (
        f"%y = hivm.hir.{name} ins(%table : {TABLE}, {AT}, {burst} {MASK}, {X}) outs(%d : {TILE}) -> {TILE}"
    )
    assert run(text, **OPERANDS)["%y"].array.tolist() == [17, 2, 12]


@pytest.mark.parametrize(
    "op", [f"indirect_store ins({X}, {AT}, {MASK})", f"scatter_store ins({AT}, {X}, %burst : i32, {MASK})"]
)
def test_masked_stores(op):
    table = run(f"hivm.hir.{op} outs(%table : {TABLE})", **OPERANDS)["%table"]
    assert table.array.tolist() == [10, 11, 3, 13, 14, 15, 16, 1]


def test_an_offset_past_the_end():
    text = f"%y = hivm.hir.indirect_load ins(%table : {TABLE}, {AT}) outs(%d : {TILE}) -> {TILE}"
    assert only_finding(text, at=[0, 8, 1]).kind == "out-of-bounds"


def test_strided_load_and_store():
    walk = "strides([%step : i32]) numels([%count : i32])"
    text = f"""
    %y = hivm.hir.stride_load ins(%table : {TABLE}) outs(%d : {TILE}) offset(%first : i32) other(%fill : i32)
      {walk} -> {TILE}
    hivm.hir.stride_store ins(%y : {TILE}) outs(%table : {TABLE}) offset(%count : i32) {walk}"""
    debugger = run(text, table=OPERANDS["table"], first=1, step=3, count=2, fill=-1)
    assert debugger["%y"].array.tolist() == [11, 14, -1]
    assert debugger["%table"].array.tolist() == [10, 11, 11, 13, 14, 14, 16, 17]


def test_different_values_for_one_place():
    text = f"hivm.hir.indirect_store ins({X}, {AT}) outs(%table : {TABLE})"
    assert only_finding(text, x=[1, 2, 3], at=[4, 0, 4]).kind == "target-dependent"
    assert run(text, x=[3, 2, 3], at=[4, 0, 4])["%table"].array[4] == 3
