"""Whether a SIMD of 32 lanes takes the two halves of a wave64 one after the other, or side by side."""

from __future__ import annotations

from functools import cache

from acoviz.ir.instruction import Instruction
from acoviz.isa.opcodes import Format, Opcode, matches
from acoviz.isa.registers import VGPR0
from acoviz.isa.targets import Generation
from acoviz.isa.timing.costs import has_second_alu


@cache
def _halves_side_by_side(code: Opcode, generation: Generation) -> bool | None:
    """None where the operands decide."""
    if not generation.has.second_alu or not code.is_valu:
        return False
    if matches(code.name, "v_fma_mix*"):
        return None
    if code.format is Format.VINTERP_INREG:
        return generation.has.second_alu_interpolates
    if code.format is Format.VOPC:
        return generation.has.second_alu_compares and code.cost == "valu32"
    return has_second_alu(code)


def _is_for_whole_wave(code: Opcode) -> bool:
    return code.is_salu or code.cost in ("smem", "other", "wmma", "valu_pseudo_scalar_trans")


def passes_of(code: Opcode, generation: Generation) -> int:
    """0 where its operands decide."""
    together = _is_for_whole_wave(code) or _halves_side_by_side(code, generation)
    return 0 if together is None else 1 if together else 2


def issues_twice(instruction: Instruction, generation: Generation) -> bool:
    """Whether a wave64 on a 32-lane SIMD takes two passes over it."""
    code = instruction.opcode
    if _is_for_whole_wave(code):
        return False
    together = _halves_side_by_side(code, generation)
    if together is None:
        *_, addend = operands = instruction.operands
        half_addend, half_result = not addend.mods.isdisjoint(("lo", "hi")), code.name != "v_fma_mix_f32"
        vgprs = {(operand.reg, operand.byte) for operand in operands if (operand.reg or 0) >= VGPR0}
        together = half_addend == half_result and len(vgprs) < 3
    return not together or (bool(instruction.modifiers) and instruction.is_dpp)
