"""Finding a program's own headers. clang is given copies of these, and sees no other file."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

from ptodbg.frontend.cpp.operators import host_tiling
from ptodbg.frontend.cpp.operators.folders import installed_places
from ptodbg.program.files import read_text
from ptodbg.program.findings import UsageError
from ptodbg.program.source import Source

INCLUDE = re.compile(
    r'(?P<before>^[ \t]*#[ \t]*include[ \t]*|__has_include\s*\(\s*)(?P<quoted>[<"](?P<name>[^>"\n]+)[>"])',
    re.MULTILINE,
)
MAX_HEADERS = 2000
_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//.*|/\*[\s\S]*?\*/')
"""Or a string, which may look like one. A file that only a comment names must not travel in a trace."""
_BUILT_IN = re.compile(
    r"pto/.*|(\.\./)*kernel_operator\w*\.h|kernel_tiling/kernel_tiling\.h"
    r"|(basic|adv|micro|reg|c|simt|(include/)?tensor)_api/.*"
)
"""ptodbg has its own of these, even where `-I` leads to the vendor's."""
_OF_THE_TOOLKIT = re.compile(
    r"(acl|aclnn|lib|tiling|register|runtime|graph|exe_graph|platform|utils|ascendc|torch|torch_npu|ATen|c10"
    r"|impl/dav_\w+|std|pybind11|gtest|hccl|sys|bits|linux|arpa)/.*|aclrtlaunch_\w+\.h|aclnn_\w+\.h|__clang_cce\w*\.h"
    r"|kernel_(tensor|tpipe|type|common|event|macros|log|utils|reg|(basic|vec|cube)_intf|struct_\w+)\.h"
    r"|(securec|tikicpulib|cpu_debug_launch|stub_def)\.h|matmul/(matmul\w*|(constant_)?tiling)\.h"
    r"|(activation|filter|index|math|normalization|pad|quantization|reduce|select|sort|transpose)/\w+\.h"
)
_OF_THE_SYSTEM = re.compile(
    r"[a-z_]+|(assert|ctype|dlfcn|errno|fcntl|float|getopt|inttypes|libgen|limits|malloc|math|memory|pthread"
    r"|signal|std(arg|bool|def|int|io|lib)|string|strings|time|unistd)\.h"
)


def is_provided(name: str) -> bool:
    """Whether the library stands for a header that is not among the program's own."""
    return any(each.fullmatch(name) for each in (_BUILT_IN, _OF_THE_TOOLKIT, _OF_THE_SYSTEM))


def may_be_the_programs(include: str) -> bool:
    """Whether a header that was not found, given with its quotes or brackets, may not be the library's."""
    name = include[1:-1]
    is_known = _BUILT_IN.fullmatch(name) or _OF_THE_SYSTEM.fullmatch(name)
    return not is_known and (include.startswith('"') or not is_provided(name))


def _text_of(path: Path) -> str:
    """One that cannot be read is an error only if no `#if` hides it."""
    try:
        return read_text(path)
    except UsageError as error:
        return f"#error {error}"


class Headers:
    """By name, which is the path from the folder where the search found it.

    Where two files would share a name, or one would have two, an entry `= NAME` says which an include means.
    So the names and texts alone, as a trace keeps them, give the same program.
    """

    def __init__(self, main: Source, folders: Sequence[str], kept: Mapping[str, str] | None) -> None:
        self.main, self.are_kept = main, kept is not None
        self.sources = {name: Source(name, text) for name, text in (kept or {}).items()}
        self._folders = [Path(main.name).parent, *map(Path, folders)]
        self._paths = {main: Path(main.name)}
        self._by_path: dict[Path, Source] = {}
        self.used = [main]
        self.included: set[Source] = set()
        """Those of `used` that a compilation went into. An `#if` may hide the rest."""
        for source in self.used:
            for include in INCLUDE.finditer(_COMMENT.sub(r"\1", source.text)):
                self.add(source, include["name"])
        if kept is None and (text := host_tiling.header_from_host(self._paths)):
            self.sources[host_tiling.HEADER] = Source(host_tiling.HEADER, text)
        self.generated = self.sources.get(host_tiling.HEADER)
        """The header that an operator's build puts before its kernel."""
        self.used += [self.generated] if self.generated else []

    def to_keep(self) -> list[Source]:
        """What gives the same program again. Of a file that `__has_include` asks for, that is its name."""
        asked_for = {
            self.look_up(source, include["name"])
            for source in (self.main, *self.included)
            for include in INCLUDE.finditer(_COMMENT.sub(r"\1", source.text))
            if "#" not in include["before"]
        }
        kept = {name: each for name, each in self.sources.items() if each in self.included}
        kept |= {each.name: Source(each.name, "") for each in asked_for - self.included if each}
        redirections = {"= ", *(f"= {name}" for name in kept)}
        return [
            kept.get(name, each)
            for name, each in self.sources.items()
            if name in kept or each.text in redirections
        ]

    def look_up(self, includer: Source, name: str) -> Source | None:
        if _BUILT_IN.fullmatch(name) and not self.are_kept:
            return None
        found = next((self.sources[key] for key in self._keys(includer, name) if key in self.sources), None)
        return self.sources.get(found.text[2:]) if found and found.text.startswith("= ") else found

    def add(self, includer: Source, name: str) -> Source | None:
        if not (self.are_kept or _BUILT_IN.fullmatch(name)):
            read = self._read(includer, name)
            if read is not self.look_up(includer, name):
                key = self._keys(includer, name)[0]
                self.sources[key] = Source(key, f"= {read.name if read else ''}")
        found = self.look_up(includer, name)
        if found and found not in self.used:
            self.used.append(found)
        if len(self.used) > 1 + MAX_HEADERS:
            raise UsageError(f"{self.main.name} has more than {MAX_HEADERS} headers, which is ptodbg's limit")
        return found

    def _keys(self, includer: Source, name: str) -> tuple[str, str, str]:
        own = "" if includer is self.main else includer.name
        return f"({name} in {own})", posixpath.normpath(posixpath.join(posixpath.dirname(own), name)), name

    def _read(self, includer: Source, name: str) -> Source | None:
        _, beside, _ = self._keys(includer, name)
        own = self._paths[includer]
        places = [(own.parent / name, beside), *((folder / name, name) for folder in self._folders)]
        for path, key in chain(places, ((each, beside) for each in installed_places(own, name))):
            try:
                if not path.is_file():
                    continue
                if path.resolve() not in self._by_path:
                    self._by_path[path.resolve()] = self._new(key, path)
            except (OSError, ValueError):
                continue
            return self._by_path[path.resolve()]
        return None

    def _new(self, key: str, path: Path) -> Source:
        text = _text_of(path)
        while key in self.sources:
            key = f"_/{key}"
        self.sources[key] = source = Source(key, text)
        self._paths[source] = path
        return source
