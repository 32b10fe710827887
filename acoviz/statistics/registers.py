"""The registers that a program is allotted, and how many of its waves then fit on a SIMD."""

from __future__ import annotations

from typing import NamedTuple

from acoviz.ir import Program
from acoviz.isa.opcodes import Format
from acoviz.isa.registers import (
    AGPR0,
    FLAT_SCRATCH,
    SGPR_COUNT,
    VCC_MASK,
    VGPR0,
    VGPR_MASK,
    RegisterMask,
    span,
)

_WORKGROUPS_PER_CU = 16


class Occupancy(NamedTuple):
    """From the registers in the code. LDS may allow fewer waves, but the code does not show its size."""

    sgprs: int
    vgprs: int
    waves: int
    """On one SIMD, as far as registers go."""
    waves_in_workgroups: int
    """The same, with only whole workgroups."""
    workgroup_share: int
    """The waves that one workgroup puts on a SIMD."""


def divide_up(number: int, divisor: int) -> int:
    return -(-number // divisor)


def round_up(number: int, granule: int) -> int:
    return divide_up(number, granule) * granule


def occupancy_of(program: Program) -> Occupancy:
    used = 0
    for instruction in program.instructions:
        used |= instruction.operand_reads | instruction.writes
    scalars = _scalar_count(program, used) if program.target.has.simd.sgprs else 0
    return occupancy_with(scalars, _vector_count(program, used), program)


def occupancy_with(scalars: int, vectors: int, program: Program) -> Occupancy:
    simd = program.target.simd(program.wave_size)
    vgprs = round_up(max(vectors, 1), simd.vgpr_granule)
    waves, sgprs = min(simd.waves, simd.vgprs // vgprs), simd.sgpr_granule
    if simd.sgprs:
        sgprs = round_up(max(scalars, 1), simd.sgpr_granule)
        waves = min(waves, simd.sgprs // sgprs)
    waves = max(waves, 1)  # a demand that does not fit is spilled

    cus = 2 if program.wgp_mode and program.target.has.wgp_mode else 1
    simds, per_workgroup = simd.per_cu * cus, divide_up(program.workgroup_size, program.wave_size)
    workgroups = max(waves * simds // per_workgroup, 1)
    if per_workgroup > 1:
        workgroups = min(workgroups, _WORKGROUPS_PER_CU * cus)
    whole = min(waves, divide_up(workgroups * per_workgroup, simds))
    nameable = vgprs if program.target.agprs else min(vgprs, program.target.has.vgprs)
    return Occupancy(sgprs, nameable, waves, whole, min(whole, divide_up(per_workgroup, simds)))


def _vector_count(program: Program, used: RegisterMask) -> int:
    """CDNA1 has a file of AGPRs beside the VGPRs. Later ones put the AGPRs after the VGPRs in one file."""
    vgprs, agprs = ((used & VGPR_MASK) >> VGPR0).bit_length(), (used >> AGPR0).bit_length()
    return round_up(vgprs, 4) + agprs if agprs and program.target.unified_vgpr_file else max(vgprs, agprs)


def _scalar_count(program: Program, used: RegisterMask) -> int:
    """Before GFX10, vcc and flat_scratch take the last registers of a wave's share."""
    extra = 2 if used & VCC_MASK else 0
    if used & span(FLAT_SCRATCH, 2) or any(each.opcode.format is Format.SCRATCH for each in program.instructions):
        extra = program.target.has.reserved_sgprs
    return (used & span(0, SGPR_COUNT)).bit_length() + extra
