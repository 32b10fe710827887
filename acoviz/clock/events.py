"""What happens to a wave as time passes, whether estimated or recorded."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from acoviz.clock.steps import StallKind
from acoviz.ir import Instruction
from acoviz.isa.counters import Counter


class Transit(NamedTuple):
    """A memory operation, from its issue to its return."""

    end: float
    start: float
    instruction: Instruction
    counter: Counter
    ordinal: int
    """How many instructions the wave had run before it."""

    def __or__(self, other: Transit) -> Transit:
        """Of operations that only finish together, the last to return stands for all."""
        return self if self.end > other.end else other


class Pause(NamedTuple):
    """One execution of a wait, a barrier or a nop."""

    start: float
    end: float
    instruction: Instruction
    kind: StallKind
    ordinal: int
    decider: Transit | None = None
    """Of the operations that a wait finishes, the last to return."""


class Stretch(NamedTuple):
    """A span of one wave's time. Operations that were in flight at its start are included."""

    title: str
    start: float
    end: float
    flights: Sequence[Transit]
    pauses: Sequence[Pause]
    measured: bool
    """A trace does not record returns. A flight then ends with the wait that finished it, which is only a bound."""
    focus: Instruction | None = None
    notes: Sequence[str] = ()
    holdups: Sequence[tuple[float, float]] = ()
    """In a recorded wave: the long spans in which some other instruction could not issue, or had not been fetched."""
