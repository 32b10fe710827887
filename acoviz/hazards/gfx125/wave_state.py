"""Reads and writes of the wave's hardware registers that do not wait for the instructions around them."""

from __future__ import annotations

from collections.abc import Iterable

from acoviz.hazards.engine.fields import Countdown
from acoviz.hazards.engine.hazard import Hazard, Link, depctr
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import checks, starts
from acoviz.hazards.gcn.valu_results import counted
from acoviz.hazards.gfx125.base import Gfx125Rule
from acoviz.hazards.rdna.valu_neighbours import V_NOP
from acoviz.hazards.sources import ONLY_LLVM, in_llvm
from acoviz.ir import Instruction, build
from acoviz.ir.waits import is_filler
from acoviz.isa.immediates import DEPCTR_FIELDS, MODE, SETREG, RegisterField, decode_depctr, decode_hwreg
from acoviz.isa.registers import NULL_MASK, SCALAR_MASK, span

_STATUS_REGISTERS = {2: "STATUS", 4: "STATE_PRIV", 17: "EXCP_FLAG_PRIV", 18: "EXCP_FLAG_USER"}
_WAIT_FOR_ALU = build("s_waitcnt_depctr", imm=0)

_SCRATCH_BASE_OPERANDS = {"src_flat_scratch_base_lo": span(102), "src_flat_scratch_base_hi": span(103)}
_SCRATCH_BASE_REGISTERS = {20: span(102), 21: span(103)}
"""The SGPR that each half of the scratch base is confused with, by its name as an operand and by its number."""
_SGPR_WRITES = 10


def _waits_for(instruction: Instruction, fields: Iterable[str]) -> bool:
    if instruction.name == "s_waitcnt_depctr":
        return all(decode_depctr(instruction.imm).get(field) == 0 for field in fields)
    return instruction.name == "s_wait_idle"


class GetregWaitIdle(Gfx125Rule):
    trigger = (
        "`s_getreg_b32` reads STATUS, STATE_PRIV, EXCP_FLAG_PRIV or EXCP_FLAG_USER, which earlier work may change."
    )
    mitigation = "`s_wait_alu 0` or `s_wait_idle` before it."
    strict = ONLY_LLVM
    source = in_llvm("fixGetRegWaitIdle")
    example = """
        v_rcp_f32 v1, v0
        s_getreg_b32 s0, hwreg(HW_REG_WAVE_EXCP_FLAG_USER)
    """

    @checks("s_getreg_b32")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        def scan(code: Iterable[Instruction], register: str) -> str | Hazard | None:
            for earlier in code:
                if _waits_for(earlier, DEPCTR_FIELDS):
                    return None
                if not is_filler(earlier) and earlier.name not in ("s_getreg_b32", "s_set_vgpr_msb"):
                    return Hazard(_WAIT_FOR_ALU, (Link(earlier, "may not have finished"),), f"reads {register}")
            return register

        register = _STATUS_REGISTERS.get(decode_hwreg(instruction.imm).register)
        return past.search(scan, register) if register else None


class SetregModeNeedsVNops(Gfx125Rule):
    trigger = "`s_setreg` writes the lowest bit of MODE, and no other."
    mitigation = "Two `v_nop` straight before it."
    strict = ONLY_LLVM
    caution = "LLVM seems to mean every write of MODE, but pads only this one."
    source = in_llvm("fixSetRegMode")
    example = """
        s_setreg_b32 hwreg(HW_REG_WAVE_MODE, 0, 1), s0
    """

    @checks(SETREG)
    def write(self, instruction: Instruction, past: Past) -> Hazard | None:
        if decode_hwreg(instruction.imm) != RegisterField(MODE, 0, 1):
            return None
        before = [earlier.instruction.name for earlier in past.within(2)]
        if len(before) >= 2 and set(before) == {"v_nop"}:
            return None
        return Hazard((V_NOP, V_NOP), (), "writes MODE")


class SetregModeThenSetVgprMsb(Gfx125Rule):
    trigger = "`s_setreg` writes MODE, which holds the VGPR banks, and `s_set_vgpr_msb` comes next and may be lost."
    mitigation = "1 wait state."
    source = "LLVM's AMDGPULowerVGPREncoding.cpp, which AMD's CDNA5 ISA guide is reported to agree with"
    example = """
        s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
        s_set_vgpr_msb 0x40
    """

    mode = Countdown("set MODE")

    @starts(SETREG)
    def write(self, instruction: Instruction) -> None:
        if decode_hwreg(instruction.imm).register == MODE:
            self.mode.start(1, instruction)

    @checks("s_set_vgpr_msb")
    def switch_banks(self, instruction: Instruction, past: Past) -> Hazard | None:
        return counted(self.mode, 1, "sets the VGPR banks in it")


class ScratchBaseForwardingHazard(Gfx125Rule):
    trigger = (
        "s102 or s103 is written, and an instruction reads the low or the high half of the scratch base, "
        "as `src_flat_scratch_base_*` or with `s_getreg_b32`."
    )
    mitigation = f"`sa_sdst(0) va_sdst(0)`, or {_SGPR_WRITES} ALU instructions that write an SGPR."
    strict = ONLY_LLVM
    source = in_llvm("fixScratchBaseForwardingHazard")
    example = """
        s_mov_b32 s102, 0
        s_mov_b32 s0, src_flat_scratch_base_lo
    """

    def applies(self) -> bool:
        return super().applies() and any(each.writes & span(102, 2) for each in self.program.instructions)

    @checks("SALU VALU !SOPP")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        aliases = sum({_SCRATCH_BASE_OPERANDS.get(operand.constant, 0) for operand in instruction.operands})
        if instruction.name == "s_getreg_b32":
            aliases = _SCRATCH_BASE_REGISTERS.get(decode_hwreg(instruction.imm).register, 0)

        def scan(code: Iterable[Instruction], writes: int) -> int | Hazard | None:
            for earlier in code:
                if written := earlier.writes & aliases:
                    fix, does = depctr(sa_sdst=0, va_sdst=0), "reads the scratch base, and may get {} in its place"
                    return Hazard(fix, (Link(earlier, "wrote {}", written),), does, written)
                writes += bool(earlier.writes & SCALAR_MASK & ~NULL_MASK) and not earlier.opcode.is_smem
                if writes >= _SGPR_WRITES or _waits_for(earlier, ("sa_sdst", "va_sdst")):
                    return None
            return writes

        return past.search(scan, 0) if aliases else None
