"""How many uses a DPP move has: by its temporary where the text has them, else by its register."""

from __future__ import annotations

from itertools import islice

from acoviz.ir import Entry, Instruction, Program, Stage
from acoviz.isa.registers import EXEC_MASK, VECTOR_MASK
from acoviz.passes.use_counts import count_uses


class MoveUses:
    def __init__(self, program: Program):
        self._program = program
        self.by_temporary = _keeps_temporaries(program)
        self._counts = count_uses(program).counts if self.by_temporary else None

    def count(self, move: Instruction, place: tuple[int, int]) -> int:
        """By register, whatever may read it outside its block counts as one use, which no fold takes away."""
        if self._counts is not None and (temp := move.definitions[0].temp):
            return self._counts[temp]
        block, position = place
        count, same_lanes, escapes = 0, True, False
        for later in islice(self._program.blocks[block].instructions, position + 1, None):
            count += sum(bool(operand.mask & move.writes) for operand in later.operands)
            if same_lanes and _replaces(later, move.writes):
                return count + escapes
            same_lanes &= not later.writes & EXEC_MASK
            escapes |= bool(later.targets) or not later.opcode.traits.isdisjoint(("call", "indirect_jump"))
        return count + (escapes or bool(self._program.flow.succs[block]))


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
