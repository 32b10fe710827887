"""The accesses to LDS that other accesses could still race with.

An access is open until it has finished and the wave has then passed a barrier. Only that tells the other waves.
"""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import NamedTuple, Self

from acoviz.checker.lds.accesses import Access, Words
from acoviz.checker.lds.addresses import Kind
from acoviz.isa.counters import Counts
from acoviz.isa.queues import Queue

NO_BARRIER = -1
_FINISHED, _ANNOUNCED = -(10**6), -2 * 10**6
"""Stamps. An announced access had finished when the wave signalled a barrier that it has yet to wait for."""


class Open(NamedTuple):
    access: Access
    barrier: int = NO_BARRIER
    """The id of the last barrier at which it was in flight."""


class Age(NamedTuple):
    stamp: int
    """Its queue's clock when it was issued, or a sign that it has finished."""
    count_at_barrier: int = 0
    waited_since: bool = False
    """Whether a wait on its counter has been passed since, on every path."""
    late: bool = False
    """Whether it was finished right after a barrier that announced no load into LDS."""

    def join(self, other: Age) -> Age:
        stamp, count = max(self.stamp, other.stamp), min(self.count_at_barrier, other.count_at_barrier)
        return Age(stamp, count, self.waited_since and other.waited_since, self.late or other.late)


class OpenAccesses:
    def __init__(self, limits: Counts):
        self._limits = limits
        self.by_kind: dict[Kind, dict[Open, Age]] = {kind: {} for kind in Kind}
        self.words: dict[Kind, Words] = dict.fromkeys(Kind, 0)
        """All that those of each kind touch, or more."""
        self._clocks: dict[Queue, int] = {}
        self.supplied = False
        """Whether some path has put data in LDS, which a read at an unknown address may be for."""
        self.after_idle_barrier = False
        """Whether the last barrier announced no load into LDS, and nothing has been read since."""

    def copy(self) -> Self:
        new = type(self)(self._limits)
        new.by_kind = {kind: dict(entries) for kind, entries in self.by_kind.items()}
        new.words, new._clocks = dict(self.words), dict(self._clocks)
        new.supplied, new.after_idle_barrier = self.supplied, self.after_idle_barrier
        return new

    def younger(self, access: Access, age: Age) -> int:
        return self._clocks.get(access.operation.queue, 0) - age.stamp

    def count(self, queue: Queue) -> None:
        self._clocks[queue] = self._clocks.get(queue, 0) + queue.in_order

    def add(self, access: Access) -> None:
        self.by_kind[access.kind][Open(access)] = Age(self._clocks.get(access.operation.queue, 0))
        self.words[access.kind] |= access.words

    def is_in_flight(self, access: Access, age: Age) -> bool:
        """A full counter holds up the wave, so an access with a counter's worth behind it has finished."""
        return age.stamp > _FINISHED and self.younger(access, age) < self._limits[access.operation.queue.counter]

    def wait(self, counts: Counts) -> bool:
        """Returns whether it finishes a load into LDS."""
        fills = False
        for kind, entries in self.by_kind.items():
            for key, age in entries.items():
                if age.stamp > _FINISHED and (count := counts.get(key.access.operation.queue.counter)) is not None:
                    if self.younger(key.access, age) >= count:
                        late = self.after_idle_barrier and key.barrier != NO_BARRIER
                        entries[key] = Age(_FINISHED, age.count_at_barrier, True, late)
                        fills |= kind is Kind.FILL
                    elif not age.waited_since:
                        entries[key] = age._replace(waited_since=True)
        self.supplied |= fills
        return fills

    def arrive(self, barrier: int) -> bool:
        """Returns whether the barrier announces a load into LDS."""
        announced = set()
        for kind, entries in self.by_kind.items():
            after: dict[Open, Age] = {}
            for key, age in entries.items():
                if self.is_in_flight(key.access, age):
                    new_key, new = (
                        Open(key.access, barrier),
                        age._replace(count_at_barrier=self.younger(key.access, age)),
                    )
                else:
                    new_key, new = Open(key.access), Age(_ANNOUNCED)
                    announced.add(kind)
                after[new_key] = new.join(after.get(new_key, new))
            self.by_kind[kind] = after
        self.supplied |= Kind.WRITE in announced or Kind.FILL in announced
        self.after_idle_barrier = Kind.FILL not in announced
        return Kind.FILL in announced

    def depart(self) -> None:
        for kind, entries in self.by_kind.items():
            self.by_kind[kind] = {key: age for key, age in entries.items() if age.stamp != _ANNOUNCED}
            self.words[kind] = reduce(or_, (key.access.words for key in self.by_kind[kind]), 0)

    def forget(self) -> None:
        self.by_kind, self.supplied = {kind: {} for kind in Kind}, True

    def blur(self, place: int) -> None:
        """Before a case that gives some unknowns new values."""
        for entries in self.by_kind.values():
            for key in [key for key in entries if place in key.access.places]:
                age, blurred = entries.pop(key), key._replace(access=key.access.blurred)
                entries[blurred] = age.join(entries.get(blurred, age))

    def join(self, other: OpenAccesses) -> bool:
        """Add what another path brings. Returns whether that was anything new."""
        changed = other.supplied > self.supplied or other.after_idle_barrier < self.after_idle_barrier
        self.supplied |= other.supplied
        self.after_idle_barrier &= other.after_idle_barrier
        for kind, entries in self.by_kind.items():
            self.words[kind] |= other.words[kind]
            for key, age in other.by_kind[kind].items():
                stamp = min(age.stamp, _FINISHED)
                if other.is_in_flight(key.access, age):
                    stamp = self._clocks.get(key.access.operation.queue, 0) - other.younger(key.access, age)
                theirs, mine = age._replace(stamp=stamp), entries.get(key)
                if (joined := mine.join(theirs) if mine else theirs) != mine:
                    entries[key], changed = joined, True
        return changed
