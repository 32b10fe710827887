"""GFX6 to GFX9: vccz, the flag that `s_cbranch_vccz` tests, is kept apart from vcc and can disagree with it."""

from __future__ import annotations

from acoviz.hazards.engine.fields import Flag
from acoviz.hazards.engine.hazard import Hazard
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import checks, ends, starts
from acoviz.hazards.gcn.valu_results import GcnRule
from acoviz.hazards.sources import ACO_README, ONLY_COMPILERS
from acoviz.ir import Instruction, Operand, build
from acoviz.isa.registers import VCC, VCC_MASK
from acoviz.isa.targets import GFX6, GFX7

_BRANCH = "s_cbranch_vccz s_cbranch_vccnz"
_ALU = "VALU SALU !SOPP"
_IN_LLVM = "LLVM's SIInsertWaitcnts.cpp"
_REFRESH = build("s_mov_b64", [Operand.register(VCC, 2)], [Operand.register(VCC, 2)])


class SMEMCorruptsVCCZ(GcnRule):
    generations = (GFX6, GFX7)
    in_pass = False
    strict = ONLY_COMPILERS
    trigger = (
        "A scalar load is in flight at some time between the last write of vcc and a branch on vccz. "
        "It need not load vcc."
    )
    mitigation = "`lgkmcnt(0)`, and then a write of all of vcc, such as `s_mov_b64 vcc, vcc`."
    caution = "ACO avoids the branch on these chips."
    source = f"{ACO_README}; {_IN_LLVM}"
    example = """
        s_load_dword s4, s[0:1], 0x0
        v_cmp_eq_u32 vcc, 0, v0
        s_cbranch_vccz .Lend
      .Lend:
        s_endpgm
    """

    in_flight = Flag("began a scalar load")
    corrupted = Flag("began a scalar load, which can corrupt vccz", label="vccz may be corrupt")

    @starts("SMEM")
    def load(self, instruction: Instruction) -> None:
        self.in_flight.set(instruction)
        self.corrupted.set(instruction)

    @ends("WAITCNT")
    def wait(self, instruction: Instruction) -> None:
        if self.drains(instruction, "lgkmcnt"):
            self.in_flight.clear()

    @ends(_ALU)
    def write(self, instruction: Instruction) -> None:
        if instruction.writes & VCC_MASK == VCC_MASK and not self.in_flight:
            self.corrupted.clear()

    @checks(_BRANCH)
    def branch(self, instruction: Instruction, past: Past) -> Hazard | None:
        if not self.corrupted:
            return None
        wait = self.waitcnt(lgkmcnt=0) if self.in_flight else ()
        return Hazard((*wait, _REFRESH), self.corrupted.chain(), "branches on vccz")


class StaleVCCZ(GcnRule):
    in_pass = False
    strict = ONLY_COMPILERS
    trigger = "SALU or VALU writes only one half of vcc, or a scalar load writes vcc, and a branch on vccz follows."
    mitigation = "A write of all of vcc by SALU or VALU, such as `s_mov_b64 vcc, vcc`."
    caution = "ACO branches on vccz only after a write of all of vcc."
    source = _IN_LLVM
    example = """
        s_mov_b32 vcc_lo, s0
        s_cbranch_vccz .Lend
      .Lend:
        s_endpgm
    """

    stale = Flag("wrote vcc in a way that leaves vccz as it was", label="vccz is stale")

    @starts("SMEM SOP1 SOP2 SOPK v_readlane_b32* v_readfirstlane_b32")
    def write_part(self, instruction: Instruction) -> None:
        written = instruction.writes & VCC_MASK
        if written and (written != VCC_MASK or instruction.opcode.is_smem):
            self.stale.set(instruction)

    @ends(_ALU)
    def write_whole(self, instruction: Instruction) -> None:
        if instruction.writes & VCC_MASK == VCC_MASK:
            self.stale.clear()

    @checks(_BRANCH)
    def branch(self, instruction: Instruction, past: Past) -> Hazard | None:
        return Hazard(_REFRESH, self.stale.chain(), "branches on vccz") if self.stale else None
