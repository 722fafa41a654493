"""`out-of-bounds`: a scalar access or a register's store past the length that a tensor was given.

Copies and calls on whole tensors know their own counts, and check those. A register's load has no mask, so it
may run past the end.
"""

from __future__ import annotations

from ptodbg.machine.core import Step
from ptodbg.machine.events import Access
from ptodbg.machine.memory import Buffer
from ptodbg.machine.observers import Observer, Watch
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Pointer


class TensorBounds(Observer):
    def on_read(self, buffer: Buffer) -> Watch:
        return _check

    def on_write(self, buffer: Buffer) -> Watch:
        return _check


def _check(step: Step, access: Access) -> None:
    place, tensor = access.place, access.place.owner
    if type(tensor) is not Pointer or tensor.end is None or place.high <= tensor.end:
        return
    if access.pipe is Pipe.S or (access.is_write and step.instruction.in_vector_scope):
        name, verb = step.name(place, access.is_write), "writes" if access.is_write else "reads"
        message = f"through {name}, this {verb} up to {place.high - tensor.end} bytes past the tensor's end"
        fix = "Check the index, the stride and the mask, or make the tensor larger."
        step.core.report_at(step.instruction.op, "out-of-bounds", message, fix)
