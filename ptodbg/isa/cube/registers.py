"""The registers that the scalar pipe sets for the cube path's raw instructions."""

from __future__ import annotations

from ptodbg.isa.define.records import instruction
from ptodbg.isa.units.dma import set_loop_register
from ptodbg.machine.core import Core
from ptodbg.numerics.integers import bits
from ptodbg.program.findings import Fault


def required(core: Core, register: str) -> int:
    if register not in core.control:
        message = f"{core.step.instruction.op.name} depends on a register that was never set"
        raise Fault("uninitialized", message, f"Put pto.set_{register} before it.")
    return int(core.control[register])


@instruction(
    "pto.set_loop_size_outtol1", "copies from GM to L1 repeat value[0:21] times, value[21:42] times over"
)
def _set_loop_size(core: Core, value: int) -> None:
    set_loop_register(core, "outtol1", 1, times=bits(value, 0, 21))
    set_loop_register(core, "outtol1", 2, times=bits(value, 21, 21))


def _loop_strides(level: int) -> None:
    formula = f"loop {level} of copies from GM to L1 moves src by value[0:40] bytes, and dst by value[40:61]"

    @instruction(f"pto.set_loop{level}_stride_outtol1", formula)
    def _set(core: Core, value: int) -> None:
        set_loop_register(
            core, "outtol1", level, src_stride=bits(value, 0, 40), dst_stride=bits(value, 40, 21)
        )


def _steering(register: str, meaning: str) -> None:
    @instruction(f"pto.set_{register}", f"{register} = value: {meaning}")
    def _set(core: Core, value: int) -> None:
        core.control[register] = value


def _in_two_parts(register: str, meaning: str) -> None:
    @instruction(f"pto.set_{register}", f"{register} = low | high << 40: {meaning}")
    def _set(core: Core, low: int, high: int) -> None:
        core.control[register] = low | high << 40


_loop_strides(1)
_loop_strides(2)
_steering("pad_val_outtol1", "a pad value for copies into L1, which none of PTO's asks for")
_steering("mte2_nz_para", "the group count, then the row, strip and group strides, in 16 bits each")
_steering("fpc", "the FB address of the slopes / 64 in bits 0:8, and of the quant words / 128 in 8:16")
_steering("quant_pre", "the fixpipe's word of scale, offset and sign")
_steering("relu_alpha", "the bits of the fixpipe's f32 slope")
_steering("fix_clip_relu", "the bits of the fixpipe's 16-bit upper limit")
_in_two_parts("loop3_para", "the fixpipe's repeat count in bits 0:16, src stride 16:32, dst stride 32:64")
_in_two_parts("channel_para", "nz2dn's stride between source rows in bits 48:64")
