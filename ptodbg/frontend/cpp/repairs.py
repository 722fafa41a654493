"""Compiling a program although parts of it cannot be: host code, and calls that the library lacks.

The statement with an error becomes a call that reports that error if the run gets
there. A declaration with one is left out. A laxity is cured by inserting words. Then clang is run again.
Nothing moves to another line, and `locate` gives the user's own column.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath

from ptodbg.frontend.cpp import atvoss, library
from ptodbg.frontend.cpp.clang import Diagnostic, Point, compile_files
from ptodbg.frontend.cpp.cuts import addresses_used, class_name, declared_name, to_cut
from ptodbg.frontend.cpp.headers import INCLUDE, Headers, is_provided, may_be_the_programs
from ptodbg.frontend.cpp.insertions import Insertions
from ptodbg.frontend.cpp.laxities import PRIVATE, Cure, Laxity, cure_for
from ptodbg.frontend.cpp.layouts import with_its_record
from ptodbg.frontend.cpp.llvm import Module
from ptodbg.frontend.cpp.outline import DIRECTIVE, Piece, outline_of
from ptodbg.program.findings import Assumption, Fault, Finding, Kind, ReadError, either
from ptodbg.program.source import Source, Span

MAX_ROUNDS = 12
_LIBRARY, _ROOT = "/library/library.h", "/library/root.cpp"
_UNKNOWN_NAME = re.compile(
    r"(?:undeclared identifier|no (?:member|template|type) named|unknown (?:type|template) name) '(\w+)'"
)
_VENDORS_OWN = re.compile(
    "expected (namespace|class) name|automatic variable qualified with an address space"
)
_CAST = re.compile(r"(reinterpret|const|static)_cast")
_MACRO_BEFORE = re.compile(r"\b([A-Z][A-Z_\d]+)\s*\([^();]*$")
_LIKE_A_SETTING = re.compile(r"[A-Z][A-Z_\d]+\b(?!\s*(\(|::))")
_LOOP_PRAGMA = re.compile(r"\s*#\s*pragma\s+(unroll|nounroll|clang\s+loop)\b")
_LAUNCH = re.compile(r"<\s*<\s*<[^;]*?>\s*>\s*>(?=[\s\\]*\()")
_INITIALISERS = re.compile(r"\)[\w\s]*(:)(?!:)")
_WANTS_POINTER = re.compile(
    r"\*.*'uint64_t'|'uint64_t'.*\*|subscripted value|requires pointer operand|deduce type .auto \*"
)
_LINE = re.compile(r"^[ \t]*#[ \t]*(line\b|\d)[^/\n\"]*(\".*\"[ \d]*)?", re.MULTILINE)
"""It would have clang place the code in another file than the one that the user steps through."""
_ASSEMBLY = re.compile(
    r'\basm(?: volatile)?\("(?:nop"|MOV %0, (?P<register>PC|SYS_CNT)(?:\\n)?" *: *"[+=]l"\((?P<to>\w+)\))\)'
)
"""The lines of it that kernels use to time themselves."""
_IDLE_PACK = re.compile(
    r"(template\s*<\s*(?:typename|class))(\s*,\s*\w+\s*\.\.\.)"
    r"(?=\s*>\s*(?:typename|class)\s+(\w+)\s*>\s*(?:struct|class)\s+\w+\s*<\s*\3\s*<\s*\w+\s*>\s*>)"
)
"""In `template <…, template <typename, int...> class T> struct S<T<U>>`, the pack can match nothing.

