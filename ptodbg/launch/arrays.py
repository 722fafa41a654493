"""Arrays as NumPy and torch keep them, with the element types that NumPy has no name for."""

from __future__ import annotations

import io
import pickle
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

from ptodbg.numerics.elements import Array, Element, bf16, f8e5m2
from ptodbg.program.findings import UsageError

_E5M2_HEADER = b"{'descr': '<f1'"
"""What `np.save` writes for f8E5M2, and `np.load` refuses. The other narrow floats it keeps as opaque."""


def load_npy(load: Callable[[], Any], read_bytes: Callable[[], bytes]) -> Any:
    """What `load` gives, unless the file has the one type that it cannot read."""
    try:
        return load()
    except ValueError:
        if _E5M2_HEADER not in (data := read_bytes())[:32]:
            raise
    return np.load(io.BytesIO(data.replace(b"<f1", b"|u1", 1))).view(f8e5m2.dtype)


def is_opaque(array: Array) -> bool:
    return array.dtype.type is np.void and not array.dtype.names


def can_be_opaque(element: Element) -> bool:
    """Whether `np.save` could have made opaque bytes of it. Integers can carry the bits of anything."""
    is_narrow_float = element.is_float and (element.size == 1 or element is bf16)
    return not element.is_packed and (element.is_integer or (is_narrow_float and element is not f8e5m2))


def holds_bits(array: Array, element: Element) -> bool:
    """Whether these integers stand in for a float that NumPy lacks, as `.view(np.uint16)` does for bf16.

    Small ones are numbers: the type has each exactly, and as bits they would all be next to zero.
    """
    is_lacking = element.is_float and element.dtype.type.__module__ != "numpy"
    if not (is_lacking and array.dtype.kind in "iu" and array.itemsize == element.size):
        return False
    exact_up_to = 2 << ml_dtypes.finfo(element.dtype).nmant
    return int(array.max(initial=0)) > exact_up_to or int(array.min(initial=0)) < -exact_up_to


def viewed_as(array: Array, element: Element) -> Array:
    return array.astype(array.dtype.newbyteorder("="), copy=False).view(element.dtype)


def read_torch(path: Path) -> Any:
    """A tensor, or a dict of them, as NumPy's. `weights_only` keeps the file from running code."""
    try:
        return from_torch(import_module("torch").load(path, map_location="cpu", weights_only=True))
    except ImportError:
        raise UsageError(f"reading {path} needs torch. Install it, or save the data as .npy.") from None
    except (OSError, RuntimeError, EOFError, TypeError, LookupError, pickle.UnpicklingError) as error:
        raise UsageError(f"cannot read {path} as tensors: {str(error).splitlines()[0]}") from None


def from_torch(value: Any) -> Any:
    """A tensor on any device, of any type, as NumPy's. Whoever has one has imported torch already."""
    if isinstance(value, dict):
        return {str(name): from_torch(each) for name, each in value.items()}
    if not ((torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor)):
        return value
    tensor, narrow = value.detach().cpu(), getattr(ml_dtypes, str(value.dtype).removeprefix("torch."), None)
    if narrow is None:
        return tensor.numpy()
    return tensor.contiguous().view(getattr(torch, f"int{8 * tensor.element_size()}")).numpy().view(narrow)
