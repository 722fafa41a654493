"""Structs by field, and the types that a kernel gives its pointers."""

import json

import numpy as np
import pytest
from support import script

import ptodbg
from ptodbg.cli.main import main
from ptodbg.launch.parts import Parts
from ptodbg.launch.structs import filled
from ptodbg.launch.supplied import interpret
from ptodbg.numerics.elements import f32, i1, i8, u16, u64
from ptodbg.program.findings import UsageError
from ptodbg.program.structs import Field, Struct

TYPES = """#include "kernel_operator.h"
struct Part { int16_t rows; float scale; };
struct MyTiling { uint8_t mode; int64_t count; Part parts[2]; int32_t dims[12]; };
"""
SUM = "y[0] = t{0}mode + t{0}count; y[1] = t{0}parts[1].rows * t{0}parts[1].scale; y[2] = t{0}dims[1];"
COPIED = f"""{TYPES}__global__ void op(__gm__ float* y, GM_ADDR tiling) {{
    GET_TILING_DATA_WITH_STRUCT(MyTiling, t, tiling);
    {SUM.format(".")}
}}"""
CAST = f"""{TYPES}__global__ void op(__gm__ float* y, __gm__ uint8_t* tiling) {{
    auto t = (__gm__ MyTiling*)tiling;
    {SUM.format("->")}
}}"""
BY_VALUE = f"""{TYPES}__global__ void op(__gm__ float* y, MyTiling tiling) {{
    MyTiling t = tiling;
    {SUM.format(".")}
}}"""
FIELDS = {"mode": 2, "count": 1500, "parts": [{}, {"rows": -3, "scale": 0.5}], "dims": [7, 8]}


def finished(text, args):
    debugger = ptodbg.loads(text, args={"y": np.zeros(3, np.float32), **args})
    while not debugger.finished:
        debugger.run()
    return debugger


@pytest.mark.parametrize("text", [COPIED, CAST, BY_VALUE], ids=["copied", "cast", "by value"])
def test_a_struct_is_given_by_field_and_the_read_of_one_left_out_names_it(text):
    debugger = finished(text, {"tiling": FIELDS, "tiling.dims[1]": 9})
    assert (debugger.findings, debugger[0].array.tolist()) == ([], [1502, -1.5, 9])
    debugger = finished(text, {"tiling": FIELDS | {"parts": [{}, {"scale": 1}]}})
    assert debugger.findings[0].message == "tiling.parts[1].rows is read, but it was not given"
    with pytest.raises(UsageError, match=r"(?s)not invent.*count: i64.*parts\[1\].scale: f32.*dims: 12 i32"):
        finished(text, {})


def test_json_and_fields_on_the_command_line_and_in_a_trace(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "op.cpp").write_text(COPIED)
    (tmp_path / "t.json").write_text("\ufeff" + json.dumps(FIELDS, indent=1), newline="\r\n")
    (tmp_path / "case").write_text("--arg tiling.count=0x10  # overrides\n--arg tiling=t.json --shape y=3")
    assert main(["run", "op.cpp", "@case", "--save", "y=y.npy"]) == 0
    assert np.load("y.npy").tolist() == [18, -1.5, 8]
    ptodbg.load("op.cpp", args={"1": json.dumps(FIELDS)}).save("run.ptotrace")
    (replayed := ptodbg.load("run.ptotrace")).run()
    assert replayed[0].array.tolist() == [1502, -1.5, 8]


def test_a_misspelt_or_repeated_key_is_named():
    with pytest.raises(UsageError, match=r"no input %tilng\.count"):
        finished(COPIED, {"tilng.count": 1})
    with pytest.raises(UsageError, match=r"tiling\.count is given twice"):
        finished(COPIED, {"tiling.count": 1, "1.count": 2})


def test_print_shows_the_struct():
    shown = script(COPIED, "p tiling", args={"tiling": FIELDS})
    lines = [line.split() for line in shown.splitlines()]
    assert ["tiling.count", "1500", "i64"] in lines
    assert ["tiling.parts[0].rows", "??", "i16"] in lines


