"""The family of calls that apply one function to each element."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import (
    ALL_OF_IT,
    REUSE,
    Tmp,
    approximated,
    call,
    read,
    reused,
    scratch,
    taken,
    write,
)
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.tensors import size_of
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.rules import ONLY_ON_A5, element_in
from ptodbg.isa.families import elementwise
from ptodbg.isa.units import maths
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, Array, Element, f32


@dataclass(frozen=True)
class Function:
    name: str
    formula: str
    compute: Callable[..., Array]
    _: KW_ONLY
    template: str = REUSE
    on_a2a3: Sequence[Element] = FLOATS
    on_a5: Sequence[Element] = FLOATS
    domain: tuple[float, float] | None = None
    """Beyond it the manual calls the result invalid."""
    has_tmp: bool = True
    spills_on_a5: Callable[[Any], object] = lambda o: False
    """Whether it needs tmp there too. Most work in registers."""
    reuses_source: bool = False
    """For the others isReuseSource is reserved."""
    in_place: bool = False
    """On a2a3. On a5 each reads a register, and then writes it."""

    def scratch_bytes(self, o: Any) -> int:
        if o.core.target is A2A3:
            return ALL_OF_IT if self.has_tmp else 0
        return (getattr(o, "count", None) or size_of(o.dst)) * f32.size if self.spills_on_a5(o) else 0

    def spoilt_elements(self, o: Any) -> int:
        is_spoilt = o.is_reuse_source and o.src.element is f32 and self.scratch_bytes(o)
        return count_of(getattr(o, "count", None), o.src) if is_spoilt else 0

    def record(self, sources: str) -> Callable[[Any], Any]:
        amount = "all on a2a3, and where a5 needs any 4 bytes an element,"
        return call(
            self.name,
            f"dst[i] = {self.formula}, for i < count",
            a2a3=[element_in("dst", self.on_a2a3) if self.on_a2a3 else ONLY_ON_A5],
            a5=[element_in("dst", self.on_a5)],
            hazards=[
                *(scratch(amount, f"dst {sources}", self.scratch_bytes) if self.has_tmp else ()),
                *([reused("src", self.spoilt_elements)] if self.reuses_source else ()),
            ],
            # They choose among the library's approximations, or are reserved.
            ignores=["highPrecision", "highPerformance", "config_iterationNum", "config_isReuseSource"],
            is_exact=not maths.rounding_traits(self.compute),
            note="Without count it takes the whole source.",
        )

    def run(self, core: Core, dst: Pointer, *sources: Cells) -> None:
        result = elementwise(self.compute, *sources, to=dst.element)
        if dst.element.is_float and maths.rounding_traits(self.compute):
            result = approximated(core, result)
        write(core, dst, result, in_place=self.in_place or core.target is not A2A3)

    def check_domain(self, core: Core, source: Cells) -> None:
        if self.domain:
            (lowest, highest), numbers = self.domain, source.numbers
            outside = ((numbers < lowest) | (numbers > highest)) & np.isfinite(numbers)
            if (outside := outside & ~source.undefined_array).any():
                message = (
                    f"{self.name} is given {numbers[outside][0]:g}, and promises a result only from "
                    f"{lowest:g} to {highest:g}; ptodbg gives that of its formula"
                )
                core.report("target-dependent", message, "Bring the source into that range.", "warning")


def count_of(given: int | None, *sources: Pointer | Cells) -> int:
    return size_of(next(s for s in sources if isinstance(s, Pointer))) if given is None else given


def unary(name: str, formula: str, compute: Callable[..., Array], **options: Any) -> None:
    function = Function(name, formula.format("src[i]"), compute, **options)

    @function.record("src")
    def body(
        core: Core,
        dst: Out[Pointer],
        src: Pointer,
        tmp: Tmp = None,
        count: int | None = None,
        *,
        is_reuse_source: bool = False,
        config_algo: str = "",
    ) -> None:
        source = read(core, src, count_of(count, src))
        if config_algo != "RADIAN_REDUCTION":
            function.check_domain(core, source)
        function.run(core, dst, source)

    declare_call(name, function.template, f"dst, src, {'tmp?, ' if function.has_tmp else ''}uint32_t count?")


def binary(name: str, formula: str, compute: Callable[..., Array], *forms: str, **options: Any) -> None:
    """Each form gives the parameters after dst, where they are not the usual ones."""
    function = Function(name, formula.format("src0[i]", "src1[i]"), compute, **options)

    @function.record("src0 src1")
    def body(
        core: Core,
        dst: Out[Pointer],
        src0: Pointer | Scalar,
        src1: Pointer | Scalar,
        tmp: Tmp = None,
        count: int | None = None,
        *,
        is_reuse_source: bool = False,
        config_algo: str = "",
    ) -> None:
        count = count_of(count, src0, src1)
        function.run(core, dst, taken(core, src0, count), taken(core, src1, count))

    for form in forms or ["src0, src1, tmp?, uint32_t count?"]:
        declare_call(name, function.template, f"dst, {form}")
