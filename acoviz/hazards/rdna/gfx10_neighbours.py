"""GFX10: instructions that must not follow one another closely."""

from __future__ import annotations

from acoviz.hazards.engine.fields import Countdown
from acoviz.hazards.engine.hazard import Hazard, nops, too_close
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule, checks, ends, leaving, starts
from acoviz.hazards.gcn.valu_results import counted
from acoviz.hazards.sources import ACO, cite
from acoviz.ir import Instruction
from acoviz.ir.images import nsa_words
from acoviz.isa.registers import EXEC_MASK
from acoviz.isa.targets import GFX10, GFX10_3

_LONG_NSA = "an image instruction with more than five scattered address registers (NSA)"


class FPAtomicToDenormModeHazard(Rule):
    generations = (GFX10, GFX10_3)
    trigger = "A floating-point atomic in memory, then `s_denorm_mode`."
    mitigation = "3 wait states, a VALU instruction or any counter wait."
    source = cite(ACO, "checkFPAtomicToDenormModeHazard")
    example = """
        global_atomic_fmax v0, v1, s[0:1]
        s_denorm_mode 15
    """

    fp_atomic = Countdown("was a floating-point atomic", label="after a float atomic")

    @starts("FLOAT_ATOMIC")
    def atomic(self, instruction: Instruction) -> None:
        self.fp_atomic.start(3, instruction)

    @ends("VALU WAITCNT s_wait_idle")
    def expire(self, instruction: Instruction) -> None:
        self.fp_atomic.clear()

    @checks("s_denorm_mode")
    def change_mode(self, instruction: Instruction, past: Past) -> Hazard | None:
        return counted(self.fp_atomic, 3, "changes the denormal mode")

    def before_leaving(self, past: Past) -> Hazard | None:
        return leaving(nops(self.fp_atomic.value), self.fp_atomic.chain()) if self.fp_atomic else None


class SALUWriteExecThenNSA(Rule):
    generations = (GFX10, GFX10_3)
    trigger = f"SALU writes exec, and {_LONG_NSA} comes next. The GPU can hang."
    mitigation = "Any instruction in between."
    caution = "The checker only warns: the hang needs exec to have been zero."
    source = ACO
    example = """
        s_mov_b32 exec_lo, s0
        image_sample_d v[0:3], [v0, v2, v4, v6, v8, v10], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D
    """

    has_salu_exec_write = Countdown("wrote exec", label="SALU wrote exec")

    def begin(self) -> None:
        if self.program.follows_another_part and not self.hardware:
            self.has_salu_exec_write.start(1, None)

    @starts("SOP1 SOP2 SOPK")
    def write(self, instruction: Instruction) -> None:
        if instruction.writes & EXEC_MASK:
            self.has_salu_exec_write.start(1, instruction)

    @checks("MIMG")
    def image(self, instruction: Instruction, past: Past) -> Hazard | None:
        if self.has_salu_exec_write and nsa_words(instruction) > 1:
            doubt = "it hangs only if exec was zero before" if self.hardware else ""
            return Hazard(nops(1), self.has_salu_exec_write.chain(), "has a long NSA encoding", doubt=doubt)
        return None


class NSAToVMEMBug(Rule):
    generations = (GFX10,)
    trigger = f"Straight after {_LONG_NSA}, a buffer instruction whose offset has bit 1 or 2 set."
    mitigation = "Any instruction in between."
    source = cite(ACO, "checkNSAtoVMEMHazard")
    example = """
        image_sample_d v[12:15], [v0, v2, v4, v6, v8, v10], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D
        buffer_load_dword v16, v1, s[12:15], 0 offen offset:4
    """

    has_NSA_MIMG = Countdown("had a long NSA encoding", label="after a long NSA encoding")

    @starts("MIMG")
    def image(self, instruction: Instruction) -> None:
        if nsa_words(instruction) > 1:
            self.has_NSA_MIMG.start(1, instruction)

    @checks("MUBUF MTBUF")
    def buffer(self, instruction: Instruction, past: Past) -> Hazard | None:
        if self.has_NSA_MIMG and (offset := int(instruction.modifiers.get("offset", "0"), 0)) & 6:
            return too_close(1, 0, self.has_NSA_MIMG.chain(), f"is a buffer access at offset {offset}")
        return None


class NsaCannotFollowWritelane(Rule):
    name = "waNsaCannotFollowWritelane"
    any_fix_will_do = True
    generations = (GFX10,)
    trigger = "Straight after `v_writelane_b32`, an image instruction with scattered address registers (NSA)."
    mitigation = "Any instruction in between."
    source = ACO
    example = """
        v_writelane_b32 v7, s12, 0
        image_sample v[4:6], [v0, v2], s[0:7], s[8:11] dmask:0x7 dim:SQ_RSRC_IMG_2D
    """

    has_writelane = Countdown("wrote a lane")

    @starts("v_writelane_b32*")
    def write(self, instruction: Instruction) -> None:
        self.has_writelane.start(1, instruction)

    @checks("MIMG")
    def image(self, instruction: Instruction, past: Past) -> Hazard | None:
        if self.has_writelane and nsa_words(instruction):
            return too_close(1, 0, self.has_writelane.chain(), "has an NSA encoding")
        return None

    def before_leaving(self, past: Past) -> Hazard | None:
        return self.pending(nops(1))