LAYOUT = Struct(
    "T",
    32,
    {
        ".on": Field(0, i1, ()),
        ".small": Field(1, i8, ()),
        ".inner.x": Field(4, f32, ()),
        ".big": Field(8, u64, ()),
        ".grid": Field(16, u16, (2, 3)),
    },
)


def struct(fields, whole=None):
    return filled("t", LAYOUT, Parts(whole, {path: interpret(path, each) for path, each in fields.items()}))


def test_the_bytes_are_those_of_c():
    fields = {".on": "true", ".small": -2, ".inner": "zeros", ".big": 2**64 - 1, ".grid": [[1], [2]]}
    buffer, missing = struct(fields | {".grid[1][2]": 3})
    assert buffer.data[:16].tobytes() == b"\x01\xfe" + bytes(6) + b"\xff" * 8
    assert buffer.data[16:28].view(np.uint16)[[0, 3, 5]].tolist() == [1, 2, 3]
    assert np.flatnonzero(buffer.shadow).tolist() == [18, 19, 20, 21, 24, 25]
    assert missing == ["part of t.grid"]
    buffer, missing = struct({".small": 9}, np.arange(32, dtype=np.uint8))
    assert (buffer.data[:3].tolist(), missing) == ([0, 9, 2], [])


def test_a_list_of_masks_keeps_all_64_bits():
    masks = [2**64 - 2, 2**53 + 1]
    parts = Parts(None, {".masks": interpret("t.masks", str(masks))})
    buffer, _ = filled("t", Struct("T", 16, {".masks": Field(0, u64, (2,))}), parts)
    assert buffer.data.view(np.uint64).tolist() == masks


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (".smal", 1, "no field smal. Did you mean small"),
        (".small", 128, "is i8, which cannot hold 128"),
        (".small", 1.5, "cannot hold 1.5"),
        (".small", "nan", "cannot hold nan"),
        (".big", -1, "cannot hold -1"),
        (".on", 2, "cannot hold 2"),
        (".inner.x", 1e39, "cannot represent"),
        (".inner", 1, r"such as t\.inner\.x"),
        (".small", [1, 2], "is given 2 numbers"),
        (".grid[0]", [1, 2, 3, 4], "is given 4 numbers"),
        (".grid[2]", 1, r"no t\.grid\[2\]"),
    ],
)
def test_refuses_what_does_not_fit(path, value, words):
    with pytest.raises(UsageError, match=words):
        struct({path: value})


TYPED = """#include "kernel_operator.h"
__global__ void op(GM_ADDR x, __gm__ uint8_t* y, GM_ADDR bytes) {
    AscendC::GlobalTensor<half> in;
    in.SetGlobalBuffer((__gm__ half*)x, 4);
    y += 4;
    *(__gm__ float*)y = (float)in.GetValue(1) + bytes[1];
}"""


def test_a_pointer_has_the_type_that_the_kernel_gives_it():
    args = {"x": [1, 2.5, 3, 4], "y": np.zeros(9, np.uint8), "bytes": [0, 200]}
    (debugger := ptodbg.loads(TYPED, args=args)).run()
    assert debugger["x"].array.dtype == np.float16
    assert debugger["y"].array.tolist() == debugger[1].array.tolist() == [0, 202.5]
    mistaken = ptodbg.loads(TYPED, args={"x": np.zeros(4, np.float32)})
    assert any(
        "given f32, and the kernel takes those bytes as f16" in each.what for each in mistaken.assumptions
    )


def test_a_list_of_arrays_is_still_one_array_for_a_typed_parameter():
    rows = [np.arange(8, dtype=np.float32), np.ones(8, np.float32)]
    debugger = ptodbg.loads("%dst = tabs %src : !pto.tile<2x8xf32>", args={"src": rows})
    assert np.array_equal(debugger["src"].array, rows)
