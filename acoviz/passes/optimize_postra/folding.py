"""Builds the instruction that does a move's swizzle itself, where the hardware has one."""

from __future__ import annotations

from acoviz.ir import Instruction
from acoviz.ir.signs import SIGNS, signed
from acoviz.ir.vop3 import need_of_vop3
from acoviz.isa.registers import EXEC_MASK, VECTOR_MASK
from acoviz.isa.targets import Generation
from acoviz.isa.valu.operands import has_dpp_form, swapped, takes_float32_modifiers

_HALVES = frozenset({"hi", "lo"})


def fold(move: Instruction, user: Instruction, index: int, generation: Generation) -> Instruction | str:
    """`user` with the swizzle and source of `move` in place of its operand `index`, or why there is none."""
    source, taken = move.operands[0], user.operands[index]
    is_dpp8 = "dpp8" in move.modifiers
    if source.mods & SIGNS:
        if is_dpp8 and not generation.has.vop3_dpp:
            return "DPP8 cannot negate or take an absolute value before GFX11"
        if taken.mods & _HALVES or not takes_float32_modifiers(user.opcode, index, generation):
            return f"the move changes the sign, and {user.mnemonic} has no such modifier for a 32-bit float"

    code = swapped(user.opcode, index) if index else user.opcode
    if code is None or taken.implicit:
        return f"only the first operand takes a swizzle, and those of {user.mnemonic} cannot change places"
    operands = list(user.operands)
    operands[index] = operands[0]
    source = signed(source._replace(mods=source.mods | taken.mods - SIGNS), taken.mods)
    operands[0] = source._replace(byte=taken.byte, bytes=taken.bytes)
    swizzle = dict(move.modifiers)
    if not is_dpp8:
        swizzle.setdefault("bound_ctrl", "1")
    # A new opcode also drops the spelling, whose _e32 or _e64 may no longer be right.
    folded = user.changed(opcode=code, operands=tuple(operands), modifiers={**user.modifiers, **swizzle})
    return _obstacle(folded, generation) or folded


def _obstacle(folded: Instruction, generation: Generation) -> str | None:
    operands, everything = folded.operands, folded.operands + folded.definitions
    if folded.is_sdwa:
        return "an instruction cannot have both SDWA and DPP"
    if not has_dpp_form(folded.opcode, generation):
        return f"{folded.name} has no usable DPP form on {generation}"
    if any(each.mask & VECTOR_MASK and each.size > 1 for each in everything):
        return "DPP does not take 64-bit values"
    if folded.writes & EXEC_MASK:
        return "DPP is not safe on an instruction that writes exec"
    if any(operand.literal for operand in operands):
        return "the DPP word takes the place of the literal"
    if len(operands) > 1 and not operands[1].mask & VECTOR_MASK and not generation.has.dpp_scalar_src1:
        return "before GFX11.5 the second operand must then be a VGPR too"
    if not generation.has.vop3_dpp and (need := need_of_vop3(folded)):
        return f"{need} needs VOP3, which has no DPP before GFX11"
    return None
