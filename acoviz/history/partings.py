"""Pairs the passes of two traces, and finds the steps at which they part."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from acoviz.dataflow import Edit, PassTrace, State, Step, Trace
from acoviz.passes.pipeline import PASSES, built_in_class


class Pair(NamedTuple):
    """One pass as each side ran it. A side that lacks it has None."""

    old: PassTrace | None
    new: PassTrace | None

    @property
    def is_one_pass(self) -> bool:
        """Whether both sides are the same built-in pass, with the same rules."""
        if not (self.old and self.new and self.old.name in PASSES):
            return False
        old, new = self.old.analysis, self.new.analysis
        rules = [list(map(type, getattr(each, "rules", ()))) for each in (old, new)]
        return type(old) is type(new) is built_in_class(old.name) and rules[0] == rules[1]

    def first_edit(self) -> Step | None:
        """The first step that does something else to the code. It is the new side's, if that has the pass."""
        for old, new in zip_longest(_edits(self.old), _edits(self.new)):
            steps = [old and (counterpart(old[0], self.new) or old[0]), new and new[0]]
            if not (old and new and old[1] == new[1] and steps[0] == steps[1]):
                found: list[Step] = [step for step in steps if step]
                return min(found, key=lambda step: (step.trace is not self.new, step.number))
        return None

    def first_difference(self) -> Step | None:
        """The same for a step that leaves another state."""
        if not (self.old and self.new) or self.is_one_pass:
            return self.first_edit()
        outcomes = enumerate(zip(_outcomes(self.old), _outcomes(self.new), strict=False))
        return next((self.new.step(number) for number, (old, new) in outcomes if old != new), self.first_edit())


def paired(before: Trace, after: Trace) -> Iterator[Pair]:
    """By name. Where each side has a pass that the other lacks, one is taken to stand for the other."""
    old, new = list(before.passes), list(after.passes)
    while old and new:
        old_comes_later = old[0].name in [each.name for each in new[1:]]
        new_comes_later = new[0].name in [each.name for each in old[1:]]
        if old[0].name == new[0].name or not (old_comes_later or new_comes_later):
            yield Pair(old.pop(0), new.pop(0))
        elif old_comes_later:
            yield Pair(None, new.pop(0))
        else:
            yield Pair(old.pop(0), None)
    yield from (Pair(*each) for each in zip_longest(old, new))


def counterpart(step: Step, other: PassTrace | None) -> Step | None:
    """The other's visit of the same instruction in the same loop round, or in its last round if it had fewer."""
    if other is None or not (visits := other.history[step.block]):
        return None
    if step.number < other.step_count and _is_at_same_place(twin := other.step(step.number), step):
        return twin
    visit = visits[min(step.round, len(visits)) - 1]
    if step.position is None:
        return other.step(visit.first_step) if other.analysis.joins else None
    steps = (other.step_at(visit, position) for position in range(len(visit.code)))
    return next((each for each in steps if _has_same_instruction(each, step)), None)


def _is_at_same_place(one: Step, other: Step) -> bool:
    """A scheduler's two steps may differ just in which instruction they chose."""
    same = (one.block, one.round, one.position) == (other.block, other.round, other.position)
    return same and (one.trace.analysis.reorders or _has_same_instruction(one, other))


def _has_same_instruction(one: Step, other: Step) -> bool:
    ours, theirs = one.instruction, other.instruction
    if ours is None or theirs is None:
        return ours is theirs
    # Ids of inserted instructions are given out in turn, so they match only until the traces part.
    return (ours == theirs and ours.line == theirs.line) if theirs.inserted_by else ours.id == theirs.id


def edits_made(edits: Iterable[Edit]) -> list[Hashable]:
    """In a form that compares equal between two traces."""
    return [(edit.action, edit.instruction) for edit in edits if edit.action != "note"]


def _held(state: State) -> list[Hashable]:
    # The causes go by their lines, for the same reason as above.
    return [(f.group, f.subject, f.value, f.kind, tuple(cause.line for cause in f.causes)) for f in state.facts()]


def _outcomes(record: PassTrace) -> Iterator[tuple[list[Hashable], list[Hashable]]]:
    """The state and the edits of each step."""
    for visit in record.visits:
        if record.analysis.joins:
            yield _held(visit.entry), []
        for position, state in record.replay(visit):
            yield _held(state), edits_made(visit.edits.get(position, ()))


def _edits(record: PassTrace | None) -> Iterator[tuple[Step, list[Hashable]]]:
    for number, edit in record.edits() if record else ():
        if record and (done := edits_made([edit])):
            yield record.step(number), done
