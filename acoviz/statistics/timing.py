"""What each instruction asks of ACO's model of a wave: units, passes and counters. After aco_statistics.cpp."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from acoviz.ir import Instruction
from acoviz.ir.halves import passes_of
from acoviz.ir.images import uses_sampler
from acoviz.ir.memory_latency import EXPORT_READ, LDS_ACCESS, LDS_DIRECT, VECTOR_MEMORY, scalar_latency
from acoviz.ir.waits import waited_for
from acoviz.isa.counters import ASYNC, BVH, EXP, KM, LGKM, SAMPLE, TENSOR, VM, VS, Counter, Counts, counter_limits
from acoviz.isa.opcodes import Format, Opcode
from acoviz.isa.targets import Generation, Target
from acoviz.isa.timing.costs import EXPORT, LDS, Cost, Unit, cost_of, issues_in_order


class Timing(NamedTuple):
    """What can be told of an instruction from its opcode."""

    latency: int
    uses: tuple[tuple[Unit, int], ...]
    passes: int
    """How often it issues, or 0 where its operands decide. DPP makes two of one."""
    is_counted: bool
    """Whether `memory_latencies` or `waits_of` can have anything to say."""
    is_barrier: bool


class Timings(dict[Opcode, Timing | None]):
    """For one chip and width of wave, filled as opcodes are met. A pseudo-instruction has None."""

    def __init__(self, target: Target, has_64_lanes: bool):
        self.target = target
        self.in_order = issues_in_order(target)
        self.in_halves = has_64_lanes and not self.in_order

    def __missing__(self, code: Opcode) -> Timing | None:
        is_alu = (code.is_salu or code.is_valu) and code.format is not Format.VINTERP_INREG
        is_counted = not is_alu or code.is_counter_wait or code.name == "s_endpgm"
        passes = passes_of(code, self.target.generation) if self.in_halves else 1
        timing = Timing(*cost_of(code, self.target), passes, is_counted, "barrier" in code.traits)
        return self.setdefault(code, None if code.is_pseudo else timing)


timings_of = cache(Timings)


def cost_on_gds(code: Opcode, target: Target) -> Cost:
    cost = cost_of(code, target)
    return cost._replace(uses=tuple((EXPORT if unit is LDS else unit, cycles) for unit, cycles in cost.uses))


def memory_latencies(instruction: Instruction, generation: Generation) -> dict[Counter, int]:
    """The counters that it raises, each with the cycles until it falls again."""
    code = instruction.opcode
    if code.is_smem:
        return {KM if generation.has.split_counters else LGKM: scalar_latency(instruction)}
    if "prefetch" in code.traits:
        return {}
    if "async" in code.traits or "tensor" in code.traits:
        return {ASYNC if "async" in code.traits else TENSOR: VECTOR_MEMORY}
    if code.is_vmem or code.is_flat:
        also = {LGKM: LDS_ACCESS} if code.format is Format.FLAT else {}
        return also | {_vector_counter(instruction, generation): VECTOR_MEMORY}
    if code.is_ds:
        return {LGKM: LDS_ACCESS}
    return {EXP: EXPORT_READ} if code.is_export else {EXP: LDS_DIRECT} if code.format is Format.LDSDIR else {}


def _vector_counter(instruction: Instruction, generation: Generation) -> Counter:
    if generation.has.store_counter and not instruction.definitions:
        return VS
    if generation.has.split_counters and "bvh" in instruction.opcode.traits:
        return BVH
    return SAMPLE if generation.has.split_counters and uses_sampler(instruction) else VM


def waits_of(instruction: Instruction, raised: Counts, generation: Generation) -> Counts:
    """The counts that it waits for. An instruction that raises a counter waits while that is full."""
    code = instruction.opcode
    if raised:
        limits = counter_limits(generation)
        return {counter: limits[counter] - 1 for counter in raised if counter in limits}
    if code.is_counter_wait or code.format is Format.VINTERP_INREG:
        return waited_for(instruction, generation)
    return dict.fromkeys(Counter, 0) if code.name == "s_endpgm" else {}
