"""The Python API."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from ptodbg.explain.bisecting import Bisector
from ptodbg.explain.blame import findings_of
from ptodbg.explain.causes import Cause, inputs_behind
from ptodbg.explain.comparing import Tolerance, compare
from ptodbg.explain.profile import Cost, profile
from ptodbg.explain.why import Tracer
from ptodbg.launch.options import LaunchOptions, Shape
from ptodbg.launch.sources import read_source
from ptodbg.notebook.kernel import show_progress_in_cells
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import Assumption, Finding, UsageError, either
from ptodbg.program.origins import Origin
from ptodbg.program.source import Source
from ptodbg.replay.contents import Contents
from ptodbg.replay.execution import Execution
from ptodbg.replay.opening import open_file
from ptodbg.replay.stepper import Stepper
from ptodbg.replay.twins import open_pair
from ptodbg.views.bisection import Bisection, bisection
from ptodbg.views.tasks import TaskRow, task_rows


class Value:
    """What a name or an expression held when it was asked for. Its three arrays have one shape."""

    def __init__(self, contents: Contents, stepper: Stepper) -> None:
        self._contents, self._stepper = contents, stepper
        self._unpacked, self._revision = contents.unpacked(), stepper.execution.revision

    @property
    def name(self) -> str:
        return self._contents.name

    @property
    def array(self) -> Array:
        """A copy of the elements: all of a tile, not only its valid region."""
        return self._unpacked.stored

    @property
    def valid(self) -> Array:
        """Which elements are in the valid region."""
        return self._unpacked.valid.copy()

    @property
    def defined(self) -> Array:
        """Which elements hold something. The others were never written, or computed from such."""
        return self._unpacked.defined

    def __repr__(self) -> str:
        from ptodbg.terminal.values import as_plain_text

        return as_plain_text(self._contents)

    def _repr_svg_(self) -> str:
        from ptodbg.notebook.cards import Card
        from ptodbg.notebook.pictures import of_values

        return of_values([Card(self._contents)])

    def _repr_html_(self) -> str:
        from ptodbg.notebook.stills import image

        return image(self._repr_svg_(), f"{self.name}: {self._contents.description}")

    def widget(self, beside: Any = None, *, rtol: float | None = None, atol: float | None = None) -> Any:
        """A Jupyter widget that shows this name or expression wherever the debugger moves.

        `beside` puts another next to it, and lights the cells that differ. A `Value` of another debugger
        follows that one, and one of this debugger stays as it was. An array or a file is compared with what
        the name holds now, as by `Debugger.expect`.
        """
        from ptodbg.notebook import widgets
        from ptodbg.notebook.inquiry import Provenance
        from ptodbg.notebook.mismatches import MismatchMap

        stepper, execution = self._stepper, self._stepper.execution
        if beside is not None and not isinstance(beside, Value):
            comparison = compare(execution, self.name, beside, Tolerance(rtol, atol))
            return widgets.MismatchWidget(Provenance.now(stepper), MismatchMap(execution, comparison))
        if rtol is not None or atol is not None:
            raise UsageError("rtol and atol are for comparing with an array or a file")
        if beside is None:
            return widgets.ValueWidget(stepper, self.name)
        other = Provenance(beside._stepper, beside._revision)
        return widgets.ComparisonWidget(stepper, self.name, other, beside._contents)


class Explanation:
    """Why one element had its value at one moment. Printed, it is a tree."""

    def __init__(self, cause: Cause, stepper: Stepper) -> None:
        self._cause, self._stepper, self._revision = cause, stepper, stepper.execution.revision

    @property
    def name(self) -> str:
        return self._cause.name

    @property
    def index(self) -> tuple[int, ...]:
        return self._cause.index

    @property
    def step(self) -> int:
        """The step that made it, or 0 for an input."""
        with self._looking_back():
            return self._cause.derivation.step

    @property
    def sources(self) -> list[Explanation]:
        """Every element, mask lane, condition and address that it was made from."""
        with self._looking_back():
            return [Explanation(source, self._stepper) for source in self._cause.derivation.sources]

    def inputs(self) -> set[tuple[str, tuple[int, ...]]]:
        """The elements of the program's inputs that it comes from, each as a name and an index."""
        with self._looking_back():
            return {(cause.name, cause.index) for cause in inputs_behind(self._cause)}

    def tree(self, depth: int | None = None, *, addresses: bool = False) -> str:
        """As deep as fits a screen, or to `depth`. With `addresses`, their arithmetic is followed too."""
        from ptodbg.views.why import why_lines

        with self._looking_back():
            lines = why_lines(self._cause, depth=depth and _not_negative(depth), addresses=addresses)
            return "\n".join(line.text(self._stepper.execution.source) for line in lines)

    def __repr__(self) -> str:
        return self.tree()

    def _looking_back(self) -> AbstractContextManager[None]:
        if self._revision != self._stepper.execution.revision:
            raise UsageError(
                "a value has been set since, or the run restarted, so this is about another run. "
                "Ask `why` again."
            )
        return self._stepper.execution.excursion()


