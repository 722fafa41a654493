"""A PyPTO build folder: its orchestration, which kernel each id stands for, and its parameters.

None of its Python is ever run.
"""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from ptodbg.numerics import elements
from ptodbg.numerics.elements import Element
from ptodbg.program.files import MAX_SETTINGS_BYTES, parse_json, read_file
from ptodbg.program.findings import UsageError, either
from ptodbg.program.source import Source
from ptodbg.program.types import Size

CONFIG, META = "kernel_config.py", "compiled_meta.json"
_CPP = (".cpp", ".cc", ".cce")
_ELEMENTS = {
    "fp16": elements.f16, "fp32": elements.f32, "fp64": elements.f64, "bfloat16": elements.bf16,
    "bool": elements.i1, "index": elements.i64, "fp4": elements.f4e2m1x2, "fp8e4m3fn": elements.f8e4m3,
    "fp8e8m0": elements.f8e8m0, "float": elements.f32, "double": elements.f64,
    **{str(each.dtype): each for each in elements.INTEGERS},
}  # fmt: skip
_SUBMISSION = re.compile(
    r"// (?:Task \d+|Spmd \w+): (?P<kernel>\w+)|// Group (?P<group>\w+):"
    r"|rt_submit_(?P<kind>ai[cv])_task\((?P<id>\d+)|MixedKernels \w+ = \{(?P<ids>[^}]*)\}"
)


@dataclass(frozen=True, eq=False)
class Build(Source):
    """It is the orchestration's source, and holds the folder's other files."""

    files: Mapping[str, Source] = field(default_factory=dict, repr=False)
    """By their paths in the folder."""
    headers: dict[str, dict[str, str]] = field(default_factory=dict, repr=False)
    """What each file of C++ was found to include, by its path. The orchestration's path is empty."""


class Kernel(NamedTuple):
    path: str
    name: str
    kind: str
    """`aic` or `aiv`."""


class Parameter(NamedTuple):
    name: str
    element: Element | None = None
    sizes: tuple[Size, ...] | None = None
    is_output: bool = False


def is_build(folder: Path) -> bool:
    return (folder / "orchestration").is_dir() or (folder / CONFIG).is_file()


def read_build(folder: Path) -> Build:
    if not is_build(folder):
        inner = sorted(
            str(each.parent) for depth in ("*", "*/*") for each in folder.glob(f"{depth}/orchestration")
        )
        hint = f" Try {either(inner[:4])}." if inner else ""
        raise UsageError(f"{folder} is a folder, but not a PyPTO build: it has no orchestration/.{hint}")
    settings = [name for name in (CONFIG, META) if (folder / name).is_file()]
    files = {name: read_file(folder / name, MAX_SETTINGS_BYTES) for name in settings}
    files |= {path: read_file(folder / path) for path in _paths(folder, "ptoas/*.pto", "kernels/**/*.pto")}
    config = _Config(files.get(CONFIG))
    in_mlir = _functions(files)
    sources = [each.path for each in config.kernels.values() if each.name not in in_mlir]
    sources += _paths(folder, "kernels/ai[cv]/*.cpp")
    for path in dict.fromkeys(sources):
        if path.endswith(_CPP) and PurePath(path).stem not in in_mlir and (folder / path).is_file():
            files[path] = read_file(folder / path)
    main = read_file(_orchestration(folder, config))
    return Build(main.name, main.text, main.originals, files=files)


def _paths(folder: Path, *patterns: str) -> list[str]:
    """But for hidden files, such as the `._NAME` that macOS puts beside each when it copies a folder."""
    found = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    return [path.relative_to(folder).as_posix() for path in found if path.name[0] != "." and path.is_file()]


