"""These calls are given as generic ops, on pointers into UB."""

import numpy as np
import pytest
from support import attempt, kinds, run

X = np.random.default_rng(0).integers(-3, 4, 128).astype(np.float32)
Y = X[::-1].copy()
TYPES = {
    **dict.fromkeys(("x", "y", "dst"), "!pto.ptr<f32, ub>"),
    "bits": "!pto.ptr<ui8, ub>",
    "one": "f32",
    "n": "i32",
}


def call(name, operands, mode):
    values = ", ".join(f"%{each}" for each in operands.split())
    types = ", ".join(TYPES[each] for each in operands.split())
    option = "sel_mode" if name == "Select" else "cmp_mode"
    return f'"{name}"({values}) {{{option} = "{mode}"}} : ({types}) -> ()\n'


def program(count, *calls):
    parameters = ", ".join(f"%{name}: {TYPES[name]}" for name in ("x", "y", "dst", "bits"))
    constants = f"%one = arith.constant 1.0 : f32\n%n = arith.constant {count} : i32\n"
    return f"func.func @k({parameters}) {{\n{constants}{''.join(calls)}return\n}}"


def inputs():
    return {"x": X, "y": Y, "dst": np.zeros(128, np.float32), "bits": np.full(32, 255, np.uint8)}


@pytest.mark.parametrize("target", ["a2a3", "a5"])
@pytest.mark.parametrize(
    ("comparison", "selection", "expected"),
    [
        (call("Compare", "bits x y n", "LT"), ("y", "TENSOR_TENSOR_MODE"), np.minimum(X, Y)),
        (call("Compares", "bits x one n", "GE"), ("one", "TENSOR_SCALAR_MODE"), np.maximum(X, 1)),
        (
            call("CompareScalar", "bits x one n", "EQ"),
            ("y", "CMPMASK_SPR"),
            np.where(np.tile(X[:64] == 1, 2), X, Y),
        ),
    ],
)
def test_selecting_by_a_comparison(target, comparison, selection, expected):
    other, mode = selection
    text = program(128, comparison, call("Select", f"dst bits x {other} n", f"VSEL_{mode}"))
    np.testing.assert_array_equal(run(text, target, **inputs())["dst"].array, expected)


@pytest.mark.parametrize(
    ("target", "found", "tail"),
    [("a2a3", ["misaligned"], [True] * 64), ("a5", [], [*(X[64:96] > 1), *[False] * 32])],
)
def test_a_short_last_run(target, found, tail):
    debugger = attempt(program(96, call("Compares", "bits x one n", "GT")), target, **inputs())
    assert kinds(debugger) == found
    assert np.unpackbits(debugger["bits"].array, bitorder="little")[:128].tolist() == [*(X[:64] > 1), *tail]
