"""Truth values as the chip's own memories hold them: eight to a byte, least significant bit first."""

from __future__ import annotations

import numpy as np

from ptodbg.machine.memory import DEFINED, UNDEFINED, Buffer, Place, ScatteredPlace
from ptodbg.numerics.elements import Array, i1

_ALL_BITS = 0xFF


class BitPlace(ScatteredPlace):
    """Single bits. Its offsets are those of their bytes.

    A shadow above UNDEFINED is the mask of the undefined bits in a byte that is defined in part.
    """

    __slots__ = ("positions",)

    def __init__(
        self, buffer: Buffer, positions: Array, active: Array | None = None, owner: object = None
    ) -> None:
        super().__init__(buffer, i1, np.asarray(positions // 8), active, owner)
        self.positions = positions
        """Counted in bits from the start of the buffer."""

    def _restricted(self, active: Array) -> Place:
        return BitPlace(self.buffer, self.positions, active, self.owner)

    def load(self) -> tuple[Array, Array | None]:
        masks = self._masks()
        values = np.asarray(self._take(self.buffer.data) & masks != 0)
        if self.buffer.shadow is None:
            return values, None
        shadow = self._take(self.buffer.shadow)
        shadow = np.where(_undefined_bits(shadow) & masks, np.minimum(shadow, UNDEFINED), DEFINED)
        return values, shadow.astype(np.uint8) if shadow.any() else None

    def store(self, values: Array, undefined: Array | None) -> None:
        data, shadow = self.buffer.data, self.buffer.shadow
        assert shadow is not None
        self.buffer.latest = None
        touched, written = self._gathered(True)
        data[touched] = data[touched] & ~written | self._gathered(values != 0)[1]
        left = _undefined_bits(shadow[touched]) & ~written
        if undefined is not None:
            left |= self._gathered(undefined)[1]
            self.buffer.lapses += 1
        shadow[touched] = _shadow_of(left)

    def _masks(self) -> Array:
        return np.asarray(1 << self.positions % 8, np.uint8)

    def _gathered(self, truths: Array | bool) -> tuple[Array, Array]:
        """The bytes that it touches, and in each a mask of those of its bits that are true."""
        active = np.ones(self.shape, np.bool_) if self.active is None else self.active
        touched, which = np.unique(self.offsets()[active], return_inverse=True)
        masks = np.zeros(touched.size, np.uint8)
        np.bitwise_or.at(masks, which, np.asarray(self._masks() * truths)[active])
        return touched, masks


def define_in_part(place: Place, undefined: Array) -> None:
    """Just after its bytes were stored. `undefined` has eight bools for each, along the last axis."""
    assert place.buffer.shadow is not None
    place.buffer.shadow[place.offsets()] = _shadow_of(np.packbits(undefined, axis=-1, bitorder="little"))


def defined_in_part(place: Place) -> Array:
    """Along the last axis, the defined bits of the bytes that have undefined ones too."""
    shadow = place.load()[1]
    whole = np.zeros(place.shape, place.element.unsigned.dtype) if shadow is None else shadow
    masks = np.ascontiguousarray(whole).view(np.uint8)
    return np.unpackbits(np.where(masks > UNDEFINED, ~masks, 0), axis=-1, bitorder="little").view(np.bool_)


def _shadow_of(undefined_bits: Array) -> Array:
    # The masks 1 and 2 already mean something else, so they err on the side of undefined.
    masks = np.where((undefined_bits == 1) | (undefined_bits == 2), 3, undefined_bits)
    return np.where(masks == _ALL_BITS, UNDEFINED, masks)


def _undefined_bits(shadow: Array) -> Array:
    return np.where((shadow == DEFINED) | (shadow > UNDEFINED), shadow, np.uint8(_ALL_BITS))
