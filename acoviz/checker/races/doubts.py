"""How far a meeting of two accesses can be trusted."""

from __future__ import annotations

from functools import cached_property, reduce
from operator import or_

from acoviz.checker.races.meetings import Meeting, may_overlap_in_time, meeting
from acoviz.ir import Entry, Instruction
from acoviz.paths.workgroup import Workgroup
from acoviz.paths.workgroup.accesses import AccessKind, ByteSet
from acoviz.paths.workgroup.code import Barrier, is_named_barrier
from acoviz.paths.workgroup.inputs import Input
from acoviz.paths.workgroup.run import Access, Launch, Run
from acoviz.paths.workgroup.search import SMALL
from acoviz.paths.workgroup.shapes import is_known_size
from acoviz.wording import name_lines

_FORCED = "no arguments were found that take the waves this way"
_UNFOLLOWED = "which lanes and waves take part depends on values that were not worked out"
_ASSUMED_IDS = "the addresses meet if v0 is the work-item's id, as at the start of a kernel"
_WIDE_STRIDE, _FAR_APART = 4100, 16_400
_MOST_NAMED = 4


class Doubts:
    def __init__(self, workgroup: Workgroup):
        self._workgroup, self._inputs = workgroup, workgroup.inputs
        self._second_runs: dict[tuple[Run, frozenset[tuple[Input, int]]], Run] = {}

    def about(self, found: Meeting) -> str:
        """Why it may be no fault. Empty if the run is a witness."""
        workgroup, program, both = self._workgroup, self._workgroup.program, (found.older, found.newer)
        across = found.older_wave != found.newer_wave
        if any(each.is_forced for each in both):
            return _FORCED
        if any((each.lane_inputs | each.path_inputs * across) & self._inputs.unfollowed for each in both):
            return _UNFOLLOWED
        if program.entry is not Entry.KERNEL and any(each.address_inputs & self._inputs.ids for each in both):
            return _ASSUMED_IDS
        if workgroup.is_shape_guessed:
            width, height, _ = workgroup.shape
            return f"the text does not give the workgroup's shape, and {width} by {height} was taken"
        if found.waves_needed > 1 and not is_known_size(program):
            fewer = (found.waves_needed - 1) * program.wave_size
            return f"it takes a workgroup of more than {fewer} work-items, and the text does not give the size"
        if across and program.entry is not Entry.KERNEL:
            return "the code before this fragment may keep the waves apart"
        if across and (others := self._other_synchronization):
            return f"the waves may be kept apart by {name_lines(others)}, which is not followed"
        return ""

    @cached_property
    def _other_synchronization(self) -> list[Instruction]:
        """Named barriers, barriers in LDS, and loops that poll a word of LDS."""
        code, program = self._workgroup.code, self._workgroup.program
        found = [each for each in program.instructions if "barrier_arrive" in each.name or is_named_barrier(each)]
        for (block, _), loop in code.loops_kept.items():
            steps = [step for each in program.flow.loops[loop.header] for step in code.steps[each]]
            if not any(isinstance(step.event, Barrier) for step in steps):
                deciding = reduce(or_, (run.branch_inputs.get(block, 0) for run in self._workgroup.runs))
                found += [s.instruction for s in steps if code.read_from_lds.get(s.instruction.id, 0) & deciding]
        return found

    def witness(self, found: Meeting) -> str:
        """For a direct load: the sentences that show it."""
        other = "it" if found.older_wave == found.newer_wave else f"wave {found.older_wave}"
        example = (
            f"For example, {found.actor} {found.newer.kind.does} word {found.word}, "
            f"which {other} {found.older.kind.does}."
        )
        return f"{example} {self.arguments(found)}".strip()

    def arguments(self, found: Meeting) -> str:
        """A sentence with the numbers that the run gave to the arguments that matter."""
        used = [each.address_inputs | each.lane_inputs | each.path_inputs for each in (found.older, found.newer)]
        arguments = list(self._inputs.choosable((used[0] | used[1]) & self._inputs.arguments))
        numbers = {each.name: found.run.launch.number_of(each) for each in arguments}
        named = [f"{name} is {number}" for name, number in numbers.items() if number or len(numbers) <= _MOST_NAMED]
        if not named or found.newer.is_forced:
            return ""
        more = f", and so on for {len(named) - _MOST_NAMED} more" if len(named) > _MOST_NAMED else ""
        return f"It happens when {' and '.join(named[:_MOST_NAMED])}{more}."

    def is_in_data(self, found: Meeting) -> bool:
        """Whether data picks the lanes of both. It may then pick one lane only, as that of the largest value."""
        return all(each.lane_inputs & self._inputs.unknown for each in (found.older, found.newer))

    def is_from_odd_arguments(self, found: Meeting) -> bool:
        """Whether the arguments of the run make two arrays overlap that sensible ones keep apart.

        Two pointers may have been given one value, or a count may run past the end of its array. A second run tells.
        """
        older, newer, choosable = found.older, found.newer, self._inputs.choosable
        placing = list(choosable((older.address_inputs | newer.address_inputs) & self._inputs.arguments))
        if placing:
            step = _FAR_APART if len(placing) > 1 else _WIDE_STRIDE
            run = self._again(found.run, {each: step * place for place, each in enumerate(placing, 1)})
            if self._is_sensible(run, found) and not self._meet_again(run, found):
                return True
        counts = [each for each in choosable(older.lane_inputs | newer.lane_inputs) if not each.starts_at_zero]
        assert older.footprint and newer.footprint
        if not counts or older.footprint.lowest == newer.footprint.lowest:
            return False
        run = self._again(found.run, dict.fromkeys(counts, SMALL))
        first, second = (_touched(_executions(run, each)) for each in (older, newer))
        return bool(first and second) and not first & second

    def _again(self, run: Run, numbers: dict[Input, int]) -> Run:
        if (key := (run, frozenset(numbers.items()))) not in self._second_runs:
            launch: Launch = run.launch.changed(numbers)
            self._second_runs[key] = Run(self._workgroup.code, launch._replace(forced=launch.forced or frozenset()))
        return self._second_runs[key]

    @staticmethod
    def _is_sensible(run: Run, found: Meeting) -> bool:
        """Whether a read among the two still reads something that is written."""
        written = _touched([each for each in run.accesses if not each.kind.reads])
        reads = (each for each in (found.older, found.newer) if each.kind is AccessKind.READ)
        return all(_touched(_executions(run, each)) & written for each in reads)

    def _meet_again(self, run: Run, found: Meeting) -> bool:
        across, waves = found.older_wave != found.newer_wave, self._workgroup.waves
        at_once = across and may_overlap_in_time(found.older, found.newer)
        newers = _executions(run, found.newer)
        return any(
            (may_overlap_in_time(older, newer) or not at_once) and meeting(run, older, newer, waves, across=across)
            for older in _executions(run, found.older)
            for newer in newers
        )


def _executions(run: Run, like: Access) -> list[Access]:
    return [each for each in run.accesses if each.instruction is like.instruction]


def _touched(accesses: list[Access]) -> ByteSet:
    return reduce(or_, (each.footprint.bytes for each in accesses if each.footprint), 0)
