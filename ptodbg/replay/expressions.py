"""NumPy-style expressions over a program's names, such as `isnan(%acc[0:4, :8]).any()`.

They are interpreted from a short list of forms and never given to `eval`, since a trace can carry them.
"""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from ptodbg.numerics import elements
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import UsageError, did_you_mean
from ptodbg.program.types import format_shape
from ptodbg.replay.contents import Contents

LookUp = Callable[[str], Contents]

_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power,
    ast.FloorDiv: np.floor_divide, ast.Mod: np.remainder,
    ast.LShift: np.left_shift, ast.RShift: np.right_shift,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor, ast.Invert: np.invert,
    ast.USub: np.negative, ast.UAdd: np.positive, ast.Not: np.logical_not,
    ast.And: np.logical_and, ast.Or: np.logical_or, ast.Eq: np.equal, ast.NotEq: np.not_equal,
    ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal,
}  # fmt: skip
_ELEMENTWISE = (
    *("abs", "sqrt", "exp", "log", "log2", "floor", "ceil", "rint", "sign", "tanh", "real", "imag"),
    *("isnan", "isinf", "isfinite", "isclose", "minimum", "maximum", "where", "fmod", "clip"),
)
_REDUCTIONS = ("sum", "prod", "mean", "std", "min", "max", "argmin", "argmax", "any", "all", "count_nonzero")
_MOVES = ("reshape", "transpose", "ravel")
_SEARCHES = ("argwhere", "unique", "allclose")
FUNCTIONS = (*_ELEMENTWISE, *_REDUCTIONS, *_MOVES, *_SEARCHES)
_CONSTANTS = {"true": True, "false": False, "inf": np.inf, "nan": np.nan, "pi": np.pi}
_MAX_LENGTH = 2000
_WORD = r"\b(?:[A-Za-z_]\w*(?=[.\[])|(?:in|is|from|as|lambda|pass|global|del|def|with|yield)\b)"
"""A word that Python would misread: one with members or subscripts, or one of its own keywords."""


