"""Wait entries: what is known of the registers in flight on one counter."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from acoviz.ir import Instruction
from acoviz.isa.registers import RegisterMask
from acoviz.passes.insert_waitcnt.events import Issue

_MOST_CAUSES = 8
_new: Any = tuple.__new__  # several times faster than `_replace`, and every memory instruction ages entries


class PendingRegisters(NamedTuple):
    """Registers of which the same is known. Two entries of one counter share no register."""

    younger: int
    """They are ready once the counter is at most this."""
    registers: RegisterMask
    events: int
    lane_events: int
    """Those of `events` that this path's lanes took part in."""
    paths: int
    low_halves: RegisterMask
    high_halves: RegisterMask
    causes: tuple[Instruction, ...]
    """Empty for what was in flight when the program started."""


_CAUSES = PendingRegisters._fields.index("causes")
Entries: TypeAlias = tuple[PendingRegisters, ...]


def all_causes(first: Iterable[Instruction], second: Iterable[Instruction]) -> tuple[Instruction, ...]:
    return tuple({cause.id: cause for causes in (first, second) for cause in causes}.values())[:_MOST_CAUSES]


def aged(entries: Entries, event: int, limit: int) -> Entries:
    """One more in-order event was issued. Only an entry of just that kind can rely on finishing before it."""
    return tuple(
        [
            _new(PendingRegisters, (e.younger + 1, *e[1:])) if e.events == event and e.younger < limit else e
            for e in entries
        ]
    )


def _combined(
    ours: PendingRegisters, theirs: PendingRegisters, registers: RegisterMask, lane_events: int
) -> PendingRegisters:
    return PendingRegisters(
        min(ours.younger, theirs.younger),
        registers,
        ours.events | theirs.events,
        ours.lane_events | lane_events,
        ours.paths | theirs.paths,
        (ours.low_halves | theirs.low_halves) & registers,
        (ours.high_halves | theirs.high_halves) & registers,
        all_causes(ours.causes, theirs.causes),
    )


def _part(entry: PendingRegisters, registers: RegisterMask) -> PendingRegisters:
    if registers == entry.registers:
        return entry
    return entry._replace(
        registers=registers, low_halves=entry.low_halves & registers, high_halves=entry.high_halves & registers
    )


def _halves(entry: PendingRegisters) -> tuple[RegisterMask, RegisterMask]:
    return entry.low_halves, entry.high_halves


def new_entry(issue: Issue, causes: tuple[Instruction, ...]) -> PendingRegisters:
    event, registers, paths, low, high = issue
    fields = 0, registers, event, event, paths, low & registers, high & registers, causes
    entry: PendingRegisters = _new(PendingRegisters, fields)
    return entry


def overlaid(entries: Entries, new: PendingRegisters) -> Entries:
    """Add an entry for registers of which some may be in flight already."""
    result, fresh = [], new.registers
    for old in entries:
        shared = old.registers & new.registers
        if rest := old.registers & ~shared:
            result.append(_part(old, rest))
        if shared:
            both = _combined(new, old, shared, old.lane_events)
            # A newer operation of the same kind, on the same lanes and halves, finishes last: it alone matters.
            hidden = old.lane_events == old.events == new.events and _halves(both) == _halves(_part(new, shared))
            result.append(both._replace(causes=new.causes) if hidden else both)
            fresh &= ~shared
    return (*result, _part(new, fresh)) if fresh else tuple(result)


def joined(ours: Entries, theirs: Entries, *, counts: bool, lanes: bool) -> tuple[Entries, bool]:
    """Take a predecessor's `counts` (with its entries), what its `lanes` took part in, or both.

    Also tells whether anything was learnt. New causes alone are no news: they change no wait.
    """
    result = {entry.registers: entry for entry in ours}
    held, learnt = sum(result), False
    for other in theirs:
        overlapping = other.registers & held
        same = result.get(other.registers)
        for old in [same] if same else [e for e in result.values() if e.registers & overlapping] if overlapping else ():
            shared = old.registers & other.registers
            if old is other:
                continue
            before, lane_events = _part(old, shared), other.lane_events if lanes else 0
            if counts:
                after = _combined(old, other, shared, lane_events)
            else:
                after = before._replace(lane_events=old.lane_events | lane_events)
            learnt |= after[:_CAUSES] != before[:_CAUSES]
            if shared != old.registers:
                del result[old.registers]
                result[old.registers & ~shared] = _part(old, old.registers & ~shared)
            result[shared] = after
        if counts and (fresh := other.registers & ~held):
            entry = _part(other, fresh)
            result[fresh] = entry if lanes else entry._replace(lane_events=0)
            learnt = True
    return tuple(result.values()), learnt
