"""Waits that order memory, kept by storage class.

A barrier does not wait where it stands. A release notes the accesses in flight, and waits for them before the
next atomic or signal. An acquire notes the atomics in flight, and waits for them before the next access.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from acoviz.ir import Instruction
from acoviz.isa.counters import Counter, Counts
from acoviz.passes.insert_waitcnt.entries import all_causes
from acoviz.passes.insert_waitcnt.events import LDS, VMEM, VMEM_BVH, VMEM_SAMPLE, VMEM_STORE

STORAGE_CLASSES = ("buffer", "gds", "image", "shared", "vmem_output", "task_payload", "scratch", "vgpr_spill")
SCRATCH_CLASSES = ("scratch", "vgpr_spill")
_READ_SOURCES_LATE = LDS | VMEM | VMEM_STORE | VMEM_SAMPLE | VMEM_BVH


class Scope(IntEnum):
    INVOCATION = 0
    SUBGROUP = 1
    WORKGROUP = 2
    QUEUEFAMILY = 3
    DEVICE = 4


class Sync(NamedTuple):
    """What ACO's print says of an instruction's place in the memory model."""

    storage: tuple[str, ...] = ()
    semantics: frozenset[str] = frozenset()
    scope: Scope = Scope.INVOCATION
    exec_scope: Scope = Scope.INVOCATION


_NO_SYNC = Sync()
_OVERLAP_SYNC = {
    name: Sync(("buffer", "image"), frozenset({semantic}), Scope.QUEUEFAMILY)
    for name, semantic in (
        ("s_wait_event", "acquire"),
        ("p_pops_gfx9_overlapped_wave_wait_done", "acquire"),
        ("p_pops_gfx9_ordered_section_done", "release"),
    )
}


@cache
def _read_sync(storage: str, semantics: str, scope: str, exec_scope: str) -> Sync:
    scopes = (Scope.__members__.get(name.upper(), Scope.INVOCATION) for name in (scope, exec_scope))
    return Sync(tuple(filter(None, storage.split(","))), frozenset(semantics.split(",")), *scopes)


def sync_of(instruction: Instruction) -> Sync:
    get = instruction.modifiers.get
    if not instruction.modifiers:
        return _OVERLAP_SYNC.get(instruction.opcode.name, _NO_SYNC)
    return _read_sync(get("storage", ""), get("semantics", ""), get("scope", ""), get("exec_scope", ""))


class Outstanding(NamedTuple):
    """The operations on one storage class that may be in flight."""

    counts: Counts
    events: int
    unsent: bool
    """They may not even have left the wave: `vm_vsrc(0)` has not been seen since."""
    causes: tuple[Instruction, ...]
    scope: Scope = Scope.INVOCATION
    barrier: Instruction | None = None

    def demands_more_than(self, earlier: Outstanding) -> bool:
        """For the result of a join. New causes alone change no wait."""
        ours = self.counts, self.events, self.unsent, self.scope
        return ours != (earlier.counts, earlier.events, earlier.unsent, earlier.scope)

    def joined(self, other: Outstanding | None) -> Outstanding:
        if other is None or other is self:
            return self
        counts = {**self.counts, **{c: min(n, self.counts.get(c, n)) for c, n in other.counts.items()}}
        return Outstanding(
            counts,
            self.events | other.events,
            self.unsent or other.unsent,
            all_causes(self.causes, other.causes),
            max(self.scope, other.scope),
            self.barrier or other.barrier,
        )


class Barriers:
    """Four tables by storage class."""

    __slots__ = ("accesses", "acquired", "atomics", "released")

    def __init__(self, *tables: dict[str, Outstanding]):
        self.accesses, self.atomics, self.released, self.acquired = tables or ({}, {}, {}, {})

    def tables(self) -> tuple[dict[str, Outstanding], ...]:
        return self.accesses, self.atomics, self.released, self.acquired

    def copy(self) -> Barriers:
        return Barriers(self.accesses.copy(), self.atomics.copy(), self.released.copy(), self.acquired.copy())

    def rows(self) -> Iterator[tuple[str, str, Outstanding]]:
        kinds = "access in flight", "atomic in flight", "owed to a release", "owed to an acquire"
        for kind, table in zip(kinds, self.tables(), strict=True):
            for storage in sorted(table):
                yield storage, kind, table[storage]

    def join(self, other: Barriers) -> bool:
        learnt, pairs = False, [(self.accesses, other.accesses)]
        if other.atomics or other.released or other.acquired:
            pairs = list(zip(self.tables(), other.tables(), strict=True))
        for ours, theirs in pairs:
            for storage, outstanding in theirs.items():
                if (old := ours.get(storage)) is not outstanding:
                    new = ours[storage] = old.joined(outstanding) if old else outstanding
                    learnt |= old is None or new.demands_more_than(old)
        return learnt

    def age(self, event: int, counter: Counter, rivals: int, limit: int) -> None:
        """As for registers. A class's events may be spread over counters, and only `rivals` bear on this one."""
        for table in self.tables():
            for storage, old in table.items():
                if old.events & rivals == event and old.counts[counter] < limit:
                    table[storage] = Outstanding({**old.counts, counter: old.counts[counter] + 1}, *old[1:])

    @staticmethod
    def record(
        table: dict[str, Outstanding],
        storage: str,
        event: int,
        counter: Counter,
        causes: tuple[Instruction, ...],
        unordered: int,
    ) -> None:
        new, old = Outstanding({counter: 0}, event, bool(event & (LDS | VMEM | VMEM_STORE)), causes), table.get(storage)
        finishes_last = old is None or (old.events == event and not event & unordered)
        table[storage] = new if finishes_last else new.joined(old)

    def fence(self, barrier: Instruction, sync: Sync, waits_for: Callable[[Sync, int], bool], *, acquire: bool) -> None:
        """Note what a release or acquire will have to wait for."""
        source, owed = (self.atomics, self.acquired) if acquire else (self.accesses, self.released)
        total = None
        for storage in sync.storage:
            if storage in source and waits_for(sync, source[storage].events):
                total = source[storage].joined(total)
        for storage in sync.storage if total else ():
            assert total
            unsent = storage in source and source[storage].unsent
            owed[storage] = total._replace(unsent=unsent, scope=sync.scope, barrier=barrier).joined(owed.get(storage))

    def retire(self, counts: Counts, events_on: Mapping[Counter, int], *, sent: bool) -> None:
        for table in self.tables():
            for storage, old in list(table.items()) if table else ():
                left = {c: n for c, n in old.counts.items() if counts.get(c, n + 1) > n}
                if not left:
                    del table[storage]
                elif sent or len(left) < len(old.counts):
                    events = old.events & sum(events_on[counter] for counter in left)
                    unsent = old.unsent and not sent and bool(events & _READ_SOURCES_LATE)
                    table[storage] = Outstanding(left, events, unsent, old.causes, old.scope, old.barrier)
