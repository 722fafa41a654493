"""Having clang emit the function that a run starts in: a kernel, an instance of a template, or a snippet."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from ptodbg.frontend.cpp import library
from ptodbg.frontend.cpp.clang import Diagnostic, Point
from ptodbg.frontend.cpp.headers import Headers
from ptodbg.frontend.cpp.operators.build import Build
from ptodbg.frontend.cpp.operators.keys import declared_values
from ptodbg.frontend.cpp.operators.scanning import listed
from ptodbg.frontend.cpp.outline import DIRECTIVE, Outline, Piece, after_template, outline_of
from ptodbg.frontend.cpp.repairs import Compilation, overwritten, refusal
from ptodbg.frontend.mlir.snippet import Hints
from ptodbg.isa.cpp.handles import spelling_of
from ptodbg.numerics import elements
from ptodbg.program.findings import Finding, UsageError, did_you_mean
from ptodbg.program.source import Source, Span

POINTER = "__entry"
"""The global variable that points to the entry."""
_DECLARES = re.compile(r"(template|using|typedef|struct|class|enum|union|namespace|extern|static_assert)\b")
_IS_STATEMENT = re.compile(
    r"(if|for|while|switch|return|__VEC_SCOPE__)\b|\{|\+\+|--|\*|"
    r"\w+(::\w+|\.\w+|->\w+|<[^;()]*>|\[[^;]*?\])*\s*(\(|[-+*/|&^%]?=|\+\+|--)"
)


class HiddenEntry(UsageError):
    """An `#if` leaves the entry out, as it may for one kind of core."""


class Candidate(NamedTuple):
    outline: Outline
    piece: Piece

    @property
    def name(self) -> str:
        return "::".join([*self.piece.scope.path, self.piece.name])

    @property
    def head(self) -> str:
        return self.outline.text(self.piece)

    @property
    def template_parameters(self) -> list[str]:
        inner = self.head[: after_template(self.head, 0)].partition("<")[2][:-1]
        return listed(inner)


def functions_of(source: Source) -> list[Candidate]:
    outline = outline_of(source)
    free = [piece for piece in outline.functions if not piece.is_method and piece.name != "main"]
    return [
        Candidate(outline, piece)
        for piece in free
        if not piece.name.isupper() or "void" in outline.text(piece)
    ]


def likely_entries(source: Source) -> list[Candidate]:
    """The kernels; failing those, the device functions; of those, what nothing else calls."""
    candidates, code = functions_of(source), outline_of(source).code
    tests: list[Callable[[Candidate], object]] = [
        lambda each: "__global__" in each.head,
        lambda each: re.search(r"__(aicore|simd_\w+)__|AICORE|__(gm|ubuf)__|GM_ADDR", each.head),
        lambda each: len(re.findall(rf"\b{re.escape(each.piece.name)}\b", code)) == 1,
    ]
    for test in tests:
        candidates = list(filter(test, candidates)) or candidates
        if all("__global__" in each.head for each in candidates):
            break
    return candidates


def is_snippet(source: Source) -> bool:
    outline = outline_of(source)
    loose = [outline.text(piece) or "{" for piece in outline.top.pieces if not piece.name]
    has_kernel = any("__global__" in outline.text(piece) for piece in outline.functions)
    return not has_kernel and any(map(_is_statement, loose))


def _is_statement(text: str) -> bool:
    if macro := re.match(r"([A-Z_\d]+)\s*\(", text):
        return library.declares(macro[1])
    return bool(_IS_STATEMENT.match(text)) and not _DECLARES.match(text)


def _with_plain_numbers(arguments: str) -> str:
    """clang spells a template's numbers with their types: `1UL`, `(short)1`, `(unsigned char)'\\x01'`."""
    character = r"\((un)?signed char\)('(?:\\.\w*|.)')"

    def number(found: re.Match[str]) -> str:
        return str(int.from_bytes(ast.literal_eval(f"b{found[2]}"), signed=not found[1]))

    arguments = re.sub(character, number, arguments)
    return re.sub(r"(?:\((?:unsigned )?short\))?(-?\b\d+)U?L{0,2}\b", r"\1", arguments)


