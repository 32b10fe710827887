"""What a kernel takes of a CU, and how many of its waves a SIMD then runs at a time."""

from __future__ import annotations

from dataclasses import dataclass, replace

from acoviz.ir import Program
from acoviz.ir.capacity import Capacity, Registers, registers_used
from acoviz.isa.opcodes import Format
from acoviz.paths.workgroup.shapes import is_known_size
from acoviz.wording import plural

_USUAL_WORKGROUP = 256


@dataclass(frozen=True, repr=False)
class Resources:
    vgprs: int
    """For a lane, with the AGPRs."""
    lds: int
    """In bytes, for a workgroup."""
    scratch: int
    """In bytes, for a lane."""
    spills: int
    """The VGPRs that the compiler says it has spilled to scratch."""
    waves: int
    """On one SIMD, with whole workgroups and their LDS."""
    obstacle: str
    """Why it cannot be launched, or nothing."""
    assumed: tuple[str, ...]
    capacity: Capacity

    @property
    def fits(self) -> bool:
        return not self.obstacle

    @property
    def most_vgprs(self) -> int:
        """With which a workgroup can still be launched."""
        return self.capacity.registers_for(self.capacity.workgroup_share).vgprs

    def waves_with(self, vgprs: int = 0, lds: int = 0) -> int:
        """If it took so much more. 0 if that does not fit."""
        if self.vgprs + vgprs > self.most_vgprs or self.lds + lds > self.capacity.program.target.has.lds_per_cu:
            return 0
        return min(self.waves, replace(self.capacity, lds_size=self.lds + lds).waves(Registers(self.vgprs + vgprs, 0)))

    @property
    def warnings(self) -> list[str]:
        """What matters more than any wait."""
        found = [f"It cannot be launched: {self.obstacle}."] if self.obstacle else []
        if self.spills:
            found.append(
                f"It spills {plural(self.spills, 'VGPR')} to scratch memory. Use fewer, as with a smaller tile."
            )
        return found

    def as_json(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in ("vgprs", "lds", "scratch", "spills", "waves", "fits")}

    def __repr__(self) -> str:
        parts = [plural(self.vgprs, "VGPR"), f"{self.lds:,} bytes of LDS" if self.lds else "no LDS"]
        if self.scratch:
            parts.append(f"{self.scratch:,} bytes of scratch a lane")
        return f"{', '.join(parts)}: {plural(self.waves, 'wave') if self.fits else 'no wave'} on a SIMD"


def resources_of(program: Program, lds_in_use: int) -> Resources:
    """`lds_in_use` is the end of the highest address that is known to be touched."""
    declared, used, assumed = program.declared, registers_used(program), []
    launched = program
    if not is_known_size(program) and program.workgroup_size > _USUAL_WORKGROUP:
        launched = replace(program, workgroup_size=_USUAL_WORKGROUP)
        assumed.append(f"A workgroup is taken to have {_USUAL_WORKGROUP} work-items; workgroup_size= gives another.")
    lds = program.lds_size or min(lds_in_use, program.target.has.lds_per_cu)
    if lds and not program.lds_size:
        assumed.append("The size of LDS is taken from the addresses in use; lds_size= gives another.")
    used = used._replace(vgprs=max(used.vgprs, declared.vgprs or 0))
    capacity, scratch = Capacity(launched, lds), declared.scratch
    if scratch is None:
        accesses = (each for each in program.instructions if each.opcode.format is Format.SCRATCH)
        scratch = 4 * len({each.modifiers.get("offset") for each in accesses})
    obstacle, most = "", program.target.has.lds_per_cu
    if lds > most:
        obstacle = f"it needs {lds:,} bytes of LDS, and a workgroup can have {most:,}"
    elif used.vgprs > (most := capacity.registers_for(capacity.workgroup_share).vgprs):
        obstacle = f"it needs {used.vgprs} VGPRs, and a workgroup of {launched.workgroup_size} can have {most} a lane"
    spills = declared.vgpr_spills or 0
    return Resources(used.vgprs, lds, scratch, spills, capacity.waves(used), obstacle, tuple(assumed), capacity)
