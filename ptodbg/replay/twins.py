"""Giving a second program the inputs of a first."""

from __future__ import annotations

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from ptodbg.launch.bundles import read_bundle
from ptodbg.launch.entry import choose_entry
from ptodbg.launch.inputs import Inputs, canonical_key
from ptodbg.launch.options import LaunchOptions
from ptodbg.launch.runtime import leading_fillings, takes_grid
from ptodbg.launch.sources import read_program, read_source
from ptodbg.program.source import Source
from ptodbg.replay.execution import Execution
from ptodbg.replay.opening import is_trace, open_file


def with_inputs_of(first: Execution, second: Source, launch: LaunchOptions) -> LaunchOptions:
    """By position, not counting the parameters that a compiler has put before the author's."""
    shift = 0
    if takes_grid(first.entry[0]):
        entry = choose_entry(read_program(second, launch, Inputs()), launch.entry)
        shift = leading_fillings(entry[0]) - leading_fillings(first.entry[0])
    positions = {
        canonical_key(key): str(argument.position + shift)
        for argument in first.arguments
        for key in (argument.variable.name, argument.position)
    }

    def moved(given: Mapping[Any, Any]) -> dict[str, Any]:
        return {positions.get(canonical_key(key), key): value for key, value in given.items()}

    bundled = read_bundle(Path(launch.bundle)) if launch.bundle else {}
    args = moved({key: bundled[key] for key in bundled if canonical_key(key) in positions}) | moved(
        launch.args
    )
    return replace(launch, args=args, shapes=moved(launch.shapes), bundle=None, shift=shift)


def open_pair(first: Execution | Path, second: Execution | Path) -> tuple[Execution, Execution]:
    """A run and a trace have their inputs. A program takes those of the other."""
    if _has_inputs(second) and not _has_inputs(first):
        right, left = open_pair(second, first)
        return left, right
    left = _opened(first)
    if isinstance(second, Execution) or is_trace(second):
        return left, _opened(second)
    with left.at_launch():  # The run writes into its inputs' arrays.
        args = deepcopy(left.inputs.used)
    launch = replace(left.options, args=args, bundle=None, headers=None, pass_name=None)
    source = read_source(second)
    return left, Execution(source, with_inputs_of(left, source, launch))


def _has_inputs(run: Execution | Path) -> bool:
    return isinstance(run, Execution) or is_trace(run)


def _opened(run: Execution | Path) -> Execution:
    return run if isinstance(run, Execution) else open_file(run, LaunchOptions()).execution
