"""Tries changes to waits on code that is free of hazards. A wait can also be a wait state, or end a hazard."""

from __future__ import annotations

from collections.abc import Collection
from heapq import heapify, heappop, heappush

from acoviz.checker.judgments.hazard_findings import edits_by_consumer
from acoviz.dataflow import PassTrace, Reason, Solver, State
from acoviz.hazards.engine.checking import CheckHazards
from acoviz.hazards.engine.state import HazardState
from acoviz.ir import Program

_LOOK_BACK = 64
"""More instructions than any rule counts wait states over."""
_MOST_ROUNDS = 100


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
    """Checks the `changed` blocks, and those after them for as long as a rule could tell the difference."""
    assert isinstance(before.analysis, CheckHazards)
    analysis = before.analysis.on(program)
    solver = _Resumed(analysis, before)
    rank = {block: position for position, block in enumerate(program.flow.order)}
    reach = dict.fromkeys(changed, _LOOK_BACK)  # how many instructions beyond a block's end a change may be seen
    work = [(rank[block], block) for block in changed]
    heapify(work)
    waiting = set(changed)
    while work:
        _, block = heappop(work)
        waiting.remove(block)
        old = solver.exit_state(block)
        solver.visit(block)
        differs = solver.exit_state(block) != old and len(solver.history[block]) < _MOST_ROUNDS
        for successor in program.flow.linear_succs[block]:
            left = max(reach.get(block, 0) - len(program.blocks[successor].instructions), 0)
            if sees_more := reach.get(block, 0) > 0 and left > reach.get(successor, -1):
                reach[successor] = left
            if (differs or sees_more) and successor not in waiting:
                waiting.add(successor)
                heappush(work, (rank[successor], successor))
    record = PassTrace(analysis, solver.visits, solver.history, program)
    found = [reason for edits in edits_by_consumer(record).values() for edit in edits for reason in edit.reasons]
    # Advice must not take away a guard of the compiler's, even where the report does not ask for one.
    return found + [reason for key, reason in analysis.left_out.items() if key not in before.analysis.left_out]
