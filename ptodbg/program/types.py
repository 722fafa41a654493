"""Static types. A size of None is known only at run time."""

from __future__ import annotations

from dataclasses import field, replace
from enum import Enum
from functools import cached_property, lru_cache
from typing import Literal, TypeAlias

from ptodbg.numerics.elements import Element
from ptodbg.numerics.integers import ceil_div, round_up
from ptodbg.program.immutable import immutable

Size: TypeAlias = int | None


class DynamicError(Exception):
    """A size or value was asked for at load that only the run will tell."""


def known(size: Size) -> int:
    if size is None:
        raise DynamicError
    return size


def format_shape(shape: tuple[Size, ...]) -> str:
    return "×".join("?" if size is None else str(size) for size in shape)


class Space(Enum):
    GM = "GM"
    UB = "UB"
    L1 = "L1"
    L0A = "L0A"
    L0B = "L0B"
    L0C = "L0C"
    BIAS = "BT"
    SCALING = "FB"
    L0A_SCALE = "L0A.MX"
    L0B_SCALE = "L0B.MX"
    STACK = "stack"

    __hash__ = object.__hash__  # Enum's own is written in Python, and these key every access.

    def __str__(self) -> str:
        return self.value


_CUBE_SPACES = (Space.L0A, Space.L0B, Space.L0C, Space.L0A_SCALE, Space.L0B_SCALE)


class Layout(Enum):
    """The order of a tile's fractals, then of the elements in each: Z is row by row, N column by column."""

    ROW_MAJOR = "row-major"
    COL_MAJOR = "column-major"
    NZ = "NZ"
    ZN = "ZN"
    ZZ = "ZZ"
    NN = "NN"

    __hash__ = object.__hash__

    def __str__(self) -> str:
        return self.value

    def __init__(self, value: str) -> None:
        self.is_fractal = not value.endswith("major")
        self.outer_row_major = value in ("row-major", "ZN", "ZZ")
        self.inner_row_major = value in ("NZ", "ZZ")


Pad: TypeAlias = Literal["null", "zero", "max", "min"] | int
"""A number is the bits of a value that a C++ program chose."""


class Type:
    """The base of all types."""


@immutable
class ScalarType(Type):
    element: Element

    def __str__(self) -> str:
        return str(self.element)


@immutable
class TileType(Type):
    space: Space
    element: Element
    rows: int
    cols: int
    valid_sizes: tuple[Size, Size]
    layout: Layout = Layout.ROW_MAJOR
    fractal: int = 512
    pad: Pad = "null"
    compact: Literal["null", "normal", "row_plus_one"] = "null"
    elided: bool = field(default=False, compare=False)
    """The text left the type out, as in `!pto.tile<...>`, so its place and layout are our defaults."""
    says_ieee: bool = field(default=False, compare=False)
    """The text has `f8E4M3`, which PTOAS compiles as the chip's `f8E4M3FN`."""
    is_k_aligned: bool = False
    """a2a3 then packs the f32 fractals of L0A in pairs along K, as its transposing load leaves them."""

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.space, self.element, self.shape, self.valid_sizes, self.layout))

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.cols

    @property
    def valid_rows(self) -> int:
        return known(self.valid_sizes[0])

    @property
    def valid_cols(self) -> int:
        return known(self.valid_sizes[1])

    @cached_property
    def valid(self) -> tuple[int, int]:
        return self.valid_rows, self.valid_cols

    @cached_property
    def fractal_shape(self) -> tuple[int, int]:
        """The rows and columns of one fractal."""
        if not self.layout.is_fractal:
            return 1, 1
        if self.space is Space.L0C:
            return 16, 16
        across = {1024: 16, 32: 2}.get(self.fractal, 32 // self.element.size)
        if self.layout.inner_row_major:
            return 1 if self.rows == 1 else 16, across  # A single row, as for GEMV, is contiguous.
        return across, 16

    @cached_property
    def strides(self) -> tuple[int, int, int, int]:
        """Elements from one to the next: row of fractals, row within one, and the same for columns."""
        height, width = self.fractal_shape
        # A C++ tile counts the extra row among its own.
        extra = int(self.compact == "row_plus_one" and not (height > 1 and self.rows % height == 1))
        inner = (width, 1) if self.layout.inner_row_major else (1, height)
        if self.layout.outer_row_major:
            return (self.cols + extra) * height, inner[0], height * width, inner[1]
        rows = round_up(self.rows, height) if self.space is Space.L0C else self.rows
        return height * width, inner[0], (rows + extra) * width, inner[1]

    @cached_property
    def size(self) -> int:
        """The bytes that the tile occupies."""
        if self.layout.outer_row_major:
            return ceil_div(self.rows, self.fractal_shape[0]) * self.strides[0] * self.element.size
        return ceil_div(self.cols, self.fractal_shape[1]) * self.strides[2] * self.element.size

    @cached_property
    def storage(self) -> TileType:
        """The type whose strides it follows. A compact tile in L0 has just its valid region's fractals."""
        is_compact = self.compact == "normal" and self.space in _CUBE_SPACES
        return self.packed(*self.valid) if is_compact and None not in self.valid_sizes else self

    def packed(self, rows: int, cols: int) -> TileType:
        """The same layout over just the fractals that hold so many rows and columns."""
        return _packed(self, rows, cols)

    def with_valid(self, rows: int, cols: int) -> TileType:
        if (type := self._with_valid.get((rows, cols))) is None:
            type = self._with_valid[rows, cols] = replace(self, valid_sizes=(rows, cols))
        return type

    @cached_property
    def _with_valid(self) -> dict[tuple[int, int], TileType]:
        return {}

    def resized(self, rows: int, cols: int, element: Element | None = None) -> TileType:
        """The smallest such tile that has this valid region and whole 32-byte rows."""
        element = element or self.element
        block = 32 // element.size
        padded = round_up(cols, block)
        return replace(self, element=element, rows=rows, cols=padded, valid_sizes=(rows, cols))

    def __str__(self) -> str:
        layout = "" if self.layout is Layout.ROW_MAJOR else f" {self.layout}"
        valid = "" if self.valid_sizes == self.shape else f", valid {format_shape(self.valid_sizes)}"
        return f"{format_shape(self.shape)} {self.element}{layout} tile in {self.space}{valid}"


@lru_cache(maxsize=4096)
def _packed(tile: TileType, rows: int, cols: int) -> TileType:
    height, width = tile.fractal_shape
    is_paired = tile.is_k_aligned and tile.layout is Layout.ZZ and width == 8
    rows, cols = round_up(rows, height), round_up(cols, 16 if is_paired else width)
    return tile if (rows, cols) == tile.shape else replace(tile, rows=rows, cols=cols)


@immutable
class MultiTileType(Type):
    slot: TileType
    count: int

    def __str__(self) -> str:
        return f"{self.count} slots of {self.slot}"


@immutable
class PointerType(Type):
    element: Element
    space: Space = Space.GM
    lanes: int = 1
    """More for a pointer to short vectors."""

    @property
    def stride(self) -> int:
        return self.lanes * self.element.size

    def __str__(self) -> str:
        return f"pointer to {f'{self.lanes}×' if self.lanes > 1 else ''}{self.element} in {self.space}"


@immutable
class ShapedType(Type):
    element: Element
    sizes: tuple[Size, ...]

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(known, self.sizes))

    def _describe(self, noun: str) -> str:
        return f"{format_shape(self.sizes)} {self.element} {noun}".lstrip()


