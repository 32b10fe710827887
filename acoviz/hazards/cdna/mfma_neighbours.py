"""The short waits before an MFMA, and the side effects of one that multiplies doubles."""

from __future__ import annotations

from acoviz.hazards.cdna.base import MEMORY, MFMA, PLAIN_VALU, AfterExecWrite, CdnaRule
from acoviz.hazards.engine.fields import Countdown
from acoviz.hazards.engine.hazard import Hazard, Link, too_close
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import checks, starts
from acoviz.hazards.gcn.valu_results import counted
from acoviz.hazards.sources import MATRIX_TABLE, ONLY_LLVM, in_llvm
from acoviz.ir import Instruction
from acoviz.isa.cdna.forwarding import ACCVGPR_WRITE, DOT, DOUBLE_FMA
from acoviz.isa.cdna.matrix import DGEMM
from acoviz.isa.opcode_groups import select
from acoviz.isa.registers import EXEC_MASK, VECTOR_MASK, VGPR_MASK

_SOURCE = f"{MATRIX_TABLE}; {in_llvm('checkMAIHazards90A and checkMAIHazards908')}"
_NOT_DOT = f"{PLAIN_VALU} !{DOT}"


class VALUWriteVGPRThenMFMA(CdnaRule):
    trigger = (
        "VALU writes a VGPR or, from gfx90a, an AGPR, and an MFMA reads it. "
        "On gfx908 `v_accvgpr_write_b32` is such a reader too."
    )
    mitigation = "2 wait states."
    source = _SOURCE
    example = """
        v_mov_b32 v0, 0
        v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0
    """

    @checks(MFMA)
    def multiply(self, instruction: Instruction, past: Past) -> Hazard | None:
        if self.program.target.cdna == 1:
            return past.needs(2, instruction.operand_reads & VGPR_MASK, PLAIN_VALU)
        return past.needs(2, instruction.operand_reads & VECTOR_MASK, _NOT_DOT)

    @checks(ACCVGPR_WRITE)
    def move(self, instruction: Instruction, past: Past) -> Hazard | None:
        return self.multiply(instruction, past) if self.program.target.cdna == 1 else None


class VALUWriteExecThenMFMA(AfterExecWrite):
    trigger = "VALU writes exec, and an MFMA follows, or on gfx908 `v_accvgpr_write_b32`."
    source = _SOURCE
    example = """
        v_cmpx_eq_u32 vcc, 0, v4
        v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0
    """

    @checks(MFMA)
    def multiply(self, instruction: Instruction, past: Past) -> Hazard | None:
        return past.needs(4, EXEC_MASK, "VALU", "runs under {}")

    @checks(ACCVGPR_WRITE)
    def move(self, instruction: Instruction, past: Past) -> Hazard | None:
        return self.multiply(instruction, past) if self.program.target.cdna == 1 else None


class DGEMMThenDoubleFMA(CdnaRule):
    versions = (2, 3, 4)
    trigger = "An MFMA multiplies doubles, and `v_fma_f64` or `v_fmac_f64` follows, on any registers."
    mitigation = "2 wait states."
    strict = ONLY_LLVM
    source = in_llvm("checkMAIVALUHazards")
    example = """
        v_mfma_f64_4x4x4_4b_f64 v[0:1], v[2:3], v[4:5], 0
        v_fma_f64 v[6:7], v[8:9], v[10:11], v[12:13]
    """

    dgemm = Countdown("was an MFMA of doubles", label="after an MFMA of doubles")

    @starts(DGEMM)
    def multiply(self, instruction: Instruction) -> None:
        self.dgemm.start(2, instruction)

    @checks(DOUBLE_FMA)
    def fuse(self, instruction: Instruction, past: Past) -> Hazard | None:
        return counted(self.dgemm, 2, "is an FMA of doubles")


class InterruptedForwarding(CdnaRule):
    """The hardware itself keeps a memory instruction two wait states behind the VALU write of its operand.

    It loses count if the one instruction between them is of a certain kind, which a subclass marks with `starts`.
    """

    interruption = Countdown("came between", label="forwarding interrupted")

    def interrupt(self, instruction: Instruction) -> None:
        self.interruption.start(1, instruction)

    @checks(MEMORY)
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        if not self.interruption.value:
            return None
        for earlier, passed, _ in past.within(2):
            read = earlier.writes & instruction.operand_reads & VECTOR_MASK
            if read and passed == 1 and select(PLAIN_VALU)(earlier.opcode):
                return too_close(2, 1, (Link(earlier, "wrote {}", read), *self.interruption.chain()), "reads {}", read)
        return None


class DGEMMBetweenVALUAndMemory(InterruptedForwarding):
    versions = (2,)
    trigger = "VALU writes a register, an MFMA of doubles comes next, and then a memory instruction reads the register."
    mitigation = "2 wait states after the write, so 1 more."
    source = in_llvm("checkMAIVALUHazards")
    example = """
        v_mov_b32 v8, 0
        v_mfma_f64_4x4x4f64 v[0:1], v[2:3], v[4:5], 0
        ds_write_b32 v9, v8
    """
    example_target = "gfx90a"

    @starts(DGEMM)
    def multiply(self, instruction: Instruction) -> None:
        self.interrupt(instruction)
