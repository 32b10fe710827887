"""The hazard half of the checker: the rules as the hardware needs them, on finished code."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

from acoviz.dataflow import PassTrace, Reason, Site, solve
from acoviz.hazards.engine.analysis import HazardAnalysis
from acoviz.hazards.engine.choosing import RuleChoice
from acoviz.hazards.engine.contents import by_opcode
from acoviz.hazards.engine.dispatch import dispatch_of
from acoviz.hazards.engine.doubts import gap_doubt, stall_doubt
from acoviz.hazards.engine.explain import is_padding, purposes
from acoviz.hazards.engine.hazard import Hazard
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule
from acoviz.hazards.engine.state import HazardState
from acoviz.hazards.engine.wording import Doubt
from acoviz.ir import Instruction, Program

__all__ = ["CheckHazards", "is_strict", "is_sure"]


class CheckHazards(HazardAnalysis):
    """Each edit in its trace is the least repair of a fault, and the result is the repaired program.

    With `warnings=False`, faults that are not sure are passed over. So are those for which
    `silenced(instruction, rule_name)` is true. Without `strict`, what only a compiler guards against goes to
    `left_out`, by the id of its instruction, its rule and the distance that it lacks.
    """

    name = "check_hazards"
    hardware = True
    strippable = False

    def __init__(
        self,
        program: Program,
        rules: Iterable[Rule | type[Rule]] = (),
        without: Iterable[str] = (),
        *,
        warnings: bool = True,
        strict: bool = True,
        silenced: Callable[[Instruction, str], bool] | None = None,
    ):
        choice = RuleChoice(rules, without)
        every = choice.rules_for(program.target)
        self.notes = choice.notes(program, hardware=True)
        self._pass_rules = [rule for rule in every if rule.in_pass]
        chosen = [rule for rule in every if rule.in_checker and rule.affects(program.target)]
        super().__init__(program, _able_to_find(chosen, program))
        self.rule_names = tuple(rule.name for rule in chosen if program.wave_size in rule.wave_sizes)
        self._warnings = warnings
        self._strict = strict
        self._strict_rules = {rule.name: rule.strict for rule in chosen}
        self._silenced = silenced
        self.left_out: dict[tuple[int, str, int], tuple[Hazard, Instruction]] = {}
        self.searched: dict[int, set[int]] = {}
        """For each block, the earlier ones that its verdicts depend on beyond the state that it is handed."""

    def errors_only(self) -> CheckHazards:
        """The same check, leaving the code as it is where it only warns."""
        other = copy(self)
        other._warnings, other.left_out, other.searched = False, {}, {}
        return other

    def on(self, changed: Program) -> CheckHazards:
        """The same rules for a program with other waits, so that the states of the two runs can be joined."""
        other = copy(self)
        other.program, other.left_out, other.searched = changed, {}, {}
        return other

    def leave(self, state: HazardState, site: Site) -> None:
        if state.past and state.past.searched:
            self.searched.setdefault(site.block, set()).update(state.past.searched)
        super().leave(state, site)

    def judged(self, rule: str, hazard: Hazard, site: Site) -> Hazard | None:
        consumer = site.code[site.position]
        if self._silenced and self._silenced(consumer, rule):
            return None
        why = self._strict_rules.get(rule)
        if (why or hazard.strict) and not self._strict:
            self.left_out[consumer.id, rule, hazard.lacks] = hazard, consumer
            return None
        weighed = self.weighed(replace(hazard, doubt=why, strict=True) if why else hazard, site)
        return weighed if weighed and (self._warnings or not weighed.doubt) else None

    def weighed(self, hazard: Hazard, site: Site) -> Hazard | None:
        """The hazard with all that speaks against it, or None if it cannot happen."""
        return self.doubted(hazard, site)

    def doubted(self, hazard: Hazard, site: Site) -> Hazard:
        if hazard.doubt:
            return hazard
        past = Past(site)
        doubt = gap_doubt(hazard, past) if self._has_gaps else ""
        consumer = site.code[site.position]
        return replace(hazard, doubt=doubt or stall_doubt(hazard, consumer, past, self.program))

    @cached_property
    def _has_gaps(self) -> bool:
        return any(first.is_gap for first, *_ in by_opcode(self.program).values())

    def explain(self, trace: PassTrace, instruction: Instruction) -> Sequence[Reason]:
        """A strict rule can be a wider form of another, and then has nothing to add where both speak."""
        reasons = super().explain(trace, instruction)
        told = {_subjects(each) for each in reasons if not self._strict_rules.get(each.rule)}
        return [each for each in reasons if not self._strict_rules.get(each.rule) or _subjects(each) not in told]

    def purposes(self, trace: PassTrace, instruction: Instruction) -> list[Reason]:
        """A compiler's nop may be for a hazard that the checker does not insist on."""
        reasons = [
            _as_caution(each, "only strict mode asks for it") if self._only_in_strict_mode(each) else each
            for each in super().purposes(trace, instruction)
        ]
        if reasons or not is_padding(instruction.opcode) or instruction.id not in self.program.places:
            return reasons
        by_the_pass = purposes(self._by_the_pass, instruction)
        return [_as_caution(each, "the checker does not ask for it") for each in by_the_pass]

    def _only_in_strict_mode(self, reason: Reason) -> bool:
        return is_strict(reason) or bool(self._strict_rules.get(reason.rule))

    @cached_property
    def _by_the_pass(self) -> PassTrace:
        return solve(_AsThePass(self.program, self._pass_rules))


def _as_caution(reason: Reason, verdict: str) -> Reason:
    return reason._replace(words=f"{reason} That is a compiler's caution: {verdict}.")


def _subjects(reason: Reason) -> tuple[int, ...]:
    """The instructions that a reason speaks of."""
    return tuple(each.id for each in (*reason.causes, reason.consumer) if each)


def _able_to_find(rules: Sequence[Rule], program: Program) -> list[Rule]:
    """Without those that check none of the program's opcodes, and those whose fields nothing in it would fill."""
    dispatch = dispatch_of(tuple(map(type, rules)))
    hooks = {(kind, index) for code in by_opcode(program) for kind, (index, _) in dispatch.selected(code)}

    def may_wake(index: int, kind: type[Rule]) -> bool:
        sets_itself = kind.begin is not Rule.begin or kind.after_call is not Rule.after_call
        return ("starts", index) in hooks or sets_itself or not dispatch.field_names[index]

    return [rule for index, rule in enumerate(rules) if ("checks", index) in hooks and may_wake(index, type(rule))]


class _AsThePass(HazardAnalysis):
    name = "insert_NOPs"
    hardware = False


def is_sure(reason: Reason) -> bool:
    """False for a fault that depends on what the text does not show, which is a warning."""
    return reason.evidence_of(Doubt) is None


def is_strict(reason: Reason) -> bool:
    doubt = reason.evidence_of(Doubt)
    return doubt is not None and doubt.strict
