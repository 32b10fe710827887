"""SGPRs, vcc and exec that VALU has written, and that later VALU instructions get too early."""

from __future__ import annotations

from acoviz.hazards.cdna.base import AfterExecWrite, CdnaRule
from acoviz.hazards.engine.contents import instructions_of
from acoviz.hazards.engine.hazard import Hazard, shipped_without, strict_only, worst
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import checks
from acoviz.hazards.sources import WAIT_STATE_TABLE, in_llvm
from acoviz.ir import Instruction
from acoviz.isa.cdna.forwarding import CARRY_IN, PERMLANE_SWAP, READ_LANE, TAKES_CARRY, WRITE_LANE
from acoviz.isa.registers import EXEC_MASK, EXECZ, SCALAR_MASK, VCC_MASK, VCCZ, RegisterMask, span

_SOURCE = f"{WAIT_STATE_TABLE}; {in_llvm('checkVALUHazards')}"
_WITHOUT_MASK = " ".join(["VALU !v_cndmask_b32", *(f"!{name}" for name in TAKES_CARRY.split())])
_READ_AS_A_CARRY = "LLVM pads this, but the mask is read like a carry, which AMD says needs no wait"
_VCCZ, _EXECZ = span(VCCZ), span(EXECZ)
_ZERO_FLAGS = _VCCZ | _EXECZ


class VALUWriteSGPRThenVALU(CdnaRule):
    versions = (3, 4)
    trigger = "VALU writes an SGPR, vcc or exec, and VALU reads it as an operand or as the mask of `v_cndmask_b32`."
    mitigation = "2 wait states."
    caution = (
        "The checker only warns, since kernels in daily use read the result of `v_readlane_b32` at once. The mask of "
        "`v_cndmask_b32` is left to strict mode: it is read as a carry is, for which AMD's guide asks no wait."
    )
    source = _SOURCE
    example = """
        v_cmp_lt_f32 vcc, v0, v1
        v_cndmask_b32 v2, v0, v1, vcc
    """

    @checks(_WITHOUT_MASK)
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        scalars = instruction.operand_reads & SCALAR_MASK
        return self._as_value(scalars, past) if scalars else None

    def _as_value(self, scalars: RegisterMask, past: Past) -> Hazard | None:
        hazard = past.needs(2, scalars, "VALU")
        return shipped_without(hazard) if self.hardware else hazard

    @checks("v_cndmask_b32")
    def select(self, instruction: Instruction, past: Past) -> Hazard | None:
        mask = past.needs(2, instruction.operands[CARRY_IN].mask, "VALU", "selects by {}")
        return worst((strict_only(mask, _READ_AS_A_CARRY) if self.hardware else mask, self.add(instruction, past)))

    @checks(TAKES_CARRY)
    def add(self, instruction: Instruction, past: Past) -> Hazard | None:
        a, b = instruction.operands[:CARRY_IN]
        return self._as_value((a.mask | b.mask) & SCALAR_MASK, past)


class VALUWriteSGPRThenCarryIn(CdnaRule):
    versions = (3, 4)
    trigger = "VALU writes an SGPR or vcc, and `v_addc_co_u32` or `v_subb_co_u32` takes it as the carry."
    mitigation = "2 wait states."
    strict = "LLVM inserts this wait, but AMD's ISA guide says that a carry needs none"
    source = _SOURCE
    example = """
        v_add_co_u32 v0, vcc, v0, v2
        v_addc_co_u32 v1, vcc, v1, v3, vcc
    """

    @checks(TAKES_CARRY)
    def add(self, instruction: Instruction, past: Past) -> Hazard | None:
        return past.needs(2, instruction.operands[CARRY_IN].mask, "VALU", "takes {} as its carry")


class VALUWriteExecThenLaneAccess(AfterExecWrite):
    versions = (3, 4)
    trigger = "VALU writes exec, and `v_readlane_b32`, `v_readfirstlane_b32` or `v_writelane_b32` follows."
    source = _SOURCE
    example = """
        v_cmpx_eq_u32 vcc, 0, v0
        v_readfirstlane_b32 s0, v1
    """

    @checks(f"{READ_LANE} {WRITE_LANE}")
    def access(self, instruction: Instruction, past: Past) -> Hazard | None:
        return past.needs(4, EXEC_MASK, "VALU", "accesses a single lane")


class VALUWriteExecThenPermlane(AfterExecWrite):
    versions = (4,)
    trigger = "A VALU comparison writes exec, and `v_permlane16_swap_b32` or `v_permlane32_swap_b32` follows."
    source = in_llvm("checkPermlaneHazards")
    example = """
        v_cmpx_eq_u32 vcc, 0, v0
        v_permlane32_swap_b32 v1, v2
    """
    example_target = "gfx950"

    @checks(PERMLANE_SWAP)
    def swap(self, instruction: Instruction, past: Past) -> Hazard | None:
        return past.needs(4, EXEC_MASK, "VOPC", "swaps lanes under {}")


class VALUWriteMaskThenZeroFlag(CdnaRule):
    trigger = "VALU writes vcc or exec, and VALU reads vccz or execz as data."
    mitigation = "5 wait states."
    source = WAIT_STATE_TABLE
    example = """
        v_cmp_eq_u32 vcc, 0, v0
        v_mov_b32 v1, vccz
    """

    def applies(self) -> bool:
        valu = instructions_of(self.program, "VALU")
        return super().applies() and any(each.operand_reads & _ZERO_FLAGS for each in valu)

    @checks("VALU")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        reads = instruction.operand_reads
        tested = (VCC_MASK if reads & _VCCZ else 0) | (EXEC_MASK if reads & _EXECZ else 0)
        return past.needs(5, tested, "VALU", "reads whether {} is zero")
