"""`acc_push_epilogue`, and the ops that give it its scales."""

from __future__ import annotations

from typing import Any

from ptodbg.isa.define.operands import Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, located
from ptodbg.isa.units.sync.epilogue import CONVERSIONS, Epilogue, scale_register
from ptodbg.machine.core import Core
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import Element, bf16, f16, f32, i64, u64
from ptodbg.program.findings import Fault
from ptodbg.program.types import Layout, Space

_LAYOUTS = {"nz2nd": Layout.ROW_MAJOR, "nz2dn": Layout.COL_MAJOR, "nz2nz": Layout.NZ}
_ONLY_ON_A5 = ("qs322bf16", "qf322hif8", "qf322fp8")


def is_well_formed(attribute: Any) -> bool:
    return (
        isinstance(attribute, dict)
        and attribute.keys() == {"layout", "quant", "relu"}
        and str(attribute["layout"]) in _LAYOUTS
        and str(attribute["quant"]) in CONVERSIONS
        and attribute["relu"] in ("no_relu", "normal_relu")
    )


def is_only_on_a5(attribute: Any) -> bool:
    return is_well_formed(attribute) and attribute["quant"].startswith(_ONLY_ON_A5)


def epilogue_of(attribute: Any, id: int, byte: Element) -> Epilogue:
    if not is_well_formed(attribute):
        raise Fault("constraint", "acc_push_epilogue needs a known layout, quant and relu")
    return Epilogue(
        _LAYOUTS[attribute["layout"]], attribute["quant"], attribute["relu"] != "no_relu", id, byte
    )


@instruction(
    "pto.set_quant_scalar",
    "later pushes to pipe id multiply by scale",
    rules=[element_in("scale", [f32])],
    note="The hardware keeps 10 bits of the scale's mantissa.",
)
def _set_quant_scalar(core: Core, scale: Scalar, *, id: int = 0) -> None:
    core.control[scale_register("scalar", id)] = scale


@instruction(
    "pto.set_quant_vector",
    "later pushes to pipe id multiply column j by scaling_tile[0, j], as it is at the push",
    rules=[located("scaling_tile", Space.SCALING)],
    a2a3=[element_in("scaling_tile", [i64, u64])],
    a5=[element_in("scaling_tile", [f16, bf16, f32])],
)
def _set_quant_vector(core: Core, scaling_tile: Tile, *, id: int = 0) -> None:
    core.control[scale_register("vector", id)] = scaling_tile
