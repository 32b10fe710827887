"""Compares states through their facts: before and after a step, and across a join.

Two states may group registers differently (v[0:3] in one, v0 and v[2:3] in the other), so such facts are split into
slots of one register each, compared there, and then put together again.
"""

from __future__ import annotations

from collections import Counter as Tally
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias, TypeVar, cast

from acoviz.dataflow import Fact, FactRole, State, Step
from acoviz.isa.counters import Counter
from acoviz.isa.registers import VGPR0, RegisterMask, describe_registers, registers_in, span

Status: TypeAlias = Literal["added", "changed", "same", "removed"]
Alike: TypeAlias = tuple[Fact | None, ...]
"""What each of some states says about one thing."""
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


def _in_slots(*states: Iterable[Fact]) -> Iterator[Alike]:
    slotted = split(*states)
    slots = dict.fromkeys(slot for state in slotted for slot in state)
    keys = {slot: tuple([identity(state.get(slot)) for state in slotted]) for slot in slots}
    for slot, mask in gather(keys):
        yield tuple([restrict(state[slot], mask) if slot in state else None for state in slotted])


def place_of(fact: Fact) -> Hashable:
    """The same for two facts of which one replaces the other. An operation without registers is known by its causes."""
    is_anonymous = not fact.registers and fact.role is FactRole.IN_FLIGHT
    return fact.key if is_anonymous else (fact.group, fact.subject, fact.counter, fact.registers)


def align(*states: Sequence[Fact]) -> list[Alike]:
    """Groups and fields come as the states list them, and registers by number."""
    places: dict[Hashable, list[Fact | None]] = {}
    taken: dict[tuple[str, Counter | None], RegisterMask] = {}
    tangled: set[tuple[str, Counter | None]] = set()
    """The groups and counters in which some facts overlap. Splitting is slow, so the others stay whole."""
    for column, facts in enumerate(states):
        for fact in facts:
            if (row := places.get(place := place_of(fact))) is None:
                row = places[place] = [None] * len(states)
                family = fact.group, fact.counter
                if (before := taken.get(family, 0)) & fact.registers:
                    tangled.add(family)
                taken[family] = before | fact.registers
            elif row[column]:
                tangled.add((fact.group, fact.counter))
            row[column] = fact
    rows = [(first, tuple(row)) for row in places.values() if (first := next(filter(None, row)))]
    order = [_heading(fact) for fact, _ in rows]
    if tangled:
        rows = [(fact, row) for fact, row in rows if (fact.group, fact.counter) not in tangled]
        rest = ([fact for fact in facts if (fact.group, fact.counter) in tangled] for facts in states)
        rows += [(next(filter(None, row)), row) for row in _in_slots(*rest)]
    groups = {group: rank for rank, group in enumerate(dict.fromkeys(group for group, _ in order))}
    ranks = {heading: (groups[heading[0]], rank) for rank, heading in enumerate(dict.fromkeys(order))}
    rows.sort(key=lambda each: (ranks[_heading(each[0])], each[0].registers & -each[0].registers))
    return [row for _, row in rows]


def _heading(fact: Fact) -> tuple[str, str]:
    """Its group, and its subject unless that only names its registers."""
    return fact.group, "" if fact.registers and fact.subject == describe_registers(fact.registers) else fact.subject


def _status(old: Fact | None, new: Fact | None) -> Status:
    if old is None or new is None or old is new:
        return "same" if old is new else "added" if old is None else "removed"
    return "same" if identity(old) == identity(new) else "changed"


class FactChange(NamedTuple):
    fact: Fact
    """As it is now; if it was removed, as it was."""
    status: Status
    old: Fact | None = None


def compare_facts(before: Iterable[Fact], after: Iterable[Fact]) -> list[FactChange]:
    return [FactChange(new or cast(Fact, old), _status(old, new), old) for new, old in align([*after], [*before])]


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


def _facts_of(state: State) -> Sequence[Fact]:
    return list(state.facts())


def join_rows(step: Step, facts_of: Callable[[State], Sequence[Fact]] = _facts_of) -> list[JoinRow]:
    incoming, last_round = step.incoming, step.trace.visit_before(step.block, step.visit)
    previous = facts_of(last_round.entry) if last_round else ()
    rows = []
    for facts in align(facts_of(step.visit.entry), previous, *map(facts_of, incoming.values())):
        result, earlier, *theirs = facts
        if _is_no_bound(result, theirs):
            continue
        by_pred = dict(zip(incoming, theirs, strict=True))
        forced_by = _forced_by(step, result, by_pred) if result else ()
        status = _status(earlier, result) if last_round else None
        rows.append(JoinRow(next(filter(None, facts)), result is not None, by_pred, forced_by, status, earlier))
    return rows


def _is_no_bound(merged: Fact | None, incoming: Iterable[Fact | None]) -> bool:
    """A depth may be worked out from the counts to wait for. A join lowers those, so it is then no merged value."""
    if merged is None or merged.role is not FactRole.DEPTH:
        return False
    return any(fact and (fact.number or 0) > (merged.number or 0) for fact in incoming)


def _forced_by(step: Step, merged: Fact, by_pred: Mapping[int, Fact | None]) -> tuple[int, ...]:
    same = [pred for pred, fact in by_pred.items() if fact and fact.value == merged.value]
    if len(same) == len(by_pred):
        return ()
    if len(same) < 2:
        return tuple(same)
    # A predecessor may hold the value on an edge that does not carry it. Then its causes did not arrive.
    causes = {cause.id for cause in merged.causes}
    same = [pred for pred in same if (fact := by_pred[pred]) and causes >= {c.id for c in fact.causes}] or same
    if merged.counter is not None and merged.registers:
        block = step.trace.program.blocks[step.block]
        carrying = block.logical_preds if merged.registers >> VGPR0 else block.linear_preds
        same = [pred for pred in same if pred in carrying] or same
    return tuple(same)
