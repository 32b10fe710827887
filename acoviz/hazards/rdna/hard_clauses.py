"""From GFX10: an `s_clause` that holds what it must not, as after an edit that left its length as it was."""

from __future__ import annotations

from itertools import islice, takewhile

from acoviz.hazards.engine.clause_lengths import with_length
from acoviz.hazards.engine.hazard import Hazard
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule, checks
from acoviz.hazards.sources import ACO_README
from acoviz.ir import Instruction
from acoviz.ir.images import nsa_words
from acoviz.isa.immediates import decode_clause
from acoviz.isa.opcode_groups import select
from acoviz.isa.opcodes import Format
from acoviz.isa.targets import GFX10, GFX10_3, GFX11, GFX11_5, GFX12, GFX12_5
from acoviz.wording import plural

_IN_LLVM = "LLVM's SIInsertHardClauses.cpp"
_is_filler = select("s_nop s_sleep s_delay_alu")
_is_wait = select("WAITCNT s_waitcnt_depctr s_wait_idle")


def _members(clause: Instruction, past: Past) -> list[Instruction]:
    """As far as the text shows them. The checker's own repairs end a clause themselves."""
    covered = islice(past.following(), decode_clause(clause.imm))
    return list(takewhile(lambda each: not each.opcode.is_pseudo and each.id < past.site.program.next_id, covered))


def _kind(instruction: Instruction) -> str:
    """The division that every generation makes. Empty for an instruction that no clause may hold."""
    code = instruction.opcode
    if code.is_vmem or code.is_flat:
        return "FLAT" if code.format is Format.FLAT else "vector memory"
    if code.is_ds:
        return "" if "gds" in instruction.modifiers else "LDS"
    return "scalar memory" if code.is_smem else "VALU" if code.is_valu else ""


class _ClauseRule(Rule):
    in_pass = False
    mitigation = "A shorter clause, or none."


class ClauseOverrun(_ClauseRule):
    generations = (GFX10, GFX10_3, GFX11, GFX11_5, GFX12, GFX12_5)
    trigger = (
        "An `s_clause` covers an instruction of another kind than its first, or one that no clause may hold: "
        "SALU, a branch, an export, a message, or before GFX12 a wait. `s_nop` and `s_delay_alu` may follow the first."
    )
    caution = (
        "The pass runs before clauses are formed. The checker tells memory instructions apart only as scalar, vector, "
        "FLAT and LDS. It only warns where FLAT and other vector memory are mixed, which some chips allow."
    )
    source = f"AMD's RDNA3 ISA guide, section 5.2; {_IN_LLVM}"
    example = """
        s_clause 0x2
        s_load_dword s4, s[0:1], 0x0
        s_load_dword s5, s[0:1], 0x4
        v_mov_b32 v0, 0
    """
    example_target = "gfx1030"

    @checks("s_clause")
    def open(self, instruction: Instruction, past: Past) -> Hazard | None:
        members = _members(instruction, past)
        kind = _kind(members[0]) if members else ""
        for place, member in enumerate(members):
            if kind and (_kind(member) == kind or self._may_stand_between(member)):
                continue
            trouble = f"cannot be in a clause of {kind} instructions" if kind else "cannot start a clause"
            detail = f" {plural(decode_clause(instruction.imm), 'instruction')}, but {member.where} ({member.mnemonic})"
            detail += f" {trouble}"
            both_vector = {kind, _kind(member)} == {"FLAT", "vector memory"}
            doubt = "some chips take FLAT and other vector memory for one kind" if both_vector else ""
            return Hazard(with_length(instruction, place), (), "holds together the next", detail=detail, doubt=doubt)
        return None

    def _may_stand_between(self, member: Instruction) -> bool:
        if self.program.generation >= GFX12 and (_is_wait(member.opcode) or member.name == "s_set_vgpr_msb"):
            return True
        return _is_filler(member.opcode)


class NSAClauseBug(_ClauseRule):
    generations = (GFX10,)
    trigger = "An `s_clause` covers an image instruction with scattered address registers (NSA)."
    caution = "The pass runs before clauses are formed, and `form_hard_clauses` keeps these instructions out."
    source = f"{ACO_README}; {_IN_LLVM}"
    example = """
        s_clause 0x1
        image_sample v[4:6], v[0:1], s[0:7], s[8:11] dmask:0x7 dim:SQ_RSRC_IMG_2D
        image_sample v[8:10], [v0, v2], s[0:7], s[8:11] dmask:0x7 dim:SQ_RSRC_IMG_2D
    """

    @checks("s_clause")
    def open(self, instruction: Instruction, past: Past) -> Hazard | None:
        for place, member in enumerate(_members(instruction, past)):
            if nsa_words(member):
                detail = f" {member.where}, whose NSA encoding gives unpredictable results in a clause"
                return Hazard(with_length(instruction, place), (), "covers", detail=detail)
        return None
