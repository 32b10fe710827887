"""Finds accesses of two waves to one byte with no barrier between them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from acoviz.checker.races.doubts import Doubts
from acoviz.checker.races.meetings import CLASHES_WITH, EarlierAccesses, Meeting, meeting
from acoviz.ir import Instruction
from acoviz.paths.workgroup import Workgroup
from acoviz.paths.workgroup.accesses import AccessKind
from acoviz.paths.workgroup.run import Access, Run
from acoviz.paths.workgroup.values import StoredValues


class Race(NamedTuple):
    meeting: Meeting
    doubt: str


class Unordered:
    def __init__(self, workgroup: Workgroup, doubts: Doubts):
        self._workgroup, self._doubts = workgroup, doubts
        self.races: dict[int, Race] = {}
        """By the id of the later access."""
        self.in_data: dict[int, Instruction] = {}
        """Those that meet another if the data lets both run."""
        self.in_odd_arguments: dict[int, Instruction] = {}
        self.in_larger_workgroup: dict[int, Instruction] = {}
        self._dismissed: set[tuple[Run | None, int, int]] = set()
        for run in workgroup.runs:
            self._sweep(run)

    def _sweep(self, run: Run) -> None:
        """After a race it goes on as if the barrier were there, so that one missing barrier is found once."""
        earlier, departed = EarlierAccesses(), 0
        for access in run.accesses:
            if access.departed != departed:
                departed = access.departed
                earlier = EarlierAccesses(each for each in earlier if each.arrived >= departed)
            if found := next(filter(self._is_race, self._meetings(run, earlier, access)), None):
                race, known = Race(found, self._doubts.about(found)), self.races.get(access.instruction.id)
                if not known or (known.doubt and not race.doubt):
                    self.races[access.instruction.id] = race
                earlier = earlier if found.older is access else EarlierAccesses()
            earlier.add(access)

    @staticmethod
    def _meetings(run: Run, earlier: EarlierAccesses, access: Access) -> Iterator[Meeting]:
        olders = earlier.near(access, CLASHES_WITH[access.kind])
        if access.kind is AccessKind.WRITE and access.footprint and access.footprint.pattern.is_replicated:
            olders.append(access)
        return filter(None, (meeting(run, older, access, run.numbers.waves, across=True) for older in olders))

    def _is_race(self, found: Meeting) -> bool:
        older, newer = found.older, found.newer
        pair = older.instruction.id, newer.instruction.id
        if (None, *pair) in self._dismissed or (found.run, *pair) in self._dismissed:
            return False
        if found.waves_needed > self._workgroup.waves:
            unsettled = self.in_larger_workgroup
        elif older.kind is newer.kind is AccessKind.WRITE and not self._values.differ(found.run, older, newer):
            self._dismissed.add((None, *pair))
            return False
        elif self._doubts.is_in_data(found):
            unsettled = self.in_data
        elif self._doubts.is_from_odd_arguments(found):
            unsettled = self.in_odd_arguments
            self._dismissed.add((found.run, *pair))
        else:
            return True
        unsettled |= {each.instruction.id: each.instruction for each in (older, newer)}
        return False

    @cached_property
    def _values(self) -> StoredValues:
        return StoredValues(self._workgroup.code)
