"""Finds the accesses that come too early for a direct load into LDS, and the direct loads that do for a read.

A wave may read what it loaded itself once its own wait has finished the load. For other waves to read it, that wait
must come before a barrier. Likewise a buffer may be refilled only when its reads have finished.

Where the addresses are not known, a pipelined loop cannot be told from a race. A read is then suspect only in three
plain cases: nothing has been put in LDS yet, its loop never waits for the loads, or the wait follows the barrier.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from acoviz.checker.model.conflicts import READ_AFTER_LOAD_INTO_LDS, REFILL_UNDER_READ, WRITE_AFTER_LOAD_INTO_LDS
from acoviz.checker.races.meetings import EarlierAccesses, Meeting, meeting
from acoviz.checker.races.timeline import Timeline
from acoviz.ir import Entry, Program
from acoviz.isa.counters import Counter
from acoviz.paths.workgroup.accesses import AccessKind, kind_of
from acoviz.paths.workgroup.run import Access, Passage, Run
from acoviz.queues.traffic import Traffic

RULES = {
    (AccessKind.FILL, AccessKind.READ): READ_AFTER_LOAD_INTO_LDS,
    (AccessKind.FILL, AccessKind.COPY_OUT): READ_AFTER_LOAD_INTO_LDS,
    (AccessKind.FILL, AccessKind.WRITE): WRITE_AFTER_LOAD_INTO_LDS,
    (AccessKind.FILL, AccessKind.ATOMIC): WRITE_AFTER_LOAD_INTO_LDS,
    (AccessKind.READ, AccessKind.FILL): REFILL_UNDER_READ,
    (AccessKind.COPY_OUT, AccessKind.FILL): REFILL_UNDER_READ,
    (AccessKind.COPY_OUT, AccessKind.WRITE): REFILL_UNDER_READ,
    (AccessKind.COPY_OUT, AccessKind.ATOMIC): REFILL_UNDER_READ,
}
"""By the kinds of the older and the newer access. The others keep their order within a wave."""
_OLDER_KINDS = {kind: [older for older, newer in RULES if newer is kind] for kind in AccessKind}


class TooEarly(NamedTuple):
    older: Access
    newer: Access
    barrier: Passage | None
    """If other waves make the newer access: the barrier before which the older must have finished."""
    meeting: Meeting | None
    """None if the addresses are not known."""

    @property
    def deadline(self) -> Passage:
        """Where the older access must have finished."""
        return self.barrier or Passage(self.newer.instruction, self.newer.moment)


def at_known_addresses(run: Run, timeline: Timeline, waves: int) -> Iterator[TooEarly]:
    """What is found is closed, as its repair would, so that one fault is found once."""
    track, earlier = timeline.track, EarlierAccesses()
    own = sum(1 << wave for wave in run.waves_of(track.items))
    mine = {departed: list(some) for departed, some in groupby(track.accesses, attrgetter("departed"))}
    for departed, stretch in groupby(run.accesses, attrgetter("departed")):
        if 0 < departed <= len(track.arrivals):
            barrier = track.arrivals[departed - 1]
            earlier = EarlierAccesses(each for each in earlier if timeline.is_in_flight(each, barrier.moment))
            for newer in stretch:
                for older in earlier.near(newer, _OLDER_KINDS[newer.kind]):
                    if older.arrived < departed and (found := meeting(run, older, newer, waves, across=True, own=own)):
                        earlier.discard(older)
                        yield TooEarly(older, newer, barrier, found)
        for newer in mine.get(departed, ()):
            for older in earlier.near(newer, _OLDER_KINDS[newer.kind]):
                if not timeline.is_in_flight(older, newer.moment):
                    if timeline.finishes[older].moment <= _next_barrier(timeline, departed):
                        earlier.discard(older)  # other waves learn of it at that barrier
                elif found := meeting(run, older, newer, waves, across=False, own=own):
                    earlier.discard(older)
                    yield TooEarly(older, newer, None, found)
            if newer.kind in (AccessKind.FILL, AccessKind.READ, AccessKind.COPY_OUT):
                earlier.add(newer)


def _next_barrier(timeline: Timeline, departed: int) -> tuple[int, int]:
    arrivals = timeline.track.arrivals
    return arrivals[departed].moment if departed < len(arrivals) else (len(timeline.track.blocks), 0)


class Suspects:
    """The three plain cases, for addresses that are not known."""

    def __init__(self, program: Program, traffic: Traffic):
        self._program, self._traffic = program, traffic
        self._unwaited: dict[Counter, dict[int, bool]] = {}

    def on(self, timeline: Timeline, waves: int) -> Iterator[TooEarly]:
        track = timeline.track
        if all(each.footprint for each in track.accesses):
            return
        transfers: list[Access] = []
        """Those that were in flight at the last barrier, or are younger."""
        is_supplied, announces, departed, last_read = False, False, 0, (0, -1)
        for newer in track.accesses:
            barrier = track.arrivals[newer.departed - 1] if newer.departed else None
            if barrier and newer.departed != departed:
                departed, since = newer.departed, track.arrivals[newer.departed - 2].moment
                done = [each for each in transfers if not timeline.is_in_flight(each, barrier.moment)]
                announces = any(departed == 1 or timeline.is_in_flight(each, since) for each in done)
                transfers = [each for each in transfers if each not in done]
                is_supplied = is_supplied or bool(done) or self._writes_before(timeline, barrier)
            if newer.kind is AccessKind.READ and last_read > (barrier.moment if barrier else (0, -1)) and is_supplied:
                transfers = [each for each in transfers if timeline.is_in_flight(each, last_read)]
            unknown = [e for e in transfers if not (e.footprint and newer.footprint) and (e.kind, newer.kind) in RULES]
            flying = [each for each in unknown if timeline.is_in_flight(each, newer.moment)]
            is_supplied = is_supplied or self._has_waited(timeline, transfers, newer)
            crossed = [each for each in unknown if barrier and each.moment < barrier.moment]
            suspects = []
            if newer.kind.reads and waves > 1 and barrier and not announces and last_read < barrier.moment:
                suspects += [each for each in crossed if each not in flying]
            if not is_supplied:
                suspects += [each for each in flying if each in crossed] or flying
            elif newer.kind.reads:
                suspects += [e for e in flying if self.never_waits(timeline, e, newer, has_crossed=e in crossed)]
            for older in suspects:
                transfers.remove(older)
                is_supplied = True
                yield TooEarly(older, newer, barrier if older in crossed and waves > 1 else None, None)
            if newer.kind.reads:
                last_read = newer.moment
            if newer.kind in (AccessKind.FILL, AccessKind.COPY_OUT):
                transfers.append(newer)

    @staticmethod
    def _writes_before(timeline: Timeline, barrier: Passage) -> bool:
        writes = (each for each in timeline.track.accesses if each.kind in (AccessKind.WRITE, AccessKind.ATOMIC))
        first = next(writes, None)
        return "barrier" not in barrier.instruction.opcode.traits or bool(first and first.moment < barrier.moment)

    def _has_waited(self, timeline: Timeline, transfers: list[Access], newer: Access) -> bool:
        """Outside a kernel, a wait may be for loads that are not shown."""
        if any(not timeline.is_in_flight(each, newer.moment) for each in transfers):
            return True
        return self._program.entry is not Entry.KERNEL and any(
            timeline.operations[each].queue.counter in wait.counts
            for each in transfers[:1]
            for wait in timeline.waits_between(each.moment, newer.moment)
        )

    def never_waits(self, timeline: Timeline, older: Access, newer: Access, *, has_crossed: bool = True) -> bool:
        """Whether the read is in a loop that loads into LDS and has no wait for that."""
        blocks = self._unwaited_blocks(timeline.operations[older].queue.counter)
        has_barrier = blocks.get(self._program.places[newer.instruction.id][0])
        return older.kind is AccessKind.FILL and has_barrier is not None and (has_crossed or not has_barrier)

    def _unwaited_blocks(self, counter: Counter) -> dict[int, bool]:
        """The blocks of loops that load into LDS and never wait on that counter, with whether the loop has a barrier.

        An inner loop without a barrier does not count: it may load for the next trip of the outer one.
        """
        if counter not in self._unwaited:
            blocks, flow = self._unwaited.setdefault(counter, {}), self._program.flow
            for header, body in flow.loops.items():
                events = [event for block in body for event in self._traffic[block]]
                has_barrier = any("barrier" in event.instruction.opcode.traits for event in events)
                fills = (each for each in events if kind_of(each.instruction) is AccessKind.FILL)
                if (
                    any(each.operations[0].queue.counter == counter for each in fills)
                    and not any(counter in each.counts for each in events)
                    and (has_barrier or flow.loop_depths[header] == 1)
                ):
                    blocks |= dict.fromkeys(body, has_barrier)
        return self._unwaited[counter]
