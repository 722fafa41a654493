"""Giving a second program the inputs of a first."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ptodbg.launch.bundles import read_bundle
from ptodbg.launch.entry import choose_entry
from ptodbg.launch.inputs import Inputs, canonical_key
from ptodbg.launch.options import LaunchOptions
from ptodbg.launch.runtime import leading_fillings, takes_grid
from ptodbg.launch.sources import read_program
from ptodbg.program.source import Source
from ptodbg.replay.execution import Execution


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
