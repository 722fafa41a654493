"""The macros that an operator's build would pass, and what to say when the user must give one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from ptodbg.frontend.cpp.operators import data_types
from ptodbg.frontend.cpp.operators.host_tiling import registered_struct
from ptodbg.frontend.cpp.operators.keys import KEY, Keys, selection
from ptodbg.frontend.cpp.operators.scanning import Use, for_this_chip, listed, uses_in, without_comments
from ptodbg.program.findings import Assumption, UsageError, either
from ptodbg.program.source import Source

_OF_A_TENSOR = r"(?:ORIG_DTYPE|DTYPE|FORMAT)_[A-Z]\w*"
_MISSING = re.compile(rf"(?:identifier|type name) '({KEY}|{_OF_A_TENSOR}|__DefaultTiling)'")
_CONDITION = re.compile(r"^[ \t]*#[ \t]*(?:el)?if\b(?:\\\n|.)*", re.MULTILINE)

_VERSION = {"ASC_DEVKIT_MAJOR": "9", "ASC_DEVKIT_MINOR": "1", "ASC_DEVKIT_VERSION_NUM": "90100000"}
"""Of the library that is modelled."""
_ENUMERATOR = re.compile(r"^\s*((?:DT|FORMAT)_\w+) *=(?!=)", re.MULTILINE)
"""A sample's host code may have its own enumeration of these, which a macro would break."""


class Build:
    """Of one entry, with the macros that the user gives."""

    def __init__(self, sources: Sequence[Source], given: Mapping[str, str], entry: str = "") -> None:
        self._sources, self._given = sources, given
        self._name, _, arguments = entry.partition("<")
        self.is_ascend_c = any("kernel_operator" in each.text or "AscendC" in each.text for each in sources)
        self.keys = Keys(sources)
        self.selection = selection(sources, listed(arguments.rstrip().removesuffix(">")))

    @cached_property
    def macros(self) -> dict[str, str]:
        macros = {**_VERSION, **self._given} if self.is_ascend_c else dict(self._given)
        if self.is_ascend_c and not self._has_enumerators:
            own = {name for each in self._sources for name in _ENUMERATOR.findall(each.text)}
            numbers = {name: number for name, number in data_types.NUMBERS.items() if name not in own}
            macros = {**numbers, **dict(data_types.counterparts(self._given)), **macros}
        if self.keys.only is not None:
            macros.setdefault(KEY, str(self.keys.only))
        if any("TypeFromId" in each.text for each in self._sources):
            macros["__TYPES_FROM_IDS"] = data_types.TYPES_FROM_IDS
        if any("GET_TILING_DATA" in each.text for each in self._sources):
            macros["__TILING_STRUCT"] = self._tiling_struct(macros.get(KEY))
        return macros

    @cached_property
    def _has_enumerators(self) -> bool:
        if not self.is_ascend_c or any(re.fullmatch(_OF_A_TENSOR, name) for name in self._given):
            return False
        is_used = any("DT_" in each.text or "FORMAT_" in each.text for each in self._sources)
        return is_used and data_types.is_compiled_directly(self._sources)

    @property
    def preamble(self) -> str:
        """What comes before the kernel's own text."""
        return data_types.enumerations() if self._has_enumerators else ""

    def _tiling_struct(self, key: str | None) -> str:
        """What `GET_TILING_DATA` declares. It may come before the registration, and in another function."""
        if selected := self.selection.get("ASCENDC_TPL_TILING_STRUCT_SEL"):
            return selected
        defaults = {", ".join(use.arguments) for use in self._uses_on_chip("REGISTER_TILING_DEFAULT")}
        struct = next(iter(defaults)) if len(defaults) == 1 else "__DefaultTiling"
        if not defaults:
            number = self.keys.constants.integer(key or "")
            struct = registered_struct(self._sources, self._name, number) or struct
        for use in self._uses_on_chip("REGISTER_TILING_FOR_TILINGKEY") if key else ():
            condition, *parts = (part.strip('"') for part in use.arguments or [""])
            struct = f"std::conditional_t<({condition}), {', '.join(parts)}, {struct}>"
        return struct

    def _uses_on_chip(self, macro: str) -> list[Use]:
        texts = (for_this_chip(text, self._given) for text in self._texts if macro in text)
        return [use for text in texts for use in uses_in(text, macro)]

    def about_missing(self, error: str) -> tuple[str, str] | None:
        """A message and a fix, if that is why clang says so."""
        if not (found := _MISSING.search(error)) or (name := found[1]) in self._defined:
            return None
        if name == KEY:
            message = f"the tiling key is not given, and the kernel tests for {self.keys}"
            return message, f"Give the one that your tiling function sets: -D {KEY}=…"
        if name == "__DefaultTiling":
            fix = "Add REGISTER_TILING_DEFAULT, or keep op_host with its definition beside op_kernel."
            return "no tiling struct is registered for GET_TILING_DATA", fix
        used = re.findall(rf"\b{_OF_A_TENSOR}", " ".join(self._texts))
        names = [each for each in dict.fromkeys([name, *used]) if each not in self._defined]
        names = [each for each in names if not (each.startswith("ORIG_") and each[5:] in names)]
        examples = {"D": "float", "O": "DT_FLOAT", "F": "FORMAT_ND"}
        fix = " ".join(f"-D {each}={examples[each[0]]}" for each in names[:8])
        return f"{name} is not given, which the operator's build defines", f"Give your own, as in: {fix}"

    def assumptions(self, compiled: Sequence[Source], does_work: bool) -> Iterator[Assumption]:
        """Raises if the key leaves the kernel nothing to do."""
        key, values = self.macros.get(KEY), set(self.keys.tested.values())
        if key and KEY not in self._given:
            yield Assumption(f"The tiling key is {key}, the only one tested for.", f"-D {KEY} gives another.")
        elif key and values and self.keys.constants.integer(key) not in values:
            what = f"The tiling key is {key}, and the kernel tests for {self.keys}"
            if not does_work and None not in values:
                raise UsageError(f"the{what[3:]}, so it would do nothing")
            if not does_work or None not in values:
                yield Assumption(f"{what}. It runs only what is outside those tests.", f"See -D {KEY}.")
        conditions = " ".join(line for each in compiled for line in _CONDITION.findall(each.text))
        tested = re.findall(rf"\b({KEY}|{_OF_A_TENSOR})\b", without_comments(conditions))
        if self.is_ascend_c and (names := [n for n in dict.fromkeys(tested) if n not in self._defined]):
            yield Assumption(
                f"An #if tests {either(names, 'and')}, which the build defines, and finds 0 in its place. "
                "That is also DT_FLOAT and FORMAT_NCHW.",
                "-D gives each.",
            )

    @cached_property
    def _texts(self) -> list[str]:
        return [without_comments(each.text) for each in self._sources]

    @cached_property
    def _defined(self) -> set[str]:
        """By the user, by ptodbg or by the program itself."""
        own = rf"(?:#\s*define\s+|\b(?:using|typename|class|\w+_t|int)\s+)({_OF_A_TENSOR})"
        return {*self.macros, *(name for text in self._texts for name in re.findall(own, text))}
