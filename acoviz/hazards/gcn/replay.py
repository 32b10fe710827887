"""With XNACK on, a page fault replays a whole run of memory instructions, so none may spoil another's operands."""

from __future__ import annotations

from acoviz.hazards.engine.fields import Registers
from acoviz.hazards.engine.hazard import Hazard, nops
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule, checks, ends, starts
from acoviz.hazards.sources import in_llvm
from acoviz.ir import Instruction
from acoviz.isa.targets import GFX8, GFX9, GFX10, GFX12_5


class XNACKClauseReplay(Rule):
    generations = (GFX8, GFX9, GFX10, GFX12_5)
    trigger = (
        "With XNACK on, consecutive SMEM instructions, or consecutive vector memory instructions, are replayed "
        "together. One of them writes a register that one of them reads, or a store follows a load. "
        "From GFX10 this holds only for SMEM."
    )
    mitigation = "Any other instruction in between, such as `s_nop 0`."
    caution = (
        "The checker applies this to code that is built for `:xnack+`, since kernels written for XNACK off are full "
        "of such runs. It only warns about a store. The pass applies it on CDNA unless the code is built for "
        "`:xnack-`, as LLVM does. Elsewhere it does what ACO does: see SMEMClauseHazard."
    )
    source = in_llvm("checkSoftClauseHazards")
    example = """
        s_load_dword s4, s[0:1], 0x0
        s_load_dword s0, s[2:3], 0x0
    """
    example_xnack = True

    read = Registers("read {} in a clause that XNACK could replay", label="read in the clause")
    written = Registers("loaded {} in a clause that XNACK could replay", label="loaded in the clause")

    def applies(self) -> bool:
        xnack = self.program.xnack
        return super().applies() and bool(xnack if self.hardware else self.program.target.cdna and xnack is not False)

    @ends("ALL !SMEM !VMEM !PSEUDO")
    def end_clause(self, instruction: Instruction) -> None:
        if self.read.value or self.written.value:
            self.clear()

    @starts("SMEM VMEM")
    def extend_clause(self, instruction: Instruction) -> None:
        if not self._continues(instruction):
            self.clear()
        if instruction.opcode.is_smem or self.program.generation < GFX10:
            self.read.add(instruction.operand_reads, instruction)
            self.written.add(instruction.writes, instruction)

    def _continues(self, instruction: Instruction) -> bool:
        members = self.written.chain() or self.read.chain()
        return bool(members) and members[-1].instruction.opcode.is_smem == instruction.opcode.is_smem

    @checks("SMEM VMEM")
    def join_clause(self, instruction: Instruction, past: Past) -> Hazard | None:
        if not self.written.value or not self._continues(instruction):
            return None
        if overwritten := self.read & instruction.writes:
            return Hazard(nops(1), self.read.chain(overwritten), "overwrites {}", overwritten)
        if loaded := self.written & instruction.operand_reads:
            return Hazard(nops(1), self.written.chain(loaded), "reads {}", loaded)
        if spoiled := self.read & self.written.value:
            return Hazard(
                nops(1), self.written.chain(spoiled), "joins it, so that a replay would read {} anew", spoiled
            )
        if own := instruction.operand_reads & instruction.writes:
            return Hazard(nops(1), self.written.chain(), "joins it and overwrites its own operand {}", own)
        if "lds" in instruction.modifiers or not instruction.opcode.traits.isdisjoint(("store", "atomic")):
            doubt = "it matters only if it writes what the clause has read" if self.hardware else ""
            return Hazard(nops(1), self.written.chain(), "joins it and writes memory", doubt=doubt)
        return None
