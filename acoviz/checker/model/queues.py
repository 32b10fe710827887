"""Finds missing waits, by running the program against a model of the hardware's queues.

The state holds each operation that may be in flight, with the fewest younger operations that any path has put behind
it in the same queue. A wait for N finishes an operation that has at least N behind it; in a queue that finishes in any
order nothing counts as behind, so only a wait for 0 does. A join keeps every operation and the smaller number.

An instruction that comes too early is noted as a `Fault`, and the state goes on as if the wait had been there. The
code is never changed here, so only a block's last visit counts. Nothing is shared with `insert_waitcnt`, so that this
can judge it.

Following lanes and conditions is costly and seldom matters. So a first run ignores them, and only collects the
operations that something comes too early for. If there are any, a second run follows their lanes, asks whether the
path can run, and notes the faults.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from acoviz.checker.model import memory_order
from acoviz.checker.model.clashes import register_conflicts, return_conflicts
from acoviz.checker.model.conflicts import LDS_WRITE_AT_BARRIER, Conflict, Fault
from acoviz.checker.model.retirement import Retirement
from acoviz.checker.model.surroundings import Surroundings
from acoviz.checker.silencing import Silence
from acoviz.dataflow import Analysis, FactRole, PassTrace, Reason, ReasonRole, Site, Solver, solve
from acoviz.dataflow.record import advance
from acoviz.ir import Entry, Instruction, Program
from acoviz.isa.counters import EXPERT_WAIT, VA_VDST, VM_VSRC, Counts, X, decode_wait
from acoviz.isa.opcodes import Format, Opcode, matches
from acoviz.isa.queues import BARRIER_ARRIVALS, ENDS_REPLAYS, EXPERT_SCHEDULING, MANY_REPLAY_GROUPS, Queue
from acoviz.isa.registers import VECTOR_MASK, span
from acoviz.paths.lanes import leaves_no_lanes, mask_form, mask_step, then_side_ends
from acoviz.queues.in_flight import EXCUSED, WARNED, InFlight
from acoviz.queues.modes import UNKNOWN_EXPERT_OPERATIONS, expert_operation, new_setting, sets_mode
from acoviz.queues.operations import (
    Operation,
    Role,
    counts_reached,
    issues_operations,
    operations_of,
    unknown_operations,
)

if TYPE_CHECKING:
    from acoviz.checker.model.explaining import Explainer

_RETURN_ADDRESS = span(30, 2)
_WITHOUT_LANES = X, VA_VDST, VM_VSRC
_NO_READER = (
    "no access to those addresses follows before the next barrier, but other waves may be elsewhere in the code"
)

Action = Callable[["CheckWaits", InFlight, Instruction, Site], None]
"""Unbound, so that the analysis is in no reference cycle and is freed with its trace."""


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
        self.met: set[Operation] = set()
        self._is_first_run = suspects is None
        self._followed = {
            each
            for each in suspects or ()
            if (each.writes | each.holds) & VECTOR_MASK and each.queue.counter not in _WITHOUT_LANES
        }
        self._generation = self.program.generation
        self._explainer: Explainer | None = None
        self._then_sides: dict[int, Sequence[int]] = {}
        self._actions: dict[Opcode, Sequence[Action]] = {}

    def initial(self) -> InFlight:
        state = InFlight(self._generation, by_lane=bool(self._followed))
        if self.program.entry is not Entry.KERNEL:
            self._start_anywhere(state)
        return state

    def _start_anywhere(self, state: InFlight) -> None:
        state.modes = frozenset({MANY_REPLAY_GROUPS})  # as every compiled kernel sets it
        self._forget(state)

    def _forget(self, state: InFlight) -> None:
        state.pending.clear()
        state.enclosing = ()
        expert = UNKNOWN_EXPERT_OPERATIONS if EXPERT_SCHEDULING in state.modes else ()
        for operation in *unknown_operations(self._generation), *expert:
            state.issue(operation, ())

    def schedule(self, solver: Solver[InFlight]) -> None:
        solver.until_settled()

    @cached_property
    def _loop_headers(self) -> frozenset[int]:
        return frozenset(header for _, header in self.program.flow.back_edges)

    def _along(self, source: int, target: int, solver: Solver[InFlight]) -> InFlight | None:
        """What an edge carries."""
        left = solver.exit_state(source)
        if not (left and left.pending and leaves_no_lanes(self.program, source, target)):
            return left
        left = self._after_then_side(source, solver) or left
        return left.without_active_lanes() if self._followed else left

    def _after_then_side(self, block: int, solver: Solver[InFlight]) -> InFlight | None:
        """For a block between the sides of a branch: its exit, less the paths that skipped the then-side.

        Those cannot skip the else-side too, and compilers rely on it: they wait on each side, and not after the join.
        """
        program, visit = self.program, solver.history[block][-1]
        if block not in self._then_sides:
            self._then_sides[block] = () if block in self._loop_headers else then_side_ends(program, block)
        if not (states := list(filter(None, map(solver.exit_state, self._then_sides[block])))):
            return None
        state = states.pop().copy()
        for other in states:
            state.join(other)
        advance(self, state, Site(program, self.name, solver.history, visit, 0), 0, len(visit.code))
        return state

    def enter(self, block: int, solver: Solver[InFlight]) -> InFlight | None:
        arriving = [self.initial()] if block == 0 else []
        arriving += filter(None, [self._along(pred, block, solver) for pred in self.program.blocks[block].linear_preds])
        if not arriving:
            arriving.append(InFlight(self._generation, by_lane=bool(self._followed)))
            self._start_anywhere(arriving[0])
        # Going on as if repaired can shrink a state, so a loop's header keeps all that it has seen, and settles.
        earlier = solver.entry_state(block) if block in self._loop_headers else None
        if earlier is None and len(arriving) == 1:
            return arriving[0]
        arriving.sort(key=lambda state: -sum(state.clocks))
        state = (earlier or arriving.pop()).copy()
        changes = [state.join(other) for other in arriving]
        return state if earlier is None or any(changes) else None

    def transfer(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        try:
            actions = self._actions[instruction.opcode]
        except KeyError:
            actions = self._actions[instruction.opcode] = self._actions_of(instruction.opcode)
        if actions:
            for action in actions:
                action(self, state, instruction, site)
        elif instruction.reads & state.unreadable or instruction.writes & (state.unwritable | state.masks):
            self._execute(state, instruction, site)

    def _actions_of(self, code: Opcode) -> list[Action]:
        """None for most opcodes, which only use registers."""
        has, main = self._generation.has, self._main_action(code)
        before: list[Action] = [CheckWaits._end_replays] * (has.replay_counter and matches(code.name, ENDS_REPLAYS))
        after: list[Action] = [CheckWaits._set_modes] * (has.expert_scheduling and code.name.startswith("s_setreg"))
        after += [CheckWaits._issue_valu] * (self.around.may_be_expert and code.is_valu)
        return [*before, main or CheckWaits._execute, *after] if main or before or after else []

    def _main_action(self, code: Opcode) -> Action | None:
        if code.is_counter_wait or code.name == "s_wait_idle":
            return CheckWaits._wait
        if matches(code.name, BARRIER_ARRIVALS):
            return CheckWaits._barrier
        if issues_operations(code):
            return CheckWaits._issue
        if code.format is Format.VINTERP_INREG:
            return CheckWaits._interpolate
        if "call" in code.traits or "indirect_jump" in code.traits or code.name == "p_gap":
            return CheckWaits._leave
        if self._followed and mask_form(code, self.program.wave_size):
            return CheckWaits._combine_masks
        return {EXPERT_WAIT: CheckWaits._wait_for_alu, "s_barrier_wait": CheckWaits._barrier_wait}.get(code.name)

    def _execute(self, state: InFlight, instruction: Instruction, site: Site, more: Iterable[Conflict] = ()) -> None:
        conflicts = list(more)
        if instruction.reads & state.unreadable or instruction.writes & state.unwritable:
            conflicts += register_conflicts(state, instruction, self.program)
        if conflicts and self._is_first_run:
            self.met.update(conflict.flight.operation for conflict in conflicts)
        elif conflicts:
            self._report(state, instruction, site, conflicts)
        if instruction.writes & state.masks:
            state.follow(mask_step(instruction, self.program.wave_size))

    def _combine_masks(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        if instruction.operand_reads & state.masks:
            state.masks |= instruction.writes
        self._execute(state, instruction, site)

    def _issue(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        conflicts = list(self.around.lds_conflicts(instruction))
        if EXPERT_SCHEDULING in state.modes:
            state.wait({})
        if self.around.writes_back and memory_order.may_release(instruction):
            conflicts += memory_order.writebacks_in_flight(state)
        self._execute(state, instruction, site, conflicts)
        self._enqueue(state, instruction)

    def _enqueue(self, state: InFlight, instruction: Instruction) -> None:
        operations = operations_of(instruction, self.program)
        for operation in operations:
            if operation.role is Role.REPLAY:
                if MANY_REPLAY_GROUPS not in state.modes:
                    continue
                # Scalar and vector instructions are never replayed together: the hardware waits between them.
                other = Queue.VECTOR_REPLAYS if operation.queue is Queue.SCALAR_REPLAYS else Queue.SCALAR_REPLAYS
                state.drop(other)
                state.take_over_sources(instruction.writes)
            state.issue(operation, (instruction,), by_lane=operation in self._followed)
        if EXPERT_SCHEDULING in state.modes:
            access = next((each.queue for each in operations if each.role is not Role.REPLAY), None)
            if sources := expert_operation(instruction, access):
                state.issue(sources, (instruction,))

    def _issue_valu(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        if EXPERT_SCHEDULING in state.modes and (operation := expert_operation(instruction, None)):
            state.await_results(instruction.reads, operation.queue)
            state.issue(operation, (instruction,))

    def _end_replays(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        state.wait({X: 0})

    def _set_modes(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        for mode in EXPERT_SCHEDULING, MANY_REPLAY_GROUPS:
            if sets_mode(instruction, mode) and (is_on := new_setting(instruction, mode)) is not None:
                state.modes = state.modes | {mode} if is_on else state.modes - {mode}
                if mode is EXPERT_SCHEDULING:
                    state.wait({} if is_on else {VA_VDST: 0, VM_VSRC: 0})
                    for operation in UNKNOWN_EXPERT_OPERATIONS * (is_on and self.program.entry is not Entry.KERNEL):
                        state.issue(operation, ())

    def _wait(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        self._wait_for(counts_reached(instruction, self._generation), state, instruction, site)

    def _wait_for(self, counts: Counts, state: InFlight, instruction: Instruction, site: Site) -> None:
        if not counts:
            return
        finished = state.wait(counts)
        if EXPERT_SCHEDULING in state.modes:
            state.excuse_late_reads(finished)
        left = frozenset([operation.queue.counter for operation, _ in state.pending if operation.ordering])
        causes = tuple([producer for flight in finished for producer in flight.producers])
        done = Retirement(counts, finished, left, state.already_repaired)
        site.note(Reason("retires", done, instruction, causes, evidence=done, role=ReasonRole.FINISHES))
        if state.already_repaired:
            state.already_repaired = state.already_repaired.difference(counts)

    def _interpolate(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        self._wait(state, instruction, site)
        self._execute(state, instruction, site)

    def _wait_for_alu(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        """The waves of one CU share the way to LDS and memory, so there a write that has left this wave stays ahead."""
        counts = decode_wait(EXPERT_WAIT, instruction.imm, self._generation)
        if EXPERT_SCHEDULING in state.modes:
            self._wait_for(counts, state, instruction, site)
        may_be_cu_mode = not self.program.wgp_mode or "wgp_mode" in self.program.assumed
        if may_be_cu_mode and self._generation.has.wgp_mode and counts.get(VM_VSRC) == 0:
            conflicts = memory_order.lds_writes_at_barrier(state)
            if writes := tuple(each for conflict in conflicts for each in conflict.flight.producers):
                site.note(memory_order.ordered_in_cu_mode(writes, site.code, site.position))
            for role in Role.LDS_WRITE, Role.FLAT_STORE, Role.STORE:
                state.mark(role, EXCUSED)

    def _barrier(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        conflicts = list(self.around.lds_conflicts(instruction))
        if self.program.workgroup_size > self.program.wave_size:
            conflicts += memory_order.lds_writes_at_barrier(state)
            if memory_order.acquire_follows(site.code, site.position):
                conflicts += memory_order.stores_at_barrier(state)
        self._execute(state, instruction, site, conflicts)
        if issues_operations(instruction.opcode):
            self._enqueue(state, instruction)

    def _barrier_wait(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        """It also delivers the scc of `s_barrier_signal_isfirst`."""
        state.pending = {key: entry for key, entry in state.pending.items() if key[0].role is not Role.BARRIER_RESULT}

    def _leave(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        """By the calling convention, a function waits for everything on entry, and for its loads before it returns.

        Code that could not be read may have held any wait.
        """
        comes_back = "indirect_jump" not in instruction.opcode.traits
        returns = self.program.entry is Entry.FUNCTION and instruction.operand_reads == _RETURN_ADDRESS
        self._execute(state, instruction, site, return_conflicts(state) if returns and not comes_back else ())
        if comes_back:
            self._forget(state)

    def _weighed(self, state: InFlight, conflict: Conflict, consumer: Instruction) -> Conflict | None:
        """With what the whole program shows of it. None if that rules it out."""
        if self.silence.covers(consumer, conflict.rule, "missing-wait"):
            return None
        if any(conflict is each for each in self.around.lds_conflicts(consumer)):
            counter = conflict.flight.operation.queue.counter  # the repair of another fault may have finished it
            is_in_flight = counter not in state.already_repaired or conflict.key in state.pending
            return conflict if is_in_flight else None
        if conflict.rule == LDS_WRITE_AT_BARRIER and not conflict.doubt and not self.around.hands_over(consumer):
            conflict = conflict._replace(doubt=_NO_READER)
        return self.around.routes.judged(conflict, consumer)

    def _report(self, state: InFlight, instruction: Instruction, site: Site, conflicts: list[Conflict]) -> None:
        """A warning finishes nothing, so that it cannot hide an error further on."""
        heard = list(filter(None, [self._weighed(state, each, instruction) for each in conflicts]))
        at_fault = {each.flight.producers[0].id for each in heard if self.repair_warnings or not each.doubt}
        errors = tuple(conflict for conflict in heard if conflict.flight.producers[0].id in at_fault)
        if errors:
            fault = Fault(instruction, errors, self._generation)
            state.wait(fault.counts)
            state.already_repaired = state.already_repaired.union(fault.counts)
            site.note(_as_reason(fault))
        doubted = [(each, state.pending.get(each.key)) for each in heard if each.doubt]
        if fresh := tuple(each for each, entry in doubted if (not entry.marks & WARNED if entry else not errors)):
            site.note(_as_reason(Fault(instruction, fresh, self._generation)))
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
