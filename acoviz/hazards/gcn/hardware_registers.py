"""GFX6 to GFX9: changes to a hardware register that the next instructions do not see."""

from __future__ import annotations

from acoviz.hazards.engine.fields import Countdown
from acoviz.hazards.engine.hazard import Hazard, Link, too_close
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import checks, starts
from acoviz.hazards.gcn.valu_results import GcnRule, counted
from acoviz.hazards.sources import ACO, WAIT_STATE_TABLE, cite, in_llvm
from acoviz.ir import Instruction
from acoviz.isa.immediates import MODE, SETREG, decode_hwreg
from acoviz.isa.targets import GFX8, GFX9

_TRAPSTS = 3
_VSKIP_BIT = 28


class SetregThenGetSetreg(GcnRule):
    trigger = "`s_setreg` writes a hardware register, and `s_getreg` or `s_setreg` uses it."
    mitigation = "2 wait states."
    caution = (
        "ACO does not look at which register it is. The checker does, "
        "and asks for 1 wait state between two `s_setreg` on GFX6 and GFX7."
    )
    source = cite(ACO, "checkGetRegHazards and checkSetRegHazards")
    example = """
        s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0
        s_getreg_b32 s1, hwreg(HW_REG_MODE, 0, 4)
    """

    setreg_then_getsetreg = Countdown("set a hardware register")

    @starts(SETREG)
    def write(self, instruction: Instruction) -> None:
        self.setreg_then_getsetreg.start(2, instruction)

    @checks(f"{SETREG} s_getreg_b32")
    def use(self, instruction: Instruction, past: Past) -> Hazard | None:
        if not self.hardware:
            return counted(self.setreg_then_getsetreg, 2, "uses one")
        needs = 2 if instruction.definitions or self.program.generation >= GFX8 else 1
        register = decode_hwreg(instruction.imm).register
        for earlier, passed, _ in past.within(needs):
            if earlier.name in SETREG.split() and decode_hwreg(earlier.imm).register == register:
                return too_close(needs, passed, (Link(earlier, "set a hardware register"),), "uses it")
        return None


class SetVskipThenVector(GcnRule):
    trigger = "`s_setreg` writes MODE.vskip, and a vector instruction follows."
    mitigation = "2 wait states."
    source = ACO
    example = """
        s_setreg_b32 hwreg(HW_REG_MODE, 28, 1), s0
        v_mov_b32 v0, 0
    """

    set_vskip_mode_then_vector = Countdown("set MODE.vskip")

    @starts(SETREG)
    def write(self, instruction: Instruction) -> None:
        field = decode_hwreg(instruction.imm)
        # A write of the whole register is how MODE is saved and restored, and leaves vskip as it was.
        if field.register == MODE and field.first_bit == _VSKIP_BIT:
            self.set_vskip_mode_then_vector.start(2, instruction)

    @checks("ALL !SALU !SMEM !PSEUDO")
    def run(self, instruction: Instruction, past: Past) -> Hazard | None:
        return counted(self.set_vskip_mode_then_vector, 2, "is a vector instruction")


class SetTrapStatusThenReturn(GcnRule):
    generations = (GFX8, GFX9)
    trigger = "`s_setreg` writes TRAPSTS, and `s_rfe_b64` returns from the trap handler."
    mitigation = "1 wait state."
    caution = "ACO emits no `s_rfe_b64`, and has no such rule. The pass follows LLVM."
    source = f"{WAIT_STATE_TABLE}; {in_llvm('checkRFEHazards')}"
    example = """
        s_setreg_b32 hwreg(HW_REG_TRAPSTS), s2
        s_rfe_b64 s[0:1]
    """

    trap_status = Countdown("set TRAPSTS")

    @starts(SETREG)
    def write(self, instruction: Instruction) -> None:
        if decode_hwreg(instruction.imm).register == _TRAPSTS:
            self.trap_status.start(1, instruction)

    @checks("s_rfe_*")
    def leave(self, instruction: Instruction, past: Past) -> Hazard | None:
        return counted(self.trap_status, 1, "returns from the trap")
