"""The prompt: completion, history and the status bar."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.shortcuts import CompleteStyle

from ptodbg.explain.blame import findings_of
from ptodbg.isa.define.records import all_records, short_name
from ptodbg.program.findings import UsageError
from ptodbg.replay.expressions import FUNCTIONS
from ptodbg.terminal.commands import COMMANDS, Context, find_command
from ptodbg.terminal.commands.info import TOPICS
from ptodbg.views.source import printable


class CommandCompleter(Completer):
    def __init__(self, context: Context) -> None:
        self._context = context

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        text = document.text_before_cursor.lstrip()
        word = re.split(r"[^\w$.%@#-]|(?<=.)(?=%)", text)[-1]
        for candidate in sorted(set(self._candidates(text.removesuffix(word), word))):
            if candidate.startswith(word):
                yield Completion(candidate, -len(word))

    def _candidates(self, before: str, word: str) -> Iterable[str]:
        execution = self._context.execution
        routines = execution.linker.routines.values()
        if word.startswith("%"):
            current = [name for name in execution.bindings() if name.startswith(word)]
            return current or [v.name for routine in routines for v in routine.function.variables]
        if not before:
            return [command.name for command in COMMANDS]
        try:
            name = find_command(re.split(r"[\s/]", before)[0]).name
        except UsageError:
            return []
        if name == "info":
            return TOPICS
        if name == "help":
            return [*(command.name for command in COMMANDS), "expressions", *_spellings(all_records())]
        if name in ("break", "until", "list") and len(before.split()) == 1:
            ops = (
                _spellings(i.op.name for routine in routines for i in routine.code) if name != "list" else []
            )
            return [*ops, *(f"@{routine.function.name}" for routine in routines)]
        return [*FUNCTIONS, *execution.bindings()] if word else execution.bindings()


def _spellings(names: Iterable[str]) -> list[str]:
    return [spelling for name in names for spelling in (name, short_name(name))]


def status(context: Context) -> str:
    execution = context.execution
    instruction = execution.current_instruction
    facts = [
        Path(execution.source_in_view.name).name + (f":{instruction.op.span.line}" if instruction else "")
    ]
    facts += [
        f"step {execution.position}" + (" (end)" if execution.completed else ""),
        str(execution.device.target),
    ]
    facts += [execution.core.name] if len(execution.cores) > 1 else []
    for severity in ("error", "warning"):
        count = sum(finding.severity == severity for finding in findings_of(execution))
        facts += [f"{count} {severity}{'s' if count > 1 else ''}"] if count else []
    return printable(" " + " │ ".join(facts))


def _history() -> History:
    path = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "ptodbg", "history")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("a").close()
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)


def make_prompt(context: Context) -> PromptSession[str]:
    return PromptSession(
        history=_history(),
        completer=CommandCompleter(context),
        complete_style=CompleteStyle.READLINE_LIKE,
        complete_while_typing=False,
        bottom_toolbar=lambda: status(context),
    )
