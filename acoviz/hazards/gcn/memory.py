"""From GFX6: memory instructions that go on using their registers after they issue."""

from __future__ import annotations

from acoviz.hazards.engine.fields import Ages, Flag, Registers
from acoviz.hazards.engine.hazard import Hazard, nops, strict_only, too_close, worst
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule, checks, ends, starts
from acoviz.hazards.gcn.valu_results import VECTOR_ALU, GcnRule
from acoviz.hazards.sources import ACO, ONLY_ACO, ONLY_COMPILERS, cite
from acoviz.ir import Instruction, build
from acoviz.ir.waits import counts_of
from acoviz.isa.counters import EXP, LGKM, VM
from acoviz.isa.opcodes import Format
from acoviz.isa.registers import RegisterMask
from acoviz.isa.targets import GFX6, GFX7, GFX8, GFX9, GFX10, GFX10_3, GFX11, GFX11_5


def _wide_data(instruction: Instruction) -> RegisterMask:
    operands, code = instruction.operands, instruction.opcode
    is_image = code.format is Format.MIMG
    slot = 2 if code.is_flat or is_image else 3
    if is_image and ("r128" not in instruction.modifiers or code.traits.isdisjoint(("store", "atomic"))):
        return 0
    return operands[slot].mask if len(operands) > slot and operands[slot].size > 2 else 0


def _has_sgpr_offset(store: Instruction) -> bool:
    return store.opcode.format in (Format.MUBUF, Format.MTBUF) and store.operands[2].reg is not None


class WideStoreThenWriteData(GcnRule):
    trigger = (
        "A FLAT or buffer instruction, or an image instruction with a 128-bit descriptor, stores more than 64 bits, "
        "and VALU overwrites the data. Before CDNA3, a buffer instruction with an SGPR offset is exempt."
    )
    mitigation = "1 wait state. From CDNA3 it is 2, but 1 with an SGPR offset."
    caution = (
        "On GFX6 only ACO waits, which is left to strict mode. LLVM 22 exempts an SGPR offset on every chip, "
        "which was shown to corrupt data on gfx950, so its output can really have this fault."
    )
    source = cite(ACO, "createsVALUHazard") + "; LLVM's pull request 197267"
    example = """
        buffer_store_dwordx4 v[0:3], v4, s[0:3], 0 offen
        v_mov_b32 v1, 0
    """
    example_target = "gfx900"

    vmem_store_then_wr_data = Ages("stored {}", 2, label="data of a wide store")

    def _needed_after(self, store: Instruction) -> int:
        return 1 + (self.program.target.cdna >= 3) - _has_sgpr_offset(store)

    @ends("ALL !PSEUDO")
    def expire(self, instruction: Instruction) -> None:
        if self.program.target.cdna < 3:
            self.vmem_store_then_wr_data.clear()

    @starts("VMEM")
    def store(self, instruction: Instruction) -> None:
        if (data := _wide_data(instruction)) and self._needed_after(instruction):
            self.vmem_store_then_wr_data.add(data, instruction)

    @checks(VECTOR_ALU)
    def overwrite(self, instruction: Instruction, past: Past) -> Hazard | None:
        if not self.vmem_store_then_wr_data.value & instruction.writes:
            return None
        hazard = worst(
            too_close(self._needed_after(store.instruction), store.age, store.chain, "overwrites {}", store.registers)
            for store in self.vmem_store_then_wr_data.find(instruction.writes)
        )
        return strict_only(hazard, ONLY_ACO) if self.hardware and self.program.generation == GFX6 else hazard


