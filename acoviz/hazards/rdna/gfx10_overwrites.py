"""GFX10.1: one unit overwrites what another has yet to read."""

from __future__ import annotations

from acoviz.hazards.engine.fields import Flag, Registers
from acoviz.hazards.engine.hazard import Hazard, depctr, strict_only
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule, checks, ends, starts
from acoviz.hazards.sources import ACO_NOTES, ONLY_ACO, ONLY_LLVM, cite
from acoviz.ir import Instruction, Operand, build
from acoviz.ir.waits import build_waits, counts_of
from acoviz.isa.counters import LGKM, VM, VS
from acoviz.isa.immediates import decode_depctr
from acoviz.isa.opcodes import Format
from acoviz.isa.registers import EXEC_MASK, NULL, NULL_MASK, SCALAR_MASK, VCC
from acoviz.isa.targets import GFX10

_WRITE_NOTHING = build("s_mov_b32", [Operand.register(NULL)], [Operand.integer(0)])
_WAIT_FOR_STORES = build_waits({VS: 0}, GFX10)[0]
_REAL_SCALARS = SCALAR_MASK & ~NULL_MASK


class VMEMtoScalarWriteHazard(Rule):
    generations = (GFX10,)
    trigger = "A VMEM, FLAT or DS instruction reads an SGPR, exec or m0, and SALU or SMEM overwrites it."
    mitigation = "`vm_vsrc(0)`, any VALU instruction, or a wait until the reader's counter is 0."
    caution = (
        "LLVM takes an `s_waitcnt` of all zeros to cover stores too, and so does the checker. LLVM does not wait for "
        "the write to exec in `s_*_saveexec`, which is left to strict mode."
    )
    source = cite(ACO_NOTES, "fixVMEMtoScalarWriteHazards")
    example = """
        buffer_store_dword v0, v1, s[0:3], 0 offen
        s_mov_b32 s0, 0
    """

    sgprs_read_by_VMEM = Registers("read {} for a load", label="read by a load")
    sgprs_read_by_VMEM_store = Registers("read {} for a store", label="read by a store")
    sgprs_read_by_DS = Registers("read {} for an LDS access", label="read by an LDS access")

    @starts("VMEM DS")
    def read(self, instruction: Instruction) -> None:
        code, registers = instruction.opcode, instruction.reads & _REAL_SCALARS
        if not code.is_ds:
            loads = instruction.definitions or (self.hardware and "load" in code.traits)
            (self.sgprs_read_by_VMEM if loads else self.sgprs_read_by_VMEM_store).add(registers, instruction)
        if code.is_ds or code.format is Format.FLAT:
            self.sgprs_read_by_DS.add(registers, instruction)

    @ends("VALU")
    def valu(self, instruction: Instruction) -> None:
        self.sgprs_read_by_VMEM.value = self.sgprs_read_by_VMEM_store.value = self.sgprs_read_by_DS.value = 0

    @ends("WAITCNT")
    def counter_wait(self, instruction: Instruction) -> None:
        counts = counts_of(instruction, GFX10) or {}
        everything = self.hardware and len(counts) == 3 and not any(counts.values())
        fields = {VM: self.sgprs_read_by_VMEM, VS: self.sgprs_read_by_VMEM_store, LGKM: self.sgprs_read_by_DS}
        for counter, field in fields.items():
            if everything or counts.get(counter) == 0:
                field.clear()

    @ends("s_waitcnt_depctr")
    def dependency_wait(self, instruction: Instruction) -> None:
        if decode_depctr(instruction.imm).get("vm_vsrc") == 0:
            self.clear()

    @checks("SALU SMEM !SOPP")
    def overwrite(self, instruction: Instruction, past: Past) -> Hazard | None:
        for field in self.sgprs_read_by_VMEM, self.sgprs_read_by_VMEM_store, self.sgprs_read_by_DS:
            if written := field.value & instruction.writes:
                hazard = Hazard(depctr(vm_vsrc=0), field.chain(written), "overwrites {}", written)
                unnamed = self.hardware and not written & instruction.definitions[0].mask
                return strict_only(hazard, ONLY_ACO) if unnamed else hazard
        return None

    def before_leaving(self, past: Past) -> Hazard | None:
        return self.pending(depctr(vm_vsrc=0))


