"""GFX6 to GFX9: wait states between a VALU instruction and the readers that its result is not forwarded to."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import ClassVar

from acoviz.hazards.engine.contents import has_write, instructions_of
from acoviz.hazards.engine.fields import Countdown
from acoviz.hazards.engine.hazard import Hazard, Link, nops, shipped_without, too_close, worst
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule, checks, leaving, starts
from acoviz.hazards.sources import ACO, ACO_NOTES, WAIT_STATE_TABLE, cite, in_llvm
from acoviz.ir import Instruction
from acoviz.isa.opcode_groups import Selector, select
from acoviz.isa.registers import EXEC_MASK, SCALAR_MASK, VCC_MASK, VECTOR_MASK, VGPR_MASK, RegisterMask
from acoviz.isa.targets import GFX6, GFX7, GFX8, GFX9, Generation

VECTOR_ALU = "VALU VINTRP"
MAY_BE_DPP = "VOP1 VOP2 VOPC"


class GcnRule(Rule):
    generations: ClassVar[Collection[Generation]] = (GFX6, GFX7, GFX8, GFX9)

    def before_leaving(self, past: Past) -> Hazard | None:
        for _, field in self.fields():
            if isinstance(field, Countdown) and field.value:
                return leaving(nops(field.value), field.chain())
        return self.pending(nops(1))  # the other fields last until the next real instruction


def may_swizzle(rule: Rule) -> bool:
    """For `applies`. The pass keeps a rule for DPP in any case, since code that it cannot see may have some."""
    return not rule.hardware or any(each.is_dpp for each in instructions_of(rule.program, MAY_BE_DPP))


def counted(countdown: Countdown, needs: int, does: str) -> Hazard | None:
    """The hazard of a countdown that started at `needs`."""
    chain = countdown.chain()
    return too_close(needs, needs - countdown.value, chain, does, chain[-1].registers) if chain else None


def recent_write(past: Past, registers: RegisterMask, by: Selector, needs: int) -> Hazard | None:
    """For `before_leaving`: the wait states that any reader of a recent write could need. A jump is one of them."""
    needs -= past.wait_states(past.current)
    for instruction, passed, _ in past.within(needs):
        if (written := instruction.writes & registers) and select(by)(instruction.opcode):
            return leaving(nops(needs - passed), (Link(instruction, "wrote {}", written),))
    return None


def _after_valu_write(rule: Rule, past: Past, needs: int, instruction: Instruction) -> Hazard | None:
    """The wait states between a VALU write of an SGPR and a memory instruction that reads it."""
    if rule.hardware:
        return past.needs(needs, instruction.operand_reads & SCALAR_MASK, VECTOR_ALU)
    for earlier, passed, _ in past.within(needs):
        if (read := earlier.writes & instruction.operand_reads & SCALAR_MASK) and select(VECTOR_ALU)(earlier.opcode):
            # ACO forgets an overwritten register only once the rest of its operand, above it, is overwritten too.
            operand = next(operand.mask for operand in instruction.operands if operand.mask & read)
            if _reaches(past, earlier, operand & -(read & operand & -(read & operand)), needs):
                return too_close(needs, passed, (Link(earlier, "wrote {}", read),), "reads {}", read)
    return None


def _reaches(past: Past, write: Instruction, registers: RegisterMask, limit: int) -> bool:
    """Whether on some path not all of the registers are overwritten between `write` and here."""

    def scan(code: Iterable[Instruction], carried: tuple[int, int]) -> tuple[int, int] | Hazard | None:
        passed, left = carried
        for earlier in code:
            if earlier.id == write.id:
                return Hazard(())
            passed, left = passed + past.wait_states(earlier), left & ~earlier.writes
            if passed >= limit or not left:
                return None
        return passed, left

    return bool(past.search(scan, (0, registers)))


class VALUWriteSGPRThenVMEM(GcnRule):
    trigger = "VALU writes an SGPR, and a buffer, image or FLAT instruction reads it."
    mitigation = "5 wait states."
    caution = (
        "On gfx942 the checker only warns if a SALU instruction in between reads a part of the same operands, "
        "which kernels in daily use rely on."
    )
    source = cite(ACO, "checkVMEMHazards")
    example = """
        v_readfirstlane_b32 s4, v0
        buffer_load_dword v1, v0, s[0:3], s4 offen
    """

    @checks("VMEM")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        return _after_valu_write(self, past, 5, instruction)

    def before_leaving(self, past: Past) -> Hazard | None:
        return recent_write(past, SCALAR_MASK, VECTOR_ALU, 5)


class VALUWriteExecThenVMEM(GcnRule):
    in_pass = False
    strict = "LLVM takes exec for an operand of every memory instruction, but AMD's guides and ACO do not"
    trigger = "VALU writes exec, and a buffer, image or FLAT instruction follows."
    mitigation = "5 wait states."
    source = in_llvm("checkVMEMHazards")
    example = """
        v_cmpx_eq_u32 vcc, 0, v0
        buffer_load_dword v1, v0, s[0:3], 0 offen
    """

    def applies(self) -> bool:
        return super().applies() and has_write(self.program, EXEC_MASK, "VALU")

    @checks("VMEM")
    def access(self, instruction: Instruction, past: Past) -> Hazard | None:
        return past.needs(5, EXEC_MASK, "VALU", "accesses memory under {}")


class WriteSGPRThenSMEM(GcnRule):
    generations = (GFX6,)
    trigger = "VALU writes an SGPR that SMEM reads, or SALU writes one that SMEM reads as a buffer descriptor."
    mitigation = "4 wait states."
    source = cite(ACO, "checkSMRDHazards")
    example = """
        v_readfirstlane_b32 s0, v0
        s_load_dword s4, s[0:1], 0x0
    """

    @checks("SMEM")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        return _after_valu_write(self, past, 4, instruction)

    @checks("SMEM")
    def read_descriptor(self, instruction: Instruction, past: Past) -> Hazard | None:
        if instruction.operands and instruction.operands[0].size > 2:
            return past.needs(4, instruction.operands[0].mask, "SALU", "reads {} as a buffer descriptor")
        return None

    def before_leaving(self, past: Past) -> Hazard | None:
        return recent_write(past, ~VECTOR_MASK, "SALU VALU", 4)


class VALUWriteSGPRThenLaneSelect(GcnRule):
    trigger = "VALU writes an SGPR, and `v_readlane_b32` or `v_writelane_b32` takes it as the lane."
    mitigation = "4 wait states."
    source = cite(ACO, "checkRWLaneHazards")
    example = """
        v_readfirstlane_b32 s0, v0
        v_readlane_b32 s1, v1, s0
    """

    @checks("v_readlane_b32* v_writelane_b32*")
    def select_lane(self, instruction: Instruction, past: Past) -> Hazard | None:
        return past.needs(4, instruction.operands[1].mask, VECTOR_ALU, "selects a lane with {}")


class VALUWriteVCCThenDivFmas(GcnRule):
    trigger = "VALU writes vcc, and `v_div_fmas` follows."
    mitigation = "4 wait states."
    source = cite(ACO, "checkDivFMasHazards")
    example = """
        v_div_scale_f32 v0, vcc, v1, v2, v1
        v_div_fmas_f32 v3, v0, v1, v2
    """

    valu_wr_vcc_then_div_fmas = Countdown("wrote {}", label="VALU wrote vcc")

    @starts("VALU")
    def write(self, instruction: Instruction) -> None:
        if instruction.writes & VCC_MASK:
            self.valu_wr_vcc_then_div_fmas.start(4, instruction, instruction.writes & VCC_MASK)

    @checks("v_div_fmas_*")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        return counted(self.valu_wr_vcc_then_div_fmas, 4, "reads {}")


class VALUWriteExecThenDPP(GcnRule):
    generations = (GFX8, GFX9)
    trigger = "VALU writes exec, and a DPP instruction follows."
    mitigation = "5 wait states."
    source = cite(ACO, "checkDPPHazards")
    example = """
        v_cmpx_eq_u32 vcc, 0, v0
        v_mov_b32_dpp v1, v2 row_shr:1 row_mask:0xf bank_mask:0xf
    """

    valu_wr_exec_then_dpp = Countdown("wrote {}", label="VALU wrote exec")

    def applies(self) -> bool:
        return super().applies() and (not self.hardware or has_write(self.program, EXEC_MASK, "VALU"))

    @starts("VALU")
    def write(self, instruction: Instruction) -> None:
        if instruction.writes & EXEC_MASK:
            self.valu_wr_exec_then_dpp.start(5, instruction, instruction.writes & EXEC_MASK)

    @checks(MAY_BE_DPP)
    def swizzle(self, instruction: Instruction, past: Past) -> Hazard | None:
        if instruction.modifiers and instruction.is_dpp:
            return counted(self.valu_wr_exec_then_dpp, 5, "swizzles lanes under {}")
        return None


class VALUWriteVGPRThenDPP(GcnRule):
    generations = (GFX8, GFX9)
    trigger = "VALU writes a VGPR, and a DPP instruction swizzles it."
    mitigation = "2 wait states."
    caution = "From CDNA3 the checker only warns if there is 1 wait state, which kernels in daily use rely on."
    source = cite(ACO, "checkDPPHazards")
    example = """
        v_add_f32 v1, v0, v2
        v_mov_b32_dpp v3, v1 row_shr:1 row_mask:0xf bank_mask:0xf
    """

    def applies(self) -> bool:
        return super().applies() and may_swizzle(self)

    @checks(MAY_BE_DPP)
    def swizzle(self, instruction: Instruction, past: Past) -> Hazard | None:
        if not (instruction.modifiers and instruction.is_dpp and instruction.operands):
            return None
        hazard = past.needs(2, instruction.operands[0].mask, VECTOR_ALU, "reads {} through DPP")
        is_habit = self.hardware and hazard and hazard.lacks == 1 and self.program.target.cdna >= 3
        return shipped_without(hazard) if is_habit else hazard

    def before_leaving(self, past: Past) -> Hazard | None:
        return recent_write(past, VGPR_MASK, VECTOR_ALU, 2)


class VALUWriteVGPRThenDPPOperand(GcnRule):
    generations = (GFX8, GFX9)
    strict = "LLVM waits for every VGPR of a DPP instruction, but ACO only for a VALU write of the swizzled one"
    trigger = (
        "VALU writes a VGPR, and a DPP instruction has it as an operand that is not swizzled, or as its result. "
        "Or a load writes any of its VGPRs."
    )
    mitigation = "2 wait states."
    caution = "The pass applies this on CDNA, where it follows LLVM. Kernels in daily use do not wait."
    source = f"{WAIT_STATE_TABLE}; {in_llvm('checkDPPHazards')}"
    example = """
        v_mov_b32 v2, 0
        v_add_f32_dpp v3, v1, v2 row_shr:1 row_mask:0xf bank_mask:0xf
    """
    example_target = "gfx942"

    def applies(self) -> bool:
        return super().applies() and (self.hardware or self.program.target.cdna > 0) and may_swizzle(self)

    @checks(MAY_BE_DPP)
    def swizzle(self, instruction: Instruction, past: Past) -> Hazard | None:
        if not (instruction.modifiers and instruction.is_dpp and instruction.operands):
            return None
        others = VGPR_MASK & ~instruction.operands[0].mask
        read = past.needs(2, instruction.operand_reads & others, "VALU", "reads {} beside a DPP operand")
        kept = past.needs(2, instruction.writes & others, "VALU", "may keep lanes of {} under DPP")
        loaded = past.needs(2, instruction.operand_reads & VGPR_MASK, "VMEM DS", "reads {} under DPP")
        return worst((read, kept, loaded))


class VINTRPThenReadlane(GcnRule):
    generations = (GFX6,)
    trigger = "`v_interp_*` writes a VGPR, and `v_readlane_b32` or `v_readfirstlane_b32` reads it. The GPU can hang."
    mitigation = "1 wait state."
    source = ACO_NOTES
    example = """
        v_interp_p1_f32 v2, v0, attr0.x
        v_readfirstlane_b32 s0, v2
    """

    @checks("v_readlane_b32* v_readfirstlane_b32")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        return past.needs(1, instruction.operands[0].mask, "VINTRP")

    def before_leaving(self, past: Past) -> Hazard | None:
        return recent_write(past, VGPR_MASK, "VINTRP", 1)
