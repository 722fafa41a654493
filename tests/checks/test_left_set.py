import pytest
from kernels import function
from support import line_of, only_finding, run

from tests.isa.hivm.memrefs import kernel


def pto(*ops):
    return function(
        "%one = arith.constant 1 : i64\n%two = arith.constant 2 : i64\n" + "\n".join(ops), kind="vector"
    )


def hivm(*ops):
    return kernel("\n".join(ops), core="AIV")


@pytest.mark.parametrize(
    ("program", "setting", "resetting", "severity"),
    [
        (pto, "pto.set_atomic_f32", "pto.set_atomic_none", "error"),
        (
            pto,
            "pto.set_loop_size_outtoub %two, %one : i64, i64",
            "pto.set_loop_size_outtoub %one, %one : i64, i64",
            "warning",
        ),
        (hivm, "hivm.hir.set_ctrl true at ctrl[56]", "hivm.hir.set_mask_norm", "error"),
        (hivm, "hivm.hir.set_ctrl true at ctrl[46]", "hivm.hir.set_ctrl false at ctrl[46]", "warning"),
    ],
)
def test_a_mode_left_on_is_named_where_it_was_last_turned_on(program, setting, resetting, severity):
    run(program(setting, resetting))
    text = program(setting, resetting, setting, setting)
    finding = only_finding(text)
    assert (finding.kind, finding.severity) == ("unbalanced-sync", severity)
    assert finding.line == line_of(text, setting) + 2


def test_a_snippet_is_not_a_whole_kernel():
    run("pto.set_atomic_f32")


def test_the_saturation_bits_may_stay_as_the_compiler_leaves_them():
    run(hivm("hivm.hir.set_ctrl true at ctrl[48]", "hivm.hir.set_ctrl true at ctrl[60]"))
