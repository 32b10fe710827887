"""gfx90a: a 64-bit shift whose amount stands last in a block of VGPRs."""

from __future__ import annotations

from functools import lru_cache

from acoviz.hazards.cdna.base import CdnaRule
from acoviz.hazards.engine.hazard import Hazard
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import checks
from acoviz.hazards.sources import in_llvm
from acoviz.ir import Instruction, Operand, Program, build
from acoviz.isa.cdna.forwarding import SHIFT_64
from acoviz.isa.registers import VGPR0, VGPR_MASK, RegisterMask

_BLOCK = 8
"""VGPRs are allocated so many at a time."""


@lru_cache(maxsize=1)
def _used_vgprs(program: Program) -> RegisterMask:
    used = 0
    for instruction in program.instructions:
        used |= instruction.operand_reads | instruction.writes
    return used & VGPR_MASK


class Shift64HighRegBug(CdnaRule):
    versions = (2,)
    trigger = (
        "`v_lshlrev_b64`, `v_lshrrev_b64` or `v_ashrrev_i64` takes its amount from the last VGPR of a block of 8, "
        "and the program does not use the next VGPR."
    )
    mitigation = (
        "Another register for the amount. The repair copies it into the destination first. "
        "A shift in place is left to you, since no register is known to be free."
    )
    strict = "LLVM moves such an amount, but it may matter only if the next VGPR is not allocated"
    source = in_llvm("fixShift64HighRegBug")
    example = """
        v_lshlrev_b64 v[0:1], v7, v[2:3]
    """
    example_target = "gfx90a"

    @checks(SHIFT_64)
    def shift(self, instruction: Instruction, past: Past) -> Hazard | None:
        amount, value = instruction.operands
        if amount.reg is None or not amount.mask & VGPR_MASK or (amount.reg - VGPR0 + 1) % _BLOCK:
            return None
        if _used_vgprs(self.program) & amount.mask << 1:
            return None
        fix: tuple[Instruction, ...] = ()
        if not value.mask & instruction.writes:
            spare = Operand.register(instruction.definitions[0].reg or VGPR0)
            fix = build("v_mov_b32", [spare], [amount]), instruction.changed(operands=(spare, value))
        does = "shifts 64 bits by {}, the last of its block of 8 VGPRs, and nothing uses the next one"
        return Hazard(fix, (), does, amount.mask)
