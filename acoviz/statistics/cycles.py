"""ACO's estimates of latency and inverse throughput. After aco_statistics.cpp.

One wave is run through each block once, with fixed latencies, and the blocks are summed by how often they are
guessed to run. Other waves are assumed to fill the gaps until the busiest unit is saturated. The figures are for
comparing two versions of a shader, not for predicting its time.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import zip_longest
from operator import neg, sub
from types import MappingProxyType
from typing import NamedTuple

from acoviz.ir import Instruction, Program
from acoviz.ir.capacity import round_up
from acoviz.ir.halves import issues_twice
from acoviz.isa.counters import Counter, Counts
from acoviz.isa.registers import EVERY_REGISTER, NULL_MASK, RegisterMask
from acoviz.isa.timing.costs import Unit
from acoviz.statistics.registers import Occupancy
from acoviz.statistics.timing import Timings, cost_on_gds, memory_latencies, timings_of, waits_of

_GCN_TURN = 4
"""Before GFX10, a SIMD gets to issue every fourth cycle."""
_NO_UNIT = (0,) * len(Unit)
_ALL_BUT_NULL = ~NULL_MASK


class Cycles(NamedTuple):
    latency: int
    """Of one wave."""
    inverse_throughput: int
    """Of a busy SIMD, for each 64 invocations."""


class _Backlog(NamedTuple):
    """What a wave brings into a block. Every figure is a number of cycles, and more is worse."""

    units: Sequence[int] = _NO_UNIT
    """Until each unit is free."""
    results: Sequence[tuple[RegisterMask, int]] = ()
    """Until these registers are written."""
    operations: Mapping[Counter, list[int]] = MappingProxyType({})
    """Until each operation completes, youngest first."""
    since_signal: int = 0
    """Since it last reached a barrier, and (in `use_since_signal`) how long it has used each unit since."""
    use_since_signal: Sequence[int] = _NO_UNIT
    stragglers: int = 0
    """How long after that signal the rest of the workgroup arrives."""

    def worse_of(self, other: _Backlog) -> _Backlog:
        counters = {*self.operations, *other.operations}
        return _Backlog(
            _longer(self.units, other.units),
            [*self.results, *other.results],
            {c: _longer(self.operations.get(c, ()), other.operations.get(c, ())) for c in counters},
            max(self.since_signal, other.since_signal),
            _longer(self.use_since_signal, other.use_since_signal),
            max(self.stragglers, other.stragglers),
        )


def _longer(ours: Iterable[int], theirs: Iterable[int]) -> list[int]:
    return [a if a > b else b for a, b in zip_longest(ours, theirs, fillvalue=0)]


class _Wave:
    """A wave in one block. Times are cycles since it entered."""

    def __init__(self, backlog: _Backlog, occupancy: Occupancy):
        self.occupancy = occupancy
        self.now = 0
        self.unit_free = list(backlog.units)
        self.unit_use = list(_NO_UNIT)
        self.results = list(backlog.results)
        self.in_flight = {counter: times[::-1] for counter, times in backlog.operations.items()}
        """When each operation completes, oldest first."""
        self.last_signal = -backlog.since_signal
        self.use_at_signal = list(map(neg, backlog.use_since_signal))
        self.stragglers = backlog.stragglers

    def backlog(self, share: float) -> _Backlog:
        """For a successor that is entered from here on a `share` of its visits: only that much of it counts."""
        now = self.now

        def until(times: Sequence[int]) -> list[int]:
            return [int((time - now) * share) if time > now else 0 for time in times]

        return _Backlog(
            until(self.unit_free) if max(self.unit_free) > now else _NO_UNIT,
            [(registers, int((ready - now) * share)) for registers, ready in self.results if ready > now],
            {counter: until(times[::-1]) for counter, times in self.in_flight.items() if times and max(times) > now},
            max(int((now - self.last_signal) * share), 0),
            [int(cycles * share) for cycles in self._use_since_signal()],
            int(self.stragglers * share),
        )

    def run(self, code: Iterable[Instruction], program: Program, timings: Timings) -> None:
        generation, free, use, in_order = program.generation, self.unit_free, self.unit_use, timings.in_order
        now, results = self.now, self.results
        for instruction in code:
            if (timing := timings[instruction.opcode]) is None:
                continue
            latency, uses, passes, is_counted, is_barrier = timing
            reads = instruction.operand_reads
            if is_counted:
                if "gds" in instruction.modifiers:
                    latency, uses = cost_on_gds(instruction.opcode, program.target)
                raised = memory_latencies(instruction, generation)
                now = self._after_waiting(now, waits_of(instruction, raised, generation))
                reads = EVERY_REGISTER if instruction.opcode.name == "s_endpgm" else reads
            for registers, ready in results:
                if ready > now and registers & reads:
                    now = ready
            if in_order:
                now = round_up(now, _GCN_TURN)
            if not passes or (instruction.modifiers and passes == 1 and timings.in_halves):
                passes = 1 + issues_twice(instruction, generation)

            while passes:
                passes -= 1
                for unit, _ in uses:
                    if free[unit] > now:
                        now = free[unit]
                for unit, cycles in uses:
                    free[unit] = now + cycles
                    use[unit] += cycles
                ready = now + latency
                now = ready if in_order else now + 1

            if is_counted:
                for counter, cycles in raised.items():
                    self.in_flight.setdefault(counter, []).append(now + cycles)
            elif is_barrier:
                self.now = now
                self._meet_workgroup(instruction.name)
                now = self.now
            if ready > now and instruction.writes:
                while results and results[0][1] <= now:
                    del results[0]
                results.append((instruction.writes & _ALL_BUT_NULL, ready))
        self.now = now

    def _after_waiting(self, now: int, counts: Counts) -> int:
        for counter, count in counts.items():
            times = self.in_flight.get(counter, [])
            if (done := len(times) - count) > 0:
                now = max(now, *times[:done])
                del times[:done]
        return now

    def _use_since_signal(self) -> list[int]:
        return list(map(sub, self.unit_use, self.use_at_signal))

    def _meet_workgroup(self, name: str) -> None:
        """The workgroup's other waves on this SIMD need the same units to get here, which may make them late."""
        elapsed = self.now - self.last_signal
        if name == "s_barrier_wait":
            delay, self.stragglers = max(self.stragglers - elapsed, 0), 0
        else:
            parallel = _waves_at_once(elapsed, max(self._use_since_signal()), self.occupancy)
            late = max(int(elapsed * self.occupancy.workgroup_share / parallel) - elapsed, 0)
            delay, self.stragglers = (late, self.stragglers) if name == "s_barrier" else (0, late)
            self.last_signal, self.use_at_signal = self.now, self.unit_use.copy()
        self.now += delay
        self.last_signal += delay


