"""A run of steps with their states, as the pass's own transfer function replays them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from operator import is_

from acoviz.dataflow import Edit, Fact, PassTrace, State, Step, Visit
from acoviz.views.core.fact_changes import compare_facts, join_rows, place_of
from acoviz.views.explorer.encoding import (
    CodeText,
    Data,
    Mentions,
    counter_key,
    fact_identity,
    field_title,
    is_bitset,
    ranges_of,
)
from acoviz.views.explorer.panes.joins import JoinRows, describe_join
from acoviz.views.explorer.panes.order_sketch import ROWS, window_sketch

_State = tuple[int, ...]
"""Facts, by their numbers in the chunk."""
_Change = tuple[str, int, int | None]
"""A status, a fact, and the fact that it replaces."""


class _Tables:
    """Most steps change little, so a chunk holds each fact and each state once."""

    def __init__(self, mentions: Mentions):
        self.mentions = mentions
        self.facts: list[Fact] = []
        self.states: dict[_State, int] = {}
        self.join_rows = JoinRows()
        self._numbers: dict[tuple[str, Hashable], int] = {}
        self._last: tuple[Sequence[object], _State] = (), ()
        self._kept: dict[int, _State] = {}
        self._changes: dict[tuple[_State, _State], list[_Change]] = {}

    def fact(self, fact: Fact) -> int:
        number = self._numbers.setdefault(fact_identity(fact), len(self.facts))
        if number == len(self.facts):
            self.facts.append(fact)
        return number

    def state(self, state: State) -> _State:
        new, (old, numbers) = state.ingredients(), self._last
        if new is None or len(new) != len(old) or not all(map(is_, new, old)):
            numbers = tuple(map(self.fact, state.facts()))
            self._last = new or (), numbers
        return numbers

    def kept(self, state: State) -> _State:
        """For one that the trace keeps, at either end of a visit. It no longer changes, and several joins show it."""
        if id(state) not in self._kept:
            self._kept[id(state)] = self.state(state)
        return self._kept[id(state)]

    def facts_of(self, state: State) -> list[Fact]:
        return [self.facts[number] for number in self.kept(state)]

    def number(self, state: _State) -> int:
        return self.states.setdefault(state, len(self.states))

    def changes(self, before: _State, after: _State) -> list[_Change]:
        """What takes the place of the facts that the states do not share."""
        if (before, after) not in self._changes:
            shared = set(before) & set(after)
            old, new = ([number for number in state if number not in shared] for state in (before, after))
            self._changes[before, after] = self._whole_changes(old, new) or self._changes_by_register(old, new)
        return self._changes[before, after]

    def _whole_changes(self, old: list[int], new: list[int]) -> list[_Change] | None:
        """For the usual step, in which no fact is split or merged. That is far quicker to compare."""
        facts = self.facts
        gone, come = ({place_of(facts[number]): number for number in state} for state in (old, new))
        if len(gone) < len(old) or len(come) < len(new):
            return None
        replaced = {number: gone.pop(place, None) for place, number in come.items()}
        for lost in (facts[number] for number in gone.values()):
            if any(lost.registers & facts[number].registers and lost.group == facts[number].group for number in new):
                return None
        changes: list[_Change] = [("added" if was is None else "changed", now, was) for now, was in replaced.items()]
        return changes + [("removed", number, number) for number in gone.values()]

    def _changes_by_register(self, old: list[int], new: list[int]) -> list[_Change]:
        changes = compare_facts(*([self.facts[number] for number in state] for state in (old, new)))
        return [(status, self.fact(fact), self.fact(was) if was else None) for fact, status, was in changes]

    def _entry(self, fact: Fact) -> Sequence[object]:
        about = fact.kind, fact.role.name.lower(), field_title(fact), is_bitset(fact), ranges_of(fact.registers)
        return fact.group, fact.subject, counter_key(fact.counter), self.mentions.ids_of(fact.causes), *about

    def data(self) -> Data:
        """Facts that differ only in their value share an entry."""
        numbers: dict[Hashable, int] = {}
        entries: list[Sequence[object]] = []
        facts = []
        for fact, (_, entry) in zip(self.facts, self._numbers, strict=True):
            if entry not in numbers:
                numbers[entry] = len(entries)
                entries.append(self._entry(fact))
            facts.append((numbers[entry], fact.value, fact.number))
        tables = {"entries": entries, "facts": facts, "states": list(self.states), "joinRows": self.join_rows.data}
        return tables | {"mentions": self.mentions.by_id}


def _replay(record: PassTrace, visit: Visit, start: int, stop: int, tables: _Tables) -> Iterator[_State]:
    """The state after the block's last instruction is the visit's exit, which need not be replayed."""
    last = min(stop, len(visit.code) - 1)
    if start < last:
        yield from (tables.state(state) for _, state in record.replay(visit, start, last))
    if start <= last < stop:
        yield tables.kept(visit.exit)


def _round_before(record: PassTrace, visit: Visit, start: int, stop: int, tables: _Tables) -> dict[int, _State]:
    """The states after the same instructions in the block's previous visit, by id."""
    earlier = record.visit_before(visit.block, visit)
    wanted = {instruction.id for instruction in visit.code[start:stop]}
    places = [place for place, each in enumerate(earlier.code) if each.id in wanted] if earlier else []
    if not earlier or not places:
        return {}
    ids = [instruction.id for instruction in earlier.code[places[0] : places[-1] + 1]]
    return dict(zip(ids, _replay(record, earlier, places[0], places[-1] + 1, tables), strict=True))


