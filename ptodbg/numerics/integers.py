"""Sizes in whole units, and the fields of a word."""

from __future__ import annotations


def ceil_div(number: int, unit: int) -> int:
    return -(-number // unit)


def round_up(number: int, unit: int) -> int:
    return ceil_div(number, unit) * unit


def bits(word: int, lowest: int, width: int) -> int:
    return word >> lowest & (1 << width) - 1
