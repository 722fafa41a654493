"""The values that a user supplies: numbers, patterns, lists, arrays and files."""

from __future__ import annotations

import ast
import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ptodbg.launch.arrays import (
    can_be_opaque,
    from_torch,
    holds_bits,
    is_opaque,
    load_npy,
    read_torch,
    viewed_as,
)
from ptodbg.numerics.conversion import decode, encode
from ptodbg.numerics.elements import BY_DTYPE, Array, Element, bf16, f32, f64, integer
from ptodbg.program.findings import Assumption, UsageError
from ptodbg.program.immutable import immutable

SUFFIXES = (".npy", ".bin", ".pt")
PATTERNS = ("zeros", "ones", "arange")
_WORDS = {"true": True, "false": False, "inf": np.inf, "-inf": -np.inf, "nan": np.nan}


@immutable
class Raw:
    """Bytes, to be read as the parameter's type."""

    data: Array


@immutable
class Literal:
    """Numbers as they were typed, which are rounded to the parameter's type as a literal would be."""

    numbers: Array


Supplied: TypeAlias = Raw | Literal | Array | str


def interpret(key: str, value: Any) -> Supplied:
    if isinstance(value, str) and value in PATTERNS:
        return value
    if isinstance(value, os.PathLike) or (isinstance(value, str) and value.lower().endswith(SUFFIXES)):
        return _read_file(Path(value))
    if isinstance(value, Raw | Literal):
        return value
    if hasattr(value, "__array__") and not isinstance(value, np.generic):
        return np.array(from_torch(value))
    try:
        numbers = _array_of(_parse(value) if isinstance(value, str) else value)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        numbers = np.array(None)
    if numbers.dtype.kind in "OUS":
        expected = f"a number, true, false, inf, nan, {', '.join(PATTERNS)}, a list, a .npy or a .bin"
        raise UsageError(f"{key}: expected {expected}, but found {str(value)[:60]!r}")
    return Literal(numbers)


def _array_of(value: Any) -> Array:
    """NumPy would round `[2**64 - 1, 0]` to floats."""
    numbers = np.array(value)
    is_wide = numbers.dtype.kind == "f" and numbers.size and numbers.min() >= 0 and numbers.max() >= 2.0**63
    if is_wide and all(isinstance(each, int) for each in np.array(value, object).flat):
        return np.array(value, np.uint64)
    return numbers


def _parse(text: str) -> Any:
    class Words(ast.NodeTransformer):
        def visit_Name(self, name: ast.Name) -> ast.AST:
            return ast.Constant(_WORDS[name.id.lower()]) if name.id.lower() in _WORDS else name

    return ast.literal_eval(Words().visit(ast.parse(text.strip(), mode="eval")))


def _read_file(path: Path) -> Supplied:
    """Mapped copy-on-write: only what is touched is read, and the file is never written."""
    if path.suffix.lower() == ".pt":
        if isinstance(tensor := read_torch(path), np.ndarray):
            return tensor
        raise UsageError(f"{path} is not one tensor. For several by name, use --inputs.")
    try:
        if path.suffix.lower() == ".npy":
            array = load_npy(lambda: np.load(path, mmap_mode="c"), path.read_bytes)
            if isinstance(array, np.ndarray):
                return np.asarray(array)
            raise ValueError("it is an archive of arrays")
        return Raw(np.asarray(np.memmap(path, np.uint8, "c")))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, EOFError) as error:
        raise UsageError(f"cannot read {path} as an array: {str(error).partition('. ')[0]}") from None


def element_of(array: Array) -> Element | None:
    """Of the types that np.save keeps as opaque bytes, only bf16 has two."""
    return bf16 if is_opaque(array) and array.itemsize == 2 else BY_DTYPE.get(array.dtype)


