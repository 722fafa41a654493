"""The command line says what was compared, and what was not."""

import numpy as np
import pytest
from support import example


def test_a_met_expectation_is_said_with_its_tolerance(cli):
    cli("run", "--example", "softmax", "--save", "out=out.npy")
    status, out, _ = cli("run", "--example", "softmax", "--expect", "out=out.npy", "--rtol", "0.5")
    assert status == 0
    assert f"%out is as expected, within rtol 0.5 and atol {1e-5 * np.median(np.load('out.npy')):.3g}." in out


def test_a_golden_of_another_shape_is_pointed_out(cli):
    np.save("golden.npy", np.zeros((10, 4), np.float32))
    assert (
        "is 4×10 and the golden is 10×4"
        in cli("run", "--example", "softmax", "--expect", "out=golden.npy")[1]
    )


@pytest.mark.parametrize("number", [3.5, float("nan")])
def test_a_golden_is_not_rounded_to_the_type_of_the_output(cli, number):
    np.save("golden.npy", np.full((1, 8), number))
    text = "%d = tadds %s, %k : !pto.tile<i32, 1, 8>, i32"
    _, out, _ = cli("run", "-c", text, "--arg", "s=1", "--arg", "k=2", "--expect", "d=golden.npy")
    assert f"is 3, not {number}" in out


def test_a_negative_tolerance_is_refused(cli):
    with pytest.raises(SystemExit, match="2"):
        cli("diff", example("softmax"), "--rtol=-1")


@pytest.mark.parametrize(
    ("removed", "words"), [("set_flag", "does not reach its end"), ("PIPE_MTE2>, <PIPE_V", "has ")]
)
def test_diff_says_which_run_is_in_trouble(cli, tmp_path, removed, words):
    lines = [line for line in example("pipeline").read_text().splitlines() if removed not in line]
    (tmp_path / "bad.pto").write_text("\n".join(lines))
    assert f"bad.pto {words}" in cli("diff", example("pipeline"), "bad.pto")[1]


def test_diff_does_not_call_no_outputs_the_same(cli, tmp_path):
    (tmp_path / "idle.pto").write_text("func.func @idle() {\n  return\n}")
    assert "nothing was compared" in cli("diff", "idle.pto")[1]


def test_a_misspelt_subcommand(cli):
    assert cli("chek", "a.pto")[::2] == (2, "ptodbg: there is no command or file chek. Did you mean check?\n")
