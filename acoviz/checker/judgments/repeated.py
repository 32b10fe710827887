"""Finds a wait that is repeated because the first one stands in a block that can be skipped.

The later wait is there for the load alone, but it also drains the stores of that block. One wait before the branch
does the job of both.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from acoviz.checker.judgments.overlap import always_stops, needed_by
from acoviz.checker.repair.patching import Patch
from acoviz.checker.reports.findings import Finding
from acoviz.dataflow import Reason
from acoviz.ir import Instruction, Program
from acoviz.isa.counters import VM, describe_counts
from acoviz.queues.model import Finished
from acoviz.queues.operations import Role, is_coherent
from acoviz.queues.traffic import Traffic, TrafficEvent
from acoviz.wording import name_lines

WAIT_REPEATED = "wait-repeated"


@dataclass
class HoistedWait:
    first: Instruction
    branch: Instruction
    finished: Mapping[int, Finished]
    """By the id of each wait."""
    repeats: list[Instruction] = field(default_factory=list)
    relied_on: list[Instruction] = field(default_factory=list)
    """The waits that then finish the stores."""

    @property
    def wait(self) -> Instruction:
        return self.repeats[0]

    def apply(self, patch: Patch) -> Finding:
        loads, stores = (_on_vm(self.finished[self.wait.id], role) for role in (Role.LOAD, Role.STORE))
        label = describe_counts({VM: self.finished[self.wait.id].counts[VM]}, patch.program.generation)
        message = (
            f"{label} at {self.wait.where} repeats the wait at {self.first.where} for {name_lines(loads)}, because the "
            f"branch at {self.branch.where} can skip that one. So it also stalls for the store at "
            f"{name_lines(stores)}. One wait before the branch does for both."
        )
        reason = Reason(WAIT_REPEATED, message, self.wait, tuple(loads))
        edits = patch.insert({VM: self.finished[self.first.id].counts[VM]}, self.branch, reason)
        for wait in self.first, *self.repeats:
            others = {counter: count for counter, count in self.finished[wait.id].counts.items() if counter is not VM}
            edits.append(patch.recount(wait, others, reason))
        return Finding("needless-wait", "note", WAIT_REPEATED, message, self.wait, tuple(loads), (), tuple(edits))


def hoists(program: Program, traffic: Traffic, finished: Mapping[int, Finished]) -> Iterator[HoistedWait]:
    """`finished` has what each wait that may be changed does, by its id."""
    found: dict[int, HoistedWait] = {}
    waits = [
        events[0].instruction for block in program.flow.order if (events := traffic[block]) and VM in events[0].counts
    ]
    openers = [(wait, branch) for wait in waits if wait.id in finished and (branch := _skipping(program, wait))]
    first_for = {load.id: pair for pair in reversed(openers) for load in _on_vm(finished[pair[0].id], Role.LOAD)}
    for wait in (each for each in waits if each.id in finished and _drains_stores(program, each, finished[each.id])):
        loads = _on_vm(finished[wait.id], Role.LOAD)
        (first, branch), *others = [first_for.get(load.id, (wait, wait)) for load in loads]
        if (
            first is wait
            or any(other is not first for other, _ in others)
            or not _always_passes(program, branch, wait, loads)
        ):
            continue
        if (later := _next_waits(traffic, wait)) is not None:
            hoist = found.setdefault(first.id, HoistedWait(first, branch, finished))
            hoist.repeats.append(wait)
            hoist.relied_on += later
    changed = {each.id for hoist in found.values() for each in (hoist.first, *hoist.repeats)}
    return (hoist for hoist in found.values() if changed.isdisjoint(each.id for each in hoist.relied_on))


def _on_vm(finished: Finished, role: Role) -> list[Instruction]:
    flights = (each for each in finished.flights if each.operation.queue.counter is VM)
    return [producer for flight in flights if flight.operation.role is role for producer in flight.producers]


def _skipping(program: Program, wait: Instruction) -> Instruction | None:
    """The branch that is the only way into the wait's block, and that can go past it."""
    preds = program.blocks[program.places[wait.id][0]].linear_preds
    last = program.blocks[preds[0]].instructions[-1:] if len(preds) == 1 else ()
    return next((each for each in last if "conditional_jump" in each.opcode.traits), None)


def _drains_stores(program: Program, wait: Instruction, finished: Finished) -> bool:
    """Whether it stands right before the use of a plain load, and otherwise finishes only stores."""
    block, position = program.places[wait.id]
    flights = [each for each in finished.flights if each.producers and each.operation.queue.counter is VM]
    loads = [each for each in flights if each.operation.role is Role.LOAD and not each.operation.ordering]
    stores = [each for each in flights if each.operation.role is Role.STORE]
    following = program.blocks[block].instructions[position + 1 : position + 2]
    is_for_loads = any(needed_by(each, loads, program) for each in following)
    frees_data = any(each.operation.holds for each in finished.flights)
    return is_for_loads and bool(stores) and len(loads) + len(stores) == len(flights) and not frees_data


def _always_passes(program: Program, branch: Instruction, wait: Instruction, loads: list[Instruction]) -> bool:
    """Whether every way to the wait comes by the branch, after the loads."""
    home, issuing = program.places[branch.id][0], {program.places[each.id][0] for each in loads}
    work, seen = [program.places[wait.id][0]], {home}
    for block in work:
        if block in issuing or not program.blocks[block].linear_preds:
            return False
        work += [each for each in program.blocks[block].linear_preds if each not in seen]
        seen.update(work)
    return True


def _next_waits(traffic: Traffic, wait: Instruction) -> list[Instruction] | None:
    """Those that finish the stores without it. None if it may be there to order them against something."""

    def drains(event: TrafficEvent) -> bool:
        return event.counts.get(VM) == 0

    later = list(traffic.around(wait, until=drains))
    for _, each, _, _ in later:
        if always_stops(each.opcode) or is_coherent(each) or not each.opcode.traits.isdisjoint(("atomic", "cache")):
            return None
    return [event.instruction for event in later if VM in event.counts]
