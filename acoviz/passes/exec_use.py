"""Which instructions ACO takes to depend on exec."""

from __future__ import annotations

from functools import cache

from acoviz.ir import Instruction
from acoviz.isa.opcodes import Format, Opcode, matches
from acoviz.isa.registers import EXEC_MASK

_ONE_LANE = "v_readlane_b32* v_writelane_b32*"
_SCALAR_USERS = "s_cbranch_execz s_cbranch_execnz s_setpc_b64 s_swappc_b64 s_call_b64"
_COPIES = frozenset({"p_create_vector", "p_extract_vector", "p_split_vector", "p_phi", "p_parallelcopy"})
_FOR_THE_WAVE = "p_spill p_reload p_end_linear_vgpr p_logical_start p_logical_end p_startpgm p_end_wqm p_init_scratch"


@cache
def _by_opcode(code: Opcode) -> bool | None:
    """None where the operands or results decide."""
    if code.is_valu:
        return not matches(code.name, _ONE_LANE)
    if code.is_salu or code.is_smem or code.format in (Format.PSEUDO_BRANCH, Format.PSEUDO_BARRIER):
        return matches(code.name, _SCALAR_USERS) or None
    return None if code.name in _COPIES or matches(code.name, f"{_FOR_THE_WAVE} p_start_linear_vgpr") else True


def needs_exec(instruction: Instruction) -> bool:
    """ACO's `needs_exec_mask`: whether it works on the active lanes, or reads exec as a value."""
    code = instruction.opcode
    if (fixed := _by_opcode(code)) is not None:
        return fixed
    if code.name == "p_start_linear_vgpr":
        return bool(instruction.operands)
    if code.name in _COPIES and any(each.bank != "s" for each in instruction.definitions):
        return True
    return bool(instruction.operand_reads & EXEC_MASK)
