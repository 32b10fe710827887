"""The checker's state: what may be in each queue, and how much is sure to be behind it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, compress, repeat
from math import inf
from operator import attrgetter, is_not, le
from typing import NamedTuple, Self

from acoviz.dataflow import Evidence, Fact, FactRole, State
from acoviz.ir import Instruction
from acoviz.isa.counters import Counter, Counts, counter_name
from acoviz.isa.queues import ModeBit, Queue
from acoviz.isa.registers import EXEC_MASK, VECTOR_MASK, RegisterMask, describe_registers
from acoviz.isa.targets import Generation
from acoviz.paths.lanes import EXEC_BIT, FollowedLane, MaskStep, after_step, enclosing_after
from acoviz.queues.ages import Flight, finishing_ages
from acoviz.queues.operations import Operation, Role

_id_of = attrgetter("id")
_MOST_PRODUCERS = 4
_SWEEP_EVERY = 16
"""After so many operations of a queue, those that a full counter has finished are dropped."""

WARNED = 1
"""Already reported as a warning."""
EXCUSED = 2
"""An LDS write that `vm_vsrc(0)` has ordered, or a hold on sources that compilers take to have ended."""


class Pending(NamedTuple):
    stamp: int
    """Its queue's clock when it was issued."""
    producers: tuple[Instruction, ...]
    lane: FollowedLane | None = None
    marks: int = 0
    """Those that it has on every path."""
    access_stamp: int = 0
    """The stamp of the access that it is `finished_by`."""

    def join(self, other: Pending) -> Pending:
        """The worse of two paths. Their stamps are by the same clock."""
        producers = self.producers if self.stamp >= other.stamp else other.producers
        if (self.marks ^ other.marks) & EXCUSED:
            producers = other.producers if self.marks & EXCUSED else self.producers
        elif self.stamp == other.stamp and self.producers is not other.producers:
            both = {producer.id: producer for producer in (*self.producers, *other.producers)}
            producers = tuple(both[number] for number in sorted(both)[:_MOST_PRODUCERS])
        lane = self.lane.join(other.lane) if self.lane and other.lane else None
        stamp, access_stamp = max(self.stamp, other.stamp), max(self.access_stamp, other.access_stamp)
        return Pending(stamp, producers, lane, self.marks & other.marks, access_stamp)


Key = tuple[Operation, bool]
"""With whether the lane that is followed is active. True where lanes do not matter."""
_OVERTAKEN_READ: Key = Operation(Queue.LDS, Role.LOAD, ordering=True), True
"""An LDS read whose register a younger one loads too. A wait may still be there to let its address be overwritten."""


