"""What is known of the program's values before any rewrite: how often each is used, and how long it lives."""

from __future__ import annotations

from functools import cached_property
from itertools import islice
from typing import TypeAlias

from acoviz.ir import Entry, Instruction, Operand, Program, Stage
from acoviz.isa.registers import EXEC_MASK, SCC, VECTOR_MASK
from acoviz.passes.use_counts import count_uses, has_effect

Place: TypeAlias = tuple[int, int]
"""Block and position."""
_PHIS = ("p_phi", "p_linear_phi")


def is_dpp_move(instruction: Instruction) -> bool:
    return instruction.name == "v_mov_b32" and instruction.is_dpp


def is_phi(instruction: Instruction) -> bool:
    return instruction.name in _PHIS


class Values:
    """A value goes by the number of its temporary. The result of a DPP move that has none goes by `~move.id`."""

    def __init__(self, program: Program):
        self._program = program
        self.by_temporary = _keeps_temporaries(program)
        self._counts: dict[int, int] = count_uses(program).counts if self.by_temporary else {}
        self._live_out: dict[int, set[int]] = {}

    def number(self, operand: Operand, writer: Instruction | None) -> int:
        """0 for a value whose uses are not counted."""
        if self.by_temporary and operand.temp:
            return operand.temp
        return ~writer.id if writer and is_dpp_move(writer) else 0

    def uses(self, number: int) -> int:
        if number < 0 and number not in self._counts:
            self._counts[number] = self._uses_by_register(self._program.places[~number])
        return self._counts.get(number, 0)

    def _uses_by_register(self, place: Place) -> int:
        """Whatever may read it outside its block counts as one use, which no rewrite takes away."""
        block, position = place
        code = self._program.blocks[block].instructions
        register = code[position].writes
        count, same_lanes, escapes = 0, True, False
        for later in islice(code, position + 1, None):
            count += sum(bool(operand.mask & register) for operand in later.operands)
            if same_lanes and _replaces(later, register):
                return count + escapes
            same_lanes &= not later.writes & EXEC_MASK
            escapes |= bool(later.targets) or not later.opcode.traits.isdisjoint(("call", "indirect_jump"))
        return count + (escapes or bool(self._program.flow.succs[block]))

    def must_stay(self, instruction: Instruction) -> bool:
        """Whether it is needed even if the program uses none of its results."""
        return has_effect(instruction) or any(map(self._outlives_text, instruction.definitions))

    def _outlives_text(self, result: Operand) -> bool:
        """In a pasted fragment, a result that nothing names is taken to be used after it. Not so scc."""
        is_open = self.by_temporary and self._program.entry is Entry.FRAGMENT
        return is_open and result.reg != SCC and result.temp not in self._readers

    def is_read(self, result: Operand) -> bool:
        return not result.temp or result.temp in self._readers or self._outlives_text(result)

    @cached_property
    def _readers(self) -> dict[int, dict[int, int]]:
        """By temporary and block, where it is last read. A phi reads at the end of a predecessor."""
        found: dict[int, dict[int, int]] = {}
        blocks = self._program.blocks
        at_ends: list[tuple[Operand, int]] = []
        for index, block in enumerate(blocks):
            for position, instruction in enumerate(block.instructions):
                if instruction.opcode.name in _PHIS:
                    preds = block.logical_preds if instruction.name == "p_phi" else block.linear_preds
                    at_ends += zip(instruction.operands, preds, strict=False)
                    continue
                for operand in instruction.operands:
                    if operand.temp:
                        found.setdefault(operand.temp, {})[index] = position
        for operand, pred in at_ends:
            if operand.temp:
                found.setdefault(operand.temp, {})[pred] = len(blocks[pred].instructions)
        return found

    @cached_property
    def _homes(self) -> dict[int | None, int]:
        blocks = enumerate(self._program.blocks)
        return {each.temp: n for n, block in blocks for writer in block.instructions for each in writer.definitions}

    def lives_after(self, value: Operand, place: Place) -> bool:
        """Whether anything reads it later on some path. ACO says of the last use that it kills the value."""
        if not value.temp or not (readers := self._readers.get(value.temp)):
            return False
        block, position = place
        if readers.get(block, -1) > position:
            return True
        if value.temp not in self._live_out:
            self._live_out[value.temp] = self._blocks_left_alive(value, set(readers))
        return block in self._live_out[value.temp]

    def _blocks_left_alive(self, value: Operand, reading: set[int]) -> set[int]:
        home, blocks = self._homes.get(value.temp), self._program.blocks
        found: set[int] = set()
        work = list(reading - {home})
        while work:
            block = blocks[work.pop()]
            new = set(block.logical_preds if value.mask & VECTOR_MASK else block.linear_preds) - found
            found |= new
            work += new - {home}
        return found


def _keeps_temporaries(program: Program) -> bool:
    """Lowering leaves some temporaries in the print and drops others, so they no longer count uses."""
    if program.stage is Stage.RA:
        return True
    operands = (operand for instruction in program.instructions for operand in instruction.operands)
    return program.entry is Entry.FRAGMENT and all(each.temp for each in operands if each.mask & VECTOR_MASK)


def _replaces(instruction: Instruction, register: int) -> bool:
    """A swizzled or 16-bit result can leave part of the old value."""
    whole = any(each.mask & register and each.bytes % 4 == 0 for each in instruction.definitions)
    return whole and not (instruction.is_dpp or instruction.is_sdwa or "ignores_exec" in instruction.opcode.traits)
