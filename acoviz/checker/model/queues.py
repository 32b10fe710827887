"""Finds missing waits, by running the program against a model of the hardware's queues.

`QueueModel` says what may be in flight at each instruction, and `Judge` what the instruction comes too early for.

An instruction that comes too early is noted as a `Fault`, and the state goes on as if the wait had been there.

Following lanes and conditions is costly and seldom matters. So a first run ignores them, and only collects the
operations that something comes too early for. If there are any, a second run follows their lanes, asks whether the
path can run, and notes the faults.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from acoviz.checker.model import memory_order
from acoviz.checker.model.conflicts import Conflict, Fault
from acoviz.checker.model.judge import Judge
from acoviz.checker.model.surroundings import Surroundings
from acoviz.checker.silencing import Silence
from acoviz.dataflow import PassTrace, Reason, ReasonRole, Site, solve
from acoviz.ir import Instruction, Program
from acoviz.isa.opcodes import Opcode
from acoviz.queues.following import FollowQueues
from acoviz.queues.in_flight import WARNED, InFlight
from acoviz.queues.operations import Operation, Role

if TYPE_CHECKING:
    from acoviz.checker.accounts.explaining import CheckedReasons


class WaitRules(NamedTuple):
    """How a run treats what it finds."""

    silence: Silence = Silence()
    strict: bool = False
    repair_warnings: bool = False
    assume_repairs: bool = True
    """If not, it also notes the faults that the repair of an earlier one would end."""


class CheckWaits(FollowQueues):
    name = "check_waits"

    def __init__(self, around: Surroundings, rules: WaitRules, suspects: Collection[Operation] | None):
        """`suspects` is None for the first run, and what that one `met` for the second."""
        super().__init__(around.program, suspects or ())
        self.around, self.rules = around, rules
        self.judge = Judge(around)
        self.met: set[Operation] = set(suspects or ())
        self.left_out: set[int] = set()
        """The ids of the instructions at which strict mode may find more."""
        self._is_first_run = suspects is None
        self._explainer: CheckedReasons | None = None

    def always_matters(self, code: Opcode) -> bool:
        return super().always_matters(code) or bool(self.judge.questions(code))

    def step(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        if done := self.model.before(state, instruction):
            site.note(Reason("retires", done, instruction, done.producers, evidence=done, role=ReasonRole.FINISHES))
        conflicts = self.judge.conflicts(state, instruction)
        if conflicts and not self.rules.strict and any(each.strict for each in conflicts):
            conflicts = [each for each in conflicts if not each.strict]
            self.left_out.add(instruction.id)
        if conflicts:
            if self._is_first_run:
                self.met.update(conflict.flight.operation for conflict in conflicts)
            else:
                self._report(state, instruction, site, conflicts)
        if self.model.orders_writes(instruction):
            ordered = memory_order.lds_writes_at_barrier(state)
            if writes := tuple(each for conflict in ordered for each in conflict.flight.producers):
                site.note(memory_order.ordered_in_cu_mode(writes, site.code, site.position))
        self.model.after(state, instruction)

    def _report(self, state: InFlight, instruction: Instruction, site: Site, conflicts: list[Conflict]) -> None:
        """A warning finishes nothing, so that it cannot hide an error further on."""
        rules = self.rules
        conflicts = [each for each in conflicts if not rules.silence.covers(instruction, each.rule, "missing-wait")]
        heard = list(filter(None, [self.judge.weighed(state, each, instruction) for each in conflicts]))
        at_fault = {each.flight.producers[0].id for each in heard if rules.repair_warnings or not each.doubt}
        errors = tuple(conflict for conflict in heard if conflict.flight.producers[0].id in at_fault)
        if errors:
            fault = Fault(instruction, errors, self.program.generation)
            if rules.assume_repairs:
                fault.assume_repaired(state)
            else:
                fault.assume_gone(state)
            site.note(_as_reason(fault))
        doubted = [(each, state.pending.get(each.key)) for each in heard if each.doubt]
        if fresh := tuple(each for each, entry in doubted if (not entry.marks & WARNED if entry else not errors)):
            site.note(_as_reason(Fault(instruction, fresh, self.program.generation)))
        for conflict, entry in doubted:
            if entry and conflict.flight.operation.role is not Role.LOAD_INTO_LDS:
                state.pending[conflict.key] = entry._replace(marks=entry.marks | WARNED)

    def explain(self, trace: PassTrace, instruction: Instruction) -> Sequence[Reason]:
        from acoviz.checker.accounts.explaining import CheckedReasons

        self._explainer = self._explainer or CheckedReasons(trace, self.around, self.judge)
        return self._explainer.reasons(instruction)


def check_waits(program: Program, rules: WaitRules, *, checkpoints: bool) -> PassTrace:
    around = Surroundings(program)
    first = CheckWaits(around, rules, None)
    record = solve(first, checkpoints=checkpoints)
    if not first.met:
        return record
    del record
    return solve(CheckWaits(around, rules, first.met), checkpoints=checkpoints)


def _as_reason(fault: Fault) -> Reason:
    deciding = fault.deciding
    causes = {producer.id: producer for conflict in deciding for producer in conflict.flight.producers}
    registers = 0
    for conflict in deciding:
        registers |= conflict.registers
    counter = deciding[0].flight.operation.queue.counter
    return Reason(
        deciding[0].rule, fault, fault.consumer, tuple(causes.values()), registers, counter, fault, ReasonRole.FAULT
    )
