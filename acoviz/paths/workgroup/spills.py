"""Follows registers through the places that they are spilled to, which are numbered like further registers."""

from __future__ import annotations

from acoviz.ir import Instruction, Operand
from acoviz.isa.registers import AGPR0, BANK_SIZE, RegisterMask
from acoviz.paths.workgroup.assignments import constant

FIRST_SLOT = AGPR0 + BANK_SIZE


class Spills:
    def __init__(self) -> None:
        self.copies: dict[int, list[tuple[int, int]]] = {}
        """By the id of each instruction that spills or reloads: its targets, each with its source."""
        self.writes: dict[int, RegisterMask] = {}
        """Likewise: its registers and slots."""
        self._slots: dict[tuple[int | None, int], int] = {}

    def note_scratch(self, instruction: Instruction) -> None:
        """A VGPR that is spilled to a fixed place."""
        address, base, *data = instruction.operands
        value = (*data, *instruction.definitions)[0]
        if address.is_undefined and base.is_undefined and "dword" in instruction.name and value.reg is not None:
            offset = Operand(constant=instruction.modifiers.get("offset", "0")).value or 0
            for word in range(value.size):
                register, slot = value.reg + word, self._slot(None, offset + 4 * word)
                self._note_copy(instruction, *((slot, register) if data else (register, slot)))

    def note_lane(self, instruction: Instruction) -> None:
        """An SGPR that is spilled to one lane of a VGPR."""
        if len(instruction.operands) < 2 or (lane := instruction.operands[1].value) is None:
            return
        source, target = instruction.operands[0], instruction.definitions[0].reg or 0
        if instruction.name.startswith("v_writelane"):
            origin = constant(source.value or 0) if source.reg is None else source.reg
            self._note_copy(instruction, self._slot(target, lane), origin)
        elif instruction.name.startswith("v_readlane") and (source.reg, lane) in self._slots:
            self._note_copy(instruction, target, self._slot(source.reg, lane))

    def _slot(self, register: int | None, place: int) -> int:
        return self._slots.setdefault((register, place), FIRST_SLOT + len(self._slots))

    def _note_copy(self, instruction: Instruction, target: int, source: int) -> None:
        self.copies.setdefault(instruction.id, []).append((target, source))
        self.writes[instruction.id] = self.writes.get(instruction.id, instruction.writes) | 1 << target
