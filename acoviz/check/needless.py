"""Finds waits that wait for nothing, or for more than the next instructions need.

Each operation that a wait finishes is followed to its first consumer in the block. It may stay in flight that long,
unless it meets the end of the block or something that the wait may be ordering it against: then the wait keeps it.
So every block leaves as little in flight as it did, and the edits of different waits cannot undo each other.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from acoviz.check.conflicts import register_clash
from acoviz.check.findings import Finding
from acoviz.check.in_flight import Flight
from acoviz.check.operations import Operation, Role, issues_operations, operations_of
from acoviz.check.patching import Patch, address_sequence_start
from acoviz.check.paths import instructions_between
from acoviz.check.retirement import Retirement
from acoviz.check.silencing import Silence
from acoviz.dataflow import PassTrace, Reason, Visit
from acoviz.dataflow.reasons import name_lines
from acoviz.ir import Instruction, Program
from acoviz.ir.waits import counts_of, is_filler
from acoviz.isa.counters import Counter, counter_limits, describe_counts
from acoviz.isa.opcodes import Opcode, matches
from acoviz.isa.queues import ORDERS_MEMORY, Queue
from acoviz.isa.registers import SGPR_COUNT, span

WAITS_FOR_NOTHING = "waits-for-nothing"
STRICTER_THAN_NEEDED = "stricter-than-needed"
RULES = WAITS_FOR_NOTHING, STRICTER_THAN_NEEDED

_FARTHEST = 256
_SGPRS = span(0, SGPR_COUNT)


@dataclass
class _Plan:
    """For one counter of one wait."""

    keeps: int | None
    """The count that stays at the wait."""
    later: dict[int, int] = field(default_factory=dict)
    """The count to wait for before each of some later positions."""
    handed: dict[int, list[Flight]] = field(default_factory=dict)
    """What is left to a later wait that is there already, by its position."""


@dataclass
class Relaxation:
    """New counts for a wait, and the waits that must then follow."""

    wait: Instruction
    before: dict[Counter, int]
    after: dict[Counter, int]
    later: list[tuple[Instruction, dict[Counter, int]]]
    causes: tuple[Instruction, ...]
    gain: int

    @property
    def rule(self) -> str:
        return STRICTER_THAN_NEEDED if self.causes else WAITS_FOR_NOTHING

    def apply(self, patch: Patch) -> Finding:
        generation = patch.program.generation
        changed = {counter: count for counter, count in self.before.items() if self.after.get(counter) != count}
        subject = f"{describe_counts(changed, generation)} at {self.wait.where}"
        if self.gain:
            plural = "s" * (self.gain != 1)
            message = f"{subject} stalls for {name_lines(self.causes)} too early."
            message += f" Waiting later lets {self.gain} more instruction{plural} run meanwhile."
        elif self.causes:
            message = f"{subject} is stricter than needed, or than the next wait leaves it."
        else:
            message = f"{subject} waits for nothing."
        reason = Reason(self.rule, message, self.wait, self.causes)
        edits = [patch.recount(self.wait, self.after, reason)]
        for consumer, counts in self.later:
            edits += patch.insert(counts, consumer, reason)
        details = self.rule, message, self.wait, self.causes, (), tuple(edits)
        return Finding("needless-wait", "note", *details, gain=self.gain)


@cache
def _always_stops(code: Opcode) -> bool:
    leaves = not code.traits.isdisjoint(("jump", "conditional_jump", "call", "indirect_jump", "end"))
    return leaves or not code.known or matches(code.name, ORDERS_MEMORY)


def _may_pass(operation: Operation, other: Operation, copies: bool) -> bool:
    """Whether a plain load may stay in flight beyond a later memory operation.

    Nothing marks an LDS load as half of an acquire, so it passes only what cannot overtake it. A store may be half of
    a release, unless it `copies` what the wait delivers.
    """
    if operation.queue is Queue.LDS:
        return other.queue is Queue.LDS
    if other.role is Role.LOAD:
        return not other.ordering
    return copies and other.role in (Role.STORE, Role.LDS_WRITE) and not other.writes


def _needs(instruction: Instruction, operation: Operation, program: Program) -> bool:
    if operation.role is Role.UNKNOWN:
        return bool((instruction.reads | instruction.writes) & _SGPRS)
    return register_clash(operation, instruction, program) is not None


class _BlockWaits:
    def __init__(self, program: Program, visit: Visit, untouchable: set[int], silence: Silence):
        self._program = program
        self._visit = visit
        self._code = visit.code
        self._untouchable = untouchable
        self._silence = silence
        self._inherited: dict[int, list[Flight]] = {}

    def relaxations(self) -> Iterator[Relaxation]:
        for position, edits in self._visit.edits.items():
            wait, retirement = self._code[position], edits[0].reasons[0].words
            if not isinstance(retirement, Retirement) or not wait.opcode.is_counter_wait:
                continue
            relaxation = None if wait.id in self._untouchable else self._relax(position, retirement)
            if relaxation and not self._silence.covers(wait, relaxation.rule, "needless-wait"):
                yield relaxation

    def _relax(self, position: int, retirement: Retirement) -> Relaxation | None:
        finished = [*retirement.finished, *self._inherited.pop(position, ())]
        limits = counter_limits(self._program.generation)
        plans: dict[Counter, _Plan] = {}
        for counter, count in retirement.counts.items():
            # Compilers write the largest count where they would need a larger one.
            if counter not in retirement.ordering_left and count < limits[counter] - 1:
                flights = [flight for flight in finished if flight.operation.queue.counter == counter]
                if (plan := self._plan(position, counter, count, flights)).keeps != count:
                    plans[counter] = plan
        # A store that has finished has read its data, which the counter of the data alone does not show.
        if not plans or any(f.operation.holds and f.operation.queue.counter not in retirement.counts for f in finished):
            return None
        if address_sequence_start(self._code, position) is not None:
            return None
        after, causes, last = dict(retirement.counts), {}, position
        later: dict[int, dict[Counter, int]] = {}
        for counter, plan in plans.items():
            if plan.keeps is None:
                del after[counter]
            else:
                after[counter] = plan.keeps
            for place, count in plan.later.items():
                later.setdefault(place, {})[counter] = count
            for place, flights in plan.handed.items():
                self._inherited.setdefault(place, []).extend(flights)
            last = max([last, *plan.later, *plan.handed])
            flights = [flight for flight in finished if flight.operation.queue.counter == counter]
            freed = [flight for flight in flights if plan.keeps is None or flight.count < plan.keeps] or flights
            causes |= {producer.id: producer for flight in freed for producer in flight.producers}
        gain = sum(not is_filler(each) for each in self._code[position:last]) if causes else 0
        follow = [(self._code[place], later[place]) for place in sorted(later)]
        return Relaxation(self._code[position], dict(retirement.counts), after, follow, tuple(causes.values()), gain)

    def _plan(self, position: int, counter: Counter, count: int, flights: list[Flight]) -> _Plan:
        delivered = 0
        for flight in flights:
            delivered |= flight.operation.writes
        keeps = min((flight.count for flight in flights if flight.operation.ordering), default=None)
        while keeps != count:
            plan = _Plan(keeps)
            free = [flight for flight in flights if keeps is None or flight.count < keeps]
            stuck = self._follow(position, counter, free, delivered, plan)
            if not stuck:
                return plan
            keeps = max(count, min(flight.count for flight in flights if flight.operation in stuck))
        return _Plan(count)

    def _follow(self, start: int, counter: Counter, free: list[Flight], delivered: int, plan: _Plan) -> set[Operation]:
        """Fill in the plan's later waits. Returns the operations that cannot be left in flight, if any."""
        program, gained = self._program, False
        for position in range(start + 1, min(len(self._code), start + _FARTHEST)):
            if not free:
                break
            instruction = self._code[position]
            if _always_stops(instruction.opcode) or instruction.name == "s_getpc_b64":
                break
            if is_filler(instruction):
                count = (counts_of(instruction, program.generation) or {}).get(counter)
                if count is not None and (covered := [flight for flight in free if flight.count >= count]):
                    plan.handed[position] = covered
                    free = [flight for flight in free if flight.count < count]
                continue
            if needed := [flight for flight in free if _needs(instruction, flight.operation, program)]:
                if not gained:
                    return {flight.operation for flight in needed}
                count = min(counter_limits(program.generation)[counter] - 1, *(flight.count for flight in needed))
                plan.later[position] = count
                free = [flight for flight in free if flight.count < count]
            gained = True
            for other in operations_of(instruction, program) if issues_operations(instruction.opcode) else ():
                copies = bool(instruction.reads & delivered)
                if stuck := {flight.operation for flight in free if not _may_pass(flight.operation, other, copies)}:
                    return stuck
                behind = other.queue if other.queue.in_order else None
                free = [f._replace(count=f.count + 1) if f.operation.queue is behind else f for f in free]
        return {flight.operation for flight in free}


def relaxations(record: PassTrace, repairs: Patch, silence: Silence) -> list[Relaxation]:
    """The waits that `repairs` tightens are left alone."""
    untouchable = set(repairs.replaced)
    return [
        relaxation
        for visits in record.history
        if visits and visits[-1].edits
        for relaxation in _BlockWaits(record.program, visits[-1], untouchable, silence).relaxations()
    ]


def patch_of(program: Program, chosen: Sequence[Relaxation]) -> tuple[list[Finding], Patch]:
    patch = Patch(program)
    return [relaxation.apply(patch) for relaxation in chosen], patch


def without_harm(chosen: Sequence[Relaxation], harm: Sequence[Reason], program: Program) -> list[Relaxation]:
    """Leave alone the waits between each new hazard's causes and its consumer. If that is none, all of them.

    Any edit can be dropped alone: an unchanged wait finishes all that an earlier one hands to it.
    """
    spared = set()
    for reason in harm:
        stops = [each for each in (*reason.causes, reason.consumer) if each]
        spared |= {each.id for each in instructions_between(program, stops)}
    kept = [relaxation for relaxation in chosen if relaxation.wait.id not in spared]
    return kept if len(kept) < len(chosen) else []
