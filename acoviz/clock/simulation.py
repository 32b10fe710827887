"""Estimates time from the code alone, by taking one wave through the graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from acoviz.clock.assumptions import Assumptions
from acoviz.clock.crowding import ALONE, Crowd, Factors, Spent
from acoviz.clock.events import Pause, Transit
from acoviz.clock.frequencies import Frequencies, Loop, Part
from acoviz.clock.steps import Costing, StallKind, Stop, Transfer, Unit
from acoviz.ir import Instruction, Program
from acoviz.isa.counters import counter_limits
from acoviz.isa.queues import Queue
from acoviz.queues.ages import AgedOperations
from acoviz.queues.finishing import Finishing
from acoviz.queues.traffic import Traffic

_MOST_WAYS = 3
"""At a join, the likeliest few ways to it are followed on, each with what it has in flight."""
_TRIPS_RUN = 3, 2, 2
"""By a loop's height. The last trip that is run stands for all the rest. Loops around these are run once."""
_MOST_ROUNDS = 8
"""Of the search for how much the waves slow each other down."""


class BlockRun(NamedTuple):
    """One run through a block."""

    block: int
    start: float
    end: float
    events: Sequence[Transit | Pause]


@dataclass(slots=True)
class Wave:
    """A wave that came by one way."""

    in_flight: AgedOperations[Transit]
    chance: float = 1
    now: float = 0
    ordinal: int = 0
    last_barrier: float = 0
    busy_until: dict[Unit | Queue, float] = field(default_factory=dict)
    last_visit: int = -1
    """Its number among all visits."""

    def branch(self, chance: float) -> Wave:
        times = self.now, self.ordinal, self.last_barrier, dict(self.busy_until)
        return Wave(self.in_flight.copy(), self.chance * chance, *times, self.last_visit)


