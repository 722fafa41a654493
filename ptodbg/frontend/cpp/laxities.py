"""Errors that leave no doubt about what was meant, and the words whose insertion cures each."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from ptodbg.frontend.cpp.clang import Diagnostic, Point
from ptodbg.frontend.cpp.outline import outline_of
from ptodbg.program.source import Source

Locate: TypeAlias = Callable[[Point], tuple[Source, int] | None]


class Laxity(NamedTuple):
    what: str
    fix: str
    before: str = ""
    after: str = ""


class Cure(NamedTuple):
    laxity: Laxity
    source: Source
    start: int
    end: int


PRIVATE = Laxity("a private or protected member is used from outside", "Make it public.")
SHARED = Laxity("", "", "static __attribute__((loader_uninitialized)) ")
"""No laxity: a local `__ubuf__` array is SIMT's shared memory, which clang takes only as a static one."""
_TYPENAME = Laxity("`typename` is missing", "Write it before the type.", "typename ")
_TEMPLATE = Laxity("`template` is missing", "Write it before the member's name.", "template ")
_MIXED = Laxity(
    "std::min or std::max is given two types, and works in their common one",
    "Name the type, as in std::min<int64_t>.",
    "__mixed_",
)
_DEVICE_FIRST = Laxity(
    "an overload that is only __aicore__ is chosen over one for the host too, which fits a call as well",
    "Cast the call's arguments.",
    '__attribute__((enable_if(true, ""))) ',
)
_HALVES = Laxity("half and bfloat16_t are converted directly", "Cast to float between.", "__widened(", ")")
_UNCAST = Laxity("a pointer changes its type with no cast", "Cast it.", "__uncast(", ")")
_ENUMERATOR = Laxity("an integer is taken for an enumerator", "Cast it.", "__uncast(", ")")
_INTO = {
    space: Laxity(f"a plain pointer is taken for a __{space}__ one", "Cast it.", f"__into_{space}(", ")")
    for space in ("gm", "ubuf")
}
_TEXT_INTO = {space: laxity._replace(what="", fix="") for space, laxity in _INTO.items()}
"""No laxity: the vendor's compiler puts a string where its pointer says."""
_ON_CHIP = ("ubuf", "cbuf", "ca", "cb", "cc", "fbuf", "biasbuf")
_SPACES = {"1": "gm", "3": "ubuf"}

_TYPE = re.compile(r"'([^']+)'(?: \(aka '([^']+)'\))?")
_TARGET_FIRST = re.compile(r"cannot initialize|assigning to|candidate template ignored: deduced type")
_TARGET_LAST = re.compile(r"assigning '|[\w -]*cast from|candidate \w+ .*no known conversion")
_GENERIC = re.compile(r"pointer to generic address space as a pointer to address space '(\d+)'")
_SPACE = re.compile(r"__(?!attribute)([a-z_]+)__|address_space\((\d+)\)")
_INTEGER = re.compile(r"(const )?(unsigned )?(char|short|int|long|long long)")
_POSITION = re.compile(r"(\d+)(?:st|nd|rd|th) (?:argument|parameter)")
_QUALIFIER = re.compile(r"(\w*\s*::\s*)+")
_TEMPLATE_ARGUMENTS = re.compile(r"<[\w\s:,*<>]*>(?=\s*(?:[({]|::))")


def cure_for(error: Diagnostic, locate: Locate) -> Cure | None:
    written = _as_written(error)
    if not (place := locate(written.point)):
        return None
    source, offset = place
    if error.message.startswith("automatic variable qualified with an"):
        word = max(source.text.rfind(f"__{space}__", 0, offset) for space in _ON_CHIP)
        return Cure(SHARED, source, word, word + 1) if word > source.text.rfind(";", 0, offset) else None
    if laxity := _missing_word(error):
        if laxity is _MIXED and (qualifier := _QUALIFIER.match(source.text, offset)):
            offset = qualifier.end()
        return Cure(laxity, source, offset, offset + 1)
    if re.fullmatch(r"call to '\w+' is ambiguous", error.message):
        return _tie_break(error, locate)
    if error.message.startswith("no matching"):
        wanted = {
            (laxity, int(position[1]) - 1)
            for note in error.notes
            if (laxity := _conversion(note.message)) and (position := _POSITION.search(note.message))
            if laxity is not _UNCAST or locate(note.point)  # For the library, the type picks the instruction.
        }
        if len(wanted) != 1:  # Overloads that want different things leave a doubt.
            return None
        (laxity, index), arguments = wanted.pop(), _arguments(source, offset)
        return Cure(laxity, source, *arguments[index]) if index < len(arguments) else None
    if (laxity := _conversion(error.message)) and written.ranges:
        start, end = map(locate, written.ranges[-1])
        return Cure(laxity, source, start[1], end[1]) if start and end else None
    return None


