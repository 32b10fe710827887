"""The registers that a program is allotted, and how many of its waves then fit on a SIMD."""

from __future__ import annotations

from typing import NamedTuple

from acoviz.ir import Program
from acoviz.ir.capacity import Capacity, Registers, round_up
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


def occupancy_of(program: Program) -> Occupancy:
    used = 0
    for instruction in program.instructions:
        used |= instruction.operand_reads | instruction.writes
    scalars = _scalar_count(program, used) if program.target.has.simd.sgprs else 0
    return occupancy_with(scalars, _vector_count(program, used), program)


def occupancy_with(scalars: int, vectors: int, program: Program) -> Occupancy:
    capacity, used = Capacity(program), Registers(vectors, scalars)
    (vgprs, sgprs), whole = capacity.allotted(used), capacity.waves(used)
    nameable = vgprs if program.target.agprs else min(vgprs, program.target.has.vgprs)
    return Occupancy(sgprs, nameable, capacity.waves_by_registers(used), whole, min(whole, capacity.workgroup_share))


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
