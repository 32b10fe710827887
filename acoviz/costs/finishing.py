"""Finds the memory operations that each wait may finish, on any path to it."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

from acoviz.ir import Entry, Instruction, Program
from acoviz.ir.waits import waited_for
from acoviz.isa.counters import Counter, Counts, counter_limits
from acoviz.isa.opcodes import Format, Opcode
from acoviz.queues.operations import Operation, issues_operations, operations_of

Ages: TypeAlias = dict[Counter, tuple[int, ...]]
"""For each counter, youngest first: the set of operations that may have that many younger ones, as a bit mask."""

_UNSEEN = 1
"""The bit for what a caller, a callee or code that the text leaves out may have in flight."""


class Issue(NamedTuple):
    instruction: Instruction
    operation: Operation


def is_wait(code: Opcode) -> bool:
    """Whether it can wait on a counter. Interpolation has such a wait built in."""
    return code.is_counter_wait or code.format is Format.VINTERP_INREG or code.name == "s_wait_idle"


class Finishing:
    """Follows the age of each operation through the graph. A wait for N finishes those with N younger ones or more."""

    def __init__(self, program: Program):
        self._program = program
        self._limits = counter_limits(program.generation)
        self.counts: dict[int, Counts] = {}
        """By the id of each wait."""
        self.operations: dict[int, tuple[Operation, ...]] = {}
        """By the id of each instruction that raises a counter."""
        self._issues: list[Issue | None] = [None]
        self._first_bit: dict[int, int] = {}
        self._finished: dict[int, int] = {}
        self._solve([list(self._relevant(block.instructions)) for block in program.blocks])

    def issues(self, wait: Instruction) -> list[Issue]:
        """What the wait may finish, in the order of the text."""
        found, mask = [], self._finished.get(wait.id, 0)
        while mask:
            lowest = mask & -mask
            if issue := self._issues[lowest.bit_length() - 1]:
                found.append(issue)
            mask ^= lowest
        return found

    def may_finish_unseen(self, wait: Instruction) -> bool:
        """Whether it may be there for operations of code that is not in the text."""
        return bool(self._finished.get(wait.id, 0) & _UNSEEN)

    def _relevant(self, code: tuple[Instruction, ...]) -> Iterator[Instruction]:
        for instruction in code:
            opcode = instruction.opcode
            if opcode.is_valu and opcode.format is not Format.VINTERP_INREG:
                continue
            if is_wait(opcode):
                self.counts[instruction.id] = waited_for(instruction, self._program.generation)
            elif issues_operations(opcode):
                operations = self.operations[instruction.id] = operations_of(instruction, self._program)
                self._first_bit[instruction.id] = len(self._issues)
                self._issues += (Issue(instruction, operation) for operation in operations)
            elif "call" not in opcode.traits and not instruction.is_gap:
                continue
            yield instruction

    def _solve(self, relevant: list[list[Instruction]]) -> None:
        flow = self._program.flow
        rank = {block: position for position, block in enumerate(flow.order)}
        entering: list[Ages] = [{} for _ in relevant]
        if self._program.entry is not Entry.KERNEL:
            entering[0] = self._with_unseen({})
        work, queued = list(range(len(flow.order))), set(flow.order)
        while work:
            block = flow.order[heappop(work)]
            queued.discard(block)
            leaving = self._through(relevant[block], entering[block])
            for successor in flow.linear_succs[block]:
                merged = _merged(entering[successor], leaving)
                if merged != entering[successor]:
                    entering[successor] = merged
                    if successor not in queued:
                        queued.add(successor)
                        heappush(work, rank[successor])

    def _with_unseen(self, ages: Ages) -> Ages:
        return _merged(ages, dict.fromkeys(self._limits, (_UNSEEN,)))

    def _through(self, code: list[Instruction], entering: Ages) -> Ages:
        ages = dict(entering)
        for instruction in code:
            if instruction.id in self.operations:
                for bit, operation in enumerate(self.operations[instruction.id], self._first_bit[instruction.id]):
                    counter = operation.queue.counter
                    queue = (1 << bit, *ages.get(counter, ()))
                    # Ages past the counter's limit are all alike to a wait, so the last place collects them.
                    full = len(queue) > self._limits.get(counter, 0) + 1
                    ages[counter] = (*queue[:-2], queue[-2] | queue[-1]) if full else queue
            elif instruction.id in self.counts:
                finished = self._finished.get(instruction.id, 0)
                for counter, count in self.counts[instruction.id].items():
                    queue = ages.get(counter, ())
                    for operations in queue[count:]:
                        finished |= operations
                    ages[counter] = queue[:count]
                self._finished[instruction.id] = finished
            else:
                ages = self._with_unseen(ages)
        return ages


def _merged(one: Ages, other: Ages) -> Ages:
    merged = dict(one)
    for counter, queue in other.items():
        if queue and queue != (known := one.get(counter, ())):
            merged[counter] = tuple(a | b for a, b in zip_longest(known, queue, fillvalue=0)) if known else queue
    return merged
