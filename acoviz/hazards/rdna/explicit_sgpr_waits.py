"""From GFX11: the SGPR hazards as the more careful compiler sees them.

LLVM and ACO each accept some things in place of the wait that the other does not. The rules in `sgpr_rewrites` take
either one's word. These ask for the wait unless both agree that it is not needed.
"""

from __future__ import annotations

from acoviz.hazards.engine.fields import Registers
from acoviz.hazards.engine.hazard import Hazard
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule, checks, ends, starts
from acoviz.hazards.rdna.sgpr_rewrites import (
    BELOW_M0,
    SCALAR_ALU,
    apply_waits,
    flush,
    forgets_reads,
    stale_read,
    whole_pairs,
)
from acoviz.hazards.sources import ACO, in_llvm
from acoviz.ir import Entry, Instruction
from acoviz.isa.registers import M0_MASK
from acoviz.isa.targets import GFX11, GFX11_5, GFX12


class _RewriteWithoutWait(Rule):
    in_pass = False
    strict = "one of LLVM and ACO waits here, but the other takes the hazard to have ended"
    mitigation = "`sa_sdst(0)` after a SALU write, and `va_sdst(0)` or `va_vcc(0)` after a VALU write."

    read_by_valu = Registers("read {} on the VALU", label="read by VALU")
    by_salu = Registers("wrote {}", label="then written by SALU")
    by_valu = Registers("wrote {}", label="then written by VALU")

    @checks(f"VALU {SCALAR_ALU}")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        if not (read := instruction.operand_reads & (self.by_salu.value | self.by_valu.value)):
            return None
        by_salu, by_valu = self.by_salu & read, self.by_valu & read if instruction.opcode.is_valu else 0
        return stale_read(self.by_salu, by_salu, self.by_valu, by_valu) if by_salu or by_valu else None

    @checks("LEAVES")
    def leave(self, instruction: Instruction, past: Past) -> Hazard | None:
        return None if instruction.targets else flush(self, self.by_salu, self.by_valu)

    @ends("s_waitcnt_depctr")
    @ends(SCALAR_ALU)
    def wait(self, instruction: Instruction) -> None:
        """SALU waits for VALU writes by itself."""
        if self.by_salu.value or self.by_valu.value:
            apply_waits(instruction, self.by_salu, self.by_valu)

    @ends(f"VALU {SCALAR_ALU}")
    def write(self, instruction: Instruction) -> None:
        if written := self.read_by_valu.value & instruction.writes:
            field = self.by_valu if instruction.opcode.is_valu else self.by_salu
            field.add(written, instruction, self.read_by_valu.chain(written))


class MaskRewriteWithoutWait(_RewriteWithoutWait):
    generations = (GFX11, GFX11_5)
    wave_sizes = (64,)
    trigger = (
        "As VALUMaskWriteHazard, where only ACO takes it to have ended: by a VALU instruction that reads an SGPR, or "
        "by one that implies the wait. Or the wave goes on to other code before the wait."
    )
    source = in_llvm("fixVALUMaskWriteHazard")
    example = """
        v_cndmask_b32 v0, 0, 1, s[0:1]
        v_mov_b32 v1, s8
        s_mov_b32 s1, 0
        s_mov_b32 s2, s1
    """

    read_by_valu = Registers("read {} as a lane mask", label="read as a lane mask")

    def write(self, instruction: Instruction) -> None:
        if self.read_by_valu.value & instruction.writes:
            super().write(instruction)
            self.read_by_valu.clear(instruction.writes)

    @starts("READS_LANE_MASK")
    def mask_read(self, instruction: Instruction) -> None:
        self.read_by_valu.add(instruction.operands[-1].mask & BELOW_M0, instruction)


class SGPRRewriteWithoutWait(_RewriteWithoutWait):
    generations = (GFX12,)
    trigger = (
        "As VALUReadSGPRHazard, where only ACO takes it to have ended: by a FLAT, global or scratch instruction, by a "
        "VALU write of an SGPR, or by 10 SALU instructions. Or the register is m0, which only ACO guards. "
        "Or the wave goes on to other code before the wait."
    )
    source = f"{ACO}; LLVM's AMDGPUWaitSGPRHazards.cpp"
    example = """
        v_mov_b32 v0, s0
        s_add_co_i32 s0, s0, 1
        global_load_b32 v5, v4, s[8:9]
        v_mov_b32 v1, s0
    """

    def begin(self) -> None:
        """Code that the text does not show may have read any SGPR."""
        if self.program.entry is Entry.FUNCTION:
            self.read_by_valu.add(BELOW_M0, None)

    def after_call(self, call: Instruction) -> None:
        self.read_by_valu.add(BELOW_M0, None)

    @starts("VALU")
    def valu_read(self, instruction: Instruction) -> None:
        if read := instruction.operand_reads & (BELOW_M0 | M0_MASK):
            self.read_by_valu.add(whole_pairs(read & BELOW_M0) | read, instruction)

    @ends("SMEM MUBUF MTBUF MIMG")
    def access(self, instruction: Instruction) -> None:
        self.by_salu.value = self.by_valu.value = 0

    @checks("ds_nop")
    def forget(self, instruction: Instruction, past: Past) -> None:
        if forgets_reads(past):
            self.read_by_valu.clear()
