"""All that the checker asks about LDS, answered from one set of runs of the workgroup."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from acoviz.checker.model.clashes import FLAT_ADDRESS
from acoviz.checker.model.conflicts import Conflict
from acoviz.checker.races.doubts import Doubts
from acoviz.checker.races.meetings import Meeting
from acoviz.checker.races.stretches import Stretches
from acoviz.checker.races.timeline import Timeline
from acoviz.checker.races.unfinished import RULES, Suspects, TooEarly, at_known_addresses
from acoviz.checker.races.unordered import Unordered
from acoviz.ir import Instruction, Program
from acoviz.isa.opcodes import Format
from acoviz.paths.workgroup import Workgroup
from acoviz.paths.workgroup.accesses import AccessKind
from acoviz.paths.workgroup.run import Run, Track
from acoviz.queues.ages import Flight
from acoviz.queues.traffic import Traffic
from acoviz.wording import name_lines, plural

_UNKNOWN_ADDRESSES = "the text does not show whether the addresses meet"
_NEVER = "Its loop never waits for that load."


class Need(NamedTuple):
    """What would go wrong in LDS without some wait."""

    flight: Flight
    """As it stands at the wait."""
    consumer: Instruction
    conflict: Conflict
    distance: int
    """From the wait to the consumer, in instructions."""


class Races:
    def __init__(self, program: Program, traffic: Traffic):
        self._program, self._traffic = program, traffic
        self.workgroup = Workgroup(program)
        self.doubts = Doubts(self.workgroup)
        self.stretches = Stretches(self.workgroup, self.timeline)
        self.meetings: dict[int, Meeting] = {}
        """What shows each of the `conflicts` whose addresses are known, by its consumer's id."""
        self._timelines: dict[Track, Timeline] = {}
        self._has_transfers = self.workgroup.code.has_kind(AccessKind.FILL, AccessKind.COPY_OUT)
        self._suspects = Suspects(program, traffic)

    def timeline(self, track: Track) -> Timeline:
        if track not in self._timelines:
            self._timelines[track] = Timeline(track, self._traffic, self._program.generation)
        return self._timelines[track]

    def timelines(self) -> Iterator[tuple[Run, Timeline]]:
        return ((run, self.timeline(track)) for run in self.workgroup.runs for track in run.tracks)

    @cached_property
    def unordered(self) -> Unordered:
        return Unordered(self.workgroup, self.doubts)

    @cached_property
    def conflicts(self) -> dict[int, list[Conflict]]:
        """Of direct loads, by the id of the instruction that a wait must go before."""
        found: dict[int, dict[tuple[int, str], Conflict]] = {}
        for run, timeline in self.timelines() if self._has_transfers else ():
            waves = self.workgroup.waves
            for early in *at_known_addresses(run, timeline, waves), *self._suspects.on(timeline, waves):
                if not (new := self._conflict(timeline, early)):
                    continue
                consumer, key = early.deadline.instruction.id, (early.older.instruction.id, new.doubt)
                old = found.setdefault(consumer, {}).setdefault(key, new)
                found[consumer][key] = old if old.flight.count <= new.flight.count else new
                if early.meeting:
                    self.meetings.setdefault(consumer, early.meeting)
        return {consumer: list(each.values()) for consumer, each in found.items()}

    def _conflict(self, timeline: Timeline, early: TooEarly) -> Conflict | None:
        older, newer, barrier, meeting = early
        if meeting and self.doubts.is_from_odd_arguments(meeting):
            return None
        if meeting:
            doubt, remark = self.doubts.about(meeting), self.doubts.witness(meeting)
        else:
            doubt, remark = FLAT_ADDRESS if newer.instruction.opcode.format is Format.FLAT else _UNKNOWN_ADDRESSES, ""
        if doubt and doubt != FLAT_ADDRESS and newer.kind.reads and self._suspects.never_waits(timeline, older, newer):
            doubt, remark = "", _NEVER
        flight, beyond = timeline.flight(older, early.deadline.moment), newer.instruction if barrier else None
        return Conflict(RULES[older.kind, newer.kind], (flight.operation, True), flight, 0, doubt, beyond, remark)

    @cached_property
    def needs(self) -> dict[int, list[Need]]:
        """By the id of each wait that a direct load, or a read before one, cannot do without."""
        program = self._program
        found: dict[int, dict[int, Need]] = {}
        for run, timeline in self.timelines() if self._has_transfers else ():
            track = timeline.track
            starts = list(accumulate((len(program.blocks[each].instructions) for each in track.blocks), initial=0))
            unwaited = Timeline(track, self._traffic, program.generation, with_waits=False)
            for early in at_known_addresses(run, unwaited, self.workgroup.waves):
                consumer, (visit, position) = early.deadline
                finish = timeline.only_wait(early.older, early.deadline.moment)
                if finish and (conflict := self._conflict(timeline, early)):
                    distance = starts[visit] + position - starts[finish.moment[0]] - finish.moment[1]
                    new = Need(timeline.flight(early.older, finish.moment), consumer, conflict, distance)
                    of_wait, producer = found.setdefault(finish.by.id, {}), early.older.instruction.id
                    of_wait[producer] = min(of_wait.get(producer, new), new, key=lambda need: need.flight.count)
        return {wait: list(each.values()) for wait, each in found.items()}

    def notes(self) -> Iterator[str]:
        """What could not be looked at."""
        workgroup, unordered = self.workgroup, self.unordered
        size = workgroup.waves * self._program.wave_size
        reasons = {
            "their addresses are data, or were not worked out": workgroup.unknown_accesses(),
            "no arguments were found that reach them": workgroup.unreached_accesses(),
            "data decides whether two waves make them": list(unordered.in_data.values()),
            "they meet only if the arguments make two arrays overlap": list(unordered.in_odd_arguments.values()),
            f"they meet only with more than {size} work-items, for which the LDS has no room": list(
                unordered.in_larger_workgroup.values()
            ),
        }
        total = plural(len(workgroup.code.accesses), "LDS access")
        for reason, accesses in reasons.items():
            if accesses:
                yield f"{len(accesses):,} of {total} were not checked for races ({name_lines(accesses)}): {reason}"
        if workgroup.is_shape_guessed:
            width, height, _ = workgroup.shape
            yield f"races were looked for among {width} by {height} work-items, since the text does not give the shape"
        if self._has_transfers and workgroup.waves < workgroup.runs[0].numbers.waves:
            yield f"loads into LDS were checked for up to {size} work-items, since the LDS has no room for more"
