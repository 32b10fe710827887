"""What each counter counts, in words for a newcomer."""

from __future__ import annotations

from acoviz.isa.counters import BVH, EXP, KM, LGKM, SAMPLE, VM, VS, Counter
from acoviz.isa.targets import GFX6, GFX7, GFX10, GFX11, GFX12, Generation

_MEANINGS = (
    (VM, GFX6, "vector memory loads and stores in flight"),
    (VM, GFX10, "vector memory loads in flight"),
    (VS, GFX10, "vector memory stores in flight"),
    (LGKM, GFX6, "LDS accesses, scalar loads and messages in flight (scalar loads finish in any order)"),
    (LGKM, GFX12, "LDS accesses in flight"),
    (EXP, GFX6, "exports, stores and GDS accesses that have yet to read their data"),
    (EXP, GFX7, "exports and GDS accesses that have yet to read their data"),
    (EXP, GFX11, "exports that have yet to read their data, and attribute loads from LDS"),
    (SAMPLE, GFX12, "texture samples in flight"),
    (BVH, GFX12, "ray intersections in flight"),
    (KM, GFX12, "scalar loads and messages in flight (scalar loads finish in any order)"),
)
"""Each holds from its generation until a later row's."""


def counter_meaning(counter: Counter, generation: Generation) -> str:
    return [words for each, since, words in _MEANINGS if each is counter and since <= generation][-1]