def _orchestration(folder: Path, config: _Config) -> Path:
    if config.orchestration.endswith(_CPP) and (folder / config.orchestration).is_file():
        return folder / config.orchestration
    if len(found := _paths(folder, "orchestration/*.cpp")) != 1:
        has = either((PurePath(path).name for path in found), "and") if found else "no .cpp file"
        raise UsageError(f"{folder / 'orchestration'} must have one program, but has {has}")
    return folder / found[0]


def entry_of(build: Build) -> str:
    return _Config(build.files.get(CONFIG)).entry


def kernels_of(build: Build) -> dict[int, Kernel]:
    """By id. A kernel's MLIR is taken before its C++. One that the folder lacks has no path."""
    in_mlir = _functions(build.files)
    by_stem = {PurePath(path).stem: path for path in build.files if path.endswith(_CPP)}
    kernels = _Config(build.files.get(CONFIG)).kernels or dict(_from_comments(build))

    def located(kernel: Kernel) -> Kernel:
        path = (
            in_mlir.get(kernel.name)
            or (kernel.path in build.files and kernel.path)
            or by_stem.get(kernel.name)
        )
        return kernel._replace(path=path or "")

    return {id: located(kernel) for id, kernel in kernels.items()}


def _functions(files: Mapping[str, Source]) -> dict[str, str]:
    """The path of each function of MLIR. Several files may define one, and that of its name comes first."""
    found: dict[str, str] = {}
    for path, source in files.items():
        for name in re.findall(r"func\.func @(\w+)", source.text) if path.endswith(".pto") else ():
            if name not in found or PurePath(path).stem == name:
                found[name] = path
    return found


def _from_comments(build: Build) -> Iterator[tuple[int, Kernel]]:
    """A build that skipped ptoas has no list of kernels, but a comment names each where it is submitted."""
    name, is_group = "", False
    for found in _SUBMISSION.finditer(build.text):
        if found["kernel"] or found["group"]:
            name, is_group = found["kernel"] or found["group"], bool(found["group"])
            continue
        kinds = [found["kind"]] if found["id"] else ["aic", "aiv", "aiv"]
        for kind, id in zip(kinds, (found["id"] or found["ids"]).split(","), strict=False):
            if name and id.strip().isdecimal():
                yield int(id), Kernel("", _member(build, name, kind) if is_group else name, kind)
        name = ""


def _member(build: Build, group: str, kind: str) -> str:
    """A group's kernels are in a file of its name."""
    mark = "cube" if kind == "aic" else "vector"
    texts = (source.text for path, source in build.files.items() if PurePath(path).name == f"{group}.pto")
    found = re.search(rf"func\.func @(\w+).*kernel_kind<{mark}>", next(texts, ""))
    return found[1] if found else f"{group}_{kind}"


class _Config:
    """What the literals in `kernel_config.py` say."""

    def __init__(self, source: Source | None) -> None:
        self.entry, self.orchestration = "aicpu_orchestration_entry", ""
        self.kernels: dict[int, Kernel] = {}
        if source is None:
            return
        for table in _tables(source):
            path = str(table.get("source", ""))
            if isinstance(id := table.get("func_id"), int):
                name = str(table.get("name", PurePath(path).stem))
                kernel = Kernel(path, name, str(table.get("core_type", "aiv")))
                if (other := self.kernels.setdefault(id, kernel)) != kernel:
                    raise UsageError(f"{source.name} gives the func_id {id} to both {other.name} and {name}")
            elif "func_id" in table:
                raise UsageError(f"{source.name} has a func_id that is no plain number, and it is never run")
            elif "function_name" in table:
                self.entry, self.orchestration = str(table["function_name"]), path


def _tables(source: Source) -> list[dict[Any, Any]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source.text)
    except SyntaxError as error:
        raise UsageError(f"cannot read {source.name}: line {error.lineno}: {error.msg}") from None
    except (MemoryError, RecursionError):
        raise UsageError(f"cannot read {source.name}: it is nested too deeply") from None
    return [_entries(node) for node in ast.walk(tree) if isinstance(node, ast.Dict)]


