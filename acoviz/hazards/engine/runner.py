"""Runs a list of rules over a program.

For each instruction, every rule first checks it against the same state. The repairs that they ask for are merged
and inserted, and the rules then see the repairs and the instruction itself go by. States join along linear edges.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import ClassVar

from acoviz.dataflow import FactRole, Site, Solver
from acoviz.hazards.engine.decisions import HazardDecisions
from acoviz.hazards.engine.dispatch import Call, dispatch_of
from acoviz.hazards.engine.failures import rule_failure, validated
from acoviz.hazards.engine.hazard import Hazard, wait_states
from acoviz.hazards.engine.loops import LoopWalk
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.repairs import make_repairs
from acoviz.hazards.engine.rule import Rule, declared_fields
from acoviz.hazards.engine.state import HazardState
from acoviz.hazards.engine.vetting import no_other_state
from acoviz.hazards.engine.wording import reason_for
from acoviz.ir import Instruction, Program

_SEEN_BY_ALL = ("s_nop", "s_waitcnt_depctr")
"""ACO's other repairs count only for the rule that made them, until a loop's next round finds them in the code."""
_SLEEP_EVERY = 32
"""Instructions. Otherwise a rule that woke once would be called until the end of a long block."""


def bound_to(rule: Rule, program: Program, hardware: bool) -> Rule | None:
    """A copy of the rule for one run, with fields of its own. None if it does not apply."""
    kind = type(rule)
    if kind.applies is Rule.applies and not (kind.affects(program.target) and program.wave_size in rule.wave_sizes):
        return None  # most rules end here, and many small programs would spend their time on copying them
    bound = object.__new__(kind)
    vars(bound).update(vars(rule))
    vars(bound).update({name: field.copy() for name, field in declared_fields(kind).items()})
    vars(bound).update(program=program, hardware=hardware)
    try:
        return bound if bound.applies() else None
    except Exception as error:
        raise rule_failure(rule, error, program) from error


class RuleRunner(HazardDecisions):
    joins = True
    tracks = FactRole.HAZARD
    hardware: ClassVar[bool]
    """True in the checker, which asks what the hardware needs. False in the pass, which does what ACO does."""

    def __init__(self, program: Program, rules: Iterable[Rule]):
        super().__init__(program)
        self.rules = [bound for rule in rules if (bound := bound_to(rule, program, self.hardware))]
        self._dispatch = dispatch_of(tuple(map(type, self.rules)))
        self.rule_names = tuple(rule.name for rule in self.rules)
        for rule in self.rules if self.wait_states is not wait_states else ():
            vars(rule)["wait_states"] = self.wait_states

    def idle_state(self) -> HazardState:
        names = self._dispatch.field_names
        without_fields = [None if names[index] else rule for index, rule in enumerate(self.rules)]
        return HazardState(self.rules, without_fields, self._dispatch[0], self.rule_names)

    def initial(self) -> HazardState:
        state = self.idle_state()
        self._tell(state, "begin")
        return state

    def _tell(self, state: HazardState, event: str, *instruction: Instruction) -> None:
        """Call a method of the rules that override it."""
        for index, rule in enumerate(self.rules):
            if getattr(type(rule), event) is not getattr(Rule, event):
                try:
                    getattr(state.rules[index] or state.wake(index), event)(*instruction)
                except Exception as error:
                    raise rule_failure(rule, error, self.program, *instruction) from error

    def incoming(self, block: int, solver: Solver[HazardState]) -> HazardState:
        """The join of the predecessors so far. It may be one of their own states, so it must not be changed."""
        here, exits = self.program.blocks[block], []
        for pred in self.predecessors(here):
            if (state := solver.exit_state(pred)) is not None:
                exits.append(state)
        if block == 0 or "resume" in here.kinds:
            exits.append(self.initial())
        if len(exits) < 2:
            return exits[0] if exits else self.idle_state()
        state = exits[0].copy()
        for other in exits[1:]:
            state.join(other)
        return state

    def enter(self, block: int, solver: Solver[HazardState]) -> HazardState | None:
        state, visits = self.incoming(block, solver), solver.history[block]
        if visits and state == visits[-1].entry:
            repairs = [edit.instruction.name for edits in visits[-1].edits.values() for edit in edits]
            if self.hardware or all(name in _SEEN_BY_ALL for name in repairs):
                return None
        return state

    def schedule(self, solver: Solver[HazardState]) -> None:
        with no_other_state(self.rules):
            LoopWalk(solver, self.incoming, compares_all=self.hardware).run()

    def transfer(self, state: HazardState, instruction: Instruction, site: Site) -> None:
        """This is `hazards` and `pass_over` in one, since a call for each instruction is a large part of the cost."""
        if site.position % _SLEEP_EVERY == _SLEEP_EVERY - 1:
            state.let_sleep()
        checks, updates, leaves = state.plans[instruction.opcode]
        rules = state.rules
        if checks:
            past = state.past
            if past is None or past.site is not site:
                past = state.past = Past(site, self.wait_states)
            found = None
            try:
                for index, check in checks:
                    if hazard := check(rules[index], instruction, past):
                        found = [*(found or ()), (index, validated(hazard, self.program))]
            except Exception as error:
                raise rule_failure(self.rules[index], error, self.program, instruction) from error
            if found:
                self._repair(state, site, found)
                instruction = site.current or instruction
                updates = state.plans[instruction.opcode].updates
        try:
            for index, update in updates:
                update(rules[index] or state.wake(index), instruction)
        except Exception as error:
            raise rule_failure(self.rules[index], error, self.program, instruction) from error
        if leaves and self.leaves_program(instruction):
            self._leave_program(state, instruction, site)

    def leave(self, state: HazardState, site: Site) -> None:
        state.past = None

    def hazards(self, state: HazardState, instruction: Instruction, past: Past) -> list[tuple[int, Hazard]]:
        """What the rules, by their places, find at an instruction. This repairs nothing, but may change the state."""
        checks, _, leaves = state.plans[instruction.opcode]
        found = self._ask(state, checks, instruction, past)
        if leaves and self.leaves_program(instruction):
            self.pass_over(state, instruction)
            found += self._before_leaving(state, instruction, past)
        return found

    def pass_over(self, state: HazardState, instruction: Instruction, only: Sequence[int] | None = None) -> None:
        """Let the rules see an instruction without checking it."""
        try:
            for index, update in state.plans[instruction.opcode].updates:
                if only is None or index in only:
                    update(state.rules[index] or state.wake(index), instruction)
        except Exception as error:
            raise rule_failure(self.rules[index], error, self.program, instruction) from error

    def judged(self, rule: str, hazard: Hazard, site: Site) -> Hazard | None:
        """The hazard to repair, or None to pass over it."""
        return hazard

    def _ask(
        self, state: HazardState, calls: Iterable[Call], instruction: Instruction, past: Past
    ) -> list[tuple[int, Hazard]]:
        found = []
        for index, check in calls:
            try:
                if hazard := check(state.rules[index], instruction, past):
                    found.append((index, validated(hazard, self.program)))
            except Exception as error:
                raise rule_failure(self.rules[index], error, self.program, instruction) from error
        return found

    def _repair(self, state: HazardState, site: Site, found: list[tuple[int, Hazard]], leaving: bool = False) -> None:
        consumer, reasoned = site.code[site.position], []
        for index, reported in found:
            rule = self.rules[index]
            if hazard := self.judged(rule.name, reported, site):
                if type(rule).fix_for is not Rule.fix_for:
                    hazard = self._with_own_fix(state.rules[index] or rule, hazard, consumer)
                reasoned.append((index, hazard, reason_for(rule.name, hazard, consumer, self.program)))
        for fix, rules in make_repairs(site, reasoned, one_depctr=self.hardware or leaving, ends_clauses=self.hardware):
            self.pass_over(state, fix, None if self.hardware or leaving or fix.name in _SEEN_BY_ALL else rules)

    def _with_own_fix(self, rule: Rule, hazard: Hazard, instruction: Instruction) -> Hazard:
        try:
            return validated(replace(hazard, fix=rule.fix_for(hazard, instruction)), self.program)
        except Exception as error:
            raise rule_failure(rule, error, self.program, instruction) from error

    def _before_leaving(self, state: HazardState, instruction: Instruction, past: Past) -> list[tuple[int, Hazard]]:
        """The pass ends every hazard before code that it cannot see. The checker finds no fault that it cannot show."""
        awake = [index for index, rule in enumerate(state.rules) if rule and not self.hardware]
        calls = [(index, lambda rule, _, past: rule.before_leaving(past)) for index in awake]
        return self._ask(state, calls, instruction, past)

    def _leave_program(self, state: HazardState, instruction: Instruction, site: Site) -> None:
        # A VALU instruction ends other hazards too, so it goes first and the rules are asked again.
        past = Past(site, self.wait_states)
        found = self._before_leaving(state, instruction, past)
        if fillers := [(index, h) for index, h in found if len(h.fixes) == 1 and h.fixes[0].opcode.is_valu]:
            self._repair(state, site, fillers, leaving=True)
            found = self._before_leaving(state, instruction, past)
        first = [(index, hazard) for index, hazard in found if not self.rules[index].any_fix_will_do]
        self._repair(state, site, first or found, leaving=True)
        for index, _ in state.plans.stateful:
            state.rules[index].clear()
        if "call" in instruction.opcode.traits:
            self._tell(state, "after_call", instruction)
