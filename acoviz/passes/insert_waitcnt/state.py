"""The state of `insert_waitcnt`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Self

from acoviz.dataflow import Fact, FactRole, Reason, State
from acoviz.ir import Instruction
from acoviz.isa.counters import ACO_COUNTERS, LGKM, VM, Counter, Counts, counter_name, describe_counts
from acoviz.isa.registers import RegisterMask, describe_registers
from acoviz.isa.targets import Generation
from acoviz.passes.insert_waitcnt import events
from acoviz.passes.insert_waitcnt.barriers import Barriers
from acoviz.passes.insert_waitcnt.entries import Entries, PendingRegisters, aged, joined, new_entry, overlaid

COUNTERS = ACO_COUNTERS


class Rules(NamedTuple):
    """What a pass has decided about the counters, for its states to look up."""

    generation: Generation
    counter_of: Mapping[int, Counter]
    events_on: Mapping[Counter, int]
    limits: Counts
    unordered: int
    """The events that finish in any order."""


class Demand(NamedTuple):
    """A wait that an instruction needs. A `counter` of None stands for `vm_vsrc`."""

    counter: Counter | None
    at_most: int
    reason: Reason


class Queued(NamedTuple):
    """Waits that have taken effect on the state, and go in before the next real instruction."""

    held: tuple[Instruction, ...] = ()
    demands: tuple[Demand, ...] = ()
    retired: tuple[tuple[Counter, PendingRegisters], ...] = ()


class WaitState(State):
    """To keep more, extend it with `copy`, `join` and `facts`, and give the pass that as its `state_class`."""

    __slots__ = ("barriers", "busy", "clause_end", "depths", "entries", "flat", "queued", "rules", "unreadable")

    def __init__(self, rules: Rules):
        self.rules = rules
        self.entries: list[Entries] = [()] * len(COUNTERS)
        """By counter."""
        self.depths = [0] * len(COUNTERS)
        """How many operations may be in flight, counting only the loop rounds walked."""
        self.busy: RegisterMask = 0
        """The registers that have an entry."""
        self.unreadable: RegisterMask = 0
        """Those of them that a read must wait for, and not only a write."""
        self.flat: frozenset[Counter] = frozenset()
        """Before GFX10, counters on which a FLAT load may overtake others, so that only 0 proves anything."""
        self.barriers = Barriers()
        self.queued: Queued | None = None
        self.clause_end = 0
        """The position up to which the current clause's waits are already in."""

    def copy(self) -> Self:
        new = object.__new__(type(self))
        new.rules, new.busy, new.unreadable, new.flat = self.rules, self.busy, self.unreadable, self.flat
        new.entries, new.depths, new.barriers = self.entries[:], self.depths[:], self.barriers.copy()
        new.queued, new.clause_end = self.queued, self.clause_end
        return new

    def issue(self, issue: events.Issue, causes: tuple[Instruction, ...]) -> Counter:
        event, registers, rules = issue.event, issue.registers, self.rules
        counter = rules.counter_of[event]
        entries, limit = self.entries[counter], rules.limits[counter]
        if self.depths[counter]:
            if not event & rules.unordered:
                entries = aged(entries, event, limit - 1)
                self.barriers.age(event, counter, rules.events_on[counter] | rules.unordered, limit - 1)
            self.depths[counter] = min(self.depths[counter] + 1, limit)
        else:
            self.depths[counter] = 1
        if registers:
            entry = new_entry(issue, causes)
            entries = overlaid(entries, entry) if registers & self.busy else (*entries, entry)
            self.busy |= registers
            if not event & events.READS_LATE:
                self.unreadable |= registers
        self.entries[counter] = entries
        return counter

    def wait(self, counts: Counts, *, sent: bool = False) -> list[tuple[Counter, PendingRegisters]]:
        """Apply a wait, and give the entries that it retires. `sent` stands for `vm_vsrc(0)`."""
        retired = []
        for counter, count in counts.items():
            self.depths[counter] = min(self.depths[counter], count)
            if entries := self.entries[counter]:
                retired += [(counter, entry) for entry in entries if entry.younger >= count]
                self.entries[counter] = tuple([entry for entry in entries if entry.younger < count]) if count else ()
        if retired:
            self._recount()
        if self.flat:
            self.flat = frozenset(counter for counter in self.flat if counts.get(counter) != 0)
        self.barriers.retire(counts, self.rules.events_on, sent=sent)
        return retired

    def _recount(self) -> None:
        busy = 0
        for entries in self.entries:
            for entry in entries:
                busy |= entry.registers
        self.busy = busy
        self.unreadable &= busy

    def join(self, other: Self, *, counts: bool, lanes: bool) -> bool:
        """Take in a predecessor's state (see `entries.joined`), and tell whether anything was learnt."""
        if learnt := not other.flat <= self.flat:
            self.flat |= other.flat
        for counter, depth in enumerate(other.depths) if other.depths != self.depths else ():
            if depth > self.depths[counter]:
                learnt |= not self.depths[counter]
                self.depths[counter] = depth
        if other.busy and (counts or lanes):
            for counter, theirs in enumerate(other.entries):
                if theirs and counts and lanes and not self.entries[counter]:
                    self.entries[counter], learnt = theirs, True
                elif theirs and theirs is not self.entries[counter]:
                    self.entries[counter], news = joined(self.entries[counter], theirs, counts=counts, lanes=lanes)
                    learnt |= news
            if counts:
                learnt |= bool(other.unreadable & ~self.unreadable)
                self.busy |= other.busy
                self.unreadable |= other.unreadable
        return (lanes and self.barriers.join(other.barriers)) or learnt

    def ingredients(self) -> list[object]:
        barriers = (each for table in self.barriers.tables() for each in (None, *table, *table.values()))
        return [*self.entries, *self.depths, self.flat, *barriers]

    def facts(self) -> Iterator[Fact]:
        generation = self.rules.generation
        rows = [(entry.registers & -entry.registers, c, entry) for c in COUNTERS for entry in self.entries[c]]
        for _, counter, entry in sorted(rows, key=lambda row: row[:2]):
            wait = describe_counts({counter: entry.younger}, generation)
            name = describe_registers(entry.registers)
            role = FactRole.IN_FLIGHT if entry.events & ~events.READS_LATE else FactRole.LATE_READ
            yield Fact(
                "registers", name, wait, entry.causes, entry.registers, counter, entry.younger, _kind(entry), role
            )
        for storage, kind, outstanding in self.barriers.rows():
            for counter, count in sorted(outstanding.counts.items()):
                wait = describe_counts({counter: count}, generation)
                yield Fact(
                    "barriers",
                    f"{storage}: {kind}",
                    wait,
                    outstanding.causes,
                    0,
                    counter,
                    count,
                    kind,
                    FactRole.ORDERING,
                )
        for counter in COUNTERS:
            if depth := self.depths[counter]:
                kind = "FLAT pending: any order" if counter in self.flat else ""
                yield Fact(
                    "counters",
                    counter_name(counter, generation),
                    f"{depth} in flight",
                    (),
                    0,
                    counter,
                    depth,
                    kind,
                    FactRole.DEPTH,
                )


FLAT_COUNTERS = frozenset({VM, LGKM})


def _kind(entry: PendingRegisters) -> str:
    if not entry.events & ~events.READS_LATE:
        return "write-after-read"
    return events.noun(entry.events) + (" (other lanes)" if not entry.lane_events else "")
