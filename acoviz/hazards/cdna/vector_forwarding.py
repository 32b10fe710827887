"""VGPRs that VALU has written, and that are not forwarded to every reader."""

from __future__ import annotations

from itertools import chain

from acoviz.hazards.cdna.base import MEMORY, ONLY_THE_GUIDE, PLAIN_VALU, CdnaRule
from acoviz.hazards.engine.contents import instructions_of
from acoviz.hazards.engine.fields import Ages, Recent
from acoviz.hazards.engine.hazard import Hazard, shipped_without, strict_only, too_close, worst
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import checks, starts
from acoviz.hazards.sources import MATRIX_TABLE, WAIT_STATE_TABLE, in_llvm
from acoviz.ir import Instruction
from acoviz.isa.cdna.forwarding import ALWAYS_MOVED, DOT, KEEPS_REST, PERMLANE_SWAP, READ_LANE, SELECTS_BYTE
from acoviz.isa.cdna.matrix import ACCUMULATOR, is_mfma
from acoviz.isa.opcode_groups import select
from acoviz.isa.opcodes import Format, matches
from acoviz.isa.registers import VGPR_MASK

_SOURCE = f"{WAIT_STATE_TABLE}; {in_llvm('checkVALUHazards')}"
_is_always_moved = select(ALWAYS_MOVED)
_STAYS_IN_PLACE = "LLVM pads this, but AMD's guide speaks only of a result that changes its bit position"
_LOWEST_BITS = "ubyte0", "uword0"


class DOTWriteThenUse(CdnaRule):
    versions = (2, 3, 4)
    trigger = (
        "A dot product writes a VGPR, and VALU or a memory instruction reads or overwrites it. "
        "The same opcode may overwrite it, or accumulate onto it, at once."
    )
    mitigation = "3 wait states."
    caution = "LLVM does not wait if the reader is an MFMA, so there the checker only warns."
    source = f"{MATRIX_TABLE}; {in_llvm('checkMAIVALUHazards')}"
    example = """
        v_dot2_f32_f16 v0, v1, v2, v0
        v_add_f32 v3, v0, v3
    """

    products = Ages("wrote {} as a dot product", 3, label="result of a dot product")

    @starts(DOT)
    def multiply(self, instruction: Instruction) -> None:
        self.products.clear(instruction.writes)
        self.products.add(instruction.writes, instruction)

    @checks(f"VALU {MEMORY}")
    def use(self, instruction: Instruction, past: Past) -> Hazard | None:
        if used := self.products.value & (instruction.operand_reads | instruction.writes):
            return worst(self._judge(product, instruction) for product in self.products.find(used))
        return None

    def _judge(self, product: Recent, instruction: Instruction) -> Hazard | None:
        if product.instruction.opcode is instruction.opcode:
            factors = instruction.operands[:ACCUMULATOR]
            if not any(operand.mask & product.registers for operand in factors):
                return None
        does = "reads {}" if product.registers & instruction.operand_reads else "overwrites {}"
        hazard = too_close(3, product.age, product.chain, does, product.registers)
        if hazard and is_mfma(instruction.opcode):
            hazard.doubt = ONLY_THE_GUIDE
        return hazard


class TransWriteThenVALU(CdnaRule):
    versions = (3, 4)
    trigger = (
        "A transcendental instruction writes a VGPR, and VALU that is not transcendental reads it, "
        "or writes a part of it and keeps the rest."
    )
    mitigation = "1 wait state."
    source = _SOURCE
    example = """
        v_rcp_f32 v2, v1
        v_mul_f32 v3, v0, v2
    """

    results = Ages("wrote {} in the transcendental unit", 1, label="result of a transcendental")

    @starts("TRANS")
    def write(self, instruction: Instruction) -> None:
        self.results.add(instruction.writes, instruction)

    @checks("VALU !TRANS")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        if read := self.results.value & instruction.operand_reads:
            return too_close(1, 0, self.results.chain(read), "reads {}", read)
        if (kept := self.results.value & instruction.writes) and matches(instruction.name, KEEPS_REST):
            return too_close(1, 0, self.results.chain(kept), "keeps part of {}", kept)
        return None


def _bits(instruction: Instruction, modifier: str) -> list[bool]:
    return [bit == "1" for bit in instruction.modifiers.get(modifier, "") if bit in "01"]


def _moves_result(instruction: Instruction) -> bool:
    """Whether the result has to be shifted or merged into its place in the register."""
    if instruction.modifiers.get("dst_sel", "dword") != "dword" or _is_always_moved(instruction.opcode):
        return True
    if "op_sel" not in instruction.modifiers or instruction.opcode.format is Format.VOP3P:
        return False
    sources = 2 if matches(instruction.name, SELECTS_BYTE) else sum(not op.implicit for op in instruction.operands)
    return any(_bits(instruction, "op_sel")[sources:])


