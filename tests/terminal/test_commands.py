import random

import numpy as np
import pytest
from support import EXAMPLES, example, script

from ptodbg.terminal.commands import COMMANDS

SOFTMAX, TAIL = example("softmax"), example("tail")


def test_every_state_of_a_cell_has_its_own_glyph():
    text = """!t = !pto.tile_buf<vec, 2x8xf32, valid=?x?>
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %t = pto.alloc_tile valid_row = %c1 valid_col = %c3 : !t
    pto.texpands ins(7.0) outs(%t)
    pto.set_validshape %t, %c2, %c2 : !t
    pto.tsetval ins(%c0, 5.0) outs(%t)"""
    rows = script(text, "c", "p %t").splitlines()
    assert rows[2].split()[2:6] == ["5*", "7", "(7)", "·"]
    assert rows[3].split()[2:4] == ["░░", "░░"]
    assert "inf!" in script(text, "c", "set %t[0, 1] = inf", "p %t")


@pytest.mark.parametrize(
    ("commands", "words"),
    [
        (["p/x %cols"], "0x000000000000000a"),
        (["p/t %x[0, 1]"], "0b00111111100000000000000000000000"),
        (["p/u16 %x[0, 1:2]"], "0* 16256*"),
        (["%x[2:4, 8:10]"], " 3 │ 38* 39*"),
        (["x/4f32 UB 0x40"], "0x000040 │  10* 11* 12* 13*"),
        (["x/4 %x + 4"], "00*00*80*3f*"),
        (["map"], "0x00200  512"),
        (["where"], "@softmax"),
        (["info args"], "supplied"),
        (["info locals"], "%peak"),
        (["b trowsum if %cols > 3", "i b"], "trowsum (line 33) if %cols > 3"),
        (["s", "", ""], "── step 22"),
        (["s 2", "back 2"], "── step 19"),
        (["l 1", ""], "%at_e"),
        (["list full"], "outs(%x : !wide)"),
        (["help trems"], "On a2a3:"),
        (["help rc"], "reverse-continue [N]"),
        (["re"], "could be"),
        (["stpe"], "Did you mean step"),
        (["p %xx"], "Did you mean %x"),
        (["b 999"], "no line 999"),
        (["c", "c"], "The run has ended"),
        (["watch %e[0, 0]", "c"], "Watchpoint 1"),
    ],
)
def test_commands(commands, words):
    assert words in script(SOFTMAX, "nd", *commands, args={"in": "arange"})


def test_save_writes_the_valid_region(tmp_path):
    script(SOFTMAX, "nd", f'save %x "{tmp_path}/my x.npy"', args={"in": "arange"})
    assert np.load(tmp_path / "my x.npy").tolist() == np.arange(40).reshape(4, 10).tolist()


def test_the_last_rounds_mask_explains_itself():
    until_tail = ("break vadds if %left < 64", "c", "s")
    assert "37 of 64 active: 0–36; 37–63 zeroed" in script(TAIL, *until_tail)
    assert "37–63 not stored" in script(TAIL, *until_tail, "s")
    assert "32 │ ■■■■■···  10001000 10001000 10000000 00000000" in script(TAIL, *until_tail, "p %mask")


def test_a_pair_of_registers_is_shown_beside_its_lanes():
    shown = script(
        example("regtensor"), "b Add", "c", "p/x x", args={"in": np.arange(100) + (5 << 32)}, height=60
    )
    assert "0000000500000001" in shown
    low, high = shown.split("reg[0]")[1].split("reg[1]")
    assert "00000000* 00000001*" in low
    assert "00000005* 00000005*" in high


def test_a_packed_mask_is_decoded_to_its_shape():
    numbers = np.array([[1, -1] * 6, [-1] * 12], "f4")
    rows = script(example("select"), "s 2", "p %positive", args={"x": numbers}).splitlines()
    assert rows[2].split()[2:] == ["1", "0"] * 6


def test_a_select_shows_which_side_each_element_came_from():
    assert "1 where the element came from the first source" in script(
        example("where"), "until vsel", "s", height=50
    )


def test_a_large_tile_gets_an_overview_and_statistics():
    shown = script(
        "%y = tadds %x, 1.0", "s", "p %y", args={"x": np.arange(64 * 512, dtype="f4").reshape(64, 512)}
    )
    assert "▁▂▃▄▅▆▇█" in shown
    assert "min 1  max 3.277e4" in shown


def test_cores_and_sync():
    stop = ("b trelu", "c")
    assert "vector 0" in script(example("handshake"), *stop, "info cores")
    assert "1 push" in script(example("handshake"), *stop, "info sync")


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("[a-z]*")), ids=lambda file: file.stem)
@pytest.mark.parametrize(("width", "height"), [(80, 24), (160, 50)])
def test_every_stop_fits_the_screen(file, width, height):
    for count in range(1, 8):
        lines = script(file, f"nd {count}", width=width, height=height).splitlines()
        assert 0 < len(lines) <= height - 2
        assert max(map(len, lines)) <= width


def test_a_programs_text_stays_text():
    shown = script("%y = tadds %x, 1.0 // [bold]:smile:\x1b[2J", "list")
    assert "[bold]:smile:\ufffd[2J" in shown


@pytest.mark.parametrize("name", ["softmax", "tail", "handshake", "regtensor", "where"])
def test_no_mistyped_command_fails(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generator = random.Random(name)
    words = [
        "",
        "1",
        "0",
        "-1",
        "99999",
        "%x",
        "%out",
        "%mask",
        "x",
        "%x[",
        "%x[0]",
        "[0]",
        "=",
        "if",
        "core",
        "UB",
        "/x",
        "/f16",
        "/9",
        "@",
        "²",
        '"',
        "all",
        "+",
    ]
    for width in (80, 20):
        lines = [
            " ".join([generator.choice(COMMANDS).name, *generator.choices(words, k=generator.randrange(4))])
            for _ in range(250)
        ]
        assert "There are no" in script(example(name), *lines, "d", "i b", width=width)


def test_a_view_is_listed_with_the_sizes_that_the_run_gave_it():
    text = """func.func @f(%p: !pto.ptr<f32>, %n: index) {
      %view = pto.make_tensor_view %p, shape = [%n, %n], strides = [%n, 1] : !pto.tensor_view<?x?xf32>
      return
    }"""
    assert "7×7 f32" in script(text, "s", "info locals", args={"n": 7})


def test_info_cores_folds_a_long_row_of_cores_in_one_state():
    shown = script(example("grid"), "break vmul core 20", "continue", "info cores", grid=(40, 1, 1))
    assert "0–19" in shown
    assert "* 20" in shown
    assert "21–39" in shown