@immutable
class ViewType(ShapedType):
    """A strided window on memory: a tensor view, a partition of one, a memref or a local array."""

    spelling: str = "memref"
    space: Space | None = None
    strides: tuple[Size, ...] | None = None
    offset: Size = 0

    def __str__(self) -> str:
        return self._describe(self.spelling + (f" in {self.space}" if self.space else ""))


@immutable
class TensorType(ShapedType):
    """A value that lives outside memory: MLIR's tensor or vector."""

    spelling: str = "tensor"

    def __str__(self) -> str:
        return self._describe(self.spelling)


@immutable
class RegisterType(Type):
    element: Element
    lanes: int
    says_signed: bool = field(default=False, compare=False)
    """The text has `si16` rather than the signless `i16`."""

    def __str__(self) -> str:
        return f"register of {self.lanes} {self.element}"


@immutable
class MaskType(Type):
    lane_bytes: int | None
    is_guessed: bool = field(default=False, compare=False)
    """C++ gives a mask no width, so this one only says how to show it."""
    """The size of the lanes that it governs. The older syntax does not say."""

    def __str__(self) -> str:
        return f"b{8 * self.lane_bytes} mask" if self.lane_bytes else "mask"


@immutable
class LaneLayout:
    """How the lanes of a logical vector are dealt to registers."""

    kind: Literal["contiguous", "deinterleaved", "block_deinterleaved", "num_groups"] = "contiguous"
    factor: int = 1
    slots: int = 0
    """The results of groups that one register holds."""
    lane_stride: int = 1

    def __str__(self) -> str:
        numbers: dict[str, int] = {self.kind: self.factor} if self.kind != "contiguous" else {}
        numbers |= {"slots": self.slots} if self.slots else {}
        numbers |= {"lane_stride": self.lane_stride} if self.lane_stride > 1 else {}
        words = [f"{name} = {number}" for name, number in numbers.items()]
        return ", ".join(["contiguous", *words] if self.kind == "contiguous" else words)


@immutable
class LogicalType(Type):
    """A value of VMI: any number of lanes, which the compiler lays out in registers."""

    element: Element
    lanes: int
    layout: LaneLayout | None = None

    def _describe(self, noun: str) -> str:
        return f"{noun} ({self.layout})" if self.layout else noun


@immutable
class VectorType(LogicalType):
    is_signless: bool = field(default=False, compare=False)
    """The text has `i16` and not `si16`. Most ops that care then take it as unsigned."""

    def __str__(self) -> str:
        return self._describe(f"vector of {self.lanes} {self.element}")


@immutable
class VectorMaskType(LogicalType):
    granularity: int | None = None
    """The bytes of the lanes that it governs, once the compiler has chosen them."""

    def __str__(self) -> str:
        width = f"b{8 * self.granularity} " if self.granularity else ""
        return self._describe(f"{width}mask of {self.lanes} lanes")


IN_REGISTERS = (RegisterType, MaskType, LogicalType)


@immutable
class StructType(Type):
    fields: tuple[Type, ...]

    def __str__(self) -> str:
        return f"struct of ({', '.join(map(str, self.fields))})"


@immutable
class FunctionType(Type):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]


@immutable
class OpaqueType(Type):
    """A handle such as `!pto.pipe`, or a type that ptodbg does not model."""

    text: str

    def __str__(self) -> str:
        return self.text
