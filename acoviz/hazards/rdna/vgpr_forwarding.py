"""GFX11: VALU results that are forwarded wrongly to a VALU reader."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from acoviz.hazards.engine.fields import Ages
from acoviz.hazards.engine.hazard import Hazard, Link, depctr
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule, checks, ends, starts
from acoviz.hazards.sources import ACO_NOTES, cite
from acoviz.ir import Instruction
from acoviz.ir.dependencies import implied_waits
from acoviz.isa.opcode_groups import select
from acoviz.isa.registers import EXEC_MASK, VGPR_MASK, RegisterMask
from acoviz.isa.targets import GFX11, GFX11_5
from acoviz.wording import plural

MAY_WAIT_FOR_VALU = "VMEM DS EXP LDSDIR s_waitcnt_depctr"
WAIT_FOR_VALU = depctr(va_vdst=0)
_DEPCTR = WAIT_FOR_VALU.opcode
_may_wait = select(MAY_WAIT_FOR_VALU)


def waits_for_valu(instruction: Instruction) -> bool:
    """Whether it issues only when every VALU instruction has written its VGPRs."""
    return _may_wait(instruction.opcode) and implied_waits(instruction).get("va_vdst") == 0


class VALUTransUseHazard(Rule):
    generations = (GFX11,)
    trigger = (
        "A transcendental instruction writes a VGPR, and VALU reads it with fewer than 6 VALU instructions and "
        "fewer than 2 transcendental ones in between."
    )
    mitigation = "`va_vdst(0)`, which every VMEM, DS and export instruction implies."
    caution = "The checker only warns if exec is written in between."
    source = cite(ACO_NOTES, "fixVALUTransUseHazard")
    example = """
        v_rcp_f32 v1, v0
        v_mul_f32 v2, v1, v0
    """

    valu_since_wr_by_trans = Ages("wrote {} as a transcendental", 6, counts="VALU", label="result, aged by VALU")
    trans_since_wr_by_trans = Ages(
        "wrote {} as a transcendental", 2, counts="TRANS", label="result, aged by transcendentals"
    )

    waits_for_valu = staticmethod(waits_for_valu)

    @starts("TRANS")
    def write(self, instruction: Instruction) -> None:
        self.valu_since_wr_by_trans.add(instruction.writes, instruction)
        self.trans_since_wr_by_trans.add(instruction.writes, instruction)

    @ends(MAY_WAIT_FOR_VALU)
    def wait(self, instruction: Instruction) -> None:
        if self.waits_for_valu(instruction):
            self.clear()

    @checks("VALU")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        read = self.valu_since_wr_by_trans.value & instruction.operand_reads
        if read and self.trans_since_wr_by_trans.value & (read if self.hardware else instruction.operand_reads):
            write = next(self.valu_since_wr_by_trans.find(read))
            detail = f" after {plural(write.age, 'other VALU instruction')}, where 6 would be safe"
            doubt = past.lane_doubt(write.instruction) if self.hardware else ""
            return Hazard(WAIT_FOR_VALU, write.chain, "reads {}", write.registers, detail=detail, doubt=doubt)
        return None


class _Trail(NamedTuple):
    """What a search has found so far, looking back from the reader."""

    sources: RegisterMask
    """Those whose writes are still to be found."""
    passed: int = 0
    """VALU instructions."""
    at_later: int = 0
    """That count just beyond the later of the two writes."""
    later: Instruction | None = None
    exec_write: Instruction | None = None
    """Before the later write."""


def _split_writes(first: Link, exec_write: Instruction, later: Instruction) -> Hazard:
    second = Link(later, "wrote {}", later.writes & VGPR_MASK)
    chain = first, Link(exec_write, "wrote exec"), second
    return Hazard(WAIT_FOR_VALU, chain, "reads both", first.registers | second.registers)


def _assume_split_writes(trail: _Trail) -> Hazard:
    return Hazard(WAIT_FOR_VALU, (), "reads two VGPRs, and ACO gives up the search for their writes")


class VALUPartialForwardingHazard(Rule):
    generations = (GFX11, GFX11_5)
    wave_sizes = (64,)
    trigger = (
        "VALU reads two VGPRs, one written before a SALU write to exec and one after it. At most 2 VALU instructions "
        "lie between the two writes, and at most 4 between the second write and the read."
    )
    mitigation = "`va_vdst(0)`, which every VMEM, DS and export instruction implies."
    caution = (
        "ACO assumes the hazard when its search passes 256 instructions or 32 blocks, and passes a loop's header only "
        "once. The checker follows every path, and only warns if the chain starts in another block."
    )
    source = cite(ACO_NOTES, "fixVALUPartialForwardingHazard")
    example = """
        v_mov_b32 v0, 1
        s_mov_b64 exec, -1
        v_mov_b32 v1, 2
        v_add_f32 v2, v0, v1
    """

    most_to_read = 4
    """The most VALU instructions between the later write and the reader."""
    most_between = 2
    """The most VALU instructions between the two writes."""
    waits_for_valu = staticmethod(waits_for_valu)

    def _find_split_writes(self, code: Iterable[Instruction], trail: _Trail) -> _Trail | Hazard | None:
        sources, passed, at_later, later, exec_write = trail
        most_between, most_to_read = self.most_between, self.most_to_read
        for instruction in code:
            opcode = instruction.opcode
            if opcode.is_valu:
                if written := instruction.writes & sources:
                    if later and exec_write and passed - at_later <= most_between:
                        return _split_writes(Link(instruction, "wrote {}", written), exec_write, later)
                    if not (sources := sources ^ written):
                        return None
                    if passed <= most_to_read:
                        at_later, later, exec_write = passed + 1, instruction, None
                passed += 1
                # Without a later write in reach, it takes two more writes, of which the first must be near the reader.
                if (not later or passed - at_later > most_between) and (
                    passed > most_to_read or sources.bit_count() < 2
                ):
                    return None
            elif opcode.is_salu and opcode is not _DEPCTR:
                if later and not exec_write and instruction.writes & EXEC_MASK:
                    exec_write = instruction
            elif self.waits_for_valu(instruction):
                return None
        return _Trail(sources, passed, at_later, later, exec_write)

    @checks("VALU")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        sources = instruction.operand_reads & VGPR_MASK
        if sources.bit_count() < 2:
            return None
        trail = _Trail(sources)
        if not self.hardware:
            return past.search(self._find_split_writes, trail, _assume_split_writes, self.search_limit)
        hazard = past.search(self._find_split_writes, trail)
        if hazard and not past.in_block(hazard.chain[0].instruction):
            hazard.doubt = "it matters only if a wave takes that path with lanes active at both writes"
        return hazard
