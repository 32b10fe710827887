"""The textbook analyses, either way: states meet where paths do, and loops are walked until nothing changes."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from functools import reduce
from typing import ClassVar

from acoviz.dataflow.analysis import Analysis
from acoviz.dataflow.reasons import Reason
from acoviz.dataflow.record import PassTrace
from acoviz.dataflow.solver import Solver
from acoviz.dataflow.state import Fact, S, State
from acoviz.errors import PassError
from acoviz.ir import Instruction
from acoviz.wording import name_lines


class SettlingAnalysis(Analysis[S]):
    """What the two directions share. They follow the wave's edges, not those that only lanes take."""

    joins = True
    strippable = False
    lists_notes = True
    most_rounds: ClassVar[int] = 1000
    """How often one block may be visited before the analysis is taken never to settle."""

    @abstractmethod
    def join(self, one: S, other: S) -> S:
        """What holds on both paths. Both states are copies, so either may be changed and returned."""

    def same(self, one: S, other: S) -> bool:
        """Whether a block need not be walked again. Override it if a state holds more than its facts show."""
        return _meaning(one) == _meaning(other)

    @abstractmethod
    def arriving(self, block: int, solver: Solver[S]) -> list[S]:
        """The states to join on entering a block: at least one, and each a copy."""

    def enter(self, block: int, solver: Solver[S]) -> S | None:
        arriving = self.arriving(block, solver)
        state = reduce(lambda one, other: self._checked(self.join(one, other), "join"), arriving)
        earlier = solver.entry_state(block)
        if earlier is not None and self.same(earlier, state):
            return None
        if len(solver.history[block]) >= self.most_rounds:
            raise PassError(
                f"{self.name} does not settle: the state here still changes after {self.most_rounds} rounds",
                file=self.program.file,
                line=self.program.blocks[block].line,
                hint="A value that changes on each trip round a loop must end as unknown in `join`.",
            )
        return state

    def explain(self, trace: PassTrace, instruction: Instruction) -> Sequence[Reason]:
        """Its edits, the notes of the last round, and what the settled state knows of its registers."""
        steps = trace.steps_of(instruction)
        edits = [edit for step in steps for edit in step.edits if edit.action != "note" or step is steps[-1]]
        recorded = [reason for edit in edits if edit.instruction.id == instruction.id for reason in edit.reasons]
        recorded += [
            reason
            for edit in edits
            for reason in edit.reasons
            if edit.instruction.id != instruction.id and reason.consumer and reason.consumer.id == instruction.id
        ]
        state = steps[-1].state_before if steps and not recorded else None
        registers, side = (instruction.writes, "After") if self.backward else (instruction.reads, "Before")
        known = [fact for fact in state.facts() if fact.registers & registers] if state is not None else []
        return recorded or [_as_reason(fact, instruction, side) for fact in known]

    def _checked(self, state: S, method: str) -> S:
        if not isinstance(state, State):
            raise PassError(f"{self.name}.{method} must return a State, not {type(state).__name__}")
        return state


class ForwardAnalysis(SettlingAnalysis[S]):
    """Supply `initial`, `join` and `transfer`. A state says what holds on the paths that lead to a point."""

    def schedule(self, solver: Solver[S]) -> None:
        solver.until_settled()

    def arriving(self, block: int, solver: Solver[S]) -> list[S]:
        left = (solver.exit_state(pred) for pred in self.program.blocks[block].linear_preds)
        states = [state.copy() for state in left if state is not None]
        if block == 0 or not states:
            states.insert(0, self._checked(self.initial(), "initial"))
        return states


class BackwardAnalysis(SettlingAnalysis[S]):
    """Supply `initial`, `join` and `transfer`. A state says what holds on the paths that lead on from a point.

    `initial` is the state at the program's end, and `transfer` turns the state below an instruction into the one above.
    """

    backward = True

    def schedule(self, solver: Solver[S]) -> None:
        solver.backwards_until_settled()

    def arriving(self, block: int, solver: Solver[S]) -> list[S]:
        left = (solver.exit_state(successor) for successor in self.program.flow.linear_succs[block])
        states = [state.copy() for state in left if state is not None]
        return states or [self._checked(self.initial(), "initial")]


def _meaning(state: State) -> set[object]:
    return {(fact.key, fact.value, fact.registers, fact.number, fact.kind) for fact in state.facts()}


def _as_reason(fact: Fact, reader: Instruction, side: str) -> Reason:
    origin = f", from {name_lines(fact.causes, 'or')}" if fact.causes else ""
    words = f"{side} {reader.where}, {fact.subject} is {fact.value} ({fact.group}){origin}."
    return Reason(fact.group, words, reader, fact.causes, fact.registers)
