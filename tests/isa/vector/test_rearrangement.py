import numpy as np
import pytest
from registers import complaint, compute, lanes, register, type_of, vreg
from support import only_finding, run

LHS, RHS = register(range(64), "i4"), register(range(64, 128), "i4")
INTERLEAVED = [number for i in range(64) for number in (i, 64 + i)]
SEPARATED = [*range(0, 128, 2), *range(1, 128, 2)]


@pytest.mark.parametrize(("name", "expected"), [("vintlv", INTERLEAVED), ("vdintlv", SEPARATED)])
def test_shuffling_registers(name, expected):
    assert np.concatenate(compute(name, LHS, RHS, to=[vreg("i32")] * 2)).tolist() == expected
    halves = [compute(f"{name}v2", LHS, RHS, part) for part in ("LOWER", "HIGHER")]
    assert np.concatenate(halves).tolist() == expected


@pytest.mark.parametrize(("width", "count"), [(8, 256), (16, 128), (32, 64)])
@pytest.mark.parametrize("name", ["pintlv", "pdintlv"])
def test_shuffling_masks(width, count, name):
    lhs, rhs = lanes(count, 1, -1), lanes(count, 2)
    low, high = ([2, 5], [-2]) if name == "pintlv" else ([count // 2 + 1], [0, count // 2 - 1])
    results = compute(f"{name}_b{width}", lhs, rhs, to=[type_of(lhs)] * 2)
    assert [result.tolist() for result in results] == [lanes(count, on).tolist() for on in (low, high)]


@pytest.mark.parametrize(("part", "start"), [("LOWER", 0), ("HIGHER", 64)])
def test_packing_masks(part, start):
    wide, narrow = lanes(64, 1, 63), lanes(128, start + 1, start + 63)
    assert (compute("ppack", wide, part, to=type_of(narrow)) == narrow).all()
    assert (compute("punpack", narrow, part, to=type_of(wide)) == wide).all()


def test_vpack_truncates():
    source = register([0x12345, -1], "i4")
    assert compute("vpack", source, "LOWER", to=vreg("ui16")).tolist() == [0x2345, 0xFFFF] * 32 + [0] * 64
    assert compute("vpack", source, "HIGHER", to=vreg("ui16")).tolist() == [0] * 64 + [0x2345, 0xFFFF] * 32


@pytest.mark.parametrize(
    ("name", "part", "expected"), [("vsunpack", 0, -1), ("vsunpack", 1, -2), ("vzunpack", 1, 65534)]
)
def test_unpacking(name, part, expected):
    source = register([-1] * 64 + [-2] * 64, "i2")
    text = f"""%part = arith.constant {part} : index
    %r = pto.{name} %x, %part : {vreg("i16")} -> {vreg("i32")}"""
    assert run(text, x=source)["%r"].array.tolist() == [expected] * 64


def test_vselr_wraps_its_indices():
    assert compute("vselr", RHS, register([3, 63, 64, -1], "i4"))[:4].tolist() == [67, 127, 64, 127]


def test_vsqz():
    assert compute("vsqz", RHS, lanes(64, 1, 5, 63)).tolist() == [65, 69, 127] + [0] * 61


def test_vusqz():
    assert compute("vusqz", RHS, lanes(64, 0, 2, 63)).tolist() == [0, 1, 1] + [2] * 61


def test_rules():
    assert "unsigned integers half as wide" in complaint("vpack", LHS, "LOWER", to=vreg("i16"))
    assert "as many lanes" in complaint("vselr", LHS, register([0], "u2"))
    assert "twice as wide" in complaint("ppack", lanes(64), "LOWER", to="!pto.mask<b8>")


def test_an_op_with_no_specified_result_is_refused():
    finding = only_finding(f"%r = pto.vselrv2 %a, %a : {vreg('i32')}, {vreg('i32')} -> {vreg('i32')}")
    assert finding.kind == "unsupported"
    assert "no specification" in finding.message
