import numpy as np
import pytest
from hivm_support import UB, program
from support import attempt, kinds

FLOATS, INTEGERS = np.arange(32, dtype="f4"), np.arange(32, dtype="i4")
FLAG = "[<PIPE_V>, <PIPE_S>, <EVENT_ID{}>]\n"


def across(text, event=7):
    return f"hivm.hir.set_flag{FLAG.format(event)}{text}\nhivm.hir.wait_flag{FLAG.format(event)}"


@pytest.mark.parametrize(
    ("head", "ins", "outs", "tail", "targets"),
    [
        ("vflip", [FLOATS], [FLOATS], "flip_axis = 0", ["a2a3", "a5"]),
        ("vsort", [FLOATS], [FLOATS], "descending = true sort_axis = 0", ["a2a3", "a5"]),
        ("vreduce <max>", [FLOATS], [FLOATS[:1]], "reduce_dims = [0]", ["a2a3"]),
        ("vreduce <sum>", [INTEGERS], [INTEGERS[:1]], "reduce_dims = [0]", ["a2a3"]),
        ("vreduce <sum>", [FLOATS], [FLOATS[:1]], "reduce_dims = [0]", []),
        ("vbrc", [FLOATS[:1]], [FLOATS], "broadcast_dims = [0]", ["a2a3"]),
        ("vbrc", [FLOATS[0]], [FLOATS], "", []),
        (
            "vtranspose",
            [FLOATS[:15].reshape(3, 5)],
            [FLOATS[:15].reshape(5, 3)],
            "permutation = [1, 0]",
            ["a2a3"],
        ),
    ],
)
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_scalar_loops_take_event_7(head, ins, outs, tail, targets, target):
    text, args = program(head, ins, outs, tail, "memref", UB)
    assert kinds(attempt(across(text), target, **args)) == (["unbalanced-sync"] if target in targets else [])


@pytest.mark.parametrize(("event", "expected"), [(7, ["unbalanced-sync"]), (5, [])])
def test_varange_leaves_other_event_ids_alone(event, expected):
    op = f"hivm.hir.varange strides[%step] outs(%ramp : memref<16xi32{UB}>)"
    assert kinds(attempt("%step = arith.constant 1 : index\n" + across(op, event), "a2a3")) == expected


def test_a_flip_in_place_is_spoilt():
    row = f"memref<16xf32{UB}>"
    assert kinds(attempt(f"hivm.hir.vflip ins(%x : {row}) outs(%x : {row}) flip_axis = 0")) == ["overlap"]


def test_temp_buffer_may_not_be_the_source():
    row, one = f"memref<128xf32{UB}>", f"memref<1xf32{UB}>"
    text = (
        f"hivm.hir.vreduce <max> ins(%x : {row}) outs(%y : {one}) temp_buffer(%x : {row}) reduce_dims = [0]"
    )
    assert kinds(attempt(text, "a2a3")) == ["overlap"]
