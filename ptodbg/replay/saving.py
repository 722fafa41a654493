"""Writing values to files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from ptodbg.program.findings import UsageError
from ptodbg.replay.contents import Contents


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the path's place only once it is whole."""
    from tempfile import TemporaryDirectory

    try:
        with TemporaryDirectory(dir=path.parent, prefix=".ptodbg-") as folder:
            with open(Path(folder, "partial"), "wb") as file:
                yield file
            os.replace(file.name, path)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def check_destination(path: Path, inputs: list[object]) -> None:
    if path.suffix.lower() not in (".npy", ".bin"):
        raise UsageError(f"cannot save to {path}: the name must end in .npy or .bin")
    if not path.parent.is_dir():
        raise UsageError(f"cannot save to {path}: there is no folder {path.parent}")
    files = [
        Path(given) for given in inputs if isinstance(given, str | os.PathLike) and os.path.isfile(given)
    ]
    if path.exists() and any(path.samefile(file) for file in files):
        raise UsageError(f"cannot save to {path}: it is an input, and inputs are never written to")


def save_contents(contents: Contents, path: Path) -> None:
    """A tile's valid region, or all of anything else: dense and row-major."""
    array = contents.valid_part().stored
    with replacing(path) as file:
        if path.suffix.lower() == ".npy":
            np.save(file, array)
        else:
            file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
