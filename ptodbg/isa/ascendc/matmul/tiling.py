"""TCubeTiling, its constant twin, and the rules that its fields must keep."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.units.cube.addressing import FRACTAL_ROWS, fractal_width
from ptodbg.isa.units.matmul import MX_GROUP
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES
from ptodbg.numerics.elements import Element, f32
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

LEFT_OPEN = -1
"""A field of the constant tiling that the run's tiling gives."""
_RESERVED = "batchM, batchN, singleBatchM, singleBatchN,"
_LAYOUT = f"""usedCoreNum, M, N, Ka, Kb, singleCoreM, singleCoreN, singleCoreK, baseM, baseN, baseK,
    depthA1, depthB1, stepM, stepN, isBias, transLength, iterateOrder, shareMode, shareL1Size, shareL0CSize,
    shareUbSize, {_RESERVED} stepKa, stepKb, depthAL1CacheUB, depthBL1CacheUB, dbL0A, dbL0B, dbL0C,
    ALayoutInfoB, ALayoutInfoS, ALayoutInfoN, ALayoutInfoG, ALayoutInfoD,
    BLayoutInfoB, BLayoutInfoS, BLayoutInfoN, BLayoutInfoG, BLayoutInfoD,
    CLayoutInfoB, CLayoutInfoS1, CLayoutInfoN, CLayoutInfoG, CLayoutInfoS2, BatchNum, mxTypePara,"""
_USED = """M N Ka Kb singleCoreM singleCoreN singleCoreK baseM baseN baseK depthA1 depthB1 stepM stepN stepKa
    stepKb dbL0A dbL0B dbL0C isBias iterateOrder BatchNum
    ALayoutInfoB ALayoutInfoS ALayoutInfoN ALayoutInfoG ALayoutInfoD
    BLayoutInfoB BLayoutInfoS BLayoutInfoN BLayoutInfoG BLayoutInfoD
    CLayoutInfoB CLayoutInfoS1 CLayoutInfoN CLayoutInfoG CLayoutInfoS2""".split()  # noqa: SIM905
"""In the order of Tiling."""
_FROM_THE_HOST = "Fill the tiling on the host, with the library's GetTiling."


class Axes(NamedTuple):
    """Of a batch of matrices, as attention names them."""

    b: int
    s: int
    n: int
    g: int
    d: int


class Tiling(NamedTuple):
    m: int
    n: int
    ka: int
    kb: int
    single_m: int
    single_n: int
    single_k: int
    base_m: int
    base_n: int
    base_k: int
    depth_a: int
    depth_b: int
    step_m: int
    step_n: int
    step_ka: int
    step_kb: int
    l0a_buffers: int
    l0b_buffers: int
    l0c_buffers: int
    is_bias: int
    order: int
    batch: int
    a_axes: Axes
    b_axes: Axes
    c_axes: Axes

    @classmethod
    def of(cls, constant: Sequence[int], given: Sequence[int]) -> Tiling:
        fields = [late if early == LEFT_OPEN else early for early, late in zip(constant, given, strict=True)]
        start, size = cls._fields.index("a_axes"), len(Axes._fields)
        axes = [Axes(*fields[at : at + size]) for at in range(start, len(fields), size)]
        return cls._make([*fields[:start], *axes])

    def named(self, *fields: str) -> dict[str, int]:
        """By their names in C++."""
        return {name: value for name, value in zip(_USED, self, strict=False) if name in fields}  # type: ignore[misc]


def fields_in(prefix: str) -> str:
    """A C++ list of what `Tiling.of` takes."""
    return ", ".join(prefix + name for name in _USED)


FIELD_COUNT = len(_USED)


def check_blocks(core: Core, tiling: Tiling, element: Element, is_mx: bool) -> None:
    """What holds of the base blocks in L0."""
    for name, value in tiling.named("baseM", "baseN", "baseK").items():
        if value <= 0:
            raise Fault("constraint", f"the tiling's {name} is {value}", _FROM_THE_HOST)
        k_unit = 2 * MX_GROUP if is_mx else min(FRACTAL_ROWS, fractal_width(element))
        if value % (unit := k_unit if name == "baseK" else FRACTAL_ROWS):
            message = f"the tiling's {name} is {value}, which is not a multiple of {unit}"
            core.report("constraint", message, "A base block is made of whole fractals.")
    for name, value in tiling.named("isBias", "iterateOrder").items():
        if value not in (0, 1):
            core.report("constraint", f"the tiling's {name} is {value}, and not 0 or 1", _FROM_THE_HOST)
    for space, sides, its, copies in (
        (Space.L0A, ("baseM", "baseK"), element, tiling.l0a_buffers),
        (Space.L0B, ("baseN", "baseK"), element, tiling.l0b_buffers),
        (Space.L0C, ("baseM", "baseN"), f32, tiling.l0c_buffers),
    ):
        rows, cols = tiling.named(*sides).values()
        size = _bytes(rows * cols, its) * max(copies, 1)
        _require_fits(core, space, size, f"{' × '.join(sides)} = {rows} × {cols}, with db{space} = {copies},")


