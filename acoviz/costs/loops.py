"""What each loop costs for the work that it does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from acoviz.clock.arithmetic import Work, flops_of_a_lane, is_matrix, total
from acoviz.clock.frequencies import Loop
from acoviz.clock.simulation import Estimate
from acoviz.clock.steps import Unit
from acoviz.costs.rows import cycles_text, rate_text
from acoviz.ir import Program
from acoviz.isa.opcodes import Opcode
from acoviz.isa.timing.costs import cost_of, vector_peak

_SATURATED = 0.7
"""From this share of the time on, a unit is what bounds a loop. Waves never take turns so well as to reach 1."""
_BOUNDS = {Unit.LDS: "LDS", Unit.MEMORY: "memory"}


@dataclass(frozen=True, repr=False)
class LoopCost:
    """The figures are for one trip of one wave, with its inner loops."""

    name: str
    trips: float
    origin: str
    """Of the trips: measured, counted in the code, given or assumed."""
    cycles: float
    measured: bool
    flops: float
    bytes: float
    """To and from memory."""
    waves: int
    """On the SIMD."""
    peak: float
    """The flops that a SIMD can do in a cycle, with such instructions."""
    unit: str
    """The one that does the flops: matrix or vector."""
    usage: Mapping[str, float]
    """The share of the time for which all the waves keep each unit busy."""
    share: float
    """Of a wave's whole time."""

    @property
    def rate(self) -> float:
        """Flops for each cycle of a SIMD."""
        return min(self.flops * self.waves / (self.cycles or 1), self.peak)

    @property
    def busy(self) -> float:
        return self.usage[self.unit]

    @property
    def bound(self) -> str:
        """One of latency, LDS, memory and issue."""
        busiest = max(self.usage, key=self.usage.__getitem__)
        return _BOUNDS.get(Unit(busiest), "issue") if self.usage[busiest] >= _SATURATED else "latency"

    def __repr__(self) -> str:
        parts = [f"{cycles_text(self.cycles, self.measured)} cycles a trip"]
        if self.flops:
            parts.append(f"{rate_text(self.rate)} flops a cycle of a peak of {self.peak:,.0f}")
            parts.append(f"{self.unit} unit ~{self.busy:.0%} busy")
        return f"{self.name}: {', '.join(parts)}, bound by {self.bound}"


def loop_costs(estimate: Estimate, block_cycles: list[float], *, measured: bool) -> list[LoopCost]:
    """The hottest first. `block_cycles` has a wave's whole time in each block."""
    frequencies, whole = estimate.frequencies, sum(block_cycles) or 1

    def time_in(loop: Loop) -> float:
        return sum(block_cycles[block] for block in loop.blocks)

    def heat(loop: Loop) -> float:
        """A main loop is hot in its own right, and not as a part of the loop around it."""
        return time_in(loop) - sum(map(time_in, _main_loops_in(loop)))

    ran = [loop for loop in frequencies.loops if frequencies.runs[loop.header]]
    return [_cost(estimate, each, time_in(each), whole, measured) for each in sorted(ran, key=heat, reverse=True)]


def _main_loops_in(loop: Loop) -> Iterator[Loop]:
    for inner in loop.inner:
        yield from [inner] if inner.is_main else _main_loops_in(inner)


def work_in(estimate: Estimate, blocks: Iterable[int]) -> Work:
    return total((estimate.frequencies.runs[block], estimate.frequencies.work[block]) for block in blocks)


def _cost(estimate: Estimate, loop: Loop, time: float, whole: float, measured: bool) -> LoopCost:
    trips, waves = estimate.frequencies.runs[loop.header], estimate.assumptions.resources.waves
    work, demands = work_in(estimate, loop.blocks), estimate.demands(loop.blocks)
    if work.matrix_flops and not demands[Unit.MATRIX]:
        demands[Unit.MATRIX] = _wmma_cycles(estimate, loop)
    usage = {str(pipe): min(waves * demand / (time or 1), 1) for pipe, demand in demands.items()}
    peak = work.matrix_flops / demands[Unit.MATRIX] if work.matrix_flops else _vector_peak(estimate.program, loop)
    unit = Unit.MATRIX if work.matrix_flops else Unit.VECTOR
    per_trip = time / trips, measured, work.flops / trips, work.bytes / trips
    return LoopCost(loop.name, loop.trips, loop.origin, *per_trip, waves, peak, str(unit), usage, time / whole)


def _wmma_cycles(estimate: Estimate, loop: Loop) -> float:
    """RDNA's vector unit does them."""
    program, runs = estimate.program, estimate.frequencies.runs
    code = ((block, each.opcode) for block in loop.blocks for each in program.blocks[block].instructions)
    return sum(runs[block] * cost_of(each, program.target).issue_cycles for block, each in code if is_matrix(each))


def _vector_peak(program: Program, loop: Loop) -> float:
    """For the kind of number that most of its arithmetic is on."""
    flops = Counter[Opcode]()
    for each in (each for block in loop.blocks for each in program.blocks[block].instructions):
        flops[each.opcode] += flops_of_a_lane(each.opcode)
    commonest = max(flops, key=flops.__getitem__, default=None)
    return vector_peak(commonest, flops_of_a_lane(commonest), program.target) if commonest else 0