class VcmpxExecWARHazard(Rule):
    generations = (GFX10,)
    trigger = "An instruction other than VALU reads exec as an operand, and VALU overwrites exec."
    mitigation = "`sa_sdst(0)`, or a VALU instruction that writes an SGPR."
    caution = "LLVM also counts a memory instruction or a branch that depends on exec. That is left to strict mode."
    source = cite(ACO_NOTES, "fixVcmpxExecWARHazard")
    example = """
        s_mov_b32 s0, exec_lo
        v_cmpx_eq_u32 0, v0
    """

    has_nonVALU_exec_read = Flag("read exec")
    has_implicit_exec_read = Flag("depended on exec")

    @starts("SALU SMEM VMEM !SOPP")
    def read(self, instruction: Instruction) -> None:
        if instruction.operand_reads & EXEC_MASK:
            self.has_nonVALU_exec_read.set(instruction)

    @starts("VMEM DS EXP s_cbranch_exec*")
    def depend(self, instruction: Instruction) -> None:
        if self.hardware:
            self.has_implicit_exec_read.set(instruction)

    @ends("VALU")
    def valu(self, instruction: Instruction) -> None:
        if instruction.writes & SCALAR_MASK:
            self.clear()

    @ends("s_waitcnt_depctr")
    def wait(self, instruction: Instruction) -> None:
        if "sa_sdst" in decode_depctr(instruction.imm):
            self.clear()

    @checks("VALU")
    def overwrite(self, instruction: Instruction, past: Past) -> Hazard | None:
        written = instruction.writes & EXEC_MASK
        if not written or not (chain := self.has_nonVALU_exec_read.chain() or self.has_implicit_exec_read.chain()):
            return None
        hazard = Hazard(depctr(sa_sdst=0), chain, "overwrites it from the VALU", written)
        return hazard if self.has_nonVALU_exec_read else strict_only(hazard, ONLY_LLVM)

    def before_leaving(self, past: Past) -> Hazard | None:
        return self.pending(depctr(sa_sdst=0))


class SMEMtoVectorWriteHazard(Rule):
    generations = (GFX10,)
    trigger = "SMEM reads an SGPR, and VALU overwrites it."
    mitigation = "A SALU instruction that writes a register, such as `s_mov_b32 null, 0`; or `lgkmcnt(0)`."
    caution = (
        "ACO overlooks the carry of an add or subtract in its short encoding, which the checker does not. "
        "The checker also takes `s_setreg` to end the hazard, as LLVM does."
    )
    source = cite(ACO_NOTES, "fixSMEMtoVectorWriteHazards")
    example = """
        s_load_dword s4, s[0:1], 0x0
        v_readfirstlane_b32 s0, v0
    """

    sgprs_read_by_SMEM = Registers("read {} for a scalar memory access", label="read by SMEM")

    @starts("SMEM")
    def read(self, instruction: Instruction) -> None:
        self.sgprs_read_by_SMEM.add(instruction.operand_reads & _REAL_SCALARS, instruction)

    @ends("SALU !SOPP !WAITCNT !s_version !s_setvskip")
    def salu(self, instruction: Instruction) -> None:
        if instruction.definitions or self.hardware:
            self.sgprs_read_by_SMEM.clear()

    @ends("WAITCNT")
    def wait(self, instruction: Instruction) -> None:
        if (counts_of(instruction, GFX10) or {}).get(LGKM) == 0:
            self.sgprs_read_by_SMEM.clear()

    @checks("VALU")
    def overwrite(self, instruction: Instruction, past: Past) -> Hazard | None:
        written = self.sgprs_read_by_SMEM.value & instruction.writes
        if written and (self.hardware or not _short_carry(instruction)):
            return Hazard(_WRITE_NOTHING, self.sgprs_read_by_SMEM.chain(written), "overwrites {}", written)
        return None

    def before_leaving(self, past: Past) -> Hazard | None:
        return self.pending(_WRITE_NOTHING)


