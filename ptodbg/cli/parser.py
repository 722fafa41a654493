"""The parser of options, which takes more of them from `@FILE`."""

from __future__ import annotations

import re
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from typing import Any

from ptodbg.program.files import MAX_SETTINGS_BYTES, read_text
from ptodbg.program.findings import UsageError

MAX_WORDS = 4000
"""argparse takes time by the square of their number."""
_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|(?:^|\s)#.*""")
"""It starts only where a word could, so `%r#1` stays whole."""


class Parser(ArgumentParser):
    def parse(self, words: list[str]) -> Namespace:
        try:
            words = self._expanded(words)
        except UsageError as error:
            self.error(str(error))
        return self.parse_intermixed_args(words)

    def print_help(self, file: Any = None) -> None:
        """argparse's own passes over a failure to write."""
        print(self.format_help(), end="", file=file)

    def _expanded(self, words: Iterable[str], within: tuple[str, ...] = ()) -> list[str]:
        with_value = {
            name for action in self._actions if action.nargs is None for name in action.option_strings
        }
        expanded: list[str] = []
        for word in words:
            if not re.match("@.", word):
                expanded.append(word)
            elif expanded and expanded[-1] in with_value:  # `--entry @kernel` names a function.
                expanded[-1] += f"={word}"
            elif word in within:
                raise UsageError(f"{word[1:]} includes itself")
            else:
                expanded += self._expanded(_words_in(word[1:]), (*within, word))
            if within and len(expanded) > MAX_WORDS:
                raise UsageError(f"{within[-1][1:]} has more than {MAX_WORDS} words, which is ptodbg's limit")
        return expanded


def _words_in(path: str) -> Iterator[str]:
    """As a shell would split them, but a backslash is part of a path, unless it only continues the line."""
    for number, line in enumerate(read_text(path, MAX_SETTINGS_BYTES).split("\n"), 1):
        line = re.sub(r"(^|\s)\\\s*$", "", _COMMENT.sub(r"\1", line))
        if "\N{REPLACEMENT CHARACTER}" in line:
            raise UsageError(f"line {number} of {path} is not UTF-8 text. Save it as UTF-8.")
        words = shlex.shlex(line, posix=True)
        words.whitespace_split, words.commenters, words.escape = True, "", ""
        words.whitespace += "\N{IDEOGRAPHIC SPACE}"
        try:
            yield from words
        except ValueError:
            raise UsageError(f"a quote is not closed in line {number} of {path}: {line.strip()}") from None