class Debugger:
    """One run of one program. `load` and `loads` make it."""

    def __init__(self, stepper: Stepper) -> None:
        self._stepper, self._execution = stepper, stepper.execution
        show_progress_in_cells(self._execution)

    def __repr__(self) -> str:
        where = "finished" if self.finished else f"line {self.line}"
        return f"<ptodbg.Debugger {self._execution.source_in_view.name}: step {self.position}, {where}>"

    @property
    def position(self) -> int:
        """How many instructions have been executed."""
        return self._execution.position

    @property
    def line(self) -> int | None:
        """The line of the instruction that runs next, or of the one at which the run failed."""
        instruction = self._execution.current_instruction
        return instruction.op.span.line if instruction else None

    @property
    def origin(self) -> Origin | None:
        """The `file`, `line` and `column` of the Python that that instruction was compiled from."""
        instruction = self._execution.current_instruction
        return instruction.op.span.origin if instruction else None

    @property
    def finished(self) -> bool:
        """No step is left: the program has ended, or an error has left it without meaning."""
        return self._execution.finished

    @property
    def findings(self) -> list[Finding]:
        """From reading the program, and from running it as far as the present position."""
        return findings_of(self._execution)

    @property
    def assumptions(self) -> list[Assumption]:
        """Every guess that ptodbg has made, and every check that it cut short. Each has `what` and `fix`."""
        findings_of(self._execution)  # Tracing them back can add one.
        return self._execution.assumptions

    @property
    def output(self) -> str:
        """What the program has printed so far."""
        return "".join(text.removesuffix("\n") + "\n" for _, text in self._execution.output)

    @property
    def tasks(self) -> list[TaskRow]:
        """Of a build folder, so far: each one's `number`, `kernel`, `step`, `waits_for` and `state`."""
        return task_rows(self._execution)

    @property
    def core(self) -> int:
        """The core whose names are read: the next to run, unless another was set since the last move."""
        return self._execution.core.number

    @core.setter
    def core(self, number: int) -> None:
        self._execution.selected_core = self._execution.core_numbered(number)
        self._stepper.notify()

    @property
    def thread(self) -> int | None:
        """In SIMT code, the thread whose values are read. With None, each value has an axis of threads."""
        return self._execution.selected_thread

    @thread.setter
    def thread(self, number: int | None) -> None:
        self._execution.select_thread(number)
        self._stepper.notify()

    def __getitem__(self, key: str | int) -> Value:
        """A name, an argument's position, a result such as `ret0`, or an expression."""
        if isinstance(key, int):
            return Value(self._execution.contents(key), self._stepper)
        return Value(self._execution.evaluate(key), self._stepper)

    def step(self, count: int = 1) -> None:
        """Executes instructions. Like every move forwards but `goto`, it stops early where `run` would."""
        self._stepper.step(_not_negative(count))

    def next(self) -> None:
        """Executes one instruction of this core, with all of any function that it calls."""
        self._stepper.next()

    def next_data(self) -> None:
        """Runs through the next instruction that touches a tile, a register or memory."""
        self._stepper.next_data()

    def next_line(self) -> None:
        """Runs to the next line of the Python that was compiled, on this core."""
        self._stepper.next_line()

    def finish(self) -> None:
        """Runs until the current function returns."""
        self._stepper.finish()

    def until(self, where: int | str | None = None) -> None:
        """Runs to a line, op or function; or else past the current op, or the loop that it closes."""
        self._stepper.until(where)

    def run(self, *, to_end: bool = False) -> None:
        """Runs to a breakpoint, a watchpoint, a new error or the end. With `to_end`, only to the end."""
        if to_end:
            self._stepper.goto(sys.maxsize)
        else:
            self._stepper.run()

    def back(self, count: int = 1) -> None:
        self._stepper.back(_not_negative(count))

    def back_data(self) -> None:
        """Goes back to just after the previous instruction that touched data."""
        self._stepper.back_data()

    def back_line(self) -> None:
        """Goes back to where `next_line` would last have stopped."""
        self._stepper.back_line()

    def run_back(self) -> None:
        """Goes back to where `run` would last have stopped, or to the start."""
        self._stepper.reverse_run()

    def goto(self, position: int) -> None:
        """Goes to a position, or to the end if the run is shorter. Nothing stops it on the way."""
        self._stepper.goto(_not_negative(position))

    def restart(self) -> None:
        """Goes to the start, and undoes every `set`."""
        self._stepper.restart()

    def reload(self) -> None:
        """Reads the program again after an edit, keeping inputs, breakpoints and the place.

        It warns of what it cannot keep. Widgets and values that were made before stay with the old run.
        """
        from ptodbg.replay.reloading import reload

        self._stepper, lost = reload(self._stepper)
        self._execution = self._stepper.execution
        show_progress_in_cells(self._execution)
        for text in lost:
            warnings.warn(text, stacklevel=2)

    def break_at(
        self, where: int | str, when: str | None = None, core: int | None = None, *, once: bool = False
    ) -> int:
        """Stops before a line, a `file:line`, an op, a function or `task N`. Returns its number."""
        point = self._stepper.break_at(where, when, core)
        point.habits.is_temporary = once
        return point.number

    def watch(self, expression: str) -> int:
        """Stops after the expression's value changes. Returns the number that `delete` takes."""
        return self._stepper.watch(expression).number

    def delete(self, number: int | None = None) -> None:
        """Deletes one breakpoint or watchpoint, or all."""
        self._stepper.delete(number)

    def disable(self, number: int | None = None) -> None:
        """Keeps one breakpoint or watchpoint, or all, from stopping the run."""
        self._stepper.enable(number, False)

    def enable(self, number: int | None = None) -> None:
        self._stepper.enable(number, True)

    def ignore(self, number: int, count: int) -> None:
        """Passes over the next `count` hits of a breakpoint or watchpoint."""
        self._stepper.point(number).habits.ignores = _not_negative(count)

    def profile(self) -> list[Cost]:
        """For the whole run: each `line` and `pipe`, with its `ops`, `bytes_read` and `bytes_written`."""
        return profile(self._execution)

    def set(self, target: str, value: Any) -> None:
        """Changes a name, an element or a slice. Steps beyond the present position are forgotten."""
        self._stepper.set(target, value)

    def why(self, name: str, index: tuple[int, ...] | int | None = None) -> Explanation:
        """Where an element came from. With no index, of the first that is undefined, NaN or Inf, if any."""
        at = (index,) if isinstance(index, int) else index
        return Explanation(Tracer(self._execution).element(name, at), self._stepper)

    def expect(
        self, key: str | int, array: Any, *, rtol: float | None = None, atol: float | None = None
    ) -> Finding | None:
        """Compares a value, as it is now, with an array or a file. Returns the mismatch, if there is one."""
        from ptodbg.views.differences import mismatch_finding

        def way_there(step: int, cause: Cause) -> str:
            return f"goto({step}), then why({cause.name!r}, {cause.index})"

        comparison = compare(self._execution, str(key), array, Tolerance(rtol, atol))
        return mismatch_finding(self._execution, comparison, array, way_there)

    def source_dir(self, folder: str | os.PathLike[str]) -> None:
        """Says where the Python that was compiled is now."""
        self._execution.add_source_folder(Path(folder))
        self._stepper.notify()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a `.ptotrace`, which `load` opens at this position, with these breakpoints and edits."""
        from ptodbg.replay.traces import save_trace

        save_trace(self._stepper, Path(path))

    def widget(self, view: Literal["debugger", "memory", "pipes"] = "debugger") -> Any:
        """A Jupyter widget that follows this debugger: all of it, the memory map, or the pipes."""
        from ptodbg.notebook import widgets

        kinds = {
            "debugger": widgets.DebuggerWidget,
            "memory": widgets.MemoryWidget,
            "pipes": widgets.PipesWidget,
        }
        if view not in kinds:
            raise UsageError(f"the view must be {either(kinds)}, not {view!r}")
        return kinds[view](self._stepper)

    def _ipython_display_(self) -> None:
        self.widget()._ipython_display_()


def _not_negative(count: int) -> int:
    if count < 0:
        raise UsageError(f"a count or position must not be negative, as {count} is")
    return count


class _LaunchOptions(TypedDict, total=False):
    args: Mapping[Any, Any]
    """Inputs, by name or position. Those not given are generated."""
    inputs: str | os.PathLike[str]
    """An `.npz` or `.pt`, or a folder, with inputs under their parameters' names."""
    shapes: Mapping[Any, Shape]
    entry: str | None
    target: Literal["a2a3", "a5"] | None
    blocks: int
    grid: tuple[int, ...] | None
    threads: tuple[int, ...] | None
    dynamic_ub: int | None
    seed: int
    sync: Literal["auto", "manual"]
    pass_name: str | None
    defines: Mapping[str, str]
    includes: tuple[str, ...]
    max_steps: int
    history_mb: int


