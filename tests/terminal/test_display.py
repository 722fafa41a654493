"""What a stop and a `print` put on the screen is true, and has no noise."""

import io

import numpy as np
import pytest
from browsing import PROGRAMS, load
from support import dps, example, line_of, script, tile

from ptodbg.notebook.export import export_page
from ptodbg.terminal.progress import showing_progress

WHERE, REGTENSOR = example("where"), example("regtensor")
SCALARS = """__global__ __vector__ void k(__gm__ float* out, __gm__ int* at)
{
    int a = 3, c = 4;
    float b = a + 1.5f;
    if (a < c)
        out[at[0]] = b * 2;
    a += 1;
    a += 1;
}"""


def pane(output):
    return output.split("\n── ")[-1].splitlines()


def test_the_outs_of_a_tensor_op_is_not_shown():
    shown = pane(script(WHERE, "break vsel", "c", "s", args={"in": "ones"}))
    assert not any("%empty" in line or "??" in line for line in shown)
    assert shown[3].split()[:3] == ["0", "│1", "1"]  # The condition has the room instead.


def test_nothing_is_counted_or_drawn_of_an_undefined_tensor():
    assert pane(script(WHERE, "s 4"))[1:] == [" → %flags  4×8 i1 tensor  all undefined"]


@pytest.mark.parametrize(
    ("line", "shown"),
    [(3, "→ a = 3   → c = 4"), (4, "→ b = 4.5"), (5, "a < c = true"), (6, "→ out[2] = 9"), (7, "→ a = 4")],
)
def test_a_cpp_statement_shows_only_what_it_did(tmp_path, line, shown):
    (file := tmp_path / "k.asc").write_text(SCALARS)
    title, *rest = pane(script(file, f"until {line}", "s", args={"at": [2]}))
    assert (title.split()[:2], rest) == (["line", str(line)], [f" {shown}"])


def test_a_cpp_call_does_not_repeat_a_constant_or_a_role():
    assert " count 100" in pane(script(REGTENSOR, "nd"))
    assert "mask mask" not in script(REGTENSOR, "break Add", "c", "n")


def test_a_pointer_to_memory_not_yet_reached_is_not_called_empty():
    assert "→ inGm  pointer to i64" in script(REGTENSOR, "n 3")
    assert "not reached yet" in script(REGTENSOR, "n 3", "p inGm")


def test_why_in_cpp_has_none_of_the_lowering():
    output = script(REGTENSOR, "c", "why out[99]")
    assert "(src + i * lanes)[35]" in output
    assert not any(noise in output for noise in ("cpp.", "100 = 100", "for i < count"))


def test_an_undefined_mask_is_not_drawn_as_active_or_not(tmp_path):
    text = REGTENSOR.read_text().replace("mask = Reg::UpdateMask<T, trait>(count);", "")
    (file := tmp_path / "k.asc").write_text(text)
    output = "\n".join(pane(script(file, "break Add", "c", "n")))
    assert "the mask is undefined in lanes 0–63" in output
    assert "■" not in output and "active" not in output


def test_a_hang_is_not_called_an_end():
    text = "\n".join(line for line in example("pipeline").read_text().splitlines() if "set_flag" not in line)
    line = line_of(text, "wait_flag")
    assert f"✗ {line}  pto.wait_flag" in script(text, "c")
    assert f"Pipe MTE2 waits at line {line}" in script(text, "c", "where")
    again = script(text, "c", "s")
    assert "deadlock" in again and "has ended" not in again


def test_the_map_says_what_it_leaves_out():
    assert "`map all` adds 3" in script(example("softmax"), "until trowexpanddiv", "s", "map")
    rows = script(REGTENSOR, "break StoreAlign", "c", "map").splitlines()[2:]
    assert [row.split()[1::2][:2] for row in rows] == [["1024", "src"], ["1024", "dst"]]


def test_print_shows_all_of_a_long_row():
    rows = [line.split("│") for line in script(REGTENSOR, "c", "p out[10:]").splitlines() if "│" in line]
    assert (int(rows[0][0]), sum(len(cells.split()) for _, cells in rows)) == (10, 90)


@pytest.mark.parametrize(
    ("command", "words"),
    [("why", "expected `why ELEMENT"), ("p/4 %in", "takes no count"), ("S", "step 1")],
)
def test_slips(command, words):
    assert words in script(WHERE, command)


def test_an_implicit_conversion_is_not_named_after_the_expression_around_it(tmp_path):
    (file := tmp_path / "k.asc").write_text(SCALARS)
    assert "(f32)a = 3  converted\n" in script(file, "until 5", "why b")


def test_a_write_to_a_small_part_of_a_large_value_is_pointed_out():
    assert "64 just written, from [128]" in script(
        PROGRAMS / "registers.pto", "b vsts if %i == 128", "c", "s", "p %ub"
    )


def test_another_core_shows_its_own_last_instruction():
    output = script(PROGRAMS / "tiles.pto", "break tadd", "c", "core 0", height=40)
    assert "pto.tpush_to_aiv at step " in output and "%product" in output and "%result" not in output


def test_progress_is_shown_on_a_terminal_only_and_leaves_nothing_behind(monkeypatch):
    monkeypatch.setattr("ptodbg.terminal.progress._SECONDS_BEFORE", 0)
    monkeypatch.setenv("TERM", "xterm")
    for is_terminal in (True, False):
        stepper, file = load("registers.pto")._stepper, io.StringIO()
        file.isatty = lambda answer=is_terminal: answer
        with showing_progress(stepper.execution, file, "Ctrl-C stops."):
            export_page(stepper)
        shown = file.getvalue()
        assert (
            (shown.startswith("\r\x1b[Kstep 64, line ") and shown.endswith("\r\x1b[K"))
            if is_terminal
            else not shown
        )


def test_a_member_that_holds_nothing_is_given_no_number(tmp_path):
    (file := tmp_path / "k.asc").write_text("""struct P { int a; int c[2]; };
        __global__ __vector__ void k(__gm__ int* out, int n) {
          P p;
          p.a = 1;
          p.c[n] = 7;
          out[0] = p.c[n] + p.a;
        }""")
    rows = script(file, "b 6", "c", "p p", args={"n": 0}).splitlines()
    assert [row.split()[1] for row in rows] == ["1", "7", "??"]


def test_the_scale_of_a_heat_map_of_integers_gives_their_means():
    data = np.zeros((64, 256), "i4")
    data[32:, ::2] = 1
    program = dps("tabs", {"x": tile("64x256xi32")}, {"y": tile("64x256xi32")})
    assert "0.5, each the mean" in script(program, "p %x", args={"x": data})
