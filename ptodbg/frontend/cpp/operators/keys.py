"""Tiling keys: those that a kernel tests for, and the instances that a kernel template selects."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ptodbg.frontend.cpp.operators.scanning import Constants, Use, uses_in, uses_of, without_comments
from ptodbg.frontend.cpp.outline import outline_of
from ptodbg.program.findings import either
from ptodbg.program.source import Source

KEY = "TILING_KEY_VAR"
_TEST = r"TILING_KEY_(?:IS|LIST)\s*\([\w\s,:]*\)"
_BRANCH = re.compile(rf"\bif\s*\(\s*{_TEST}(?:\s*\|\|\s*{_TEST})*\s*\)")
_MOST_LISTED = 24


class Keys:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources, self.constants = sources, Constants(sources)
        written = [key for use in uses_of("TILING_KEY_(?:IS|LIST)", sources) for key in use.arguments]
        for source in (each for each in sources if KEY in each.text):
            written += re.findall(rf"\b{KEY}\s*==\s*(\w+)", without_comments(source.text))
        self.tested = {text: self.constants.integer(text) for text in written}
        """The value of each, if the text alone gives it."""

    def __str__(self) -> str:
        named = [
            text if value is None else str(value) if text[0].isdigit() else f"{value} ({text})"
            for text, value in self.tested.items()
        ]
        named = list(dict.fromkeys(named))
        more = [f"{len(named) - _MOST_LISTED} more"] if len(named) > _MOST_LISTED else []
        return either([*named[:_MOST_LISTED], *more], "and")

    @property
    def only(self) -> int | None:
        values = set(self.tested.values())
        return values.pop() if len(values) == 1 else None

    def branches(self) -> Iterator[tuple[Source, int]]:
        """Where each `if` begins that the key alone decides."""
        for source in (each for each in self._sources if "TILING_KEY_" in each.text):
            for branch in _BRANCH.finditer(outline_of(source).code):
                keys = [key for use in uses_in(branch[0], r"TILING_KEY_\w+") for key in use.arguments]
                if all(self.tested.get(key) is not None for key in keys):
                    yield source, branch.start()


def declared_values(sources: Sequence[Source]) -> list[str]:
    """What `ASCENDC_TPL_ARGS_DECL` allows for each of a kernel's template arguments."""
    constants, said = Constants(sources), {}
    for use in uses_of(r"ASCENDC_TPL_(?!ARGS)\w+_DECL", sources):
        name, *values = use.arguments or [""]
        values = values[1:] if use.name.endswith("UINT_DECL") else values  # After the width in bits.
        if texts := [_span_text(each) for each in _spans(values, constants)] or values:
            said[name] = f"{name} is {either(texts)}"
    return list(said.values())


def selection(sources: Sequence[Source], arguments: Sequence[str]) -> dict[str, str]:
    """The last argument of each macro in the `ASCENDC_TPL_ARGS_SEL` that has this instance."""
    constants = Constants(sources)
    values = [constants.integer(each) for each in arguments]
    names = [use.arguments[0] for use in uses_of(r"ASCENDC_TPL_(?!ARGS)\w+_DECL", sources) if use.arguments]
    given = dict(zip(dict.fromkeys(names), values, strict=False))

    def allows(use: Use) -> bool:
        value, spans = given.get(use.arguments[0]), _spans(use.arguments[1:], constants)
        return value is None or not spans or any(value in span for span in spans)

    found: list[dict[str, str]] = []
    for selected in uses_of("ASCENDC_TPL_ARGS_SEL", sources):
        uses = [use for use in uses_in(",".join(selected.arguments), r"ASCENDC_TPL_\w+_SEL") if use.arguments]
        if all(map(allows, uses)):
            settings = {use.name: use.arguments[-1] for use in uses}
            for use in (use for use in uses if use.name == "ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL"):
                settings["ASCENDC_TPL_KERNEL_TYPE_SEL"] = str(given.get(use.arguments[0]))
            found.append(settings)
    # Several may seem to have it, where a macro hides their values.
    agreed = found[0].items() if found else ()
    return {name: value for name, value in agreed if all(each.get(name) == value for each in found)}


def _spans(values: list[str], constants: Constants) -> list[range]:
    """A list of values may begin with a number of ranges, and each one's two ends. Empty if it is unclear."""
    form = values[0] if values else ""
    numbers = [constants.integer(each) for each in values[form.startswith("ASCENDC_TPL_UI_") :]]
    if len(known := [each for each in numbers if each is not None]) < len(numbers):
        return []
    ends = list[int]()
    if form in ("ASCENDC_TPL_UI_RANGE", "ASCENDC_TPL_UI_MIX") and known:
        ends, known = known[1 : 1 + 2 * known[0]], known[1 + 2 * known[0] :]
    pairs = [*zip(ends[::2], ends[1::2], strict=False), *zip(known, known, strict=True)]
    return [range(first, last + 1) for first, last in pairs]


def _span_text(span: range) -> str:
    return str(span.start) if span.stop == span.start + 1 else f"{span.start} to {span.stop - 1}"