With it, clang no longer ranks `S<Some<U>>` above that specialisation, as the vendor's compiler does.
"""
_LACKING = "If it is spelt as the vendor's library has it, ptodbg does not model it."


def refusal(finding: Finding) -> ReadError:
    return ReadError(finding.message, finding._span, finding.fix, finding.kind)


class Compilation:
    """One set of macros on one program. Subclasses add the text that names the entry."""

    def __init__(self, headers: Headers, macros: Mapping[str, str]) -> None:
        self.headers, self._macros = headers, macros
        self.errors: list[Finding] = []
        """What each `__no(n)` in the repaired text stands for."""
        self.dropped: dict[str, Finding] = {}
        """The error that took away each name."""
        self._edits: dict[Source, dict[int, tuple[int, str]]] = {}
        self._cures: list[Cure] = []
        self._insertions = Insertions()
        """Those of the text that clang saw last."""
        self._checks_access = True
        self._marks, self._patience = list[tuple[Source, int, str]](), 1
        if any(map(atvoss.is_atvoss, headers.used)):
            self._marks = [(each, *mark) for each in headers.used for mark in atvoss.marks_for(each).items()]
            self._patience = atvoss.PATIENCE
        self._empty: dict[str, str] = {}
        """The path that stands for each header that was not found, by how it is written."""
        self._included: set[str] = set()
        self._computed: dict[str, Source | None] = {}
        self._words = [word for text in macros.values() for word in library.words_of(text)]

    def main_text(self, repaired: str) -> str:
        return repaired

    def ending(self) -> str:
        """What follows the program."""
        return ""

    def is_entry(self, function: Piece) -> bool:
        return False

    def mends(self, error: Diagnostic) -> bool:
        """Deals with an error in its own way, if it has one."""
        return False

    def compile(self) -> Module:
        for source in self.headers.used:
            self._leave_out_host_code(source)
        start = Span(self.headers.main, 0, 0)
        for _ in range(MAX_ROUNDS):
            try:
                text, errors, self._included = compile_files(
                    self._files(), _ROOT, self._checks_access, self._patience
                )
            except Fault as fault:
                raise ReadError(fault.message, start, fault.fix, fault.kind) from None
            self.headers.included |= {s for s in self.headers.used if self._path(s) in self._included}
            if not errors:
                return Module(text)
            if not self._repair(errors):
                break
        raise refusal(self.finding(errors[0]))

    def assumptions(self) -> Iterator[Assumption]:
        places: dict[Laxity, dict[str, None]] = {}
        for laxity, source, start, _ in (cure for cure in self._standing_cures() if cure.laxity.what):
            of_header = "" if source is self.headers.main else f" of {source.name}"
            places.setdefault(laxity, {})[f"line {source.locate(start)[0]}{of_header}"] = None
        for laxity, lines in places.items():
            first, *rest = lines
            where = f"{first} and {len(rest)} more" if rest else first
            yield Assumption(f"At {where}, {laxity.what}. The device's compiler may refuse that.", laxity.fix)

    def _standing_cures(self) -> list[Cure]:
        return [cure for cure in self._cures if not self._is_gone(cure.source, cure.start, cure.end)]

    # Places

    def _path(self, source: Source) -> str:
        name = re.sub(r"[^\w.]", "_", PurePath(source.name).name, flags=re.ASCII)
        return f"/{self.headers.used.index(source)}/_{name}"

    def locate(self, point: Point) -> tuple[Source, int] | None:
        """In the user's own text."""
        if not (found := re.match(r"/?(\d+)/", point.path)):
            return None
        source = self.headers.used[int(found[1])]
        line = min(max(point.line, 1), len(source.lines))
        return source, self._insertions.offset_at(source, line, point.column)

    def _places(self, error: Diagnostic) -> list[tuple[Source, int]]:
        """Where it is, then the places that led there."""
        led = [n for n in error.notes if re.match("in instantiation|while |in (implicit|default)", n.message)]
        return [place for each in (error, *led) if (place := self.locate(each.point))]

    def extent_of(self, point: Point) -> tuple[Span, Span]:
        """The head and the closing brace of the function whose body begins on a line."""
        source, offset = self.locate(point) or (self.headers.main, 0)
        outline = outline_of(source)
        begun = [each for each in outline.functions if source.locate(each.opening)[0] == point.line]
        if function := max(begun, key=self.is_entry, default=None):
            return outline.span(function), Span(source, function.end - 1, function.end)
        line = Span(source, offset, offset + len(source.lines[source.locate(offset)[0] - 1]))
        return line, line

    def shown_name(self, name: str) -> str:
        return name

    # The text that clang sees

    def _files(self) -> dict[str, str]:
        self._insertions = Insertions(self._standing_cures(), self._marks)
        texts = {source: self._repaired(source) for source in self.headers.used}
        texts = {source: _ASSEMBLY.sub(_in_cpp, text) for source, text in texts.items()}
        texts = {source: _IDLE_PACK.sub(_without_pack, text) for source, text in texts.items()}
        texts[self.headers.main] = self.main_text(texts[self.headers.main])
        texts = {source: self._insertions.expanded(text) for source, text in texts.items()}
        ending = self.ending()
        words = [*library.words_of(" ".join([*texts.values(), ending])), *self._words]
        words = [word for word in words if word not in self._macros]
        macros = "".join(f"#define {name} {value}\n" for name, value in self._macros.items())
        root = f'{macros}#include "{_LIBRARY}"\n#include "{self._path(self.headers.main)}"\n{ending}'
        files = {_ROOT: root, _LIBRARY: library.header_for(words)}
        for name, source in self._computed.items():
            path = self._path(source) if source else self._empty_for(f'"{name}"')
            files[f"/included/{name}"] = f'#include "{path}"'
        files |= {self._path(source): self._linked(source, text) for source, text in texts.items()}
        return files | dict.fromkeys(self._empty.values(), "")

    def _empty_for(self, include: str) -> str:
        return self._empty.setdefault(include, f"/library/empty{len(self._empty)}.h")

    def _linked(self, source: Source, text: str) -> str:
        def link(include: re.Match[str]) -> str:
            if header := self.headers.look_up(source, include["name"]):
                return f'{include["before"]}"{self._path(header)}"'
            # The first release passed over a missing header, and its traces must still open.
            is_passed_over = self.headers.are_kept and "#" in include["before"]
            return (
                f'{include["before"]}"{self._empty_for(include["quoted"])}"'
                if is_passed_over or is_provided(include["name"])
                else include[0]
            )

        def in_macro(directive: re.Match[str]) -> str:
            return _LAUNCH.sub(lambda launch: ", __launched" + "\\\n" * launch[0].count("\n"), directive[0])

        if _LAUNCH.search(text):
            text = re.sub(DIRECTIVE, in_macro, text, flags=re.MULTILINE)
            text = _LAUNCH.sub(
                lambda launch: overwritten(launch[0]), text
            )  # In the entry, it is a plain call.
        return INCLUDE.sub(link, text.replace("\ufeff", "   ").replace("\u00a0", "  "))  # As many bytes.

    def _repaired(self, source: Source) -> str:
        text = _LINE.sub(lambda line: " " * len(line[0]), self._insertions.marked(source))
        pieces, done = list[str](), 0
        for start, (end, new) in sorted(self._edits.get(source, {}).items()):
            if start >= done:
                pieces += [text[done:start], overwritten(text[start:end], new)]
                done = end
        return "".join([*pieces, text[done:]])

    def edit(self, source: Source, start: int, end: int, new: str = "") -> bool:
        """False if that much is gone already."""
        if self._is_gone(source, start, end):
            return False
        self._edits.setdefault(source, {})[start] = end, new
        return True

    def _is_gone(self, source: Source, start: int, end: int) -> bool:
        return any(first <= start and end <= last for first, (last, _) in self._edits.get(source, {}).items())

    def undo(self, source: Source, start: int) -> None:
        del self._edits[source][start]

    def _leave_out_host_code(self, source: Source) -> None:
        """It would cost a round, and instantiate kernels that nobody asked for."""
        if not re.search(r"<\s*<\s*<|\bmain\s*\(|\btemplate\s+\w", source.text):
            return
        outline = outline_of(source)
        for piece in outline.declarations:
            text = outline.code[piece.start : piece.end]
            is_host = piece.name == "main" or _LAUNCH.search(text)
            if re.match(r"(extern\s+)?template\s+\w", text):
                self.edit(source, piece.start, piece.end)
            elif is_host and piece.body and not self.is_entry(piece):
                self.edit(source, piece.opening + 1, piece.body.end, f"__no({len(self.errors)});")
                message = f"{piece.name} is host code, which ptodbg does not run"
                self.errors.append(Finding("unsupported", "error", message, outline.span(piece)))

    # Errors

    def finding(self, error: Diagnostic) -> Finding:
        source, offset = next(iter(self._places(error)), (self.headers.main, 0))
        unknown, text = _UNKNOWN_NAME.search(error.message), source.text
        needed = [unknown[1]] if unknown else []
        if "constant expression" in error.message:
            needed += library.words_of(source.lines[source.locate(offset)[0] - 1])
        if cause := next((self.dropped[name] for name in needed if name in self.dropped), None):
            return cause
        is_variable = unknown and re.compile(r"[a-z]\w*\b(?<!_t)\s*[^\s(<:\w]").match(text, offset)
        is_ours = any(each.point.path == _LIBRARY for each in (error, *error.notes))
        kind: Kind = "syntax"
        if error.message.startswith("static assertion") and is_ours:
            kind = "unsupported" if "ptodbg" in error.message else "constraint"
        elif (
            is_ours
            or _VENDORS_OWN.match(error.message)
            or (unknown and not (is_variable and "undeclared" in error.message))
        ):
            kind = "unsupported"
        message = re.sub(r"/\d+/_", "", error.message)
        message = re.sub(r"__attribute__\(\(address_space\((\d)\)\)\)", _qualifier, message)
        if message.endswith("refer to a value") and (
            macro := _MACRO_BEFORE.search(text, max(offset - 200, 0), offset)
        ):
            kind, message = "unsupported", f"{macro[1]} is given a type, and is no macro that ptodbg knows"
        fix = _LACKING if kind == "unsupported" else None
        if message.endswith("file not found"):
            fix = atvoss.WHERE_IT_IS if atvoss.OF_OPBASE.match(message) else "Give its folder with -I."
        elif emptied := [name for name, path in self._empty.items() if path in self._included]:
            fix = " ".join(filter(None, [_about_missing(emptied), fix])) or None
        if unknown and "undeclared" in error.message and _LIKE_A_SETTING.match(text, offset):
            fix = f"If your build defines it, give -D {unknown[1]}=…. {fix or ''}".rstrip()
        own = next((place for place in self._places(error) if not atvoss.is_atvoss(place[0])), None)
        if kind == "syntax" and own and own[0] is not source:
            message = f"in {source.name}:{source.locate(offset)[0]}, {message}"
            source, offset = own
        return Finding(kind, "error", message, Span(source, offset, offset + 1), fix=fix)

    def _repair(self, errors: list[Diagnostic]) -> bool:
        """Whether anything has changed. What is mended may be the cause of the rest, so that comes first."""
        if any([self._mends(error) or self.mends(error) or self._cures_laxity(error) for error in errors]):  # noqa: C419
            return True
        changes: list[bool] = []
        # A function whose first parameter has an unknown type is also taken for a variable.
        for error in [
            each for each in errors if not each.message.endswith("incomplete type 'void'")
        ] or errors:
            finding = self.finding(error)
            is_directive = re.match(r"\s*#", finding._span.source.lines[finding.line - 1])
            culprit = next(self._culprits(error), None)
            if error.is_fatal or (is_directive and not changes):
                raise refusal(finding)
            if culprit:
                changes.append(self._cut_out(*culprit, finding, is_first=not (changes or self.dropped)))
        return any(changes)

    def _mends(self, error: Diagnostic) -> bool:
        place = self.locate(error.point)
        if failed := set(self._places(error)) & {(source, at) for source, at, _ in self._marks}:
            # The program itself may never instantiate that alias.
            self._marks = [mark for mark in self._marks if mark[:2] not in failed]
            return True
        if (missing := re.fullmatch(r"'(.+)' file not found", error.message)) and place:
            name = missing[1]  # A macro gave it.
            if name not in self._computed and (self.headers.add(place[0], name) or is_provided(name)):
                self._computed[name] = self.headers.look_up(place[0], name)
                return True
        elif (
            place
            and re.search(r"address_space|__\w+__", error.message)
            and (cast := _CAST.match(place[0].text, place[1]))
        ):
            # The vendor's compiler lets it change a pointer's address space.
            return self.edit(place[0], *cast.span(), "__any_cast")
        elif (unknown := _UNKNOWN_NAME.search(error.message)) and library.declares(name := unknown[1]):
            is_pasted = name not in self._words and not any(name in each.text for each in self.headers.used)
            self._words.append(name)
            return is_pasted  # A macro put it together, so the library left it out.
        elif place and any(_WANTS_POINTER.search(each.message) for each in (error, *error.notes)):
            # It gives a number on the chip, and a pointer in the vendor's build for the CPU.
            calls = addresses_used(outline_of(place[0]), place[1])
            return any([self.edit(place[0], *call, "__PhyPoint") for call in calls])  # noqa: C419
        return False

    def _cures_laxity(self, error: Diagnostic) -> bool:
        cure = cure_for(error, self.locate)
        if re.search("is a (private|protected) member", error.message) and (at := self.locate(error.point)):
            cure, self._checks_access = Cure(PRIVATE, *at, at[1] + 1), False
        if not cure or cure in self._cures or cure.start >= cure.end:
            return False
        self._cures.append(cure)
        return True

    def _culprits(self, error: Diagnostic) -> Iterator[tuple[Source, Piece]]:
        """The best place to cut first. A template is spared where only another kernel misuses it."""
        pieces = [(source, outline_of(source).piece_at(at)) for source, at in self._places(error)]
        for source, piece in pieces[1:][-1:]:
            if piece and (function := piece.function) and not self.is_entry(function):
                head = outline_of(source).text(function)
                if "__global__" in head and "template" not in head:
                    yield source, piece
        yield from ((source, piece) for source, piece in pieces if piece)

    def _cut_out(self, source: Source, piece: Piece, finding: Finding, is_first: bool) -> bool:
        outline = outline_of(source)
        if piece.scope.kind == "code" or self.is_statement(source, piece):
            start, end, form = to_cut(outline, piece, self.is_entry)
            changed = self.edit(source, start, end, form.format(f"__no({len(self.errors)})"))
        elif initialisers := piece.body and _INITIALISERS.search(outline.code, piece.start, piece.opening):
            # Left out, a constructor would give way to the compiler's own.
            changed = self.edit(source, initialisers.start(1), piece.end, f"{{__no({len(self.errors)});}}")
            changed = changed or self.edit(source, piece.start, piece.end)
        elif made := re.match(r"[A-Z_\d]+\s*\(\s*(\w*)", outline.text(piece)):  # It may make a function.
            changed = self.edit(source, piece.start, piece.end)
            self.dropped.setdefault(made[1], finding)
        elif finding.kind == "syntax" and (is_first or "static assertion" in finding.message):
            # A template may object only because its specialisation was left out.
            owner = class_name(outline, piece.scope.owner)
            raise refusal(self.dropped.get(owner, finding) if owner else finding)
        else:
            piece = with_its_record(outline, piece, self.headers.used)
            changed = self.edit(source, piece.start, piece.end)
            self.dropped.setdefault(
                piece.name or class_name(outline, piece) or declared_name(outline.text(piece)), finding
            )
        if changed:
            self.errors.append(finding)
        return changed

    def is_statement(self, source: Source, piece: Piece) -> bool:
        """Although it stands in no function."""
        return False


