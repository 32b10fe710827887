"""The registers that a program is allotted, and how many of its waves then fit on a SIMD."""

from __future__ import annotations

from typing import NamedTuple

from acoviz.ir import Program
from acoviz.ir.capacity import Capacity, Registers, registers_used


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
    vectors, scalars = registers_used(program)
    return occupancy_with(scalars, vectors, program)


def occupancy_with(scalars: int, vectors: int, program: Program) -> Occupancy:
    capacity, used = Capacity(program), Registers(vectors, scalars)
    (vgprs, sgprs), whole = capacity.allotted(used), capacity.waves(used)
    nameable = vgprs if program.target.agprs else min(vgprs, program.target.has.vgprs)
    return Occupancy(sgprs, nameable, capacity.waves_by_registers(used), whole, min(whole, capacity.workgroup_share))
