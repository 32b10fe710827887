"""Finds barriers that separate nothing. It speaks only if every address is known, and no memory is at stake."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from acoviz.checker.model.surroundings import Surroundings
from acoviz.checker.repair.patching import Patch
from acoviz.checker.reports.findings import Finding
from acoviz.checker.silencing import Silence
from acoviz.dataflow import Reason
from acoviz.ir import Instruction
from acoviz.isa.opcodes import Format, matches
from acoviz.isa.queues import BARRIER_ARRIVALS, Queue
from acoviz.queues.traffic import Traffic, TrafficEvent

NEEDLESS_BARRIER = "needless-barrier"
_MOST_IN_A_ROW = 8
"""Each is judged over all the stretches that the earlier ones would merge, so a longer row takes quadratic time."""


@dataclass
class IdleBarrier:
    wait: Instruction
    halves: Sequence[Instruction]
    cycles: float

    def apply(self, patch: Patch) -> Finding:
        message = (
            f"The barrier at {self.wait.where} separates nothing: no two waves touch the same LDS on its two sides, "
            f"and no store to memory crosses it. It costs ~{self.cycles:,.0f} cycles each time (an estimate)."
        )
        reason = Reason(NEEDLESS_BARRIER, message, self.wait)
        edits = tuple(patch.replace(each, None, reason) for each in self.halves)
        return Finding("needless-wait", "note", NEEDLESS_BARRIER, message, self.wait, (), (), edits)


def idle_barriers(around: Surroundings, silence: Silence) -> Iterator[IdleBarrier]:
    """Each is judged with the earlier ones gone, so that all the notes can be followed together."""
    races, traffic, workgroup, gone = around.races, around.traffic, around.races.workgroup, set[int]()
    if not workgroup.is_fully_known() or races.unordered.races or races.conflicts:
        return
    track = max((each for run in workgroup.runs for each in run.tracks), key=lambda each: len(each.departures))
    pairs = {
        signal.instruction.id: (signal[0], wait[0])
        for signal, wait in zip(track.arrivals, track.departures, strict=False)
    }
    if any(each.name == "s_setprio" for each in workgroup.program.instructions):
        return  # its barriers keep the waves in step, for speed
    behind_stores, before_accesses = (
        _beyond(around, _stores, backward=False),
        _beyond(around, _uses_memory, backward=True),
    )
    in_a_row = 0
    for signal, wait in pairs.values():
        halves = [signal] if signal is wait else [signal, wait]
        block, position = workgroup.program.places[signal.id]
        stands_alone = signal is wait or workgroup.program.places[wait.id] == (block, position + 1)
        if (
            in_a_row < _MOST_IN_A_ROW
            and stands_alone
            and not (signal.writes or silence.covers(wait, NEEDLESS_BARRIER, "needless-wait"))
            and not (signal.id in behind_stores and signal.id in before_accesses)
            and not _keeps_store_behind_load(traffic, signal, gone)
            and not races.stretches.separated(signal, gone)
        ):
            gone.add(signal.id)
            yield IdleBarrier(wait, halves, around.estimate.cycles_of(wait))
        in_a_row = in_a_row + 1 if signal.id in gone else 0


def _beyond(around: Surroundings, is_wanted: Callable[[TrafficEvent], bool], *, backward: bool) -> set[int]:
    """The ids of the events that can follow, or precede, some wanted one."""
    events = [event for block in around.program.flow.order for event in around.traffic[block]]
    found: set[int] = set()
    for event in reversed(events) if backward else events:
        if event.instruction.id not in found and is_wanted(event):
            found.update(each.instruction.id for each in around.traffic.around(event.instruction, backward=backward))
    return found


def _keeps_store_behind_load(traffic: Traffic, barrier: Instruction, gone: set[int]) -> bool:
    def is_other_barrier(event: TrafficEvent) -> bool:
        other = event.instruction
        return other is not barrier and other.id not in gone and matches(other.name, BARRIER_ARRIVALS)

    near_before = traffic.around(barrier, backward=True, until=is_other_barrier)
    loads = any(_uses_memory(event) or Queue.MEMORY.counter in event.counts for event in near_before)
    return loads and any(map(_stores, traffic.around(barrier, until=is_other_barrier)))


def _uses_memory(event: TrafficEvent) -> bool:
    code = event.instruction.opcode
    return bool(event.operations) and not code.is_ds and code.format is not Format.SCRATCH


def _stores(event: TrafficEvent) -> bool:
    """Or does anything else to memory but load from it. An invalidation is part of every barrier on some chips."""
    traits = event.instruction.opcode.traits
    return _uses_memory(event) and "cache" not in traits and ("atomic" in traits or "load" not in traits)
