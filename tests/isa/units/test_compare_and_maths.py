"""The same awkward values through every spelling of a comparison, an extremum and a function."""

import itertools
import math
import operator
from decimal import Decimal

import numpy as np
import pytest
import reg_calls
import registers
from hivm_support import program
from support import dps, run, tile

from ptodbg.isa.define.records import records_of
from ptodbg.isa.units.compare import maximum_number, minimum_number
from ptodbg.program.traits import Trait

EDGES = [0.0, -0.0, 1e-42, -1.5, 3.4e38, math.inf, -math.inf, math.nan]
LEFT, RIGHT = np.float32(list(itertools.product(EDGES, EDGES))).T.copy()
ROW, ALL = tile("1x64xf32"), registers.lanes(64)


def in_every_spelling(tile_op, vector_op, call, *operands):
    names = dict(zip("ab", operands, strict=False))
    text = dps(tile_op, dict.fromkeys(names, ROW), {"dst": ROW})
    yield run(text, **{name: numbers[None] for name, numbers in names.items()})["%dst"].array[0]
    yield registers.compute(vector_op, *operands, ALL)
    text, args = program(vector_op, operands, operands[:1])
    yield run(text, **args)["%result0"].array
    inputs = {name: ("float", numbers) for name, numbers in names.items()}
    yield reg_calls.compute(f"{call}(c, {', '.join(names)}, m)", c="float", **inputs)["c"].array


def signed(number):
    return number, math.copysign(1, number)


@pytest.mark.parametrize("pick", [max, min])
def test_extrema_take_nan_and_order_the_zeros(pick):
    name = pick.__name__
    pairs = zip(LEFT.tolist(), RIGHT.tolist(), strict=True)
    expected = [math.nan if any(map(math.isnan, pair)) else pick(pair, key=signed) for pair in pairs]
    for result in in_every_spelling(f"t{name}", f"v{name}", name.title(), LEFT, RIGHT):
        assert list(map(repr, result.tolist())) == list(map(repr, expected))


def test_the_extrema_of_numbers_pass_over_nan_and_order_the_zeros():
    left, right = np.float32([0, -0.0, math.nan, 1]), np.float32([-0.0, 0, 2, math.nan])
    assert repr(maximum_number(left, right).tolist()) == "[0.0, 0.0, 2.0, 1.0]"
    assert repr(minimum_number(left, right).tolist()) == "[-0.0, -0.0, 2.0, 1.0]"


@pytest.mark.parametrize("mode", ["eq", "ne", "lt", "le", "gt", "ge"])
def test_comparisons(mode):
    expected = list(map(getattr(operator, mode), LEFT.tolist(), RIGHT.tolist()))
    text = dps("tcmp", {"a": ROW, "b": ROW}, {"dst": tile("1x32xui8")}, f"{{cmpMode = #pto<cmp {mode}>}}")
    for target in ("a2a3", "a5"):
        packed = run(text, target, a=LEFT[None], b=RIGHT[None])["%dst"].array[0, :8]
        assert np.unpackbits(packed, bitorder="little").tolist() == expected
    assert registers.compute("vcmp", LEFT, RIGHT, ALL, mode, to="!pto.mask<b32>").tolist() == expected
    text, args = program("vcmp", [LEFT, RIGHT], [ALL], f"compare_mode = <{mode}>")
    assert run(text, **args)["%result0"].array.tolist() == expected


@pytest.mark.parametrize(
    ("names", "exact"), [(("texp", "vexp", "Exp"), Decimal.exp), (("tlog", "vln", "Ln"), Decimal.ln)]
)
def test_functions_are_correctly_rounded(names, exact):
    numbers = np.random.default_rng(2).uniform(0.01, 20, 64).astype("f4")
    expected = np.float32([float(exact(Decimal(number))) for number in numbers.tolist()])
    for result in in_every_spelling(*names, numbers):
        np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize(
    "name",
    [
        "pto.texp",
        "pto.tpow",
        "pto.trowexpandexpdif",
        "pto.vln",
        "pto.ub.vexp",
        "Reg::Log2",
        "Exp",
        "math.tanh",
    ],
)
def test_a_function_says_that_its_last_place_is_the_hosts(name):
    assert Trait.HOST_ROUNDED in records_of(name)[0].traits
