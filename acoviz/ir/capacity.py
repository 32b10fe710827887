"""How many waves of a program a SIMD has room for, and how many registers each may then use."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from acoviz.ir.program import Program
from acoviz.isa.generations import Simd
from acoviz.isa.opcodes import Format
from acoviz.isa.registers import AGPR0, FLAT_SCRATCH, SGPR_COUNT, VCC_MASK, VGPR0, VGPR_MASK, RegisterMask, span

_WORKGROUPS_PER_CU = 16
_MOST_SGPRS_ALLOTTED = 128


class Registers(NamedTuple):
    """A number of registers of each kind."""

    vgprs: int
    sgprs: int


def divide_up(number: int, divisor: int) -> int:
    return -(-number // divisor)


def round_up(number: int, granule: int) -> int:
    return divide_up(number, granule) * granule


@dataclass(frozen=True)
class Capacity:
    program: Program
    lds_size: int = 0
    """The bytes that one workgroup is allotted."""
    reserved: Registers = Registers(0, 0)  # noqa: RUF009 - a tuple
    """What a wave is allotted beside the registers that hold its values, such as vcc before GFX10."""

    @property
    def simd(self) -> Simd:
        return self.program.target.simd(self.program.wave_size)

    @property
    def workgroup_share(self) -> int:
        """The waves that one workgroup puts on a SIMD."""
        return divide_up(self._waves_per_workgroup, self.simd.per_cu * self._cus)

    def allotted(self, used: Registers) -> Registers:
        simd = self.simd
        vgprs = round_up(max(used.vgprs, 1), simd.vgpr_granule) + self.reserved.vgprs
        sgprs = used.sgprs + self.reserved.sgprs if simd.sgprs else 1
        return Registers(vgprs, round_up(max(sgprs, 1), simd.sgpr_granule))

    def waves_by_registers(self, used: Registers) -> int:
        """At least 1, since a demand that does not fit is spilled."""
        simd, (vgprs, sgprs) = self.simd, self.allotted(used)
        return max(min(simd.waves, simd.vgprs // vgprs, simd.sgprs // sgprs if simd.sgprs else simd.waves), 1)

    def in_workgroups(self, waves: int) -> int:
        """How many of these waves are left when only whole workgroups count, each with its LDS."""
        simds, has = self.simd.per_cu * self._cus, self.program.target.has
        workgroups = waves * simds // self._waves_per_workgroup
        if self.lds_size:
            workgroups = min(workgroups, has.lds_per_cu * self._cus // round_up(self.lds_size, has.lds_granule))
        if self._waves_per_workgroup > 1:
            workgroups = min(workgroups, _WORKGROUPS_PER_CU * self._cus)
        return min(waves, divide_up(max(workgroups, 1) * self._waves_per_workgroup, simds))

    def waves(self, used: Registers) -> int:
        return self.in_workgroups(self.waves_by_registers(used))

    def registers_for(self, waves: int) -> Registers:
        """The most that each of so many waves can use."""
        simd, target = self.simd, self.program.target
        vgprs = simd.vgprs // waves // simd.vgpr_granule * simd.vgpr_granule
        vgprs = (vgprs if target.unified_vgpr_file else min(vgprs, target.has.vgprs)) - self.reserved.vgprs
        if not simd.sgprs:
            return Registers(vgprs, simd.sgpr_granule)
        sgprs = min(simd.sgprs // waves, _MOST_SGPRS_ALLOTTED) // simd.sgpr_granule * simd.sgpr_granule
        return Registers(vgprs, min(sgprs - self.reserved.sgprs, target.has.named_sgprs))

    @property
    def _cus(self) -> int:
        return 2 if self.program.wgp_mode and self.program.target.has.wgp_mode else 1

    @property
    def _waves_per_workgroup(self) -> int:
        return divide_up(self.program.workgroup_size, self.program.wave_size)


def registers_used(program: Program) -> Registers:
    """Up to the highest that its code names. SGPRs count only where waves share a file of them."""
    used = 0
    for instruction in program.instructions:
        used |= instruction.operand_reads | instruction.writes
    return Registers(_vector_count(program, used), _scalar_count(program, used) if program.target.has.simd.sgprs else 0)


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
