"""A Matmul object, and the settings that it keeps from one call to the next."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ptodbg.isa.ascendc.matmul.tiling import Tiling
from ptodbg.isa.ascendc.positions import SPACE_OF
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle
from ptodbg.isa.define.records import instruction
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A5
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOAT4, Element, f8e4m3, f8e5m2, f32, i32
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import Space

_INPUT_FORMATS = ("ND", "NZ", "COLUMN_MAJOR")
_FORMATS = {
    "A": (*_INPUT_FORMATS, "VECTOR", "SCALAR"),
    "B": _INPUT_FORMATS,
    "C": (*_INPUT_FORMATS, "ND_ALIGN"),
}
_MAY_MIX = ((f8e4m3, f8e5m2), FLOAT4)


class Matrix(NamedTuple):
    """A MatmulType."""

    space: Space
    format: str
    element: Element
    may_transpose: bool
    layout: str
    is_shared: bool
    comes_from: Space
    scale_format: str | None
    is_sparse: bool

    def __str__(self) -> str:
        return f"{self.element} {self.format} in {self.space}"


@dataclass(frozen=True)
class Matmul:
    name: str
    step: int
    """That made it."""
    a: Matrix
    b: Matrix
    c: Matrix
    policy: str
    is_mdl: bool
    order: str
    has_unit_flag: bool
    outputs_parts: bool
    splits_channels: bool
    has_relu: bool
    has_bias_per_batch: bool
    takes_long_rows: bool

    def __str__(self) -> str:
        return f"Matmul of {self.a} × {self.b} → {self.c}"

    @property
    def accumulator(self) -> Element:
        return f32 if self.a.element.is_float else i32

    @property
    def is_shared(self) -> bool:
        """Then the two vector cores of a block ask as one."""
        return self.a.is_shared and self.b.is_shared


class Source(NamedTuple):
    """A tensor that the object was given."""

    start: Pointer
    name: str
    is_transposed: bool = False
    is_from_ub: bool = False
    """Its rows then follow the single shape, even in the library's copy."""


class Block(NamedTuple):
    """Of the product of one core."""

    rows: range
    cols: range
    depth: range


@dataclass(frozen=True)
class Settings:
    tiling: Tiling | None = None
    """With the shapes that later calls have set."""
    c_width: int = 0
    is_order_guessed: bool = False
    sources: Mapping[str, Source] = field(default_factory=dict)
    scalar_a: Cells | None = None
    quant_word: Cells | None = None
    has_new_bias: bool = False
    workspace: Pointer | None = None
    batches: tuple[int, int] | None = None
    batches_in_l0c: int = 1
    subblock: int = 0
    issued: int = 0
    """How often Iterate has returned true since a tensor was set."""
    fetched: int | None = None
    """After an asynchronous call, how many of its results have been taken."""
    block: Block | None = None
    """What the accumulator holds."""


def settings_of(core: Core, mm: Any) -> Settings:
    if not isinstance(mm, Matmul):
        raise Fault("constraint", f"{core.step.name_in('mm')} is a Matmul whose constructor has not run")
    settings: Settings = core.state[mm]
    return settings


def change(core: Core, mm: Matmul, **changes: Any) -> None:
    core.state[mm] = replace(settings_of(core, mm), **changes)


def tiling_of(core: Core, mm: Matmul) -> Tiling:
    if (tiling := settings_of(core, mm).tiling) is None:
        fix = "Give it one first, through REGIST_MATMUL_OBJ or Init."
        raise Fault("constraint", f"{mm.name} has no tiling yet, or one of zeros", fix)
    return tiling


def source_of(core: Core, mm: Matmul, role: str) -> Source:
    """A role is named as the call that sets it."""
    if (source := settings_of(core, mm).sources.get(role)) is None:
        raise Fault("constraint", f"{mm.name} has no {role} yet", f"Call Set{role} first.")
    return source


def put_source(core: Core, mm: Matmul, role: str, source: Source | None) -> None:
    others = {name: each for name, each in settings_of(core, mm).sources.items() if name != role}
    change(core, mm, sources=others | {role: source} if source else others)


@instruction("MatmulType", "result = where a matrix of a Matmul lies, and how", ignores=["type.T"])
def _matmul_type(
    core: Core,
    sample: Pointer,
    *,
    pos: str,
    format: str,
    is_trans: bool,
    layout: str,
    ib_share: bool,
    src_pos: str,
    is_scaled: bool,
    scale_format: str,
    is_sparse: bool,
) -> Matrix:
    space, source = (SPACE_OF.get(each.replace("LCM", "VECCALC"), Space.GM) for each in (pos, src_pos))
    format, scale_format = (each.replace("ROW_MAJOR", "ND") for each in (format, scale_format))
    scales = scale_format if is_scaled else None
    return Matrix(space, format, sample.element, is_trans, layout, ib_share, source, scales, is_sparse)


@instruction(
    "Matmul",
    "result = an object that computes c = a @ b + bias, in blocks",
    traits=[Trait.ORDERS_PIPES, Trait.AUTO_SYNCED],
    note="The rest of MatmulConfig chooses how L1 and L0 are filled, or leaves out code that is not called, "
    "and changes no result.",
)
def _matmul(
    core: Core,
    a: Handle,
    b: Handle,
    c: Handle,
    *,
    policy: str,
    is_mdl: bool,
    iterate_order: str,
    en_unit_flag: bool,
    is_partial_output: bool,
    channel_split: bool,
    relu: bool,
    is_bias_batch: bool,
    intrinsics_check: bool,
    op: Op,
) -> Matmul:
    for role, matrix in zip(_FORMATS, (a, b, c), strict=True):
        if matrix.format not in _FORMATS[role] or (matrix.format == "COLUMN_MAJOR" and core.target is not A5):
            raise Fault("constraint", f"on {core.target}, a Matmul's {role} cannot be {matrix.format}")
    if a.element is not b.element and not any({a.element, b.element} <= set(each) for each in _MAY_MIX):
        raise Fault("constraint", f"on {core.target}, a Matmul cannot multiply {a.element} by {b.element}")
    if relu and core.target is not A5:
        raise Fault("constraint", "enableRelu came with a5", "Use --target a5.")
    config = (is_mdl, iterate_order, en_unit_flag, is_partial_output, channel_split, relu, is_bias_batch)
    mm = Matmul(op.results[0].name, core.step.number, a, b, c, policy, *config, intrinsics_check)
    core.state[mm] = Settings()
    return mm


declare(
    "AscendC",
    """
struct MatmulMatrix {};
struct MatmulObject {};
using _Mm = __handle<MatmulObject>;
template <TPosition pos, CubeFormat format, bool isTrans, LayoutMode layout, bool ibShare, TPosition srcPos,
    bool isScaled, CubeFormat scaleFormat, bool isSparse, typename T>
__handle<MatmulMatrix> _MatmulType(__gm__ T* sample);
template <class M> __handle<MatmulMatrix> _MatrixOf() {
    return _MatmulType<M::pos, M::format, M::isTrans, M::layout, M::ibShare, M::srcPos, M::__isScaled,
        M::scaleFormat, M::__isSparse>((__gm__ typename M::T*)nullptr);
}
template <_Policy policy, bool isMdl, IterateOrder iterateOrder, bool enUnitFlag, bool isPartialOutput,
    bool channelSplit, bool relu, bool isBiasBatch, bool intrinsicsCheck>
_Mm _Matmul(__handle<MatmulMatrix> a, __handle<MatmulMatrix> b, __handle<MatmulMatrix> c);
""",
)
