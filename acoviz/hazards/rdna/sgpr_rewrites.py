"""From GFX11: an SGPR that the VALU has read is written anew, and the next reader may get the old value."""

from __future__ import annotations

from functools import cache

from acoviz.hazards.engine.fields import Ages, Registers
from acoviz.hazards.engine.hazard import Hazard, depctr
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule, checks, ends, leaving, starts
from acoviz.hazards.sources import ACO, ACO_NOTES, cite
from acoviz.ir import Entry, Instruction, Operand, build
from acoviz.ir.dependencies import implied_waits
from acoviz.isa.registers import EXEC, M0, SCALAR_MASK, VCC, VCC_MASK, VGPR0, RegisterMask, span
from acoviz.isa.targets import GFX11, GFX11_5, GFX12

SGPRS = span(0, VCC)
SGPRS_AND_VCC = SGPRS | VCC_MASK
BELOW_M0 = span(0, M0)
BELOW_EXEC = span(0, EXEC)
_EVEN = int("01" * 64, 2)

# What may imply a wait for SGPR writes, besides the instructions that name an SGPR.
_WAITING = "VMEM SMEM DS EXP LDSDIR s_waitcnt_depctr s_cbranch_scc? s_cbranch_vcc*"
SCALAR_ALU = "SALU !SOPP"

# A VALU instruction that reads an SGPR and changes nothing: v0 ^ s0 ^ s0.
_READ_AN_SGPR = build("v_xor3_b32", [Operand.register(VGPR0)], [Operand.register(n) for n in (VGPR0, 0, 0)])


@cache
def _wait_for(salu: bool, sgprs: bool, vcc: bool) -> Instruction:
    wanted = {"sa_sdst": salu, "va_sdst": sgprs, "va_vcc": vcc}
    return depctr(**{field: 0 for field, needed in wanted.items() if needed})


def stale_read(by_salu: Registers | Ages, salu: RegisterMask, by_valu: Registers, valu: RegisterMask) -> Hazard:
    """The hazard of reading `salu` from the first field and `valu` from the second."""
    fix = _wait_for(bool(salu), bool(valu & ~VCC_MASK), bool(valu & VCC_MASK))
    chain = by_salu.chain(salu) if salu else by_valu.chain(valu)
    return Hazard(fix, chain, "reads {}", (salu or valu) & chain[-1].registers)


def apply_waits(instruction: Instruction, by_salu: Registers | Ages, by_valu: Registers) -> None:
    waits = implied_waits(instruction)
    if waits.get("sa_sdst") == 0:
        by_salu.clear()
    if waits.get("va_sdst") == 0:
        by_valu.value &= VCC_MASK
    if waits.get("va_vcc") == 0:
        by_valu.value &= ~VCC_MASK


def flush(rule: Rule, by_salu: Registers | Ages, by_valu: Registers) -> Hazard | None:
    fix = _wait_for(bool(by_salu), bool(by_valu & ~VCC_MASK), bool(by_valu & VCC_MASK))
    return rule.pending(fix, by_salu, by_valu)


def forgets_reads(past: Past) -> bool:
    """At a `ds_nop`: whether it ends a run that is long enough to make the VALU forget the SGPRs that it has read."""
    others = past.site.program.wave_size // 8 - 1
    before = [earlier.instruction.name for earlier in past.within(others)]
    return len(before) >= others and set(before) == {"ds_nop"}


def whole_pairs(registers: RegisterMask) -> RegisterMask:
    pairs = (registers | registers >> 1) & _EVEN
    return pairs | pairs << 1


