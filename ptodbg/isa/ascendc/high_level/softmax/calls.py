"""What the forms of SoftMax share: their matrix, their records, and their overloads."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Any

from ptodbg.isa.ascendc.descriptions import shape_info
from ptodbg.isa.ascendc.high_level.calls import (
    BASIC,
    approximated,
    call,
    check_basic_block,
    read,
    scratch_for,
    with_padding,
    write,
)
from ptodbg.isa.ascendc.high_level.tilings import trust_tiling
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert, elementwise
from ptodbg.isa.units import maths
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, f32
from ptodbg.program.findings import Fault

Shape = tuple[int, ...]
"""srcM, srcK, oriSrcM and oriSrcK: the matrix as it lies, and then without its padding."""
NZ = "bool isDataFormatNZ = false"
_FLAGS = ("isFront", "isUpdate")
"""Each is a parameter of the calls whose template lacks it."""
CONFIG = "const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG"


@dataclass
class Matrix:
    """Reads as f32 and writes the tensors of one call. A statistic has a whole block for each row."""

    core: Core
    rows: int
    pitch: int
    cols: int
    is_compact: bool = False
    """Then a statistic has an element for each row."""

    @classmethod
    def of(cls, core: Core, src: Pointer, shape: Shape, is_basic: bool, is_compact: bool = False) -> Matrix:
        rows, pitch, _, cols = shape
        if not (rows and pitch):
            described = shape_info(core, src)
            rows, pitch, cols = (
                prod(described.shape[:-1]),
                prod(described.shape[-1:]),
                prod(described.original_shape[-1:]),
            )
        if not 0 < cols <= pitch or pitch % per_block(src.element):
            message = (
                f"{core.step.instruction.op.name} is given {rows} rows of {cols} elements, {pitch} apart"
            )
            fix = f"Give oriSrcK, and as srcK that length rounded up to {BLOCK_BYTES} bytes."
            raise Fault("constraint", message, fix)
        if is_basic:
            check_basic_block(core, rows, pitch)
        trust_tiling(core)
        return cls(core, rows, pitch, cols, is_compact)

    def read(self, tensor: Pointer) -> Cells:
        return convert(read(self.core, tensor, self.rows, self.cols, pitch=self.pitch), f32)

    def write(self, tensor: Pointer, cells: Cells) -> None:
        result = approximated(self.core, convert(cells, tensor.element))
        write(self.core, tensor, with_padding(result, self.pitch), in_place=True)

    def _width(self, statistic: Pointer) -> int:
        return 1 if self.is_compact else per_block(statistic.element)

    def read_statistic(self, tensor: Pointer) -> Cells:
        return convert(read(self.core, tensor, self.rows, 1, pitch=self._width(tensor)), f32)

    def write_statistic(self, tensor: Pointer | None, cells: Cells) -> None:
        if tensor:
            spread = convert(cells, tensor.element).broadcast_to((self.rows, self._width(tensor)))
            write(self.core, tensor, spread, in_place=True)


def exponentials(source: Cells, largest: Cells) -> Cells:
    return elementwise(lambda x, m: maths.exp(x - m), source, largest)


def softmax_call(name: str, formula: str, tensors: str, *rules: Rule) -> Callable[[Any], Any]:
    return call(
        name,
        f"{formula}, for each row",
        *rules,
        element_in("dst", FLOATS),
        each("is_nz", "is false", lambda is_nz: not is_nz, kind="unsupported"),
        hazards=scratch_for(f"dst src {tensors}", "row", lambda o: o.shape[0] or 1),
        is_exact=False,
        note="A sum or a maximum fills a block for each row. What pads a row of dst is undefined.",
    )


def declare_softmax(name: str, template: str, tensors: str, **options: str) -> None:
    """The call works out its shape, and hands that on with its tensors. Each option is a type and a value."""
    tiling = "LogSoftMaxTiling" if name == "LogSoftMax" else "SoftMaxTiling"
    flags = "".join(f"bool {flag} = false, " for flag in options if flag in _FLAGS and flag not in template)
    options["isNz"] = "bool isDataFormatNZ" if NZ in template else "bool false"
    config = "config" if CONFIG in template else "SOFTMAX_DEFAULT_CFG"
    options["isBasic"] = f"bool isBasicBlock&&!__is_fixed({config})" if BASIC in template else "bool false"
    types, values = zip(*map(str.split, options.values()), strict=True)
    names = ", ".join(each.partition(":")[0] for each in tensors.split(", "))
    shape = f"__shape_of(info, {config})"
    statistic = ", typename S" if ":S" in tensors else ""
    declare_call(
        name,
        template + statistic,
        f"{tensors}, tmp?, const {tiling}& tiling, {flags}const SoftMaxShapeInfo& info = {{}}",
        f"_{name}({names}, tmp, {shape}, {', '.join(values)});",
    )
    settings = ", ".join(map(" ".join, zip(types, options, strict=True)))
    declare_call(
        f"_{name}", f"typename T{statistic}", f"{tensors}, tmp?, const __Words<4>& shape, {settings}"
    )


declare(
    "AscendC",
    """
enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };
struct SoftmaxConfig {
    bool isCheckTiling;
    uint32_t oriSrcM, oriSrcK;
    SoftmaxMode mode;
    constexpr SoftmaxConfig(bool check, uint32_t m = 0, uint32_t k = 0, SoftmaxMode its = SoftmaxMode(0))
        : isCheckTiling(check), oriSrcM(m), oriSrcK(k), mode(its) {}
};
constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG = {true};
struct SoftMaxShapeInfo { uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0; };
// Only a2a3's library takes a shape from the config, and only one that is given whole.
constexpr bool __is_fixed(const SoftmaxConfig& config) {
    return __is_a2a3 && config.oriSrcM && config.oriSrcK;
}
__Words<4> __shape_of(const SoftMaxShapeInfo& info, const SoftmaxConfig& config) {
    return {{info.srcM, info.srcK, info.oriSrcM, __is_fixed(config) ? config.oriSrcK : info.oriSrcK}};
}
""",
)
