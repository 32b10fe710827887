"""Whether a path can run: yes, with values that show it; no; or unknown, with the reason.

Integer arithmetic is followed. Whatever else an instruction gives may be anything: a load, a float, the lanes that pass
a comparison. Loops are taken to end.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from acoviz.ir import Entry, Instruction, Program
from acoviz.isa.registers import SCALAR_MASK, describe_registers
from acoviz.paths.answers import NO, TOO_HARD, Answer, Route, Setting, Turn
from acoviz.paths.arithmetic import ONES
from acoviz.paths.search import NOT_FOLLOWED, Ground, PathSearch, PathStep, Question, Spend
from acoviz.paths.solver import Budget, GaveUp
from acoviz.paths.terms import JOINED, TERMS, Origin, Term
from acoviz.paths.values import BranchValues, Mask
from acoviz.paths.ways import path_along
from acoviz.wording import name_lines

_STEPS, _STEPS_PER_INSTRUCTION = 100_000, 10


class Paths:
    """The questions about one program. They share a budget, and nothing is worked out until one is asked."""

    def __init__(self, program: Program, *, follows_lanes: bool = True):
        """Unless it `follows_lanes`, a branch on exec or vcc may go either way."""
        self._program, self._follows_lanes = program, follows_lanes
        self._reached: dict[int, Route] = {}
        self.budget = Budget(_STEPS + _STEPS_PER_INSTRUCTION * len(program.instructions))

    def to(self, instruction: Instruction) -> Route:
        """Whether it can run at all."""
        block = self._program.places[instruction.id][0]
        if block not in self._reached:
            self._reached[block] = self.between(None, instruction) if block else Route(Answer.YES)
        return self._reached[block]

    def between(
        self,
        start: Instruction | None,
        end: Instruction,
        room: int = 0,
        spend: Spend | None = None,
        *,
        in_some_lane: bool = False,
    ) -> Route:
        """Whether `end` can run after `start`, or after the entry, with `room` left over what lies between them.

        With `in_some_lane`, a path does not count if one of the two runs with no lane active.
        """
        places = self._program.places
        if start and places[start.id][0] == places[end.id][0] and places[start.id] < places[end.id]:
            (block, first), (_, stop) = places[start.id], places[end.id]
            if spend and spend(block, first + 1, stop, room) < 0:
                return NO
            reached = self.to(end)
            return Route(reached.answer, reached.doubt, (start, end), (), reached.turns_before)
        return self._answer(Question(start, end, room, spend, in_some_lane))

    def share_lanes(self, first: Instruction, second: Instruction) -> Answer:
        """Yes if the lanes of one include the other's, whichever those are. No if no lane can be in both."""
        program, masks = self._program, (self._with_exec.exec_at(first), self._with_exec.exec_at(second))
        rank, (source, start), (target, stop) = program.flow.rank, program.places[first.id], program.places[second.id]
        # A mask that is made in a loop is another one in the next trip.
        loop = self._ground.regions.spans[rank[source]] if program.flow.loop_depths[source] else range(0)
        lasting = [mask for mask in masks if all(rank[each.block] not in loop for each in _unknowns(mask))]
        if not any(common := tuple(map(TERMS.both, *masks))):
            return Answer.NO if lasting else Answer.UNKNOWN
        if program.entry is not Entry.KERNEL and set(masks[0]) == {ONES}:  # it may well start with some lanes off
            return Answer.UNKNOWN
        in_one_trip = (rank[source], start) < (rank[target], stop)
        wider = masks[1] if common == masks[0] else masks[0] if common == masks[1] else None
        return Answer.YES if wider and (in_one_trip or wider in lasting) else Answer.UNKNOWN

    @cached_property
    def _ground(self) -> Ground:
        values = BranchValues(self._program, with_exec=None if self._follows_lanes else False)
        return Ground(self._program, values, self.budget)

    @cached_property
    def _with_exec(self) -> BranchValues:
        values = self._ground.values
        return values if values.has_exec else BranchValues(self._program, with_exec=True)

    def _answer(self, question: Question) -> Route:
        route, jumps = self._by_known_edges(question), self._program.unknown_jumps
        if route or not jumps:
            return route
        doubt = f"only the jump at {name_lines(jumps, 'or')} may lead there, and the text does not show where that goes"
        try:
            self.budget.begin()
            steps = PathSearch(self._ground, question, strict=False, from_any_block=True).run()
        except GaveUp:
            return Route(Answer.UNKNOWN, TOO_HARD)
        return replace(self._route(question, steps), answer=Answer.UNKNOWN, doubt=doubt) if steps else NO

    def _by_known_edges(self, question: Question) -> Route:
        ground = self._ground
        search = PathSearch(ground, question, strict=False)
        try:
            self.budget.begin()
            steps = search.run()
        except GaveUp:
            return NO if self._is_ruled_out(question, search) else Route(Answer.UNKNOWN, TOO_HARD)
        if steps and _doubt_of(question, steps):
            with suppress(GaveUp):
                search = PathSearch(ground, question, strict=True)
                steps = search.run() or (None if search.is_complete else steps)
        return self._route(question, steps) if steps else NO

    def _is_ruled_out(self, question: Question, search: PathSearch) -> bool:
        """Whether the branches on some one value rule it out by themselves, however tangled the others are."""
        with suppress(GaveUp):
            self.budget.begin()
            for unknowns in reversed(search.conflicts):
                if not PathSearch(self._ground, question, strict=False, only=unknowns).run():
                    return True
        return False

    def _route(self, question: Question, steps: Sequence[PathStep]) -> Route:
        doubt, first = _doubt_of(question, steps), _start_in(question, steps)
        blocks = [step.place.block for step in steps[first:]]
        return Route(
            Answer.UNKNOWN if doubt else Answer.YES,
            doubt,
            path_along(self._program, question.start, blocks, question.end) if question.start else (),
            _turns(steps[first:]),
            _turns(steps[:first]),
            tuple(sorted(set(self._settings(steps)))),
        )

    def _settings(self, steps: Sequence[PathStep]) -> Iterator[Setting]:
        program = self._program
        groups = *steps[0].place.groups, *(group for step in steps for group in step.settled)
        for term, number in (each for group in groups if len(group.conditions) > 1 for each in group.numbers.items()):
            origin = term.arguments[0]
            if term.kind != "unknown" or origin.later or not origin.is_result or not SCALAR_MASK >> origin.register & 1:
                continue
            register = describe_registers(1 << origin.register)
            if origin.instruction != JOINED:
                block, position = program.places[origin.instruction]
                yield Setting(program.blocks[block].instructions[position].line, register, number)
            elif not origin.block:
                yield Setting(0, register, number)


