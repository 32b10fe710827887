"""Finds the signals and waits of split barriers that do not pair."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from acoviz.checker.model.conflicts import UNPAIRED_BARRIER
from acoviz.checker.model.surroundings import Surroundings
from acoviz.checker.reports.findings import Finding
from acoviz.ir import Entry, Instruction
from acoviz.isa.queues import CLUSTER_BARRIER, WORKGROUP_BARRIER
from acoviz.paths.answers import Route
from acoviz.wording import capitalized

_NAMES = {WORKGROUP_BARRIER: "the barrier", CLUSTER_BARRIER: "the cluster's barrier"}
_UNPAIRED = {
    "wait": "{} waits for {}, but this wave has not signalled it, so the workgroup hangs.",
    "signal": "{} signals {} again, but this wave has not waited for its last signal.",
}


def _half(instruction: Instruction, barrier: int) -> Literal["wait", "signal", "unknown", ""]:
    if instruction.name == "s_barrier_wait":
        return "wait" if instruction.imm & 0xFFFF == barrier else ""
    if instruction.name.startswith("s_barrier_signal"):
        number = instruction.operands[0].value if instruction.operands else instruction.imm
        return "unknown" if number is None else "signal" if number & 0xFFFF == barrier else ""
    return "unknown" if instruction.is_gap or "call" in instruction.opcode.traits else ""


def unpaired_barriers(around: Surroundings) -> Iterator[Finding]:
    if around.program.generation.has.split_barriers:
        for barrier in _NAMES:
            yield from _BarrierPairing(around, barrier).findings()


class _BarrierPairing:
    """Of one barrier. Only one wave of a workgroup signals the cluster's, so there a wait may stand alone."""

    def __init__(self, around: Surroundings, barrier: int):
        self._around, self._program, self._barrier = around, around.program, barrier

    def findings(self) -> Iterator[Finding]:
        for instruction in (each for each in self._program.instructions if "barrier" in each.opcode.traits):
            half = _half(instruction, self._barrier)
            if half == "signal" or (half == "wait" and self._barrier == WORKGROUP_BARRIER):
                wrong = (each for each in self._halves_before(instruction) if self._is_wrong(each, half))
                routes = (self._around.reach.paths.between(each, instruction, 0, self._spend) for each in wrong)
                if route := min(filter(None, routes), key=lambda each: bool(each.doubt), default=None):
                    yield self._finding(instruction, half, route)

    def _is_wrong(self, before: Instruction | None, half: str) -> bool:
        if before is None:
            return half == "wait" and self._program.entry is Entry.KERNEL
        return _half(before, self._barrier) == half

    def _last_half(self, block: int, start: int, stop: int | None) -> Instruction | None:
        code = [event.instruction for event in self._around.traffic.between(block, start, stop)]
        return next((each for each in reversed(code) if _half(each, self._barrier)), None)

    def _spend(self, block: int, start: int, stop: int | None, room: int) -> int:
        return -1 if self._last_half(block, start, stop) else room

    def _halves_before(self, instruction: Instruction) -> Iterator[Instruction | None]:
        """The last one on each way to an instruction, or None for a way from the entry that has none."""
        work: list[tuple[int, int | None]] = [self._program.places[instruction.id]]
        seen: set[int] = set()
        for block, stop in work:
            if (last := self._last_half(block, 0, stop)) or not block:
                yield last
            else:
                preds = [each for each in self._program.blocks[block].linear_preds if each not in seen]
                seen.update(preds)
                work += [(each, None) for each in preds]

    def _finding(self, instruction: Instruction, half: str, route: Route) -> Finding:
        story = _UNPAIRED[half].format(capitalized(instruction.where), _NAMES[self._barrier])
        message = " ".join(filter(None, [story, route.remark, route.doubt and f"This is not certain: {route.doubt}."]))
        details = UNPAIRED_BARRIER, message, instruction, route.path[:1], route.path, ()
        return Finding("missing-wait", "warning" if route.doubt else "error", *details)
