"""The real REPL, through a pseudo-terminal and a terminal emulator."""

import os
import sys
import time

import pexpect
import pyte
import pytest


class Terminal:
    def __init__(self, arguments, environment):
        self.screen, self.raw = pyte.Screen(80, 24), ""
        self._stream = pyte.Stream(self.screen)
        self.process = pexpect.spawn(
            sys.executable,
            ["-m", "ptodbg", *arguments],
            dimensions=(24, 80),
            env=environment,
            encoding="utf-8",
        )
        self.screen.write_process_input = self.process.send
        self.wait_for("│ step 0 │")

    def wait_for(self, words):
        deadline = time.monotonic() + 30
        while words not in "\n".join(self.screen.display):
            assert time.monotonic() < deadline, "\n".join(self.screen.display)
            try:
                self.raw += (text := self.process.read_nonblocking(65536, 0.1))
                self._stream.feed(text)
            except pexpect.TIMEOUT:
                pass

    def type(self, keys, then):
        self.process.send(keys)
        self.wait_for(then)


@pytest.fixture
def start(tmp_path):
    terminals = []

    def start(*arguments, **variables):
        environment = os.environ | {
            "TERM": "xterm-256color",
            "XDG_STATE_HOME": str(tmp_path),
            "PYTHONUTF8": "1",
        }
        for name in ("COLUMNS", "LINES", "NO_COLOR"):
            environment.pop(name, None)
        terminals.append(Terminal(arguments, environment | variables))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.process.close(force=True)


def test_stepping_completion_and_history(start, tmp_path):
    terminal = start("--example", "trems")
    terminal.type("nd\r", "│ step 12 │")
    terminal.type("\r", "│ step 13 │")
    terminal.type("\r", "│ step 14 │")
    terminal.wait_for("2*  0*  1*  2*")
    terminal.type("p %sca\t", "(ptodbg) p %scalar")
    terminal.type("\r", "%scalar = 3  f32")
    terminal.type("back\r", "│ step 13 │")
    terminal.type("\x1b[A\r", "│ step 12 │")
    terminal.process.sendeof()
    terminal.process.expect(pexpect.EOF)
    assert terminal.process.wait() == 0
    assert "+back" in (tmp_path / "ptodbg" / "history").read_text()


def test_ctrl_c_pauses_a_long_run_that_shows_its_progress(start):
    terminal = start("-c", "scf.for %i = %c0 to %c999999999 step %c1 { }")
    terminal.type("c\r", "Ctrl-C pauses")
    terminal.type("\x03", "Paused")
    terminal.type("p %i > 100\r", "= true")


def test_no_color(start):
    terminal = start("--example", "trems", NO_COLOR="1")
    terminal.type("nd\r", "│ step 12 │")
    assert {cell.fg for row in terminal.screen.buffer.values() for cell in row.values()} == {"default"}
