"""The structs that `op_host` defines with `BEGIN_TILING_DATA_DEF`, which the build gives the kernel."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ptodbg.frontend.cpp.operators.folders import kernel_folder
from ptodbg.frontend.cpp.operators.scanning import Constants, Use, uses_in, uses_of, without_comments
from ptodbg.program.source import Source

HEADER = "tiling_of_op_host.h"
_DEFINITION = re.compile(r"\bBEGIN_TILING_DATA_DEF\s*\(\s*(\w+)\s*\)(.*?)\bEND_TILING_DATA_DEF\b", re.DOTALL)


def header_from_host(main: Path, sources: Sequence[Source]) -> str:
    """With the structs that the kernel may mean, and does not define itself. Empty if there are none."""
    kernels, text = kernel_folder(main), "\n".join(source.text for source in sources)
    if not (kernels and re.search("tiling", text, re.IGNORECASE)):
        return ""
    host = list(_files(kernels.with_name("op_host")))
    bodies = {name: body for each in host for name, body in _DEFINITION.findall(without_comments(each.text))}
    own = set(re.findall(r"(?:\b(?:struct|class)\s+|BEGIN_TILING_DATA_DEF\(\s*)(\w+)\s*[{:)]", text))
    registered = list(uses_of("REGISTER_TILING_DATA_CLASS", host))
    wanted = [name for name in bodies if re.search(rf"\b{name}\b", text)]
    if re.search(r"\bGET_TILING_DATA\s*\(", text):
        wanted += [use.arguments[-1] for use in registered]
    constants, structs = Constants(host), dict[str, str]()

    def add(name: str) -> None:
        if name in bodies and name not in own:
            fields = list(uses_in(bodies.pop(name), r"TILING_DATA_FIELD_DEF\w*"))
            for field in fields:
                add(field.arguments[0])
            lines = "".join(f"    {_member(field, constants)};\n" for field in fields)
            structs[name] = f"struct alignas(8) {name} {{\n{lines}}};\n"

    for name in wanted:
        add(name)
    registrations = [f"// {use.name}({', '.join(use.arguments)})\n" for use in registered if structs]
    return "".join([*structs.values(), *registrations])


def registered_struct(sources: Sequence[Source], entry: str, key: int | None) -> str | None:
    """The host registers one for a type of operator, such as `RmsNorm`, or for its key: `RmsNorm_1000`."""
    texts = [each.text if each.name == HEADER else without_comments(each.text) for each in sources]
    uses = [use.arguments for text in texts for use in uses_in(text, "REGISTER_TILING_DATA_CLASS")]
    structs = {_folded(each[0]): each[1] for each in uses if len(each) == 2}
    if found := structs.get(_folded(f"{entry}{key}")) or structs.get(_folded(entry)):
        return found
    return next(iter(structs.values())) if len(set(structs.values())) == 1 else None


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


def _files(folder: Path) -> Iterator[Source]:
    for path in sorted(folder.rglob("*tiling*")):
        if path.suffix in (".h", ".cpp") and path.is_file():
            yield Source(path.name, path.read_text("utf-8-sig", "replace"))


def _member(field: Use, constants: Constants) -> str:
    type, *count, name = field.arguments
    if field.name.endswith("_STRUCT"):
        return f"alignas(8) {type} {name}"
    return f"{type} {name}" + "".join(f"[{constants.integer(each) or each}]" for each in count)
