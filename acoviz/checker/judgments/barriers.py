"""Faults of barriers that no wait repairs: one that is missing, and a signal and a wait that do not pair."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING, Literal

from acoviz.checker.model.conflicts import MISSING_BARRIER, UNPAIRED_BARRIER
from acoviz.checker.model.surroundings import Surroundings
from acoviz.checker.reports.findings import Finding
from acoviz.ir import Entry, Instruction
from acoviz.paths.ways import path_through
from acoviz.wording import capitalized

if TYPE_CHECKING:
    from acoviz.paths.cases import Case

_WORKGROUP = 0xFFFF
"""The barrier -1. Named barriers have members that the text does not show."""
_UNPAIRED = {
    "s_barrier_wait": "{} waits for the barrier, but {}this wave has not signalled it, so the workgroup hangs.",
    "s_barrier_signal": "{} signals the barrier again, but {}this wave has not waited for its last signal.",
}


class _Phase(Enum):
    UNKNOWN = auto()
    IDLE = auto()
    SIGNALLED = auto()


def missing_barriers(around: Surroundings) -> Iterator[Finding]:
    for older, newer in around.races.unguarded.values() if around.loads_into_lds else ():
        first, second = older.instruction, newer.instruction
        message = (
            f"{capitalized(second.where)} {newer.kind.value} LDS that another wave {older.kind.value} "
            f"at {first.where}, and no barrier lies between them. It needs a wait for that access, and then a barrier. "
            "This is not certain: the waves may be kept apart in a way that the text does not show."
        )
        path = path_through(around.program, (first, second))
        yield Finding("missing-wait", "warning", MISSING_BARRIER, message, second, (first,), path, ())


def _half(instruction: Instruction) -> Literal["s_barrier_wait", "s_barrier_signal", "unknown", ""]:
    if instruction.name == "s_barrier_wait":
        return "s_barrier_wait" if instruction.imm & 0xFFFF == _WORKGROUP else ""
    if instruction.name.startswith("s_barrier_signal"):
        number = instruction.operands[0].value if instruction.operands else instruction.imm
        return "unknown" if number is None else "s_barrier_signal" if number & 0xFFFF == _WORKGROUP else ""
    return "unknown" if instruction.is_gap or "call" in instruction.opcode.traits else ""


def unpaired_barriers(around: Surroundings) -> Iterator[Finding]:
    """An error where every path to the instruction is wrong, and a warning where only some are."""
    program = around.program
    if not program.generation.has.split_barriers or _pair_within_blocks(around):
        return
    phases: dict[int, tuple[Instruction, set[_Phase]]] = {}

    def carry(case: Case) -> _Phase:
        phase: _Phase = case.tag or (
            _Phase.IDLE if program.entry is Entry.KERNEL and not case.block else _Phase.UNKNOWN
        )
        for event in around.traffic[case.block]:
            if half := _half(event.instruction):
                phases.setdefault(event.instruction.id, (event.instruction, set()))[1].add(phase)
                phase = {"s_barrier_wait": _Phase.IDLE, "s_barrier_signal": _Phase.SIGNALLED}.get(half, _Phase.UNKNOWN)
        return phase

    is_complete = around.routes.search(carry) is not None
    for instruction, seen in phases.values():
        half = _half(instruction)
        if half in _UNPAIRED and (_Phase.IDLE if half == "s_barrier_wait" else _Phase.SIGNALLED) in seen:
            always = len(seen) == 1 and is_complete
            message = _UNPAIRED[half].format(capitalized(instruction.where), "" if always else "on some paths ")
            yield Finding(
                "missing-wait", "error" if always else "warning", UNPAIRED_BARRIER, message, instruction, (), (), ()
            )


def _pair_within_blocks(around: Surroundings) -> bool:
    """The usual case, which needs no search."""
    for block in around.program.blocks:
        halves = [half for each in block.instructions if "barrier" in each.opcode.traits and (half := _half(each))]
        if halves != ["s_barrier_signal", "s_barrier_wait"] * (len(halves) // 2):
            return False
    return True
