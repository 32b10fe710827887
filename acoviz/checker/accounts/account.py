"""The account of a wait, as data. `sentences` puts it into words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple, cast

from acoviz.checker.accounts.fates import Fate, Outcome, Probe, StatesAtWaits
from acoviz.checker.model.conflicts import Fault
from acoviz.checker.model.judge import Judge
from acoviz.checker.model.surroundings import Surroundings
from acoviz.dataflow import Evidence, PassTrace, solve
from acoviz.dataflow.forks import Fork, deciding_fork
from acoviz.ir import Instruction
from acoviz.isa.counters import Counter, Counts, counter_limits
from acoviz.isa.registers import EXEC_MASK
from acoviz.queues.ages import Flight
from acoviz.queues.finishing import Finishing
from acoviz.queues.in_flight import InFlight
from acoviz.queues.operations import Role

_HANDED_OVER = Role.LDS_WRITE, Role.LOAD_INTO_LDS, Role.FLAT_STORE, Role.STORE
_MOST_EVENTS = 1000
"""Of the search for an earlier wait that does the same job."""


class Partner(NamedTuple):
    """Another wait that does the job of a counter that could be left out."""

    wait: Instruction
    fates: Sequence[Fate]
    """If it is mutual, what would go wrong without both. Otherwise what that earlier one has finished."""
    is_mutual: bool
    """Whether either of the two could go."""


@dataclass(frozen=True)
class Share:
    """What one counter of a wait does."""

    counter: Counter
    count: int
    fates: Sequence[Fate]
    """Of what it finishes: the gravest first, and then the nearest."""
    safe: int | None
    """The weakest count that is safe in this place. None if the counter could be left out."""
    decider: Fate | None = None
    """The youngest operation that needs the wait, whose age is the safe count."""
    younger: Sequence[Flight] = ()
    """What was issued on this counter after the decider, and may be in flight."""
    fork: Fork | None = None
    """The branch that made the decider as young as it is."""
    partner: Partner | None = None
    comes_late: bool = False
    """Whether a wait on this counter is missing before it."""


@dataclass(frozen=True)
class Account(Evidence):
    wait: Instruction
    shares: Sequence[Share]
    """The one that matters most comes first."""

    @property
    def safe(self) -> Counts:
        """The weakest counts that are safe in this place."""
        return {share.counter: share.safe for share in self.shares if share.safe is not None}


class Accounts:
    """Of one program's waits. Nothing is worked out before it is asked for."""

    def __init__(self, around: Surroundings, judge: Judge, faults: Mapping[int, Fault]):
        """`faults` are the errors that the checker found, by their instruction's id."""
        self._around, self._judge, self._faults = around, judge, faults
        self._program = around.program
        self._fates: dict[int, list[Fate]] = {}
        self._accounts: dict[int, Account | None] = {}

    @cached_property
    def _record(self) -> PassTrace:
        program, traffic = self._program, self._around.traffic
        changes_lanes = any(each.writes & EXEC_MASK for each in program.instructions)
        events = (event for block in range(len(program.blocks)) for event in traffic[block]) if changes_lanes else ()
        by_lane = {operation for event in events for operation in event.operations}
        return solve(StatesAtWaits(program, by_lane, self._judge, self._faults), checkpoints=False)

    @cached_property
    def _states(self) -> dict[int, InFlight]:
        notes = (edits[0] for visits in self._record.history if visits for edits in visits[-1].edits.values())
        return {note.instruction.id: cast(InFlight, note.reasons[0].evidence) for note in notes}

    @cached_property
    def finishing(self) -> Finishing:
        return Finishing(self._program, self._around.traffic)

    @cached_property
    def _counters_of_writes(self) -> list[Counter]:
        issued = (operation for operations in self.finishing.operations.values() for operation in operations)
        return sorted({operation.queue.counter for operation in issued if operation.role in _HANDED_OVER})

    def _probe(self, wait: Instruction, *, past_waits: bool = False) -> list[Fate]:
        run = cast(StatesAtWaits, self._record.analysis)
        return Probe(run, wait, self._states[wait.id], past_waits=past_waits).fates()

    def _fates_of(self, wait: Instruction, counter: Counter) -> list[Fate]:
        if wait.id not in self._fates:
            fates = [*self._probe(wait), *self._in_lds(wait)] if wait.id in self._states else []
            self._fates[wait.id] = sorted(fates, key=lambda fate: fate[:2])
        return [fate for fate in self._fates[wait.id] if fate.counter is counter]

    def _in_lds(self, wait: Instruction) -> Iterator[Fate]:
        """The model has no addresses, so the runs of the workgroup tell what a direct load is needed for."""
        needs = self._around.races.needs.get(wait.id, ()) if self._around.loads_into_lds else ()
        for flight, consumer, conflict, distance in needs:
            yield Fate(Outcome.FAULT, distance, flight.operation.queue.counter, flight, consumer, conflict)

    def of(self, wait: Instruction) -> Account | None:
        """None if it waits on no counter."""
        if wait.id not in self._accounts:
            self._accounts[wait.id] = self._account(wait) if wait.id in self._states else None
        return self._accounts[wait.id]

    def guards(self, barrier: Instruction) -> Iterator[tuple[Instruction, list[Flight]]]:
        """The last waits before a barrier, each with the writes that would be in flight there without it."""
        for counter in self._counters_of_writes:
            for wait in self._waits_before(barrier, counter):
                passing = (fate.flight for fate in self._fates_of(wait, counter) if fate.barrier is barrier)
                if writes := [flight for flight in passing if flight.operation.role in _HANDED_OVER]:
                    yield wait, writes

    def _account(self, wait: Instruction) -> Account | None:
        run = cast(StatesAtWaits, self._record.analysis)
        if not (finished := run.model.before(self._states[wait.id].copy(), wait)):
            return None
        shares = []
        for counter, count in sorted(finished.counts.items()):
            fates = self._fates_of(wait, counter)
            if not fates or counter in finished.ordering_left:
                fates = sorted([*fates, *self._overtaken(wait, counter, count, fates)], key=lambda fate: fate[:2])
            if needy := [fate for fate in fates if fate.needs_the_wait]:
                shares.append(self._needed(wait, counter, count, fates, needy))
            else:
                partner, is_late = self._partner(wait, counter, fates), counter in finished.already_repaired
                shares.append(Share(counter, count, fates, None, partner=partner, comes_late=is_late))
        return Account(wait, sorted(shares, key=_importance))

    def _overtaken(self, wait: Instruction, counter: Counter, count: int, known: Sequence[Fate]) -> Iterator[Fate]:
        """Of equal operations the checker keeps the youngest. The wait may finish older ones, such as stores."""
        named = {each.id for fate in known for each in fate.flight.producers}
        left = {key[0] for key, _, age in self._states[wait.id].unfinished() if age < count}
        for producer, operation in self.finishing.issues(wait):
            if operation.queue.counter is counter and producer.id not in named:
                outcome = Outcome.ORDERED if operation.ordering and operation in left else Outcome.UNUSED
                yield Fate(outcome, 0, counter, Flight(operation, (producer,), count))

    def _needed(self, wait: Instruction, counter: Counter, count: int, fates: list[Fate], needy: list[Fate]) -> Share:
        decider = min(needy, key=lambda fate: fate.flight.count)
        flight, limit = decider.flight, counter_limits(self._program.generation, expert=True)[counter]
        safe = max(count, min(flight.count, limit - 1))
        operations = {fate.flight.operation for fate in needy if fate.flight.operation.queue is flight.operation.queue}

        def age_in(state: InFlight) -> int | None:
            return min((age for key, _, age in state.unfinished() if key[0] in operations), default=None)

        has_ages = flight.operation.queue.in_order and flight.producers and safe < limit - 1
        fork = deciding_fork(self._record, wait, flight.producers, age_in) if has_ages else None
        younger = [each for each in self._states[wait.id].flights() if self._is_younger(each, flight, counter)]
        return Share(counter, count, fates, safe, decider, younger, fork)

    def _is_younger(self, flight: Flight, than: Flight, counter: Counter) -> bool:
        """Queues share no clock, so between two of them only the order within a block tells."""
        queue = flight.operation.queue
        if queue is than.operation.queue and queue.in_order:
            return flight.count < than.count
        if queue.counter is not counter or not (flight.producers and than.producers):
            return False
        place, other = (self._program.places[each.producers[0].id] for each in (flight, than))
        return place[0] == other[0] and place > other

    def _partner(self, wait: Instruction, counter: Counter, fates: list[Fate]) -> Partner | None:
        later = [(wait, fate.at) for fate in fates if fate.at]
        earlier = [(other, wait) for other in self._waits_before(wait, counter)]
        partner = None
        for first, second in *later[:1], *earlier:
            ours, theirs = self._fates_of(first, counter), self._fates_of(second, counter)
            if not (covered := [fate for fate in ours if fate.at is second and fate.outcome is Outcome.COVERED]):
                continue
            if not any(fate.needs_the_wait for fate in (*ours, *theirs)):
                uses = [fate for fate in self._probe(first, past_waits=True) if fate.counter is counter]
                if uses and uses[0].outcome <= Outcome.BARRIER:
                    return Partner(second if first is wait else first, uses, is_mutual=True)
            if not theirs and second is wait:
                partner = Partner(first, covered, is_mutual=False)
        return partner

    def _waits_before(self, start: Instruction, counter: Counter) -> Iterator[Instruction]:
        """The last on each path."""
        earlier = self._around.traffic.around(start, backward=True, until=lambda event: counter in event.counts)
        nearest = islice(earlier, _MOST_EVENTS)
        return (event.instruction for event in nearest if counter in event.counts and event.instruction is not start)


def _importance(share: Share) -> tuple[int, int]:
    if share.partner:
        return Outcome.COVERED, 0
    return share.fates[0][:2] if share.fates else (Outcome.UNUSED, 2 - share.comes_late)
