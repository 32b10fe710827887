"""The instructions that some values depend on. Only those are run."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, reduce
from operator import or_

from acoviz.ir import Instruction, Program
from acoviz.isa.opcodes import Opcode, matches
from acoviz.isa.queues import HIDES_REGISTERS
from acoviz.isa.registers import EVERY_REGISTER, VECTOR_MASK, RegisterMask
from acoviz.paths.machine import is_followed


@cache
def may_write_anything(code: Opcode) -> bool:
    return not code.known or "call" in code.traits or matches(code.name, HIDES_REGISTERS)


def _sources(instruction: Instruction, wanted: RegisterMask) -> RegisterMask:
    if not instruction.dual:
        return instruction.reads
    halves = [half for half in instruction.dual if any(each.mask & wanted for each in half.definitions)]
    return reduce(or_, (each.mask for half in halves for each in half.operands), instruction.reads & ~VECTOR_MASK)


class Slice:
    def __init__(self, program: Program, asked: Mapping[int, RegisterMask]):
        """`asked` has the registers that are wanted just before some instructions, by their ids."""
        self.live: list[RegisterMask] = [0] * len(program.blocks)
        """The registers that matter when each block is entered."""
        self.code: list[list[tuple[Instruction, RegisterMask]]] = [[] for _ in program.blocks]
        """For each block: the instructions that were asked about or matter, each with its results that do."""
        self._asked = asked
        self._followed: dict[int, bool] = {}
        indexed = any(each.name == "s_set_gpr_idx_on" for each in program.instructions)
        self._hidden = VECTOR_MASK if indexed else 0
        work = program.flow.worklist((program.places[each][0] for each in asked), backward=True)
        for block in work:
            if self._update(program, block):
                work.add(*program.blocks[block].linear_preds)

    def follows(self, instruction: Instruction) -> bool:
        """For one with results that matter: whether they are worked out, or are new unknowns."""
        return self._followed[instruction.id]

    def _update(self, program: Program, block: int) -> bool:
        live, kept, asked = 0, [], self._asked
        for successor in program.flow.linear_succs[block]:
            live |= self.live[successor]
        for instruction in reversed(program.blocks[block].instructions):
            wanted = live & (EVERY_REGISTER if may_write_anything(instruction.opcode) else instruction.writes)
            if wanted:
                live ^= wanted
                if instruction.id not in self._followed:
                    self._followed[instruction.id] = is_followed(instruction)
                if self._followed[instruction.id]:
                    live |= _sources(instruction, wanted) & ~self._hidden
            if instruction.id in asked:
                live |= asked[instruction.id] & ~self._hidden
            elif not wanted:
                continue
            kept.append((instruction, wanted))
        self.code[block] = kept[::-1]
        changed, self.live[block] = live != self.live[block], live
        return changed