class Expression:
    def __init__(self, text: str, is_name: Callable[[str], bool] = lambda name: False) -> None:
        """`is_name` settles how much of `%x.y` or `params.sizes[0]` is the name."""
        self.text = text.strip()
        self._names: dict[str, str] = {}

        def placeholder(match: re.Match[str]) -> str:
            ends = [part.end() for part in re.finditer(r"[\w$#\]]+", match[0])]
            name = next((match[0][:end] for end in reversed(ends) if is_name(match[0][:end])), match[1])
            if not (name.startswith("%") or is_name(name)):
                return match[0]
            self._names[key := f"_name{len(self._names)}"] = name
            return key + match[0].removeprefix(name)

        python = re.sub(rf"(%[\w$]+(?:#\d+)?|{_WORD})(?:\.[\w$]+|\[\d+\])*", placeholder, self.text)
        try:
            if len(python) > _MAX_LENGTH:
                raise SyntaxError("it is too long")
            self._tree = ast.parse(python.replace("&&", " and ").replace("||", " or "), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            reason = getattr(error, "msg", error) if self.text else "it is empty"
            raise UsageError(f"cannot read the expression `{self.text[:80]}`: {reason}") from None

    def __str__(self) -> str:
        return self.text

    @property
    def names(self) -> list[str]:
        """The program's names that it mentions."""
        words = [node.id for node in ast.walk(self._tree) if isinstance(node, ast.Name)]
        return [self._names.get(w, w) for w in words if w not in (*FUNCTIONS, *_CONSTANTS, "np")]

    @property
    def root(self) -> str | None:
        """The name, if it is only a name with perhaps some subscripts."""
        node = self._tree
        while isinstance(node, ast.Subscript):
            node = node.value
        return self._names.get(node.id, node.id) if isinstance(node, ast.Name) else None

    def evaluate(self, look_up: LookUp) -> Contents:
        try:
            with np.errstate(all="ignore"):
                result = _Evaluator(lambda word: look_up(self._names.get(word, word))).value(self._tree)
        except (ValueError, TypeError, IndexError, ArithmeticError, MemoryError, RecursionError) as error:
            raise UsageError(f"cannot evaluate `{self.text}`: {error}") from None
        return result if isinstance(self._tree, ast.Name) and result.name else replace(result, name=self.text)

    def holds(self, look_up: LookUp, active: Array | None = None) -> bool:
        """In SIMT code, whether it does in any of the active threads."""
        result = self.evaluate(look_up)
        if active is not None and result.shape == active.shape:
            return bool(np.any((result.numbers != 0) & result.defined & active))
        if result.stored.size != 1:
            raise UsageError(
                f"`{self.text}` gives {format_shape(result.shape)} values. Add .any() or .all()."
            )
        return bool(result.numbers.any() and result.defined.all())

    def selection(self, whole: Contents, look_up: LookUp) -> Any:
        """Which elements of its root it picks, by their position in row-major order."""
        positions = np.arange(whole.stored.size).reshape(whole.shape)
        numbered = replace(whole, stored=positions, element=elements.i64)
        mentions = iter([numbered])  # The root is looked up first. Later mentions are in its subscripts.
        return self.evaluate(lambda name: next(mentions, None) or look_up(name)).stored


class _Evaluator:
    def __init__(self, look_up: LookUp) -> None:
        self._look_up = look_up

    def value(self, node: ast.expr) -> Contents:
        match node:
            case ast.Constant(value=int() | float() | complex() as number):
                return _computed(number)
            case ast.Name(id=name):
                return _computed(_CONSTANTS[name]) if name in _CONSTANTS else self._look_up(name)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                parts = [self.operand(item) for item in items]
                return _computed([part.numbers for part in parts], all(p.defined.all() for p in parts))
            case ast.Subscript(value=whole, slice=key):
                contents, index = self.value(whole), self._index(key)
                return _part(contents, lambda array: array[index])
            case ast.UnaryOp(op=op, operand=operand):
                return self._elementwise(_OPERATORS[type(op)], [operand])
            case ast.BinOp(left=left, op=ast.MatMult(), right=right):
                a, b = self.operand(left), self.operand(right)
                return _computed(a.numbers @ b.numbers, a.defined.all() and b.defined.all())
            case ast.BinOp(left=left, op=op, right=right):
                return self._elementwise(_OPERATORS[type(op)], [left, right])
            case ast.BoolOp(op=op, values=operands):
                return self._elementwise(lambda *arrays: reduce(_OPERATORS[type(op)], arrays), operands)
            case ast.Compare(left=left, ops=ops, comparators=rest) if all(type(o) in _OPERATORS for o in ops):
                return self._elementwise(lambda *arrays: _chain(ops, arrays), [left, *rest])
            case ast.Attribute(value=owner, attr=name):
                return self._attribute(self.value(owner), name)
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(value=ast.Name(id="np"), attr=name)):
                return self._call(name, node.args, node.keywords)
            case ast.Call(func=ast.Attribute(value=owner, attr=name)):
                return self._call(name, [owner, *node.args], node.keywords)
        raise ValueError("`help expressions` lists what may be used")

    def operand(self, node: ast.expr) -> Contents:
        """Computing with a whole tile means computing with its valid region."""
        return self.value(node).valid_part().unpacked()

    def _numbers(self, node: ast.expr) -> tuple[Any, Any]:
        contents = self.operand(node)
        # A bare number takes the type of what it meets, so that `%x == 0.1` holds for an f32 0.1.
        is_literal = not contents.name and not contents.shape and contents.element is elements.f64
        return contents.numbers.item() if is_literal else contents.numbers, contents.defined

    def _elementwise(self, function: Callable[..., Any], nodes: list[ast.expr], **options: Any) -> Contents:
        numbers, defined = zip(*map(self._numbers, nodes), strict=True)
        return _computed(function(*numbers, **options), reduce(np.logical_and, defined))

    def _attribute(self, contents: Contents, name: str) -> Contents:
        if name == "T":
            return _part(contents.valid_part(), np.transpose)
        if name == "bits":
            return contents.valid_part().bits()
        if name == "unpacked":
            return contents.unpacked()
        facts = {"shape": contents.shape, "size": contents.stored.size}
        facts |= {"valid": contents.valid, "defined": contents.defined}
        if name not in facts:
            raise ValueError(f"`.{name}` is not one of .T, .bits, .unpacked, .{', .'.join(facts)}")
        return _computed(facts[name])

    def _call(self, name: str, arguments: list[ast.expr], keywords: list[ast.keyword]) -> Contents:
        if name not in FUNCTIONS or not arguments:
            raise ValueError(did_you_mean(name, FUNCTIONS) or "`help expressions` lists the functions")
        function = getattr(np, name)
        options = {str(keyword.arg): self._plain(keyword.value) for keyword in keywords}
        if name in _ELEMENTWISE:
            return self._elementwise(function, arguments[: getattr(function, "nin", None)], **options)
        if name in _SEARCHES:
            parts = [self.operand(argument) for argument in arguments]
            return _computed(
                function(*[p.numbers for p in parts], **options), all(p.defined.all() for p in parts)
            )
        subject, rest = self.operand(arguments[0]), [self._plain(argument) for argument in arguments[1:]]
        if name in _MOVES:
            return _part(subject, lambda array: getattr(array, name)(*rest))
        where = {key: option for key, option in options.items() if key in ("axis", "keepdims")}
        return _computed(
            function(subject.numbers, *rest[:1], **options), subject.defined.all(*rest[:1], **where)
        )

    def _plain(self, node: ast.expr) -> Any:
        value = self.operand(node).numbers.tolist()
        return tuple(value) if isinstance(value, list) else value

    def _index(self, node: ast.expr | None) -> Any:
        match node:
            case None | ast.Constant(value=None):
                return None
            case ast.Constant() if node.value is Ellipsis:
                return Ellipsis
            case ast.Tuple(elts=parts):
                return tuple(map(self._index, parts))
            case ast.Slice():
                return slice(*map(self._index, (node.lower, node.upper, node.step)))
        return self.value(node).numbers[()]


