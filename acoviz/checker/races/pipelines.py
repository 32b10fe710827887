"""What a wait for loads into LDS means for its loop: the trips that it leaves in flight, and the buffers they take."""

from __future__ import annotations

from bisect import bisect_left
from operator import attrgetter

from acoviz.checker.races.analysis import Races
from acoviz.ir import Instruction, Program
from acoviz.isa.counters import Counter
from acoviz.paths.workgroup.accesses import AccessKind
from acoviz.queues.operations import Role
from acoviz.queues.traffic import Traffic
from acoviz.wording import listed, plural


class Pipelines:
    def __init__(self, program: Program, traffic: Traffic, races: Races):
        self._program, self._traffic = program, traffic
        self._finishing: set[int] = set()
        self._announcing: set[int] = set()
        """The waits that finish loads into LDS, and the barriers that follow those."""
        self._overlapped: set[int] = set()
        """The reads that run beside a load which was issued after the last wait."""
        for _, timeline in races.timelines():
            arrivals, last_fill = timeline.track.arrivals, None
            for access in timeline.track.accesses:
                if access.kind is AccessKind.FILL:
                    last_fill = access
                    if finish := timeline.finishes.get(access):
                        self._finishing.add(finish.by.id)
                        place = bisect_left(arrivals, finish.moment, key=attrgetter("moment"))
                        self._announcing.update(each.instruction.id for each in arrivals[place : place + 1])
                elif access.kind is AccessKind.READ and last_fill:
                    counter = timeline.operations[last_fill].queue.counter
                    if any(counter in wait.counts for wait in timeline.waits_between(last_fill.moment, access.moment)):
                        last_fill = None
                    else:
                        self._overlapped.add(access.instruction.id)

    def describe(self, wait: Instruction, counter: Counter, count: int) -> str:
        """Empty unless the wait is for a loop's loads into LDS. An unrolled loop has a trip for each barrier."""
        block = self._program.places[wait.id][0]
        bodies = sorted((body for body in self._program.flow.loops.values() if block in body), key=len)
        events = [event for each in (bodies[0] if bodies else ()) for event in self._traffic[each]]
        ids = {event.instruction.id for event in events}
        trips = len(ids & self._announcing) or len(ids & self._finishing)
        issued = [each for event in events for each in event.operations if each.queue.counter == counter]
        if wait.id not in self._finishing or all(operation.role is not Role.LOAD_INTO_LDS for operation in issued):
            return ""
        return _buffers(max(1, round(len(issued) / trips)), count, refills=not ids.isdisjoint(self._overlapped))


def _buffers(per_trip: int, count: int, *, refills: bool) -> str:
    whole, rest = divmod(count, per_trip)
    left = f"{plural(whole, 'trip')} and part of another" if whole and rest else plural(whole, "trip")
    left = left if whole else "part of a trip" if rest else "no trip"
    in_flight, uses = whole + bool(rest), ["one that is read"]
    if in_flight:
        uses.append(f"{in_flight} still being filled")
    if refills:
        uses.append("one that starts to fill during the reads")
    return (
        f"The loop issues {plural(per_trip, 'such operation')} a trip, so the wait leaves {left} in flight. "
        f"That takes {plural(1 + in_flight + refills, 'buffer')}: {listed(uses)}."
    )
