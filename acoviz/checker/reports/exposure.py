"""How soon a missing wait shows on hardware: an estimate from the cycles between a load and its use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from acoviz.ir import Instruction
from acoviz.wording import plural

if TYPE_CHECKING:
    from acoviz.clock.ruler import Ruler

Failing = Literal["at once", "at times", "under memory pressure"]

_AT_ONCE_BELOW, _PRESSURE_FROM = 0.5, 2.0
"""In usual accesses."""
_FAILS: dict[Failing, str] = {
    "at once": "is likely to fail at once",
    "at times": "may fail in some runs and not in others",
    "under memory pressure": "fails only under memory pressure",
}


class Exposure(NamedTuple):
    distance: int
    """How many instructions after the load the use comes, on the finding's path. The next one is 1."""
    slack: float
    """Their cycles as a share of the time that such a load usually takes. The less, the sooner it fails."""
    cycles: int

    @property
    def fails(self) -> Failing:
        if self.slack < _AT_ONCE_BELOW:
            return "at once"
        return "at times" if self.slack < _PRESSURE_FROM else "under memory pressure"

    def __str__(self) -> str:
        gap = f"{plural(self.distance, 'instruction')} and ~{plural(self.cycles, 'cycle')}"
        return f"{gap} after the load, so it {_FAILS[self.fails]} (an estimate)"


def exposure_on(path: Sequence[Instruction], ruler: Ruler) -> Exposure | None:
    """`path` leads from a load to the use of what it brings."""
    if len(path) < 2 or not (latency := ruler.latencies.get(path[0].id)):
        return None
    distance, cycles = ruler.along(path)
    return Exposure(distance, cycles / latency, round(cycles))
