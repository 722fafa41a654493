"""The front end's files. A widget and a page each take a single script, so the modules are joined."""

from __future__ import annotations

import re
from functools import cache
from importlib import resources

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)


def read(name: str) -> str:
    return resources.files("ptodbg.notebook").joinpath("static", name).read_text("utf-8")


@cache
def script(entry: str) -> str:
    """A module, after all that it imports."""
    joined: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in joined:
            text = read(name)
            for imported in _IMPORT.findall(text):
                add(imported)
            joined[name] = _IMPORT.sub("", text)

    add(entry)
    return "\n".join(joined.values())
