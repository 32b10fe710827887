"""Which operations in flight an instruction comes too early for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from acoviz.checker.model import memory_order
from acoviz.checker.model.clashes import OTHER_LANES, register_conflicts, return_conflicts
from acoviz.checker.model.conflicts import LDS_WRITE_AT_BARRIER, Conflict
from acoviz.checker.model.guards import guards_of
from acoviz.checker.model.surroundings import Surroundings
from acoviz.ir import Entry, Instruction
from acoviz.isa.opcodes import Opcode, matches
from acoviz.isa.queues import BARRIER_ARRIVALS
from acoviz.isa.registers import RETURN_ADDRESS
from acoviz.paths.answers import Answer
from acoviz.queues.in_flight import InFlight
from acoviz.queues.operations import issues_operations

_NO_READER = (
    "no access to those addresses follows before the next barrier, but other waves may be elsewhere in the code"
)

Question = Callable[["Judge", InFlight, Instruction], Iterable[Conflict]]
"""Unbound, so that the judge is in no reference cycle."""


class Judge:
    """It changes no state, so it can also be asked about one that would arise without some wait."""

    def __init__(self, around: Surroundings):
        self.around = around
        self._program = around.program
        self._questions: dict[Opcode, Sequence[Question]] = {}

    def questions(self, code: Opcode) -> Sequence[Question]:
        """Besides the one about registers, which is all that most opcodes are asked."""
        if code not in self._questions:
            is_barrier, issues = matches(code.name, BARRIER_ARRIVALS), issues_operations(code)
            applies: dict[Question, bool] = {
                Judge._in_lds: self.around.loads_into_lds and (is_barrier or issues),
                Judge._at_barrier: is_barrier and self._program.workgroup_size > self._program.wave_size,
                Judge._at_release: self.around.writes_back and issues,
                Judge._at_return: "indirect_jump" in code.traits,
                Judge._guarded: bool(guards_of(code, self._program.target)),
            }
            self._questions[code] = [question for question in applies if applies[question]]
        return self._questions[code]

    def conflicts(self, state: InFlight, instruction: Instruction) -> list[Conflict]:
        """As far as the state shows. Each still has to be `weighed`."""
        found: list[Conflict] = []
        for question in self.questions(instruction.opcode):
            found += question(self, state, instruction)
        if instruction.reads & state.unreadable or instruction.writes & state.unwritable:
            found += register_conflicts(state, instruction, self._program)
        return found

    def weighed(
        self, state: InFlight, conflict: Conflict, consumer: Instruction, *, without: int | None = None
    ) -> Conflict | None:
        """With what the whole program shows of it, or None if that rules it out. `without` is a wait's id to skip."""
        if any(conflict is each for each in self.around.lds_conflicts(consumer)):
            counter = conflict.flight.operation.queue.counter  # the repair of another fault may have finished it
            is_in_flight = counter not in state.already_repaired or conflict.key in state.pending
            return self._across_barriers(conflict, consumer) if is_in_flight else None
        if conflict.rule == LDS_WRITE_AT_BARRIER and not conflict.doubt and not self.around.hands_over(consumer):
            conflict = conflict._replace(doubt=_NO_READER)
        return self._on_a_path(conflict, consumer, without)

    def _across_barriers(self, conflict: Conflict, consumer: Instruction) -> Conflict | None:
        """A run of the workgroup has shown it. Where that run was forced, the path may be one that cannot run."""
        if not conflict.doubt:
            return conflict
        route = self.around.reach.between(conflict.flight.producers[0], consumer, conflict.flight.operation.queue)
        beyond = self.around.reach.paths.between(consumer, conflict.beyond) if conflict.beyond else route
        return conflict._replace(route=route) if route and beyond else None

    def _on_a_path(self, conflict: Conflict, consumer: Instruction, without: int | None) -> Conflict | None:
        reach = self.around.reach
        route, producers = reach.of_flight(conflict.flight, consumer, ignoring=without, in_some_lane=conflict.by_lane)
        if not route:
            return None
        if conflict.doubt == OTHER_LANES:
            answers = {reach.paths.share_lanes(each, consumer) for each in producers}
            if answers == {Answer.NO}:
                return None
            conflict = conflict._replace(doubt="" if Answer.YES in answers else OTHER_LANES)
        flight = conflict.flight._replace(producers=producers)
        return conflict._replace(flight=flight, doubt=conflict.doubt or route.doubt, remark=route.remark, route=route)

    def _in_lds(self, state: InFlight, instruction: Instruction) -> Iterable[Conflict]:
        return self.around.lds_conflicts(instruction)

    def _at_barrier(self, state: InFlight, barrier: Instruction) -> Iterator[Conflict]:
        yield from memory_order.lds_writes_at_barrier(state)
        stores = list(memory_order.stores_at_barrier(state))
        if stores and memory_order.acquire_follows(self.around.traffic, barrier):
            yield from stores

    def _at_release(self, state: InFlight, instruction: Instruction) -> Iterable[Conflict]:
        return memory_order.writebacks_in_flight(state) if memory_order.may_release(instruction) else ()

    def _at_return(self, state: InFlight, jump: Instruction) -> Iterable[Conflict]:
        """By the calling convention, a function waits for its loads before it returns."""
        if self._program.entry is Entry.FUNCTION and jump.operand_reads == RETURN_ADDRESS and not jump.targets:
            return return_conflicts(state, to_caller=True)
        is_unknown = any(jump is each for each in self._program.unknown_jumps)
        return return_conflicts(state, to_caller=False) if is_unknown else ()

    def _guarded(self, state: InFlight, instruction: Instruction) -> Iterator[Conflict]:
        for guard in guards_of(instruction.opcode, self._program.target):
            yield from guard(self.around, state, instruction)
