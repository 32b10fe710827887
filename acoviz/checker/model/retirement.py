"""The note that the queue model leaves on each wait."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from acoviz.dataflow import Evidence
from acoviz.isa.counters import Counter, Counts
from acoviz.queues.ages import Flight
from acoviz.wording import name_lines


@dataclass(slots=True)
class Retirement(Evidence):
    """What one wait did. Calling it gives its sentence."""

    counts: Counts
    finished: Sequence[Flight]
    ordering_left: frozenset[Counter]
    """The counters on which an operation that may need ordering stays in flight."""
    already_repaired: frozenset[Counter]
    """Those on which the repair of a fault has just been assumed. The wait comes too late, and is not needless."""

    def __call__(self) -> str:
        producers = [producer for flight in self.finished for producer in flight.producers]
        return f"It finishes {name_lines(producers)}." if producers else "It finishes nothing that the text shows."
