"""Whether a VALU instruction takes the long encoding, which ACO's print does not say."""

from __future__ import annotations

from acoviz.ir.instruction import Instruction
from acoviz.ir.operand import Operand
from acoviz.isa.generations import Features
from acoviz.isa.opcodes import Format
from acoviz.isa.registers import EXEC, SCALAR_MASK, VCC, VECTOR_MASK, VGPR0

_HALF_ADDRESSABLE = VGPR0 + 128
"""GFX11's short encodings spend a bit of each VGPR number on the choice of half."""


def is_vgpr(operand: Operand) -> bool:
    return operand.reg is not None and operand.reg >= VGPR0


def needs_vop3(instruction: Instruction, has: Features) -> bool:
    """ACO's print does not name the encoding, so this asks whether the short one could hold the instruction."""
    if instruction.spelling.endswith(("_e32", "_e64", "_e64_dpp")):
        return "_e64" in instruction.spelling
    operands, definitions, modifiers = instruction.operands, instruction.definitions, instruction.modifiers
    if modifiers and instruction.is_sdwa:
        return False
    if "clamp" in modifiers or "omod" in modifiers:
        return True
    for operand in operands:
        if mods := operand.mods:
            if ("neg" in mods or "abs" in mods) and (not instruction.is_dpp or "dpp8" in modifiers):
                return True
            if "hi" in mods and not (has.true16 and is_vgpr(operand)):
                return True
    for each in definitions + operands if has.true16 else ():
        if each.bytes == 2 and (each.reg or 0) >= _HALF_ADDRESSABLE:
            return True
    if instruction.opcode.format is Format.VOP1 or "ignores_exec" in instruction.opcode.traits:
        return False
    # The second source must be a VGPR, and a lane mask must be vcc. A literal there is that of `v_fmamk`.
    if len(operands) > 1 and not is_vgpr(operands[1]) and "mk_" not in instruction.name:
        return True
    if len(operands) < 3 and not instruction.writes & SCALAR_MASK:
        return False
    masks = [each.reg for each in definitions if each.reg != EXEC] + [each.reg for each in operands[2:]]
    return any(register is not None and register < VGPR0 and register != VCC for register in masks)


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
