"""Looks for one path that can run, backward from its end.

The search carries the conditions that the rest of the path needs. Each edge adds its branch's test, and says what the
unknowns of a join stand for. A way is given up once its conditions cannot all hold. Unrelated branches cost nothing: a
condition is dropped once no earlier branch can bear on it, and a region that changes nothing is stepped over.

A loop is walked for one trip, and the trips before that are skipped: a counter moves by some number of steps, and other
values may be anything. That allows too many paths, which is right for a no. A strict search allows too few, for a yes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

from acoviz.ir import Instruction, Program
from acoviz.isa.registers import VGPR0
from acoviz.paths.regions import Regions
from acoviz.paths.solver import Budget, ConditionSolver, RelatedConditions
from acoviz.paths.terms import SKIPPED_TRIPS, TERMS, Origin, Term, Value, substitute, unknown
from acoviz.paths.values import BranchValues, Condition, Test, any_of

Spend = Callable[[int, int, int | None, int], int]
"""From a block, a range of positions in it and the room needed after those: the room before. Below 0 bars the way."""

_FEW_TRIPS = 1 << 16
"""A strict search skips fewer, so that no counter wraps around."""
_IN_A_LOOP = "its branches test values that change from trip to trip, and none were found that send them that way"
NOT_FOLLOWED = "its branches test values that are related through arithmetic which is not followed"


class Question(NamedTuple):
    start: Instruction | None
    """None for the program's entry."""
    end: Instruction
    room: int
    spend: Spend | None
    in_some_lane: bool
    """Whether both must run with some lane active."""


class Place(NamedTuple):
    """The top of a block, with what the rest of the path needs."""

    block: int
    groups: frozenset[RelatedConditions]
    trips: tuple[int, ...] = ()
    """A loop's header, for each time that the path has gone round it."""
    is_before_start: bool = False


@dataclass(slots=True)
class PathStep:
    """A link of the path that was found."""

    place: Place
    room: int
    following: PathStep | None
    test: Test | None = None
    settled: Sequence[RelatedConditions] = ()
    """The conditions that were dropped here."""
    doubt: str = ""


class Ground:
    """What all searches of one program share."""

    def __init__(self, program: Program, values: BranchValues, budget: Budget):
        self.program, self.values, self.budget = program, values, budget
        self.regions = Regions(program)
        self.solver = ConditionSolver(budget)
        self.rank = program.flow.rank
        self.ways_in: dict[tuple[Place, bool], tuple[list[PathStep], int] | None] = {}
        """By a place before the start, and by strictness: a path, and how many of its steps lead there."""
        self._bearings: dict[RelatedConditions, float] = {}

    def order(self, origin: Origin) -> float:
        """Where an unknown arises: twice its block's rank for the top of the block, and one more for the rest."""
        return inf if origin.later else 2 * self.rank[origin.block] + (origin.instruction >= 0)

    def is_open(self, group: RelatedConditions, block: int) -> bool:
        """Whether anything that comes before a block's instructions can bear on some conditions."""
        if group not in self._bearings:
            self._bearings[group] = min(map(self._first_bearing, group.unknowns))
        return self._bearings[group] <= 2 * self.rank[block]

    def _first_bearing(self, origin: Origin) -> float:
        if self.values.is_join(origin):
            return self.order(origin)
        return max(self.order(origin), self._first_uses.get(origin, inf))

    @cached_property
    def _first_uses(self) -> dict[Origin, int]:
        """A use in a loop counts from the loop's top."""
        found: dict[Origin, int] = {}
        for block, term in self.values.uses():
            span = self.regions.spans[self.rank[block]]
            first = 2 * span.start + (len(span) == 1 and block not in self.program.flow.loop_headers)
            for origin in term.unknowns:
                found[origin] = min(first, found.get(origin, first))
        return found


