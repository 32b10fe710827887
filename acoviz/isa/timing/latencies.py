"""How long memory takes, for the estimate of stalls. `stats` keeps ACO's figures, which are in `statistics/`.

The figures are for a busy chip, on which each SIMD gets its share of the CU's pipelines. They are rough: the same load
takes a hundred cycles from a cache and thousands from saturated memory.
"""

from __future__ import annotations

from typing import NamedTuple

from acoviz.errors import TargetError
from acoviz.isa.targets import Target


class Latencies(NamedTuple):
    """In cycles, but for the last two numbers."""

    vector: float
    """A vector load or store, from its turn in the memory pipeline until it finishes."""
    vector_per_kib: float
    """How long a SIMD's share of that pipeline takes for each KiB."""
    scalar_miss: float
    """The first scalar load from a cache line."""
    scalar_hit: float
    lds: float
    lds_per_kib: float
    export: float
    slowdown: float | None
    """How many times longer ALU work takes beside other waves. None has it worked out, for each unit and loop."""
    barrier_skew: float
    """How late the last wave reaches a barrier, as a share of the time since the one before. At most `vector`."""
    source: str = ""


_CDNA = Latencies(
    vector=450,
    vector_per_kib=64,
    scalar_miss=600,
    scalar_hit=40,
    lds=50,
    lds_per_kib=16,
    export=16,
    slowdown=None,
    barrier_skew=0.06,
    source="round figures from thread traces of 12 kernels on an MI350",
)
_RDNA = _CDNA._replace(
    vector=375,
    scalar_miss=320,
    scalar_hit=30,
    lds=40,
    source="Chips and Cheese's Infinity Cache latencies for Navi 31, and AMD's sample traces of RDNA 3 and 4",
)
_GCN = _CDNA._replace(vector=320, scalar_miss=200, scalar_hit=30, lds_per_kib=32, source="ACO's guesses")
_UNMEASURED = _CDNA._replace(source="those of an MI350, for want of figures for this chip")

_EARLIER_CDNA = _UNMEASURED._replace(lds_per_kib=32)
"""Its LDS moves 128 bytes a cycle for four SIMDs, which is half of CDNA4's."""

_MODELS = {"CDNA": _EARLIER_CDNA, "GCN": _GCN, "RDNA": _RDNA, "CDNA4": _CDNA, "unmeasured": _UNMEASURED}


def latencies_of(target: Target) -> Latencies:
    if target.has.memory_model not in _MODELS:
        hint = "Add them to acoviz/isa/timing/latencies.py."
        raise TargetError(f"there are no memory latencies for {target!r}", hint=hint)
    return _MODELS[target.has.memory_model]
