"""Turns races between waves into findings, with the barrier that ends each."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from acoviz.checker.model.conflicts import MISSING_BARRIER
from acoviz.checker.races.lds_map import map_of_clash
from acoviz.checker.races.meetings import Meeting
from acoviz.checker.races.placing import BarrierPlace, Placer
from acoviz.checker.repair.patching import Patch
from acoviz.checker.reports.findings import Finding, LineEdit
from acoviz.checker.silencing import Silence
from acoviz.dataflow import Reason, ReasonRole
from acoviz.ir import Instruction, Operand
from acoviz.ir.instruction import build
from acoviz.ir.waits import build_waits
from acoviz.isa.counters import Counter
from acoviz.isa.queues import WORKGROUP_BARRIER
from acoviz.paths.ways import path_through
from acoviz.paths.workgroup.accesses import AccessKind

if TYPE_CHECKING:
    from acoviz.checker.races.analysis import Races


def missing_barriers(races: Races, patch: Patch, silence: Silence, *, repair_warnings: bool) -> Iterator[Finding]:
    program, placer = patch.program, Placer(races.workgroup)
    barriers: dict[int, tuple[LineEdit, ...]] = {}
    """By the id of the instruction that each goes before. One may end several races."""
    for found, doubt in races.unordered.races.values():
        older, newer = found.older.instruction, found.newer.instruction
        if silence.covers(newer, MISSING_BARRIER, "missing-wait"):
            continue
        place = placer.place(found)
        sentences = [found.story, races.doubts.arguments(found), doubt and f"This is not certain: {doubt}."]
        if isinstance(place, str):
            sentences.append(f"No barrier is offered: {place}.")
        message, edits = " ".join(filter(None, sentences)), tuple[LineEdit, ...]()
        if isinstance(place, BarrierPlace):
            reason = Reason(MISSING_BARRIER, message, newer, (older,), role=ReasonRole.FAULT)
            if not (edits := barriers.get(place.before.id, ())):
                repairs = patch if repair_warnings or not doubt else Patch(program)
                edits = tuple(repairs.pad(_barrier(races, found, place), place.before, reason))
                barriers[place.before.id] = edits if repairs is patch else ()
        details = MISSING_BARRIER, message, newer, (older,), path_through(program, (older, newer)), edits
        picture = map_of_clash(found, races.stretches.accesses, max(races.workgroup.waves, found.waves_needed))
        yield Finding("missing-wait", "warning" if doubt else "error", *details, lds_map=picture)


def _barrier(races: Races, found: Meeting, place: BarrierPlace) -> list[Instruction]:
    """With a wait for the accesses that it has to settle. Direct loads for later trips may stay in flight."""
    timeline, generation = races.timeline(place.track), races.workgroup.program.generation
    counts: dict[Counter, int] = {}
    for access in place.track.accesses:
        if access.moment < place.moment and timeline.is_in_flight(access, place.moment):
            flight = timeline.flight(access, place.moment)
            if access.kind not in (AccessKind.FILL, AccessKind.COPY_OUT) and access.instruction.opcode.is_ds:
                counts[flight.operation.queue.counter] = 0
            elif access is found.older:
                counts[flight.operation.queue.counter] = flight.count
    halves = build("s_barrier_signal", [], [Operand(constant="-1")]), build("s_barrier_wait", imm=WORKGROUP_BARRIER)
    return [*build_waits(counts, generation), *(halves if generation.has.split_barriers else [build("s_barrier")])]
