"""A run of rules that can say why. `insert_NOPs` and the hazard checker are both this."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from acoviz.dataflow import PassTrace, Reason, ReasonRole
from acoviz.hazards.engine.explain import effects, is_padding, near_misses, purposes
from acoviz.hazards.engine.runner import RuleRunner
from acoviz.ir import Instruction


class HazardAnalysis(RuleRunner):
    _effects: dict[int, list[Reason]] | None = None

    def explain(self, trace: PassTrace, instruction: Instruction) -> Sequence[Reason]:
        reasons = trace.reasons(instruction)
        if instruction.inserted_by == self.name or instruction.id not in trace.result.places:
            return reasons
        block, position = trace.result.places[instruction.id]
        instruction = trace.result.blocks[block].instructions[position]
        if not reasons and not instruction.inserted_by:
            reasons = self.purposes(trace, instruction)
            if not reasons and is_padding(instruction.opcode):
                words = f"No hazard that acoviz knows on {self.program.target} needs {instruction.where}."
                following = trace.result.blocks[block].instructions[position + 1 : position + 2]
                misses = [miss for each in following for miss in self._near_misses(trace, each, trace.reasons(each))]
                return [Reason("no-hazard", " ".join([words, *map(str, misses)]), instruction, role=ReasonRole.IDLE)]
        if self._effects is None:
            self._effects = effects(trace)
        return [*reasons, *self._near_misses(trace, instruction, reasons), *self._effects.get(instruction.id, ())]

    def _near_misses(self, trace: PassTrace, instruction: Instruction, known: Iterable[Reason]) -> list[Reason]:
        if any(kind == "checks" for kind, _ in self._dispatch.selected(instruction.opcode)):
            return near_misses(trace, instruction, {reason.rule for reason in known} | self._minor_rules())
        return []

    def _minor_rules(self) -> set[str]:
        """Those whose near misses are not worth a sentence."""
        return {rule.name for rule in self.rules if rule.strict and self.hardware}

    def purposes(self, trace: PassTrace, instruction: Instruction) -> list[Reason]:
        return purposes(trace, instruction)