def _waves_at_once(cycles: float, busiest_unit: float, occupancy: Occupancy) -> float:
    waves = occupancy.waves_in_workgroups
    return min(waves, cycles / busiest_unit) if busiest_unit > 0 and cycles > 0 else waves


def estimate_cycles(program: Program, occupancy: Occupancy, frequencies: Sequence[float]) -> Cycles:
    waves: dict[int, _Wave] = {}
    timings = timings_of(program.target, program.wave_size == 64 and program.workgroup_size > 32)
    latency, unit_use = 0.0, [0.0] * len(Unit)
    for index in program.flow.order:
        block, frequency = program.blocks[index], frequencies[index]
        brought = [waves[p].backlog(min(frequencies[p] / frequency, 1)) for p in block.linear_preds if p in waves]
        wave = waves[index] = _Wave(reduce(_Backlog.worse_of, brought or [_Backlog()]), occupancy)
        wave.run(block.instructions, program, timings)
        latency += wave.now * frequency
        unit_use = [total + used * frequency for total, used in zip(unit_use, wave.unit_use, strict=True)]

    lanes_filled = program.workgroup_size / round_up(program.workgroup_size, program.wave_size)
    if not latency:
        return Cycles(0, 0)
    waves_a_cycle = 1 / latency * _waves_at_once(latency, max(unit_use), occupancy)
    return Cycles(int(latency + 0.5), int(1 / (waves_a_cycle * (program.wave_size / 64) * lanes_filled) + 0.5))
