"""Measures paths of one program in instructions and in cycles, in time that does not grow with their length."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import NamedTuple

from acoviz.clock.assumptions import Assumptions
from acoviz.clock.events import Pause, Transit
from acoviz.clock.resources import resources_of
from acoviz.clock.simulation import Estimate
from acoviz.ir import Instruction, Program
from acoviz.isa.timing.latencies import latencies_of


class Length(NamedTuple):
    instructions: int
    cycles: float


class Ruler:
    """Its wave has the SIMD to itself, since that one gets from a load to its use soonest."""

    def __init__(self, program: Program):
        self._program = program
        alone = latencies_of(program.target)._replace(slowdown=1)
        self._runs = Estimate(program, Assumptions(alone, resources_of(program, 0), trips=2.0)).last_runs()
        self._starts = [0, *accumulate(len(block.instructions) for block in program.blocks)]
        self._times = [0.0, *accumulate(run.end - run.start for run in self._runs)]
        self._block_of = {block.label: index for index, block in enumerate(program.blocks)}
        self._marks: dict[int, list[tuple[int, float]]] = {}
        events = (event for run in self._runs for event in run.events if isinstance(event, Transit))
        self.latencies = {each.instruction.id: each.end - each.start for each in sorted(events, key=itemgetter(0))}
        """By the id of each memory instruction."""

    def along(self, path: Sequence[Instruction]) -> Length:
        """`path` has its start, each branch that is taken, and its end."""
        instructions, cycles = 0, 0.0
        for step, following in pairwise(path):
            landings = [(self._block_of[label], 0) for label in step.targets if label in self._block_of]
            start = self._at(*(landings or [self._program.places[step.id]])[0])
            end = self._at(*self._program.places[following.id])
            instructions += max(end.instructions - start.instructions, 0) + bool(landings)
            cycles += max(end.cycles - start.cycles, 0)
        return Length(instructions, cycles)

    def _at(self, block: int, position: int) -> Length:
        """From the start of the text. Plain instructions share the time between two events evenly."""
        marks = self._marks_of(block)
        index = min(bisect_right(marks, position, key=itemgetter(0)), len(marks) - 1)
        (first, start), (last, end) = marks[index - 1], marks[index]
        within = start + (end - start) * (position - first) / (last - first or 1)
        return Length(self._starts[block] + position, self._times[block] + within)

    def _marks_of(self, block: int) -> list[tuple[int, float]]:
        """Positions, each with the cycles from the block's start until its instruction issues."""
        if block not in self._marks:
            run, marks = self._runs[block], [(0, 0.0)]
            for event in run.events:
                position = self._program.places[event.instruction.id][1]
                marks.append((position, event.start - run.start))
                if isinstance(event, Pause):
                    marks.append((position + 1, event.end - run.start))
            self._marks[block] = [*marks, (len(self._program.blocks[block].instructions), run.end - run.start)]
        return self._marks[block]
