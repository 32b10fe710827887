"""Runs a list of rules over a program. `insert_NOPs` and the hazard checker are both this.

For each instruction, every rule first checks it against the same state. The repairs that they ask for are merged
and inserted, and the rules then see the repairs and the instruction itself go by. States join along linear edges.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, ClassVar

from acoviz.dataflow import Analysis, PassTrace, Reason, Site, Solver
from acoviz.errors import PassError
from acoviz.hazards.dispatch import Call, dispatch_of
from acoviz.hazards.explain import is_padding, near_misses, purposes
from acoviz.hazards.hazard import Hazard
from acoviz.hazards.loops import run_loops
from acoviz.hazards.past import Past
from acoviz.hazards.repairs import Repair, add_repairs, encodable, rewritten
from acoviz.hazards.rule import Rule, declared_fields
from acoviz.hazards.state import HazardState
from acoviz.hazards.wording import reason_for
from acoviz.ir import Instruction, Program

_SEEN_BY_ALL = ("s_nop", "s_waitcnt_depctr")
"""ACO's other repairs count only for the rule that made them, until a loop's next round finds them in the code."""


def _before_leaving(rule: Rule, instruction: Instruction, past: Past) -> Hazard | None:
    return rule.before_leaving(past)


class HazardAnalysis(Analysis[HazardState]):
    joins = True
    hardware: ClassVar[bool]

    def __init__(self, program: Program, rules: Iterable[Rule]):
        super().__init__(program)
        self.rules = [bound for rule in rules if (bound := self._bind(rule))]
        self._dispatch = dispatch_of(tuple(map(type, self.rules)))

    def _bind(self, rule: Rule) -> Rule | None:
        bound = copy(rule)
        vars(bound).update({name: field.copy() for name, field in declared_fields(type(rule)).items()})
        vars(bound).update(program=self.program, hardware=self.hardware)
        try:
            return bound if bound.applies() else None
        except Exception as error:
            raise self._failure(rule, error) from error

    def _failure(self, rule: Rule, error: Exception, instruction: Instruction | None = None) -> PassError:
        frame, place = error.__traceback__, ""
        while frame:
            code = frame.tb_frame.f_code
            if hasattr(rule, code.co_name) and code.co_name not in vars(Rule):
                place = f"It was in {code.co_name}, at line {frame.tb_lineno} of the rule's cell or file."
            frame = frame.tb_next
        return PassError(
            f"the rule {rule.name} raised {type(error).__name__}: {error}",
            file=self.program.file,
            line=instruction.line if instruction else 0,
            text=str(instruction or ""),
            hint=place,
        )

    def idle_state(self) -> HazardState:
        names = self._dispatch.field_names
        return HazardState(self.rules, [None if names[i] else r for i, r in enumerate(self.rules)], self._dispatch[0])

    def initial(self) -> HazardState:
        state = self.idle_state()
        for index, rule in enumerate(self.rules):
            try:
                if type(rule).begin is not Rule.begin:
                    (state.rules[index] or state.wake(index)).begin()
            except Exception as error:
                raise self._failure(rule, error) from error
        return state

    def incoming(self, block: int, solver: Solver[HazardState]) -> HazardState:
        """The join of the predecessors so far. It may be one of their own states, so it must not be changed."""
        history = solver.history
        exits: list[Any] = [history[p][-1].exit for p in self.program.blocks[block].linear_preds if history[p]]
        if block == 0 or "resume" in self.program.blocks[block].kinds:
            exits.append(self.initial())
        if not exits:
            return self.idle_state()
        state: HazardState = exits[0] if len(exits) == 1 else exits[0].copy()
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
        run_loops(self, solver)

    def transfer(self, state: HazardState, instruction: Instruction, site: Site) -> None:
        rules, index = state.rules, 0
        try:
            checks, updates, leaves = state.plans[instruction.opcode]
            if checks:
                past = state.past
                if past is None or past.site is not site:
                    past = state.past = Past(site)
                found = None
                for index, check in checks:
                    if hazard := check(rules[index], instruction, past):
                        found = [*(found or ()), (index, self._valid(hazard))]
                if found:
                    instruction = self._repair(state, instruction, site, found)
                    updates = state.plans[instruction.opcode].updates
            for index, update in updates:
                update(rules[index] or state.wake(index), instruction)
        except PassError:
            raise
        except Exception as error:
            raise self._failure(self.rules[index], error, instruction) from error
        if leaves:
            self._leave_program(state, instruction, site)

    def leave(self, state: HazardState, site: Site) -> None:
        state.past = None

    @staticmethod
    def _valid(hazard: Any) -> Hazard:
        if not isinstance(hazard, Hazard):
            raise TypeError(f"a check returns a Hazard or None, not {type(hazard).__name__}")
        if type(hazard.fix) is not Instruction and not (
            isinstance(hazard.fix, tuple) and hazard.fix and all(type(fix) is Instruction for fix in hazard.fix)
        ):
            raise TypeError(f"a hazard's fix is an instruction, such as nops(1), not {hazard.fix!r}")
        return hazard

    def wanted(self, rule: Rule, hazard: Hazard, instruction: Instruction) -> bool:
        """Whether to repair a hazard."""
        return True

    def _repair(
        self,
        state: HazardState,
        instruction: Instruction,
        site: Site,
        found: Sequence[tuple[int, Hazard]],
        leaving: bool = False,
    ) -> Instruction:
        """Returns the instruction as the repairs leave it."""
        before: list[Repair] = []
        behind: list[Repair] = []
        current = instruction
        for index, hazard in found:
            rule, fixes = self.rules[index], hazard.fixes
            if not self.wanted(rule, hazard, instruction) or self._stands(hazard, site):
                continue
            try:
                reason = reason_for(rule.name, hazard, instruction, self.program)
            except AttributeError as error:
                cause = TypeError("a hazard's chain is a tuple of Links, such as a field's chain()")
                raise self._failure(rule, cause, instruction) from error
            if fixes[0].id != instruction.id:
                add_repairs(behind if hazard.behind else before, fixes, reason, index, self.hardware or leaving)
            elif fixes[0] != current:
                current = site.replace(rewritten(current, instruction, fixes[0]), reason)
        for repair in before:
            for fix in encodable(repair.instruction, self.program.generation):
                new = site.insert(fix, *repair.reasons)
                self.pass_over(state, new, None if self.hardware or fix.name in _SEEN_BY_ALL else repair.rules)
        if behind:
            site.hold()
            site.put(current)
            for repair in behind:
                site.insert(repair.instruction, *repair.reasons)
        return current

    def _stands(self, hazard: Hazard, site: Site) -> bool:
        """Whether an earlier round made this repair, and its rule does not notice. Nops that are counted add up."""
        if hazard.distance:
            return False
        step = 1 if hazard.behind else -1
        position = site.position + step
        while 0 <= position < len(site.code) and site.code[position].id >= self.program.next_id:
            if site.code[position] == hazard.fixes[0]:
                return True
            position += step
        return False

    def hazards(self, state: HazardState, instruction: Instruction, past: Past) -> list[tuple[int, Hazard]]:
        """What the rules, by their places, find at an instruction. Nothing is repaired."""
        calls = state.plans[instruction.opcode].checks
        if state.plans[instruction.opcode].leaves and not self.hardware:
            calls += tuple((index, _before_leaving) for index, rule in enumerate(state.rules) if rule)
        return self._ask(state, calls, instruction, past)

    def _ask(
        self, state: HazardState, calls: Iterable[Call], instruction: Instruction, past: Past
    ) -> list[tuple[int, Hazard]]:
        found = []
        for index, check in calls:
            try:
                if hazard := check(state.rules[index], instruction, past):
                    found.append((index, self._valid(hazard)))
            except Exception as error:
                raise self._failure(self.rules[index], error, instruction) from error
        return found

    def pass_over(self, state: HazardState, instruction: Instruction, only: Sequence[int] | None = None) -> None:
        """Let the rules see an instruction without checking it."""
        for index, update in state.plans[instruction.opcode].updates:
            if only is None or index in only:
                try:
                    update(state.rules[index] or state.wake(index), instruction)
                except Exception as error:
                    raise self._failure(self.rules[index], error, instruction) from error

    def _leave_program(self, state: HazardState, instruction: Instruction, site: Site) -> None:
        """The pass ends every hazard before unknown code. The checker takes it that the callee's length does."""
        found, past = [], Past(site)
        for index, rule in enumerate(() if self.hardware else state.rules):
            try:
                if rule and (hazard := rule.before_leaving(past)):
                    found.append((index, self._valid(hazard)))
            except Exception as error:
                raise self._failure(rule, error, instruction) from error
        self._repair(state, instruction, site, found, leaving=True)
        for index, _ in state.plans.stateful:
            state.rules[index].clear()
        for index, rule in enumerate(self.rules if "call" in instruction.opcode.traits else ()):
            if type(rule).after_call is not Rule.after_call:
                (state.rules[index] or state.wake(index)).after_call(instruction)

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
                return [Reason("no-hazard", words, instruction)]
        if any(kind == "checks" for kind, _ in self._dispatch.selected(instruction.opcode)):
            return [*reasons, *near_misses(trace, instruction, {reason.rule for reason in reasons})]
        return reasons

    def purposes(self, trace: PassTrace, instruction: Instruction) -> list[Reason]:
        return purposes(trace, instruction)
