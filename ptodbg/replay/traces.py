"""A `.ptotrace`: all that it takes to stand at the same step of the same run on another machine.

It is a zip of JSON, text and `.npy`. Nothing in it is pickled, and nothing in it is ever executed.
"""

from __future__ import annotations

import json
import zipfile
import zlib
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from ptodbg.launch import supplied
from ptodbg.launch.folders import Build
from ptodbg.launch.options import LaunchOptions, shape_text
from ptodbg.launch.sources import is_cpp
from ptodbg.numerics.elements import BY_DTYPE, BY_NAME, Array
from ptodbg.program.findings import UsageError
from ptodbg.program.source import Source
from ptodbg.replay.breakpoints import Breakpoint, Habits, Watchpoint
from ptodbg.replay.execution import Execution
from ptodbg.replay.fingerprints import check_replay, fingerprints
from ptodbg.replay.old_cpp_traces import SavedEdit, migrate
from ptodbg.replay.saving import replacing
from ptodbg.replay.stepper import Stepper

FORMAT = 2
CPP_STEPS = 2
"""Raise it when a change to the C++ reader or its library renumbers the steps of a program."""
SUFFIX = ".ptotrace"
MAX_UNPACKED_BYTES = 8 << 30
_MANIFEST = "trace.json"


def save_trace(stepper: Stepper, path: Path) -> None:
    if path.suffix.lower() != SUFFIX:
        raise UsageError(f"cannot save a trace to {path}: the name must end in {SUFFIX}")
    execution, launch = stepper.execution, stepper.execution.options
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with execution.at_launch():  # The run writes into its inputs' arrays.
            inputs = {key: _put_input(archive, value) for key, value in execution.inputs.used.items()}
        with execution.viewing(None):  # As it will be opened.
            results = fingerprints(execution)
        options = {
            f.name: getattr(launch, f.name)
            for f in fields(launch)
            if f.name not in ("args", "shapes", "bundle")
        }
        headers = [] if isinstance(execution.source, Build) else execution.program.headers
        options |= {
            "includes": [],
            "headers": {header.name: header.text for header in headers},
        }
        manifest = {
            "format": FORMAT,
            **({"cpp_steps": CPP_STEPS} if is_cpp(execution.source) else {}),
            **_folder_json(execution.source),
            "name": Path(execution.source.name).name,
            "launch": options
            | {"shapes": {str(key): shape_text(shape) for key, shape in launch.shapes.items()}},
            "inputs": inputs,
            "edits": [
                {"position": e.position, "core": e.core, "target": e.target, "value": _put(archive, e.stored)}
                for e in stepper.execution.edits
            ],
            "points": [_point_json(point) for point in stepper.points.values()],
            "position": execution.position,
            **results,
        }
        archive.writestr("program.txt", execution.source.text)
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=1, default=dict))


def _folder_json(source: Source) -> dict[str, Any]:
    if not isinstance(source, Build):
        return {}
    return {
        "folder": {
            "files": {path: file.text for path, file in source.files.items()},
            "headers": source.headers,
        }
    }


def _point_json(point: Breakpoint | Watchpoint) -> dict[str, Any]:
    habits = {"habits": asdict(point.habits)}
    if isinstance(point, Watchpoint):
        return {"watch": point.expression.text} | habits
    return {
        "where": point.where,
        "when": point.condition and point.condition.text,
        "core": point.core,
    } | habits


def load_trace(path: Path) -> Stepper:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise UsageError(f"{path} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB, ptodbg's limit")
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] > FORMAT:
                raise UsageError(f"{path} has trace format {manifest['format']}, which needs a newer ptodbg")
            return _replay(archive, manifest)
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except (
        *(zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, MemoryError, OverflowError),
        *(LookupError, ValueError, TypeError, AttributeError),
    ) as error:
        raise UsageError(f"{path} is damaged, or is no trace: {error}") from None


def _replay(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> Stepper:
    inputs = {key: _take_input(archive, entry) for key, entry in manifest["inputs"].items()}
    # With headers of its own and no bundle, it cannot make us read any other file.
    options = manifest["launch"] | {"headers": dict(manifest["launch"]["headers"])}
    options.setdefault("first_release", True)
    options.setdefault("follows_build", False)
    source = Source(str(manifest["name"]), archive.read("program.txt").decode())
    if folder := manifest.get("folder"):
        files = {path: Source(path, text) for path, text in folder["files"].items()}
        source = Build(source.name, source.text, files=files, headers=dict(folder["headers"]))
    stepper = Stepper(execution := Execution(source, LaunchOptions(inputs, bundle=None, **options)))
    edits = [
        SavedEdit(e["position"], e["core"], e["target"], _take(archive, e["value"]))
        for e in manifest["edits"]
    ]
    position, results = manifest["position"], manifest["results"]
    for point in manifest["points"]:
        habits = Habits(**point.pop("habits", {}))
        (stepper.watch(point["watch"]) if "watch" in point else stepper.break_at(**point)).habits = habits
    if is_cpp(source) and manifest.get("cpp_steps") != CPP_STEPS:
        results = migrate(stepper, edits, position, results)
        position = execution.position
    else:
        for edit in edits:
            edit.make(stepper, edit.position)
        stepper.goto(position)

    check_replay(execution, position, results, manifest.get("sketches", {}))
    return stepper


def _put_input(archive: zipfile.ZipFile, value: supplied.Supplied) -> dict[str, Any]:
    if isinstance(value, str):
        return {"pattern": value}
    if isinstance(value, supplied.Raw):
        return {"bytes": _put(archive, value.data)}
    return (
        {"literal": _put(archive, value.numbers)}
        if isinstance(value, supplied.Literal)
        else {"array": _put(archive, value)}
    )


def _take_input(archive: zipfile.ZipFile, entry: dict[str, Any]) -> supplied.Supplied:
    ((kind, value),) = entry.items()
    if kind == "pattern":
        return supplied.PATTERNS[supplied.PATTERNS.index(value)]  # Any other string would name a file.
    array = _take(archive, value)
    return (
        supplied.Raw(array.view(np.uint8).ravel())
        if kind == "bytes"
        else supplied.Literal(array)
        if kind == "literal"
        else array
    )


def _put(archive: zipfile.ZipFile, array: Array) -> dict[str, str]:
    """`.npy` has no name for bf16 or the 8-bit floats, so those go as their bits."""
    entry = {"file": f"arrays/{len(archive.namelist())}.npy"}
    if array.dtype in BY_DTYPE and array.dtype.type.__module__ != "numpy":
        entry["element"] = BY_DTYPE[array.dtype].name
        array = array.view(BY_DTYPE[array.dtype].unsigned.dtype)
    with archive.open(entry["file"], "w", force_zip64=True) as file:
        np.save(file, array, allow_pickle=False)
    return entry


def _take(archive: zipfile.ZipFile, entry: dict[str, str]) -> Array:
    with archive.open(entry["file"]) as file:
        array: Array = np.lib.format.read_array(file, allow_pickle=False)
    return array.view(BY_NAME[entry["element"]].dtype) if "element" in entry else array
