"""The text of a user's file."""

from __future__ import annotations

import re
from pathlib import Path

from ptodbg.program.findings import UsageError
from ptodbg.program.origins import Originals
from ptodbg.program.source import Source

MAX_SOURCE_BYTES = 256 << 20
MAX_SETTINGS_BYTES = 1 << 20
"""Of options, JSON and the like."""


def read_text(path: str | Path, most_bytes: int = MAX_SOURCE_BYTES) -> str:
    try:
        if Path(path).stat().st_size > most_bytes:
            raise UsageError(f"{path} is larger than {most_bytes >> 20} MB, which is ptodbg's limit")
        text = Path(path).read_text("utf-8-sig", "replace")  # Comments come in GBK too.
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if "\0" in text:
        raise UsageError(f"cannot read {path}: it is not UTF-8 text. If it is UTF-16, save it as UTF-8.")
    # A log that was saved from a terminal has its colours in it, and text from a web page no-break spaces.
    return re.sub(r"\x1b\[[\d;]*[mK]", "", text).replace("\N{NO-BREAK SPACE}", " ")


def read_file(path: str | Path, most_bytes: int = MAX_SOURCE_BYTES) -> Source:
    return Source(str(path), read_text(path, most_bytes), Originals(follows_paths=True))


def parse_json(text: str, name: str) -> object:
    import json

    def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
        members: dict[str, object] = {}
        for key, value in pairs:
            if key in members:
                raise UsageError(f"{name} gives {key} twice")
            members[key] = value
        return members

    try:
        return json.loads(text, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        rest = text[error.pos : error.pos + 20].partition("\n")[0]
        why = f"{error.msg}: line {error.lineno}, " + (f"at `{rest}`" if rest else "at its end")
    except RecursionError:
        why = "it is nested too deeply"
    except ValueError:
        why = "a number has too many digits"
    raise UsageError(f"cannot read {name} as JSON: {why}")
