"""Reads the cost of an instruction from a thread trace's table, allowing for how the profiler counts."""

from __future__ import annotations

from collections.abc import Mapping

from acoviz.clock.steps import StallKind, kind_of
from acoviz.ir import Instruction, Measurement, Program

_NOT_RECORDED = Measurement(0, 0, 0, 0)
_WORTH_A_NOTE = 0.1


def measured_cost(
    program: Program, measurements: Mapping[int, Measurement], instruction: Instruction, block_hits: int
) -> tuple[float, int]:
    """The cycles of one execution, and the executions of all waves."""
    own, kind = measurements.get(instruction.id, _NOT_RECORDED), kind_of(instruction.opcode)
    if not own.executions:
        return 0, 0
    if kind is StallKind.BARRIER and own.executions == 2 * block_hits:  # some traces count the arrival and the release
        return own.latency / block_hits, block_hits
    cycles = own.latency / own.executions
    if kind is StallKind.WAIT and program.target.has.waits_traced_as_idle:
        following = measurements.get(instruction.id + 1, _NOT_RECORDED)
        cycles += following.idle / max(following.executions, own.executions)
    return cycles, own.executions


def other_holdups(program: Program, measurements: Mapping[int, Measurement]) -> list[str]:
    """A note, if much time went into instructions that are no waits and yet could not issue."""
    others = (each for each in program.instructions if not kind_of(each.opcode))
    held = [(measurements.get(each.id, _NOT_RECORDED).stall, each) for each in others]
    share = sum(stall for stall, _ in held) / (measured_cycles(measurements) or 1)
    if share < _WORTH_A_NOTE:
        return []
    _, worst = max(held, key=lambda pair: pair[0])
    where = f"longest the {worst.mnemonic} at line {worst.line}"
    return [f"For another {share:.0%} of the time, other instructions could not issue: {where}."]


def measured_cycles(measurements: Mapping[int, Measurement]) -> int:
    """Of all waves together."""
    return sum(each.latency + each.idle for each in measurements.values())
