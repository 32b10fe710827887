"""When the accesses of one track finish, by the rule of the queues."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import deque
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from acoviz.ir import Instruction
from acoviz.isa.counters import Counts
from acoviz.isa.queues import Queue
from acoviz.isa.targets import Generation
from acoviz.paths.workgroup.run import Access, Moment, Track
from acoviz.queues.ages import Flight, aged, has_finished
from acoviz.queues.operations import Operation, is_wait
from acoviz.queues.traffic import Traffic

_moment = attrgetter("moment")


class Finish(NamedTuple):
    moment: Moment
    by: Instruction
    """A wait, or the instruction that a full counter holds up."""


class PassedWait(NamedTuple):
    moment: Moment
    instruction: Instruction
    counts: Counts


class Timeline:
    def __init__(self, track: Track, traffic: Traffic, generation: Generation, *, with_waits: bool = True):
        """Without its waits, it shows how long each access could stay in flight."""
        self.track, self._generation = track, generation
        self.operations: dict[Access, Operation] = {}
        self.finishes: dict[Access, Finish] = {}
        self.waits: list[PassedWait] = []
        self._issues: dict[Queue, list[Moment]] = {}
        accesses = {each.moment: each for each in track.accesses}
        flying: dict[Queue, deque[tuple[Access, int]]] = {}
        for visit, block in enumerate(track.blocks):
            for position, instruction, counts, operations in traffic[block]:
                if is_wait(instruction.opcode) and not with_waits:
                    continue
                moment, queues = (visit, position), [each.queue for each in operations]
                for queue in queues:
                    if aged(queue, 0, operations):
                        self._issues.setdefault(queue, []).append(moment)
                if operations and (access := accesses.get(moment)):
                    self.operations[access] = operations[0]
                    flying.setdefault(queues[0], deque()).append((access, len(self._issues.get(queues[0], ()))))
                if counts:
                    self.waits.append(PassedWait(moment, instruction, counts))
                for queue in flying if counts else queues:
                    waiting, clock = flying.get(queue), len(self._issues.get(queue, ()))
                    while waiting and has_finished(queue, clock - waiting[0][1], counts, generation):
                        self.finishes[waiting.popleft()[0]] = Finish(moment, instruction)

    def is_in_flight(self, access: Access, moment: Moment) -> bool:
        """For a moment after its issue. A call finishes everything before it does anything else."""
        finish = self.finishes.get(access)
        return finish is None or finish.moment > moment

    @cached_property
    def at_arrivals(self) -> list[list[Access]]:
        """For each barrier that the track signals: the accesses that are then in flight."""
        found: list[list[Access]] = []
        accesses, flying, first = self.track.accesses, list[Access](), 0
        for _, moment in self.track.arrivals:
            stop = bisect_left(accesses, moment, first, key=_moment)
            flying, first = [each for each in (*flying, *accesses[first:stop]) if self.is_in_flight(each, moment)], stop
            found.append(flying)
        return found

    def flight(self, access: Access, moment: Moment) -> Flight:
        operation = self.operations[access]
        issues = self._issues.get(operation.queue, [])
        age = bisect_left(issues, moment) - bisect_right(issues, access.moment)
        return Flight(operation, (access.instruction,), age)

    def waits_between(self, start: Moment, stop: Moment) -> list[PassedWait]:
        return self.waits[bisect_right(self.waits, start, key=_moment) : bisect_left(self.waits, stop, key=_moment)]

    def only_wait(self, access: Access, deadline: Moment) -> Finish | None:
        """The wait that finishes an access before a moment, if no other would."""
        if not (finish := self.finishes.get(access)) or finish.moment >= deadline:
            return None
        queue = self.operations[access].queue
        for moment, other, counts in self.waits_between(finish.moment, deadline):
            age = self.flight(access, moment).count
            if other is not finish.by and has_finished(queue, age, counts, self._generation):
                return None
        return finish