def _writes_part(instruction: Instruction) -> bool:
    return instruction.name == "v_fma_mixlo_f16" or _moves_result(instruction)


def _llvm_takes_for_moved(instruction: Instruction) -> bool:
    """LLVM keeps a packed instruction's first `op_sel_hi` bit where others have the destination's `op_sel` bit."""
    if instruction.opcode.format is not Format.VOP3P:
        return False
    return (_bits(instruction, "op_sel_hi") or [matches(instruction.name, "v_pk_* v_dot*")])[0]


class PartialWriteThenVALU(CdnaRule):
    versions = (3, 4)
    trigger = (
        "VALU moves its result within a VGPR, and VALU reads or overwrites the register. "
        "That is SDWA with a `dst_sel` other than DWORD, an `op_sel` that chooses the destination's high half or "
        "a byte above the first, `v_fma_mixhi_f16`, and any `v_cvt_scalef32_sr_pk_fp4`."
    )
    mitigation = "1 wait state."
    caution = (
        "LLVM 22 also waits after most packed instructions, such as `v_pk_mul_f32`, although they write whole "
        "registers, and misses a `v_fma_mixhi_f16` whose first source is not a half. The pass waits for both. "
        "The checker follows AMD's guide, and leaves to strict mode what moves no bits: `BYTE_0`, `WORD_0` and "
        "`v_fma_mixlo_f16`."
    )
    source = f"{WAIT_STATE_TABLE}; {in_llvm('getDstSelForwardingOperand')}"
    example = """
        v_cvt_pk_fp8_f32 v0, v1, v2 op_sel:[0,0,1]
        v_mov_b32 v3, v0
    """

    parts = Ages("wrote part of {}", 1, label="partly written")
    packed = Ages("wrote {} as a packed result, which LLVM takes for a partial write", 1, label="packed result")

    def applies(self) -> bool:
        with_modifiers = (each for each in instructions_of(self.program, PLAIN_VALU) if each.modifiers)
        candidates = chain(instructions_of(self.program, f"{ALWAYS_MOVED} v_fma_mixlo_f16"), with_modifiers)
        return super().applies() and (not self.hardware or any(map(_writes_part, candidates)))

    @starts("VALU")
    def write(self, instruction: Instruction) -> None:
        if _writes_part(instruction):
            self.parts.add(instruction.writes & VGPR_MASK, instruction)
        elif not self.hardware and not is_mfma(instruction.opcode) and _llvm_takes_for_moved(instruction):
            self.packed.add(instruction.writes, instruction)

    @checks("VALU")
    def use(self, instruction: Instruction, past: Past) -> Hazard | None:
        for field in (self.parts, self.packed):
            if used := field.value & (instruction.operand_reads | instruction.writes):
                does = "reads {}" if used & instruction.operand_reads else "writes {} again"
                story = field.chain(used)
                writer, hazard = story[-1].instruction, too_close(1, 0, story, does, used)
                in_place = writer.modifiers.get("dst_sel") in _LOWEST_BITS or not _moves_result(writer)
                return strict_only(hazard, _STAYS_IN_PLACE) if self.hardware and in_place else hazard
        return None


class VALUWriteVGPRThenReadlane(CdnaRule):
    versions = (3, 4)
    trigger = "VALU writes a VGPR, and `v_readlane_b32` or `v_readfirstlane_b32` reads it."
    mitigation = "1 wait state."
    source = _SOURCE
    example = """
        v_add_u32 v0, v1, v2
        v_readfirstlane_b32 s0, v0
    """

    @checks(READ_LANE)
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        return past.needs(1, instruction.operands[0].mask & VGPR_MASK, "VALU", "reads a lane of {}")


class VALUWriteVGPRThenPermlane(CdnaRule):
    versions = (4,)
    trigger = "VALU writes a VGPR, and `v_permlane16_swap_b32` or `v_permlane32_swap_b32` has it as either operand."
    mitigation = "2 wait states."
    caution = "After another swap the checker only warns, since kernels in daily use do not wait there."
    source = in_llvm("checkPermlaneHazards")
    example = """
        v_mov_b32 v1, v0
        v_permlane32_swap_b32 v0, v1
    """
    example_target = "gfx950"

    @checks(PERMLANE_SWAP)
    def swap(self, instruction: Instruction, past: Past) -> Hazard | None:
        hazard = past.needs(2, instruction.operand_reads, "VALU", "swaps lanes of {}")
        after_swap = hazard and matches(hazard.chain[0].instruction.name, PERMLANE_SWAP)
        return shipped_without(hazard) if self.hardware and after_swap else hazard
