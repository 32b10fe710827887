"""GFX6 to GFX9: the wait state between a SALU write of m0 and the instructions that use it without naming it."""

from __future__ import annotations

from acoviz.hazards.engine.contents import has_write, instructions_of
from acoviz.hazards.engine.fields import Countdown
from acoviz.hazards.engine.hazard import Hazard, shipped_without, strict_only
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import checks, starts
from acoviz.hazards.gcn.valu_results import GcnRule, counted
from acoviz.hazards.sources import ACO, ONLY_ACO, cite
from acoviz.ir import Instruction
from acoviz.isa.registers import M0_MASK
from acoviz.isa.targets import GFX8, GFX9

_WRITERS = "SOP1 SOP2 SOPK"
_NOT_LISTED = "LLVM pads this, but AMD's guide does not list buffer loads"


def _sends_or_uses_gds(instruction: Instruction) -> bool:
    return not instruction.opcode.is_ds or "gds" in instruction.modifiers


class _AfterM0(GcnRule):
    mitigation = "1 wait state."
    source = cite(ACO, "checkReadM0Hazards")

    salu_wr_m0 = Countdown("wrote {}", label="SALU wrote m0")

    def applies(self) -> bool:
        return super().applies() and (not self.hardware or has_write(self.program, M0_MASK, _WRITERS))

    @starts(_WRITERS)
    def write(self, instruction: Instruction) -> None:
        if instruction.writes & M0_MASK:
            self.salu_wr_m0.start(1, instruction, M0_MASK)


class SALUWriteM0ThenMessage(_AfterM0):
    trigger = "SALU writes m0, and `s_sendmsg`, `s_sendmsghalt`, `s_ttracedata` or a GDS instruction follows."
    caution = "On GFX6 and GFX7 only ACO waits, which is left to strict mode. ACO does not wait before `s_sendmsghalt`."
    example = """
        s_mov_b32 m0, s0
        s_sendmsg sendmsg(MSG_INTERRUPT)
    """
    example_target = "gfx900"

    def applies(self) -> bool:
        readers = instructions_of(self.program, "s_sendmsg s_sendmsghalt s_ttracedata DS")
        return super().applies() and (not self.hardware or any(map(_sends_or_uses_gds, readers)))

    @checks("s_sendmsg s_ttracedata DS")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        hazard = counted(self.salu_wr_m0, 1, "reads {}") if _sends_or_uses_gds(instruction) else None
        return strict_only(hazard, ONLY_ACO) if self.hardware and self.program.generation < GFX8 else hazard

    @checks("s_sendmsghalt")
    def halt(self, instruction: Instruction, past: Past) -> Hazard | None:
        return self.read(instruction, past) if self.hardware and self.program.generation >= GFX8 else None


class SALUWriteM0ThenLDS(_AfterM0):
    generations = (GFX9,)
    trigger = (
        "SALU writes m0, and an instruction takes its LDS address from m0: `v_interp_*`, `ds_*_addtid_b32`, "
        "`buffer_store_lds_dword`, a load straight into LDS, or VALU with the operand `src_lds_direct`."
    )
    caution = (
        "ACO emits neither `src_lds_direct` nor a buffer load into LDS, and does not wait for them. LLVM does. "
        "A buffer load is left to strict mode, since AMD's guide does not list it. For other loads into LDS "
        "the checker only warns, since kernels in daily use do not wait."
    )
    example = """
        s_mov_b32 m0, s0
        v_interp_p1_f32 v2, v0, attr0.x
    """
    example_target = "gfx900"

    @checks("VINTRP ds_*_addtid_b32 buffer_store_lds_dword")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        return counted(self.salu_wr_m0, 1, "takes an LDS address from {}")

    @checks("GLOBAL SCRATCH MUBUF !buffer_store_lds_dword")
    def load_into_lds(self, instruction: Instruction, past: Past) -> Hazard | None:
        if "lds" not in instruction.modifiers and "_load_lds_" not in instruction.name:
            return None
        hazard, is_flat = self.read(instruction, past), instruction.opcode.is_flat
        if not self.hardware:
            return hazard if is_flat else None
        return shipped_without(hazard) if is_flat else strict_only(hazard, _NOT_LISTED)

    @checks("VALU")
    def read_directly(self, instruction: Instruction, past: Past) -> Hazard | None:
        if (
            self.hardware
            and self.salu_wr_m0
            and any(each.constant == "src_lds_direct" for each in instruction.operands)
        ):
            return self.read(instruction, past)
        return None


class SALUWriteM0ThenMovrel(_AfterM0):
    generations = (GFX9,)
    trigger = "SALU writes m0, and `s_movrels` or `s_movreld` follows."
    example = """
        s_mov_b32 m0, s0
        s_movrels_b32 s1, s2
    """

    @checks("s_movrel[sd]_b??")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        return counted(self.salu_wr_m0, 1, "indexes with {}")
