"""How soon a missing wait shows on hardware: an estimate from the distance between a load and its use."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from acoviz.ir import Instruction, Program
from acoviz.wording import plural

Failing = Literal["at once", "at times", "under memory pressure"]

_LDS_SPAN, _SCALAR_SPAN, _MEMORY_SPAN = 25, 50, 150
"""The instructions that a wave issues during a usual access: 100, 200 and 600 cycles, at 4 for each."""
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
    """The same as a share of the time that such a load usually takes. The less, the sooner it fails."""

    @property
    def fails(self) -> Failing:
        if self.slack < _AT_ONCE_BELOW:
            return "at once"
        return "at times" if self.slack < _PRESSURE_FROM else "under memory pressure"

    def __str__(self) -> str:
        return f"{plural(self.distance, 'instruction')} after the load, so it {_FAILS[self.fails]} (an estimate)"


class Ruler:
    """Measures paths of one program, in time that does not grow with their length."""

    def __init__(self, program: Program):
        self._program = program
        self._starts = [0, *accumulate(len(block.instructions) for block in program.blocks)]
        self._start_of = {block.label: start for block, start in zip(program.blocks, self._starts, strict=False)}

    def _position(self, instruction: Instruction) -> int:
        block, position = self._program.places[instruction.id]
        return self._starts[block] + position

    def exposure(self, path: Sequence[Instruction]) -> Exposure | None:
        """`path` leads from a load to the use of what it brings."""
        if len(path) < 2 or any(step.id not in self._program.places for step in path):
            return None
        load, distance = path[0], 0
        for step, following in pairwise(path):
            landings = (self._start_of[label] for label in step.targets if label in self._start_of)
            goes_on = next(landings, self._position(step) + 1)
            distance += max(self._position(following) - goes_on, 0) + 1
        span = _LDS_SPAN if load.opcode.is_ds else _SCALAR_SPAN if load.opcode.is_smem else _MEMORY_SPAN
        return Exposure(distance, distance / span)