def _chain(ops: list[ast.cmpop], arrays: tuple[Any, ...]) -> Any:
    return reduce(np.logical_and, (_OPERATORS[type(op)](*arrays[i : i + 2]) for i, op in enumerate(ops)))


def _computed(numbers: Any, defined: Any = True) -> Contents:
    array = np.asarray(numbers)
    if array.dtype.kind == "c":
        array = array.astype(np.complex64)
    if array.dtype not in elements.BY_DTYPE:
        raise ValueError("a number is too large")
    element = elements.BY_DTYPE[array.dtype]
    description = f"{format_shape(array.shape)} {element}".lstrip()
    contents = Contents.of_array("", "tensor" if array.ndim else "scalar", description, array, element)
    return replace(contents, defined=np.broadcast_to(defined, array.shape))


def _part(contents: Contents, pick: Callable[[Any], Any]) -> Contents:
    part = contents.rearranged(pick)
    description = f"{format_shape(part.shape)} {part.element}".lstrip()
    return replace(
        part,
        form="tensor" if part.shape else "scalar",
        description=description,
        labels=_labels(contents, pick),
    )


def _labels(whole: Contents, pick: Callable[[Any], Any]) -> tuple[Any, ...] | None:
    """For a slice, the indices that its rows and columns have in the whole."""
    if not 0 < whole.stored.size <= 1 << 24 or not whole.shape:
        return None
    axes = np.meshgrid(*(whole.labels or map(np.arange, whole.shape)), indexing="ij", copy=False)
    picked = [np.asarray(pick(axis)) for axis in axes]
    labels = []
    for axis, size in enumerate(picked[0].shape if picked[0].size else ()):
        line = tuple(slice(None) if a == axis else 0 for a in range(picked[0].ndim))
        varying = [each[line] for each in picked if size > 1 and each[line][0] != each[line][-1]]
        same_rank = picked[0].ndim == len(axes)
        labels.append(
            varying[0]
            if len(varying) == 1
            else picked[axis][line]
            if same_rank and size == 1
            else np.arange(size)
        )
    return tuple(labels) or None
