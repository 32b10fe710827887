"""Answers `why` from the pass's record: for its own waits, and for lines that need none.

The pass has no reasons for a wait of the input. That gets the same account as in checked code.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import takewhile
from typing import cast

from acoviz.dataflow import Edit, PassTrace, Reason, ReasonRole
from acoviz.ir import Instruction
from acoviz.ir.neighbours import Neighbours
from acoviz.ir.waits import is_filler, next_real_instruction
from acoviz.isa.counters import EXP, Counter
from acoviz.isa.immediates import decode_depctr
from acoviz.isa.opcodes import Format
from acoviz.isa.registers import RegisterMask, describe_registers
from acoviz.passes.insert_waitcnt import wording
from acoviz.passes.insert_waitcnt.emit import Settled
from acoviz.passes.insert_waitcnt.entries import PendingRegisters
from acoviz.passes.insert_waitcnt.logged import NOT_IN_LOG
from acoviz.passes.insert_waitcnt.register_needs import RegisterNeed
from acoviz.passes.insert_waitcnt.state import COUNTERS, WaitState
from acoviz.wording import capitalized


class PassReasons:
    def __init__(self, trace: PassTrace):
        self.trace = trace
        self.result = trace.result
        self.neighbours = Neighbours(trace.result)
        self.changes: dict[int, list[tuple[int, Edit]]] = {}
        """By instruction, with the round of each."""
        self.retired: dict[int, list[tuple[Counter, PendingRegisters]]] = {}
        """By wait, in the block's last round."""
        self.settlers: dict[int, list[tuple[Instruction, RegisterMask]]] = {}
        """By producer."""
        self.made_for: dict[int, dict[int, Instruction]] = {}
        """By consumer, the instructions inserted or changed for it."""
        for visits in trace.history:
            for visit in visits:
                for edit in (edit for edits in visit.edits.values() for edit in edits):
                    if edit.action != "note":
                        self._index_change(visit.round, edit)
                    elif visit is visits[-1] and (retirement := edit.reasons[0].evidence_of(Settled)):
                        self._index_retirement(edit.instruction, retirement)

    def _index_change(self, turn: int, edit: Edit) -> None:
        self.changes.setdefault(edit.instruction.id, []).append((turn, edit))
        for reason in edit.reasons:
            if reason.consumer:
                self.made_for.setdefault(reason.consumer.id, {})[edit.instruction.id] = edit.instruction

    def _index_retirement(self, wait: Instruction, retirement: Settled) -> None:
        self.retired.setdefault(wait.id, []).extend(retirement.retired)
        for _, entry in retirement.retired:
            for cause in entry.causes:
                self.settlers.setdefault(cause.id, []).append((wait, entry.registers))

    def explain(self, instruction: Instruction) -> Sequence[Reason]:
        own = self._changes(instruction)
        if instruction.id not in self.result.places:  # a barrier, or another pass's instruction
            return [*self._made_for(instruction), *own]
        if own and instruction.opcode.is_salu:
            return [*own, *self._also_settled(instruction, own), *self._overtaken(instruction, own)]
        if instruction.opcode.is_counter_wait:
            return self.trace.as_checked(instruction)
        if instruction.name == "s_waitcnt_depctr":
            return list(self._existing_depctr(instruction))
        if "barrier" in instruction.opcode.traits:
            return self._barrier(instruction)
        needed = self._made_for(instruction)
        found = [
            *needed,
            *self._needs_no_wait(instruction, sum({r.registers for r in needed})),
            *self._result(instruction),
        ]
        if not found and (instruction.operand_reads or instruction.writes):
            words = f"{capitalized(instruction.where)} needs no wait for memory: nothing in flight conflicts with it."
            return [Reason("no-wait", words, instruction)]
        return found

    @cached_property
    def _has_markers(self) -> bool:
        return any(each.opcode.format is Format.PSEUDO_BARRIER for each in self.trace.program.instructions)

    def _barrier(self, barrier: Instruction) -> list[Reason]:
        """The waits for a barrier were made for the markers that stand right before it."""
        block, position = self.trace.program.places[barrier.id]
        before = reversed(self.trace.program.blocks[block].instructions[:position])
        markers = takewhile(lambda each: each.opcode.format is Format.PSEUDO_BARRIER or is_filler(each), before)
        reasons = [reason for each in (*markers, barrier) for reason in self._made_for(each)]
        if barrier.name == "s_barrier_wait":
            return reasons or [Reason("barrier", wording.second_half(barrier), barrier)]
        alone = self.result.workgroup_size <= self.result.wave_size
        if not (alone or self._has_markers):
            reasons += self.trace.as_checked(barrier)
            if any(reason.role is ReasonRole.FAULT for reason in reasons):
                reasons.append(Reason("no-marker", wording.NO_MARKERS, barrier))
        return reasons or [Reason("barrier", wording.plain_barrier(barrier, alone=alone), barrier)]

    def _changes(self, instruction: Instruction) -> list[Reason]:
        """A later loop round that tightens a count outdates the reasons for it."""
        reasons: list[Reason] = []
        for turn, edit in self.changes.get(instruction.id, ()):
            tightened = {reason.counter for reason in edit.reasons}
            reasons = [*edit.reasons, *(r for r in reasons if r.counter not in tightened and r.rule != "loop")]
            if turn > 1:
                reasons.append(Reason("loop", wording.later_round(turn, edit.before)))
        return [self._with_joins(reason, instruction) for reason in reasons]

    def _with_joins(self, reason: Reason, wait: Instruction) -> Reason:
        if isinstance(reason.words, RegisterNeed):
            return reason._replace(words=partial(reason.words.with_joins, self.trace, wait))
        return reason

    def _made_for(self, consumer: Instruction) -> list[Reason]:
        reasons = []
        for made in self.made_for.get(consumer.id, {}).values():
            theirs = self._changes(made)
            if ours := [reason for reason in theirs if reason.consumer and reason.consumer.id == consumer.id]:
                reasons += ours + [reason for reason in theirs if reason.rule == NOT_IN_LOG]
        return reasons

    def _also_settled(self, wait: Instruction, reasons: list[Reason]) -> Iterator[Reason]:
        named = {cause.id for reason in reasons for cause in reason.causes}
        if others := [each for each in self.retired.get(wait.id, ()) if named.isdisjoint(c.id for c in each[1].causes)]:
            yield Settled(others).reason()._replace(words=f"It also settles {wording.settled(others)}.")

    def _overtaken(self, wait: Instruction, reasons: list[Reason]) -> Iterator[Reason]:
        rounds = len(self.trace.history[self.result.places[wait.id][0]])
        last_change = self.changes[wait.id][-1][0]
        if last_change < rounds and wait.id not in self.retired and any(reason.registers for reason in reasons):
            yield Reason("loop", wording.overtaken(last_change))

    def _state_before(self, instruction: Instruction) -> WaitState | None:
        steps = self.trace.steps_of(instruction)
        return cast(WaitState | None, steps[-1].state_before) if steps else None

    def _existing_depctr(self, wait: Instruction) -> Iterator[Reason]:
        following = next_real_instruction(self.result, wait)
        if decode_depctr(wait.imm).get("vm_vsrc") == 0 and following and "barrier" in following.opcode.traits:
            yield Reason("release", wording.sent_before_barrier(following), following)

    def _needs_no_wait(self, instruction: Instruction, explained: RegisterMask) -> Iterator[Reason]:
        used = (instruction.operand_reads | instruction.writes) & ~explained
        for producer, registers in self.neighbours.writers(instruction, instruction.operand_reads & ~explained):
            waits = [wait for wait, settled in self.settlers.get(producer.id, ()) if settled & registers]
            if waits := waits and self.neighbours.nearest_before(instruction, waits):
                words = wording.was_settled(registers, producer, waits, instruction)
                yield Reason("settled", words, instruction, (producer,), registers)
                used &= ~registers
        # Only another memory instruction, or a branch's other side, can touch a busy register without a wait.
        block = self.result.places[instruction.id][0]
        inherited = cast(WaitState, self.trace.history[block][-1].entry).busy
        if used and (inherited & used or not (instruction.opcode.is_valu or instruction.opcode.is_salu)):
            state = self._state_before(instruction)
            for counter in COUNTERS:
                for entry in state.entries[counter] if state else ():
                    harmless = entry.registers & used & (instruction.writes if counter is EXP else -1)
                    if harmless and not any(
                        w.line == instruction.line for c in entry.causes for w, _ in self.settlers.get(c.id, ())
                    ):
                        words = wording.harmless(instruction, harmless, entry)
                        yield Reason("no-wait", words, instruction, entry.causes, harmless)

    def _result(self, producer: Instruction) -> Iterator[Reason]:
        if settlers := self.settlers.get(producer.id):
            registers = 0
            for _, settled in settlers:
                registers |= settled
            words = f"It holds {describe_registers(registers)} until {wording.waits_at([w for w, _ in settlers])}."
            yield Reason("holds", words, None, (producer,), registers)
