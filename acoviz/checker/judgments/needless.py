"""Finds waits that wait for nothing, or for more than the next instructions need.

Each operation that a wait finishes is followed to its first consumer in the block, or on all paths to a later wait. If
it first meets something that the wait may be ordering it against, the wait keeps it. A later wait that is relied on
takes the operation over, or stays as it is, so the edits of different waits cannot undo each other.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol, cast

from acoviz.checker.judgments.needless_barriers import NEEDLESS_BARRIER, idle_barriers
from acoviz.checker.judgments.overlap import (
    FARTHEST,
    always_stops,
    beyond_block,
    ends_block,
    finished_by,
    needed_by,
    pass_by,
)
from acoviz.checker.judgments.repeated import WAIT_REPEATED, hoists
from acoviz.checker.model.queues import CheckWaits
from acoviz.checker.repair.patching import Patch, address_sequence_start
from acoviz.checker.reports.findings import Finding
from acoviz.checker.silencing import Silence
from acoviz.dataflow import PassTrace, Reason
from acoviz.ir import Instruction, Program
from acoviz.ir.waits import counts_of, is_filler
from acoviz.isa.counters import EXPERT_WAIT, Counter, Counts, X, counter_limits, describe_counts
from acoviz.paths.ways import instructions_between
from acoviz.queues.ages import Flight
from acoviz.queues.model import Finished
from acoviz.queues.operations import Operation, is_coherent, is_full_wait
from acoviz.queues.traffic import Traffic
from acoviz.wording import name_lines, plural

WAITS_FOR_NOTHING = "waits-for-nothing"
STRICTER_THAN_NEEDED = "stricter-than-needed"
RULES = WAITS_FOR_NOTHING, STRICTER_THAN_NEEDED, WAIT_REPEATED, NEEDLESS_BARRIER


class Saving(Protocol):
    """A change that makes code wait less."""

    @property
    def wait(self) -> Instruction: ...

    def apply(self, patch: Patch) -> Finding: ...


@dataclass
class _Plan:
    """For one counter of one wait."""

    keeps: int | None
    """The count that stays at the wait."""
    freed: list[Flight]
    later: dict[int, int] = field(default_factory=dict)
    """The count to wait for before each of some later positions."""
    handed: dict[int, list[Flight]] = field(default_factory=dict)
    """What is left to a later wait that is there already, by its position."""
    relied_on: Sequence[Instruction] = ()
    """The waits of other blocks that finish the rest."""
    gain: int = 0


@dataclass
class Relaxation:
    """New counts for a wait, and the waits that must then follow."""

    wait: Instruction
    before: dict[Counter, int]
    after: dict[Counter, int]
    later: list[tuple[Instruction, dict[Counter, int]]]
    causes: tuple[Instruction, ...]
    gain: int
    follows: Instruction | None
    """The earlier wait whose note leaves it something to finish."""

    @property
    def rule(self) -> str:
        return STRICTER_THAN_NEEDED if self.causes else WAITS_FOR_NOTHING

    def apply(self, patch: Patch) -> Finding:
        generation = patch.program.generation
        changed = {counter: count for counter, count in self.before.items() if self.after.get(counter) != count}
        subject = f"{describe_counts(changed, generation)} at {self.wait.where}"
        if self.gain:
            message = f"{subject} stalls for {name_lines(self.causes)} sooner than needed."
            message += f" The change lets {plural(self.gain, 'more instruction')} run meanwhile."
        elif self.causes:
            message = f"{subject} is stricter than needed: a weaker count, or the wait after it, does its job."
        else:
            message = f"{subject} waits for nothing."
        if self.follows and self.causes:
            message = f"Once the note on {self.follows.where} is applied, {message}"
        reason = Reason(self.rule, message, self.wait, self.causes)
        edits = [patch.recount(self.wait, self.after, reason)]
        for consumer, counts in self.later:
            edits += patch.insert(counts, consumer, reason)
        details = self.rule, message, self.wait, self.causes, (), tuple(edits)
        return Finding("needless-wait", "note", *details, gain=self.gain)


def _fillers_from(code: Sequence[Instruction], position: int) -> Sequence[Instruction]:
    """The run of waits and nops that starts there, and the instruction after it."""
    stop = position
    while stop < min(position + FARTHEST, len(code)) and is_filler(code[stop]):
        stop += 1
    return code[position : stop + 1]


def _is_fence(following: Instruction, counters: Collection[Counter]) -> bool:
    """A wait right before a barrier or a cache operation is meant for whatever is in flight.

    So is one for xcnt before an access that must not happen twice, as it would if an older one were replayed.
    """
    traits = following.opcode.traits
    happens_once = "atomic" in traits or "prefetch" in traits or is_coherent(following)
    return not traits.isdisjoint(("barrier", "cache")) or (X in counters and happens_once)


class _Search:
    """Goes through the waits in the order of the flow, so that the first of two that do one job is the one to give."""

    def __init__(self, record: PassTrace, repairs: Patch, silence: Silence):
        self._record = record
        self._program = record.program
        self._silence = silence
        self._limits = counter_limits(self._program.generation, expert=True)
        self._fixed = set(repairs.replaced)
        """The waits that must stay as they are."""
        self._relaxed: set[int] = set()
        self._inherited: dict[int, tuple[Instruction, list[Flight]]] = {}
        """What earlier waits of its block leave to a wait, and the last of them."""
        self._block = 0
        self._code: Sequence[Instruction] = ()

    def savings(self, traffic: Traffic) -> Iterator[Saving]:
        waits = list(self._waits())
        finished = {
            wait.id: done
            for _, _, wait, done in waits
            if not self._silence.covers(wait, WAIT_REPEATED, "needless-wait")
        }
        for hoist in hoists(self._program, traffic, finished) if not self._program.target.has.store_counter else ():
            self._relaxed.update(each.id for each in (hoist.first, *hoist.repeats))
            self._fixed.update(each.id for each in (hoist.first, *hoist.repeats, *hoist.relied_on))
            yield hoist
        for block, position, wait, done in waits:
            self._block, self._code = block, self._record.history[block][-1].code
            if wait.id not in self._fixed:
                yield from self._relax(position, done)

    def _waits(self) -> Iterator[tuple[int, int, Instruction, Finished]]:
        """Those that may be changed, each with its block and position."""
        for block in self._program.flow.order:
            visit = self._record.history[block][-1]
            for position, edits in visit.edits.items():
                wait, done = visit.code[position], edits[0].reasons[0].evidence_of(Finished)
                has_counts = wait.opcode.is_counter_wait or wait.name == EXPERT_WAIT
                if (
                    done
                    and has_counts
                    and wait.id not in self._fixed
                    and not is_full_wait(wait, self._program.generation)
                ):
                    yield block, position, wait, done

    def _relax(self, position: int, done: Finished) -> Iterator[Relaxation]:
        wait, *following = _fillers_from(self._code, position)
        giver, inherited = self._inherited.pop(wait.id, (None, []))
        finished = self._youngest([*done.flights, *inherited])
        plans: dict[Counter, _Plan] = {}
        for counter, count in done.counts.items():
            # Compilers write the largest count where they would need a larger one.
            if counter not in done.ordering_left | done.already_repaired and count < self._limits[counter] - 1:
                flights = [flight for flight in finished if flight.operation.queue.counter == counter]
                if flights and any(self._counts(each).get(counter) == count for each in following):
                    continue  # of two equal waits in a row, the second is the needless one
                if plan := self._plan(position, counter, count, flights):
                    plans[counter] = plan
        # A store that has finished has read its data, which the counter of the data alone does not show.
        if not plans or any(f.operation.holds and f.operation.queue.counter not in done.counts for f in finished):
            return
        relaxation = self._combined(position, dict(done.counts), plans, giver)
        is_silenced = self._silence.covers(wait, relaxation.rule, "needless-wait")
        is_fence = bool(following) and _is_fence(following[-1], plans)
        if is_silenced or is_fence or address_sequence_start(self._code, position) is not None:
            return
        self._relaxed.add(wait.id)
        for plan in plans.values():
            self._fixed.update(each.id for each in plan.relied_on)
            for place, flights in plan.handed.items():
                heir = self._code[place].id
                self._inherited[heir] = wait, [*self._inherited.get(heir, (wait, []))[1], *flights]
        yield relaxation

    def _counts(self, instruction: Instruction) -> Counts:
        return counts_of(instruction, self._program.generation) or {}

    def _youngest(self, flights: Sequence[Flight]) -> list[Flight]:
        """One of each operation, and none that a full counter has finished. Waits can hand them on without end."""
        found: dict[Operation, Flight] = {}
        for flight in sorted(flights, key=lambda flight: flight.count):
            if flight.count < self._limits[flight.operation.queue.counter]:
                found.setdefault(flight.operation, flight)
        return list(found.values())

    def _combined(
        self, position: int, before: dict[Counter, int], plans: dict[Counter, _Plan], giver: Instruction | None
    ) -> Relaxation:
        after = {counter: count for counter, count in before.items() if counter not in plans}
        after |= {counter: plan.keeps for counter, plan in plans.items() if plan.keeps is not None}
        later: dict[int, dict[Counter, int]] = {}
        for counter, plan in plans.items():
            for place, count in plan.later.items():
                later.setdefault(place, {})[counter] = count
        causes = {each.id: each for plan in plans.values() for flight in plan.freed for each in flight.producers}
        gain = max(plan.gain for plan in plans.values()) if causes else 0
        follow = [(self._code[place], later[place]) for place in sorted(later)]
        return Relaxation(
            self._code[position], before, after, follow, tuple(causes[each] for each in sorted(causes)), gain, giver
        )

    def _plan(self, position: int, counter: Counter, count: int, flights: list[Flight]) -> _Plan | None:
        """The weakest count that will do. None if that is the one it has."""
        delivered = 0
        for flight in flights:
            delivered |= flight.operation.writes
        keeps = min((flight.count for flight in flights if flight.operation.ordering), default=None)
        while keeps is None or keeps > count:
            free = [flight for flight in flights if keeps is None or flight.count < keeps]
            plan = _Plan(keeps, free or flights)
            if not (stuck := {flight.operation for flight in self._follow(position, counter, free, delivered, plan)}):
                return plan
            keeps = min(flight.count for flight in flights if flight.operation in stuck)
        return None

    def _follow(self, start: int, counter: Counter, free: list[Flight], delivered: int, plan: _Plan) -> list[Flight]:
        """Fill in the plan's later waits. Returns the flights that cannot be left in flight, if any."""
        program, position = self._program, start
        while free and (position := position + 1) < len(self._code):
            instruction = self._code[position]
            if always_stops(instruction.opcode) or position > start + FARTHEST:
                return free
            if ends_block(instruction.opcode):
                break
            if is_filler(instruction):
                if covered := finished_by(instruction, free, program):
                    plan.handed[position] = covered
                    free = [flight for flight in free if flight not in covered]
                continue
            if needed := needed_by(instruction, free, program):
                if not plan.gain:
                    return needed
                count = min(self._limits[counter] - 1, *(flight.count for flight in needed))
                plan.later[position] = count
                free = [flight for flight in free if flight.count < count]
            plan.gain += bool(free)
            free, stuck = pass_by(instruction, free, delivered, program)
            if stuck:
                return stuck
        return self._leave_block(start, position, free, delivered, plan) if free else []

    def _leave_block(self, start: int, position: int, free: list[Flight], delivered: int, plan: _Plan) -> list[Flight]:
        """No wait is put in another block, where it would stall other paths too."""

        def stays(wait: Instruction) -> bool:
            return wait.id not in self._relaxed and wait is not self._code[start]

        if all(flight.producers for flight in free):
            onward = beyond_block(self._program, (self._block, position), free, delivered, stays)
            if onward and plan.gain + onward.gain:
                plan.relied_on = onward.waits
                plan.gain += onward.gain
                return []
        return free


def savings(record: PassTrace, repairs: Patch, silence: Silence) -> list[Saving]:
    """The waits that `repairs` tightens are left alone."""
    around = cast(CheckWaits, record.analysis).around
    barriers = idle_barriers(around, silence) if around.shares_lds and not repairs else ()
    return [*_Search(record, repairs, silence).savings(around.traffic), *barriers]


def patch_of(program: Program, chosen: Sequence[Saving]) -> tuple[list[Finding], Patch]:
    patch = Patch(program)
    return [relaxation.apply(patch) for relaxation in chosen], patch


def without_harm(chosen: Sequence[Saving], harm: Sequence[Reason], program: Program) -> list[Saving]:
    """Leave alone the waits between each new hazard's causes and its consumer. If that is none, all of them.

    Any edit can be dropped alone: an unchanged wait finishes all that an earlier one hands to it.
    """
    spared = set()
    for reason in harm:
        stops = [each for each in (*reason.causes, reason.consumer) if each]
        spared |= {each.id for each in instructions_between(program, stops)}
    kept = [relaxation for relaxation in chosen if relaxation.wait.id not in spared]
    return kept if len(kept) < len(chosen) else []
