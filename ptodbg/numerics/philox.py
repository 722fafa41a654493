"""Philox-4x32, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ptodbg.numerics.elements import Array

_MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
_KEY_STEPS = 0x9E3779B9, 0xBB67AE85
_WORD = 0xFFFFFFFF


def philox(key: tuple[int, int], counter: Sequence[int], advances: Array, rounds: int) -> Array:
    """Four words, along a new last axis, for each of `counter + advances`. A counter's low word is first."""
    words: list[Array] = []
    carry: Array = advances.astype(np.uint64)
    for word in counter:
        total = carry + word
        words.append(total & _WORD)
        carry = total >> 32
    for number in range(rounds):
        key0, key1 = ((word + number * step) & _WORD for word, step in zip(key, _KEY_STEPS, strict=True))
        low, high = words[0] * _MULTIPLIERS[0], words[2] * _MULTIPLIERS[1]
        words = [high >> 32 ^ words[1] ^ key0, high & _WORD, low >> 32 ^ words[3] ^ key1, low & _WORD]
    return np.stack(words, axis=-1).astype(np.uint32)
