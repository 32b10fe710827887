"""Follows registers through the places that they are spilled to. Those are slots, numbered like further registers.

A VGPR goes to a fixed place in scratch memory, and an SGPR to one lane of a VGPR. That VGPR may be spilled in turn, and
come back in another register, so its lanes' slots go wherever it is copied with all lanes on.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from acoviz.ir import Instruction, Operand, Program
from acoviz.isa.opcodes import Format, Opcode
from acoviz.isa.registers import AGPR0, BANK_SIZE, EXEC_MASK, VECTOR_MASK, RegisterMask, registers_in
from acoviz.paths.workgroup.assignments import Assignment, constant

FIRST_SLOT = AGPR0 + BANK_SIZE
_MOVES = "v_mov_b32", "v_accvgpr_read_b32", "v_accvgpr_write_b32", "v_accvgpr_mov_b32"


class Spills:
    def __init__(self, program: Program, opcodes: Iterable[Opcode]):
        """`opcodes` are those that the program has."""
        self.copies: dict[int, list[Assignment]] = {}
        """By the id of each instruction that spills or reloads."""
        self.writes: dict[int, RegisterMask] = {}
        """For those, and for each that overwrites a spill: the registers and slots that it writes."""
        self.in_scratch: RegisterMask = 0
        """The slots that have a value for each lane."""
        self._slots: dict[tuple[int | None, int], int] = {}
        self._lanes: dict[int, set[int]] = {}
        """For each register or place in scratch: the lanes that may hold an SGPR."""
        spilling = {code for code in opcodes if code.format is Format.SCRATCH or code.name.startswith("v_writelane")}
        for instruction in program.instructions if spilling else ():
            if instruction.opcode not in spilling:
                continue
            if instruction.opcode.format is Format.SCRATCH:
                self._note_scratch(instruction)
            elif (lane := _lane_of(instruction)) is not None:
                self._note_written_lane(instruction, lane)
        if self._lanes:
            self._follow_lanes(program)

    def _note_scratch(self, instruction: Instruction) -> None:
        address, base, *data = instruction.operands
        value = (*data, *instruction.definitions)[0]
        if address.is_undefined and base.is_undefined and "dword" in instruction.name and value.reg is not None:
            offset = Operand(constant=instruction.modifiers.get("offset", "0")).value or 0
            for word in range(value.size):
                register, slot = value.reg + word, self._slot(None, offset + 4 * word)
                self.in_scratch |= 1 << slot
                self._note_copy(instruction, *((slot, register) if data else (register, slot)))

    def _note_written_lane(self, instruction: Instruction, lane: int) -> None:
        source, target = instruction.operands[0], instruction.definitions[0].reg or 0
        origin = constant(source.value or 0) if source.reg is None else source.reg
        self._lanes.setdefault(target, set()).add(lane)
        self._note_copy(instruction, self._slot(target, lane), origin)

    def _follow_lanes(self, program: Program) -> None:
        whole = [(each, *pair) for each in _with_all_lanes_on(program) for pair in self._copied_by(each)]
        while gaining := [(to, of) for _, to, of in whole if not self._lanes_of(of) <= self._lanes_of(to)]:
            for target, source in gaining:
                self._lanes[target] = self._lanes_of(target) | self._lanes[source]
        for instruction, target, source in whole:
            if instruction.name in _MOVES and self._lanes_of(source):
                self._note_copy(instruction, target, source)
            for lane in self._lanes_of(source):
                self._note_copy(instruction, self._slot(target, lane), self._slot(source, lane))

        slots = {held: sum(1 << self._slot(held, lane) for lane in lanes) for held, lanes in self._lanes.items()}
        holders = sum(1 << each for each in slots)
        for instruction in program.instructions:
            written = self.writes.get(instruction.id, instruction.writes)
            if instruction.opcode.name.startswith("v_readlane"):
                self._note_read_lane(instruction)
            elif written & holders and not _writes_one_lane(instruction):
                # It overwrites their lanes. Those that no copy gives a value are no longer followed.
                self.writes[instruction.id] = written | sum(slots[each] for each in registers_in(written & holders))

    def _note_read_lane(self, instruction: Instruction) -> None:
        holder, lane = instruction.operands[0].reg or 0, _lane_of(instruction)
        if lane is not None and lane in self._lanes_of(holder):
            self._note_copy(instruction, instruction.definitions[0].reg or 0, self._slot(holder, lane))

    def _copied_by(self, instruction: Instruction) -> Iterator[tuple[int, int]]:
        """Whole registers or places in scratch: each target with its source."""
        if instruction.opcode.format is Format.SCRATCH:
            for targets, (source,), *_ in self.copies.get(instruction.id, ()):
                assert isinstance(source, int)
                yield targets[0], source
        elif instruction.name in _MOVES and not instruction.modifiers and instruction.operand_reads & VECTOR_MASK:
            yield instruction.definitions[0].reg or 0, instruction.operands[0].reg or 0

    def _lanes_of(self, holder: int) -> set[int]:
        return self._lanes.get(holder, set())

    def _slot(self, holder: int | None, place: int) -> int:
        return self._slots.setdefault((holder, place), FIRST_SLOT + len(self._slots))

    def _note_copy(self, instruction: Instruction, target: int, source: int) -> None:
        copy = Assignment((target,), (source,), to_scratch=bool(self.in_scratch >> target & 1))
        self.copies.setdefault(instruction.id, []).append(copy)
        self.writes[instruction.id] = self.writes.get(instruction.id, instruction.writes) | 1 << target


def _lane_of(instruction: Instruction) -> int | None:
    return instruction.operands[1].value if len(instruction.operands) > 1 else None


def _writes_one_lane(instruction: Instruction) -> bool:
    return instruction.name.startswith("v_writelane") and _lane_of(instruction) is not None


def _with_all_lanes_on(program: Program) -> Iterator[Instruction]:
    for block in program.blocks:
        is_all = False
        for instruction in block.instructions:
            if instruction.writes & EXEC_MASK:
                is_all = instruction.name.startswith(("s_or_saveexec", "s_mov")) and instruction.operands[0].value == -1
            elif is_all:
                yield instruction
