"""ACO's `insert_NOPs`: separates the pairs of instructions that the hardware does not interlock.

Each hazard is a rule in `acoviz.hazards`, and the state is the fields of those rules. The behaviour is that of
aco_insert_NOPs.cpp in Mesa 26.2.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from acoviz.dataflow import PassTrace, Reason, solve
from acoviz.hazards.engine.analysis import HazardAnalysis
from acoviz.hazards.engine.checking import CheckHazards
from acoviz.hazards.engine.choosing import RuleChoice
from acoviz.hazards.engine.explain import is_padding, purposes
from acoviz.hazards.engine.rule import Rule
from acoviz.ir import Instruction, Program, Stage


class InsertNops(HazardAnalysis):
    """Separates the pairs of instructions that the hardware does not interlock."""

    name = "insert_NOPs"
    hardware = False

    def __init__(self, program: Program, rules: Iterable[Rule | type[Rule]] = (), without: Iterable[str] = ()):
        choice = RuleChoice(rules, without)
        super().__init__(program, [rule for rule in choice.rules_for(program.target) if rule.in_pass])
        self.notes = choice.notes(program)

    def purposes(self, trace: PassTrace, instruction: Instruction) -> list[Reason]:
        """Another compiler's nop may be for a hazard that only the checker knows, as on CDNA."""
        reasons = super().purposes(trace, instruction)
        if reasons or self.program.stage is not Stage.ASM or not is_padding(instruction.opcode):
            return reasons
        return purposes(self._checked, instruction)

    @cached_property
    def _checked(self) -> PassTrace:
        return solve(CheckHazards(self.program))
