"""What the number of waves depends on, as far as the IR before register allocation shows it."""

from __future__ import annotations

from collections.abc import Sequence

from acoviz.ir import Instruction, Program
from acoviz.ir.capacity import Capacity, Registers, round_up
from acoviz.isa.opcodes import Format
from acoviz.isa.registers import SGPR_COUNT, VCC_MASK, VGPR0, VGPR_MASK, span
from acoviz.passes.liveness import Footprint

_BYTES_PER_INTERPOLANT = 48
_USE_SHARED_VGPRS = ("p_bpermute_shared_vgpr", "p_permlane64_shared_vgpr")


def capacity_of(program: Program) -> Capacity:
    """An LDS size that is not known counts as none."""
    has, codes = program.target.has, {each.opcode for each in program.instructions}
    lds_size = round_up(program.lds_size or 0, has.lds_granule)
    if program.shader_stage == "PIXEL_SHADER":
        attributes = {name.partition(".")[0] for each in program.instructions for name in each.modifiers}
        lds_size += _BYTES_PER_INTERPOLANT * sum(name.startswith("attr") for name in attributes)
    shares_vgprs = any(code.name in _USE_SHARED_VGPRS for code in codes)
    sgprs = 0
    if has.simd.sgprs and any(code.format is Format.SCRATCH for code in codes):
        sgprs = has.reserved_sgprs
    elif has.simd.sgprs and any(map(_needs_vcc, program.instructions)):
        sgprs = 2
    return Capacity(
        program, lds_size, Registers(program.target.simd(program.wave_size).vgpr_granule * shares_vgprs, sgprs)
    )


def _needs_vcc(instruction: Instruction) -> bool:
    encoding = instruction.opcode.format
    if encoding is Format.VOP2 and (len(instruction.definitions) == 2 or instruction.name == "v_cndmask_b32"):
        return True
    return encoding is Format.VOPC or bool((instruction.operand_reads | instruction.writes) & VCC_MASK)


def peak_of(blocks: Sequence[Sequence[Footprint]]) -> Registers:
    """The highest demand, or the highest register that an input or output must be in."""
    vgprs = sgprs = pinned = 0
    for block in blocks:
        for each in block:
            vgprs = max(vgprs, each.live_vgprs + each.extra_vgprs)
            sgprs = max(sgprs, each.live_sgprs + each.extra_sgprs)
            pinned |= each.needs.instruction.writes | each.needs.instruction.operand_reads
    highest_vgpr, highest_sgpr = (
        ((pinned & VGPR_MASK) >> VGPR0).bit_length(),
        (pinned & span(0, SGPR_COUNT)).bit_length(),
    )
    return Registers(max(vgprs, highest_vgpr), max(sgprs, highest_sgpr))
