import ml_dtypes
import numpy as np
import pytest
from hivm_support import UB, program
from support import attempt, kinds

from tests.isa.hivm.memrefs import constants, memref, move, placed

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
LONG, SQUARE = np.zeros(1024, "f4"), np.zeros((4, 4), "i8")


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
        ("vreduce <max>", [LONG], [LONG[:1]], "reduce_dims = [0]", 256),
        ("vreduce <sum>", [LONG[:128]], [LONG[:1]], "reduce_dims = [0]", 64),
        ("vreduce <sum>", [LONG[:160].reshape(10, 16)], [LONG[None, :16]], "reduce_dims = [0]", 256),
        ("vreduce <max_with_index_left>", [FLOATS], [FLOATS[:1], INTEGERS[:1]], "reduce_dims = [0]", 32),
        ("vbrc", [LONG[:9, None]], [LONG[:144].reshape(9, 16)], "broadcast_dims = [1]", 512),
        ("vbrc", [LONG[:3, None]], [LONG[:30].reshape(3, 10)], "broadcast_dims = [1]", 512),
        ("vbrc", [LONG[None, :10]], [LONG[:30].reshape(3, 10)], "broadcast_dims = [0]", 192),
        ("vtranspose", [SQUARE], [SQUARE], "permutation = [1, 0]", 4096),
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


@pytest.mark.parametrize(
    ("head", "dtype", "axis", "room", "expected"),
    [
        ("vcumsum", "f4", 1, 32, []),
        ("vcumsum", "f4", 1, 31, ["constraint"]),
        ("vcumsum", "f4", 0, 1, []),
        ("vcumsum", "i4", 1, 1, []),
        ("vcumprod", "i4", 1, 31, ["constraint"]),
    ],
)
def test_a5_scans_rows_through_a_transposed_copy(head, dtype, axis, room, expected):
    rows = np.ones((4, 8), dtype)
    tail = f"temp_buffer(%temp : memref<{room}xi32{UB}>) cum_dims = [{axis}] reverse = false"
    text, args = program(head, [rows], [rows], tail, "memref", UB)
    assert kinds(attempt(text, "a5", **args)) == expected


FP8 = np.ones(32, ml_dtypes.float8_e5m2)


@pytest.mark.parametrize(
    ("head", "ins", "outs", "tail", "lacking"),
    [
        ("vmax", [FP8, FP8], [FP8], "", ["a2a3"]),
        ("vsel", [FLOATS > 3, FP8, FP8], [FP8], "", ["a2a3"]),
        ("vbrc", [FP8[:1]], [FP8], "broadcast_dims = [0]", ["a2a3"]),
        ("copy", [FP8], [FP8], "", ["a2a3"]),
        ("copy", [np.ones(4)], [np.ones(4)], "", ["a2a3", "a5"]),
        ("vflip", [FP8], [FP8], "flip_axis = 0", ["a2a3", "a5"]),
    ],
)
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_the_element_types_of_each_target(head, ins, outs, tail, lacking, target):
    text, args = program(head, ins, outs, tail)
    assert kinds(attempt(text, target, **args)) == (["constraint"] if target in lacking else [])


ROW, TEMP = memref("32xi32", "ub"), f"temp_buffer(%temp : {memref('256xi32', 'ub')})"


@pytest.mark.parametrize(("target", "are_kept"), [("a2a3", False), ("a5", True)])
def test_an_integer_power_uses_up_its_sources(target, are_kept):
    text = f"hivm.hir.vpow ins(%x, %y : {ROW}, {ROW}) outs(%z : {ROW}) {TEMP}"
    debugger = attempt(text, target, x=INTEGERS, y=INTEGERS % 3)
    assert debugger["%z"].array.tolist() == [n ** (n % 3) for n in range(32)]
    assert [debugger[name].defined.any() for name in ("%x", "%y")] == [are_kept] * 2


@pytest.mark.parametrize(("head", "expected"), [("vpow", ["overlap"]), ("vxor", [])])
def test_in_place(head, expected):
    text = f"hivm.hir.{head} ins(%x, %y : {ROW}, {ROW}) outs(%x : {ROW}) {TEMP}"
    assert kinds(attempt(text, "a2a3", x=INTEGERS, y=INTEGERS)) == expected


@pytest.mark.parametrize(("at", "expected"), [(0, ["overlap"]), (768, []), (1024, [])])
def test_a_repeated_row_must_outlast_the_rows_of_dst(at, expected):
    row, rows = memref("1x64xf32", "ub"), memref("4x64xf32", "ub")
    text = placed("row", row, at) + placed("dst", rows, 0) + move("copy", "x", row, "row", row)
    text += f"hivm.hir.vadd ins(%y, %row : {rows}, {row}) outs(%dst : {rows}) broadcast = [0]"
    assert kinds(attempt(text, "a2a3")) == expected


@pytest.mark.parametrize(("at", "expected"), [(0, ["overlap"]), (1024, [])])
def test_an_i64_selection_spares_its_condition(at, expected):
    bits, row = memref("32xi1", "ub"), memref("32xi64", "ub")
    text = placed("mask", bits, at) + placed("dst", row, 0)
    text += f"hivm.hir.vcmp ins(%n, %n : {ROW}, {ROW}) outs(%mask : {bits})\n"
    text += f"hivm.hir.vsel ins(%mask, %x, %y : {bits}, {row}, {row}) outs(%dst : {row})"
    assert kinds(attempt(text, "a2a3")) == expected


@pytest.mark.parametrize(
    ("target", "shape", "value", "route", "clashes"),
    [
        ("a2a3", "3xi64", 0, "MTE2 V", True),
        ("a2a3", "3xi64", 1, "V MTE2", False),
        ("a2a3", "3xi32", 1, "MTE2 V", False),
        ("a5", "3xi64", 0, "MTE2 V", False),
        ("a5", "3xi64", 1, "V MTE2", True),
        ("a5", "2x4xi64", 0, "V MTE3", True),
    ],
)
def test_padding_of_64_bit_elements_takes_event_7(target, shape, value, route, clashes):
    element, flag = shape[-3:], "[<PIPE_{}>, <PIPE_{}>, <EVENT_ID7>]\n".format(*route.split())
    text = placed("dst", memref(shape, "ub"), 0) + constants(element, pad=value) + f"hivm.hir.set_flag{flag}"
    padding = f"pad_mode = <PadValue> pad_value = %pad : {element}"
    text += (
        move("load", "x", memref(shape), "dst", memref(shape, "ub"), padding) + f"hivm.hir.wait_flag{flag}"
    )
    assert kinds(attempt(text, target)) == (["unbalanced-sync"] if clashes else [])
