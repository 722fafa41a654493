"""What a queue does to each accumulator that is pushed to it: scaling, ReLU and a change of layout."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ptodbg.isa.families import elementwise, reinterpret
from ptodbg.isa.units.fixpipe import SIGNED_SHIFT, drain
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import Element, bf16, f8e4m3, f16, f32, hif8, i8, i32, u32, u64
from ptodbg.program.findings import Fault
from ptodbg.program.types import Layout, TileType

CONVERSIONS: dict[str, tuple[Element, Element] | None] = {
    "no_convert": None,
    "f32_f16": (f32, f16),
    "f32_bf16": (f32, bf16),
    "req8_scalar": (i32, i8),
    "req8_vec": (i32, i8),
    "deqf16_scalar": (i32, f16),
    "deqf16_vec": (i32, f16),
    "qf322b8_pre_scalar": (f32, i8),
    "qf322b8_pre_vec": (f32, i8),
    "qf322f16_pre_scalar": (f32, f16),
    "qf322bf16_pre_scalar": (f32, bf16),
    "qs322bf16_pre_scalar": (i32, bf16),
    "qs322bf16_pre_vec": (i32, bf16),
    "qf322hif8_pre_scalar": (f32, hif8),
    "qf322fp8_pre_scalar": (f32, f8e4m3),
}


@dataclass(frozen=True)
class Epilogue:
    layout: Layout
    quant: str
    relu: bool
    id: int
    """By which `set_quant_scalar` and `set_quant_vector` name its pipe."""
    byte: Element
    """Whether a byte is signed is told only by the type that the consumer pops."""

    def apply(self, core: Core, acc: Cells) -> Cells:
        source, to = CONVERSIONS[self.quant] or (acc.element, acc.element)
        if acc.element is not source:
            raise Fault("constraint", f"{self.quant} converts {source}, but the tile holds {acc.element}")
        to = self._result(to)
        return drain(acc, to, self._scales(core, acc.shape[1], to), relu=self.relu)

    def delivers(self, type: TileType) -> bool:
        conversion = CONVERSIONS[self.quant]
        elements = (f32, i32) if conversion is None else (self._result(conversion[1]),)
        return type.layout is self.layout and type.element in elements

    def _result(self, element: Element) -> Element:
        return self.byte if element is i8 else element

    def _scales(self, core: Core, columns: int, to: Element) -> Cells | None:
        form = {"scalar": "scalar", "vec": "vector"}.get(self.quant.rpartition("_")[2])
        if form is None:
            return None
        given = core.control.get(scale_register(form, self.id))
        if given is None:
            fix = f"Put pto.set_quant_{form} with id = {self.id} before the push."
            raise Fault("constraint", f"pipe {self.id} converts by {self.quant}, but has no scale yet", fix)
        if isinstance(given, Tile):
            return core.read(given.window(1, columns))
        signed = int(to is i8) << SIGNED_SHIFT
        return elementwise(lambda bits: bits.astype(np.uint64) | signed, reinterpret(given, u32), to=u64)


def scale_register(form: str, id: int) -> str:
    return f"quant {form} of pipe {id}"
