import random

import numpy as np
import pytest
from support import attempt, example, script

import ptodbg

LOOK_UP = """func.func @f(%in: memref<8xf32>, %at: memref<2xi32>, %out: memref<2xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  scf.for %i = %c0 to %c2 step %c1 {
    %k = memref.load %at[%i] : memref<2xi32>
    %j = arith.index_cast %k : i32 to index
    %x = memref.load %in[%j] : memref<8xf32>
    %first = memref.load %in[%c0] : memref<8xf32>
    %positive = arith.cmpf ogt, %first, %zero : f32
    %y = scf.if %positive -> f32 { scf.yield %x : f32 } else { scf.yield %zero : f32 }
    memref.store %y, %out[%i] : memref<2xf32>
  }
  return
}"""
PROGRAMS = {
    "softmax": ({"in": ("f4", (4, 10))}, "%out"),
    "pipeline": ({"in": ("f4", (4, 16))}, "%out"),
    "tail": ({"in": ("f4", (165,))}, "%out"),
    "handshake": ({"a": ("f2", (16, 16)), "b": ("f2", (16, 16))}, "%out"),
    "select": ({"x": ("f4", (2, 12))}, "%y"),
    "where": ({"in": ("f4", (4, 8))}, "%out"),
    "regtensor": ({"in": ("i8", (100,))}, "out"),
    "look-up": ({"in": ("f4", (8,)), "at": ("i4", (2,))}, "%out"),
}


def finished(name, args):
    debugger = (
        ptodbg.loads(LOOK_UP, args=args) if name == "look-up" else ptodbg.load(example(name), args=args)
    )
    debugger.run()
    return debugger


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("seed", range(4))
def test_an_input_that_why_does_not_name_cannot_change_the_result(name, seed):
    (inputs, output), generator = PROGRAMS[name], np.random.default_rng(seed)

    def fresh():
        return {
            key: (
                generator.integers(0, 8, shape) if dtype[0] == "i" else generator.normal(size=shape)
            ).astype(dtype)
            for key, (dtype, shape) in inputs.items()
        }

    args, others = fresh(), fresh()
    debugger = finished(name, args)
    index = tuple(random.Random(seed).choice(np.argwhere(debugger[output].valid).tolist()))
    named = debugger.why(output, index).inputs()
    for key, at in named:
        others[key.lstrip("%")][at] = args[key.lstrip("%")][at]
    assert 0 < len(named) < sum(array.size for array in args.values())
    assert finished(name, others)[output].array[index] == debugger[output].array[index]


def test_a_product_names_just_its_row_and_column():
    debugger = finished("handshake", {})
    expected = {("%a", (9, k)) for k in range(16)} | {("%b", (k, 4)) for k in range(16)}
    assert debugger.why("%out", (9, 4)).inputs() == expected


def test_the_formula_has_the_actual_numbers():
    assert "pto.trems: -7 mod 3" in str(finished("trems", {}).why("%out", 0))


def test_the_formula_has_each_mention_of_a_value_and_the_mode():
    debugger = attempt("%twice = tadd %x, %x : !pto.tile<1x8xf32>", x=np.full((1, 8), 3, "f4"))
    assert "3 + 3" in repr(debugger.why("%twice", (0, 0)))
    debugger = attempt(example("where").read_text(), **{"in": np.ones((4, 8), "f4")})
    assert "1 gt 0" in repr(debugger.why("%positive", (0, 0)))


def test_a_wide_reduction_is_summarised():
    assert "%e[1, 0:10]  10 elements" in str(finished("softmax", {}).why("%total", (1, 0)))


def test_a_nan_is_followed_straight_to_its_origin():
    debugger = attempt("%r = tsqrt %x\n%s = tadd %r, %y\n%t = tmul %s, %s", x=[4, -1], y=[1, 1])
    lines = str(debugger.why("%t")).splitlines()
    assert [line.removeprefix("↑ ").split("[")[0] for line in lines[:3]] == ["%t", "%s", "%r"]
    assert "the origin" in lines[2]


@pytest.mark.parametrize(
    ("name", "element", "words"),
    [
        ("tail", "%ub_out[170]", "lane 42 was masked off"),
        ("tail", "%y[40]", "inactive, so zeroed"),
        ("softmax", "%e[5, 3]", "outside the valid region"),
    ],
)
def test_an_element_that_was_not_written_says_why_not(name, element, words):
    assert words in str(finished(name, {}).why(element))


def test_an_edit_is_an_origin():
    debugger = ptodbg.load(example("trems"))
    debugger.goto(13)
    debugger.set("%src[0, 0]", 8)
    debugger.run()
    assert "%src[0, 0] = 8  set by hand" in str(debugger.why("%out", 0))


def test_who_names_the_last_writer_and_its_number_jumps_there():
    assert "pto.trowexpanddiv wrote UB at 0x204 as %e[0, 1]" in script(
        example("softmax"), "c", "who UB 0x204", width=120
    )
    assert "── pto.trowexpanddiv" in script(example("softmax"), "c", "who UB 0x204", "1")


def test_scattered_sources_are_not_passed_off_as_a_whole_slice():
    text = """%all = pto.pset_b32 "PAT_M4" : !pto.mask<b32>
      %sum = pto.vcadd %x, %all : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>"""
    debugger = ptodbg.loads(text)
    debugger.run()
    assert "16 of its elements" in str(debugger.why("%sum", 0))
