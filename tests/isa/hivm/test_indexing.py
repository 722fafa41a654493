"""The gathers and scatters along an axis, and the built-in custom ops."""

import numpy as np
import pytest
from hivm_support import type_of
from support import attempt, kinds

TABLE = np.arange(60, dtype=np.float32).reshape(6, 10)
INDEX = np.int32([[3, -1, 0], [9, 2, 1]])
TILE = -np.arange(1, 7, dtype=np.float32).reshape(2, 3)


class Operands:
    """Names its operands as it writes them. `gm` is a flat memref, and other arrays have the given form."""

    def __init__(self, gm, form="memref"):
        self.args, self.form, self.gm = {"gm": gm.ravel()}, form, f"%gm : {type_of(gm.ravel(), 'memref')}"

    def __call__(self, *values):
        names = [f"v{len(self.args) + number}" for number in range(len(values))]
        self.args |= zip(names, values, strict=True)
        types = (type_of(np.asarray(value), self.form) for value in values)
        return f"{', '.join(f'%{name}' for name in names)} : {', '.join(types)}"

    def into(self, text, dst):
        type = type_of(dst, self.form)
        text = f"hivm.hir.{text} outs(%y : {type})"
        if self.form == "tensor":
            text = f"%y = {text.replace('%y', '%old')} -> {type}"
        return attempt(text, **self.args, **{"old" if self.form == "tensor" else "y": dst})

    def stored(self, text):
        debugger = attempt(f"hivm.hir.{text}", **self.args)
        assert debugger.findings == []
        return debugger["%gm"].array


@pytest.mark.parametrize("form", ["tensor", "memref"])
def test_gather_wraps_skips_and_stops_at_the_ends(form):
    o = Operands(TABLE, form)
    text = f"gatherT ins({o.gm}, {o(INDEX)}, {o(6)}, {o(0)}, [{o(10, 1)}], [{o(2, 6)}], [{o(0, 4)}])"
    assert o.into(text, TILE)["%y"].array.tolist() == [[34, 55, -3], [-4, 25, -6]]


def test_a_thread_stops_at_its_first_bad_index():
    o, index = Operands(TABLE), np.int32([99, *[1] * 1025])
    text = f"gatherT ins({o.gm}, {o(index)}, {o(60)}, {o(0)}, [{o(1)}], [{o(1026)}], [{o(0)}])"
    debugger = o.into(text, np.zeros(1026, np.float32))
    assert kinds(debugger) == ["target-dependent"]
    assert np.flatnonzero(debugger["%y"].array == 0).tolist() == [0, 1024]


def test_a_bound_past_the_array_is_found():
    o = Operands(TABLE)
    text = f"gatherT ins({o.gm}, {o(INDEX)}, {o(10)}, {o(0)}, [{o(10, 1)}], [{o(2, 3)}], [{o(0, 0)}])"
    assert kinds(o.into(text, TILE))[0] == "out-of-bounds"


def test_scatter():
    o, want = Operands(TABLE), TABLE.copy()
    np.put_along_axis(want[2:4], INDEX, TILE, axis=1)
    lists = f"[{o(10, 1)}], [{o(6, 3)}], [{o(2, 0)}]"
    assert (
        o.stored(f"scatterT ins({o.gm}, {o(TILE)}, {o(INDEX)}, {o(10)}, {o(1)}, {lists})") == want.ravel()
    ).all()


def test_index_put():
    o, want = Operands(TABLE), TABLE.copy()
    want[[4, -1], 5:7] = TILE[:, :2]
    lists = f"[{o(2, 7)}], [{o(0, 5)}], [{o(10, 1)}]"
    text = f"index_put ins({o.gm}, {o(np.int64([4, -1]))}, {o(TILE)}, {o(0)}, {o(6)}, {lists})"
    assert (o.stored(text) == want.ravel()).all()


def test_index_put_above_rank_3_ends_with_the_index():
    o, want = Operands(TABLE), TABLE.reshape(2, 5, 2, 3).copy()
    want[1, 3] = TILE
    value = np.stack([TILE, TILE])[None]
    lists = f"[{o(2, 4, 2, 3)}], [{o(1, 0, 0, 0)}], [{o(30, 6, 3, 1)}]"
    text = f"index_put ins({o.gm}, {o(np.int64([4, -2]))}, {o(value)}, {o(1)}, {o(5)}, {lists})"
    assert (o.stored(text) == want.ravel()).all()


