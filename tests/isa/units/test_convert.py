"""The same awkward values through every spelling of a conversion."""

import math
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal

import numpy as np
import pytest
import reg_calls
import registers
from hivm_support import program
from support import attempt, dps, run, tile, valid_part

NAN, INF = math.nan, math.inf
EDGES = [
    0.5,
    1.5,
    2.5,
    -0.5,
    -2.5,
    -0.0,
    1e-42,
    -1e-42,
    32767.5,
    -32768.5,
    40000,
    -70000,
    2**31,
    INF,
    -INF,
    NAN,
]
AWKWARD = np.float32([*EDGES, *np.random.default_rng(1).normal(0, 3e4, 48)])
MODES = {
    "rint": ("R", ROUND_HALF_EVEN),
    "round": ("A", ROUND_HALF_UP),
    "floor": ("F", ROUND_FLOOR),
    "ceil": ("C", ROUND_CEILING),
    "trunc": ("Z", ROUND_DOWN),
}
TYPES = {"i16": ("i2", "int16_t"), "i32": ("i4", "int32_t"), "f16": ("f2", "half")}


def reference(number, mode, bits, saturate):
    lowest, highest = -(1 << bits - 1), (1 << bits - 1) - 1
    if not math.isfinite(number):
        return 0 if math.isnan(number) else highest if number > 0 else lowest
    whole = int(Decimal(float(number)).to_integral_value(MODES[mode][1]))
    return min(max(whole, lowest), highest) if saturate else (whole - lowest) % (1 << bits) + lowest


def by_tile(to, mode, saturate, ctrl=()):
    modes = f"rmode = #pto<round_mode {mode.upper()}>, satmode = #pto<saturation_mode {'ON' if saturate else 'OFF'}>"  # noqa: E501
    text = dps("tcvt", {"src": tile("1x64xf32")}, {"dst": tile(f"1x64x{to}")}, f"{{{modes}}}")
    return valid_part(run(f"{registers.with_ctrl(*ctrl)}\n{text}", src=AWKWARD[None])["%dst"])[0]


def by_micro_op(to, mode, saturate, ctrl=()):
    part = "" if to == "i32" else ', part = "EVEN"'
    attributes = f'{{rnd = "{MODES[mode][0]}", sat = "{"SAT" if saturate else "NOSAT"}"{part}}}'
    options = {"to": registers.vreg(to), "attributes": attributes, "before": registers.with_ctrl(*ctrl)}
    return registers.compute("vcvt", AWKWARD, registers.lanes(64), **options)[:: 2 if part else 1]


def by_hivm(to, mode, saturate, ctrl=()):
    head = "vcast {enable_saturate = true}" if saturate else 'vcast {overflow_mode = "trunc"}'
    text, args = program(head, [AWKWARD], [np.zeros(64, TYPES[to][0])], f"round_mode = <{mode}>")
    before = "".join(f"hivm.hir.set_ctrl true at ctrl[{bit}]\n" for bit in ctrl)
    return run(before + text, **args)["%result0"].array


def by_ascend_c(to, mode, saturate, ctrl=()):
    sat = "SAT" if saturate else "NO_SAT"
    trait = f"RegLayout::ZERO, SatMode::{sat}, ZEROING, RoundMode::CAST_{mode.upper()}"
    call = f"static constexpr CastTrait trait = {{{trait}}}; Cast<DefaultType, DefaultType, trait>(c, a, m)"
    before = " ".join(f"SetCtrlSpr<{bit}, {bit}>({int(bit in ctrl)});" for bit in (48, 59, 60))
    result = reg_calls.launch(call, None, before, c=TYPES[to][1], a=("float", AWKWARD))["c"].array
    return result[:: len(result) // 64]


IN_REGISTERS = [by_micro_op, by_hivm, by_ascend_c]
SPELLINGS = [by_tile, *IN_REGISTERS]


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("bits", "saturate"), [(16, True), (32, False)])
def test_to_integers(spelling, mode, bits, saturate):
    expected = [reference(number, mode, bits, saturate) for number in AWKWARD]
    assert spelling(f"i{bits}", mode, saturate).tolist() == expected


@pytest.mark.parametrize("spelling", IN_REGISTERS)
@pytest.mark.parametrize(("ctrl", "saturates"), [((60,), True), ((59, 60), False)])
def test_ctrl_overrules_the_instruction(spelling, ctrl, saturates):
    expected = [reference(number, "rint", 16, saturates) for number in AWKWARD]
    assert spelling("i16", "rint", not saturates, ctrl).tolist() == expected


def test_a_tile_wraps_to_i16_by_way_of_i32():
    expected = [reference(reference(number, "rint", 32, False), "rint", 16, False) for number in AWKWARD]
    assert by_tile("i16", "rint", False).tolist() == expected


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    ("asked", "ctrl", "saturates"),
    [(True, (), True), (False, (), False), (False, (60,), True), (True, (48, 60), False)],
)
def test_to_half(spelling, asked, ctrl, saturates):
    with np.errstate(over="ignore"):
        expected = (np.nan_to_num(AWKWARD).clip(-65504, 65504) if saturates else AWKWARD).astype("f2")
    np.testing.assert_array_equal(spelling("f16", "rint", asked, ctrl), expected)


@pytest.mark.parametrize(("ctrl", "expected"), [((60,), 65504), ((48, 60), INF)])
def test_ctrl_saturates_half_sums_in_tiles_and_hivm(ctrl, expected):
    large, type = np.full((1, 16), 6e4, "f2"), tile("1x16xf16")
    text = registers.with_ctrl(*ctrl) + "\n" + dps("tadd", {"a": type, "b": type}, {"dst": type})
    assert (run(text, a=large, b=large)["%dst"].array == expected).all()
    text, args = program("vadd", [large, large], [large])
    before = "".join(f"hivm.hir.set_ctrl true at ctrl[{bit}]\n" for bit in ctrl)
    assert (run(before + text, **args)["%result0"].array == expected).all()


def test_saturating_integer_tiles_are_unsupported():
    type = tile("1x16xi32")
    text = registers.with_ctrl(53) + "\n" + dps("tadd", {"a": type, "b": type}, {"dst": type})
    assert [finding.kind for finding in attempt(text).findings] == ["unsupported"]


def test_ctrl_binds_arith_on_vectors():
    wide, numbers = "vector<4xi32>", np.int32([300, -300, 1, 0])
    text = f"{registers.with_ctrl(60)}\n%r = arith.trunci %a : {wide} to vector<4xi8>"
    assert run(text, a=numbers)["%r"].array.tolist() == [127, -128, 1, 0]
    text = f"{registers.with_ctrl(53)}\n%r = arith.addi %a, %a : {wide}"
    assert [finding.kind for finding in attempt(text, a=numbers).findings] == ["unsupported"]
