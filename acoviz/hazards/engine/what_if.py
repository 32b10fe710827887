"""Runs the rules over a path that differs a little from the real one, starting from a recorded state."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import cast

from acoviz.dataflow import PassTrace, Site
from acoviz.hazards.engine.hazard import Hazard
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.runner import RuleRunner
from acoviz.hazards.engine.state import HazardState
from acoviz.ir import Instruction


class _SiteInResult(Site):
    def code_of(self, block: int) -> Sequence[Instruction]:
        return self.program.blocks[block].instructions


class WhatIf:
    """A place in a trace's result. Instructions can be tried there, or run, in any order."""

    def __init__(self, trace: PassTrace, block: int, position: int):
        self._analysis = cast(RuleRunner, trace.analysis)
        visit = trace.history[block][-1]
        self._site = _SiteInResult(trace.result, trace.name, trace.history, visit, 0)
        self._site.output = passed = list(trace.result.blocks[block].instructions[:position])
        # The trace has a state after each instruction that the visit found, but none among those that it inserted.
        found = {instruction.id: index for index, instruction in enumerate(visit.code)}
        last = next((index for index in reversed(range(position)) if passed[index].id in found), -1)
        self.state = cast(HazardState, trace.state_before(visit, found[passed[last].id] + 1 if last >= 0 else 0))
        for instruction in passed[last + 1 :]:
            self._analysis.pass_over(self.state, instruction)

    def fork(self) -> WhatIf:
        other = copy(self)
        other.state, other._site = self.state.copy(), copy(self._site)
        other._site.output = self._site.output.copy()
        return other

    def rewound(self, state: HazardState) -> WhatIf:
        """A fork in which the last instruction did not run. `state` is the one before it."""
        other = self.fork()
        other.state = state
        other._site.output.pop()
        return other

    def run(self, instruction: Instruction) -> None:
        self._analysis.pass_over(self.state, instruction)
        self._site.output.append(instruction)

    def hazards(self, code: Sequence[Instruction], position: int = 0) -> list[tuple[str, Hazard]]:
        """What the rules, by name, would say if the instruction at this position of `code` came next."""
        checks, _, leaves = self.state.plans[code[position].opcode]
        if not (checks or leaves):
            return []
        self._site.code, self._site.position = code, position
        state = self.state.copy()  # a check may change its rule's fields
        found = self._analysis.hazards(state, code[position], Past(self._site))
        return [(self._analysis.rules[index].name, hazard) for index, hazard in found]
