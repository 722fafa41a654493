import numpy as np
import pytest
from support import only_finding, run
from ub_kernels import defined, kernel, ptr


def test_bits_of_ctrl_are_set_and_cleared():
    body = """
        %start = pto.get_ctrl : i64
        %more = pto.sbitset1 %start, 48 : i64, i64 -> i64
        %most = pto.sbitset1 %more, 60 : i64, i64 -> i64
        %less = pto.sbitset0 %most, 60 : i64, i64 -> i64
        %top = pto.sbitset1 %less, 63 : i64, i64 -> i64
        pto.set_ctrl %less : i64
        %end = pto.get_ctrl : i64"""
    debugger = run(kernel(body))
    assert [int(debugger[name].array) for name in ("%start", "%end", "%top")] == [0, 2**48, 2**48 - 2**63]


def test_a_bit_that_is_not_modelled_is_named():
    finding = only_finding(kernel("pto.set_ctrl %value : i64", value="i64"), value=2**20)
    assert finding.kind == "unsupported"
    assert "CTRL[20]" in finding.message


def store(setup, element="i32", bursts=1):
    body = f"{setup}\npto.mte_ub_gm %src, %dst, 32 nburst({bursts}, 32, 0)\npto.set_atomic_none"
    return kernel(body, src=ptr(element), dst=ptr(element, "gm"))


@pytest.mark.parametrize(("operation", "expected"), [("add", 8), ("max", 5), ("min", 3)])
@pytest.mark.parametrize(
    ("name", "element", "count"),
    [
        ("f32", "f32", 8),
        ("f16", "f16", 16),
        ("bf16", "bf16", 16),
        ("s32", "i32", 8),
        ("s16", "i16", 16),
        ("s8", "i8", 32),
    ],
)
def test_atomic_stores(operation, expected, name, element, count):
    text = store(f"pto.set_atomic_{name}\npto.set_atomic_{operation}", element)
    assert run(text, src=[3] * count, dst=[5] * count)["%dst"].array.tolist() == [expected] * count


def test_stores_are_plain_again_after_none():
    text = store("pto.set_atomic_s32\npto.set_atomic_add\npto.set_atomic_none")
    assert defined(run(text, src=[3] * 8, dst=[5] * 8)["%dst"]) == [3] * 8


def test_atomic_bursts_onto_one_place_all_count():
    src = np.arange(24, dtype="i4")
    debugger = run(store("pto.set_atomic_s32", bursts=3), src=src, dst=[0] * 8)
    assert defined(debugger["%dst"]) == src.reshape(3, 8).sum(0).tolist()