def _about_missing(includes: list[str]) -> str:
    if not (names := list(filter(may_be_the_programs, includes))):
        return ""
    return (
        f"Not found, and so taken for the toolkit's and read as empty: {either(names, 'and')}. "
        "Give the folder of any that is your own with -I."
    )


def _qualifier(match: re.Match[str]) -> str:
    return {"1": "__gm__", "3": "__ubuf__", "4": "__cbuf__"}.get(match[1], match[0])


def _in_cpp(assembly: re.Match[str]) -> str:
    value = "get_sys_cnt()" if assembly["register"] == "SYS_CNT" else "0"
    return overwritten(assembly[0], f"{assembly['to']} = {value}" if assembly["to"] else "")


def _without_pack(head: re.Match[str]) -> str:
    return head[1] + overwritten(head[2])


def overwritten(old: str, new: str = "") -> str:
    """As many lines and columns as the old text, of which only the directives are left."""

    def left_of(found: re.Match[str]) -> str:
        # A loop's pragma goes with the loop, since clang refuses one that has none.
        return found[1] if found[1] and not _LOOP_PRAGMA.match(found[1]) else re.sub(".", " ", found[0])

    blank = re.sub(rf"({DIRECTIVE})|[^\n]+", left_of, old, flags=re.MULTILINE)
    return new + blank[min(len(new), len(blank) - len(blank.lstrip(" "))) :]
