import pytest
from support import run

from tests.isa.hivm.memrefs import memref, move

GM, UB = memref("3xi32"), memref("3xi32", "ub")


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("none", [3, 5, 1]),
        ("add", [9, 4, 3]),
        ("max", [6, 5, 2]),
        ("min", [3, -1, 1]),
        ("umax", [6, -1, 2]),
        ("umin", [3, 5, 1]),
        ("and", [2, 5, 0]),
        ("or", [7, -1, 3]),
        ("xor", [5, -6, 3]),
    ],
)
def test_atomic_kinds(kind, expected):
    operands = {"x": [3, 5, 1], "y": [6, -1, 2]}
    stored = run(move("store", "x", UB, "y", GM, f"atomic = <{kind}>"), **operands)
    assert stored["%y"].array.tolist() == expected
    text = "%old = " + move("atomic_rmw", "x", UB, "y", GM, f"atomic_kind = <{kind}> -> tensor<3xi32>")
    changed = run(text, **operands)
    assert (changed["%old"].array.tolist(), changed["%y"].array.tolist()) == (operands["y"], expected)


def test_set_atomic_holds_until_it_is_reset():
    store = move("store", "x", UB, "y", GM)
    text = "hivm.hir.set_atomic kind = <add>[type = i32]\n" + store * 2
    assert run(text, x=[1, 2, 3], y=[1, 1, 1])["%y"].array.tolist() == [3, 5, 7]
    text += "hivm.hir.set_atomic kind = <none>[type = i32]\n" + store
    assert run(text, x=[1, 2, 3], y=[1, 1, 1])["%y"].array.tolist() == [1, 2, 3]


def test_exchange_swaps_the_chosen_elements():
    text = move("atomic_xchg", "x", UB, "y", GM, "mask(%m : memref<3xi1>)")
    debugger = run(text, x=[1, 2, 3], y=[4, 5, 6], m=[1, 0, 1])
    assert (debugger["%x"].array.tolist(), debugger["%y"].array.tolist()) == ([4, 2, 6], [1, 5, 3])


def test_compare_and_swap():
    text = f"hivm.hir.atomic_cas ins(%a, %b : {UB}, {UB}) outs(%y : {GM})"
    assert run(text, a=[4, 0, 6], b=[1, 2, 3], y=[4, 5, 6])["%y"].array.tolist() == [1, 5, 3]
