"""The registers that the scalar pipe sets for the cube path's raw instructions."""

from __future__ import annotations

from typing import Any

from ptodbg.isa.cube.addressing import bits
from ptodbg.isa.records import instruction
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import bf16, f16, f32, i8, i16, i32
from ptodbg.program.findings import Fault

ATOMIC_TYPES = {"f32": f32, "f16": f16, "s16": i16, "s32": i32, "s8": i8, "bf16": bf16}
"""In the order of their codes in CTRL, from 1."""
ATOMIC_OPS = ("add", "max", "min")
_ATOMIC_TYPE_FIELD, _ATOMIC_OP_FIELD = (6, 3), (9, 2)
HIF8_BIT, TF32_BIT, TF32_AWAY_BIT, NO_SATURATION_BIT, KEEP_NAN_BIT = 45, 46, 47, 48, 50


def required(core: Core, register: str) -> Any:
    if register not in core.control:
        message = f"{core.step.instruction.op.name} depends on a register that was never set"
        raise Fault("uninitialized", message, f"Put pto.set_{register} before it.")
    return core.control[register]


def ctrl_bit(core: Core, number: int) -> bool | None:
    """None until the program sets CTRL."""
    return bool(bits(core.control["ctrl"], number, 1)) if "ctrl" in core.control else None


def atomic_mode(core: Core) -> tuple[str, str] | None:
    """The type and the operation with which CTRL makes stores to GM combine, if it does."""
    ctrl = core.control.get("ctrl", 0)
    type_code, op_code = bits(ctrl, *_ATOMIC_TYPE_FIELD), bits(ctrl, *_ATOMIC_OP_FIELD)
    if type_code > len(ATOMIC_TYPES) or (type_code and op_code >= len(ATOMIC_OPS)):
        raise Fault("constraint", f"CTRL[10:6] is {bits(ctrl, 6, 5):05b}, which names no atomic operation")
    return (list(ATOMIC_TYPES)[type_code - 1], ATOMIC_OPS[op_code]) if type_code else None


def _atomic_setting(name: str, effect: str, field: tuple[int, int], code: int) -> None:
    lowest, width = field

    @instruction(f"pto.set_atomic_{name}", f"CTRL[{lowest + width - 1}:{lowest}] = {code}: {effect}")
    def _set(core: Core) -> None:
        ctrl = core.control.get("ctrl", 0)
        core.control["ctrl"] = ctrl + (code - bits(ctrl, *field) << lowest)


_atomic_setting("none", "stores to GM overwrite", _ATOMIC_TYPE_FIELD, 0)
for _code, _name in enumerate(ATOMIC_TYPES, 1):
    _atomic_setting(_name, f"stores to GM are atomic, on {_name}", _ATOMIC_TYPE_FIELD, _code)
for _code, _name in enumerate(ATOMIC_OPS):
    _atomic_setting(_name, f"atomic stores combine by {_name}", _ATOMIC_OP_FIELD, _code)


def _steering(register: str, meaning: str) -> None:
    @instruction(f"pto.set_{register}", f"{register} = value: {meaning}")
    def _set(core: Core, value: int) -> None:
        core.control[register] = value


def _in_two_parts(register: str, meaning: str) -> None:
    @instruction(f"pto.set_{register}", f"{register} = low | high << 40: {meaning}")
    def _set(core: Core, low: int, high: int) -> None:
        core.control[register] = low | high << 40


_steering("loop_size_outtol1", "copy_gm_to_cbuf's inner count in bits 0:21, and its outer in 21:42")
_steering("loop1_stride_outtol1", "its inner loop's src stride in bits 0:40, and dst stride in 40:61")
_steering("loop2_stride_outtol1", "its outer loop's src stride in bits 0:40, and dst stride in 40:61")
_steering("pad_val_outtol1", "what pads bursts into L1, where a copy asks for it")
_steering("mte2_nz_para", "the group count, then the row, strip and group strides, in 16 bits each")
_steering("fpc", "the FB address of the slopes / 64 in bits 0:8, and of the quant words / 128 in 8:16")
_steering("quant_pre", "the fixpipe's word of scale, offset and sign")
_steering("relu_alpha", "the bits of the fixpipe's f32 slope")
_steering("fix_clip_relu", "the bits of the fixpipe's 16-bit upper limit")
_in_two_parts("loop3_para", "the fixpipe's repeat count in bits 0:16, src stride 16:32, dst stride 32:64")
_in_two_parts("channel_para", "nz2dn's stride between source rows in bits 48:64")
