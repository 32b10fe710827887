"""A change to a hardware register that the next scalar instructions do not see."""

from __future__ import annotations

from acoviz.hazards.cdna.base import CdnaRule
from acoviz.hazards.engine.fields import Countdown
from acoviz.hazards.engine.hazard import Hazard
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import checks, starts
from acoviz.hazards.gcn.valu_results import counted
from acoviz.hazards.sources import WAIT_STATE_TABLE
from acoviz.ir import Instruction
from acoviz.isa.immediates import MODE, decode_hwreg


class SetVskipThenGetreg(CdnaRule):
    trigger = "`s_setvskip` runs, and `s_getreg` reads MODE."
    mitigation = "2 wait states."
    source = WAIT_STATE_TABLE
    example = """
        s_setvskip s0, 0
        s_getreg_b32 s1, hwreg(HW_REG_MODE)
    """

    vskip = Countdown("set MODE.vskip")

    @starts("s_setvskip")
    def write(self, instruction: Instruction) -> None:
        self.vskip.start(2, instruction)

    @checks("s_getreg_b32")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        return counted(self.vskip, 2, "reads MODE") if decode_hwreg(instruction.imm).register == MODE else None