def describe(supplied: Supplied | None) -> tuple[tuple[int, ...] | None, Element | None]:
    """The shape and element type that it brings with it, for a type that the program leaves out."""
    if isinstance(supplied, np.ndarray):
        element = element_of(supplied)
        return supplied.shape or None, f32 if element is f64 else element
    return supplied.numbers.shape or None if isinstance(supplied, Literal) else None, None


def declared_as(name: str, supplied: Supplied, element: Element) -> Supplied:
    """With the type that the user says it has, if it brings only bits."""
    if isinstance(supplied, Raw):
        return as_elements(name, supplied, element)
    if isinstance(supplied, np.ndarray) and supplied.itemsize == element.size:
        is_bits = is_opaque(supplied) or (supplied.dtype.kind in "iu" and element.is_float)
        return viewed_as(supplied, element) if is_bits else supplied
    return supplied


def recognised(name: str, array: Array, element: Element) -> tuple[Array, list[Assumption]]:
    """As the type, if it holds that type's bits under another name; with the guess that this took."""
    if holds_bits(array, element):
        what = f"The {array.dtype} elements of {name} are taken as the bits of {element}."
        return viewed_as(array, element), [Assumption(what, "If they are numbers, give them as float32.")]
    if is_opaque(array) and array.itemsize == element.size == 1 and can_be_opaque(element):
        what = f"The file for {name} does not say which 8-bit type it has, so it is read as {element}."
        return viewed_as(array, element), [Assumption(what, "Save it as float32 to have that checked.")]
    return array, []


def as_bytes(array: Array) -> Raw:
    return Raw(np.ascontiguousarray(array, array.dtype.newbyteorder("=")).reshape(-1).view(np.uint8))


def as_elements(name: str, supplied: Raw | Literal | Array, element: Element) -> Array:
    """As stored elements. Only literals are ever rounded."""
    if isinstance(supplied, Raw):
        if supplied.data.size % element.size:
            raise UsageError(
                f"{name} holds {element}, and {supplied.data.size} bytes is no whole number of them"
            )
        return supplied.data != 0 if element.kind == "bool" else supplied.data.view(element.dtype)
    array = supplied.numbers if isinstance(supplied, Literal) else supplied
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if is_opaque(array) and not (array.itemsize == element.size and can_be_opaque(element)):
        kept = {1: "an 8-bit float other than f8E5M2, or a 4-bit type", 2: "bf16"}.get(
            array.itemsize, "records"
        )
        raise UsageError(
            f"{name} holds {element}, but its input has opaque {array.itemsize}-byte elements, which is how "
            f"np.save keeps {kept}. Save it as float32, or if those are the right bits, as a raw .bin."
        )
    # MLIR's integers have no sign.
    same_bits = (
        array.dtype == element.dtype
        or is_opaque(array)
        or (array.itemsize == element.size and array.dtype.kind in "iu" and element.is_integer)
    )
    if same_bits and (array is supplied or element.table is None):
        return array.view(element.dtype)
    if (
        array.dtype.kind in "OUSMm"
        or array.dtype.type is np.void
        or (element.is_packed and array.shape[-1:] and array.shape[-1] % 2)
    ):
        raise UsageError(f"{name} holds {element}, which cannot be made of this {array.dtype} array")
    if array.dtype.kind == "c" and element.kind != "complex":
        raise UsageError(f"{name} holds {element}, but the values given are complex")
    with np.errstate(all="ignore"):
        stored = encode(array, element)
        numbers = decode(stored, element)
        exact = (numbers == array) | ((numbers != numbers) & (array != array))
        if isinstance(supplied, Literal) and element.kind in ("float", "complex"):
            exact |= np.isfinite(numbers)
        elif element.kind == "int" and element.table is None:
            exact |= stored.view(integer(element.bits, signed=False).dtype) == array
    if not exact.all():
        lost = array[~exact].flat[0] if array.ndim else array
        advice = "" if isinstance(supplied, Literal) else f" Convert the {array.dtype} array yourself first."
        raise UsageError(f"{name} holds {element}, which cannot represent {lost}.{advice}")
    return stored
