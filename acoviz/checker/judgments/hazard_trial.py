"""Tries changes to waits on code that is free of hazards. A wait can also be a wait state, or end a hazard."""

from __future__ import annotations

from collections.abc import Collection

from acoviz.checker.judgments.hazard_findings import edits_by_consumer
from acoviz.dataflow import PassTrace, Reason, Solver, State
from acoviz.hazards.engine.checking import CheckHazards
from acoviz.hazards.engine.loops import MOST_ROUNDS
from acoviz.hazards.engine.state import HazardState
from acoviz.hazards.engine.wording import reason_for
from acoviz.ir import Program


class _Resumed(Solver[HazardState]):
    """A block that has not been visited leaves what it left before the changes."""

    def __init__(self, analysis: CheckHazards, before: PassTrace):
        super().__init__(analysis, checkpoints=False)
        self._before = before

    def exit_state(self, block: int) -> HazardState:
        state: State = (self.history[block] or self._before.history[block])[-1].exit
        assert isinstance(state, HazardState)
        return state


def new_hazards(program: Program, before: PassTrace, changed: Collection[int]) -> list[Reason]:
    """Checks the `changed` blocks, those whose rules searched back into them, and all to which the state spreads."""
    assert isinstance(before.analysis, CheckHazards)
    analysis = before.analysis.on(program)
    solver = _Resumed(analysis, before)
    searchers = (block for block, searched in before.analysis.searched.items() if not searched.isdisjoint(changed))
    work = program.flow.worklist({*changed, *searchers})
    for block in work:
        old = solver.exit_state(block)
        solver.visit(block)
        if len(solver.history[block]) > MOST_ROUNDS:
            return [Reason("unsettled", "The hazards do not settle with these changes, so none of them is safe.")]
        if solver.exit_state(block) != old:
            work.add(*program.flow.linear_succs[block])
    record = PassTrace(analysis, solver.visits, solver.history, program)
    found = [reason for edits in edits_by_consumer(record).values() for edit in edits for reason in edit.reasons]
    # Advice must not take away a guard of the compiler's, even where the report does not ask for one.
    for (number, rule, lacks), (hazard, consumer) in analysis.left_out.items():
        if (number, rule, lacks) not in before.analysis.left_out:
            found.append(reason_for(rule, hazard, consumer, program))
    return found
