import numpy as np
import pytest
from hivm_support import UB, program
from support import attempt, kinds

from tests.isa.hivm.memrefs import memref, move, placed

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


SHORTS = np.arange(32, dtype="i2")


@pytest.mark.parametrize(
    ("head", "ins", "outs", "tail", "needed"),
    [
        ("vxor", [SHORTS, SHORTS], [SHORTS], "", 64),
        ("vsub", [FLOATS[0], FLOATS], [FLOATS], "", 32),
        ("vsel", [FLOATS > 3, FLOATS[0], FLOATS[1]], [FLOATS], "", 96),
        ("vcast", [FLOATS > 3], [FLOATS], "", 96),
        ("vmulextended", [SHORTS, SHORTS], [SHORTS, SHORTS], "", 384),
        ("vsort", [FLOATS], [FLOATS], "descending = true sort_axis = 0", 640),
        ("vsort", [FLOATS], [FLOATS, INTEGERS], "descending = true sort_axis = 0", 512),
        ("vadd", [FLOATS.reshape(4, 8), FLOATS[:4, None]], [FLOATS.reshape(4, 8)], "broadcast = [1]", 256),
    ],
)
@pytest.mark.parametrize(("missing", "expected"), [(0, []), (4, ["constraint"])])
def test_a_temp_buffer_that_is_too_small(head, ins, outs, tail, needed, missing, expected):
    temp = f"temp_buffer(%temp : memref<{(needed - missing) // 4}xi32{UB}>) {tail}"
    text, args = program(head, ins, outs, temp, "memref", UB)
    assert kinds(attempt(text, "a2a3", **args)) == expected
    assert kinds(attempt(text, "a5", **args)) == []


def test_an_elementwise_op_on_a_column_takes_event_7():
    column = memref("8xf32", "ub", "[8]")
    text = across(f"hivm.hir.vabs ins(%x : {column}) outs(%y : {column})")
    assert kinds(attempt(text, "a2a3")) == ["unbalanced-sync"]


@pytest.mark.parametrize(("pitch", "expected"), [(8, []), (6, ["unbalanced-sync"])])
def test_a_load_into_rows_off_their_blocks_takes_event_7(pitch, expected):
    rows, flag = memref("4x5xf32", "ub", f"[{pitch}, 1]"), "[<PIPE_MTE2>, <PIPE_S>, <EVENT_ID7>]\n"
    text = placed("rows", rows, 0) + f"hivm.hir.set_flag{flag}"
    text += move("load", "x", memref("4x5xf32"), "rows", rows) + f"hivm.hir.wait_flag{flag}"
    assert kinds(attempt(text, "a2a3")) == expected


@pytest.mark.parametrize(("pitch", "expected"), [(8, []), (6, ["target-dependent"])])
def test_a2a3_skips_an_atomic_store_of_rows_off_their_blocks(pitch, expected):
    rows, outside = memref("4x5xf32", "ub", f"[{pitch}, 1]"), memref("4x5xf32")
    text = placed("rows", rows, 0) + move("load", "x", outside, "rows", rows)
    text += move("store", "rows", rows, "x", outside, "atomic = <add>")
    assert kinds(attempt(text, "a2a3")) == expected


@pytest.mark.parametrize(
    ("rows", "cols", "room", "expected"), [(12, 64, 128, []), (12, 64, 120, ["constraint"]), (16, 8, 8, [])]
)
def test_a_column_is_spread_through_a_block_for_each_row(rows, cols, room, expected):
    src, dst, temp = (
        f"memref<{s}xf32, #hivm.address_space<ub>>" for s in (f"{rows}x1", f"{rows}x{cols}", room)
    )
    text = f"hivm.hir.vbrc ins(%x : {src}) outs(%y : {dst}) temp_buffer(%t : {temp}) broadcast_dims = [1]"
    assert kinds(attempt(text, "a2a3")) == expected
