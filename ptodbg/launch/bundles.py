"""Several inputs at once, each under its parameter's name or position."""

from __future__ import annotations

import zlib
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ptodbg.launch.arrays import load_npy, read_torch
from ptodbg.program.findings import UsageError


def read_bundle(path: Path) -> dict[str, Any]:
    from zipfile import BadZipFile

    try:
        if path.is_dir():
            return _folder(path)
        if path.suffix.lower() == ".npz":
            with np.load(path) as archive:
                return {
                    name: load_npy(partial(archive.get, name), partial(archive.zip.read, f"{name}.npy"))
                    for name in archive
                }
    except (OSError, ValueError, TypeError, EOFError, BadZipFile, zlib.error) as error:
        raise UsageError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if path.suffix.lower() == ".pt" and isinstance(tensors := read_torch(path), dict):
        return tensors
    raise UsageError(f"{path} is not a folder, an .npz, or a .pt of tensors by name")


def _folder(path: Path) -> dict[str, Any]:
    files: dict[str, Path] = {}
    for file in sorted(path.iterdir()):
        if (
            file.suffix.lower() in (".npy", ".bin", ".pt", ".json")
            and files.setdefault(file.stem, file) != file
        ):
            raise UsageError(f"{path} has both {files[file.stem].name} and {file.name}. Keep one.")
    return files
