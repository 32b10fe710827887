"""Whether an operation can still be in flight at an instruction, on a path that can run.

The model of the queues merges all paths, whatever their conditions. This asks `paths` about one operation.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial

from acoviz.ir import Instruction, Program
from acoviz.isa.counters import EXPERT_COUNTERS, EXPERT_WAIT, decode_wait
from acoviz.isa.queues import Queue
from acoviz.paths.answers import NO, Answer, Route
from acoviz.paths.routes import Paths
from acoviz.queues.ages import Flight, aged, finishing_ages
from acoviz.queues.operations import Operation
from acoviz.queues.traffic import Traffic


class Reach:
    """The room that a search carries backward is the greatest age that the operation may have at that point."""

    def __init__(self, program: Program, traffic: Traffic):
        self.paths = Paths(program)
        self._program = program
        self._traffic = traffic
        self._routes: dict[tuple[int, int, Queue, int | None, bool], Route] = {}
        """Kept, so that the replay of a step gets the answer that the run got, whatever is left of the budget."""

    def between(
        self,
        producer: Instruction,
        consumer: Instruction,
        queue: Queue,
        *,
        ignoring: int | None = None,
        in_some_lane: bool = False,
    ) -> Route:
        """`ignoring` is the id of a wait that is taken to be deleted. For `in_some_lane`, see `Paths.between`."""
        if (key := (producer.id, consumer.id, queue, ignoring, in_some_lane)) not in self._routes:
            oldest = finishing_ages({}, self._program.generation)[queue.index] - 1
            spend = partial(self._expert_room if queue.counter in EXPERT_COUNTERS else self._room, queue, ignoring)
            self._routes[key] = self.paths.between(producer, consumer, oldest, spend, in_some_lane=in_some_lane)
        return self._routes[key]

    def of_flight(
        self, flight: Flight, consumer: Instruction, *, ignoring: int | None = None, in_some_lane: bool = False
    ) -> tuple[Route, tuple[Instruction, ...]]:
        """The surest route, and the producers that can be in flight, with the one of that route first."""
        route_from = partial(
            self.between, consumer=consumer, queue=flight.operation.queue, ignoring=ignoring, in_some_lane=in_some_lane
        )
        surest, first = NO, flight.producers[0]
        for producer in self._producers(flight):
            route = route_from(producer)
            if route.answer is Answer.YES or (route and not surest):
                surest, first = route, producer
            if route.answer is Answer.YES:
                break
        return surest, (first, *(each for each in flight.producers if each.id != first.id and route_from(each)))

    def _producers(self, flight: Flight) -> Iterator[Instruction]:
        """Of equal operations the model keeps the youngest. If that one cannot be in flight, an older one may."""
        yield from flight.producers
        yield from self._issuers.get(flight.operation, ())

    @cached_property
    def _issuers(self) -> dict[Operation, list[Instruction]]:
        found: dict[Operation, list[Instruction]] = {}
        for block in range(len(self._program.blocks)):
            for event in self._traffic[block]:
                for operation in event.operations:
                    found.setdefault(operation, []).append(event.instruction)
        return found

    def _room(self, queue: Queue, ignoring: int | None, block: int, start: int, stop: int | None, room: int) -> int:
        younger, before = 0, room
        for event in self._traffic.between(block, start, stop):
            younger = aged(queue, younger, event.operations)
            if event.counts and event.instruction.id != ignoring:
                before = min(before, finishing_ages(event.counts, self._program.generation)[queue.index] - 1 - younger)
            if before < 0 or room < younger:
                return -1
        return min(before, room - younger)

    def _expert_room(
        self, queue: Queue, ignoring: int | None, block: int, start: int, stop: int | None, room: int
    ) -> int:
        """Ages on these counters are left to the model: only a wait for 0 bars a path."""
        code = self._program.blocks[block].instructions[start:stop]
        waits = (each for each in code if each.name == EXPERT_WAIT and each.id != ignoring)
        counts = (decode_wait(EXPERT_WAIT, each.imm, self._program.generation) for each in waits)
        return -1 if any(each.get(queue.counter) == 0 for each in counts) else room
