"""The state of `insert_delay_alu`: the ALU results that are still on their way.

ACO keeps countdowns for each register. This keeps one entry for each producer, with the cycle at which it is
ready, and a clock. That says the same, and a step need not touch every entry.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple, Self

from acoviz.dataflow import Fact, State
from acoviz.ir import Instruction
from acoviz.isa.immediates import DELAY_NAMES
from acoviz.isa.registers import RegisterMask, describe_registers
from acoviz.wording import plural


class Pipe(IntEnum):
    """In the order in which they claim the two fields of a delay."""

    TRANS = 0
    VALU = 1
    SALU = 2


TRANS, VALU, SALU = map(int, Pipe)  # plain integers are faster as indices
PIPE_NAMES = ("transcendental", "VALU", "SALU")
REACH = (3, 4, 3)
"""The greatest distance that a delay can name: in instructions, or for SALU in cycles."""
_FIRST_DELAY = tuple(DELAY_NAMES.index(name) for name in ("trans32_dep_1", "valu_dep_1", "salu_cycle_1"))


def delay_for(pipe: int, distance: int) -> int:
    return _FIRST_DELAY[pipe] + min(distance, REACH[pipe]) - 1


@cache
def meaning_of(delay: int) -> tuple[int, int] | None:
    """The pipe and distance that a delay's field names."""
    named = ((pipe, delay - first + 1) for pipe, first in enumerate(_FIRST_DELAY))
    return next(((pipe, distance) for pipe, distance in named if 1 <= distance <= REACH[pipe]), None)


class AluResult(NamedTuple):
    registers: RegisterMask
    pipe: int
    ready: int
    """The cycle."""
    number: int
    """How many instructions its pipe had issued before the producer."""
    forwarded: RegisterMask
    """A lane mask from a VALU instruction, which reaches the selector of a `v_cndmask` at once."""
    producer: Instruction


class AluResults(State):
    __slots__ = ("covered", "cycle", "issued", "pending", "reach", "registers")

    def __init__(self, reach: tuple[int, int, int] = REACH) -> None:
        self.reach = reach
        self.cycle = 0
        self.issued = [0, 0, 0]
        """By pipe. A transcendental counts as VALU too; SALU is not counted."""
        self.pending: list[AluResult] = []
        """Oldest first."""
        self.registers: RegisterMask = 0
        """Of all that is pending."""
        self.covered: tuple[tuple[int, Instruction], ...] = ()
        """Delays of the input that have yet to take effect, each with the position in the block where it does."""

    def copy(self) -> Self:
        other = object.__new__(type(self))
        other.cycle, other.covered, other.registers = self.cycle, self.covered, self.registers
        other.issued, other.pending, other.reach = self.issued.copy(), self.pending.copy(), self.reach
        return other

    def join(self, other: AluResults) -> None:
        """Add what is on its way on another path, set to this state's clock and counts."""
        for result in other.pending:
            number = result.number + self.issued[result.pipe] - other.issued[result.pipe]
            self.pending.append(result._replace(ready=result.ready + self.cycle - other.cycle, number=number))
        self.pending = sorted(dict.fromkeys(self.pending), key=lambda result: result.number - self.issued[result.pipe])
        self.registers |= other.registers

    def distance(self, result: AluResult) -> int:
        return result.ready - self.cycle if result.pipe == SALU else self.issued[result.pipe] - result.number

    def advance(self, cycle: int) -> None:
        """Set the clock, and forget what is ready by then, or too far back for a delay to name."""
        issued, reach, pending, registers = self.issued, self.reach, [], 0
        for result in self.pending:
            if result.ready > cycle and issued[pipe := result.pipe] - result.number <= reach[pipe]:
                pending.append(result)
                registers |= result.registers
        self.cycle, self.pending, self.registers = cycle, pending, registers

    def facts(self) -> Iterator[Fact]:
        for result in self.pending:
            distance = self.distance(result)
            yield Fact(
                "ALU results",
                describe_registers(result.registers),
                DELAY_NAMES[delay_for(result.pipe, distance)],
                (result.producer,),
                result.registers,
                number=distance,
                kind=f"{PIPE_NAMES[result.pipe]}, ready in {plural(result.ready - self.cycle, 'cycle')}",
            )
        for _, delay in self.covered:
            yield Fact("delays", "in the input", "yet to take effect", (delay,))
