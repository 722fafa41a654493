"""Files as people write them, and files that cannot be written."""

import json
import os
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

KERNEL = "func.func @f(%x: memref<2xf32>) { return }\nfunc.func @g() { return }"
ONES = "%r = arith.constant dense<1.0> : tensor<64xf32>"
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full and RLIMIT_FSIZE")


def ptodbg(*arguments, folder, **how):
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "input": "", "text": True} | how
    return subprocess.run([sys.executable, "-m", "ptodbg", *arguments], cwd=folder, **how)


def test_options_come_from_a_file_as_it_was_typed(cli):
    Path("k.mlir").write_text(KERNEL)
    lines = [
        "# the kernel's launch",
        "--entry \\",
        "@f",
        "",
        '  --arg "x=[1, 2]"  # two',
        "--save 'x=my #1.npy'",
    ]
    Path("launch.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert cli("run", "k.mlir", "@launch.txt")[0] == 0
    assert np.load("my #1.npy").tolist() == [1, 2]
    assert cli("run", "k.mlir", "--entry", "@g")[0] == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('\n--arg "x=1', "not closed in line 2 of a.txt"),
        ("@a.txt", "a.txt includes itself"),
        ("@b.txt", "cannot read b.txt"),
        ("@a\0", "not UTF-8"),
        ("# 注释\n--arg x=输入.npy", "line 2 of a.txt is not UTF-8"),
        pytest.param("-Da " * 4001, "more than 4000 words", id="many"),
        pytest.param(" " * (2 << 20), "larger than 1 MB", id="large"),
    ],
)
def test_a_bad_file_of_options_gets_a_message(cli, capsys, text, words):
    Path("a.txt").write_text(text, "gbk")
    with pytest.raises(SystemExit, match="2"):
        cli("run", "@a.txt")
    assert words in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"a": 1, "a": 2}', "t.json gives a twice"),
        ('{"a": 1,\n// the count\n"b": 2}', "line 2, at `// the count`"),
        pytest.param(f"[{'9' * 5000}]", "too many digits", id="long"),
        pytest.param(" " * (2 << 20), "larger than 1 MB", id="large"),
    ],
)
def test_bad_json_gets_a_message(cli, text, words):
    Path("t.json").write_text(text)
    status, _, said = cli("run", "-c", KERNEL, "--entry", "f", "--arg", "x=t.json")
    assert (status, words in said) == (2, True)


def test_a_return_that_lacks_its_value_is_the_program_s_fault(cli):
    assert "returns 0 of the 1 results" in cli("run", "-c", "func.func @f() -> i32 { return }")[1]


def test_comments_may_be_in_gbk_but_a_program_not_in_utf16(cli):
    Path("k.mlir").write_bytes(f"// 全是一\n{ONES} // 结果".encode("gbk"))
    assert cli("run", "k.mlir")[0] == 0
    Path("k.mlir").write_text(ONES, "utf-16")
    assert "save it as UTF-8" in cli("run", "k.mlir")[2]


def test_a_saved_narrow_float_is_taken_back(cli):
    text = "%r = arith.constant dense<[1.5, -2.0]> : tensor<2xf8E5M2>"
    assert [cli("run", "-c", text, option, "r=r.npy")[0] for option in ("--save", "--expect")] == [0, 0]
    assert Path("r.npy").read_bytes().endswith(np.array([1.5, -2], ml_dtypes.float8_e5m2).tobytes())


@needs_linux
def test_a_full_disk_costs_neither_the_old_files_nor_the_findings(tmp_path):
    import resource

    names = ["r.bin", "r.npy", "r.ptotrace"]
    for name in names:
        (tmp_path / name).write_text("old")
    done = ptodbg(
        *("run", "-c", ONES, "--expect", "r=2", "--json"),
        *("--save", "r=r.npy", "--save", "r=r.bin", "--trace", "r.ptotrace"),
        folder=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (done.returncode, done.stderr.count("cannot write")) == (2, 3)
    assert json.loads(done.stdout)["findings"][0]["kind"] == "mismatch"
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == dict.fromkeys(names, "old")


@needs_linux
def test_saving_keeps_a_link_and_the_file_s_mode(cli):
    Path("real.npy").touch(0o600)
    Path("link.npy").symlink_to("real.npy")
    cli("run", "-c", ONES, "--save", "r=link.npy")
    assert (np.load("real.npy").sum(), Path("real.npy").stat().st_mode & 0o777) == (64, 0o600)


@needs_linux
@pytest.mark.parametrize("words", [["run", "-c", ONES], ["-c", ONES, "-x", "help"], ["--help"]])
def test_output_to_a_full_device_ends_in_one_line(words, tmp_path):
    with open("/dev/full", "w") as full:
        done = ptodbg(*words, folder=tmp_path, stdout=full)
    assert (done.returncode, done.stderr) == (2, "ptodbg: cannot write the output: No space left on device\n")


def test_a_log_may_have_no_break_spaces_from_a_web_page(cli):
    log = "".join(
        f"// -----// IR Dump After X ({name}) //----- //\nfunc.func @f() {{ return }}\n" for name in "ab"
    )
    Path("k.log").write_text(log.replace(" ", "\N{NO-BREAK SPACE}"), "utf-8")
    assert "the dump after b" in cli("run", "k.log")[1]
