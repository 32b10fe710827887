"""From GFX10: pairs of VALU instructions that need another one between them."""

from __future__ import annotations

from acoviz.hazards.engine.fields import Flag, Registers
from acoviz.hazards.engine.hazard import Hazard, strict_only
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule, checks, ends, starts
from acoviz.hazards.sources import ACO, ACO_NOTES, cite
from acoviz.ir import Instruction, Operand, build
from acoviz.isa.registers import VGPR0, RegisterMask
from acoviz.isa.targets import GFX10, GFX11, GFX11_5, GFX12, GFX12_5

V_NOP = build("v_nop")
_DISCARDED = "AMD and ACO rely on v_nop here, but LLVM says that the hardware discards it"


def factors_of(wmma: Instruction) -> RegisterMask:
    """A, B and the index of a sparse A. That follows them with C, in either order, and is the smaller."""
    a, b, *rest = wmma.operands
    index = min(rest, key=lambda operand: operand.size).mask if wmma.name.startswith("v_swmmac") else 0
    return a.mask | b.mask | index


class VcmpxPermlaneHazard(Rule):
    generations = (GFX10, GFX11, GFX11_5, GFX12, GFX12_5)
    trigger = "A VALU comparison writes exec, and the next VALU instruction is a `v_permlane*`."
    mitigation = "Any VALU instruction in between other than `v_nop`, such as `v_mov_b32 vN, vN`."
    caution = (
        "From GFX11 AMD's guide allows `v_nop`, which ACO and the pass insert. LLVM says that it does not count, "
        "which is left to strict mode. The checker repairs with a move."
    )
    source = cite(ACO_NOTES, "fixVcmpxPermlaneHazards")
    example = """
        v_cmpx_eq_u32 0, v0
        v_permlane16_b32 v1, v2, s0, s1
    """

    has_Vcmpx = Flag("wrote exec in a comparison", label="a comparison wrote exec")
    has_only_v_nop = Flag("was only a v_nop", label="only v_nop since")

    @starts("v_cmpx_*")
    def compare(self, instruction: Instruction) -> None:
        self.has_Vcmpx.set(instruction)

    @ends("VALU")
    def valu(self, instruction: Instruction) -> None:
        if instruction.name != "v_nop":
            self.has_Vcmpx.value = self.has_only_v_nop.value = 0
        elif self.has_Vcmpx.value and self.program.generation > GFX10:
            if self.hardware:
                self.has_only_v_nop.set(instruction, after=self.has_Vcmpx.chain())
            self.has_Vcmpx.value = 0

    @checks("v_permlane*")
    def permute(self, instruction: Instruction, past: Past) -> Hazard | None:
        if chain := self.has_Vcmpx.chain() or self.has_only_v_nop.chain():
            hazard = Hazard(self._filler(instruction.operands[0].reg or VGPR0), chain, "permutes lanes")
            return hazard if self.has_Vcmpx else strict_only(hazard, _DISCARDED)
        return None

    def before_leaving(self, past: Past) -> Hazard | None:
        return self.pending(self._filler(VGPR0))

    def _filler(self, register: int) -> Instruction:
        same = [Operand.register(register)]
        return build("v_mov_b32", same, same) if self.hardware or self.program.generation == GFX10 else V_NOP


class WMMAHazards(Rule):
    generations = (GFX11, GFX11_5, GFX12, GFX12_5)
    trigger = "A WMMA instruction's result is matrix A, matrix B or the sparse index of the next VALU instruction."
    mitigation = "Any VALU instruction in between, such as `v_nop`."
    source = cite(ACO, "fixWMMAHazards")
    example = """
        v_wmma_f16_16x16x16_f16 v[16:23], v[0:7], v[8:15], v[16:23]
        v_wmma_f16_16x16x16_f16 v[24:31], v[16:23], v[8:15], v[24:31]
    """
    example_target = "gfx1100"

    vgpr_written_by_wmma = Registers("wrote {} as a matrix", label="result of a WMMA")

    @ends("VALU")
    def valu(self, instruction: Instruction) -> None:
        self.vgpr_written_by_wmma.value = 0

    @starts("WMMA")
    def write(self, instruction: Instruction) -> None:
        self.vgpr_written_by_wmma.add(instruction.writes, instruction)

    @checks("WMMA")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        if read := self.vgpr_written_by_wmma.value & factors_of(instruction):
            return Hazard(V_NOP, self.vgpr_written_by_wmma.chain(read), "multiplies by {}", read)
        return None

    def before_leaving(self, past: Past) -> Hazard | None:
        return self.pending(V_NOP)
