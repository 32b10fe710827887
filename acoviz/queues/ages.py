"""The rule of the queues: a wait for N finishes an operation that has at least N behind it.

An operation's age is the number of younger ones behind it in its queue. In a queue that finishes in any order nothing
counts as behind, so only a wait for 0 finishes anything there. A full counter holds the wave up, so an operation with a
counter's worth behind it has finished without any wait.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from itertools import zip_longest
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

from acoviz.ir import Instruction
from acoviz.isa.counters import Counter, Counts, counter_limits
from acoviz.isa.queues import Queue
from acoviz.isa.targets import Generation
from acoviz.queues.operations import Operation


def finishing_ages(counts: Counts, generation: Generation) -> tuple[int, ...]:
    """By a queue's index: the age from which its operations have finished, after a wait for `counts`."""
    return _finishing_ages(tuple(counts.items()), generation)


@cache
def _finishing_ages(counts: tuple[tuple[Counter, int], ...], generation: Generation) -> tuple[int, ...]:
    ages = {**counter_limits(generation, expert=True), **dict(counts)}
    return tuple(ages.get(queue.counter, 0) for queue in Queue)


def has_finished(queue: Queue, age: int, counts: Counts, generation: Generation) -> bool:
    return age >= finishing_ages(counts, generation)[queue.index]


def aged(queue: Queue, age: int, issued: Iterable[Operation]) -> int:
    """An operation's age once one instruction has issued these."""
    return age + (queue.in_order and any(each.queue is queue for each in issued))


class Flight(NamedTuple):
    """An operation as it stands at one place."""

    operation: Operation
    producers: tuple[Instruction, ...]
    count: int  # type: ignore[assignment]
    """Its age, which is also the weakest wait that is sure to finish it."""


class _Mergeable(Protocol):
    def __or__(self, other: Self, /) -> Self: ...


Members = TypeVar("Members", bound=_Mergeable)


class AgedOperations(Generic[Members]):
    """Every operation in flight, at every age that it may have. `InFlight` keeps only the worst case of each.

    Operations are given as sets of any kind that `|` unites, such as bit masks.
    """

    def __init__(self, generation: Generation):
        self._generation = generation
        self._capacities = finishing_ages({}, generation)
        self.queues: dict[Queue, tuple[Members, ...]] = {}
        """Youngest first. The last place collects those that a full counter has finished, until a wait shows it."""

    def copy(self) -> Self:
        new = object.__new__(type(self))
        new._generation, new._capacities, new.queues = self._generation, self._capacities, self.queues.copy()
        return new

    def is_full(self, queue: Queue) -> bool:
        return len(self.queues.get(queue, ())) >= self._capacities[queue.index]

    def issue(self, queue: Queue, operations: Members) -> None:
        places = (operations, *self.queues.get(queue, ()))
        if len(places) > (self._capacities[queue.index] + 1 if queue.in_order else 1):
            places = (*places[:-2], places[-2] | places[-1])
        self.queues[queue] = places

    def wait(self, counts: Counts) -> list[Members]:
        """Returns what the wait finishes."""
        finished: list[Members] = []
        oldest = finishing_ages(counts, self._generation)
        for queue, places in self.queues.items():
            if queue.counter in counts:
                finished += places[oldest[queue.index] :]
                self.queues[queue] = places[: oldest[queue.index]]
        return finished

    def join(self, other: AgedOperations[Members]) -> bool:
        """Add what another path brings. Returns whether that was anything new."""
        changed = False
        for queue, theirs in other.queues.items():
            if theirs != (ours := self.queues.get(queue, ())):
                both = [a | b if a and b else a or b for a, b in zip_longest(ours, theirs)] if ours else theirs
                self.queues[queue] = tuple(both)
                changed |= self.queues[queue] != ours
        return changed