class VALUMaskWriteHazard(Rule):
    generations = (GFX11, GFX11_5)
    wave_sizes = (64,)
    trigger = (
        "VALU reads an SGPR pair other than exec as its lane mask, SALU or VALU writes one of the pair, "
        "and SALU or VALU reads that."
    )
    mitigation = (
        "Before the write, a VALU instruction that reads an SGPR other than exec. After it, `sa_sdst(0)` for a SALU "
        "write, and `va_sdst(0)` or `va_vcc(0)` for a VALU write."
    )
    caution = "ACO waits after every later write of the pair. The checker, like LLVM, does so only after the first."
    source = cite(ACO_NOTES, "fixVALUMaskWriteHazard")
    example = """
        v_cndmask_b32 v0, 0, 1, s[0:1]
        s_mov_b32 s1, 0
        s_mov_b32 s2, s1
    """

    sgpr_read_by_valu_as_lanemask = Registers("read {} as a lane mask", label="read as a lane mask")
    sgpr_read_by_valu_as_lanemask_then_wr_by_salu = Registers("wrote {}", label="then written by SALU")
    sgpr_read_by_valu_as_lanemask_then_wr_by_valu = Registers("wrote {}", label="then written by VALU")

    @checks("VALU")
    def valu_read(self, instruction: Instruction, past: Past) -> Hazard | None:
        by_salu = self.sgpr_read_by_valu_as_lanemask_then_wr_by_salu
        by_valu = self.sgpr_read_by_valu_as_lanemask_then_wr_by_valu
        if (read := instruction.operand_reads) & (by_salu.value | by_valu.value):
            return stale_read(by_salu, by_salu.value & read, by_valu, by_valu.value & read)
        return None

    @checks(SCALAR_ALU)
    def salu_read(self, instruction: Instruction, past: Past) -> Hazard | None:
        """SALU waits for VALU writes by itself."""
        by_salu = self.sgpr_read_by_valu_as_lanemask_then_wr_by_salu
        if read := by_salu.value & instruction.operand_reads:
            return Hazard(depctr(sa_sdst=0), by_salu.chain(read), "reads {}", read)
        return None

    @ends(_WAITING)
    def wait(self, instruction: Instruction) -> None:
        by_salu = self.sgpr_read_by_valu_as_lanemask_then_wr_by_salu
        by_valu = self.sgpr_read_by_valu_as_lanemask_then_wr_by_valu
        if by_salu.value or by_valu.value:
            apply_waits(instruction, by_salu, by_valu)
            if implied_waits(instruction).get("va_vdst") == 0:
                by_valu.clear()

    @ends(SCALAR_ALU)
    def salu_write(self, instruction: Instruction) -> None:
        if self.sgpr_read_by_valu_as_lanemask_then_wr_by_valu.value:
            self.wait(instruction)
        if self.sgpr_read_by_valu_as_lanemask.value & instruction.writes:
            self._rewrite(instruction, self.sgpr_read_by_valu_as_lanemask_then_wr_by_salu)

    @ends("VALU")
    def valu(self, instruction: Instruction) -> None:
        """One that reads an SGPR ends the hazard. One that writes an SGPR waits for SALU, and may be the write."""
        if instruction.operand_reads & BELOW_EXEC:
            self.sgpr_read_by_valu_as_lanemask.value = 0
        if instruction.writes & SCALAR_MASK:
            self.sgpr_read_by_valu_as_lanemask_then_wr_by_salu.value = 0
            if self.sgpr_read_by_valu_as_lanemask.value & instruction.writes:
                self._rewrite(instruction, self.sgpr_read_by_valu_as_lanemask_then_wr_by_valu)

    @starts("READS_LANE_MASK")
    def mask_read(self, instruction: Instruction) -> None:
        self.sgpr_read_by_valu_as_lanemask.add(instruction.operands[-1].mask & BELOW_M0, instruction)

    def _rewrite(self, instruction: Instruction, field: Registers) -> None:
        masks, written = self.sgpr_read_by_valu_as_lanemask, instruction.writes & SGPRS_AND_VCC
        field.add(written, instruction, masks.chain(written))
        if self.hardware:
            masks.clear(written)

    def before_leaving(self, past: Past) -> Hazard | None:
        by_salu = self.sgpr_read_by_valu_as_lanemask_then_wr_by_salu
        waits = flush(self, by_salu, self.sgpr_read_by_valu_as_lanemask_then_wr_by_valu)
        if masks := self.sgpr_read_by_valu_as_lanemask:
            # The read comes after all waits, so that it is in no hazard itself, and then needs a wait of its own.
            fixes = *(waits.fixes if waits else ()), _READ_AN_SGPR, depctr(va_vdst=0)
            return leaving(fixes, waits.chain if waits else masks.chain())
        return waits