def _step(edits: Sequence[Edit], before: _State, after: _State, tables: _Tables) -> Data:
    data: Data = {"states": (tables.number(before), tables.number(after))}
    if before != after:
        data["changes"] = tables.changes(before, after)
    if edits:
        data["edits"] = [
            {
                "action": edit.action,
                "id": edit.instruction.id,
                "tokens": tables.mentions.code.tokens(edit.instruction),
                "reasons": [tables.mentions.reason(reason) for reason in edit.reasons],
            }
            for edit in edits
        ]
    return data


def _steps_of_visit(record: PassTrace, visit: Visit, wanted: range, tables: _Tables, index: int) -> Iterator[Data]:
    first = visit.first_step + record.analysis.joins
    start, stop = max(wanted.start - first, 0), min(wanted.stop - first, len(visit.code))
    before = tables.state(record.state_before(visit, start)) if start else tables.kept(visit.entry)
    if first > visit.first_step >= wanted.start:
        join = Step(record, visit.first_step, visit, None)
        # Half of all blocks are entered with just what their one predecessor left, so there is nothing to compare.
        has_one_source = len(record.sources(visit.block)) == visit.round == 1
        is_handed_on = has_one_source and any(tables.kept(each) == before for each in join.incoming.values())
        rows = [] if is_handed_on else join_rows(join, tables.facts_of)
        yield _step(join.edits, before, before, tables) | {"join": describe_join(join, rows, tables.join_rows)}
    last_round = _round_before(record, visit, start, stop, tables) if visit.round > 1 else {}
    for position, after in enumerate(_replay(record, visit, start, stop, tables), start):
        step = _step(visit.edits.get(position, ()), before, after, tables)
        if (earlier := last_round.get(visit.code[position].id)) is not None:
            step["sinceLastRound"] = tables.changes(earlier, after)
        if record.analysis.reorders:
            facts = [tables.facts[number] for number in before]
            place = record.program.places[visit.code[position].id][1]
            step["sketch"] = (
                window_sketch(facts, visit.code[position]) or f"moves/{index}/{visit.block}/{place // ROWS}"
            )
        before = after
        yield step


def step_chunk(record: PassTrace, wanted: range, code: CodeText, index: int) -> Data:
    """`index` is the pass's place in its trace."""
    tables = _Tables(Mentions(code))
    steps: list[Data] = []
    if wanted.start < record.step_count:
        first, last = (record.step(number).visit for number in (wanted.start, min(wanted.stop, record.step_count) - 1))
        for visit in record.visits[first.index : last.index + 1]:
            steps += _steps_of_visit(record, visit, wanted, tables, index)
    return {"first": wanted.start, "steps": steps, **tables.data()}
