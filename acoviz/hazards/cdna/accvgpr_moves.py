"""gfx908: the moves between VGPRs and AGPRs run in the matrix unit, and their results come late."""

from __future__ import annotations

from acoviz.hazards.cdna.base import MEMORY, MFMA, CdnaRule
from acoviz.hazards.cdna.mfma_neighbours import InterruptedForwarding
from acoviz.hazards.engine.hazard import Hazard, strict_only, worst
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import checks, starts
from acoviz.hazards.sources import ONLY_LLVM, in_llvm
from acoviz.ir import Instruction
from acoviz.isa.cdna.forwarding import ACCVGPR_READ, ACCVGPR_WRITE
from acoviz.isa.cdna.matrix import ACCUMULATOR
from acoviz.isa.registers import AGPR_MASK, VGPR_MASK


class _Gfx908Rule(CdnaRule):
    versions = (1,)
    example_target = "gfx908"


class AccVGPRWriteThenRead(_Gfx908Rule):
    trigger = "`v_accvgpr_write_b32` writes an AGPR, and an MFMA or `v_accvgpr_read_b32` reads it."
    mitigation = "3 wait states; 1 if it is the MFMA's C."
    caution = "LLVM waits as long before a second write of the AGPR, which is left to strict mode."
    source = in_llvm("checkMAIHazards908")
    example = """
        v_accvgpr_write_b32 a0, 0
        v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]
    """

    @checks(MFMA)
    def multiply(self, instruction: Instruction, past: Past) -> Hazard | None:
        a, b = instruction.operands[:ACCUMULATOR]
        factors = past.needs(3, (a.mask | b.mask) & AGPR_MASK, ACCVGPR_WRITE, "reads {} as A or B")
        return worst((factors, past.needs(1, instruction.operands[ACCUMULATOR].mask, ACCVGPR_WRITE, "reads {} as C")))

    @checks(ACCVGPR_READ)
    def move(self, instruction: Instruction, past: Past) -> Hazard | None:
        return past.needs(3, instruction.operand_reads, ACCVGPR_WRITE)

    @checks(ACCVGPR_WRITE)
    def overwrite(self, instruction: Instruction, past: Past) -> Hazard | None:
        hazard = past.needs(3, instruction.writes, ACCVGPR_WRITE, "overwrites {}")
        return strict_only(hazard, ONLY_LLVM) if self.hardware else hazard


class AccVGPRReadThenMemory(_Gfx908Rule):
    trigger = "`v_accvgpr_read_b32` writes a VGPR, and a memory instruction reads it."
    mitigation = "2 wait states."
    source = in_llvm("checkMAILdStHazards")
    example = """
        v_accvgpr_read_b32 v1, a0
        ds_write_b32 v0, v1
    """

    @checks(MEMORY)
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        return past.needs(2, instruction.operand_reads & VGPR_MASK, ACCVGPR_READ)


class AccVGPRMoveBetweenVALUAndMemory(_Gfx908Rule, InterruptedForwarding):
    trigger = "VALU writes a VGPR, a move to or from an AGPR comes next, and then a memory instruction reads the VGPR."
    mitigation = "2 wait states after the write, so 1 more."
    source = in_llvm("checkMAILdStHazards")
    example = """
        v_mov_b32 v1, 0
        v_accvgpr_read_b32 v2, a0
        ds_write_b32 v0, v1
    """

    @starts(f"{ACCVGPR_READ} {ACCVGPR_WRITE}")
    def move(self, instruction: Instruction) -> None:
        self.interrupt(instruction)
