"""The record of one pass, and its steps."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Protocol

from acoviz.dataflow.reasons import Edit, Reason
from acoviz.dataflow.site import Site, Visit
from acoviz.dataflow.state import FactRole, State
from acoviz.display import views
from acoviz.errors import AcovizError, whole_number
from acoviz.ir import Instruction, Program


class Replayable(Protocol):
    """As much of an `Analysis` as its record needs to run a step again, and to say why."""

    name: ClassVar[str]
    joins: ClassVar[bool]
    backward: ClassVar[bool]
    reorders: ClassVar[bool]
    tracks: ClassVar[FactRole]
    lists_notes: ClassVar[bool]
    notes: tuple[str, ...]
    program: Program

    def transfer(self, state: Any, instruction: Instruction, site: Site) -> None: ...

    def leave(self, state: Any, site: Site) -> None: ...

    def explain(self, trace: PassTrace, instruction: Instruction) -> Sequence[Reason]: ...


def advance(analysis: Replayable, state: State, site: Site, start: int, stop: int) -> None:
    """Run the transfer function over part of a block. Solving and replaying both go through here."""
    transfer, code, keep = analysis.transfer, site.code, site.output.append
    for position in range(start, stop):
        site.position = position
        site.current = instruction = code[position]
        transfer(state, instruction, site)
        if site.current is not None:
            keep(site.current)
    if stop == len(code):
        site.current = None
        analysis.leave(state, site)


@dataclass(frozen=True, repr=False)
class Step:
    """One visit of one instruction, one join, or one decision of a scheduler."""

    trace: PassTrace
    number: int
    """From 0, within its pass."""
    visit: Visit
    position: int | None
    """In the visit's code; None for a join."""

    @property
    def pass_name(self) -> str:
        return self.trace.name

    @property
    def is_join(self) -> bool:
        return self.position is None

    @property
    def instruction(self) -> Instruction | None:
        return None if self.position is None else self.visit.code[self.position]

    @property
    def block(self) -> int:
        return self.visit.block

    @property
    def round(self) -> int:
        return self.visit.round

    @property
    def edits(self) -> Sequence[Edit]:
        if self.position is None:
            return () if self.visit.code else self.visit.edits.get(0, ())
        return self.visit.edits.get(self.position, ())

    @property
    def state(self) -> State:
        """After the step."""
        return self.trace.state_before(self.visit, 0 if self.position is None else self.position + 1)

    @property
    def state_before(self) -> State | None:
        """None for a join, which starts from `incoming`."""
        return None if self.position is None else self.trace.state_before(self.visit, self.position)

    @property
    def incoming(self) -> dict[int, State]:
        """The state that each of the block's `sources` visited so far had left when the block was entered."""
        latest = {p: self.trace.visit_before(p, self.visit) for p in self.trace.sources(self.block)}
        return {pred: visit.exit for pred, visit in latest.items() if visit}

    def __repr__(self) -> str:
        return repr(views().step_table(self))

    def _repr_html_(self) -> str:
        return views().step_table(self)._repr_html_()


