"""Commands that show and change values, memory and source."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from ptodbg.launch.supplied import PATTERNS, Literal
from ptodbg.machine.core import MAX_BUFFER_BYTES
from ptodbg.machine.scheduler import waiters
from ptodbg.machine.tasks import Task
from ptodbg.machine.values import Pointer
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Element
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.findings import UsageError, either
from ptodbg.program.source import Span
from ptodbg.program.traits import Trait
from ptodbg.replay.contents import Contents, address, in_memory
from ptodbg.replay.execution import Execution
from ptodbg.replay.opening import is_trace
from ptodbg.replay.saving import check_destination, save_contents
from ptodbg.terminal.commands.info import TOPICS
from ptodbg.terminal.commands.moving import stop_display
from ptodbg.terminal.commands.registry import Context, Shown, command, nothing_after, table, whole_number
from ptodbg.terminal.commands.tasks import show_tasks
from ptodbg.terminal.grids import cell_texts, legend, padded
from ptodbg.terminal.panes import source_lines
from ptodbg.terminal.values import draw
from ptodbg.views.cells import Radix, State, mask_summary, reread, states, texts
from ptodbg.views.masks import decoded_by_name, mask_written_under
from ptodbg.views.memory_map import Area, memory_map
from ptodbg.views.origins import origin_of, original_lines, quoted_origin
from ptodbg.views.source import line_number, lines_near, printable

_RADICES: dict[str, Radix] = {"x": "hex", "t": "bits", "d": "number"}
_MOST_EXAMINED = 65536


def _formats(argument: str) -> tuple[int | None, Element | None, Radix | None, str]:
    """A leading `/16/f16/x` as a count, an element type and a radix; then the rest."""
    found = re.match(r"(/\S*)?\s*(.*)", argument)
    assert found
    count, element, radix = None, None, None
    for word in (found[1] or "").split("/")[1:]:
        digits, word = re.split(r"(?=\D|$)", word, maxsplit=1)
        count = whole_number(digits) if digits else count
        if word in _RADICES:
            radix = _RADICES[word]
        elif word and not (element := elements.BY_NAME.get(word)):
            raise UsageError(f"/{word} is no format: expected /x, /t, /d or a type such as /f16 or /u8")
    return count, element, radix, found[2]


@command("print p", "[/FORMAT] EXPRESSION")
def _print(context: Context, argument: str) -> Shown:
    """Show a value, or a NumPy-style expression over the program's names.

    /x shows hex and /t bits; a type such as /f16 rereads the bytes. A packed compare mask is decoded, unless
    a format is given. `help expressions` lists what may be used.

        p %dst[0:4, :8]
        p abs(%a - %b).max()
        p/u16/x %v
    """
    count, element, radix, text = _formats(argument)
    if count is not None:
        raise UsageError("`print` takes no count: slice the value, or use `x`")
    execution = context.execution
    if members := execution.members(text):
        return [table(_member(execution.contents(member)) for member in members)]
    contents = execution.evaluate(text)
    if contents.shape == (0,) and contents.place and contents.place.buffer.size == MAX_BUFFER_BYTES:
        advice = f"`x/8{contents.element} {text}` shows what is there, and --shape gives it a size."
        return [Text(printable(f"{text} points to memory that the run has not reached yet. {advice}"))]
    notes = []
    if not (element or radix) and (decoded := decoded_by_name(execution, contents)) is not contents:
        contents, notes = decoded, [f"  Its cell [i, j] is {contents.name}.bits[i, j]."]
    if (active := mask_written_under(execution, contents)) is not None and not active.all():
        notes = [f"  written under a mask with {mask_summary(active)}"]
    contents = reread(contents, element) if element else contents
    # Asking for a slice is asking to see all of its rows.
    height = max(context.height, min(contents.shape[0] + 4, 260)) if contents.labels else context.height
    lines = draw(contents, context.width, height - len(notes), radix or "number")
    return [*lines, *(Text(printable(note), "quiet") for note in notes)]


def _member(contents: Contents) -> tuple[str, str, str]:
    is_short = contents.form != "handle" and 0 < contents.stored.size <= 16
    if not is_short:
        return contents.name, "", contents.description
    cells = zip(texts(contents), contents.defined.ravel(), strict=True)
    return (
        contents.name,
        " ".join(text if is_known else "??" for text, is_known in cells),
        contents.description,
    )


@command("x", "[/N/FORMAT] SPACE ADDRESS | NAME")
def _examine(context: Context, argument: str) -> Shown:
    """Show raw memory, in the order of its bytes.

    SPACE is one of the chip's memories, such as UB, L1 or L0C. A name starts at its first byte, or at a byte
    offset after it. The default is 128 bytes in hex.

        x/16f32 UB 0x1000
        x/64 %tile + 32
    """
    count, element, radix, text = _formats(argument)
    pointer = pointer_from(context, text).cast(element or elements.u8)
    count = min(count or 128 // pointer.element.size, _MOST_EXAMINED)
    contents = in_memory("", "", pointer.window((count,)), context.execution.look())
    if not contents.valid.any():
        raise UsageError(
            f"{pointer.buffer.name} has {pointer.buffer.size} bytes, so none at {pointer.offset}"
        )
    contents = contents.rearranged(lambda array: array[contents.valid])
    cells = cell_texts(contents, radix or ("number" if element else "hex"))
    cell_width, per_line = max(map(len, cells)) + (element is not None), 32 // pointer.element.size
    while per_line > 1 and per_line * cell_width > context.width - 11:
        per_line //= 2
    yield Text(printable(f"{pointer.element} in {address(pointer)}"), "quiet")
    for first in range(0, len(cells), per_line):
        label = Text(f"{max(pointer.offset, 0) + first * pointer.element.size:#08x} │ ", "quiet")
        yield Text.assemble(label, *(padded(cell, cell_width) for cell in cells[first : first + per_line]))
    yield from legend(map(State, np.unique(states(contents))))


def pointer_from(context: Context, text: str) -> Pointer:
    execution = context.execution
    spaces = {str(space).lower(): space for space in execution.device.target.capacity}
    parts = re.fullmatch(r"([^\s+:]+)\s*[+:]?\s*(.*)", text)
    if not parts:
        raise UsageError(f"expected a name, or {either(map(str, spaces.values()))} and an address")
    offset = execution.evaluate(parts[2] or "0")
    if offset.shape or not offset.element.is_integer:
        raise UsageError(f"`{parts[2]}` is not an address")
    if parts[1].lower() in spaces:
        return Pointer(execution.core.memory(spaces[parts[1].lower()]), elements.u8, int(offset.stored))
    value = execution.binding(parts[1]).value
    if not hasattr(value, "buffer"):
        raise UsageError(f"{parts[1]} is not in memory. `print/x` shows its bits.")
    return Pointer(value.buffer, elements.u8, value.offset + int(offset.stored))


@command("map", "[all]")
def _map(context: Context, argument: str) -> Shown:
    """Show what lives where on the chip.

    It lists the tiles that are still to be used, and any that share their bytes; `map all` adds the rest.
    """
    nothing_after(argument.removeprefix("all"))
    whole = memory_map(context.execution, everything=True)
    if not whole:
        return [Text("No name has a place on the chip yet.")]
    areas = whole if argument else memory_map(context.execution)
    hidden = sum(len(area.residents) for area in whole) - sum(len(area.residents) for area in areas)
    hint = [Text(f"`map all` adds {hidden} that the program is done with.", "quiet")] if hidden else []
    return [*(part for area in areas for part in _area(area, context.width)), *hint]


def _area(area: Area, width: int) -> Iterator[RenderableType]:
    cells = min(max(width - 66, 10), 48)
    rows = []
    for resident in area.residents:
        start, bar = resident.start, Text("no address", "quiet")
        if start is not None:
            first = min(max(start * cells // area.capacity, 0), cells - 1)
            length = max(min(ceil_div((start + resident.size) * cells, area.capacity), cells) - first, 1)
            mark = ("▓" if resident.overlaps else "█" if resident.size else "▏") * length
            style = "warning" if resident.overlaps else "name"
            bar = Text.assemble(
                ("·" * first, "quiet"), (mark, style), ("·" * (cells - first - length), "quiet")
            )
        shared = f"\nshares with {', '.join(resident.overlaps[:3])}{' …' if resident.overlaps[3:] else ''}"
        name = Text.assemble(
            (printable(resident.name), "name"), (shared if resident.overlaps else "", "warning")
        )
        description = resident.description + (", done with" if resident.is_done_with else "")
        rows.append(("" if start is None else f"{start:#07x}", resident.size or "", bar, name, description))
    yield Text(f"{area.space}, {area.capacity // 1024} KB", "heading")
    yield table(rows, "address", "bytes", "", "name", "")


@command("list l", "[LINE | @FUNCTION | full | python | FILE.py:LINE]", repeats=True)
def _list(context: Context, argument: str) -> Shown:
    """Show source around the current line, or go on from the last listing.

    `list full` shows the last instruction and the next with their types as the file has them.
    `list python` shows the lines that they were compiled from.
    """
    execution, stepper = context.execution, context.stepper
    current = execution.current_instruction or (execution.device.last and execution.device.last.instruction)
    line, before, after = current.op.span.line if current else 1, 5, 6
    if re.fullmatch(r"python|.+\.py(:\d{1,9})?", argument):
        return _list_original(context, current.op.span if current else None, argument)
    if argument == "full":
        return source_lines(
            stepper,
            lines_near(execution.program, execution.source_in_view, line, 1, 0),
            context.width,
            whole=True,
        )
    source = execution.source_in_view
    if context.listed_to is not None and (context.is_repeat or not argument):
        line, before, after = context.listed_to, -1, 12
    elif argument:
        functions = (function for function in execution.program.functions if function.span.source is source)
        starts = {function.name: function.span.line for function in functions}
        line = starts.get(argument.removeprefix("@")) or whole_number(argument, "a line or a function")
    lines = lines_near(execution.program, source, line, before, after)
    context.listed_to = lines[-1].first if lines else context.listed_to
    return list(source_lines(stepper, lines, context.width)) or [Text("That is the end of the file.")]


def _list_original(context: Context, span: Span | None, argument: str) -> Shown:
    """`python`, `model.py` or `model.py:41`."""
    name, _, number = argument.rpartition(":") if re.search(r":\d+$", argument) else (argument, "", "")
    lines = original_lines(
        context.execution.sources, span, "" if name == "python" else name, int(number or 0)
    )
    return [
        Text.assemble((f" → {n:>4}  ", "current") if is_current else (f"   {n:>4}  ", "quiet"), text)
        for n, text, is_current in lines
    ] or [Text("That is past the end of the file.")]


@command("directory dir", "FOLDER")
def _directory(context: Context, argument: str) -> Shown:
    """Say where the Python that was compiled is now.

    A file is looked for there by the longest end of its recorded path. A trace shows none until you do this.
    """
    context.execution.add_source_folder(argument or ".")
    return stop_display(context, [])


@command("where bt backtrace w")
def _where(context: Context, argument: str) -> Shown:
    """Show the calls and loops that lead to the current instruction."""
    nothing_after(argument)
    execution, rows = context.execution, []
    waits = []
    for waiter in waiters(execution.core.launch):
        if waiter.core is execution.core:
            pipe, line = waiter.instruction.pipe, line_number(waiter.instruction.op.span, execution.source)
            waits.append(Text(printable(f"Pipe {pipe} waits at line {line} for {waiter.channel}.")))
    for depth, frame in enumerate(execution.stack()):
        pc = frame.pc - bool(depth)
        op, level = frame.code[pc].op, frame.code[pc].depth
        if op.statement and (calls := op.statement.stack[::-1]):
            places = [op.span, *(call for _, call in calls)]
            return [
                table(
                    (f"#{n}", name, f"{at.source.name}:{at.line}")
                    for n, ((name, _), at) in enumerate(zip(calls, places, strict=False))
                ),
                *_submissions(execution),
                *waits,
            ]
        name, origin = f"@{frame.routine.function.name}", op.span.origin
        rows.append((f"#{depth}", name, f"line {op.span.line}", op.name, origin_of(op.span) or ""))
        for caller in origin._callers if origin else ():
            rows.append(("", "", "", "called at", quoted_origin(caller, op.span.source)))
        for outer in reversed(frame.code[:pc]):
            if outer.depth < level and outer.op.regions:
                level, counters = outer.depth, outer.op.regions[0][0].arguments[:1]
                values = ", ".join(
                    f"{v.name} = {frame.values[v.slot]}" for v in counters if Trait.COUNTS in outer.traits
                )
                rows.append(("", "  in", f"line {outer.op.span.line}", outer.op.name, values))
    frames = table(rows)
    for column in frames.columns[:-1]:
        column.no_wrap = True
    idle = "The run has ended." if execution.completed else "This core has finished."
    return [frames, *_submissions(execution), *waits] if rows else waits or [Text(idle)]


def _submissions(execution: Execution) -> list[Text]:
    task = execution.core.launch
    if not (isinstance(task, Task) and execution.stack()):
        return []
    return [Text(printable(f"in task {task.number}, {task.submission}"))]


@command("tasks", "[N | all]")
def _tasks(context: Context, argument: str) -> Shown:
    """List the tasks submitted so far, or show one's tensors.

    `goto` a task's step to stand at its start. `break task N` stops there, even before it is listed.
    """
    return show_tasks(context, argument)


@command("context ctx")
def _context(context: Context, argument: str) -> Shown:
    """Show the source and the last instruction again."""
    nothing_after(argument)
    return stop_display(context, [])


@command("info i", "TOPIC")
def _info(context: Context, argument: str) -> Shown:
    """Show args, locals, breakpoints, findings, output, registers, cores or sync."""
    topics = [topic for topic in TOPICS if topic.startswith(argument.replace("watchpoints", "breakpoints"))]
    if len(topics) != 1:
        raise UsageError(f"`info` takes {either(TOPICS)}")
    return TOPICS[topics[0]](context)


@command("set", "TARGET = EXPRESSION")
def _set(context: Context, argument: str) -> Shown:
    """Change a value, an element or a slice. This drops the future.

    The value may also be zeros, ones, arange, or a .npy or .bin file. Going back past the edit undoes it, and
    going forwards makes it again; `restart` forgets it.

        set %scalar = -3
        set %src[0, :4] = [1, 2, nan, 4]
    """
    parts = re.fullmatch(r"(?:var\s+)?(.+?)\s*(?<![=!<>])=(?!=)\s*(.+)", argument)
    if not parts:
        raise UsageError("expected `set TARGET = EXPRESSION`")
    target, text = parts.groups()
    is_input = text in PATTERNS or text.lower().endswith((".npy", ".bin"))
    context.branches = {}
    context.stepper.set(target, text if is_input else _as_literal(context.execution.evaluate(text)))
    return draw(context.execution.evaluate(target), context.width, min(context.height, 12))


def _as_literal(value: Contents) -> Literal:
    value = value.valid_part()
    if not value.defined.all():
        raise UsageError(f"{value.name} is partly undefined")
    return Literal(value.numbers)


@command("save", "[EXPRESSION] FILE")
def _save(context: Context, argument: str) -> Shown:
    """Write a value to a .npy or raw .bin, or the run to a .ptotrace.

    Of a tile, the valid region is written. A trace opens at this step, with these breakpoints and edits.
    """
    if is_trace(Path(file := argument.strip("\"'"))) and not file.startswith("%"):
        from ptodbg.replay.traces import save_trace

        save_trace(context.stepper, Path(file).expanduser())
        return [Text(printable(f"Saved. `ptodbg {file}` opens it at step {context.execution.position}."))]
    parts = re.fullmatch(r"""(.+?)\s+(?:"(.+)"|'(.+)'|(\S+))""", argument)
    if not parts:
        raise UsageError("expected `save EXPRESSION FILE`, such as `save %dst dst.npy`")
    path = Path(parts[2] or parts[3] or parts[4]).expanduser()
    check_destination(path, context.execution.inputs.files)
    contents = context.execution.evaluate(parts[1]).valid_part()
    save_contents(contents, path)
    undefined = np.count_nonzero(~contents.defined)
    caveat = f" {undefined} of them are undefined, and hold arbitrary bits." if undefined else ""
    return [Text(printable(f"Saved {contents.stored.size} {contents.element} to {path}.{caveat}"))]


@command("quit q exit")
def _quit(context: Context, argument: str) -> Shown:
    """Leave. Ctrl-D does too."""
    nothing_after(argument)
    context.wants_to_quit = True
    return []
