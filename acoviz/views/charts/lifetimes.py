"""Follows each fact of a pass along its result, from the instruction that made it to the step that ended it.

A block is shown as its last visit left it, so a loop is seen settled. Columns are indices into the instructions of the
pass's result.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from acoviz.dataflow import Edit, Fact, FactRole, PassTrace, Visit
from acoviz.isa.registers import RegisterMask, register_ranges, span
from acoviz.views.core.fact_changes import Slot, split
from acoviz.views.core.window import block_at, block_starts


class Moment(NamedTuple):
    """A recorded state."""

    block: int
    column: int
    """The last instruction that it includes. For a block's entry, the one before the block."""
    facts: Sequence[Fact]
    edits: Sequence[Edit]
    is_entry: bool


@dataclass
class Lifetime:
    slot: Slot
    fact: Fact
    """Without its registers."""
    registers: RegisterMask
    start: int
    inherited: bool
    """Whether it was there on entry to a block or to the window, just after `start`."""
    numbers: list[tuple[int, int | str | None]] = field(default_factory=list)
    """Each column at which its number changed; for a plain value, that value's words."""
    end: int = 0
    ended_by: Moment | None = None
    """None if it lasts beyond `end`, the last column of a block or of the window."""
    renewed: bool = False
    """Whether another cause took its place."""

    @property
    def last_count(self) -> int:
        return number if isinstance(number := self.numbers[-1][1], int) else 0


def moments(record: PassTrace, start: int, stop: int) -> Iterator[Moment]:
    """The states within a window of columns. What a step inserts has no state of its own."""
    program = record.result
    starts = block_starts(program)
    for block in range(block_at(starts, start), block_at(starts, stop - 1) + 1):
        if not record.history[block] or starts[block] == starts[block + 1]:
            continue
        visit, column = record.history[block][-1], starts[block] - 1
        columns = []
        for instruction in visit.code[::-1] if record.analysis.backward else visit.code:
            # A removed instruction shares the column of the one before it.
            place = program.places.get(instruction.id)
            column = max(column, starts[block] + place[1]) if place else column
            columns.append(column)
        first = sum(each < start for each in columns) if start > starts[block] else 0
        if record.analysis.backward:
            shown = [column for column in columns[first:] if column < stop]
            yield from _walked_backwards(record, visit, first, [max(start, starts[block]) - 1, *shown])
            continue
        entry = record.state_before(visit, first)
        yield Moment(block, max(start, starts[block]) - 1, list(entry.facts()), (), True)
        for position, state in record.replay(visit, first) if first < len(columns) else ():
            if columns[position] >= stop:
                return
            yield Moment(block, columns[position], list(state.facts()), visit.edits.get(position, ()), False)


def _walked_backwards(record: PassTrace, visit: Visit, first: int, columns: Sequence[int]) -> Iterator[Moment]:
    """In the program's order all the same: the state above the instruction at `first`, then the one below each."""
    top = len(visit.code) - first
    bottom = top - len(columns) + 1
    states = [list(record.state_before(visit, bottom).facts())]
    states += [list(state.facts()) for _, state in record.replay(visit, bottom, top)] if bottom < top else []
    for down, (column, facts) in enumerate(zip(columns, reversed(states), strict=True)):
        yield Moment(visit.block, column, facts, visit.edits.get(top - down, ()) if down else (), is_entry=not down)


def _story(fact: Fact) -> Hashable:
    return tuple(cause.id for cause in fact.causes), fact.kind


def _shown_value(fact: Fact) -> int | str | None:
    if fact.role is FactRole.VALUE:
        return fact.value or None
    return fact.number if str(fact.number) in fact.value else None  # a flag's 1 says nothing


def lifetimes(states: Sequence[Moment], record: PassTrace, stop: int, wanted: Callable[[Fact], bool]) -> list[Lifetime]:
    """Neighbouring registers that share a whole lifetime are put together."""
    starts = block_starts(record.result)
    alive: dict[Slot, Lifetime] = {}
    every: list[Lifetime] = []
    for moment, now in zip(states, split(*(filter(wanted, moment.facts) for moment in states)), strict=True):
        for slot, life in list(alive.items()):
            if slot not in now or _story(now[slot]) != _story(life.fact):
                del alive[slot]
                if not moment.is_entry:
                    life.end, life.ended_by, life.renewed = moment.column, moment, slot in now
        for slot, fact in now.items():
            if slot not in alive:
                registers = 0 if slot.register is None else span(slot.register)
                alive[slot] = Lifetime(slot, fact, registers, moment.column, moment.is_entry)
                every.append(alive[slot])
            life = alive[slot]
            life.end = min(starts[moment.block + 1], stop) - 1
            number = _shown_value(fact)
            if not life.numbers or life.numbers[-1][1] != number:
                life.numbers.append((moment.column, number))
    shared: dict[Hashable, Lifetime] = {}
    for life in every:
        key = (
            life.slot[:3],
            _story(life.fact),
            life.start,
            life.end,
            tuple(life.numbers),
            id(life.ended_by),
            life.renewed,
        )
        shared.setdefault(key, life).registers |= life.registers
    return [
        replace(life, registers=span(*run))
        for life in shared.values()
        for run in register_ranges(life.registers) or [(0, 0)]
    ]