def check_batches_in_l0c(core: Core, tiling: Tiling, count: int) -> None:
    size = _bytes(tiling.base_m * tiling.base_n, f32) * count
    _require_fits(
        core, Space.L0C, size, f"baseM × baseN = {tiling.base_m} × {tiling.base_n}, for {count} batches,"
    )


def check_l1(core: Core, tiling: Tiling, element: Element, staged: Sequence[bool], is_mdl: bool) -> None:
    """`staged` tells of A and of B whether the library brings it from GM."""
    for name, value in tiling.named("depthA1", "depthB1", "stepM", "stepN", "stepKa", "stepKb").items():
        if value <= 0:
            core.report("constraint", f"the tiling's {name} is {value}", _FROM_THE_HOST)
            return
    rows = staged[0] * tiling.depth_a * tiling.base_m + staged[1] * tiling.depth_b * tiling.base_n
    depths = f"depthA1 = {tiling.depth_a} and depthB1 = {tiling.depth_b} base blocks"
    _require_fits(core, Space.L1, _bytes(rows * tiling.base_k, element), depths)
    if is_mdl:
        for message in _mdl_faults(tiling, staged):
            core.report("constraint", message, _FROM_THE_HOST)


def _mdl_faults(tiling: Tiling, staged: Sequence[bool]) -> Iterator[str]:
    k_blocks = ceil_div(tiling.single_k, tiling.base_k)
    sides = (("depthA1", "stepM", "stepKa"), ("depthB1", "stepN", "stepKb"))
    for names, is_staged in zip(sides, staged, strict=True):
        depth, step, step_k = tiling.named(*names).values()
        if is_staged and depth < step * min(step_k, k_blocks):
            yield f"MDL loads {names[1]} × {names[2]} = {step} × {step_k} blocks, but {names[0]} is {depth}"
        if is_staged and step > 1 and step_k < k_blocks:
            yield f"MDL needs {names[1]} = 1, not {step}, as {names[2]} = {step_k} of K's {k_blocks} blocks"


def _bytes(count: int, element: Element) -> int:
    return count * BLOCK_BYTES // fractal_width(element)


def _require_fits(core: Core, space: Space, size: int, what: str) -> None:
    if size > (room := core.target.capacity[space]):
        message = f"the tiling's {what} take {size} bytes of {space}, which has {room}"
        core.report("capacity", message, "Use smaller base blocks, or fewer of them.")


def _members(layout: str, value: int) -> str:
    return f"int32_t {layout.replace(',', f' = {value},').removesuffix(',')};"


declare(
    "",
    f"""
struct TCubeTiling {{ {_members(_LAYOUT, 0)} }};
struct MatmulApiStaticTiling {{ {_members(_LAYOUT.replace(_RESERVED, ""), LEFT_OPEN)}
    MatmulConfig cfg = CFG_NORM; }};
""",
)
declare("AscendC", "using ::TCubeTiling;")
declare("AscendC::tiling", "using ::TCubeTiling;")
declare(
    "AscendC",
    """
template <class T> constexpr int32_t _L0Buffers(uint32_t count) {
    return count * sizeof(T) / (__is_half_byte<T> ? 2 : 1) <= 32 * 1024 ? 2 : 1;
}
template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1Size = 512 * 1024) {
    MatmulApiStaticTiling t;
    t.cfg = config;
    if (!config.basicM || !config.basicN || !config.basicK) return t;
    t.baseM = config.basicM, t.baseN = config.basicN, t.baseK = config.basicK;
    t.dbL0A = _L0Buffers<typename A::T>(t.baseM * t.baseK);
    t.dbL0B = _L0Buffers<typename B::T>(t.baseN * t.baseK);
    t.isBias = config.enableSetBias;
    if (!config.singleCoreM || !config.singleCoreN || !config.singleCoreK) return t;
    t.M = t.singleCoreM = config.singleCoreM;
    t.N = t.singleCoreN = config.singleCoreN;
    t.Ka = t.Kb = t.singleCoreK = config.singleCoreK;
    t.dbL0C = 1;
    return t;
}
constexpr MatmulApiStaticTiling _AsStaticTiling(const MatmulApiStaticTiling& tiling) { return tiling; }
constexpr MatmulApiStaticTiling _AsStaticTiling(const MatmulConfig& config) {
    MatmulApiStaticTiling t{.cfg = config};
    if (config.doBasicBlock) t.baseM = config.basicM, t.baseN = config.basicN, t.baseK = config.basicK;
    return t;
}
template <class T> constexpr MatmulConfig ToMatmulConfig(const T& either) {
    return _AsStaticTiling(either).cfg;
}
""",
)
