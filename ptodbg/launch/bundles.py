"""Several inputs at once, each under its parameter's name or position."""

from __future__ import annotations

import pickle
import zlib
from importlib import import_module
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

from ptodbg.program.findings import UsageError


def read_bundle(path: Path) -> dict[str, Any]:
    from zipfile import BadZipFile

    try:
        if path.is_dir():
            return _folder(path)
        if path.suffix.lower() == ".npz":
            with np.load(path) as archive:
                return dict(archive)
    except (OSError, ValueError, TypeError, EOFError, BadZipFile, zlib.error) as error:
        raise UsageError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if path.suffix.lower() == ".pt" and isinstance(tensors := read_torch(path), dict):
        return tensors
    raise UsageError(f"{path} is not a folder, an .npz, or a .pt of tensors by name")


def _folder(path: Path) -> dict[str, Any]:
    files: dict[str, Path] = {}
    for file in sorted(path.iterdir()):
        if file.suffix.lower() in (".npy", ".bin", ".pt") and files.setdefault(file.stem, file) != file:
            raise UsageError(f"{path} has both {files[file.stem].name} and {file.name}. Keep one.")
    return files


def read_torch(path: Path) -> Any:
    """A tensor, or a dict of them, as NumPy's. `weights_only` keeps the file from running code."""
    try:
        torch = import_module("torch")
        return _from_torch(torch, torch.load(path, map_location="cpu", weights_only=True))
    except ImportError:
        raise UsageError(f"reading {path} needs torch. Install it, or save the data as .npy.") from None
    except (OSError, RuntimeError, EOFError, TypeError, LookupError, pickle.UnpicklingError) as error:
        raise UsageError(f"cannot read {path} as tensors: {str(error).splitlines()[0]}") from None


def _from_torch(torch: Any, value: Any) -> Any:
    if isinstance(value, dict):
        return {str(name): _from_torch(torch, each) for name, each in value.items()}
    if not isinstance(value, torch.Tensor):
        return value
    narrow = getattr(ml_dtypes, str(value.dtype).removeprefix("torch."), None)
    if narrow is None:
        return value.detach().numpy()
    return (
        value.detach()
        .contiguous()
        .view(getattr(torch, f"int{8 * value.element_size()}"))
        .numpy()
        .view(narrow)
    )