class OfFile(Compilation):
    """As an operator's build would compile it."""

    def __init__(self, headers: Headers, build: Build) -> None:
        # Other keys' templates would cost time, and rounds of repair. `$i` is as wide as `if`.
        super().__init__(headers, {**build.macros, "$i": "if constexpr"})
        self._build = build
        for source, start in build.keys.branches():
            self.edit(source, start, start + 2, "$i")

    def main_text(self, repaired: str) -> str:
        generated = self.headers.generated
        before = self._build.preamble + (f'\n#include "{generated.name}"' if generated else "")
        return f"{before}\n#line 1\n{repaired}" if before else repaired

    def finding(self, error: Diagnostic) -> Finding:
        found, missing = super().finding(error), self._build.about_missing(error.message)
        return replace(found, kind="syntax", message=missing[0], fix=missing[1]) if missing else found


class OfFunction(OfFile):
    def __init__(self, headers: Headers, build: Build, entry: str, hints: Hints) -> None:
        super().__init__(headers, build)
        self._entry, self._hints = entry, hints
        self.name = entry.partition("<")[0].strip()
        self._written = listed(entry.partition("<")[2].rstrip().removesuffix(">"))
        self._candidates = self._named(headers.main) or [
            each for source in headers.used[1:] if self.name in source.text for each in self._named(source)
        ]
        self._overload: int | None = None
        """Which candidate has been given a name of its own, since C++ cannot point to one of several."""
        self._is_changed = False
        """Since clang last saw it."""
        self._own_names: list[str] = []
        """The program's, where the library has them too."""

    def _named(self, source: Source) -> list[Candidate]:
        """Kernels first."""
        found = [each for each in functions_of(source) if f"::{each.name}".endswith(f"::{self.name}")]
        return sorted(found, key=lambda each: "__global__" not in each.head)

    def is_entry(self, function: Piece) -> bool:
        return any(each.piece is function for each in self._candidates)

    def ending(self) -> str:
        name, arguments, self._is_changed = self.name, list(self._written), False
        if self._candidates:
            chosen = self._candidates[self._overload or 0]
            name = "::".join([*chosen.piece.scope.path, self._own_name(chosen)])
            arguments += self._missing_arguments(chosen)
        is_ascend_c = any("AscendC" in source.text for source in self.headers.used)
        spaces = ["AscendC", "AscendC::Reg"] if is_ascend_c else ["pto"]  # Their names may be given bare.
        spaces += ["::" + name.rpartition("::")[0]] if "::" in name else []
        used = "".join(f"using namespace {space}; " for space in spaces)
        used += "".join(f"using ::{each}; " for each in self._own_names)
        instance = f"::{name}<{', '.join(arguments)}>" if arguments or "<" in self._entry else f"::{name}"
        return f'namespace __launch {{ {used}extern "C" {{ auto {POINTER} = &{instance}; }} }}\n'

    def shown_name(self, name: str) -> str:
        return self.name.rpartition("::")[2] + _with_plain_numbers("".join(name.partition("<")[1:]))

    def _own_name(self, candidate: Candidate) -> str:
        name = candidate.piece.name
        return name if self._overload is None else f"${name[1:]}"

    def _missing_arguments(self, candidate: Candidate) -> list[str]:
        parameters = candidate.template_parameters
        missing = [each for each in parameters[len(self._written) :] if "=" not in each and "..." not in each]
        if all(re.match(r"(typename|class)\b", each) for each in missing):
            element = self._hints("", 1)[1] or self._hints("", 0)[1] or elements.f32
            return [spelling_of(element)] * len(missing)
        if self._candidates[1:] and self._written:
            return []
        names = ", ".join(re.findall(r"\w+", each.partition("=")[0])[-1] for each in parameters)
        form = f"{candidate.piece.name}<{names}>"
        values = "".join(f"\n  {each}" for each in declared_values(self.headers.used))
        raise UsageError(
            f"{self.name} is a template. Give values for its arguments: --entry '{form}'{values}"
        )

    def mends(self, error: Diagnostic) -> bool:
        if not error.point.path.endswith("root.cpp"):
            return False
        if self._is_changed:  # By an earlier error of this round.
            return True
        if shared := re.fullmatch(r"reference to '(\w+)' is ambiguous", error.message):
            self._own_names.append(shared[1])
            self._is_changed = True
            return True
        main = self.headers.main
        if cause := self.dropped.get(self.name.rpartition("::")[2]):
            raise refusal(cause)
        if re.match(r"no member named '\w+' in namespace '(pto|AscendC)", error.message):
            raise refusal(self.finding(error))
        following = 0 if self._overload is None else self._overload + 1
        if following < len(self._candidates) and (self._candidates[1:] or "overloaded" in error.message):
            self._rename(following)
            return True
        if self._candidates and not re.search(r"no member named '[$\w]+' in the global", error.message):
            reasons = [note.message.partition(": ")[2] for note in error.notes if "ignored" in note.message]
            raise UsageError(f"--entry {self._entry} does not fit: {next(iter(reasons), error.message)}")
        if self._candidates:
            raise HiddenEntry(
                f"{main.name} has {self.name} only behind an #if that does not hold. See -D and --target."
            )
        if made := next((error for stem, error in self.dropped.items() if stem and stem in self.name), None):
            raise refusal(made)
        known = [each.name for each in functions_of(main)]
        likely = ", ".join(dict.fromkeys(each.name for each in likely_entries(main)))
        hint = did_you_mean(self.name, known) or (f"It has {likely}." if likely else "")
        raise UsageError(f"{main.name} has no function {self.name}. {hint}".rstrip())

    def _rename(self, number: int) -> None:
        if self._overload is not None:
            outline, piece = self._candidates[self._overload]
            self.undo(outline.source, piece.name_start)
        self._overload, self._is_changed = number, True
        outline, piece = self._candidates[number]
        self.edit(outline.source, piece.name_start, piece.name_start + 1, "$")


