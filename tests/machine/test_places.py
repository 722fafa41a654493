"""Places remember their windows, and that they are defined. A plain model of bytes remembers nothing."""

import numpy as np
import pytest

from ptodbg.machine.memory import Buffer, Place, ScatteredPlace
from ptodbg.numerics.elements import bf16, f32, u8
from ptodbg.program.types import Space

SIZE = 256


def some_place(random, buffer):
    """With the offset of each of its bytes, worked out apart from it."""
    element = [u8, bf16, f32][random.integers(3)]
    rows, cols, gap, start = map(int, random.integers((1, 1, 0, 0), (5, 5, 3, 64)))
    down, across = [(cols + gap, 1), (1, rows + gap)][random.integers(2)]
    offsets = start + (np.arange(rows)[:, None] * down + np.arange(cols) * across) * element.size
    strided = Place(buffer, element, start, (rows, cols), (down * element.size, across * element.size))
    place = strided if random.integers(3) else ScatteredPlace(buffer, element, offsets)
    return place, offsets[..., None] + np.arange(element.size)


@pytest.mark.parametrize("seed", range(10))
def test_overlapping_places_agree_with_a_model_of_bytes(seed):
    random, buffer = np.random.default_rng(seed), Buffer.unwritten("b", Space.UB, SIZE)
    places = [some_place(random, buffer) for _ in range(6)]
    data, defined = buffer.data.copy(), np.zeros(SIZE, bool)
    page, model = buffer.save(0), (data.copy(), defined.copy())
    for _ in range(300):
        place, where = places[random.integers(len(places))]
        action = random.choice(["load", "store", "spoil", "swap"], p=[0.5, 0.35, 0.1, 0.05])
        if action == "swap":
            page = buffer.swap(0, page)
            model, (data, defined) = (data, defined), model
        elif action == "load":
            values, shadow = place.load()
            assert values.tobytes() == data[where].tobytes()
            undefined = np.zeros(place.shape, bool) if shadow is None else shadow != 0
            np.testing.assert_array_equal(undefined, ~defined[where].all(axis=-1))
        else:
            bits = random.integers(256, size=where.shape, dtype=np.uint8)
            undefined = random.random(place.shape) < 0.3 if action == "spoil" else None
            place.store(bits.view(place.element.dtype)[..., 0], undefined)
            data[where], defined[where] = bits, True if undefined is None else ~undefined[..., None]
