"""Picks the span of time that a timeline shows: from the estimate, or from a recorded wave."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from numbers import Real
from pathlib import Path

from acoviz.clock.events import Pause, Stretch, Transit
from acoviz.clock.frequencies import Loop
from acoviz.clock.simulation import BlockRun, Estimate
from acoviz.clock.steps import StallKind
from acoviz.costs.rows import Stall
from acoviz.errors import AcovizError, whole_number
from acoviz.ir import Instruction
from acoviz.queues.ages import AgedOperations
from acoviz.syntax.traces.waves import Execution, read_wave, wave_files

_SHORT_WAVE = 1200
"""A wave of at most this many instructions is drawn whole. Of a longer one, about this many are."""
_LONGEST_ISSUE = 64
"""In cycles. No instruction keeps the wave busy for longer."""
_WAVES_TRIED = 16
"""In search of one that ran the wait."""


def estimated_stretch(estimate: Estimate, focus: Instruction | None) -> Stretch:
    """One steady trip of the loop that the instruction is in, or else the code around it that is in no loop."""
    program, innermost = estimate.program, estimate.frequencies.innermost
    block = program.places[focus.id][0] if focus else 0
    loop = innermost.get(block)
    for way in _ways_through(estimate, block, loop):
        if shown := _last_trip(way, loop, block) if loop else _between_loops(way, estimate, block):
            break
    start, end = shown[0].start, shown[-1].end
    notes = []
    if loop and any(innermost.get(visit.block) is not loop for visit in shown):
        notes.append("Inner loops are drawn with their first few trips only.")
    if estimate.assumptions.hits:
        notes.append(
            "The table has no single waves, so this picture is an estimate. Load the capture's folder for one."
        )
    what = "one loop trip" if loop else "the code outside loops" if estimate.frequencies.loops else "the whole wave"
    events = [event for visit in way for event in visit.events]
    return _cut(Stretch(f"{what}, estimated", start, end, *_sorted_out(events), False, focus, notes))


def _ways_through(estimate: Estimate, block: int, loop: Loop | None) -> Iterator[list[BlockRun]]:
    """The last of them ends in the block itself, so one always passes through it."""
    flow, runs = estimate.program.flow, estimate.frequencies.runs
    if loop:
        ends = [latch for latch, header in flow.back_edges if header == loop.header]
    else:
        ends = [each for each, successors in enumerate(flow.linear_succs) if not successors]
    for end in [*sorted(ends, key=lambda each: (-runs[each], each))[:8], block]:
        yield from estimate.ways_to(end)


def _last_trip(way: list[BlockRun], loop: Loop, block: int) -> list[BlockRun]:
    trip = way[max((n for n, visit in enumerate(way) if visit.block == loop.header), default=0) :]
    return trip if any(visit.block == block for visit in trip) else []


def _between_loops(way: list[BlockRun], estimate: Estimate, block: int) -> list[BlockRun]:
    borders = [-1, *(n for n, visit in enumerate(way) if visit.block in estimate.frequencies.innermost), len(way)]
    pieces = (way[before + 1 : after] for before, after in pairwise(borders))
    return next((piece for piece in pieces if any(visit.block == block for visit in piece)), [])


def recorded_stretch(
    estimate: Estimate, row: Stall | None, wave: int | str | None, start: float | None, end: float | None
) -> Stretch:
    focus = row.instruction if row else None
    name, executions = _chosen_wave(estimate, focus, wave)
    flights, pauses = _sorted_out(list(_replayed(estimate, executions)))
    last = max(each.end for each in executions)
    own = [pause for pause in pauses if focus and pause.instruction.id == focus.id]
    what, notes = "a part", [f"This wave did not run line {focus.line}."] if focus and not own else []
    if row and own:
        notes.append(f"Over all traced waves, line {row.line} takes {row.cycles:,.0f} cycles on average.")
    if start is not None or end is not None:
        start, end = max(_cycle(start, 0), 0), min(_cycle(end, last), last)
        if not start < end:
            raise AcovizError("there is nothing between `start` and `end`", hint=f"The wave ran for {last:,} cycles.")
    elif row and own and (len(own) > 1 or len(executions) > _SHORT_WAVE):
        typical = min(own, key=lambda pause: abs(pause.end - pause.start - row.cycles))
        what, start, end = _around(estimate, executions, typical)
    else:
        what, start, end = "all", 0, last
    title, holdups = f"{what} of the wave {name}, measured", list(_holdups(executions, pauses))
    return _cut(Stretch(title, start, end, flights, pauses, True, focus, notes, holdups))


def _cycle(given: object, otherwise: float) -> float:
    if given is not None and not isinstance(given, Real):
        raise AcovizError(f"{given!r} is not a number of cycles")
    return otherwise if given is None else float(given)


def _holdups(executions: Sequence[Execution], pauses: Sequence[Pause]) -> Iterator[tuple[float, float]]:
    paused_until = {pause.ordinal: pause.end for pause in pauses}
    free = 0.0
    for ordinal, execution in enumerate(executions):
        until = execution.start if ordinal in paused_until else execution.end
        if until - free > _LONGEST_ISSUE:
            yield free, until
        free = paused_until.get(ordinal, execution.end)


def _chosen_wave(estimate: Estimate, focus: Instruction | None, wave: int | str | None) -> tuple[str, list[Execution]]:
    files = wave_files(estimate.program)
    names = list(files)
    if wave is not None:
        by_number = dict(enumerate(names))
        name = Path(wave).stem if isinstance(wave, str) else by_number.get(whole_number(wave, "a wave"), "")
        if name not in files:
            hint = f"Give a number below {len(names)}, or a name from .waves, such as {names[0]!r}."
            raise AcovizError(f"there is no wave {wave!r}", hint=hint)
        names = [name]
    fallback = None
    for name in names[:_WAVES_TRIED]:
        if executions := read_wave(files[name], estimate.program):
            if focus is None or any(each.instruction.id == focus.id for each in executions):
                return name, executions
            fallback = fallback or (name, executions)
    if fallback is None:
        raise AcovizError("the wave ran nothing of this kernel", file=str(files[name]), hint="Pick another with wave=.")
    return fallback


def _around(estimate: Estimate, executions: Sequence[Execution], pause: Pause) -> tuple[str, float, float]:
    """The loop trip that the pause is in, or else its neighbourhood."""
    program, at = estimate.program, pause.ordinal
    if loop := estimate.frequencies.innermost.get(program.places[pause.instruction.id][0]):
        blocks = [program.places[each.instruction.id] for each in executions]
        top = min((place for place in blocks if place[0] == loop.header), default=None)
        borders = [n for n, place in enumerate(blocks) if place == top or place[0] not in loop.blocks]
        first = max((n for n in borders if n <= at), default=0)
        after = min((n for n in borders if n > at), default=len(executions) - 1)
        return "one loop trip", executions[first].start, max(executions[after].start, pause.end)
    first, after = max(at - _SHORT_WAVE // 3, 0), min(at + _SHORT_WAVE // 6, len(executions) - 1)
    return "a part", executions[first].start if first else 0, executions[after].end


def _replayed(estimate: Estimate, executions: Sequence[Execution]) -> Iterator[Transit | Pause]:
    """Follows the counters along the wave. An operation has returned, at the latest, when a wait for it ends."""
    steps = {step.instruction.id: step for steps in estimate.steps.values() for step in steps if step.instruction}
    stalls_as_idle = estimate.program.target.has.waits_traced_as_idle
    deciders = {number: estimate.typical(runs[0][1].instruction).decider for number, runs in estimate.pauses.items()}
    pending = AgedOperations[frozenset[Transit]](estimate.program.generation)
    for ordinal, (instruction, start, end) in enumerate(executions):
        if (step := steps.get(instruction.id)) is None:
            continue
        for access in step.accesses:
            # Until a wait gives it a bound, its end is the estimate, by which the decider is picked.
            flight = Transit(end + access.latency, end, instruction, access.counter, ordinal)
            pending.issue(access.queue, frozenset({flight}))
        if step.kind:
            if step.kind is StallKind.WAIT and stalls_as_idle and ordinal + 1 < len(executions):
                end = max(end, executions[ordinal + 1].start)
            counts = estimate.finishing.counts.get(instruction.id, {})
            finished = [flight for flights in pending.wait(counts) for flight in flights]
            decider = _decider(finished, deciders[instruction.id])
            yield from (flight._replace(end=end) for flight in finished)
            yield Pause(start, end, instruction, step.kind, ordinal, decider and decider._replace(end=end))
    last = max(each.end for each in executions)
    yield from (flight._replace(end=last) for queue in pending.queues.values() for place in queue for flight in place)


def _decider(finished: Sequence[Transit], in_table: Transit | None) -> Transit | None:
    """The one that the ranking names, if it was in flight this time."""
    named = [flight for flight in finished if in_table and flight.instruction is in_table.instruction]
    return max(named or finished, key=lambda flight: (flight.end, flight.ordinal), default=None)


def _sorted_out(events: Sequence[Transit | Pause]) -> tuple[list[Transit], list[Pause]]:
    flights = sorted((each for each in events if isinstance(each, Transit)), key=lambda flight: flight.ordinal)
    return flights, [each for each in events if isinstance(each, Pause)]


def _cut(stretch: Stretch) -> Stretch:
    return stretch._replace(
        flights=[each for each in stretch.flights if each.end > stretch.start and each.start < stretch.end],
        pauses=[each for each in stretch.pauses if each.end > stretch.start and each.start < stretch.end],
        holdups=[(start, end) for start, end in stretch.holdups if end > stretch.start and start < stretch.end],
    )