class InFlight(State, Evidence):
    __slots__ = (
        "_capacities",
        "already_repaired",
        "clocks",
        "enclosing",
        "generation",
        "masks",
        "modes",
        "pending",
        "unreadable",
        "unwritable",
        "watches",
    )

    def __init__(self, generation: Generation, *, by_lane: bool):
        self.generation = generation
        self._capacities = finishing_ages({}, generation)
        self.pending: dict[Key, Pending] = {}
        self.clocks = [0] * len(Queue)
        """How many operations each queue has been given. Those that finish in any order stay at 0."""
        self.enclosing: tuple[RegisterMask, ...] = ()
        self.modes: frozenset[ModeBit] = frozenset()
        """The modes that may be on."""
        self.already_repaired: frozenset[Counter] = frozenset()
        """The counters on which a missing wait has been assumed since their last real one."""
        self.unreadable: RegisterMask = 0
        self.unwritable: RegisterMask = 0
        self.masks: RegisterMask = EXEC_MASK if by_lane else 0
        """The scalar registers that anything is known about. Like the two above, it may hold too many."""
        self.watches = False
        """Whether it follows only what it holds already. Later operations then just add to their ages."""

    def copy(self) -> Self:
        new = object.__new__(type(self))
        new.generation, new.enclosing, new.modes = self.generation, self.enclosing, self.modes
        new.unreadable, new.unwritable, new.masks = self.unreadable, self.unwritable, self.masks
        new.pending, new.clocks, new.already_repaired = self.pending.copy(), self.clocks.copy(), self.already_repaired
        new._capacities, new.watches = self._capacities, self.watches
        return new

    def watching(self, keys: Iterable[Key]) -> Self:
        """A copy that follows these entries alone."""
        new = self.copy()
        new.pending, new.watches = {key: self.pending[key] for key in keys}, True
        new.wait({})
        return new

    def unfinished(self) -> Iterator[tuple[Key, Pending, int]]:
        """Each entry, with its age."""
        clocks, capacities = self.clocks, self._capacities
        for key, entry in self.pending.items():
            index = key[0].queue.index
            if (younger := clocks[index] - entry.stamp) < capacities[index]:
                yield key, entry, younger

    def issue(self, operation: Operation, producers: tuple[Instruction, ...], *, by_lane: bool = False) -> None:
        queue, key, lane = operation.queue, (operation, True), None
        self.clocks[queue.index] += queue.in_order
        self.clocks[Queue.VALU.index] += operation.finished_by is Queue.VALU
        if self.watches:
            return
        registers = operation.writes | operation.holds
        older = self.pending.get(key)
        if by_lane:
            lane = FollowedLane(sum(self.enclosing) | EXEC_BIT, 0, EXEC_BIT, sure=True, moved=False)
            if older and older.lane:
                lane = lane.join(older.lane)._replace(within=lane.within)
        if older and queue is Queue.LDS and not operation.ordering:
            hidden = Pending(older.stamp, older.producers)
            self.pending[_OVERTAKEN_READ] = hidden.join(self.pending.get(_OVERTAKEN_READ, hidden))
        stamp, access = self.clocks[queue.index], operation.finished_by
        self.pending[key] = Pending(stamp, producers, lane, 0, self.clocks[access.index] if access else 0)
        self.unreadable |= operation.writes
        self.unwritable |= registers
        if stamp and not stamp % _SWEEP_EVERY:
            self.wait({})

    def wait(self, counts: Counts) -> list[Flight]:
        """Returns what the wait finishes."""
        clocks, capacities, oldest = self.clocks, self._capacities, finishing_ages(counts, self.generation)
        finished, gone, unreadable, held = [], [], 0, 0
        for key, entry in self.pending.items():
            operation = key[0]
            queue, access = operation.queue, operation.finished_by
            younger, capacity = clocks[queue.index] - entry.stamp, capacities[queue.index]
            if access:
                enough = capacity if access.counter == queue.counter else counts.get(access.counter, inf)
            if younger >= oldest[queue.index] or (access and clocks[access.index] - entry.access_stamp >= enough):
                gone.append(key)
                if younger < capacity:
                    finished.append(Flight(operation, entry.producers, younger))
            else:
                unreadable |= operation.writes
                held |= operation.holds
        for key in gone:
            del self.pending[key]
        self.unreadable, self.unwritable = unreadable, unreadable | held
        return finished

    def drop(self, queue: Queue) -> None:
        """For what the hardware finishes without a wait."""
        for key in [key for key in self.pending if key[0].queue is queue]:
            del self.pending[key]

    def take_over_sources(self, loaded: RegisterMask) -> None:
        """A load returns only when no older access can be replayed, so the wait for it guards the sources it loads.

        LLVM goes further, and takes such an access and all before it to be over at once.
        """
        replays = [(key, entry) for key, entry in self.pending.items() if key[0].queue is Queue.VECTOR_REPLAYS]
        newest = max((entry.stamp for key, entry in replays if key[0].holds & loaded), default=-inf)
        overtaken = [key for key, entry in replays if entry.stamp <= newest]
        for (operation, active), entry in [(key, self.pending.pop(key)) for key in overtaken]:
            rest = operation._replace(holds=operation.holds & ~loaded), active
            excused = entry._replace(marks=entry.marks | EXCUSED)
            self.pending[rest] = excused.join(self.pending.get(rest, excused))

    def excuse_late_reads(self, finished: list[Flight]) -> None:
        """Of accesses that can no longer be replayed, or behind which a younger one of their queue has finished."""
        over = {each.id for flight in finished if flight.operation.role is Role.REPLAY for each in flight.producers}
        for key, entry, younger in self.unfinished():
            if key[0].role is Role.LATE_READ and (
                all(each.id in over for each in entry.producers)
                or any(each.operation.queue is key[0].queue and each.count < younger for each in finished)
            ):
                self.pending[key] = entry._replace(marks=entry.marks | EXCUSED)

    def await_results(self, sources: RegisterMask, own: Queue) -> None:
        """The VALU waits by itself for a result of another of its pipes, and so for all that is older in that pipe."""
        newest: dict[Queue, int] = {}
        for (operation, _), entry in self.pending.items() if sources & self.unreadable else ():
            if operation.role is Role.VALU_RESULT and operation.queue is not own and operation.writes & sources:
                newest[operation.queue] = max(entry.stamp, newest.get(operation.queue, entry.stamp))
        for key in (
            [k for k, entry in self.pending.items() if entry.stamp <= newest.get(k[0].queue, -inf)] if newest else ()
        ):
            del self.pending[key]

    def mark(self, role: Role, add: int) -> None:
        for key, entry in self.pending.items():
            if key[0].role is role:
                self.pending[key] = entry._replace(marks=entry.marks | add)

    def follow(self, step: MaskStep) -> None:
        """Take an instruction's effect on lane masks."""
        self.enclosing = enclosing_after(self.enclosing, step)
        known = sum(self.enclosing)
        lanes = {id(entry.lane): entry.lane for entry in self.pending.values() if entry.lane}
        cases = {number: after_step(lane, step) for number, lane in lanes.items()}
        for lane in chain.from_iterable(cases.values()):
            known |= lane.ones | lane.zeros | lane.within
        self.masks = known | known << 1 | EXEC_MASK
        if step.results & EXEC_BIT or any(cases[number] != (lane,) for number, lane in lanes.items()):
            self.pending = self._in_cases(cases)
        for (operation, active), entry in self.pending.items() if step.results & EXEC_BIT else ():
            if active and entry.lane and not entry.lane.sure and (operation, False) not in self.pending:
                self.pending[operation, active] = entry._replace(lane=entry.lane._replace(sure=True))

    def _in_cases(self, cases: Mapping[int, Iterable[FollowedLane]]) -> dict[Key, Pending]:
        """`cases` has what each lane becomes, by its id, since most entries share theirs with others."""
        pending: dict[Key, Pending] = {}
        for key, entry, _ in self.unfinished():
            stamp, producers, before, marks, access_stamp = entry
            if before is None:
                pending[key] = entry
                continue
            for lane in cases[id(before)]:
                case, moved = (key[0], lane.ones & EXEC_BIT != 0), Pending(stamp, producers, lane, marks, access_stamp)
                if (other := pending.setdefault(case, moved)) is not moved:
                    pending[case] = other.join(moved)
        return pending

    def without_active_lanes(self) -> Self:
        """A copy, for an edge that is taken only when exec is zero."""
        new = self.copy()
        new.pending = {k: entry for k, entry in self.pending.items() if not (k[1] and entry.lane and entry.lane.moved)}
        return new

    def join(self, other: InFlight) -> bool:
        """Add what another path brings. Returns whether that was anything new."""
        pending, clocks, changed = self.pending, self.clocks, False
        capacities = self._capacities
        # Most entries are from before the paths parted. The path that has put least behind them decides.
        shared = pending.values() if all(map(le, clocks, other.clocks)) else ()
        differs = map(is_not, other.pending.values(), chain(shared, repeat(None)))  # a copy keeps their order
        for key, entry in list(compress(other.pending.items(), differs)):
            index = key[0].queue.index
            if (younger := other.clocks[index] - entry.stamp) >= capacities[index]:
                continue
            access = key[0].finished_by
            access_stamp = entry.access_stamp + clocks[access.index] - other.clocks[access.index] if access else 0
            theirs = Pending(clocks[index] - younger, entry.producers, entry.lane, entry.marks, access_stamp)
            mine = pending.get(key)
            if (joined := mine.join(theirs) if mine else theirs) != mine:
                pending[key], changed = joined, True
        enclosing = tuple(mask for mask in self.enclosing if mask in other.enclosing)
        changed |= enclosing != self.enclosing or not other.modes <= self.modes
        changed |= not other.already_repaired <= self.already_repaired
        self.already_repaired |= other.already_repaired
        self.enclosing, self.modes = enclosing, self.modes | other.modes
        self.unreadable |= other.unreadable
        self.unwritable |= other.unwritable
        self.masks |= other.masks
        return changed

    def flights(self) -> list[Flight]:
        """Each operation once, by counter and then oldest first."""
        found: dict[Operation, Flight] = {}
        for (operation, _), entry, younger in self.unfinished():
            new = Flight(operation, entry.producers, younger)
            if younger < found.setdefault(operation, new).count:
                found[operation] = new
        return sorted(found.values(), key=lambda f: (f.operation.queue.counter, -f.count, *map(_id_of, f.producers)))

    def ingredients(self) -> list[object]:
        return [*self.clocks, *self.pending, *self.pending.values()]

    def facts(self) -> Iterator[Fact]:
        depths: dict[Counter, int] = {}
        for operation, producers, count in self.flights():
            is_known = operation.role is not Role.UNKNOWN
            if is_known or operation.writes or operation.holds:
                fact = _fact_about(operation, count, self.generation)
                yield tuple.__new__(Fact, (*fact[:3], producers, *fact[4:]))
            if is_known:
                counter = operation.queue.counter
                depth = count + 1 if operation.queue.in_order else depths.get(counter, 0) + 1
                depths[counter] = max(depth, depths.get(counter, 0))
        for counter, depth in depths.items():
            name = counter_name(counter, self.generation)
            yield Fact("counters", name, f"{depth} in flight", (), 0, counter, depth, role=FactRole.DEPTH)


@lru_cache(maxsize=8192)
def _fact_about(operation: Operation, count: int, generation: Generation) -> Fact:
    """Without its causes."""
    counter, held = operation.queue.counter, operation.holds
    registers = operation.writes or (held & ~EXEC_MASK if operation.role is Role.REPLAY else held & VECTOR_MASK)
    value, kind = f"{counter_name(counter, generation)}({count})", operation.role.value
    if not registers:
        return Fact("memory", kind, value, (), 0, counter, count, kind, FactRole.IN_FLIGHT)
    role = FactRole.IN_FLIGHT if operation.writes else FactRole.LATE_READ
    return Fact("registers", describe_registers(registers), value, (), registers, counter, count, kind, role)
