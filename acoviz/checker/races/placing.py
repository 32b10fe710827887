"""Where a missing barrier can go: between two accesses, at a place that every wave reaches equally often."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from acoviz.checker.races.meetings import Meeting
from acoviz.ir import Instruction
from acoviz.paths.workgroup import Workgroup
from acoviz.paths.workgroup.run import Access, Moment, Run, Track


class BarrierPlace(NamedTuple):
    before: Instruction
    track: Track
    """That of the older access."""
    moment: Moment
    """On that track."""


class Placer:
    def __init__(self, workgroup: Workgroup):
        self._workgroup, self._program = workgroup, workgroup.program

    def place(self, found: Meeting) -> BarrierPlace | str:
        """The latest place in the fewest loops, or why there is none."""
        if found.older is found.newer:
            return "both waves make the same access, so no place lies between the two"
        if found.newer.arrived != found.newer.departed:
            return "the access stands between a barrier's signal and its wait"
        places, depths = list(self._between(found)), self._program.flow.loop_depths
        if sure := [(block, place) for block, place in places if block not in self._parting]:
            return min(sure, key=lambda each: depths[each[0]])[1]
        branch = self._parting.get(self._program.places[found.newer.instruction.id][0])
        if branch is None:
            return "the two waves go different ways, and no place lies between the accesses on both"
        return f"the waves may go different ways at {branch.where}, and a barrier that only some reach would hang"

    def _between(self, found: Meeting) -> Iterator[tuple[int, BarrierPlace]]:
        """One in each block that both waves pass between their accesses, the latest first."""
        older, newer = found.older, found.newer
        first, second = _track_of(found.run, found.older_wave), _track_of(found.run, found.newer_wave)
        for visit in range(newer.moment[0], _stretch_start(second, newer) - 1, -1):
            block = second.blocks[visit]
            code = self._program.blocks[block].instructions
            position = newer.moment[1] if visit == newer.moment[0] else _last_place(code)
            # The same trip of the other wave.
            visits = [n for n, each in enumerate(first.blocks) if each == block][second.blocks[:visit].count(block) :]
            if code and visits and (visits[0], position) > older.moment:
                yield block, BarrierPlace(code[position], first, (visits[0], position))

    @cached_property
    def _parting(self) -> dict[int, Instruction]:
        """For each block that some waves may run more often than others: a branch that makes it so."""
        code, inputs, flow = self._workgroup.code, self._workgroup.inputs, self._program.flow
        found: dict[int, Instruction] = {}
        for block, branch in code.branches.items():
            tested = [run.branch_inputs[block] for run in self._workgroup.runs if block in run.branch_inputs]
            if tested and not any(each & ~inputs.arguments for each in tested):
                continue
            rejoined = flow.postdominators[block] & ~(1 << block)
            work, seen = list(flow.linear_succs[block]), set()
            for each in work:
                if each not in seen and not rejoined >> each & 1:
                    seen.add(each)
                    found.setdefault(each, branch.instruction)
                    work += flow.linear_succs[each]
        # A value that such a branch has chosen may part the waves again, which the runs then show.
        for run in self._workgroup.runs:
            for block in {each for track in run.tracks for each in track.blocks} if found else ():
                if len({track.blocks.count(block) for track in run.tracks if not track.is_cut}) > 1:
                    found.setdefault(block, next(iter(found.values())))
        return found


def _track_of(run: Run, wave: int) -> Track:
    return next(track for track in run.tracks if wave in run.waves_of(track.items))


def _stretch_start(track: Track, access: Access) -> int:
    return track.departures[access.departed - 1].moment[0] if access.departed else 0


def _last_place(code: tuple[Instruction, ...]) -> int:
    """Before the block's branches, or else its last instruction."""
    return next((position for position, each in enumerate(code) if each.targets), len(code) - 1)
