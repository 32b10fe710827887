"""When an instruction touches a register too early for an operation in flight."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from acoviz.checker.model.conflicts import (
    LOAD_AT_RETURN,
    READ_AFTER_LOAD,
    USE_AFTER_VALU,
    WRITE_AFTER_LOAD,
    WRITE_AFTER_READ,
    WRITE_BEFORE_REPLAY,
    Conflict,
)
from acoviz.ir import Instruction, Program
from acoviz.isa.counters import VA_VDST
from acoviz.isa.opcodes import matches
from acoviz.isa.queues import USES_ALL_LANES, Queue
from acoviz.isa.registers import VECTOR_MASK, RegisterMask
from acoviz.queues.ages import Flight
from acoviz.queues.in_flight import EXCUSED, InFlight
from acoviz.queues.modes import source_queue
from acoviz.queues.operations import BOTH_HALVES, Operation, Role, halves_read, issues_operations, operations_of

FLAT_ADDRESS = "the text does not show whether the FLAT address is in LDS"
OTHER_LANES = "exec has changed since, and the two may have no lane in common"
_OTHER_CALLER = "the caller may wait for it, though the calling convention leaves that to the callee"
_UNKNOWN_JUMP = "the text does not show where the jump goes, and the code there may wait for it"
_EXCUSES = {
    Role.REPLAY: "LLVM takes the access to be over, since a later load overwrites a source of it or of a younger one",
    Role.LATE_READ: "a wait for xcnt or for a younger access lies between the two, and some compilers rely on that",
}

_PREFETCH = "a prefetch from a wrong address changes no result, and shipped kernels rely on that"
_FAR_APART = "the VALU takes a fixed time, other instructions lie between the two, and shipped kernels rely on that"
_NEAR = 4
"""In expert scheduling mode, reports show faults of va_vdst between neighbours, and none from so far apart."""


class Clash(NamedTuple):
    rule: str
    registers: RegisterMask


def register_clash(operation: Operation, instruction: Instruction, program: Program) -> Clash | None:
    """The rule that an instruction breaks if the operation is still in flight, lanes aside."""
    if operation.role is Role.VALU_RESULT:
        return _clash_with_valu(operation, instruction)
    if held := instruction.writes & operation.holds:
        return _clash_with_source(operation, instruction, held)
    read, written = instruction.reads & operation.writes, instruction.writes & operation.writes
    if not read | written:
        return None
    is_valu = instruction.opcode.is_valu
    own = operations_of(instruction, program) if not is_valu and issues_operations(instruction.opcode) else ()
    halves = operation.halves if program.generation.has.half_register_dependencies or not is_valu else BOTH_HALVES
    if read & VECTOR_MASK:
        # A load of half a register names the other half as a source, and does not really read it.
        slots = [
            slot
            for slot, source in enumerate(instruction.operands)
            if source.mask & read and not (own and source.implicit and source.mask & instruction.writes)
        ]
        if not any(halves_read(instruction, slot) & halves for slot in slots):
            read &= ~VECTOR_MASK
    if read:
        return Clash(READ_AFTER_LOAD, read)
    # A load of one half writes the other back as it found it, so only a load of its own kind may fill that meanwhile.
    results = [each for each in own if each.writes]
    if results and all(each.queue is operation.queue for each in results):
        in_order = operation.route and all(each.route == operation.route for each in results)
        if in_order or not results[0].halves & halves:
            return None
    elif results and not results[0].halves & halves and any(each.queue is operation.queue for each in results):
        return None
    return Clash(WRITE_AFTER_LOAD, written) if written else None


def _clash_with_valu(operation: Operation, instruction: Instruction) -> Clash | None:
    if instruction.opcode.is_valu:
        return None
    if used := (instruction.reads | instruction.writes) & operation.writes:
        return Clash(USE_AFTER_VALU, used)
    return Clash(WRITE_AFTER_READ, held) if (held := instruction.writes & operation.holds) else None


def _clash_with_source(operation: Operation, instruction: Instruction, held: RegisterMask) -> Clash | None:
    """A later instruction of the same queue cannot overtake, and one of the other kind of replay waits by itself."""
    code = instruction.opcode
    if operation.role is not Role.REPLAY:
        return None if source_queue(code) is operation.queue else Clash(WRITE_AFTER_READ, held)
    is_ordered = code.is_vmem or code.is_flat or (code.is_smem and operation.queue is Queue.VECTOR_REPLAYS)
    return None if is_ordered else Clash(WRITE_BEFORE_REPLAY, held)


def _doubt(operation: Operation, instruction: Instruction, rule: str) -> str:
    code = instruction.opcode
    if "prefetch" in code.traits and rule == USE_AFTER_VALU:
        return _PREFETCH
    # A load that takes the way of this half of a FLAT load: ACO trusts their order, and LLVM does not.
    same_way = (operation.queue is Queue.FLAT_LDS and code.is_ds) or (
        operation.queue is Queue.FLAT_MEMORY and code.is_vmem
    )
    return FLAT_ADDRESS if rule == WRITE_AFTER_LOAD and same_way else ""


def _just_before(program: Program, block: int, position: int, reach: int) -> Iterator[Instruction]:
    """On any path. Shipped kernels also rely on the time that a change of VGPR banks takes."""
    for each in reversed(program.blocks[block].instructions[max(position - reach, 0) : position]):
        if each.name == "s_set_vgpr_msb":
            return
        yield each
    for pred in program.blocks[block].linear_preds if position < reach else ():
        yield from _just_before(program, pred, len(program.blocks[pred].instructions), reach - position)


def _doubt_of_timing(flight: Flight, consumer: Instruction, program: Program) -> str:
    if all("prefetch" in each.opcode.traits for each in flight.producers):
        return _PREFETCH
    if flight.operation.queue.counter is not VA_VDST:  # memory can read its sources any time later
        return ""
    near = {each.id for each in _just_before(program, *program.places[consumer.id], _NEAR)}
    return _FAR_APART if near.isdisjoint(each.id for each in flight.producers) else ""


def _only_in_own_lanes(operation: Operation, instruction: Instruction, clash: Clash, program: Program) -> bool:
    if clash.registers & ~VECTOR_MASK or matches(instruction.name, USES_ALL_LANES):
        return False
    from_memory = operation.queue in (Queue.MEMORY, Queue.SAMPLES, Queue.RAYS, Queue.UNORDERED_SAMPLES)
    disturbs = from_memory and program.generation.has.loads_disturb_other_lanes and instruction.opcode.is_valu
    return not (disturbs and instruction.writes & operation.writes)


def register_conflicts(state: InFlight, instruction: Instruction, program: Program) -> Iterator[Conflict]:
    writes, touched = instruction.writes, instruction.reads | instruction.writes
    for key, entry, younger in state.unfinished():
        operation, active = key
        if not (touched & operation.writes or writes & operation.holds):
            continue
        if clash := register_clash(operation, instruction, program):
            lane = entry.lane if entry.lane and _only_in_own_lanes(operation, instruction, clash, program) else None
            if active or not lane:
                flight = Flight(operation, entry.producers, younger)
                doubt = _doubt(operation, instruction, clash.rule) or _doubt_of_timing(flight, instruction, program)
                doubt = doubt or (_EXCUSES.get(operation.role, "") if entry.marks & EXCUSED else "")
                doubt = doubt or (OTHER_LANES if lane and not lane.sure else "")
                yield Conflict(clash.rule, key, flight, clash.registers, doubt, by_lane=bool(lane))


def return_conflicts(state: InFlight, *, to_caller: bool) -> Iterator[Conflict]:
    for key, entry, younger in state.unfinished():
        operation = key[0]
        if operation.writes and operation.role is not Role.VALU_RESULT:
            flight = Flight(operation, entry.producers, younger)
            yield Conflict(LOAD_AT_RETURN, key, flight, operation.writes, _OTHER_CALLER if to_caller else _UNKNOWN_JUMP)
