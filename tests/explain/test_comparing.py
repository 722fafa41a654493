import ml_dtypes
import numpy as np
import pytest
from support import example

import ptodbg


def holding(array, element="f32"):
    return ptodbg.loads(f"func.func @f(%x: memref<?x{element}>) {{ return }}", args={"x": array})


@pytest.mark.parametrize("scale", [1e-20, 1e-6, 1, 1e3])
def test_the_tolerance_scales_with_the_golden(scale):
    golden = np.random.default_rng(0).normal(size=64) * scale
    golden[5] = 1e-9 * scale
    sound = (golden + 1e-6 * scale).astype("f4")
    assert holding(sound).expect("x", golden) is None
    idle = holding(np.zeros(64, "f4")).expect("x", golden)
    assert "in 63 of 64" in idle.message
    assert f"rtol 1e-05 and atol {1e-5 * np.median(abs(golden)):.3g}" in idle.message


def test_neither_a_mask_nor_an_outlier_loosens_it():
    golden = np.array([-1e9] * 9 + [np.inf, np.nan, 1e7, 1, 2, 3], "f4")
    assert "in 1 of 15" in holding(np.where(golden == 2, np.float32(2.01), golden)).expect(0, golden).message


def test_what_underflows_in_the_output_s_type_is_no_mismatch():
    assert holding(np.zeros(2, "f2"), "f16").expect("x", np.array([1e-9, 2e-9], "f4")) is None


def test_given_tolerances_are_taken_as_they_are():
    debugger = holding(np.array([1, 100], "f4"))
    assert debugger.expect("x", [1.5, 100], atol=0.5) is None
    assert debugger.expect("x", [1, 101], rtol=0.01, atol=0) is None
    assert debugger.expect("x", [1.5, 100], rtol=0.01, atol=0).kind == "mismatch"


def test_a_golden_may_be_the_bits_of_bf16():
    array = np.array([1.5, -2], ml_dtypes.bfloat16)
    assert holding(array, "bf16").expect("x", array.view("u2")) is None


def test_to_end_passes_breakpoints():
    debugger = ptodbg.load(example("softmax"))
    debugger.break_at("pto.texp")
    debugger.run(to_end=True)
    assert debugger.finished


def test_diff_names_the_op_and_leaves_both_where_they_were():
    a, b = (
        ptodbg.load(example("softmax")),
        ptodbg.loads(example("softmax").read_text().replace("texp", "tabs")),
    )
    a.step(3)
    assert ptodbg.diff(a, b).op == "pto.texp"
    assert (a.position, b.position) == (3, 0)
    assert ptodbg.diff(a, b, atol=10) is None
    assert ptodbg.diff(a, example("softmax")) is None


def test_a_file_takes_the_inputs_of_the_debugger_or_trace_that_it_is_compared_with(cli, tmp_path):
    (file := tmp_path / "double.mlir").write_text("""func.func @f(%x: memref<1xi32>) {
      %c0 = arith.constant 0 : index
      %a = memref.load %x[%c0] : memref<1xi32>
      %b = arith.addi %a, %a : i32
      memref.store %b, %x[%c0] : memref<1xi32>
      return
    }""")
    (other := tmp_path / "square.mlir").write_text(file.read_text().replace("addi", "muli"))
    debugger = ptodbg.load(file, args={"x": np.array([1000], "i4")})
    debugger.run()
    debugger.save(trace := tmp_path / "run.ptotrace")
    for run in (debugger, trace):
        assert ptodbg.diff(run, file) is None
        assert "is 1000000 in a and 2000 in b" in ptodbg.diff(other, run).message
    assert "give the same outputs" in cli("diff", trace, file)[1]
    assert "give the same outputs" in cli("diff", file, trace)[1]
    assert debugger["x"].array == [2000]