def test_embedding_gather():
    o, want = Operands(TABLE), np.full((2, 3, 10), -1, np.float32)
    text = f"embedding_gather ins({o.gm}, {o(INDEX)}, {o(6)}, [{o(0, 5, 0)}], [{o(2, 7, 10)}])"
    found = o.into(text, want.copy())["%y"].array
    want[0, :2], want[1, 1] = TABLE[[3, -1]], TABLE[2]
    assert (found == want).all()


def test_embedding_gather_from_inside_a_row():
    for width, found in ((3, []), (4, ["target-dependent"])):
        o = Operands(TABLE)
        text = f"embedding_gather ins({o.gm}, {o(INDEX[0])}, {o(6)}, [{o(0, 2)}], [{o(3, 10)}])"
        debugger = o.into(text, np.zeros((3, width), np.float32))
        assert kinds(debugger) == found
        assert (debugger["%y"].array == TABLE[INDEX[0], 2 : 2 + width]).all()


def custom(name, gm, *values, dst, attributes=""):
    o = Operands(gm)
    names, _, types = o(*values).partition(" : ")
    return o.into(f'custom {{{attributes}}} "{name}" ins(%gm, {names} : {o.gm[6:]}, {types})', dst)


def test_custom_gather_load():
    debugger = custom("__builtin_gather_load", TABLE, INDEX, 10, 1, 10, 1, 2, 3, 0, 0, dst=TILE)
    assert (debugger["%y"].array == np.take_along_axis(TABLE[:2], INDEX, axis=1)).all()


def test_custom_index_select():
    cube, want = TABLE.reshape(2, 10, 3), np.zeros((1, 2, 3, 2), np.float32)
    geometry = [2, 2, 3, 3, 1, 0, 1, 30, 3, 1]
    debugger = custom("__builtin_index_select", cube, INDEX, 1, 10, *geometry, dst=want)
    assert (debugger["%y"].array == cube[1:, INDEX, 1:]).all()
    debugger = custom("__builtin_index_select", TABLE, INDEX[0], 0, 6, 3, 9, 0, 5, 10, 1, dst=TILE.T)
    assert (debugger["%y"].array == TABLE[INDEX[0], 5:7]).all()


def test_the_generic_form_of_a_custom_op():
    text = """"hivm.hir.custom"(%x, %bins, %y)
      <{name = "__builtin_histogram", operandSegmentSizes = array<i32: 2, 1, 0>}>
      : (memref<3xi32>, i64, memref<2xi32>) -> ()"""
    assert attempt(text, x=np.int32([1, 0, 1]), bins=2, y=np.int32([0, 0]))["%y"].array.tolist() == [1, 2]


def test_custom_histogram():
    values, old = np.int32([1, 1, -1, 3, 0, 2]), np.int32([10, 0, 0, 0])
    assert custom("__builtin_histogram", values, 3, dst=old)["%y"].array.tolist() == [11, 2, 1, 0]
    assert custom("__builtin_histogram", values, 4, values != 1, dst=old)["%y"].array.tolist() == [
        11,
        0,
        1,
        1,
    ]
    assert kinds(custom("__builtin_histogram", TABLE, 4, dst=old)) == ["constraint"]


@pytest.mark.parametrize(
    ("operation", "extra", "old", "new"),
    [
        ("add", [], [5, 7, 10], [16, 6, 8]),
        ("max, scope=cta", [np.int8([1, 0, 1])], [5, -1, 5], [6, 6, 7]),
        ("xchg", [], [5, 7, 5], [6, 6, 1]),
        ("cas", [np.int32([6, 20, 30])], [5, 7, 6], [30, 6, 7]),
    ],
)
def test_custom_atomics(operation, extra, old, new):
    offsets, value = np.int64([0, 2, 0]), np.int32([5, 1, 6])
    options = {"dst": value, "attributes": f'extra_attr = "operate={operation}"'}
    debugger = custom("__builtin_indirect_atomic", np.int32([5, 6, 7]), offsets, value, *extra, **options)
    assert debugger.findings == []
    assert (debugger["%y"].array.tolist(), debugger["%gm"].array.tolist()) == (old, new)


def test_other_custom_ops_are_unsupported():
    (finding,) = custom("mine", TABLE, 3, dst=TILE).findings
    assert finding.kind == "unsupported" and "outside the program" in finding.message
