"""Every operation that each wait may finish, on any path to it. `InFlight` keeps only the worst case of each."""

from __future__ import annotations

from typing import NamedTuple

from acoviz.ir import Entry, Instruction, Program
from acoviz.isa.counters import Counts
from acoviz.isa.registers import registers_in
from acoviz.queues.ages import AgedOperations
from acoviz.queues.operations import Operation, is_wait, unknown_operations
from acoviz.queues.traffic import Traffic, TrafficEvent

_UNSEEN = 1
"""The bit for what a caller, a callee or code that the text leaves out may have in flight."""


class IssuedOperation(NamedTuple):
    instruction: Instruction
    operation: Operation


class Finishing:
    """Each operation of the text has a bit, so that a set of them is a number."""

    def __init__(self, program: Program, traffic: Traffic):
        self._program = program
        self.counts: dict[int, Counts] = {}
        """By the id of each wait."""
        self.operations: dict[int, tuple[Operation, ...]] = {}
        """By the id of each instruction that raises a counter."""
        self._issues: list[IssuedOperation] = []
        self._first_bit: dict[int, int] = {}
        self._finished: dict[int, int] = {}
        for block in range(len(program.blocks)):
            for _, instruction, counts, operations in traffic[block]:
                if operations:
                    self.operations[instruction.id] = operations
                    self._first_bit[instruction.id] = len(self._issues) + 1
                    self._issues += (IssuedOperation(instruction, operation) for operation in operations)
                elif is_wait(instruction.opcode):
                    self.counts[instruction.id] = counts
        self._solve(traffic)

    def issues(self, wait: Instruction) -> list[IssuedOperation]:
        """What the wait may finish, in the order of the text."""
        return [self._issues[bit] for bit in registers_in(self._finished.get(wait.id, 0) >> 1)]

    def may_finish_unseen(self, wait: Instruction) -> bool:
        """Whether it may be there for operations of code that is not in the text."""
        return bool(self._finished.get(wait.id, 0) & _UNSEEN)

    def _solve(self, traffic: Traffic) -> None:
        flow = self._program.flow
        entering = [AgedOperations[int](self._program.generation) for _ in self._program.blocks]
        if self._program.entry is not Entry.KERNEL:
            self._add_unseen(entering[0])
        work = flow.worklist(flow.order)
        for block in work:
            ages = entering[block].copy()
            for event in traffic[block]:
                self._take(ages, event)
            work.add(*[successor for successor in flow.linear_succs[block] if entering[successor].join(ages)])

    def _take(self, ages: AgedOperations[int], event: TrafficEvent) -> None:
        number = event.instruction.id
        if event.operations:
            for bit, operation in enumerate(event.operations, self._first_bit[number]):
                ages.issue(operation.queue, 1 << bit)
        elif number in self.counts:
            for operations in ages.wait(event.counts):
                self._finished[number] = self._finished.get(number, 0) | operations
        elif event.counts:  # a call, or code that could not be read
            self._add_unseen(ages)

    def _add_unseen(self, ages: AgedOperations[int]) -> None:
        unseen = AgedOperations[int](self._program.generation)
        for operation in unknown_operations(self._program.generation):
            unseen.issue(operation.queue, _UNSEEN)
        ages.join(unseen)