def _entries(table: ast.Dict) -> dict[Any, Any]:
    """`str(ROOT / "a" / "b")` is taken as the path `a/b`."""
    entries = {}
    for key, value in zip(table.keys, table.values, strict=True):
        parts = [node for node in ast.walk(value) if isinstance(node, ast.Constant)]
        parts.sort(key=lambda node: (node.lineno, node.col_offset))
        if isinstance(key, ast.Constant) and parts:
            path = "/".join(str(part.value) for part in parts)
            entries[key.value] = value.value if isinstance(value, ast.Constant) else path
    return entries


def platform_of(build: Build) -> str | None:
    return str(_meta(build).get("platform", "")).removesuffix("sim") or None


def parameters_of(build: Build) -> tuple[list[Parameter], list[Parameter]]:
    """The tensors and the scalars. What the folder does not list is known by how the program uses it."""
    tensors, scalars = list[Parameter](), list[Parameter]()
    for parameter in _listed_parameters(build):
        (scalars if parameter.sizes is None else tensors).append(parameter)
    for known, noun, count in zip((tensors, scalars), ("tensor", "scalar"), _counts(build), strict=True):
        for index in range(len(known), count):
            use = rf"(\w+) = (?:\w+<(\w+?)(?:_t)?>\()?\w+\.{noun}\({index}\)(?:\.ref\(\))?\)?;"
            name, type = found.groups() if (found := re.search(use, build.text)) else (f"{noun}{index}", None)
            known.append(Parameter(name.removeprefix("ext_"), _ELEMENTS.get(type or "")))
    return tensors, scalars


def _listed_parameters(build: Build) -> Iterator[Parameter]:
    listed = _meta(build).get("params", [])
    for number, each in enumerate(listed if isinstance(listed, list) else [listed]):
        match each:
            case {"name": str(name), "dtype": str(dtype), "shape": shape} if _is_shape(shape):
                if dtype not in _ELEMENTS:
                    raise UsageError(f"{name} holds {dtype}, which the runtime does not take")
                sizes = None if shape is None else tuple(None if size < 0 else int(size) for size in shape)
                yield Parameter(name, _ELEMENTS[dtype], sizes, each.get("direction") == "Out")
            case _:
                needs = "a name, a dtype, and a shape that is null or a list of whole numbers"
                raise UsageError(f"{build.files[META].name} is damaged: params[{number}] needs {needs}")


def _is_shape(shape: object) -> bool:
    if isinstance(shape, list):
        return all(type(size) in (int, float) and size % 1 == 0 for size in shape)
    return shape is None


def _counts(build: Build) -> tuple[int, int]:
    """Of tensors and of scalars. Those that are taken by a computed index make up the declared number."""
    tensors, scalars = (_indices_used(build, noun) for noun in ("tensor", "scalar"))
    counts = [max((int(i) for i in used if i.isdecimal()), default=-1) + 1 for used in (tensors, scalars)]
    is_computed = [not all(map(str.isdecimal, used)) for used in (tensors, scalars)]
    declared = re.search(r"expected_arg_count\s*=\s*(\d{1,3})\b", build.text)
    if declared and is_computed.count(True) == 1 and META not in build.files:
        counts[is_computed.index(True)] += max(int(declared[1]) - sum(counts), 0)
    return counts[0], counts[1]


def _indices_used(build: Build, noun: str) -> list[str]:
    """One that is not a plain number is empty."""
    entry = "|".join(re.findall(r"ChipTaskArgs\s*&\s*(\w+)", build.text))
    return re.findall(rf"\b(?:{entry})\.{noun}\((?:(\d{{1,3}})\))?", build.text) if entry else []


def _meta(build: Build) -> dict[str, Any]:
    if META not in build.files:
        return {}
    source = build.files[META]
    if not isinstance(meta := parse_json(source.text, source.name), dict):
        raise UsageError(f"{source.name} is damaged: it holds no JSON object")
    return meta
