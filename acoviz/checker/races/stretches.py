"""What a barrier does for LDS, from the accesses in the stretches of a run before and after it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from acoviz.checker.races.meetings import CLASHES_WITH, EarlierAccesses, Meeting, meeting
from acoviz.checker.races.timeline import Timeline
from acoviz.ir import Instruction
from acoviz.paths.workgroup import Workgroup
from acoviz.paths.workgroup.accesses import AccessKind
from acoviz.paths.workgroup.run import Access, Run, Track


class Stretches:
    """Stretch n of a run is what its waves do after they have waited for n barriers."""

    def __init__(self, workgroup: Workgroup, timeline: Callable[[Track], Timeline]):
        self._workgroup, self._timeline = workgroup, timeline
        self._accesses: dict[Run, dict[int, list[Access]]] = {}

    def accesses(self, run: Run, stretch: int) -> list[Access]:
        if run not in self._accesses:
            found = self._accesses[run] = {}
            for access in run.accesses:
                found.setdefault(access.departed, []).append(access)
        return self._accesses[run].get(stretch, [])

    @cached_property
    def passages(self) -> dict[int, list[tuple[Run, Track, int]]]:
        """By the id of each half of a barrier: when it is passed, as the number of the stretch that it ends."""
        found: dict[int, list[tuple[Run, Track, int]]] = {}
        for run in self._workgroup.runs:
            for track in run.tracks:
                halves = {
                    (each.instruction.id, n)
                    for half in (track.arrivals, track.departures)
                    for n, each in enumerate(half)
                }
                for barrier, stretch in sorted(halves):
                    found.setdefault(barrier, []).append((run, track, stretch))
        return found

    def hands_over(self, barrier: Instruction) -> bool:
        """Whether what follows a barrier may touch an LDS write that is in flight at it."""
        passages = self.passages.get(barrier.id, [])
        return not passages or any(self._hands_over(*each) for each in passages)

    def _hands_over(self, run: Run, track: Track, stretch: int) -> bool:
        if stretch + 1 == len(track.arrivals) or track.is_cut:
            return True
        flying, waves = self._timeline(track).at_arrivals[stretch], run.numbers.waves
        writes = [each for each in flying if each.kind in (AccessKind.WRITE, AccessKind.ATOMIC)]
        return not writes or any(
            not (write.footprint and later.footprint) or meeting(run, write, later, waves, across=True)
            for write in writes
            for later in self.accesses(run, stretch + 1)
        )

    def separated(self, barrier: Instruction, gone: Collection[int] = ()) -> Meeting | None:
        """Two accesses that would race without a barrier, if those with the ids in `gone` are left out too."""
        passages = self.passages.get(barrier.id, ())
        return next((found for each in passages for found in self._across(*each, gone)), None)

    def _across(self, run: Run, track: Track, stretch: int, gone: Collection[int]) -> Iterator[Meeting]:
        first, last = stretch, stretch + 1

        def is_gone(number: int) -> bool:
            barrier = track.arrivals[number].instruction
            return barrier.id in gone or barrier is track.arrivals[min(stretch, len(track.arrivals) - 1)].instruction

        while first and is_gone(first - 1):
            first -= 1
        while last < len(track.arrivals) and is_gone(last):
            last += 1
        earlier = EarlierAccesses(self._timeline(track).at_arrivals[first - 1] if first else ())
        for access in (each for number in range(first, stretch + 1) for each in self.accesses(run, number)):
            earlier.add(access)
        for newer in (each for number in range(stretch + 1, last + 1) for each in self.accesses(run, number)):
            for older in earlier.near(newer, CLASHES_WITH[newer.kind]):
                if found := meeting(run, older, newer, run.numbers.waves, across=True):
                    yield found
