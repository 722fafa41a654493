"""Reading commands and running them, from a terminal or from a script."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from ptodbg.explain.blame import findings_of
from ptodbg.program.findings import Error, UsageError, our_fault
from ptodbg.replay.stepper import Stepper
from ptodbg.terminal.commands import Context, find_command
from ptodbg.terminal.commands.moving import stop_display
from ptodbg.terminal.panes import finding_lines
from ptodbg.terminal.progress import showing_progress
from ptodbg.terminal.theme import make_console
from ptodbg.views.launch import banner
from ptodbg.views.source import printable

PROMPT = "(ptodbg) "


class Repl:
    def __init__(self, stepper: Stepper, console: Console | None = None) -> None:
        self.context = Context(stepper, console or make_console())
        self.console = self.context.console
        self.had_mistake = self.had_failure = False
        self._repeatable = ""

    def greet(self) -> None:
        execution, width = self.context.execution, self.context.width
        first, *rest = map(printable, banner(execution))
        lines = [Text(first, "heading"), *map(Text, rest)]
        findings = findings_of(execution)
        lines += [line for finding in findings[:3] for line in finding_lines(finding, width)]
        if findings[3:]:
            lines.append(Text(f"`info findings` shows {len(findings) - 3} more.", "warning"))
        hint = Text(
            "`nd` runs to the next op on data, `s` steps, `back` undoes, `help` has the rest.", "quiet"
        )
        self.console.print(*lines, sep="\n")
        for part in stop_display(self.context, [hint]):
            self.console.print(part)

    def run_script(self, lines: Iterable[str]) -> None:
        for line in map(str.strip, lines):
            if self.context.wants_to_quit:
                return
            if line and not line.startswith("#"):
                self.console.print(Text(PROMPT + printable(line), "quiet"))
                self.execute(line)

    def run_interactively(self) -> None:
        from ptodbg.terminal.prompt import make_prompt

        prompt = make_prompt(self.context)
        while not self.context.wants_to_quit:
            try:
                self.execute(prompt.prompt(PROMPT))
            except KeyboardInterrupt:
                continue
            except EOFError:
                return

    def execute(self, line: str) -> None:
        context = self.context
        context.is_repeat = not line.strip()
        line, self._repeatable = line.strip() or self._repeatable, ""
        if not line:
            return
        if line in map(str, range(1, len(context.links) + 1)):
            line = f"goto {context.links[int(line) - 1]}"
        try:
            parts = re.fullmatch(
                r"([\w?-]+)\s*(.*)", f"print {line}" if line.startswith("%") else line, re.DOTALL
            )
            if not parts:
                raise UsageError(f"there is no command `{line.split()[0]}`. `help` lists them.")
            command = find_command(parts[1])
            if not parts[2] and command.name in ("print", "why", "watch", "history"):
                raise UsageError(f"expected `{command.name} {command.usage}`")
            with showing_progress(context.execution, self.console.file, "Ctrl-C pauses."):
                shown = list(command.run(context, " ".join(parts[2].splitlines())))
            self._repeatable = line if command.repeats else ""
        except Error as error:
            self.had_mistake, shown = True, [Text(printable(str(error)), "error")]
        except KeyboardInterrupt:
            shown = [Text("Interrupted.", "heading")]
        except Exception as error:  # Whatever goes wrong, the user keeps the run.
            fault = our_fault(error, "carrying out this command")
            self.had_failure, shown = True, [Text(printable(f"{fault.message}\n{fault.fix}"), "error")]
        for part in shown:
            self.console.print(part)
