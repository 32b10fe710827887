"""Finds missing waits, by running the program against a model of the hardware's queues.

`QueueModel` says what may be in flight at each instruction, and `Judge` what the instruction comes too early for.

An instruction that comes too early is noted as a `Fault`, and the state goes on as if the wait had been there. The
code is never changed here, so only a block's last visit counts.

Following lanes and conditions is costly and seldom matters. So a first run ignores them, and only collects the
operations that something comes too early for. If there are any, a second run follows their lanes, asks whether the
path can run, and notes the faults.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING

from acoviz.checker.model import memory_order
from acoviz.checker.model.conflicts import Conflict, Fault
from acoviz.checker.model.judge import Judge
from acoviz.checker.model.surroundings import Surroundings
from acoviz.checker.silencing import Silence
from acoviz.dataflow import Analysis, FactRole, PassTrace, Reason, ReasonRole, Site, Solver, solve
from acoviz.dataflow.record import advance
from acoviz.ir import Instruction, Program
from acoviz.isa.opcodes import Opcode
from acoviz.paths.lanes import mask_form
from acoviz.queues.in_flight import WARNED, InFlight
from acoviz.queues.model import QueueModel
from acoviz.queues.operations import Operation, Role

if TYPE_CHECKING:
    from acoviz.checker.model.explaining import Explainer


class CheckWaits(Analysis[InFlight]):
    name = "check_waits"
    joins = True
    tracks = FactRole.IN_FLIGHT
    strippable = False

    def __init__(
        self, around: Surroundings, silence: Silence, suspects: Collection[Operation] | None, *, repair_warnings: bool
    ):
        """`suspects` is None for the first run, and what that one `met` for the second."""
        super().__init__(around.program)
        self.around = around
        self.silence = silence
        self.repair_warnings = repair_warnings
        self.model = QueueModel(self.program, suspects or ())
        self.judge = Judge(around)
        self.met: set[Operation] = set()
        self._is_first_run = suspects is None
        self._explainer: Explainer | None = None
        self._plain: dict[Opcode, bool] = {}

    def initial(self) -> InFlight:
        return self.model.at_entry()

    def schedule(self, solver: Solver[InFlight]) -> None:
        solver.until_settled()

    def enter(self, block: int, solver: Solver[InFlight]) -> InFlight | None:
        arriving = [self.initial()] if block == 0 else []
        for pred in self.program.blocks[block].linear_preds:
            if state := self.model.along(pred, block, solver.exit_state, partial(self._run_again, solver)):
                arriving.append(state)
        arriving = arriving or [self.model.anywhere()]
        # Going on as if repaired can shrink a state, so a loop's header keeps all that it has seen, and settles.
        earlier = solver.entry_state(block) if block in self.model.loop_headers else None
        if earlier is None and len(arriving) == 1:
            return arriving[0]
        arriving.sort(key=lambda state: -sum(state.clocks))
        state = (earlier or arriving.pop()).copy()
        changes = [state.join(other) for other in arriving]
        return state if earlier is None or any(changes) else None

    def _run_again(self, solver: Solver[InFlight], state: InFlight, block: int) -> None:
        visit = solver.history[block][-1]
        advance(self, state, Site(self.program, self.name, solver.history, visit, 0), 0, len(visit.code))

    def matters(self, state: InFlight, instruction: Instruction) -> bool:
        """Most instructions only use registers that nothing is known about, and can be passed over."""
        try:
            is_plain = self._plain[instruction.opcode]
        except KeyError:
            code = instruction.opcode
            combines_masks = not self._is_first_run and mask_form(code, self.program.wave_size)
            is_plain = not (self.model.has_effects(code) or self.judge.questions(code) or combines_masks)
            self._plain[code] = is_plain
        return not is_plain or bool(
            instruction.reads & state.unreadable or instruction.writes & (state.unwritable | state.masks)
        )

    def transfer(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        if not self.matters(state, instruction):
            return
        if done := self.model.before(state, instruction):
            site.note(Reason("retires", done, instruction, done.producers, evidence=done, role=ReasonRole.FINISHES))
        if conflicts := self.judge.conflicts(state, instruction):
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
        conflicts = [each for each in conflicts if not self.silence.covers(instruction, each.rule, "missing-wait")]
        heard = list(filter(None, [self.judge.weighed(state, each, instruction) for each in conflicts]))
        at_fault = {each.flight.producers[0].id for each in heard if self.repair_warnings or not each.doubt}
        errors = tuple(conflict for conflict in heard if conflict.flight.producers[0].id in at_fault)
        if errors:
            fault = Fault(instruction, errors, self.program.generation)
            state.wait(fault.counts)
            state.already_repaired = state.already_repaired.union(fault.counts)
            site.note(_as_reason(fault))
        doubted = [(each, state.pending.get(each.key)) for each in heard if each.doubt]
        if fresh := tuple(each for each, entry in doubted if (not entry.marks & WARNED if entry else not errors)):
            site.note(_as_reason(Fault(instruction, fresh, self.program.generation)))
        for conflict, entry in doubted:
            if entry and conflict.flight.operation.role is not Role.LOAD_INTO_LDS:
                state.pending[conflict.key] = entry._replace(marks=entry.marks | WARNED)

    def explain(self, trace: PassTrace, instruction: Instruction) -> Sequence[Reason]:
        from acoviz.checker.model.explaining import Explainer

        self._explainer = self._explainer or Explainer(trace, self.around)
        return self._explainer.reasons(instruction)


def check_waits(program: Program, silence: Silence, *, repair_warnings: bool, checkpoints: bool) -> PassTrace:
    around = Surroundings(program)
    first = CheckWaits(around, silence, None, repair_warnings=repair_warnings)
    record = solve(first, checkpoints=checkpoints)
    if not first.met:
        return record
    del record
    return solve(CheckWaits(around, silence, first.met, repair_warnings=repair_warnings), checkpoints=checkpoints)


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
