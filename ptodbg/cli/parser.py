"""The parser of options, which takes more of them from `@FILE`."""

from __future__ import annotations

import re
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import Any

_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|(?:^|\s)#.*""")
"""It starts only where a word could, so `%r#1` stays whole."""


class Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(fromfile_prefix_chars="@", **settings)

    def parse(self, words: list[str]) -> Namespace:
        try:
            return self.parse_intermixed_args(self._with_symbols_joined(words))
        except UnicodeDecodeError:
            self.error("a file of options, given with @, is not UTF-8 text")
        except RecursionError:
            self.error("a file of options, given with @, includes itself")

    def print_help(self, file: Any = None) -> None:
        """argparse's own passes over a failure to write."""
        print(self.format_help(), end="", file=file)

    def convert_arg_line_to_args(self, arg_line: str) -> list[str]:
        """As a shell would, but a backslash is part of a path, unless it only continues the line."""
        line = _COMMENT.sub(r"\1", arg_line.removeprefix("\ufeff"))
        words = shlex.shlex(re.sub(r"(^|\s)\\\s*$", "", line), posix=True)
        words.whitespace_split, words.commenters, words.escape = True, "", ""
        words.whitespace += "\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"
        try:
            return self._with_symbols_joined(words)
        except ValueError:
            self.error(f"a quote is not closed in this line of a file of options: {arg_line}")

    def _with_symbols_joined(self, words: Iterable[str]) -> list[str]:
        """`--entry @kernel` names a function, not a file."""
        with_value = {
            name for action in self._actions if action.nargs is None for name in action.option_strings
        }
        joined: list[str] = []
        for word in words:
            if word.startswith("@") and joined and joined[-1] in with_value:
                joined[-1] += f"={word}"
            else:
                joined.append(word)
        return joined
