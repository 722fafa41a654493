"""Fences, which order one core's accesses to memory by their class."""

from __future__ import annotations

from typing import Literal, TypeAlias

MemoryBarrier: TypeAlias = Literal[
    "VV_ALL", "VST_VLD", "VLD_VST", "VST_VST",
    "VS_ALL", "VST_LD", "VLD_ST", "VST_ST",
    "SV_ALL", "ST_VLD", "LD_VST", "ST_VST",
    "SS_ALL", "ST_LD", "LD_ST", "ST_ST",
]  # fmt: skip
"""EARLIER_LATER. VLD and VST are vector loads and stores, LD and ST scalar ones; V and S stand for both."""