def _start_in(question: Question, steps: Sequence[PathStep]) -> int:
    return sum(step.place.is_before_start for step in steps) - 1 if question.start else len(steps)


def _doubt_of(question: Question, steps: Sequence[PathStep]) -> str:
    """Code is there to be run. So arithmetic that is not followed casts no doubt if it only decides on the start."""
    first = _start_in(question, steps)
    goes_on = any(step.place.groups for step in steps[first : first + 1])
    doubts = (step.doubt for n, step in enumerate(steps) if step.doubt != NOT_FOLLOWED or goes_on or n >= first)
    return next(filter(None, doubts), "")


def _unknowns(mask: Mask) -> Iterator[Origin]:
    return (each for word in mask if isinstance(word, Term) for each in word.unknowns)


def _is_a_choice(branch: Instruction) -> bool:
    return "conditional_jump" in branch.opcode.traits and "exec" not in branch.name


def _turns(steps: Sequence[PathStep]) -> tuple[Turn, ...]:
    """Without the branches that have no choice, that only skip lanes, or that go both ways in different trips."""
    tests = (step.test for step in steps if step.test and isinstance(step.test.condition.value, Term))
    turns = {Turn(test.branch.line, test.taken) for test in tests if _is_a_choice(test.branch)}
    return tuple(sorted(turn for turn in turns if Turn(turn.line, not turn.taken) not in turns))
