"""What instructions and edges do to the hardware's queues.

The state holds each operation that may be in flight, with its least age on any path (see `ages`). A join keeps every
operation and the smaller age. An instruction acts in two steps: `before` it runs, it may wait; `after` that, it may
issue operations, or change exec or a mode. Between the two, a user of the model sees what the instruction meets.

Nothing is shared with `insert_waitcnt`, so that this can judge it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from acoviz.dataflow import Evidence
from acoviz.ir import Entry, Instruction, Program
from acoviz.isa.counters import EXPERT_WAIT, VA_VDST, VM_VSRC, Counter, Counts, X, decode_wait
from acoviz.isa.opcodes import Opcode, matches
from acoviz.isa.queues import ENDS_REPLAYS, EXPERT_SCHEDULING, MANY_REPLAY_GROUPS, Queue
from acoviz.isa.registers import VECTOR_MASK
from acoviz.paths.lanes import leaves_no_lanes, mask_form, mask_step, then_side_ends
from acoviz.queues.ages import Flight
from acoviz.queues.in_flight import EXCUSED, InFlight
from acoviz.queues.modes import UNKNOWN_EXPERT_OPERATIONS, expert_operation, new_setting, sets_mode
from acoviz.queues.operations import (
    Operation,
    Role,
    counts_reached,
    is_wait,
    issues_operations,
    operations_of,
    unknown_operations,
)
from acoviz.wording import name_lines

_WITHOUT_LANES = X, VA_VDST, VM_VSRC


@dataclass(slots=True)
class Finished(Evidence):
    """What one wait did. Calling it gives its sentence."""

    counts: Counts
    flights: Sequence[Flight]
    ordering_left: frozenset[Counter]
    """The counters on which an operation that may need ordering stays in flight."""
    already_repaired: frozenset[Counter]
    """Those on which the repair of a fault has just been assumed. The wait comes too late, and is not needless."""

    @property
    def producers(self) -> tuple[Instruction, ...]:
        return tuple([producer for flight in self.flights for producer in flight.producers])

    def __call__(self) -> str:
        producers = self.producers
        return f"It finishes {name_lines(producers)}." if producers else "It finishes nothing that the text shows."


class QueueEffects(NamedTuple):
    """Of one opcode. The methods are unbound, so that the model is in no reference cycle."""

    before: Callable[[QueueModel, InFlight, Instruction], Finished | None] | None
    after: Sequence[Callable[[QueueModel, InFlight, Instruction], None]]


def has_lanes(operation: Operation) -> bool:
    """Whether it touches its registers only in the lanes that were active when it was issued."""
    return bool((operation.writes | operation.holds) & VECTOR_MASK) and operation.queue.counter not in _WITHOUT_LANES


class QueueModel:
    def __init__(self, program: Program, by_lane: Collection[Operation] = ()):
        """Following lanes is costly, so it is done only for the operations in `by_lane`."""
        self.program = program
        self._generation = program.generation
        self._by_lane = set(filter(has_lanes, by_lane))
        self._effects: dict[Opcode, QueueEffects] = {}
        self._then_sides: dict[int, Sequence[int]] = {}

    def at_entry(self) -> InFlight:
        if self.program.entry is Entry.KERNEL:
            return InFlight(self._generation, by_lane=bool(self._by_lane))
        return self.anywhere()

    def anywhere(self) -> InFlight:
        """The state in code that is reached from outside the text."""
        state = InFlight(self._generation, by_lane=bool(self._by_lane))
        state.modes = frozenset({MANY_REPLAY_GROUPS})  # as every compiled kernel sets it
        self._forget(state)
        return state

    def has_effects(self, code: Opcode) -> bool:
        """Most opcodes have none, unless they write one of a state's `masks`."""
        return any(self._effects_of(code)) or bool(self._by_lane and mask_form(code, self.program.wave_size))

    def before(self, state: InFlight, instruction: Instruction) -> Finished | None:
        effect = self._effects_of(instruction.opcode).before
        return effect(self, state, instruction) if effect else None

    def after(self, state: InFlight, instruction: Instruction) -> None:
        if state.masks:
            if instruction.operand_reads & state.masks and mask_form(instruction.opcode, self.program.wave_size):
                state.masks |= instruction.writes
            if instruction.writes & state.masks:
                state.follow(mask_step(instruction, self.program.wave_size))
        for effect in self._effects[instruction.opcode].after:
            effect(self, state, instruction)

    def along(
        self,
        source: int,
        target: int,
        leaving: Callable[[int], InFlight | None],
        run: Callable[[InFlight, int], None],
    ) -> InFlight | None:
        """What an edge carries. `leaving` gives a block's last state, and `run` takes a state through a block.

        A path that skipped the then-side of a branch cannot skip the else-side too. Compilers rely on that: they wait
        on each side, and not after the join.
        """
        state = leaving(source)
        if not (state and state.pending and leaves_no_lanes(self.program, source, target)):
            return state
        if source not in self._then_sides:
            self._then_sides[source] = () if source in self.loop_headers else then_side_ends(self.program, source)
        if after_then_side := list(filter(None, map(leaving, self._then_sides[source]))):
            state = after_then_side.pop().copy()
            for other in after_then_side:
                state.join(other)
            run(state, source)
        return state.without_active_lanes() if self._by_lane else state

    @cached_property
    def loop_headers(self) -> frozenset[int]:
        return frozenset(header for _, header in self.program.flow.back_edges)

    @cached_property
    def _may_be_expert(self) -> bool:
        has_mode = self._generation.has.expert_scheduling
        return has_mode and any(sets_mode(each, EXPERT_SCHEDULING) for each in self.program.instructions)

    def _effects_of(self, code: Opcode) -> QueueEffects:
        if code not in self._effects:
            self._effects[code] = QueueEffects(self._effect_before(code), self._effects_after(code))
        return self._effects[code]

    def _effect_before(self, code: Opcode) -> Callable[[QueueModel, InFlight, Instruction], Finished | None] | None:
        if is_wait(code):
            return QueueModel._wait
        if code.name == EXPERT_WAIT:
            return QueueModel._wait_for_alu
        if self._generation.has.replay_counter and matches(code.name, ENDS_REPLAYS):
            return QueueModel._end_replays
        return QueueModel._sweep if self._may_be_expert and issues_operations(code) else None

    def _effects_after(self, code: Opcode) -> list[Callable[[QueueModel, InFlight, Instruction], None]]:
        applies = {
            QueueModel._issue: issues_operations(code),
            QueueModel._issue_valu: code.is_valu and self._may_be_expert,
            QueueModel._set_modes: self._generation.has.expert_scheduling and code.name.startswith("s_setreg"),
            QueueModel._order_writes: code.name == EXPERT_WAIT,
            QueueModel._deliver_barrier_result: code.name == "s_barrier_wait",
            QueueModel._come_back: "call" in code.traits or code.name == "p_gap",
        }
        return [effect for effect in applies if applies[effect]]

    def _wait(self, state: InFlight, instruction: Instruction) -> Finished | None:
        return self._wait_for(counts_reached(instruction, self._generation), state)

    def _wait_for_alu(self, state: InFlight, instruction: Instruction) -> Finished | None:
        if EXPERT_SCHEDULING not in state.modes:
            return None
        return self._wait_for(decode_wait(EXPERT_WAIT, instruction.imm, self._generation), state)

    def _wait_for(self, counts: Counts, state: InFlight) -> Finished | None:
        if not counts:
            return None
        flights = state.wait(counts)
        if EXPERT_SCHEDULING in state.modes:
            state.excuse_late_reads(flights)
        left = frozenset([operation.queue.counter for operation, _ in state.pending if operation.ordering])
        finished = Finished(counts, flights, left, state.already_repaired)
        if state.already_repaired:
            state.already_repaired = state.already_repaired.difference(counts)
        return finished

    def _end_replays(self, state: InFlight, instruction: Instruction) -> None:
        state.wait({X: 0})

    def _sweep(self, state: InFlight, instruction: Instruction) -> None:
        """Drops what a full counter has finished, along with the reads that depend on it."""
        if EXPERT_SCHEDULING in state.modes:
            state.wait({})

    def _issue(self, state: InFlight, instruction: Instruction) -> None:
        operations = operations_of(instruction, self.program)
        for operation in operations:
            if operation.role is Role.REPLAY:
                if MANY_REPLAY_GROUPS not in state.modes:
                    continue
                # Scalar and vector instructions are never replayed together: the hardware waits between them.
                other = Queue.VECTOR_REPLAYS if operation.queue is Queue.SCALAR_REPLAYS else Queue.SCALAR_REPLAYS
                state.drop(other)
                state.take_over_sources(instruction.writes)
            state.issue(operation, (instruction,), by_lane=operation in self._by_lane)
        if EXPERT_SCHEDULING in state.modes:
            access = next((each.queue for each in operations if each.role is not Role.REPLAY), None)
            if sources := expert_operation(instruction, access):
                state.issue(sources, (instruction,))

    def _issue_valu(self, state: InFlight, instruction: Instruction) -> None:
        if EXPERT_SCHEDULING in state.modes and (operation := expert_operation(instruction, None)):
            state.await_results(instruction.reads, operation.queue)
            state.issue(operation, (instruction,))

    def _set_modes(self, state: InFlight, instruction: Instruction) -> None:
        for mode in EXPERT_SCHEDULING, MANY_REPLAY_GROUPS:
            if sets_mode(instruction, mode) and (is_on := new_setting(instruction, mode)) is not None:
                state.modes = state.modes | {mode} if is_on else state.modes - {mode}
                if mode is EXPERT_SCHEDULING:
                    state.wait({} if is_on else {VA_VDST: 0, VM_VSRC: 0})
                if mode is EXPERT_SCHEDULING and is_on and self.program.entry is not Entry.KERNEL:
                    for operation in UNKNOWN_EXPERT_OPERATIONS:
                        state.issue(operation, ())

    def orders_writes(self, instruction: Instruction) -> bool:
        """The waves of one CU share the way to LDS and memory, so there a write that has left this wave stays ahead."""
        if instruction.name != EXPERT_WAIT or not self._generation.has.wgp_mode:
            return False
        may_be_cu_mode = not self.program.wgp_mode or "wgp_mode" in self.program.assumed
        return may_be_cu_mode and decode_wait(EXPERT_WAIT, instruction.imm, self._generation).get(VM_VSRC) == 0

    def _order_writes(self, state: InFlight, instruction: Instruction) -> None:
        if self.orders_writes(instruction):
            for role in Role.LDS_WRITE, Role.FLAT_STORE, Role.STORE:
                state.mark(role, EXCUSED)

    def _deliver_barrier_result(self, state: InFlight, instruction: Instruction) -> None:
        """The scc of `s_barrier_signal_isfirst`."""
        state.pending = {key: entry for key, entry in state.pending.items() if key[0].role is not Role.BARRIER_RESULT}

    def _come_back(self, state: InFlight, instruction: Instruction) -> None:
        """By the calling convention, a function waits for everything on entry. Unread code may have held any wait."""
        self._forget(state)

    def _forget(self, state: InFlight) -> None:
        state.pending.clear()
        state.enclosing = ()
        expert = UNKNOWN_EXPERT_OPERATIONS if EXPERT_SCHEDULING in state.modes else ()
        for operation in *unknown_operations(self._generation), *expert:
            state.issue(operation, ())
