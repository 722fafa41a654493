"""Writing values to files."""

from __future__ import annotations

import os
import shutil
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
        real = Path(os.path.realpath(path))  # A link goes on pointing at it.
        if real.exists() and not real.is_file():  # A pipe or a device has nothing to lose, and must stay.
            with open(real, "wb") as file:
                yield file
            return
        if real.exists() and not os.access(real, os.W_OK):  # Renaming over it would not ask.
            raise UsageError(f"cannot write {path}: it is read-only")
        with TemporaryDirectory(dir=real.parent, prefix=".ptodbg-") as folder:
            with open(Path(folder, "partial"), "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())  # Some file systems say only now that they are full.
            if real.exists():
                shutil.copymode(real, file.name)
            os.replace(file.name, real)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror or error}") from None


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
    array = np.asarray(contents.valid_part().stored, order="C")
    with replacing(path) as file:
        # Not by np.save, which passes over a failure to write its last bytes.
        if path.suffix.lower() == ".npy":
            np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.write(array.reshape(-1).view(np.uint8).data)
