"""From GFX11: what must surround the release of VGPRs, and exports."""

from __future__ import annotations

from itertools import islice

from acoviz.hazards.engine.contents import instructions_of
from acoviz.hazards.engine.hazard import Hazard, nops
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule, checks
from acoviz.hazards.sources import ACO, ONLY_COMPILERS, cite
from acoviz.ir import Entry, Instruction, Operand, build
from acoviz.isa.immediates import MESSAGE_DEALLOC_VGPRS
from acoviz.isa.registers import NULL
from acoviz.isa.targets import GFX11, GFX11_5, GFX12, Target

_RAISED = 2
_LOWER, _RAISE = build("s_setprio", imm=0), build("s_setprio", imm=_RAISED)
_WAIT_FOR_EXPORTS = build("s_waitcnt_expcnt", (), [Operand.register(NULL)])
_AFTER_LAST_EXPORTS = _LOWER, nops(1), nops(1)
_AFTER_EXPORTS = _LOWER, _WAIT_FOR_EXPORTS, nops(1), nops(1), _RAISE


class DeallocVGPRsHazard(Rule):
    generations = (GFX11, GFX11_5, GFX12)
    trigger = "`s_sendmsg` releases the wave's VGPRs."
    mitigation = "An `s_nop` straight before it."
    source = ACO
    example = """
        global_store_b32 v0, v1, s[0:1]
        s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
    """

    @checks("s_sendmsg")
    def release(self, instruction: Instruction, past: Past) -> Hazard | None:
        if instruction.imm != MESSAGE_DEALLOC_VGPRS:
            return None
        before = [earlier.instruction for earlier in past.within(1)] if self.hardware else [past.previous]
        if before and all(earlier and earlier.name == "s_nop" for earlier in before):
            return None
        return Hazard(nops(1), (), "releases the wave's VGPRs")


class RequiredExportPriority(Rule):
    generations = (GFX11_5,)
    strict = ONLY_COMPILERS
    trigger = "A pixel or NGG shader exports."
    mitigation = (
        "The shader runs at priority 2 or more. After each run of exports it drops to 0 for two nops; "
        "unless it ends there, it also waits for `expcnt(0)` and goes back up."
    )
    caution = "The checker looks only at what follows the exports, and at whether the priority is ever raised."
    source = cite(ACO, "fixRequiredExportPriority")
    example = """
        exp mrt0 v0, v1, v2, v3 done
    """

    @classmethod
    def affects(cls, target: Target) -> bool:
        return super().affects(target) and not target.gfx12_arithmetic

    def applies(self) -> bool:
        if stage := self.program.shader_stage:
            return super().applies() and stage in ("PIXEL_SHADER", "NEXT_GEN_GEOMETRY_SHADER")
        return super().applies() and any(each.opcode.is_export for each in self.program.instructions)

    @checks("ALL !s_setprio")
    def start(self, instruction: Instruction, past: Past) -> Hazard | None:
        if past.at_start and self.raises_priority() and (not self.hardware or self._only_lowers()):
            return Hazard(_RAISE, (), "begins a shader that exports")
        return None

    def raises_priority(self) -> bool:
        """Whether this part of the shader raises the priority, or an earlier part has."""
        part = self.program.part
        after_vertex_prolog = "has_prolog" in part and self.program.shader_stage != "PIXEL_SHADER"
        return "prolog" in part or not (after_vertex_prolog or "epilog" in part or "second_half" in part)

    def _only_lowers(self) -> bool:
        """Whether the shader has only the rest of the workaround. If it has none, the finding is at its exports."""
        priorities = [each.imm for each in instructions_of(self.program, "s_setprio")]
        return bool(priorities) and max(priorities) < _RAISED and self.program.entry is not Entry.FUNCTION

    @checks("s_setprio")
    def set_priority(self, instruction: Instruction, past: Past) -> Hazard | None:
        after_export = past.previous and past.previous.opcode.is_export
        if instruction.imm >= _RAISED or (after_export and _is_workaround([instruction, *islice(past.following(), 4)])):
            return None
        return Hazard(instruction.changed(imm=_RAISED), (), "lowers the priority of a shader that exports")

    @checks("EXP")
    def export(self, instruction: Instruction, past: Past) -> Hazard | None:
        following = list(islice(past.following(), len(_AFTER_EXPORTS)))
        if _is_workaround(following) or (following and following[0].opcode.is_export and not past.ends_block):
            return None
        last = following and following[0].name == "s_endpgm"
        return Hazard(_AFTER_LAST_EXPORTS if last else _AFTER_EXPORTS, (), "ends a run of exports", behind=True)


def _is_workaround(code: list[Instruction]) -> bool:
    found = [(instruction.name, instruction.imm) for instruction in code]
    return any(
        found[: len(fixes)] == [(fix.name, fix.imm) for fix in fixes] for fixes in (_AFTER_EXPORTS, _AFTER_LAST_EXPORTS)
    )
