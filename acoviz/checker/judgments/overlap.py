"""How far a load may stay in flight: up to its first consumer, or to what a wait may be ordering it against."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from acoviz.checker.model.clashes import register_clash
from acoviz.ir import Instruction, Program
from acoviz.ir.waits import counts_of, is_filler
from acoviz.isa.counters import EXPERT_COUNTERS
from acoviz.isa.opcodes import Opcode, matches
from acoviz.isa.queues import ORDERS_MEMORY, Queue
from acoviz.isa.registers import SGPR_COUNT, RegisterMask, span
from acoviz.queues.ages import Flight, aged, has_finished
from acoviz.queues.operations import Operation, Role, is_wait, issues_operations, operations_of

FARTHEST = 256
"""In instructions. This keeps the search linear."""
_SGPRS = span(0, SGPR_COUNT)


@cache
def always_stops(code: Opcode) -> bool:
    leaves = not code.traits.isdisjoint(("call", "indirect_jump"))
    return leaves or not code.known or code.name == "s_getpc_b64" or matches(code.name, ORDERS_MEMORY)


@cache
def ends_block(code: Opcode) -> bool:
    return not code.traits.isdisjoint(("jump", "conditional_jump", "end"))


def needed_by(instruction: Instruction, flights: list[Flight], program: Program) -> list[Flight]:
    touched = instruction.reads | instruction.writes
    return [
        flight
        for flight in flights
        if (touched & _SGPRS and flight.operation.role is Role.UNKNOWN)
        or (
            touched & (flight.operation.writes | flight.operation.holds)
            and register_clash(flight.operation, instruction, program)
        )
    ]


def finished_by(wait: Instruction, flights: list[Flight], program: Program) -> list[Flight]:
    counts, generation = counts_of(wait, program.generation) or {}, program.generation
    waited = (flight for flight in flights if flight.operation.queue.counter in counts) if counts else ()
    return [flight for flight in waited if has_finished(flight.operation.queue, flight.count, counts, generation)]


def _may_pass(operation: Operation, other: Operation, copies: bool) -> bool:
    """Whether a plain load may stay in flight beyond a later memory operation.

    Nothing marks an LDS load as half of an acquire, so it passes only what cannot overtake it. A store may be half of
    a release, unless it `copies` what the wait delivers.
    """
    if other.role is Role.REPLAY or operation.queue.counter in EXPERT_COUNTERS:
        return True
    if operation.queue is Queue.LDS:
        return other.queue is Queue.LDS
    if other.role is Role.LOAD:
        return not other.ordering
    return copies and other.role in (Role.STORE, Role.LDS_WRITE) and not other.writes


def may_be_ordered_before(
    instruction: Instruction, delivered: RegisterMask, program: Program
) -> Callable[[Operation], bool] | None:
    """Tells which operations an earlier wait may be meant to finish before an instruction. None if it is none."""
    code = instruction.opcode
    if always_stops(code) and code.name not in ("s_clause", "s_setprio") and not is_wait(code):
        return lambda operation: operation.queue.counter not in EXPERT_COUNTERS
    others = operations_of(instruction, program) if issues_operations(code) else ()
    copies = bool(instruction.reads & delivered)

    def is_ordered(operation: Operation) -> bool:
        if operation.role is Role.LOAD_INTO_LDS:
            return code.is_ds
        if operation.role in (Role.LATE_READ, Role.REPLAY, Role.VALU_RESULT):
            return False
        if operation.ordering and operation.queue is not Queue.LDS:
            return True
        return not all(_may_pass(operation, other, copies) for other in others)

    return is_ordered if others else None


def pass_by(
    instruction: Instruction, flights: list[Flight], delivered: RegisterMask, program: Program
) -> tuple[list[Flight], list[Flight]]:
    """The flights as they stand after an instruction, and those that must not get past it."""
    for other in operations_of(instruction, program) if issues_operations(instruction.opcode) else ():
        copies = bool(instruction.reads & delivered)
        if stuck := [flight for flight in flights if not _may_pass(flight.operation, other, copies)]:
            return flights, stuck
        flights = [f._replace(count=aged(f.operation.queue, f.count, (other,))) for f in flights]
    return flights, []


class Onward(NamedTuple):
    waits: list[Instruction]
    """The later waits that are relied on."""
    gain: int
    """The instructions on the shortest way to one of them, or to the program's end."""


def beyond_block(
    program: Program,
    place: tuple[int, int],
    flights: list[Flight],
    delivered: RegisterMask,
    stays: Callable[[Instruction], bool],
) -> Onward | None:
    """Whether every path from a place meets the end, or a wait that `stays` and finishes the flights, in time."""
    waits, gains, budget = [], [], FARTHEST
    work = [(*place, flights, 0)]
    while work:
        block, start, flights, gain = work.pop()
        code, successors = program.blocks[block].instructions, program.flow.linear_succs[block]
        labels = {program.blocks[successor].label for successor in successors}
        for position in range(start, len(code)):
            instruction = code[position]
            if (budget := budget - 1) < 0 or always_stops(instruction.opcode):
                return None
            if stays(instruction) and (done := finished_by(instruction, flights, program)):
                waits.append(instruction)
                flights = [flight for flight in flights if flight not in done]
            if not flights or "end" in instruction.opcode.traits:
                gains.append(gain)
                break
            if instruction.targets and (position < len(code) - 2 or not labels.issuperset(instruction.targets)):
                return None
            if needed_by(instruction, flights, program):
                return None
            flights, stuck = pass_by(instruction, flights, delivered, program)
            if stuck:
                return None
            gain += not is_filler(instruction)
        else:
            last = code[-1].opcode.traits if code else frozenset()
            leaves_text = len(successors) < 1 + ("conditional_jump" in last)
            if leaves_text or (budget := budget - 1) < 0:
                return None
            work += [(successor, 0, flights, gain) for successor in successors]
    return Onward(waits, min(gains))