class PathSearch:
    def __init__(
        self,
        ground: Ground,
        question: Question,
        *,
        strict: bool,
        only: frozenset[Origin] | None = None,
        from_any_block: bool = False,
    ):
        """With `only`, a branch that tests none of those unknowns may go either way."""
        self._from_any_block = from_any_block
        self._ground = ground
        self._question = question
        self._strict = strict
        self._only = only
        self._values, self._regions, self._rank = ground.values, ground.regions, ground.rank
        self._source, self._start = ground.program.places[question.start.id] if question.start else (-1, -1)
        self.is_complete = True
        """Whether it has left out no path that might run."""
        self.conflicts: dict[frozenset[Origin], None] = {}
        """The unknowns of each set of conditions that could not hold, in the order that they were met."""

    def run(self) -> list[PathStep] | None:
        """The steps from the program's entry to the end."""
        ways_in = self._ground.ways_in if self._only is None and not self._from_any_block else {}
        most_room: dict[Place, int] = {}
        stack = [self._last_step()]
        while stack:
            if (step := next(stack[-1], None)) is None:
                stack.pop()
                continue
            if most_room.get(step.place, -1) >= step.room:
                continue
            most_room[step.place] = step.room
            if (known := ways_in.get((step.place, self._strict), ())) is None:
                continue
            if known or self._is_entry(step.place):
                steps = known[0][: known[1]] if known else []
                first_new = len(steps)
                steps += _from(step)
                before = (index for index in range(first_new, len(steps)) if steps[index].place.is_before_start)
                ways_in.update({(steps[index].place, self._strict): (steps, index) for index in before})
                return steps
            self._ground.budget.spend()
            stack.append(self._steps_before(step))
        if self.is_complete:
            ways_in.update({(place, self._strict): None for place in most_room if place.is_before_start})
        return None

    def _is_entry(self, place: Place) -> bool:
        """Code that no branch is seen to lead to is taken to be reached from outside."""
        has_begun = place.is_before_start or self._question.start is None
        return has_begun and (self._from_any_block or not (place.block and self._regions.forward_preds(place.block)))

    def _last_step(self) -> Iterator[PathStep]:
        start, end, room, spend, _ = self._question
        block, stop = self._ground.program.places[end.id]
        if (groups := self._with([], self._in_some_lane(end))) is not None:
            place = Place(block, frozenset(groups), is_before_start=not (start or spend))
            yield from self._through(PathStep(place, room, None), stop)

    def _in_some_lane(self, instruction: Instruction) -> list[Condition]:
        is_asked = self._question.in_some_lane and self._values.has_exec
        return [Condition(any_of(self._values.exec_at(instruction)), True)] if is_asked else []

    def _with(
        self, groups: Iterable[RelatedConditions], conditions: Iterable[Condition]
    ) -> list[RelatedConditions] | None:
        solver = self._ground.solver
        if self._only is not None:
            conditions = [each for each in conditions if _may_test(each.value, self._only)]
        if (extended := solver.extended(groups, conditions)) is None and solver.last_conflict:
            self.conflicts[solver.last_conflict] = None
        return extended

    def _through(self, step: PathStep, stop: int | None = None) -> Iterator[PathStep]:
        """Takes a step from the end of its block, or from `stop`, to the top. It yields nothing if that cannot be."""
        block, groups, trips, is_before_start = step.place
        start, spend = self._question.start, self._question.spend
        if not is_before_start:
            if start and self._rank[block] < self._regions.spans[self._rank[self._source]].start:
                return
            is_before_start = block == self._source and (stop is None or self._start < stop)
            if spend:
                step.room = spend(block, self._start + 1 if is_before_start else 0, stop, step.room)
            if step.room < 0:
                return
            if start and is_before_start:
                if (extended := self._with(groups, self._in_some_lane(start))) is None:
                    return
                groups, trips, step.room = frozenset(extended), (), 0
        if not all(group.is_exact for group in groups):
            step.doubt = NOT_FOLLOWED
        if step.doubt and self._strict:
            self.is_complete = False
            return
        step.settled = [group for group in groups if not self._ground.is_open(group, block)]
        step.place = Place(block, groups.difference(step.settled), trips, is_before_start)
        yield step

    def _steps_before(self, step: PathStep) -> Iterator[PathStep]:
        place, doubt = step.place, ""
        block, joins = place.block, self._joins_in(place)
        if (rounds := place.trips.count(block)) > 1:
            return
        if rounds and joins:
            if self._strict and not self._repeats(step, joins):
                place, rounds = place._replace(trips=place.trips[:-1]), 0
            else:
                place, doubt = self._skipping_trips(place, joins), "" if self._strict else _IN_A_LOOP
        latches, once_more = self._regions.latches(block), place._replace(trips=(*place.trips, block))
        back = (each for latch in latches for each in self._across(step, once_more, latch, doubt))
        if latches and self._begins_in_loop(place):
            yield from back
        if (start := self._region_start(place, step.room)) is not None:
            yield from self._through(PathStep(self._moved(place, start, place.groups), step.room, step, doubt=doubt))
        else:
            for pred in sorted(self._regions.forward_preds(block), key=self._is_past_start):
                yield from self._across(step, place, pred, doubt)
        if joins and not rounds:
            yield from back

    def _is_past_start(self, block: int) -> bool:
        return self._source >= 0 and self._rank[block] < self._rank[self._source]

    def _repeats(self, step: PathStep, joins: list[Origin]) -> bool:
        """Whether the trip that was just walked can stand for many: it costs no room, and only counts to its end."""
        flow, header = self._ground.program.flow, step.place.block
        for each in _from(step):
            body, value = flow.loops[header], each.test.condition.value if each.test else 0
            changes = isinstance(value, Term) and any(
                self._values.is_join(u) and u.block in body for u in value.unknowns
            )
            if changes and body.issuperset(flow.linear_succs[each.place.block]):
                return False
            if each.following and each.following.place.block == header:
                return each.following.room == step.room and None not in map(self._values.step, joins)
        return False

    def _joins_in(self, place: Place) -> list[Origin]:
        return [each for each in self._values.joins(place.block) if any(each in g.unknowns for g in place.groups)]

    def _begins_in_loop(self, place: Place) -> bool:
        """Whether the path may come to a loop's header from within, without having passed it before."""
        has_start = not place.is_before_start and self._source in self._ground.program.flow.loops[place.block]
        return has_start or self._regions.has_side_entry(place.block)

    def _moved(self, place: Place, block: int, groups: Iterable[RelatedConditions]) -> Place:
        trips = tuple(each for each in place.trips if self._rank[each] <= self._rank[block])
        return Place(block, frozenset(groups), trips, place.is_before_start)

    def _across(self, following: PathStep, place: Place, pred: int, doubt: str) -> Iterator[PathStep]:
        """Along the edge from `pred`."""
        replacements = {join: self._values.arriving(join, pred) for join in self._joins_in(place)}
        if self._rank[pred] >= self._rank[place.block]:
            top = 2 * self._rank[place.block]
            for origin in (each for group in place.groups for each in group.unknowns):
                if self._ground.order(origin) > top:
                    replacements[origin] = _named(origin._replace(later=origin.later + 1))
        test = self._values.tests.get((pred, place.block))
        if test and place.is_before_start and _only_skips_other_lanes(test, place.groups):
            test = None
        if (groups := self._replaced(place.groups, replacements, [test.condition] if test else [])) is not None:
            yield from self._through(
                PathStep(self._moved(place, pred, groups), following.room, following, test, (), doubt)
            )

    def _replaced(
        self, groups: Iterable[RelatedConditions], replacements: Mapping[Origin, Value], more: list[Condition]
    ) -> list[RelatedConditions] | None:
        kept = []
        for group in groups:
            if replacements.keys().isdisjoint(group.unknowns):
                kept.append(group)
            else:
                more += [Condition(substitute(value, replacements), truth) for value, truth in group.conditions]
        return self._with(kept, more) if more else kept

    def _skipping_trips(self, place: Place, joins: list[Origin]) -> Place:
        """The same header, any number of trips earlier."""
        count = _named(Origin(place.block, SKIPPED_TRIPS, -1, is_result=False, later=1))
        replacements: dict[Origin, Value] = {}
        for join in joins:
            if (step := self._values.step(join)) is not None:
                replacements[join] = TERMS.add(_named(join), TERMS.times(count, step))
            else:
                replacements[join] = _named(join._replace(instruction=SKIPPED_TRIPS, later=1))
        self.is_complete &= not self._strict
        bound = [Condition(TERMS.less(count, _FEW_TRIPS), True)] if self._strict else []
        groups = self._replaced(place.groups, replacements, bound)
        assert groups is not None  # no trips at all are among those
        return place._replace(groups=frozenset(groups))

    def _region_start(self, place: Place, room: int) -> int | None:
        """The block to step back to, over branches that have no bearing on the question."""
        end = self._rank[place.block]
        orders = (self._ground.order(origin) for group in place.groups for origin in group.unknowns)
        latest = max((order for order in orders if order <= 2 * end), default=0)
        if (start := self._regions.start_before(place.block)) is None or latest > 2 * self._rank[start] + 1:
            return None
        if place.is_before_start:
            earliest = self._regions.earliest_before(start)
            return earliest if latest <= 2 * self._rank[earliest] + 1 else start
        spend, inner = self._question.spend, self._ground.program.flow.order[self._rank[start] + 1 : end]
        matters = self._source in inner or (spend and any(spend(each, 0, None, room) != room for each in inner))
        return None if matters else start


def _from(step: PathStep | None) -> Iterator[PathStep]:
    while step:
        yield step
        step = step.following


def _named(origin: Origin) -> Term:
    return unknown(origin, uniform=origin.register < VGPR0)


def _may_test(value: Value, unknowns: frozenset[Origin]) -> bool:
    return not isinstance(value, Term) or not unknowns.isdisjoint(value.unknowns)


def _only_skips_other_lanes(test: Test, groups: Iterable[RelatedConditions]) -> bool:
    """On the way to the start, a branch on exec matters only if a later condition is about the same lanes."""
    value = test.condition.value
    is_open = "exec" in test.branch.name and isinstance(value, Term)
    return is_open and not any(_may_test(value, group.unknowns) for group in groups)