def _tie_break(error: Diagnostic, locate: Locate) -> Cure | None:
    for_device: list[Cure] = []
    for note in (each for each in error.notes if each.message.startswith("candidate")):
        if not (place := locate(note.point)) or not (piece := outline_of(place[0]).piece_at(place[1])):
            return None
        if "__host" not in (head := outline_of(place[0]).text(piece)):
            if "__aicore__" not in head or "template" in head:
                return None
            for_device.append(Cure(_DEVICE_FIRST, place[0], piece.start, piece.start + 1))
    return for_device[0] if len(for_device) == 1 else None


def _as_written(error: Diagnostic) -> Diagnostic:
    """In the body of the macro, if it comes of one."""
    for note in error.notes:
        if not note.message.startswith("expanded from macro"):
            break
        error = note
    return error


def _missing_word(error: Diagnostic) -> Laxity | None:
    if re.search("missing 'typename'|did you forget 'typename'", error.message):
        return _TYPENAME
    if re.match("(use|missing) 'template' keyword", error.message):
        return _TEMPLATE
    if re.fullmatch("no matching function for call to '(min|max)'", error.message):
        candidates = [note for note in error.notes if note.message.startswith("candidate")]
        are_ours = all(note.point.path.startswith("/library/") for note in candidates)
        if are_ours and any("deduced conflicting types" in note.message for note in candidates):
            return _MIXED
    return None


def _conversion(message: str) -> Laxity | None:
    if generic := _GENERIC.search(message):
        return _INTO.get(_SPACES.get(generic[1], ""))
    types = [meant or written for written, meant in _TYPE.findall(message)][:2]
    if len(types) < 2 or not (_TARGET_FIRST.match(message) or _TARGET_LAST.match(message)):
        return None
    target, given = types if _TARGET_FIRST.match(message) else reversed(types)
    if {each.removeprefix("const ") for each in types} == {"_Float16", "__bf16"}:
        return _HALVES
    if "cast from" in message:
        return None
    if re.fullmatch(r"const char\[\d+\]", given):
        return _TEXT_INTO.get(_space(target))
    if "deduced" in message:
        return _change_of_space(target, given)
    if given.count("*") == target.count("*") == 1 and _space(given) == _space(target):
        return _UNCAST
    is_enumeration = re.fullmatch(r"[\w: ]+", target) and not message.startswith("candidate")
    if is_enumeration and _INTEGER.fullmatch(given):
        return _ENUMERATOR
    return _change_of_space(target, given)


def _change_of_space(target: str, given: str) -> Laxity | None:
    return _INTO.get(_space(target)) if given.count("*") == 1 and not _space(given) else None


def _space(type: str) -> str:
    found = _SPACE.search(type)
    return (found[1] or _SPACES.get(found[2], found[2])) if found else ""


def _arguments(source: Source, callee: int) -> list[tuple[int, int]]:
    """Where each of a call's begins and ends."""
    text = source.text[callee:].partition(";")[0]
    in_code = outline_of(source).code[callee:].partition(";")[0]
    code = in_code if in_code[:1].strip() else text  # The outline blanks a macro's body.
    code = _TEMPLATE_ARGUMENTS.sub(lambda found: "_" * len(found[0]), code)
    found: list[tuple[int, int]] = []
    depth = start = 0
    for mark in re.finditer(r"[][(){},]", code):
        if depth == 1 and mark[0] in ",)}":
            argument = code[start : mark.start()]
            first = callee + mark.start() - len(argument.lstrip(" \t\n\\"))
            found.append((first, callee + start + len(argument.rstrip(" \t\n\\"))))
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth < 1:
            break
        if depth == 1 and mark[0] in ",({":
            start = mark.end()
    return found