class VALUReadSGPRHazard(Rule):
    generations = (GFX12,)
    trigger = (
        "VALU has read an SGPR pair, at any time. SALU writes one of the pair and SALU or VALU reads that, "
        "or VALU writes it and VALU reads it."
    )
    mitigation = (
        "`sa_sdst(0)` after a SALU write, or 10 SALU instructions (11 before a VALU reader). "
        "`va_sdst(0)` or `va_vcc(0)` after a VALU write. VMEM and SMEM instructions imply all three."
    )
    caution = (
        "After a call and in a function, any SGPR may have been read by code that the text does not show. "
        "The checker warns where a fault rests on that. "
        "It takes a run of `ds_nop`, 4 in wave32 and 8 in wave64, to forget all reads, as LLVM does. "
        "ACO can miss a VALU write whose reader is in a loop's next trip. The pass misses it too; the checker does not."
    )
    source = f"{ACO}; LLVM's AMDGPUWaitSGPRHazards.cpp"
    example = """
        v_mov_b32 v0, s0
        s_add_co_i32 s0, s0, 1
        v_mov_b32 v1, s0
    """

    sgpr_read_by_valu = Registers("read {} on the VALU", label="read by VALU")
    sgpr_maybe_read_by_valu = Registers(
        "called code that may have read {} on the VALU", label="maybe read by unseen code"
    )
    sgpr_read_by_valu_then_wr_by_salu = Ages("wrote {}", 11, counts=SCALAR_ALU, label="then written by SALU")
    sgpr_read_by_valu_then_wr_by_valu = Registers("wrote {}", label="then written by VALU")

    overlooked_in_loops = ("sgpr_read_by_valu_then_wr_by_valu",)

    def begin(self) -> None:
        if self.program.entry is Entry.FUNCTION or self.program.follows_another_part:
            self.sgpr_maybe_read_by_valu.add(BELOW_M0, None)

    def after_call(self, call: Instruction) -> None:
        self.sgpr_maybe_read_by_valu.add(BELOW_M0, call)

    @checks("VALU")
    def valu_read(self, instruction: Instruction, past: Past) -> Hazard | None:
        by_salu, by_valu = self.sgpr_read_by_valu_then_wr_by_salu, self.sgpr_read_by_valu_then_wr_by_valu
        if (read := instruction.operand_reads) & (by_salu.value | by_valu.value):
            return self._judged(stale_read(by_salu, by_salu.value & read, by_valu, by_valu.value & read))
        return None

    @checks(SCALAR_ALU)
    def salu_read(self, instruction: Instruction, past: Past) -> Hazard | None:
        if read := self.sgpr_read_by_valu_then_wr_by_salu.value & instruction.operand_reads:
            write = next(self.sgpr_read_by_valu_then_wr_by_salu.find(read))
            if write.age < 10:
                return self._judged(Hazard(depctr(sa_sdst=0), write.chain, "reads {}", write.registers))
        return None

    def _judged(self, hazard: Hazard) -> Hazard:
        first = hazard.chain[0]
        if self.hardware and first.did != self.sgpr_read_by_valu.did:
            hazard.doubt = "it matters only if other code has read the register on the VALU"
        return hazard

    @ends(_WAITING)
    def wait(self, instruction: Instruction) -> None:
        by_salu, by_valu = self.sgpr_read_by_valu_then_wr_by_salu, self.sgpr_read_by_valu_then_wr_by_valu
        if by_salu.value or by_valu.value:
            apply_waits(instruction, by_salu, by_valu)

    @checks("ds_nop")
    def forget(self, instruction: Instruction, past: Past) -> None:
        if self.hardware and forgets_reads(past):
            self.sgpr_read_by_valu.clear()
            self.sgpr_maybe_read_by_valu.clear()

    @ends(SCALAR_ALU)
    def salu_write(self, instruction: Instruction) -> None:
        if self.sgpr_read_by_valu_then_wr_by_valu.value:
            self.wait(instruction)
        self._rewrite(instruction, self.sgpr_read_by_valu_then_wr_by_salu)

    @starts("VALU")
    def valu(self, instruction: Instruction) -> None:
        if read := instruction.operand_reads & BELOW_M0:
            self.sgpr_read_by_valu.add(whole_pairs(read), instruction)
        if instruction.writes & SCALAR_MASK:
            self.sgpr_read_by_valu_then_wr_by_salu.clear()
            self._rewrite(instruction, self.sgpr_read_by_valu_then_wr_by_valu)

    def _rewrite(self, instruction: Instruction, field: Registers | Ages) -> None:
        for reads in self.sgpr_read_by_valu, self.sgpr_maybe_read_by_valu:
            if written := reads.value & instruction.writes:
                field.add(written, instruction, reads.chain(written))
                return

    def before_leaving(self, past: Past) -> Hazard | None:
        return flush(self, self.sgpr_read_by_valu_then_wr_by_salu, self.sgpr_read_by_valu_then_wr_by_valu)
