import numpy as np
import pytest
from registers import complaint, compute, lanes, register, vreg


def test_vbr_takes_a_signless_scalar_for_unsigned_lanes():
    assert compute("vbr", np.int8(-2), to=vreg("ui8")).tolist() == [254] * 256


@pytest.mark.parametrize(
    ("source", "attributes", "expected"),
    [
        (np.float32(2.5), "", 2.5),
        (register(range(1, 65), "f4"), "", 1),
        (register(range(1, 65), "f4"), '{position = "LOWEST"}', 1),
        (register(range(1, 65), "f4"), '{position = "HIGHEST"}', 64),
    ],
)
def test_vdup(source, attributes, expected):
    result = compute("vdup", source, lanes(64, slice(1, 3)), to=vreg("f32"), attributes=attributes)
    assert result.tolist() == [0, expected, expected] + [0] * 61


@pytest.mark.parametrize(
    ("start", "element", "order", "expected"),
    [
        (np.int16(10), "si16", "ASC", range(10, 138)),
        (np.int16(10), "si16", "DESC", range(137, 9, -1)),
        (np.int8(127), "si8", "ASC", [127, *range(-128, 127)]),
        (np.float32(0.5), "f32", "ASC", np.arange(0.5, 64)),
    ],
)
def test_vci(start, element, order, expected):
    assert compute("vci", start, to=vreg(element), attributes=f'{{order = "{order}"}}').tolist() == [
        *expected
    ]


def test_rules():
    assert "element type of result" in complaint("vbr", np.int32(1), to=vreg("f32"))
    position = '{position = "LOWEST"}'
    assert "register input" in complaint("vdup", np.int32(1), lanes(64), to=vreg("i32"), attributes=position)
