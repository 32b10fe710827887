"""Compares states through their facts: before and after a step, and across a join.

Two states may group registers differently (v[0:3] in one, v0 and v[2:3] in the other), so facts are first split into
slots of one register each, compared there, and then put together again.
"""

from __future__ import annotations

from collections import Counter as Tally
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from acoviz.dataflow import Fact, FactRole, Step
from acoviz.isa.counters import Counter
from acoviz.isa.registers import VGPR0, RegisterMask, describe_registers, registers_in, span

Status: TypeAlias = Literal["added", "changed", "same", "removed"]
K = TypeVar("K", bound=Hashable)


class Slot(NamedTuple):
    """A place in a state that holds one value."""

    group: str
    field: str
    """The fact's subject, unless that only names its registers."""
    counter: Counter | None
    register: int | None
    origin: Hashable = ()
    """What tells it from others, where no register does: the ids of its causes, and perhaps its value."""


def split(*states: Iterable[Fact]) -> list[dict[Slot, Fact]]:
    """By state, each slot's fact without the words that depend on which registers share it. `restrict` puts them back.

    A pass may know several things of one register, such as each definition that reaches it. If any of the states does,
    each of those has a slot of its own in all of them.
    """
    placed = [list(_placed(facts)) for facts in states]
    crowded = set()
    for pairs in placed:
        values = Tally(slot for slot, fact in pairs if fact.role is FactRole.VALUE and fact.counter is None)
        crowded |= {slot for slot, count in values.items() if count > 1}
    results: list[dict[Slot, Fact]] = [{} for _ in placed]
    for slots, pairs in zip(results, placed, strict=True):
        for shared, bare in pairs:
            slot = shared._replace(origin=(bare.key[3], bare.value)) if crowded and shared in crowded else shared
            slots[slot] = _merged(slots[slot], bare) if slot in slots else bare
    return results


def _placed(facts: Iterable[Fact]) -> Iterator[tuple[Slot, Fact]]:
    for fact in facts:
        names = describe_registers(fact.registers) if fact.registers else None
        if names is None:
            origin = fact.key[3] if fact.role is FactRole.IN_FLIGHT else ()
            yield Slot(fact.group, fact.subject, fact.counter, None, origin), fact
            continue
        subject, value = ("" if each == names else each for each in (fact.subject, fact.value))
        bare = fact._replace(subject=subject, value=value, registers=0)
        for register in registers_in(fact.registers):
            yield Slot(fact.group, subject, fact.counter, register), bare


def _merged(first: Fact, second: Fact) -> Fact:
    """A register that two operations hold is free only at the smaller count."""
    stricter = second if first.counter is not None and (second.number or 0) < (first.number or 0) else first
    return stricter._replace(causes=tuple({cause.id: cause for cause in first.causes + second.causes}.values()))


def restrict(bare: Fact, registers: RegisterMask) -> Fact:
    names = describe_registers(registers)
    return bare._replace(subject=bare.subject or names, value=bare.value or names, registers=registers)


def identity(bare: Fact | None) -> Hashable:
    """Equal for facts that say the same. Instructions are equal by meaning, so causes count by id."""
    return bare and (bare.key, bare.value, bare.number, bare.kind)


def gather(keys: Mapping[Slot, K]) -> list[tuple[Slot, RegisterMask]]:
    """Slots that differ only in their register and have equal keys, as the first of them and all their registers."""
    found: dict[tuple[Hashable, K], tuple[Slot, RegisterMask]] = {}
    for slot, key in keys.items():
        shared = (slot.group, slot.field, slot.counter, slot.origin), key
        first, mask = found.get(shared, (slot, 0))
        found[shared] = first, mask | (0 if slot.register is None else span(slot.register))
    return list(found.values())


def _in_order(*states: Mapping[Slot, Fact]) -> list[Slot]:
    """Groups and fields as the states list them, and registers by number."""
    slots = list(dict.fromkeys(slot for state in states for slot in state))
    groups = {group: rank for rank, group in enumerate(dict.fromkeys(slot.group for slot in slots))}
    fields = {field: rank for rank, field in enumerate(dict.fromkeys(slot[:2] for slot in slots))}
    return sorted(slots, key=lambda slot: (groups[slot.group], fields[slot[:2]], slot.register or 0))


def _status(old: Fact | None, new: Fact | None) -> Status:
    if old is None or new is None:
        return "same" if old is new else "added" if old is None else "removed"
    return "same" if identity(old) == identity(new) else "changed"


class FactChange(NamedTuple):
    fact: Fact
    """As it is now; if it was removed, as it was."""
    status: Status
    old: Fact | None = None


def compare_facts(before: Iterable[Fact], after: Iterable[Fact]) -> list[FactChange]:
    old, new = split(before, after)
    keys = {slot: (identity(old.get(slot)), identity(new.get(slot))) for slot in _in_order(new, old)}
    return [
        FactChange(
            restrict(new.get(slot) or old[slot], mask),
            _status(old.get(slot), new.get(slot)),
            restrict(old[slot], mask) if slot in old else None,
        )
        for slot, mask in gather(keys)
    ]


class JoinRow(NamedTuple):
    fact: Fact
    """The merged fact; if the join dropped it, a predecessor's."""
    kept: bool
    by_pred: dict[int, Fact | None]
    """For each predecessor that had been visited."""
    forced_by: tuple[int, ...]
    """The predecessors whose value was taken. Empty if they all agree, or if none has it."""
    status: Status | None
    """Against the block's previous round. None in its first."""
    previous: Fact | None


def join_rows(step: Step) -> list[JoinRow]:
    incoming, last_round = step.incoming, step.trace.visit_before(step.block, step.visit)
    previous = last_round.entry.facts() if last_round else ()
    states = split(step.state.facts(), previous, *(state.facts() for state in incoming.values()))
    keys = {slot: tuple([identity(state.get(slot)) for state in states]) for slot in _in_order(*states)}
    rows = []
    for slot, mask in gather(keys):
        facts = [restrict(state[slot], mask) if slot in state else None for state in states]
        result, earlier, *theirs = facts
        if _is_no_bound(result, theirs):
            continue
        by_pred = dict(zip(incoming, theirs, strict=True))
        forced_by = _forced_by(step, slot, result, by_pred) if result else ()
        status = _status(earlier, result) if last_round else None
        rows.append(JoinRow(next(filter(None, facts)), result is not None, by_pred, forced_by, status, earlier))
    return rows


def _is_no_bound(merged: Fact | None, incoming: Iterable[Fact | None]) -> bool:
    """A depth may be worked out from the counts to wait for. A join lowers those, so it is then no merged value."""
    if merged is None or merged.role is not FactRole.DEPTH:
        return False
    return any(fact and (fact.number or 0) > (merged.number or 0) for fact in incoming)


def _forced_by(step: Step, slot: Slot, merged: Fact, by_pred: Mapping[int, Fact | None]) -> tuple[int, ...]:
    causes = {cause.id for cause in merged.causes}
    same = [pred for pred, fact in by_pred.items() if fact and fact.value == merged.value]
    if len(same) == len(by_pred):
        return ()
    # A predecessor may hold the value on an edge that does not carry it. Then its causes did not arrive.
    same = [pred for pred in same if (fact := by_pred[pred]) and causes >= {c.id for c in fact.causes}] or same
    if slot.counter is not None and slot.register is not None:
        block = step.trace.program.blocks[step.block]
        carrying = block.logical_preds if slot.register >= VGPR0 else block.linear_preds
        same = [pred for pred in same if pred in carrying] or same
    return tuple(same)