def _launch(options: _LaunchOptions) -> LaunchOptions:
    known = _LaunchOptions.__annotations__
    if unknown := options.keys() - known.keys():
        raise TypeError(f"there is no option {min(unknown)}: they are {', '.join(known)}")
    given: dict[str, Any] = {"bundle" if name == "inputs" else name: value for name, value in options.items()}
    return LaunchOptions(**{name: value for name, value in given.items() if value is not None})


def load(path: str | os.PathLike[str], **options: Unpack[_LaunchOptions]) -> Debugger:
    """Opens a program at its start, or a trace where it was saved. The options are the command line's."""
    return Debugger(open_file(Path(path), _launch(options)))


def loads(text: str, **options: Unpack[_LaunchOptions]) -> Debugger:
    """As `load`, from a program's text or a few pasted ops."""
    return Debugger(Stepper(Execution(Source("<text>", text), _launch(options))))


def diff(
    a: Debugger | str | os.PathLike[str],
    b: Debugger | str | os.PathLike[str],
    *,
    rtol: float = 0,
    atol: float = 0,
) -> Finding | None:
    """The earliest op behind the first output that differs, or the error that stops either run short.

    Each is a debugger, which is left where it stands, or a file for `load`. A program that is given
    as a file takes the other's inputs.
    """
    from ptodbg.views.differences import differences

    left, right = open_pair(
        *(each._execution if isinstance(each, Debugger) else Path(each) for each in (a, b))
    )
    with left.excursion(), right.excursion():
        findings, _ = differences(left, right, ("a", "b"), Tolerance(rtol, atol))
    return findings[0] if findings else None


def bisect(
    log: str | os.PathLike[str],
    *,
    rtol: float | None = None,
    atol: float | None = None,
    **options: Unpack[_LaunchOptions],
) -> Bisection:
    """The first pass of a compiler's log that changes the results or brings an error, for good.

    The answer has `culprit` (its `section` and `name`, or None), `findings` and `assumptions`.
    """
    bisector = Bisector(read_source(Path(log)), _launch(options), Tolerance(rtol, atol))
    bisector.run()
    return bisection(bisector, Tolerance(rtol, atol))[0]
