"""What a wait for loads into LDS means for its loop: the trips that it leaves in flight, and the buffers they take."""

from __future__ import annotations

from acoviz.checker.lds.races import Races
from acoviz.ir import Instruction, Program
from acoviz.isa.counters import Counter
from acoviz.queues.operations import Role
from acoviz.queues.traffic import Traffic
from acoviz.wording import plural


def describe_pipeline(
    program: Program, traffic: Traffic, races: Races, wait: Instruction, counter: Counter, count: int
) -> str:
    """Empty unless the wait is in a loop that loads into LDS. An unrolled loop has a trip for each of its barriers."""
    block = program.places[wait.id][0]
    bodies = sorted((body for body in program.flow.loops.values() if block in body), key=len)
    events = [event for each in (bodies[0] if bodies else ()) for event in traffic[each]]
    ids = {event.instruction.id for event in events}
    trips = len(ids & races.announcing_barriers) or len(ids & races.finishing_waits)
    issued = [operation for event in events for operation in event.operations if operation.queue.counter == counter]
    if not trips or all(operation.role is not Role.LOAD_INTO_LDS for operation in issued):
        return ""
    per_trip = max(1, round(len(issued) / trips))
    whole, rest = divmod(count, per_trip)
    left = f"{plural(whole, 'trip')} and part of another" if whole and rest else plural(whole, "trip")
    left = left if whole else "part of a trip" if rest else "no trip"
    in_flight, refills = whole + bool(rest), not ids.isdisjoint(races.overlapped_reads)
    uses = ["one that is read", *[f"{in_flight} still being filled"] * bool(in_flight)]
    uses += ["one that starts to fill during the reads"] * refills
    listed = f"{', '.join(uses[:-1])} and {uses[-1]}" if len(uses) > 1 else uses[0]
    return (
        f"The loop issues {plural(per_trip, 'such operation')} a trip, so the wait leaves {left} in flight. "
        f"That takes {plural(1 + in_flight + refills, 'buffer')}: {listed}."
    )
