"""`why` for finished code: the account of each wait, and which waits serve each load, use and barrier."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from acoviz.checker.accounts.account import Accounts
from acoviz.checker.accounts.sentences import named, reasons_of
from acoviz.checker.model.conflicts import MISSING_BARRIER, Fault
from acoviz.checker.model.judge import Judge
from acoviz.checker.model.memory_order import MEMORY_ORDER
from acoviz.checker.model.surroundings import Surroundings
from acoviz.dataflow import PassTrace, Reason, ReasonRole
from acoviz.dataflow.forks import issued_at
from acoviz.ir import Instruction
from acoviz.ir.waits import counts_of
from acoviz.isa.registers import describe_registers
from acoviz.queues.model import Finished
from acoviz.wording import capitalized, name_lines

if TYPE_CHECKING:
    from acoviz.checker.races.pipelines import Pipelines


class CheckedReasons:
    def __init__(self, record: PassTrace, around: Surroundings, judge: Judge):
        self._record = record
        self._around = around
        self._judge = judge
        self._program = record.program
        self._neighbours = around.neighbours

    @cached_property
    def accounts(self) -> Accounts:
        faults = (note.evidence_of(Fault) for notes in self._notes.values() for note in notes)
        errors = {fault.consumer.id: fault for fault in faults if fault and not fault.doubt}
        return Accounts(self._around, self._judge, errors)

    @cached_property
    def _notes(self) -> dict[int, list[Reason]]:
        """What each block's last visit noted, by instruction."""
        settled = (edits for visits in self._record.history if visits for edits in visits[-1].edits.values())
        return {edits[0].instruction.id: [edit.reasons[0] for edit in edits] for edits in settled}

    def _waits(self) -> Iterator[tuple[Instruction, Finished]]:
        for note in (note for notes in self._notes.values() for note in notes):
            if note.consumer and (finished := note.evidence_of(Finished)):
                yield note.consumer, finished

    @cached_property
    def _finishing(self) -> dict[int, list[Instruction]]:
        """The waits that finish each producer's own operation."""
        found: dict[int, list[Instruction]] = {}
        for wait, finished in self._waits():
            for flight in finished.flights:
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

    def reasons(self, instruction: Instruction) -> list[Reason]:
        if instruction.id not in self._program.places:
            return []
        block, position = self._program.places[instruction.id]
        instruction = self._program.blocks[block].instructions[position]  # as it was before any repair
        reasons = []
        for note in self._notes.get(instruction.id, ()):
            reasons += self._for_wait(instruction) if note.evidence_of(Finished) else [note]
        if instruction.opcode.is_counter_wait and not reasons:
            is_known = counts_of(instruction, self._program.generation) is not None
            why = (
                "has only the largest counts, so it waits for nothing"
                if is_known
                else "takes its count from a register"
            )
            words = f"{capitalized(instruction.where)} {why}."
            reasons.append(Reason("nothing", words, role=ReasonRole.IDLE))
        reasons += self._race_at(instruction)
        reported = {cause.id for reason in reasons for cause in reason.causes}
        reasons += self._for_barrier(instruction) if "barrier" in instruction.opcode.traits else ()
        return [*reasons, *self._for_consumer(instruction, reported), *self._for_producer(instruction)]

    def _race_at(self, access: Instruction) -> Iterator[Reason]:
        if self._around.shares_lds and (race := self._around.races.unordered.races.get(access.id)):
            causes = (race.meeting.older.instruction,)
            yield Reason(MISSING_BARRIER, race.meeting.story, access, causes, role=ReasonRole.FAULT)

    def _for_wait(self, wait: Instruction) -> list[Reason]:
        account = self.accounts.of(wait)
        reasons = reasons_of(account, self._program) if account else []
        for share in account.shares if account and self._around.loads_into_lds else ():
            if words := self._pipelines.describe(wait, share.counter, share.count):
                reasons.insert(1, Reason("pipeline", words, wait))
        return reasons

    @cached_property
    def _pipelines(self) -> Pipelines:
        from acoviz.checker.races.pipelines import Pipelines

        return Pipelines(self._program, self._around.traffic, self._around.races)

    def _separation(self, barrier: Instruction) -> Iterator[Reason]:
        """Only for the barrier of the whole workgroup, in code that writes LDS."""
        if not self._around.shares_lds or barrier.id not in (races := self._around.races).stretches.passages:
            return
        if found := races.stretches.separated(barrier):
            older, newer = found.older.instruction, found.newer.instruction
            words = (
                f"It separates {older.where}, where wave {found.older_wave} {found.older.kind.does} word {found.word} "
                f"of LDS, from {newer.where}, where wave {found.newer_wave} {found.newer.kind.does} that word."
            )
            yield Reason("separates", words, newer, (older,))
        elif races.workgroup.is_fully_known():
            words = "No two waves touch the same LDS on its two sides. It may still order global memory."
            yield Reason("separates", words, barrier)
        else:
            words = "No two accesses to LDS were found that it separates, but not all of them could be followed."
            yield Reason("separates", words, barrier)

    def _for_barrier(self, barrier: Instruction) -> Iterator[Reason]:
        yield from self._separation(barrier)
        for each in self._program.blocks[self._program.places[barrier.id][0]].instructions:
            yield from (n for n in self._notes.get(each.id, ()) if n.rule == MEMORY_ORDER and n.consumer == barrier)
        for wait, flights in self.accounts.guards(barrier):
            producers = tuple(each for flight in flights for each in flight.producers)
            words = (
                f"The wait at {wait.where} has finished {named(flights)}, for other waves to see after this barrier."
            )
            yield Reason("already-waited", words, barrier, (*producers, wait))

    def _for_consumer(self, instruction: Instruction, reported: set[int]) -> Iterator[Reason]:
        for producer, registers in self._neighbours.writers(instruction, instruction.operand_reads):
            waits = self._finishing.get(producer.id, ()) if not producer.opcode.is_valu else ()
            if producer.id not in reported and (nearest := self._neighbours.nearest_before(instruction, waits)):
                loaded = issued_at(self._program, [producer], instruction, "or")
                words = (
                    f"{capitalized(instruction.where)} reads {describe_registers(registers)}, loaded {loaded}. "
                    f"The wait at {name_lines(nearest, 'or')} has finished that load."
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