def _short_carry(instruction: Instruction) -> bool:
    short = instruction.opcode.format is Format.VOP2 and "e64" not in instruction.modifiers
    return short and instruction.definitions[-1].reg == VCC


class LdsBranchVmemWARHazard(Rule):
    generations = (GFX10,)
    trigger = "A branch lies between an access to LDS and an access to vector memory, in either order."
    mitigation = "`s_waitcnt_vscnt null, 0`. A load needs this same wait, although vscnt does not count loads."
    caution = (
        "ACO counts `s_getpc_b64` as a branch. The checker does not. "
        "Only LLVM counts FLAT instructions as vector memory, and a load into LDS as an access to LDS. "
        "Those are left to strict mode."
    )
    source = cite(ACO_NOTES, "fixLdsBranchVmemWARHazard")
    example = """
        ds_write_b32 v0, v1
        s_cbranch_scc1 .Lnext
      .Lnext:
        global_load_dword v2, v0, s[0:1]
    """

    has_VMEM = Flag("accessed memory")
    has_branch_after_VMEM = Flag("branched", label="memory, then a branch")
    has_DS = Flag("accessed LDS")
    has_branch_after_DS = Flag("branched", label="LDS, then a branch")
    has_FLAT = Flag("accessed memory through FLAT")
    has_branch_after_FLAT = Flag("branched", label="FLAT, then a branch")
    has_load_into_LDS = Flag("loaded into LDS")
    has_branch_after_load_into_LDS = Flag("branched", label="a load into LDS, then a branch")

    @starts("VMEM DS !FLAT")
    def access(self, instruction: Instruction) -> None:
        self.clear()
        (self.has_DS if instruction.opcode.is_ds else self.has_VMEM).set(instruction)
        if self.hardware and "lds" in instruction.modifiers:
            self.has_load_into_LDS.set(instruction)

    @starts("FLAT")
    def flat_access(self, instruction: Instruction) -> None:
        if self.hardware:
            self.has_FLAT.set(instruction)

    @ends("BRANCH s_getpc_b64")
    def branch(self, instruction: Instruction) -> None:
        if self.hardware and instruction.name == "s_getpc_b64":
            return
        for access, branch in (
            (self.has_VMEM, self.has_branch_after_VMEM),
            (self.has_DS, self.has_branch_after_DS),
            (self.has_FLAT, self.has_branch_after_FLAT),
            (self.has_load_into_LDS, self.has_branch_after_load_into_LDS),
        ):
            if access:
                branch.set(instruction, after=access.chain())
                access.clear()

    @ends("s_waitcnt_vscnt")
    def wait(self, instruction: Instruction) -> None:
        if counts_of(instruction, GFX10) == {VS: 0}:
            self.clear()

    @checks("DS")
    def lds_access(self, instruction: Instruction, past: Past) -> Hazard | None:
        only_llvm = _after(self.has_branch_after_FLAT, "accesses LDS")
        return _after(self.has_branch_after_VMEM, "accesses LDS") or strict_only(only_llvm, ONLY_LLVM)

    @checks("VMEM")
    def memory_access(self, instruction: Instruction, past: Past) -> Hazard | None:
        hazard = _after(self.has_branch_after_DS, "accesses memory")
        if hazard and instruction.opcode.format is not Format.FLAT:
            return hazard
        if not self.hardware:
            return None
        if "lds" not in instruction.modifiers:
            hazard = hazard or _after(self.has_branch_after_load_into_LDS, "accesses memory")
        elif not self.has_branch_after_load_into_LDS:
            hazard = _after(self.has_branch_after_VMEM or self.has_branch_after_FLAT, "loads into LDS")
        return strict_only(hazard, ONLY_LLVM)

    def before_leaving(self, past: Past) -> Hazard | None:
        return self.pending(_WAIT_FOR_STORES)


def _after(branch: Flag, does: str) -> Hazard | None:
    return Hazard(_WAIT_FOR_STORES, branch.chain(), does) if branch else None
