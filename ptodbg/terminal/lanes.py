"""Registers, masks and threads, by lane."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from rich.text import Text

from ptodbg.machine.targets import WARP_THREADS, per_block
from ptodbg.numerics.elements import Array
from ptodbg.replay.contents import Contents
from ptodbg.terminal.grids import cell_texts, padded
from ptodbg.views.cells import Radix
from ptodbg.views.source import printable
from ptodbg.views.step import Lanes

_GROUPS = 8
"""A register is eight groups of 32 bytes."""


def register_lines(register: Contents, width: int, radix: Radix = "number") -> list[Text]:
    """A line for each group, or two or four where the terminal is narrow."""
    block = per_block(register.element)
    is_whole = register.form == "register"  # Else it is a logical vector, or one register's share of it.
    per_group = per_line = max(register.stored.size // _GROUPS, 1) if is_whole else block
    for digits in (4, 3, 2, 4):  # Fewer only where that keeps each group on one line.
        cells = cell_texts(register, radix, digits)
        cell_width = max(map(len, cells)) + 1
        if per_line * cell_width <= width - 7:
            break
    while per_line > 1 and per_line * cell_width > width - 7:
        per_line //= 2
    lines = []
    for first in range(0, len(cells), per_line):
        lane = register.labels[0][first] if register.labels else first
        line = Text.assemble((f" {lane:>3} {'┆' if first % per_group else '│'}", "quiet"), no_wrap=True)
        lines.append(line + Text().join(padded(cell, cell_width) for cell in cells[first : first + per_line]))
    return lines


def thread_lines(threads: Contents, width: int, height: int, radix: Radix = "number") -> list[Text]:
    """A warp to a line, or to several where the terminal is narrow. Inactive threads are dim, in brackets."""
    active = np.ones(threads.shape, np.bool_) if threads.active is None else threads.active
    cells = cell_texts(replace(threads, just_written=np.zeros(threads.shape, np.bool_)), radix)
    if threads.element.kind == "bool":
        cells = lane_marks(threads.stored, threads.defined)
    for thread in np.flatnonzero(~active):
        is_worth_it = threads.defined[thread] and threads.element.kind != "bool"
        cells[thread] = Text(
            f"({cells[thread].plain.strip()})" if is_worth_it else "- "[: len(cells[thread])], "quiet"
        )
    cell_width, per_line = max(map(len, cells)) + 1, WARP_THREADS
    while per_line > 1 and per_line * cell_width > width - 12:
        per_line //= 2
    firsts = range(0, len(cells), per_line)
    room = len(firsts) if len(firsts) <= height else max(height - 1, 1)
    # Where not all fit, those around the first change of the mask.
    edges = np.flatnonzero(active[1:] != active[:-1])
    start = int(np.clip((edges[0] + 1) // per_line - room // 2, 0, len(firsts) - room)) if edges.size else 0
    lines: list[Text] = []
    for first in firsts[start : start + room]:
        warp = "" if first % WARP_THREADS and lines else f"w{first // WARP_THREADS}"
        line = Text.assemble(
            (f" {warp:<3} {first:>4} {'┆' if first % WARP_THREADS else '│'}", "quiet"), no_wrap=True
        )
        lines.append(line + Text().join(padded(cell, cell_width) for cell in cells[first : first + per_line]))
    return lines + ([Text(f"   … {len(firsts) - room} more lines", "quiet")] if room < len(firsts) else [])


def lane_marks(active: Array, defined: Array) -> list[Text]:
    return [
        Text("?", "yellow") if not known else Text("■", "green") if on else Text("·", "quiet")
        for on, known in zip(active, defined, strict=True)
    ]


def mask_lines(mask: Contents, radix: Radix = "number") -> list[Text]:
    """Its lanes beside its raw bits, the least significant first. In hex, its 32 bytes."""
    assert mask.mask_bits is not None
    per_group = mask.stored.size // _GROUPS
    lines = [
        Text(f"{'lane':<{per_group + 8}} {'bytes' if radix == 'hex' else 'bits, lowest first'}", "quiet")
    ]
    for group, bits in enumerate(mask.mask_bits.reshape(_GROUPS, -1, 8)):
        lanes = slice(group * per_group, (group + 1) * per_group)
        raw = " ".join("".join(map(str, byte.astype(int))) for byte in bits)
        raw = np.packbits(bits, bitorder="little").tobytes().hex(" ") if radix == "hex" else raw
        marks = lane_marks(mask.stored[lanes], mask.defined[lanes])
        lines.append(
            Text.assemble((f" {lanes.start:>3} │ ", "quiet"), *marks, "  ", (raw, "quiet"), no_wrap=True)
        )
    return lines


def logical_mask_lines(mask: Contents, width: int) -> list[Text]:
    """In runs of eight lanes."""
    marks = lane_marks(mask.stored, mask.defined)
    lanes, per_line = mask.labels[0] if mask.labels else range(len(marks)), 64 if width >= 80 else 32
    lines: list[Text] = []
    for first in range(0, len(marks), per_line):
        runs = (Text().join(marks[at : at + 8]) for at in range(first, min(first + per_line, len(marks)), 8))
        lines.append(Text.assemble((f" {lanes[first]:>3} │ ", "quiet"), Text(" ").join(runs), no_wrap=True))
    return lines


def lane_table(lanes: Lanes, width: int, height: int) -> list[Text]:
    """Operands, mask and result under one another. Where not all lanes fit, those where the mask changes."""
    active, count = lanes.active, len(lanes.active)
    labels = [printable(f"{o.prefix}{o.contents.name}") for o in lanes.operands]
    labels = [label if len(label) <= 20 else f"{label[:19]}…" for label in labels]
    rows = [
        [mark + " " for mark in lane_marks(operand.contents.stored, operand.contents.defined)]
        if operand.contents.form == "mask"
        else cell_texts(operand.contents)
        for operand in lanes.operands
    ]
    margin = max(map(len, [*labels, "lane"]))
    cell_width = max(len(cell) for row in rows for cell in [*row, Text(f"{count} ")]) + 1
    per_block = min(max((width - margin - 3) // cell_width, 1), count)
    blocks = max((height - 1) // (len(rows) + 1), 1)
    shown = min(per_block * blocks, count)
    edges = np.flatnonzero(active[1:] != active[:-1])
    start = int(np.clip(edges[0] + 1 - shown // 2, 0, count - shown)) if edges.size else 0

    lines = []
    for first in range(start, start + shown, per_block):
        span = range(first, min(first + per_block, start + shown))
        table = [("lane", [Text(f"{lane} ", "quiet") for lane in span])]
        table += [(label, [row[lane] for lane in span]) for label, row in zip(labels, rows, strict=True)]
        for label, cells in table:
            line = Text.assemble(
                (f" {label:>{margin}} ", "quiet" if label == "lane" else "name"), ("│", "quiet")
            )
            lines.append(line + Text().join(padded(cell, cell_width) for cell in cells))
    return [*lines, Text(f" {lanes.summary}", "heading")]
