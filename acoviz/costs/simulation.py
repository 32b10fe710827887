"""Estimates time from the code alone, by taking one wave through the graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from acoviz.costs.events import Flight, Pause
from acoviz.costs.frequencies import Frequencies, Loop, Part
from acoviz.costs.steps import Access, Costing, Kind, Pipe, Step
from acoviz.ir import Instruction, Measurement, Program
from acoviz.isa.counters import Counter, Counts, counter_limits
from acoviz.isa.queues import Queue
from acoviz.isa.timing.latencies import Latencies, latencies_of
from acoviz.queues.finishing import Finishing
from acoviz.queues.traffic import Traffic

_MOST_WAYS = 3
"""At a join, the likeliest few ways to it are followed on, each with what it has in flight."""
_TRIPS_RUN = 3, 2, 2
"""By a loop's height. The last trip that is run stands for all the rest. Loops around these are run once."""
_end = attrgetter("end")


class Assumptions(NamedTuple):
    latencies: Latencies
    trips: float
    hits: Mapping[int, Measurement] | None = None
    """By instruction id. They give the trips of each loop and the way of each branch."""
    delays: Mapping[int, float] = {}
    """Cycles to add to the latency of some instructions, by id."""


class Visit(NamedTuple):
    """One run through a block."""

    block: int
    start: float
    end: float
    events: Sequence[Flight | Pause]


@dataclass(slots=True)
class Wave:
    """A wave that came by one way."""

    chance: float = 1
    now: float = 0
    ordinal: int = 0
    last_barrier: float = 0
    in_flight: dict[Counter, tuple[Flight, ...]] = field(default_factory=dict)
    busy_until: dict[Pipe | Queue, float] = field(default_factory=dict)
    last_visit: int = -1
    """Its number among all visits."""

    def branch(self, chance: float) -> Wave:
        own = dict(self.in_flight), dict(self.busy_until)
        return Wave(self.chance * chance, self.now, self.ordinal, self.last_barrier, *own, self.last_visit)


