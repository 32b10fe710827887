"""Whether a VALU instruction takes the long encoding, which ACO's print does not say."""

from __future__ import annotations

from acoviz.ir.instruction import Instruction
from acoviz.isa.opcodes import Format
from acoviz.isa.registers import VCC, VECTOR_MASK


def need_of_vop3(instruction: Instruction) -> str | None:
    """For an instruction with DPP: what about it does not fit VOP1, VOP2 or VOPC."""
    operands = instruction.operands
    if instruction.opcode.format in (Format.VOP3, Format.VOP3P) or "_e64" in instruction.spelling:
        return instruction.mnemonic
    if len(operands) > 1 and not operands[1].mask & VECTOR_MASK:
        return "a second operand that is not a VGPR"
    if any(each.reg != VCC for each in instruction.definitions + operands[2:] if not each.mask & VECTOR_MASK):
        return "a lane mask other than vcc"
    if "clamp" in instruction.modifiers or "omod" in instruction.modifiers:
        return "an output modifier"
    if "dpp8" in instruction.modifiers and any(operand.mods & {"neg", "abs"} for operand in operands):
        return "an input modifier with DPP8"
    return None