class SMEMClauseHazard(GcnRule):
    trigger = (
        "Consecutive SMEM instructions form a clause, which may finish in any order and be replayed. One of them is "
        "a store or an atomic; or, on an APU with XNACK, one writes a register that another uses."
    )
    mitigation = "Any other instruction in between, such as `s_nop 0`."
    caution = (
        "The checker only warns, from GFX8: the fault depends on the addresses, or on whether XNACK is on. "
        "It passes over instructions that have no address, such as `s_dcache_wb`. "
        "Where the code says whether XNACK is on, XNACKClauseReplay judges the registers."
    )
    source = cite(ACO, "checkSoftClauseHazards")
    example = """
        s_load_dword s4, s[0:1], 0x0
        s_store_dword s5, s[2:3], 0x0
    """
    example_target = "gfx900"

    smem_clause = Flag("began an SMEM clause", label="in an SMEM clause")
    smem_write = Flag("was an SMEM store or atomic", label="the clause writes memory")
    smem_clause_read_write = Registers("used {} in an SMEM clause", label="used in the clause")
    smem_clause_write = Registers("wrote {} in an SMEM clause", label="written in the clause")

    def applies(self) -> bool:
        return super().applies() and (not self.hardware or self.program.generation >= GFX8)

    def _writes_memory(self, instruction: Instruction) -> bool:
        if self.hardware:
            return not instruction.opcode.traits.isdisjoint(("store", "atomic"))
        return not instruction.definitions or "atomic" in instruction.opcode.traits

    @ends("ALL !SMEM !PSEUDO")
    def end_clause(self, instruction: Instruction) -> None:
        if self.smem_clause.value or self.smem_write.value:
            self.clear()

    @starts("SMEM")
    def extend_clause(self, instruction: Instruction) -> None:
        if self._writes_memory(instruction):
            self.smem_write.set(instruction)
            return
        if not self.smem_clause:
            self.smem_clause.set(instruction)
        if self.program.target.xnack_by_default and not (self.hardware and self.program.xnack is not None):
            self.smem_clause_read_write.add(instruction.operand_reads | instruction.writes, instruction)
            self.smem_clause_write.add(instruction.writes, instruction)

    @checks("SMEM")
    def join_clause(self, instruction: Instruction, past: Past) -> Hazard | None:
        if self.hardware and not instruction.operands:
            return None
        if self.smem_write or (self.smem_clause and self._writes_memory(instruction)):
            does = "joins its clause" if self.smem_write else "joins it as a store or atomic"
            doubt = "it matters only if their addresses meet" if self.hardware else ""
            return Hazard(nops(1), self.smem_write.chain() or self.smem_clause.chain(), does, doubt=doubt)
        doubt = "it matters only with XNACK on" if self.hardware else ""
        if read := self.smem_clause_write & instruction.operand_reads:
            return Hazard(nops(1), self.smem_clause_write.chain(read), "reads {}", read, doubt=doubt)
        if written := self.smem_clause_read_write & instruction.writes:
            return Hazard(nops(1), self.smem_clause_read_write.chain(written), "overwrites {}", written, doubt=doubt)
        return None


class GWSWithoutWait(Rule):
    generations = (GFX6, GFX7, GFX8, GFX9, GFX10, GFX10_3, GFX11, GFX11_5)
    in_pass = False
    trigger = "A global wave sync instruction, `ds_gws_*`, is followed by anything but a full wait."
    mitigation = "`s_waitcnt 0` straight after it."
    caution = "ACO emits no such instruction. If the wait is for `lgkmcnt(0)` but not for all, the checker only warns."
    source = "AMD's ISA guides, under GWS Programming Restriction; LLVM bundles the wait with the instruction"
    example = """
        ds_gws_barrier v0 gds
        s_endpgm
    """

    sync = Flag("began a global wave sync")

    @starts("ds_gws_*")
    def begin_sync(self, instruction: Instruction) -> None:
        self.sync.set(instruction)

    @ends("ALL")
    def expire(self, instruction: Instruction) -> None:
        self.sync.clear()

    @checks("ALL !PSEUDO")
    def follow(self, instruction: Instruction, past: Past) -> Hazard | None:
        if not self.sync:
            return None
        counts = counts_of(instruction, self.program.generation) or {}
        if all(counts.get(counter) == 0 for counter in (VM, EXP, LGKM)):
            return None
        doubt = "it waits for the sync's own counter, but AMD's guides ask for all" if counts.get(LGKM) == 0 else ""
        return Hazard(self.waitcnt(vmcnt=0, expcnt=0, lgkmcnt=0), self.sync.chain(), "comes next", doubt=doubt)


class ScalarStoreWithoutWriteback(Rule):
    generations = (GFX8, GFX9, GFX10)
    in_pass = False
    strict = ONLY_COMPILERS
    trigger = "A wave ends after a scalar store, which then stays in the scalar cache and can land on later data."
    mitigation = "`lgkmcnt(0)`, and then `s_dcache_wb`."
    caution = "ACO emits no scalar stores."
    source = "LLVM's SIInsertWaitcnts.cpp"
    example = """
        s_store_dword s4, s[0:1], 0x0
        s_endpgm
    """

    dirty = Flag("stored into the scalar cache")

    @starts("s_store_* s_buffer_store_* s_scratch_store_*")
    def store(self, instruction: Instruction) -> None:
        self.dirty.set(instruction)

    @ends("s_dcache_wb")
    def write_back(self, instruction: Instruction) -> None:
        self.dirty.clear()

    @checks("s_endpgm")
    def end(self, instruction: Instruction, past: Past) -> Hazard | None:
        repair = *self.waitcnt(lgkmcnt=0), build("s_dcache_wb")
        return Hazard(repair, self.dirty.chain(), "ends the wave") if self.dirty else None
