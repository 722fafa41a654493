"""The structs that `op_host` defines with `BEGIN_TILING_DATA_DEF`, which the build gives the kernel."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ptodbg.frontend.cpp.operators.folders import kernel_folder
from ptodbg.frontend.cpp.operators.scanning import Constants, Use, uses_in, uses_of, without_comments
from ptodbg.program.files import read_text
from ptodbg.program.findings import UsageError
from ptodbg.program.source import Source

HEADER = "tiling_of_op_host.h"
_DEFINITION = re.compile(
    r"BEGIN_TILING_DATA_DEF\s*\(\s*(\w+)\s*\)(.*?)(?=\b(END|BEGIN)_TILING_DATA_DEF\b|\Z)", re.DOTALL
)
_FIELD = r"TILING_DATA_FIELD_DEF\w*"
_DEPENDENCIES = re.compile(r"\bDEPENDENCIES((?:\s+[a-z]\w*)+)")
_OTHER_HOST = re.compile(r'#\s*include\s*"(\.\./[^"]*\bop_host)/')


class _Definition(NamedTuple):
    source: Source
    body: str
    is_ended: bool


def header_from_host(files: Mapping[Source, Path]) -> str:
    """With the structs that the kernel may mean, and does not define itself. Empty if there are none."""
    kernels = dict.fromkeys(filter(None, map(kernel_folder, files.values())))
    if not (host := list(_host_files([each.with_name("op_host") for each in kernels]))):
        return ""
    text = "\n".join(without_comments(source.text) for source in files)
    definitions: dict[str, list[_Definition]] = {}
    for source in (each for each in host if "BEGIN_TILING_DATA_DEF" in each.text):
        for name, body, closer in _DEFINITION.findall(without_comments(source.text)):
            definitions.setdefault(name, []).append(_Definition(source, body, closer == "END"))
    own = set(re.findall(r"(?:(?:struct|class)\s+|BEGIN_TILING_DATA_DEF\(\s*)(\w+)\s*[{:)]", text))
    registered = [use for use in uses_of("REGISTER_TILING_DATA_CLASS", host) if use.arguments]
    wanted = [name for name in definitions if re.search(rf"{name}\b", text)]
    if re.search(r"GET_TILING_DATA\s*\(", text):
        own_kernels = [_folded(name) for name in re.findall(r"(\w+)\s*\(\s*(?:GM_ADDR|__gm__)", text)]
        of_kernels = [use for use in registered if _folded(use.arguments[0]).startswith(tuple(own_kernels))]
        registered = of_kernels or registered
        wanted += [use.arguments[-1] for use in registered]
    structs: dict[str, str] = {}

    def add(name: str) -> None:
        if name in definitions and name not in own:
            source, fields = definitions[name][0].source, _fields(name, definitions.pop(name))
            constants = Constants([source]), Constants(host)
            for field in fields:
                add(field.arguments[0])
            lines = "".join(f"    {_member(field, constants)};\n" for field in fields)
            structs[name] = f"struct alignas(8) {name} {{\n{lines}}};\n"

    for name in wanted:
        add(name)
    known = [use for use in registered if structs or use.arguments[-1] in own]
    registrations = [f"// {use.name}({', '.join(use.arguments)})\n" for use in known]
    return "".join([*structs.values(), *registrations])


def _fields(name: str, definitions: list[_Definition]) -> list[Use]:
    """All or none, since one that is passed over would move the rest. The nearest operator's are taken."""
    (source, body, is_ended), *others = definitions
    fields, where = list(uses_in(body, _FIELD)), f"{name} in {source.name}"
    if not is_ended:
        raise UsageError(f"{where} has no END_TILING_DATA_DEF")
    if directive := re.search(r"^\s*(#\s*if.*)", body, re.MULTILINE):
        raise UsageError(f"{where} has fields under `{directive[1]}`, which ptodbg does not evaluate there")
    whole = [each for each in fields if len(each.arguments) == 2 + each.name.endswith("_ARR")]
    if len(whole) != len(re.findall(_FIELD, body)):
        raise UsageError(f"{where} has a TILING_DATA_FIELD_DEF with the wrong arguments or brackets")
    for other in others:
        is_of_same_operator = (
            other.source.name.rpartition("op_host")[0] == source.name.rpartition("op_host")[0]
        )
        if is_of_same_operator and list(uses_in(other.body, _FIELD)) != fields:
            raise UsageError(f"{where} has other fields than in {other.source.name}. Keep one.")
    return fields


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


def _host_files(folders: list[Path]) -> Iterator[Source]:
    """Of these, and of the other operators' `op_host` that they include from or depend on."""
    for folder in folders:
        lists = (_text(each / "CMakeLists.txt") for each in (folder, folder.parent))
        needed = " ".join(names for text in lists for names in _DEPENDENCIES.findall(text))
        others = {folder.parent.parent / name / "op_host" for name in needed.split()}
        for path in sorted(folder.rglob("*tiling*")):
            if path.suffix in (".h", ".cpp") and not path.name.startswith("."):
                yield (source := Source(str(path), _text(path)))
                others |= {(path.parent / each).resolve() for each in _OTHER_HOST.findall(source.text)}
        folders += sorted(others.difference(folders))


def _text(path: Path) -> str:
    return read_text(path) if path.is_file() else ""


def _member(field: Use, constants: Sequence[Constants]) -> str:
    type, *count, name = field.arguments
    if field.name.endswith("_STRUCT"):
        return f"alignas(8) {type} {name}"
    sizes = (next(filter(None, (known.integer(each) for known in constants)), each) for each in count)
    return f"{type} {name}" + "".join(f"[{size}]" for size in sizes)