class Estimate:
    def __init__(self, program: Program, assumptions: Assumptions):
        self.program, self.assumptions = program, assumptions
        self.finishing = Finishing(program, Traffic(program))
        self.frequencies = Frequencies(program, assumptions.typical, assumptions.trips, assumptions.hits)
        costing = Costing(program, self.finishing, assumptions.latencies, assumptions.conflicts)
        innermost = self.frequencies.innermost
        self.steps = {block: list(costing.steps(block, innermost.get(block))) for block in program.flow.order}
        self._limits = counter_limits(program.generation)
        self._factors = [ALONE] * len(program.blocks)
        if (slowdown := assumptions.latencies.slowdown) is None:
            self._run_in_a_crowd()
        else:
            fixed = {**ALONE, **dict.fromkeys((Unit.VECTOR, Unit.MATRIX, Unit.SCALAR), slowdown)}
            self._factors = [fixed] * len(program.blocks)
            self._run_all()

    def _run_all(self) -> None:
        self.pauses: dict[int, list[tuple[float, Pause]]] = defaultdict(list)
        """By instruction id: each time that it was run, with the share of its executions which that stands for."""
        self.block_cycles = [0.0] * len(self.program.blocks)
        """For one execution."""
        self._block_idle = [0.0] * len(self.program.blocks)
        self._visits: list[BlockRun] = []
        self._before: list[int] = []
        """For each visit, the one that its wave made before."""
        self._leaving: dict[int, list[Wave]] = {}
        self._cached: set[tuple[int, ...]] = set()
        self._run(self.frequencies.outline, 1, None)

    def _run_in_a_crowd(self) -> None:
        resources, runs = self.assumptions.resources, self.frequencies.runs
        crowds = []
        for blocks in self.frequencies.phases():
            meets = any(step.kind is StallKind.BARRIER for block in blocks for step in self.steps[block])
            in_step = min(resources.capacity.workgroup_share, resources.waves) if meets else 1
            crowds.append((blocks, Crowd(self.demands(blocks), resources.waves, in_step)))
        self._run_all()
        for _ in range(_MOST_ROUNDS):
            has_changed = False
            for blocks, crowd in crowds:
                spent = (
                    sum(runs[each] * times[each] for each in blocks) for times in (self.block_cycles, self._block_idle)
                )
                has_changed |= crowd.adjust(Spent(*spent))
                for block in blocks:
                    self._factors[block] = crowd.factors
            if not has_changed:
                return
            self._run_all()

    def demands(self, blocks: Iterable[int]) -> dict[Unit, float]:
        """The cycles for which one wave keeps each unit busy in some blocks, over all their runs."""
        found = dict.fromkeys(Unit, 0.0)
        for block in blocks:
            runs = self.frequencies.runs[block]
            for step in self.steps[block]:
                found[Unit.VECTOR] += runs * (step.issuing[0] + (step.cycles if step.matrix_cycles else 0))
                found[Unit.SCALAR] += runs * step.issuing[1]
                found[Unit.MATRIX] += runs * step.matrix_cycles
                for access in step.accesses:
                    if access.pipe:
                        found[access.pipe] += runs * access.service
        return found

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

    def last_runs(self) -> list[BlockRun]:
        """Of each block, by the likeliest way to it."""
        return [self._visits[self._leaving[block][0].last_visit] for block in range(len(self.program.blocks))]

    def ways_to(self, block: int) -> Iterator[list[BlockRun]]:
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
                key = frozenset((len(each), each[0].instruction.id) for each in wave.in_flight.queues.values() if each)
                if alike.setdefault(key, wave) is not wave:
                    alike[key].chance += wave.chance
            waves = sorted(alike.values(), key=_precedence, reverse=True)[:_MOST_WAYS]
            waves = [wave for wave in waves if wave.chance * 100 >= waves[0].chance]
        total = sum(wave.chance for wave in waves)
        for wave in waves:
            wave.chance /= total
        return waves or [Wave(AgedOperations(self.program.generation))]

    def _visit(self, block: int, wave: Wave, share: float) -> None:
        start, first, factors = wave.now, wave.ordinal, self._factors[block]
        by_vector, by_scalar, by_matrix = factors[Unit.VECTOR], factors[Unit.SCALAR], factors[Unit.MATRIX]
        events: list[Transit | Pause] = []
        for step in self.steps[block]:
            if step.work:  # other waves take their turns while this one waits for its results
                vector, scalar, other = step.issuing
                wave.now += max(step.work, vector * by_vector + scalar * by_scalar + other)
            wave.ordinal = first + step.position
            if (instruction := step.instruction) is None:
                break
            if step.kind:
                pause = self._pause(wave, step, step.kind, instruction)
                self.pauses[instruction.id].append((share, pause))
                events.append(pause)
                if step.kind is StallKind.BARRIER or (pause.decider and not pause.decider.instruction.opcode.is_ds):
                    self._block_idle[block] += share * (pause.end - wave.now)
                wave.now = pause.end
            elif step.matrix_cycles:
                wave.now = max(wave.now, wave.busy_until.get(Unit.MATRIX, 0))
                wave.busy_until[Unit.MATRIX] = wave.now + step.matrix_cycles * by_matrix
                wave.now += step.cycles * by_vector
            else:
                events += [self._issue(wave, instruction, access, factors) for access in step.accesses]
                wave.now += step.cycles
        self.block_cycles[block] += share * (wave.now - start)
        self._before.append(wave.last_visit)
        wave.last_visit = len(self._visits)
        self._visits.append(BlockRun(block, start, wave.now, events))

    def _pause(self, wave: Wave, step: Stop, kind: StallKind, instruction: Instruction) -> Pause:
        end, decider = wave.now + step.cycles, None
        if kind is StallKind.WAIT:
            decider = _last(wave.in_flight.wait(self.finishing.counts[instruction.id]))
            end = max(end, decider.end) if decider else end
        elif kind is StallKind.BARRIER:
            if self.program.workgroup_size > self.program.wave_size:
                figures = self.assumptions.latencies
                end += min(figures.barrier_skew * (wave.now - wave.last_barrier), figures.vector)
            wave.last_barrier = end
        return Pause(wave.now, end, instruction, kind, wave.ordinal, decider)

    def _issue(self, wave: Wave, instruction: Instruction, access: Transfer, factors: Factors) -> Transit:
        counter, busy_until = access.counter, wave.busy_until
        if wave.in_flight.is_full(access.queue):  # it holds the wave up until there is room
            oldest = _last(wave.in_flight.wait({counter: self._limits.get(counter, 1) - 1}))
            wave.now = max(wave.now, oldest.end) if oldest else wave.now
        end, latency = wave.now, access.latency
        if pipe := access.pipe:
            end = busy_until[pipe] = max(end, busy_until.get(pipe, 0)) + access.service * factors[pipe]
        if access.cache_line in self._cached:
            latency += self.assumptions.latencies.scalar_hit - self.assumptions.latencies.scalar_miss
        elif access.cache_line:
            self._cached.add(access.cache_line)
        end += latency
        if access.queue.in_order:
            end = busy_until[access.queue] = max(end, busy_until.get(access.queue, 0))
        transit = Transit(end, wave.now, instruction, counter, wave.ordinal)
        wave.in_flight.issue(access.queue, transit)
        return transit


def _precedence(wave: Wave) -> tuple[float, int]:
    """Of two ways that are equally likely, the one that skips less. A loop skips its prefetch only at the end."""
    return wave.chance, wave.ordinal


def _last(transits: Iterable[Transit]) -> Transit | None:
    return max(transits, key=attrgetter("end"), default=None)
