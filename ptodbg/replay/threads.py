"""Looking at the threads of SIMT code: all of them at once, or the one that the user has chosen."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.threads import Threads, coordinates, three
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import u32
from ptodbg.program.ops import Variable
from ptodbg.program.types import PointerType
from ptodbg.replay.contents import Contents, Look, in_memory

BUILT_IN = re.compile(r"%?(threadIdx|blockDim|blockIdx|gridDim)(?:\.([xyz]))?")


def built_in(name: str, core: Core, threads: Threads) -> Contents:
    """`threadIdx.x` and its like. With no axis, the number in the whole block or grid."""
    match = BUILT_IN.fullmatch(name)
    assert match
    grid = three(core.launch.grid or (core.launch.blocks,))
    whole, parts = {
        "threadIdx": (numbers := np.arange(threads.count), coordinates(numbers, threads.dimensions)),
        "blockDim": (threads.count, threads.dimensions),
        "blockIdx": (core.block, coordinates(core.block, grid)),
        "gridDim": (core.launch.blocks, grid),
    }[match[1]]
    stored = np.asarray(parts["xyz".index(match[2])] if match[2] else whole, u32.dtype)
    contents = Contents.of_array(name.removeprefix("%"), "scalar", str(u32), stored, u32)
    return of_threads(contents, threads) if stored.ndim else contents


def of_threads(contents: Contents, threads: Threads | None) -> Contents:
    """For what has the threads' axis first. Those of the block that is running may be inactive."""
    count = contents.shape[0]
    active = threads.active if threads and threads.count == count else np.ones(count, np.bool_)
    description = f"{contents.description}, in each of {count} threads"
    return replace(contents, form="threads", description=description, active=active)


def held_by_threads(
    contents: Contents, variable: Variable, cells: Cells, core: Core, threads: Threads | None
) -> Contents:
    """A pointer shows as the byte that it points to."""
    contents = replace(contents, description=str(variable.type))
    if isinstance(variable.type, PointerType):
        from ptodbg.isa.simt.engine.values import spelt_out  # Other programs start sooner without it.

        names, offsets = spelt_out(core, cells)
        contents = replace(
            contents, stored=offsets, description=f"pointer, as a byte of {names}", locator=None
        )
    return of_threads(contents, threads)


def local_array(name: str, pointer: Pointer, look: Look, threads: Threads | None) -> Contents:
    """A row for each thread."""
    each, size = pointer.buffer.thread_bytes, pointer.element.size
    shape = pointer.buffer.size // each, max(each - pointer.offset, 0) // size
    place = pointer.window(shape, (each, size))
    return of_threads(
        in_memory(name, f"{shape[1]} {pointer.element}", place, look._replace(most=None)), threads
    )


def of_one(contents: Contents, thread: int | None) -> Contents:
    if thread is None or contents.form != "threads" or thread >= contents.shape[0]:
        return contents
    own = contents.rearranged(lambda array: array[thread])
    description = re.sub(r"each of \d+ threads", f"thread {thread}", contents.description)
    return replace(own, form="tensor" if own.shape else "scalar", description=description)
