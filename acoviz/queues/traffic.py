"""Each block's waits, memory instructions and barriers, for searches that need nothing else of it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import NamedTuple

from acoviz.ir import Instruction, Program
from acoviz.isa.counters import Counts, counter_limits
from acoviz.isa.opcodes import Opcode
from acoviz.isa.queues import Queue
from acoviz.queues.ages import aged, has_finished
from acoviz.queues.operations import Operation, counts_reached, is_wait, issues_operations, operations_of

_position = attrgetter("position")


class TrafficEvent(NamedTuple):
    position: int
    instruction: Instruction
    counts: Counts
    """What it waits for. A call, and code that could not be read, are taken to finish everything."""
    operations: tuple[Operation, ...]


def _is_event(code: Opcode) -> bool:
    leaves = code.name == "p_gap" or not code.traits.isdisjoint(("barrier", "call"))
    return is_wait(code) or issues_operations(code) or leaves


class Traffic(dict[int, list[TrafficEvent]]):
    """By block, worked out when first asked for."""

    def __init__(self, program: Program):
        self._program = program
        self._opcodes: dict[Opcode, bool] = {}

    def between(self, block: int, start: int, stop: int | None) -> Iterator[TrafficEvent]:
        """By their positions. Finding the first takes no scan, since one block may have thousands of faults."""
        events = self[block]
        first = bisect_left(events, start, key=_position)
        last = len(events) if stop is None else bisect_left(events, stop, key=_position)
        return map(events.__getitem__, range(first, last))

    def before(self, block: int, stop: int | None) -> Iterator[TrafficEvent]:
        """The nearest first."""
        events = self[block]
        last = len(events) if stop is None else bisect_left(events, stop, key=_position)
        return map(events.__getitem__, reversed(range(last)))

    def around(
        self, start: Instruction, *, backward: bool = False, until: Callable[[TrafficEvent], bool] | None = None
    ) -> Iterator[TrafficEvent]:
        """What can come after an instruction, or before it. Each path ends with the first event that meets `until`."""
        program = self._program
        first, position = program.places[start.id]
        work = [(first, self.before(first, position) if backward else self.between(first, position + 1, None))]
        seen: set[int] = set()
        for block, events in work:
            for event in events:
                yield event
                if until and until(event):
                    break
            else:
                for each in program.blocks[block].linear_preds if backward else program.flow.linear_succs[block]:
                    if each not in seen:
                        seen.add(each)
                        work.append((each, self.before(each, None) if backward else self.between(each, 0, None)))

    def age_after(
        self, queue: Queue, age: int, block: int, start: int = 0, stop: int | None = None, *, without: int | None = None
    ) -> int | None:
        """An operation's age after part of a block, or None if it has finished. `without` is a wait's id to skip."""
        for event in self.between(block, start, stop):
            age = aged(queue, age, event.operations)
            if event.instruction.id != without and has_finished(queue, age, event.counts, self._program.generation):
                return None
        return age

    def __missing__(self, block: int) -> list[TrafficEvent]:
        program, events = self._program, self.setdefault(block, [])
        for position, instruction in enumerate(program.blocks[block].instructions):
            code = instruction.opcode
            if code not in self._opcodes:
                self._opcodes[code] = _is_event(code)
            if not self._opcodes[code]:
                continue
            if issues_operations(code):
                events.append(TrafficEvent(position, instruction, {}, operations_of(instruction, program)))
            elif instruction.is_gap or "call" in code.traits:
                events.append(
                    TrafficEvent(position, instruction, dict.fromkeys(counter_limits(program.generation), 0), ())
                )
            else:
                events.append(TrafficEvent(position, instruction, counts_reached(instruction, program.generation), ()))
        return events
