"""The text of the expression at a point, which names its value where the program gives it no name."""

from __future__ import annotations

import re

_TOKEN = re.compile(
    r"\d[\w.']*|\w+(?:<[\w\s:,*&<>]*>(?=\s*(?:\(|::|\{)))?|->|::|\+\+|--|&&|\|\||<<=?|>>=?|[-+*/%&|^<>=!]=|\S"
)
_LOOSEST_FIRST = (
    *(", ; return : = += -= *= /= %= &= |= ^= <<= >>=", "?", "||", "&&", "|", "^", "&"),
    *("== !=", "< > <= >=", "<< >>", "+ -", "* / %"),
)
_PRECEDENCE = {operator: level for level, line in enumerate(_LOOSEST_FIRST) for operator in line.split()}
_POSTFIX = len(_LOOSEST_FIRST)
_BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_LONGEST = 60


def phrase_at(text: str, offset: int) -> str:
    """Around an operator, its operands too. Around anything else, what is called, indexed or cast."""
    tokens = list(_TOKEN.finditer(text))
    if not tokens:
        return ""
    words = [token[0] for token in tokens]
    at = next((n for n, token in enumerate(tokens) if token.end() > offset), 0)

    def level(n: int) -> int:
        follows_value = n > 0 and (words[n - 1][-1] in ")]_" or words[n - 1][0].isalnum())
        is_prefix = words[n] in "+-*&" and not (follows_value and words[n - 1] != "return")
        return _POSTFIX + 1 if is_prefix else _PRECEDENCE.get(words[n], _POSTFIX + 1)

    def is_applied_later(n: int) -> bool:
        """A prefix operator or a cast, which is no part of its operand."""
        is_cast = words[n] == ")" and words[n + 1] not in (".", "->", "[", "(", "++", "--")
        return is_cast or words[n] in ("!", "~", "-", "+", "*", "&")

    def edge(direction: int, loosest: int) -> int:
        n, depth = at, max(_BRACKETS.get(words[at], 0) * direction, 0)
        while 0 <= n + direction < len(words):
            is_outside = not depth
            depth += _BRACKETS.get(words[n + direction], 0) * direction
            are_words = words[n].isidentifier() and words[n + direction].isidentifier()
            if depth < 0 or (not depth and (level(n + direction) < loosest or are_words)):
                break
            if direction < 0 and loosest == _POSTFIX and is_applied_later(n - 1) and is_outside:
                break
            n += direction
        return n

    own = min(level(at), _POSTFIX)
    first, last = edge(-1, max(own, 1)), edge(1, own + 1)
    phrase = " ".join(text[tokens[first].start() : tokens[last].end()].split())
    return phrase if len(phrase) <= _LONGEST else f"{phrase[: _LONGEST - 1]}…"
