"""The last writer of each register, and the uses left of each DPP move."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from acoviz.dataflow import Fact, State
from acoviz.ir import Instruction
from acoviz.isa.registers import VGPR0, describe_registers, registers_in, span
from acoviz.passes.use_counts import describe_uses


class Write(NamedTuple):
    instruction: Instruction
    place: tuple[int, int]
    """Block and position. Later writes compare greater."""
    partial: bool = False
    """It wrote 8 or 16 bits, which ACO does not track."""


def is_dpp_move(instruction: Instruction) -> bool:
    return instruction.name == "v_mov_b32" and instruction.is_dpp


@dataclass(slots=True, repr=False)
class Writers(State):
    last: dict[int, Write] = field(default_factory=dict)
    """By register."""
    unknown: int = 0
    """The registers whose last writer depends on the path."""
    uses: dict[int, int] = field(default_factory=dict)
    """By the id of a move that is the last writer of its register."""

    def copy(self) -> Writers:
        return Writers(self.last.copy(), self.unknown, self.uses.copy())

    def record(self, instruction: Instruction, place: tuple[int, int]) -> None:
        for definition in instruction.definitions:
            write = Write(instruction, place, definition.bytes % 4 != 0)
            for register in registers_in(definition.mask):
                if self.uses and (old := self.last.get(register)):
                    self.uses.pop(old.instruction.id, None)
                self.last[register] = write
        self.unknown &= ~instruction.writes

    @staticmethod
    def join(linear: Sequence[Writers], logical: Sequence[Writers]) -> Writers:
        joined = Writers()
        for states, bank in (linear, span(0, VGPR0)), (logical, ~span(0, VGPR0)):
            for state in states:
                joined.unknown |= state.unknown & bank
                for register, write in state.last.items():
                    if not bank >> register & 1:
                        continue
                    if all(other.last.get(register) is write for other in states):
                        joined.last[register] = write
                    else:
                        joined.unknown |= 1 << register
        held = {write.instruction.id for write in joined.last.values()}
        joined.uses = {move: count for state in logical for move, count in state.uses.items() if move in held}
        return joined

    def facts(self) -> Iterator[Fact]:
        held: dict[tuple[int, int], tuple[Instruction, int]] = {}
        for register, write in sorted(self.last.items()):
            _, mask = held.get(write.place, (None, 0))
            held[write.place] = write.instruction, mask | 1 << register
        for move, mask in held.values():
            if count := self.uses.get(move.id):
                value = f"{describe_uses(count)} left"
                kind = f"swizzle of {describe_registers(move.operand_reads)}"
                yield Fact("DPP moves", describe_registers(mask), value, (move,), mask, number=count, kind=kind)
        for writer, mask in held.values():
            yield Fact("last writers", describe_registers(mask), writer.mnemonic, (writer,), mask)
        if self.unknown:
            subject = "all others" if self.unknown < 0 else describe_registers(self.unknown)
            yield Fact("last writers", subject, "depends on the path", registers=max(self.unknown, 0))