class Estimate:
    def __init__(self, program: Program, assumptions: Assumptions):
        self.program, self.assumptions = program, assumptions
        self.finishing = Finishing(program, Traffic(program))
        self.frequencies = Frequencies(program, assumptions.trips, assumptions.hits)
        costing = Costing(program, self.finishing, assumptions.latencies, assumptions.delays)
        innermost = self.frequencies.innermost
        self.steps = {block: list(costing.steps(block, innermost.get(block))) for block in program.flow.order}
        self.pauses: dict[int, list[tuple[float, Pause]]] = defaultdict(list)
        """By instruction id: each time that it was run, with the share of its executions which that stands for."""
        self.block_cycles = [0.0] * len(program.blocks)
        """For one execution."""
        self._visits: list[Visit] = []
        self._before: list[int] = []
        """For each visit, the one that its wave made before."""
        self._limits = counter_limits(program.generation)
        self._leaving: dict[int, list[Wave]] = {}
        self._cached: set[tuple[int, ...]] = set()
        self._run(self.frequencies.outline, 1, None)

    @property
    def cycles(self) -> float:
        """Of a whole wave."""
        return sum(runs * cycles for runs, cycles in zip(self.frequencies.runs, self.block_cycles, strict=True))

    def cycles_of(self, instruction: Instruction) -> float:
        """For one execution of a wait, a barrier or a nop."""
        return sum(share * (pause.end - pause.start) for share, pause in self.pauses[instruction.id])

    def typical(self, instruction: Instruction) -> Pause:
        """The execution that accounts for most of its time."""
        return max(reversed(self.pauses[instruction.id]), key=lambda each: each[0] * (each[1].end - each[1].start))[1]

    def ways_to(self, block: int) -> Iterator[list[Visit]]:
        """The ways from the start of the wave to the end of the block's last run, the likeliest first."""
        for wave in self._leaving[block]:
            way, index = [], wave.last_visit
            while index >= 0:
                way.append(self._visits[index])
                index = self._before[index]
            yield way[::-1]

    def _run(self, parts: Sequence[Part], share: float, repeating: Loop | None) -> None:
        for part in parts:
            if isinstance(part, int):
                waves = self._arriving(part, by_back_edge=repeating is not None and part == repeating.header)
                for wave in waves:
                    self._visit(part, wave, share * wave.chance)
                self._leaving[part] = waves
                continue
            height = part.height
            trips = min(_TRIPS_RUN[height] if height < len(_TRIPS_RUN) else 1, round(part.trips))
            for trip in range(trips):
                stands_for = part.trips - trip if trip == trips - 1 else 1
                self._run(part.body, share * stands_for / part.trips, part if trip else None)

    def _arriving(self, block: int, *, by_back_edge: bool) -> list[Wave]:
        """The likeliest first. Ways count as one if each counter is as high, and for the same last operation."""
        runs, chances, back_edges = self.frequencies.runs, self.frequencies.chances, self.program.flow.back_edges
        waves = [
            wave.branch((runs[pred] or 1e-9) * chances[pred, block])
            for pred in self.program.blocks[block].linear_preds
            if ((pred, block) in back_edges) == by_back_edge
            for wave in self._leaving.get(pred, ())
        ]
        if len(waves) > 1:
            alike: dict[frozenset[tuple[int, int]], Wave] = {}
            for wave in sorted(waves, key=_precedence, reverse=True):
                key = frozenset((len(queue), queue[-1].instruction.id) for queue in wave.in_flight.values() if queue)
                if alike.setdefault(key, wave) is not wave:
                    alike[key].chance += wave.chance
            waves = sorted(alike.values(), key=_precedence, reverse=True)[:_MOST_WAYS]
            waves = [wave for wave in waves if wave.chance * 100 >= waves[0].chance]
        total = sum(wave.chance for wave in waves)
        for wave in waves:
            wave.chance /= total
        return waves or [Wave()]

    def _visit(self, block: int, wave: Wave, share: float) -> None:
        start, first = wave.now, wave.ordinal
        events: list[Flight | Pause] = []
        for step in self.steps[block]:
            wave.now += step.work
            wave.ordinal = first + step.position
            if (instruction := step.instruction) is None:
                break
            if step.kind:
                pause = self._pause(wave, step, step.kind, instruction)
                self.pauses[instruction.id].append((share, pause))
                events.append(pause)
                wave.now = pause.end
                continue
            if step.matrix_cycles:
                wave.now = max(wave.now, wave.busy_until.get(Pipe.MATRIX, 0))
                wave.busy_until[Pipe.MATRIX] = wave.now + step.matrix_cycles
            events += [self._issue(wave, instruction, access) for access in step.accesses]
            wave.now += step.cycles
        self.block_cycles[block] += share * (wave.now - start)
        self._before.append(wave.last_visit)
        wave.last_visit = len(self._visits)
        self._visits.append(Visit(block, start, wave.now, events))

    def _pause(self, wave: Wave, step: Step, kind: Kind, instruction: Instruction) -> Pause:
        end, decider = wave.now + step.cycles, None
        if kind is Kind.WAIT:
            decider = _finish(wave, self.finishing.counts[instruction.id])
            end = max(end, decider.end) if decider else end
        elif kind is Kind.BARRIER:
            if self.program.workgroup_size > self.program.wave_size:
                figures = self.assumptions.latencies
                end += min(figures.barrier_skew * (wave.now - wave.last_barrier), figures.vector)
            wave.last_barrier = end
        return Pause(wave.now, end, instruction, kind, wave.ordinal, decider)

    def _issue(self, wave: Wave, instruction: Instruction, access: Access) -> Flight:
        counter, busy_until = access.counter, wave.busy_until
        limit = self._limits.get(counter, 1)
        if len(wave.in_flight.get(counter, ())) >= limit and (oldest := _finish(wave, {counter: limit - 1})):
            wave.now = max(wave.now, oldest.end)  # a full counter holds the wave up until there is room
        end, latency = wave.now, access.latency
        if access.pipe:
            end = busy_until[access.pipe] = max(end, busy_until.get(access.pipe, 0)) + access.service
        if access.cache_line in self._cached:
            latency += self.assumptions.latencies.scalar_hit - self.assumptions.latencies.scalar_miss
        elif access.cache_line:
            self._cached.add(access.cache_line)
        end += latency
        if access.queue.in_order:
            end = busy_until[access.queue] = max(end, busy_until.get(access.queue, 0))
        flight = Flight(end, wave.now, instruction, counter, wave.ordinal)
        wave.in_flight[counter] = (*wave.in_flight.get(counter, ()), flight)
        return flight


def _precedence(wave: Wave) -> tuple[float, int]:
    """Of two ways that are equally likely, the one that skips less. A loop skips its prefetch only at the end."""
    return wave.chance, wave.ordinal


def _finish(wave: Wave, counts: Counts) -> Flight | None:
    """Lets each counter fall to its count, and gives the last operation that had to return for that."""
    last = None
    for counter, count in counts.items():
        flights = wave.in_flight.get(counter, ())
        if (finished := len(flights) - count) > 0:
            by_return = sorted(flights, key=_end)
            wave.in_flight[counter] = tuple(by_return[finished:])
            if last is None or by_return[finished - 1].end > last.end:
                last = by_return[finished - 1]
    return last


def default_estimate(program: Program) -> Estimate:
    return Estimate(program, Assumptions(latencies_of(program.target), 8))
