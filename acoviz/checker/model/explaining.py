"""`why` for code that was checked: what each wait protects, and what protects each consumer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from acoviz.checker.lds.pipelines import describe_pipeline
from acoviz.checker.model.clashes import Clash, register_clash
from acoviz.checker.model.conflicts import (
    READ_AFTER_LOAD,
    USE_AFTER_VALU,
    WRITE_AFTER_LOAD,
    WRITE_AFTER_READ,
    WRITE_BEFORE_REPLAY,
    Fault,
    why_that_count,
)
from acoviz.checker.model.memory_order import MEMORY_ORDER, barrier_after
from acoviz.checker.model.surroundings import Surroundings
from acoviz.dataflow import PassTrace, Reason, ReasonRole
from acoviz.ir import Instruction
from acoviz.ir.neighbours import Neighbours
from acoviz.ir.waits import counts_of
from acoviz.isa.counters import Counter, describe_counts
from acoviz.isa.queues import Queue
from acoviz.isa.registers import describe_registers
from acoviz.paths.ways import instructions_between
from acoviz.queues.ages import Flight
from acoviz.queues.model import Finished
from acoviz.queues.operations import Role, issues_operations, operations_of
from acoviz.wording import capitalized, name_lines, plural

_VERBS = {
    READ_AFTER_LOAD: "reads {}, loaded at",
    WRITE_AFTER_LOAD: "overwrites {}, loaded at",
    WRITE_AFTER_READ: "overwrites {}, read late by",
    WRITE_BEFORE_REPLAY: "overwrites {}, needed for a replay of",
    USE_AFTER_VALU: "uses {}, written by the VALU at",
}
_HANDED_OVER = Role.LDS_WRITE, Role.LOAD_INTO_LDS, Role.FLAT_STORE, Role.STORE
_FARTHEST_USE = 256


class _Use(NamedTuple):
    flight: Flight
    consumer: Instruction
    distance: int
    clash: Clash


class Explainer:
    def __init__(self, record: PassTrace, around: Surroundings):
        self._record = record
        self._around = around
        self._program = record.program
        self._neighbours = Neighbours(record.program)

    @cached_property
    def _notes(self) -> dict[int, list[Reason]]:
        """What each block's last visit noted, by instruction."""
        settled = (edits for visits in self._record.history if visits for edits in visits[-1].edits.values())
        return {edits[0].instruction.id: [edit.reasons[0] for edit in edits] for edits in settled}

    def _retirements(self) -> Iterator[tuple[Instruction, Finished]]:
        for note in (note for notes in self._notes.values() for note in notes):
            if note.consumer and (retirement := note.evidence_of(Finished)):
                yield note.consumer, retirement

    @cached_property
    def _finishing(self) -> dict[int, list[Instruction]]:
        """The waits that finish each producer's own operation."""
        found: dict[int, list[Instruction]] = {}
        for wait, retirement in self._retirements():
            for flight in retirement.flights:
                for producer in flight.producers if not flight.operation.finished_by else ():
                    found.setdefault(producer.id, []).append(wait)
        return found

    @cached_property
    def _faults(self) -> dict[int, list[Instruction]]:
        """The instructions that come too early for each producer."""
        found: dict[int, list[Instruction]] = {}
        for note in (note for notes in self._notes.values() for note in notes):
            if fault := note.evidence_of(Fault):
                for producer in {each.id for conflict in fault.conflicts for each in conflict.flight.producers}:
                    found.setdefault(producer, []).append(fault.consumer)
        return found

    @cached_property
    def _guards(self) -> dict[int, list[tuple[Instruction, Finished]]]:
        """The waits that stand before each barrier."""
        found: dict[int, list[tuple[Instruction, Finished]]] = {}
        for wait, retirement in self._retirements():
            if barrier := self._barrier_after(wait):
                found.setdefault(barrier.id, []).append((wait, retirement))
        return found

    def _barrier_after(self, wait: Instruction) -> Instruction | None:
        block, position = self._program.places[wait.id]
        return barrier_after(self._program.blocks[block].instructions, position)

    def reasons(self, instruction: Instruction) -> list[Reason]:
        if instruction.id not in self._program.places:
            return []
        reasons = []
        for note in self._notes.get(instruction.id, ()):
            if retirement := note.evidence_of(Finished):
                reasons += [self._for_count(instruction, retirement, counter) for counter in sorted(retirement.counts)]
            else:
                reasons.append(note)
        if instruction.opcode.is_counter_wait and not reasons:
            is_known = counts_of(instruction, self._program.generation) is not None
            why = (
                "has only the largest counts, so it waits for nothing"
                if is_known
                else "takes its count from a register"
            )
            words = f"{capitalized(instruction.where)} {why}."
            reasons.append(Reason("nothing", words, role=ReasonRole.IDLE))
        reported = {cause.id for reason in reasons for cause in reason.causes}
        reasons += self._for_barrier(instruction) if "barrier" in instruction.opcode.traits else ()
        return [*reasons, *self._for_consumer(instruction, reported), *self._for_producer(instruction)]

    def _for_count(self, wait: Instruction, retirement: Finished, counter: Counter) -> Reason:
        count = describe_counts({counter: retirement.counts[counter]}, self._program.generation)
        flights = [flight for flight in retirement.flights if flight.operation.queue.counter == counter]
        flights.sort(key=lambda flight: flight.count)
        pipeline = self._pipeline(wait, counter, retirement.counts[counter])
        uses = list(filter(None, [self._first_use(wait, flight) for flight in flights]))
        if uses:
            strictest = min(uses, key=lambda use: (use.flight.count, use.distance))
            if not any(other.operation.ordering and other.count < strictest.flight.count for other in flights):
                nearest = min(uses, key=lambda use: (use.distance, use.flight.count))
                return self._for_use(wait, count, strictest, nearest, pipeline)
        if seen := [flight for flight in flights if flight.producers]:
            return self._for_ordering(wait, count, seen, pipeline)
        if flights:
            return Reason("unknown", f"{count} is for what code that is not shown may have left in flight.", wait)
        if counter in retirement.already_repaired:
            words = f"{count} finishes nothing once the wait that is missing before it has been put in."
            return Reason("too-late", words, wait, counter=counter)
        if pipeline:
            return Reason(MEMORY_ORDER, f"{count} finishes the loads into LDS of an earlier trip.{pipeline}", wait)
        if counter in retirement.ordering_left:
            words = f"{count} finishes no load whose result is used. It may be there to finish an earlier write."
            return Reason(MEMORY_ORDER, words, wait)
        return Reason(
            "nothing", f"{count} finishes nothing that is needed.", wait, counter=counter, role=ReasonRole.IDLE
        )

    def _pipeline(self, wait: Instruction, counter: Counter, count: int) -> str:
        if not (self._around.loads_into_lds and wait.id in self._around.races.finishing_waits):
            return ""
        words = describe_pipeline(self._program, self._around.traffic, self._around.races, wait, counter, count)
        return words and f" {words}"

    def _for_ordering(self, wait: Instruction, count: str, flights: Sequence[Flight], pipeline: str) -> Reason:
        operation = next((flight for flight in flights if flight.operation.ordering), flights[0]).operation
        producers = tuple(
            each for flight in flights if flight.operation.role is operation.role for each in flight.producers
        )
        what = f"the {operation.role} at {name_lines(producers)}"
        barrier = self._barrier_after(wait)
        if barrier and operation.role in _HANDED_OVER:
            purpose = f"so that other waves can see its data after the barrier at {barrier.where}"
        elif barrier and operation.queue is Queue.LDS:
            purpose = f"so that other waves can overwrite its data after the barrier at {barrier.where}"
        elif operation.role in (Role.LDS_WRITE, Role.LOAD_INTO_LDS):
            purpose = "so that its data can be read"
        else:
            barrier, purpose = None, "which may order memory" if operation.ordering else "though nothing near uses it"
        words = f"{count} finishes {what}, {purpose}.{pipeline}"
        return Reason(MEMORY_ORDER, words, barrier or wait, producers, 0, operation.queue.counter)

    def _for_use(self, wait: Instruction, count: str, strictest: _Use, nearest: _Use, pipeline: str) -> Reason:
        """A use accounts for the count only if nothing on the way to it would have allowed a larger one."""
        use = strictest if self._is_direct(wait, strictest) else nearest
        flight, producers = use.flight, name_lines(use.flight.producers, "or")
        does = f"{use.consumer.where} {_VERBS[use.clash.rule].format(describe_registers(use.clash.registers))}"
        if not self._is_direct(wait, use):
            words = f"{count} comes early. What it finishes is first used {self._when(wait, use)}, after younger "
            words += f"operations have been issued: {does} {producers}."
        else:
            words = f"{count}: {does} {producers}; {why_that_count(flight)}."
        if use is not strictest:
            words += (
                f" The wait also finishes {name_lines(strictest.flight.producers, 'or')}, which is not needed until "
                f"{strictest.consumer.where}, {self._when(wait, strictest)}."
            )
        counter = flight.operation.queue.counter
        return Reason(use.clash.rule, words + pipeline, use.consumer, flight.producers, use.clash.registers, counter)

    def _is_direct(self, wait: Instruction, use: _Use) -> bool:
        """Whether no younger operation of its queue is issued between the wait and the use."""
        queue, program = use.flight.operation.queue, self._program
        between = (
            each for each in instructions_between(program, (wait, use.consumer)) if issues_operations(each.opcode)
        )
        return not (
            queue.in_order and any(op.queue is queue for each in between for op in operations_of(each, program))
        )

    def _when(self, wait: Instruction, use: _Use) -> str:
        is_behind = self._program.places[use.consumer.id] < self._program.places[wait.id]
        return "in the next trip" if is_behind else f"{plural(use.distance, 'instruction')} later"

    def _first_use(self, wait: Instruction, flight: Flight) -> _Use | None:
        """The VALU does not wait for itself on a counter, so the use of its result may be a later one."""
        operation, start, distance = flight.operation, wait, 0
        while use := self._neighbours.next_use(start, operation.writes, operation.writes | operation.holds):
            if clash := register_clash(operation, use[1], self._program):
                return _Use(flight, use[1], distance + use[0], clash)
            block, position = self._program.places[use[1].id]
            rest = self._program.blocks[block].instructions[position + 1 : position + 2]
            if operation.role is not Role.VALU_RESULT or not rest or distance > _FARTHEST_USE:
                break
            start, distance = rest[0], distance + use[0] + 1
        return None

    def _for_barrier(self, barrier: Instruction) -> Iterator[Reason]:
        for each in self._program.blocks[self._program.places[barrier.id][0]].instructions:
            yield from (n for n in self._notes.get(each.id, ()) if n.rule == MEMORY_ORDER and n.consumer == barrier)
        for wait, retirement in self._guards.get(barrier.id, ()):
            for role in _HANDED_OVER:
                flights = [flight for flight in retirement.flights if flight.operation.role is role]
                if producers := tuple(each for flight in flights for each in flight.producers):
                    words = (
                        f"The wait at {wait.where} has finished the {role} at {name_lines(producers)}, "
                        "so other waves can see its data after this barrier."
                    )
                    yield Reason("already-waited", words, barrier, (*producers, wait))

    def _for_consumer(self, instruction: Instruction, reported: set[int]) -> Iterator[Reason]:
        for producer, registers in self._neighbours.writers(instruction, instruction.operand_reads):
            waits = self._finishing.get(producer.id, ()) if not producer.opcode.is_valu else ()
            if producer.id not in reported and (nearest := self._neighbours.nearest_before(instruction, waits)):
                words = (
                    f"{capitalized(instruction.where)} reads {describe_registers(registers)}, loaded at "
                    f"{producer.where}. The wait at {name_lines(nearest, 'or')} has finished that load."
                )
                yield Reason("already-waited", words, instruction, (producer,), registers)

    def _for_producer(self, instruction: Instruction) -> Iterator[Reason]:
        subject = capitalized(instruction.where)
        if early := self._faults.get(instruction.id):
            words = f"{subject} may still be in flight at {name_lines(early)}, where a wait is missing."
            yield Reason("in-flight", words, early[0], (instruction,), instruction.writes, role=ReasonRole.FAULT)
        elif waits := self._finishing.get(instruction.id):
            words = f"{subject} is in flight until the wait at {name_lines(waits, 'or')}."
            yield Reason("in-flight", words, waits[0], (instruction,), instruction.writes)