class PassTrace:
    """The record of one pass: its `program`, its `result`, and its visits to blocks."""

    def __init__(self, analysis: Replayable, visits: list[Visit], history: list[list[Visit]], result: Program):
        self.analysis = analysis
        self.name = analysis.name
        self.program = analysis.program
        self.result = result
        self.visits = visits
        self.history = history
        """The visits that went through each block. The last one has the settled states."""
        self.step_count = visits[-1].first_step + analysis.joins + len(visits[-1].code) if visits else 0

    def __repr__(self) -> str:
        return f"<{self.name}: {self.step_count} steps>"

    def step(self, number: int) -> Step:
        number = whole_number(number, "a step's number")
        if not 0 <= number < self.step_count:
            raise IndexError(f"{self.name} has steps 0 to {self.step_count - 1}, not {number}")
        visit = self.visits[bisect_right(self.visits, number, key=lambda visit: visit.first_step) - 1]
        position = number - visit.first_step - self.analysis.joins
        return Step(self, number, visit, position if position >= 0 else None)

    def step_at(self, visit: Visit, position: int) -> Step:
        return Step(self, visit.first_step + self.analysis.joins + position, visit, position)

    def steps_of(self, instruction: Instruction) -> list[Step]:
        """Each step that visited the instruction or inserted it; of a scheduler, each that was about it or moved it."""
        if not isinstance(instruction, Instruction):
            hint = "Get one from the trace's .at_line(line)."
            raise AcovizError(f"steps_of takes an instruction, not {type(instruction).__name__}", hint=hint)
        place = self.result.places.get(instruction.id) or self.program.places.get(instruction.id)
        steps = []
        for visit in self.history[place[0]] if place else ():
            at = [p for p, other in enumerate(visit.code) if other.id == instruction.id]
            editing = (p for p, edits in visit.edits.items() if any(e.instruction.id == instruction.id for e in edits))
            found = sorted({*at, *editing}) if self.analysis.reorders else at or list(editing)[:1]
            steps += [self.step_at(visit, p) if visit.code else self.step(visit.first_step) for p in found]
        return steps

    def sources(self, block: int) -> Sequence[int]:
        """The blocks whose states reach a block: its predecessors, or in a backward pass its successors."""
        flow = self.program.flow
        return flow.succs[block] if self.analysis.backward else flow.preds[block]

    def edge(self, source: int, block: int) -> tuple[int, int]:
        """The edge between a block and one of its `sources`, the way that the program takes it."""
        return (block, source) if self.analysis.backward else (source, block)

    def visit_before(self, block: int, visit: Visit) -> Visit | None:
        visits = self.history[block]
        earlier = bisect_right(visits, visit.index - 1, key=lambda other: other.index)
        return visits[earlier - 1] if earlier else None

    def state_before(self, visit: Visit, position: int) -> State:
        if position == 0:
            return visit.entry.copy()
        if position == len(visit.code):
            return visit.exit.copy()
        return self._resume(visit, position)[0]

    def replay(self, visit: Visit, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, State]]:
        """Each position of a visit with the state after it. That is one object, changed in place."""
        if visit.code:
            state, site = self._resume(visit, start)
            for position in range(start, len(visit.code) if stop is None else stop):
                advance(self.analysis, state, site, position, position + 1)
                yield position, state

    def _resume(self, visit: Visit, position: int) -> tuple[State, Site]:
        nearest = visit.checkpoint_before(position)
        site = Site(self.program, self.name, self.history, visit, nearest.next_id)
        site.output += visit.output[: nearest.output_length]
        state = nearest.state.copy()
        advance(self.analysis, state, site, nearest.position, position)
        return state, site

    def edits(self) -> Iterator[tuple[int, Edit]]:
        """Every edit and note with its step's number, in order."""
        for visit in self.visits:
            first = visit.first_step + (self.analysis.joins if visit.code else 0)
            for position, edits in visit.edits.items():
                for edit in edits:
                    yield first + position, edit

    @cached_property
    def _reasons(self) -> dict[int, list[Reason]]:
        found: dict[int, list[Reason]] = {}
        for _, edit in self.edits():
            for reason in edit.reasons:
                found.setdefault(edit.instruction.id, []).append(reason)
                if reason.consumer and reason.consumer.id != edit.instruction.id:
                    found.setdefault(reason.consumer.id, []).append(reason)
        return found

    @cached_property
    def as_checked(self) -> Callable[[Instruction], Sequence[Reason]]:
        """What `check` would say of an instruction of the result, for one that the pass has no reasons for."""
        return views().checked_reasons(self.result)

    def reasons(self, instruction: Instruction) -> list[Reason]:
        """What was recorded about an instruction, or on its behalf. Loop rounds that repeat count once."""
        found = self._reasons.get(instruction.id, ())
        return list({str(reason): reason for reason in found}.values() if len(found) > 1 else found)
