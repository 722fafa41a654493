"""What a page is made of: chunks, each kept once by its content, in packs that are inflated on demand."""

from __future__ import annotations

import base64
import json
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ptodbg.numerics.elements import Array

_PACK_BYTES = 1 << 19
_CHUNKS_PER_PACK = 1 << 16
_CHUNK_ROWS, _CHUNK_CELLS = 16, 1024
"""A matrix is cut as tiles are, so a tensor, a view of it and the tile that loads it share chunks."""
_TEXT = 0
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


@dataclass
class _Pack:
    number: int
    chunks: list[bytes] = field(default_factory=list)
    size: int = 0


class Store:
    def __init__(self) -> None:
        self._known: dict[bytes, int] = {}
        self._open: dict[int, _Pack] = {}
        """By the size of their elements."""
        self._closed: dict[int, str] = {}
        self.size = 0
        """Of the packs that are closed, as they will be in the page."""

    def keep_json(self, value: Any) -> int:
        return self._keep(_ENCODER.encode(value).encode(), _TEXT)

    def keep_plane(self, plane: Array) -> dict[str, Any]:
        size = plane.itemsize
        matrix = np.ascontiguousarray(plane).view(f"u{size}").reshape(-1, plane.shape[-1])
        rows, cols = matrix.shape
        if size == 1 and matrix.min() == matrix.max():
            return {"count": matrix.size, "all": int(matrix[0, 0])}
        height = min(rows, _CHUNK_ROWS)
        width = min(cols, _CHUNK_CELLS // height)
        if rows % height or cols % width:
            matrix = np.pad(matrix, ((0, -rows % height), (0, -cols % width)))
        data = matrix.reshape(-1, height, matrix.shape[1] // width, width).swapaxes(1, 2).tobytes()
        length = height * width * size
        chunks = [self._keep(data[at : at + length], size) for at in range(0, len(data), length)]
        return {"shape": (rows, cols * size), "chunk": (height, width * size), "chunks": chunks}

    def packs(self) -> list[str]:
        """In base64, in the order of their numbers."""
        for size in list(self._open):
            self._close(size)
        return [self._closed[number] for number in range(len(self._closed))]

    def _keep(self, chunk: bytes, size: int) -> int:
        if (known := self._known.get(chunk)) is not None:
            return known
        if size not in self._open:
            self._open[size] = _Pack(len(self._open) + len(self._closed))
        pack = self._open[size]
        known = self._known[chunk] = pack.number * _CHUNKS_PER_PACK + len(pack.chunks)
        pack.chunks.append(chunk)
        pack.size += len(chunk)
        if pack.size >= _PACK_BYTES or len(pack.chunks) == _CHUNKS_PER_PACK:
            self._close(size)
        return known

    def _close(self, size: int) -> None:
        """An element's size, the count and ends of the chunks, then the elements' first bytes, and so on.

        Exponents are alike where mantissas are noise, so they compress only when they are kept apart.
        """
        pack, step = self._open.pop(size), max(size, 1)
        ends = np.cumsum([len(chunk) for chunk in pack.chunks])
        data = np.frombuffer(b"".join(pack.chunks), np.uint8).reshape(-1, step).T.tobytes()
        header = np.array([step, len(ends), *ends], "<u4").tobytes()
        compressor = zlib.compressobj(strategy=zlib.Z_RLE if size > 1 else zlib.Z_DEFAULT_STRATEGY)
        text = base64.b64encode(compressor.compress(header + data) + compressor.flush()).decode()
        self._closed[pack.number] = text
        self.size += len(text)
