"""Whether the path that a fault needs can run.

The queue model merges all paths, whatever their conditions. When it finds a fault, this follows the one operation
from its producer, and leaves out the branches that the scalar values on the way rule out. Clean code never gets here.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from acoviz.checker.model.conflicts import Conflict
from acoviz.ir import Instruction, Program
from acoviz.isa.counters import counter_limits
from acoviz.isa.queues import Queue
from acoviz.paths.cases import Case, Cases, Knowledge, branch_registers
from acoviz.paths.slices import Slice
from acoviz.paths.terms import unknown
from acoviz.paths.ways import RELATED, Route
from acoviz.queues.operations import Operation
from acoviz.queues.traffic import Traffic

_BUDGET, _BUDGET_PER_INSTRUCTION = 20_000, 2
_LARGEST_WITH_LANES = 2000
"""Lane masks are costly to follow, and seldom decide a branch. In a larger slice, only scalar values are followed."""


def _route(arrivals: Sequence[Knowledge]) -> Route | None:
    best = [each for each in arrivals if each.proven] or arrivals
    return Route(frozenset.intersection(*(each.turns for each in best)), best[0].proven) if best else None


class Routes:
    def __init__(self, program: Program, traffic: Traffic):
        self._program = program
        self._traffic = traffic
        self._answers: dict[tuple[Operation, tuple[int, ...], int], tuple[Instruction, Route] | None] = {}
        self._exhausted: dict[tuple[int, Queue, int], list[Case]] = {}
        """The searches that ran to their end, by where and how they started."""
        self._without: int | None = None

    @cached_property
    def _cases(self) -> Cases:
        program = self._program
        budget = _BUDGET + _BUDGET_PER_INSTRUCTION * len(program.instructions)
        asked = branch_registers(program)
        if (followed := Slice(program, asked)).size > _LARGEST_WITH_LANES:
            followed = Slice(program, asked, with_lanes=False)
        return Cases(program, followed, unknown("lane", uniform=False), budget)

    @cached_property
    def _reached(self) -> dict[int, Case] | None:
        """What is known in each block that can run at all. None if that was too much work."""
        found = self._cases.search(self._cases.roots({}))
        return None if found is None else {case.block: case for case in found}

    def can_run(self, instruction: Instruction) -> bool:
        block = self._program.places[instruction.id][0]
        return not block or self._reached is None or block in self._reached

    def search(self, carry: Callable[[Case], Any]) -> list[Case] | None:
        """From the program's entry, with the caller's own tags."""
        return self._cases.search(self._cases.roots({}), carry=carry, prove=True)

    def along(self, blocks: Sequence[int]) -> Route | None:
        """The branches that take a wave through just these blocks, one after the other. None if none can."""
        if self._reached is not None and blocks[0] not in self._reached:
            return None
        if len(blocks) == 1:
            return Route()

        def carry(case: Case) -> int | None:
            """The place in `blocks` of the one that must come next."""
            if case.at_end:
                return 1
            return case.tag + 1 if case.block == blocks[case.tag] and case.tag + 1 < len(blocks) else None

        start = self._reached and self._cases.root_at_end(self._reached[blocks[0]])
        if not start or (found := self._cases.search([start], carry=carry, prove=True)) is None:
            return Route(searched=False)
        last = blocks[-1], len(blocks) - 1
        return _route([case.entry for case in found if case.entry and (case.block, case.tag) == last])

    def judged(self, conflict: Conflict, consumer: Instruction, *, without: int | None = None) -> Conflict | None:
        """With the branches that it needs, or None if no path that can run leads to it.

        `without` is the id of a wait that is taken to be deleted.
        """
        if without != self._without:
            self._without, self._answers, self._exhausted = without, {}, {}
        flight = conflict.flight
        if flight.operation.queue.counter not in counter_limits(self._program.generation):
            return conflict if self.can_run(consumer) else None
        question = flight.operation, tuple(each.id for each in flight.producers), consumer.id
        if question not in self._answers:
            self._answers[question] = self._best(flight.operation, flight.producers, consumer)
        if not (answer := self._answers[question]):
            return None
        producer, route = answer
        others = (each for each in flight.producers if each.id != producer.id)
        others = (each for each in others if self._between(each, consumer, flight.operation.queue))
        flight = flight._replace(producers=(producer, *others))
        return conflict._replace(
            flight=flight, doubt=conflict.doubt or RELATED * (not route.proven), remark=route.remark
        )

    def _best(
        self, operation: Operation, producers: Sequence[Instruction], consumer: Instruction
    ) -> tuple[Instruction, Route] | None:
        unproven = None
        for producer in self._candidates(operation, producers):
            if route := self._between(producer, consumer, operation.queue):
                if route.proven:
                    return producer, route
                unproven = unproven or (producer, route)
        return unproven

    def _candidates(self, operation: Operation, producers: Sequence[Instruction]) -> Iterator[Instruction]:
        """Of equal operations the model keeps the youngest. If that one cannot be in flight, an older one may."""
        yield from producers
        named = {each.id for each in producers}
        yield from (each for each in self._issuers.get(operation, ()) if each.id not in named)

    @cached_property
    def _issuers(self) -> dict[Operation, list[Instruction]]:
        found: dict[Operation, list[Instruction]] = {}
        for block in range(len(self._program.blocks)):
            for event in self._traffic[block]:
                for operation in event.operations:
                    found.setdefault(operation, []).append(event.instruction)
        return found

    def _younger(self, queue: Queue, age: int, block: int, start: int, stop: int | None = None) -> int | None:
        return self._traffic.age_after(queue, age, block, start, stop, without=self._without)

    def _between(self, producer: Instruction, consumer: Instruction, queue: Queue) -> Route | None:
        (source, start), (target, stop) = self._program.places[producer.id], self._program.places[consumer.id]
        if not (self.can_run(producer) and self.can_run(consumer)):
            return None
        if source == target and start < stop:
            return None if self._younger(queue, 0, source, start + 1, stop) is None else Route()
        if (leaving := self._younger(queue, 0, source, start + 1)) is None:
            return None

        def arrives(case: Case) -> Knowledge | None:
            is_there = case.block == target and not case.at_end
            return case.entry if is_there and self._younger(queue, case.tag, target, 0, stop) is not None else None

        found = self._exhausted.get((source, queue, leaving)) or self._follow(source, queue, leaving, arrives)
        return Route(searched=False) if found is None else _route(list(filter(None, map(arrives, found))))

    def _follow(
        self, source: int, queue: Queue, leaving: int, arrives: Callable[[Case], Knowledge | None]
    ) -> list[Case] | None:
        """It ends at the first sure arrival. A path ends at the producer, which issues a younger operation."""
        if self._reached is None:
            return None
        has_arrived = False

        def carry(case: Case) -> int | None:
            nonlocal has_arrived
            has_arrived |= bool((arrival := arrives(case)) and arrival.proven)
            if case.at_end:
                return leaving
            return None if has_arrived or case.block == source else self._younger(queue, case.tag, case.block, 0)

        found = self._cases.search([self._cases.root_at_end(self._reached[source])], carry=carry, prove=True)
        if found and not has_arrived:
            self._exhausted[source, queue, leaving] = found
        return found