class OfSnippet(Compilation):
    """Statements with no function around them. The names that nothing declares become its parameters."""

    def __init__(self, headers: Headers, macros: Mapping[str, str], hints: Hints) -> None:
        super().__init__(headers, macros)
        self._outline, self._hints = outline_of(headers.main), hints
        self._parameters: dict[str, str] = {}

    def is_statement(self, source: Source, piece: Piece) -> bool:
        if piece.scope is not self._outline.top or piece.name:
            return False
        text = self._outline.text(piece)
        is_for_functions = "constexpr" in text and any(f.start > piece.start for f in self._outline.functions)
        return not (_DECLARES.match(text) or is_for_functions)

    def shown_name(self, name: str) -> str:
        return "main"

    def extent_of(self, point: Point) -> tuple[Span, Span]:
        loose = [piece for piece in self._outline.top.pieces if self.is_statement(self.headers.main, piece)]
        return self._outline.span(loose[0]), Span(self.headers.main, loose[-1].end - 1, loose[-1].end)

    def main_text(self, repaired: str) -> str:
        """It is given twice, so that every token keeps its line and column."""
        source, outside, inside = self.headers.main, [], []
        loose = [piece for piece in self._outline.top.pieces if self.is_statement(source, piece)]
        done = 0
        for piece in loose:
            between = repaired[done : piece.start]
            is_keywords = re.fullmatch(r"\s*((else|do)\s*)+", self._outline.code[done : piece.start])
            outside += [overwritten(between) if is_keywords else between]
            outside += [overwritten(repaired[piece.start : piece.end])]
            inside += [between if is_keywords else overwritten(between), repaired[piece.start : piece.end]]
            done = piece.end
        body = "".join([*inside, overwritten(repaired[done:])])
        body = re.sub(DIRECTIVE, lambda found: "" if "include" in found[0] else found[0], body, flags=re.M)
        head = f"void __snippet({', '.join(f'{type} {name}' for name, type in self._parameters.items())})"
        used = "" if "AscendC" in source.text else "using namespace pto;"
        return f"{used}\n#line 1\n{''.join(outside)}{repaired[done:]}\n#line 1\n{head} {{\n#line 1\n{body}}}"

    def ending(self) -> str:
        return f'extern "C" {{ auto {POINTER} = &__snippet; }}\n'

    def mends(self, error: Diagnostic) -> bool:
        found, place = (
            re.match(r"use of undeclared identifier '([a-z]\w*)'", error.message),
            self.locate(error.point),
        )
        if not (found and place) or re.compile(r"\w+\s*(\(|::)").match(place[0].text, place[1]):
            return False
        if (name := found[1]) not in self._parameters:
            shape, element = self._hints(name, len(self._parameters))
            register = re.search(r"RegTensor<\s*(\w+)", self._outline.code)
            pointee = spelling_of(element) if element else register[1] if register else "float"
            is_pointer = shape or re.search(r"src|dst|addr|ptr|buf", name, re.IGNORECASE)
            self._parameters[name] = f"__ubuf__ {pointee}*" if is_pointer else "uint32_t"
        return True
