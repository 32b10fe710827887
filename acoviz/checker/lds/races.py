"""Finds the races of loads that write LDS directly, and which barriers an unfinished LDS write matters at.

A wave may read what it loaded itself once its own wait has finished the load. For other waves to read it, that wait
must come before a barrier. Likewise a buffer may be refilled only when its reads have finished.

Where the addresses are not known, a pipelined loop cannot be told from a race. A read is then suspect only in three
plain cases: nothing has been put in LDS yet, its loop never waits for the loads, or the wait follows the barrier.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from acoviz.checker.lds.accesses import Access, Accesses, meeting, waves_without_collision
from acoviz.checker.lds.addresses import Kind, address_cases, kind_of, thread_count
from acoviz.checker.lds.open_accesses import NO_BARRIER, Age, Open, OpenAccesses
from acoviz.checker.model.clashes import FLAT_ADDRESS
from acoviz.checker.model.conflicts import (
    READ_AFTER_LOAD_INTO_LDS,
    REFILL_UNDER_READ,
    WRITE_AFTER_LOAD_INTO_LDS,
    Conflict,
)
from acoviz.ir import Entry, Instruction, Program
from acoviz.isa.counters import Counter, counter_limits
from acoviz.isa.opcodes import Format, matches
from acoviz.isa.queues import BARRIER_ARRIVALS, BARRIER_DEPARTURES
from acoviz.paths.cases import Case
from acoviz.queues.ages import Flight
from acoviz.queues.traffic import Event, Traffic

_RULES = {
    (Kind.FILL, Kind.READ): READ_AFTER_LOAD_INTO_LDS,
    (Kind.FILL, Kind.WRITE): WRITE_AFTER_LOAD_INTO_LDS,
    (Kind.READ, Kind.FILL): REFILL_UNDER_READ,
    (Kind.FILL, Kind.COPY_OUT): READ_AFTER_LOAD_INTO_LDS,
    (Kind.COPY_OUT, Kind.FILL): REFILL_UNDER_READ,
    (Kind.COPY_OUT, Kind.WRITE): REFILL_UNDER_READ,
}
_UNKNOWN_ADDRESSES = "the text does not show whether the addresses meet"
_UNKNOWN_LANES = "the addresses meet only in lanes that may be switched off"
_ASSUMED_IDS = "the addresses meet if v0 is the thread's id, as at the start of a kernel"
_IN_STEP = "the addresses meet if the waves of the workgroup pass the same barriers together"
_NEVER = "Its loop never waits for that load."
_LARGEST_WORKGROUP = 1024


class Unguarded(NamedTuple):
    """Accesses of two waves to the same words, with no barrier between them. No wait repairs that."""

    older: Access
    newer: Access


class _Step(NamedTuple):
    event: Event
    access: Access | None
    arrives: bool
    departs: bool


class Races:
    def __init__(self, program: Program, traffic: Traffic, *, has_fills: bool):
        self._program = program
        self._traffic = traffic
        self.conflicts: dict[int, dict[tuple[int, str], Conflict]] = {}
        """By the id of the instruction that a wait must go before."""
        self.unguarded: dict[int, Unguarded] = {}
        self.uncompared: dict[int, Instruction] = {}
        """The accesses that stand beside a load into LDS, and are not known to meet it or to miss it."""
        self.handovers: set[int] = set()
        """The barriers after which an access may meet an LDS write that was in flight at them."""
        self.finishing_waits: set[int] = set()
        self.announcing_barriers: set[int] = set()
        """The waits that finish loads into LDS, and the barriers that follow those."""
        self.overlapped_reads: set[int] = set()
        """The reads that run beside a load which was issued after the last wait."""
        self._has_fills = has_fills
        self._barriers: dict[int, Instruction] = {}
        self._accesses = Accesses(program)
        self._unwaited: dict[Counter, dict[int, bool]] = {}
        self._steps: dict[Case, list[_Step]] = {}
        cases = address_cases(program)
        self.is_complete = cases is not None
        self._waves = self._waves_in_use(cases or ())
        self._solve(cases or ())

    def _steps_of(self, case: Case) -> list[_Step]:
        if case not in self._steps:
            waves = case.entry.waves if case.entry else 0
            self._steps[case] = [self._step(event, case, waves) for event in self._traffic[case.block]]
        return self._steps[case]

    def _step(self, event: Event, case: Case, waves: int) -> _Step:
        instruction, access = event.instruction, None
        if "barrier" in instruction.opcode.traits:
            self._barriers[instruction.id] = instruction
            return _Step(
                event, None, matches(instruction.name, BARRIER_ARRIVALS), matches(instruction.name, BARRIER_DEPARTURES)
            )
        if event.operations and (kind := kind_of(instruction)):
            access = self._accesses.of(instruction, kind, event.operations[0], case.seen.get(instruction.id), waves)
        return _Step(event, access, False, False)

    def _waves_in_use(self, cases: Sequence[Case]) -> int:
        """A bit for each. A kernel declares only its largest workgroup, and the largest of all is the default."""
        batches: list[list[Access]] = []
        for case in cases if self._has_fills else ():
            batches.append([])
            for step in self._steps_of(case):
                batches += [[]] * step.arrives
                batches[-1] += [step.access] if step.access and step.access.kind is Kind.FILL else []
        if self._program.workgroup_size >= _LARGEST_WORKGROUP:
            batches = [[fill for batch in batches for fill in batch]]
        count = thread_count(self._program) // self._program.wave_size
        return (1 << min((waves_without_collision(batch, count) for batch in batches), default=count)) - 1

    def _solve(self, cases: Sequence[Case]) -> None:
        rank = {block: rank for rank, block in enumerate(self._program.flow.order)}
        limits = counter_limits(self._program.generation)
        entries = {case: OpenAccesses(limits) for case in cases if None in case.arriving}
        work = sorted((rank[case.block], case.number, case) for case in entries)
        waiting = set(entries)
        while work:
            waiting.remove(case := heappop(work)[2])
            state = entries[case].copy()
            state.blur(case.number)
            self._run(case, state)
            for successor in case.successors:
                is_new = successor not in entries
                if is_new:
                    entries[successor] = state.copy()
                if (is_new or entries[successor].join(state)) and successor not in waiting:
                    waiting.add(successor)
                    heappush(work, (rank[successor.block], successor.number, successor))

    def _run(self, case: Case, state: OpenAccesses) -> None:
        waves = self._waves & (case.entry.waves if case.entry else 0)
        for event, access, arrives, departs in self._steps_of(case):
            instruction = event.instruction
            if access:
                self._meet(state, access, waves, case.block)
            elif instruction.is_gap or "call" in instruction.opcode.traits:
                self._hand_over_all(state)
                state.forget()
            elif event.counts and state.wait(event.counts):
                self.finishing_waits.add(instruction.id)
            elif event.counts and self._program.entry is not Entry.KERNEL:  # it may be for loads that are not shown
                state.supplied |= self._waits_for_unseen_loads(state, event)
            if arrives and state.arrive(instruction.id):
                self.announcing_barriers.add(instruction.id)
            if departs:
                state.depart()
            for operation in event.operations:
                state.count(operation.queue)
            if (
                access
                and instruction.opcode.format is not Format.FLAT
                and (self._has_fills or access.kind is Kind.WRITE)
            ):
                state.add(access)
        if not self._program.flow.linear_succs[case.block]:
            self._hand_over_all(state)

    @staticmethod
    def _waits_for_unseen_loads(state: OpenAccesses, wait: Event) -> bool:
        return any(key.access.operation.queue.counter in wait.counts for key in state.by_kind[Kind.FILL])

    def _hand_over_all(self, state: OpenAccesses) -> None:
        self.handovers.update(key.barrier for key in state.by_kind[Kind.WRITE])

    def _meet(self, state: OpenAccesses, access: Access, waves: int, block: int) -> None:
        if access.words & state.words[Kind.WRITE]:
            for key in state.by_kind[Kind.WRITE]:
                if key.barrier != NO_BARRIER and key.barrier not in self.handovers:
                    found = meeting(key.access, access, self._waves)
                    self.handovers.update([key.barrier] if found is None or any(found) else [])
        if access.kind is Kind.READ and not all(age.waited_since for age in state.by_kind[Kind.FILL].values()):
            self.overlapped_reads.add(access.instruction.id)
        for kind in Kind.FILL, Kind.READ, Kind.COPY_OUT:
            if state.by_kind[kind] and (kind, access.kind) in _RULES and access.words & state.words[kind]:
                self._meet_kind(state, kind, access, waves, block)
        state.after_idle_barrier &= not access.kind.reads

    def _meet_kind(self, state: OpenAccesses, kind: Kind, access: Access, waves: int, block: int) -> None:
        """What is reported is closed, as its repair would, so that one fault is found once."""
        entries, unknown = state.by_kind[kind], []
        for key, age in list(entries.items()):
            older = key.access
            if not older.words & access.words or not _may_race(older, access):
                continue
            if (found := meeting(older, access, waves)) is None:
                unknown.append((key, age))
            elif found.other_wave and key.barrier != NO_BARRIER:
                self._report(state, key, age, access, self._doubt(older, access, across=True), block, at_barrier=True)
            elif found.same_wave and state.is_in_flight(older, age):
                self._report(state, key, age, access, self._doubt(older, access, across=False), block, at_barrier=False)
            elif found.other_wave and not self._doubt(older, access, across=False):
                self.unguarded.setdefault(access.instruction.id, Unguarded(older, access))
                del entries[key]
        if kind is Kind.FILL and unknown:
            suspects = list(self._suspects(state, unknown, access, block))
            doubt = FLAT_ADDRESS if access.instruction.opcode.format is Format.FLAT else _UNKNOWN_ADDRESSES
            for key, age in suspects:
                at_barrier = key.barrier != NO_BARRIER and self._waves > 1
                self._report(state, key, age, access, doubt, block, at_barrier=at_barrier)
            state.supplied |= bool(suspects)
            if not suspects and any(state.is_in_flight(key.access, age) for key, age in unknown):
                self.uncompared[access.instruction.id] = access.instruction

    def _suspects(
        self, state: OpenAccesses, fills: list[tuple[Open, Age]], access: Access, block: int
    ) -> Iterator[tuple[Open, Age]]:
        """Those that were in flight at a barrier are the likelier: later ones may be for the next buffer."""
        if access.kind.reads and self._waves > 1:
            yield from ((key, age) for key, age in fills if age.late)
        flying = [(key, age) for key, age in fills if state.is_in_flight(key.access, age)]
        older = [(key, age) for key, age in flying if key.barrier != NO_BARRIER]
        if not state.supplied:
            yield from older or flying
        elif access.kind.reads:
            for key, age in flying:
                has_barrier = self._unwaited_blocks(key.access.operation.queue.counter).get(block)
                if has_barrier is not None and (key.barrier != NO_BARRIER or not has_barrier):
                    yield key, age

    def _doubt(self, older: Access, newer: Access, *, across: bool) -> str:
        if (older.by_thread_id or newer.by_thread_id) and self._program.entry is not Entry.KERNEL:
            return _ASSUMED_IDS
        if older.lanes != 1 or newer.lanes != 1:
            return "" if older.lanes == newer.lanes and not across else _UNKNOWN_LANES
        return _IN_STEP if across else ""

    def _report(
        self, state: OpenAccesses, key: Open, age: Age, access: Access, doubt: str, block: int, *, at_barrier: bool
    ) -> None:
        older, remark = key.access, ""
        del state.by_kind[older.kind][key]
        is_plain_read = access.kind.reads and doubt != FLAT_ADDRESS
        if is_plain_read and block in self._unwaited_blocks(older.operation.queue.counter):
            doubt, remark = "", _NEVER
        consumer = self._barriers[key.barrier] if at_barrier else access.instruction
        flight = Flight(
            older.operation, (older.instruction,), age.count_at_barrier if at_barrier else state.younger(older, age)
        )
        rule, beyond = _RULES[older.kind, access.kind], access.instruction if at_barrier else None
        new = Conflict(rule, (older.operation, True), flight, 0, doubt, beyond, remark)
        found = self.conflicts.setdefault(consumer.id, {})
        old = found.get((older.instruction.id, doubt))
        found[older.instruction.id, doubt] = old if old and old.flight.count <= flight.count else new

    def _unwaited_blocks(self, counter: Counter) -> dict[int, bool]:
        """The blocks of loops that load into LDS and never wait on that counter, with whether the loop has a barrier.

        An inner loop without a barrier does not count: it may load for the next trip of the outer one.
        """
        if counter not in self._unwaited:
            blocks, flow = self._unwaited.setdefault(counter, {}), self._program.flow
            for header, body in flow.loops.items():
                events = [event for block in body for event in self._traffic[block]]
                has_barrier = any("barrier" in event.instruction.opcode.traits for event in events)
                fills = any(
                    kind_of(e.instruction) is Kind.FILL and e.operations[0].queue.counter == counter for e in events
                )
                if (
                    fills
                    and not any(counter in e.counts for e in events)
                    and (has_barrier or flow.loop_depths[header] == 1)
                ):
                    blocks |= dict.fromkeys(body, has_barrier)
        return self._unwaited[counter]


def _may_race(older: Access, newer: Access) -> bool:
    """A write beside a load is for the lanes that the load leaves out."""
    is_beside = older.kind is Kind.FILL and newer.kind is Kind.WRITE
    return not is_beside or older.lanes == newer.lanes or 1 in (older.lanes, newer.lanes)
