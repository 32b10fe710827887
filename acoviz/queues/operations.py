"""What an instruction puts in the hardware's queues."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from acoviz.ir import Instruction, Operand, Program
from acoviz.ir.images import uses_sampler
from acoviz.ir.waits import waited_for
from acoviz.isa.counters import Counts, counter_limits
from acoviz.isa.opcodes import Format, Opcode, matches
from acoviz.isa.queues import (
    CACHE_WRITEBACKS,
    COHERENCE_MODIFIERS,
    EXPORT_QUEUES,
    SCALAR_REQUESTS,
    STORES_HIGH_HALF,
    STORES_LOW_HALF,
    Queue,
)
from acoviz.isa.registers import EXEC_MASK, NULL_MASK, VECTOR_MASK, RegisterMask
from acoviz.isa.targets import Generation

LOW_HALF, HIGH_HALF, BOTH_HALVES = 1, 2, 3
_NEVER_REPLAYED = "cache", "async", "tensor"
PRIVATE = "private"
"""The route of stores that no other wave can see."""


class Role(StrEnum):
    LOAD = "load"
    STORE = "store"
    ATOMIC = "atomic"
    SCALAR_STORE = "scalar store"
    LDS_WRITE = "LDS write"
    FLAT_STORE = "FLAT store"
    LOAD_INTO_LDS = "load into LDS"
    STORE_FROM_LDS = "store from LDS"
    LATE_READ = "write-after-read"
    REPLAY = "may be replayed"
    VALU_RESULT = "VALU result"
    WRITEBACK = "cache write-back"
    BARRIER_RESULT = "barrier result"
    CONTROL = "message or cache control"
    UNKNOWN = "unknown earlier code"


class Operation(NamedTuple):
    """One entry of a queue. Of operations that are equal, only the youngest matters."""

    queue: Queue
    role: Role
    writes: RegisterMask = 0
    holds: RegisterMask = 0
    """Registers that it has yet to read."""
    ordering: bool = False
    """Whether a wait for it may be there to order memory."""
    halves: int = BOTH_HALVES
    route: str = ""
    """Operations of one queue and one route write their registers in order. Empty if nothing is promised."""
    origin: int = -1
    """The instruction's id, for a load into LDS: each fills a place of its own."""
    finished_by: Queue | None = None
    """For a late read: the queue of the access itself, which cannot finish first. For the VALU, see `modes`."""


def issues_operations(code: Opcode) -> bool:
    in_memory = code.is_smem or code.is_vmem or code.is_flat or code.is_ds or code.format is Format.LDSDIR
    return in_memory or code.is_export or matches(code.name, SCALAR_REQUESTS)


def is_wait(code: Opcode) -> bool:
    """Whether it can wait on a counter. Interpolation has such a wait built in."""
    return code.is_counter_wait or code.format is Format.VINTERP_INREG or code.name == "s_wait_idle"


def scalar_queue(generation: Generation) -> Queue:
    return Queue.SCALAR_GFX12 if generation.has.split_counters else Queue.SCALAR


def unknown_operations(generation: Generation) -> list[Operation]:
    """What code that is not in the text may have left in flight."""
    ordered = [Queue.MEMORY, Queue.STORES, Queue.SAMPLES, Queue.RAYS, Queue.LDS, Queue.COLOURS]
    ordered += Queue.ASYNC_LOADS, Queue.TENSORS, Queue.VECTOR_REPLAYS
    operations = [Operation(q, Role.UNKNOWN, ordering=True) for q in ordered if q.counter in counter_limits(generation)]
    return [*operations, Operation(scalar_queue(generation), Role.UNKNOWN, ordering=generation.has.split_counters)]


def is_full_wait(instruction: Instruction, generation: Generation) -> bool:
    """Where each counter has a wait of its own, the old `s_waitcnt` waits until the wave is idle, whatever it names."""
    return instruction.name == "s_wait_idle" or (instruction.name == "s_waitcnt" and generation.has.split_counters)


def counts_reached(instruction: Instruction, generation: Generation) -> Counts:
    """What an instruction waits for."""
    if is_full_wait(instruction, generation):
        return dict.fromkeys(counter_limits(generation), 0)
    return waited_for(instruction, generation)


def halves_of(operand: Operand) -> int:
    if not 0 < operand.bytes <= 2:
        return BOTH_HALVES
    return HIGH_HALF if operand.byte >= 2 else LOW_HALF


def _data_slot(code: Opcode) -> int:
    """Which operand a store takes its data from."""
    return 1 if code.is_ds else 2 if code.is_flat or code.format is Format.MIMG else 3


def halves_read(instruction: Instruction, slot: int) -> int:
    code = instruction.opcode
    if "store" in code.traits and slot == _data_slot(code):
        if matches(code.name, STORES_HIGH_HALF):
            return HIGH_HALF
        if matches(code.name, STORES_LOW_HALF) and not instruction.operands[slot].byte:
            return LOW_HALF
    return halves_of(instruction.operands[slot])


def operations_of(instruction: Instruction, program: Program) -> tuple[Operation, ...]:
    """For an instruction whose opcode `issues_operations`. The access itself comes first, if it is counted."""
    code, operations = instruction.opcode, _accesses(instruction, program)
    translates = code.is_smem or ((code.is_vmem or code.is_flat) and code.traits.isdisjoint(_NEVER_REPLAYED))
    if not (translates and program.generation.has.replay_counter):
        return operations
    queue, access = (
        Queue.SCALAR_REPLAYS if code.is_smem else Queue.VECTOR_REPLAYS,
        operations[0].queue if operations else None,
    )
    return *operations, Operation(queue, Role.REPLAY, 0, instruction.reads & ~NULL_MASK, finished_by=access)


def _accesses(instruction: Instruction, program: Program) -> tuple[Operation, ...]:
    code, writes = instruction.opcode, instruction.writes & ~NULL_MASK
    if "async" in code.traits or "tensor" in code.traits:
        return (_transfer(instruction),)
    if "prefetch" in code.traits and not code.is_smem:
        return ()
    if code.is_ds:
        return _data_share(instruction, program)
    if code.is_vmem or code.is_flat:
        return _vector_memory(instruction, program)
    if code.is_export:
        targets = (EXPORT_QUEUES.get(name.rstrip("0123456789")) for name in instruction.modifiers)
        queue = next(filter(None, targets), Queue.COLOURS)
        return (Operation(queue, Role.LATE_READ, 0, instruction.operand_reads | EXEC_MASK, True),)
    if code.format is Format.LDSDIR:
        return (Operation(Queue.INTERPOLANTS, Role.LOAD, writes, route="LDS"),)
    queue = scalar_queue(program.generation)
    if "load" in code.traits:
        return (Operation(queue, Role.LOAD, writes, 0, is_coherent(instruction)),)
    if "store" in code.traits:
        return (Operation(queue, Role.SCALAR_STORE, ordering=True),)
    return (Operation(queue, Role.BARRIER_RESULT if "barrier" in code.traits else Role.CONTROL, writes, 0, True),)


def _transfer(instruction: Instruction) -> Operation:
    traits = instruction.opcode.traits
    queue = Queue.TENSORS if "tensor" in traits else Queue.ASYNC_STORES if "store" in traits else Queue.ASYNC_LOADS
    if "to_lds" in traits:
        return Operation(queue, Role.LOAD_INTO_LDS, ordering=True, origin=instruction.id)
    return Operation(queue, Role.STORE_FROM_LDS if "from_lds" in traits else Role.CONTROL, ordering=True)


def is_coherent(instruction: Instruction) -> bool:
    modifiers = instruction.modifiers
    return not COHERENCE_MODIFIERS.isdisjoint(modifiers) or "atomic" in modifiers.get("semantics", "")


def _halves_written(instruction: Instruction, program: Program) -> int:
    traits = instruction.opcode.traits
    if program.target.sram_ecc:
        return BOTH_HALVES
    return LOW_HALF if "loads_low_half" in traits else HIGH_HALF if "loads_high_half" in traits else BOTH_HALVES


def _data_share(instruction: Instruction, program: Program) -> tuple[Operation, ...]:
    traits, writes = instruction.opcode.traits, instruction.writes
    if "gds" in instruction.modifiers:
        data = instruction.operand_reads & VECTOR_MASK | EXEC_MASK
        return (
            Operation(Queue.GDS, Role.ATOMIC, writes, 0, True, route="GDS"),
            Operation(Queue.GDS_DATA, Role.LATE_READ, 0, data, True, finished_by=Queue.GDS),
        )
    if "store" in traits or "atomic" in traits:
        return (Operation(Queue.LDS, Role.LDS_WRITE, writes, 0, True, route="LDS"),)
    return (Operation(Queue.LDS, Role.LOAD, writes, 0, not writes, _halves_written(instruction, program), "LDS"),)


def _vector_memory(instruction: Instruction, program: Program) -> tuple[Operation, ...]:
    code, writes, generation = instruction.opcode, instruction.writes, program.generation
    if "cache" in code.traits:
        writes_back = matches(code.name, CACHE_WRITEBACKS)
        queue = (Queue.STORES if writes_back else Queue.MEMORY) if generation.has.split_counters else Queue.CACHE
        return (Operation(queue, Role.WRITEBACK if writes_back else Role.CONTROL, ordering=True),)
    if "load" in code.traits and ("lds" in instruction.modifiers or "into_lds" in code.traits):
        return (Operation(Queue.MEMORY, Role.LOAD_INTO_LDS, ordering=True, origin=instruction.id),)

    if not writes:
        queue = Queue.STORES if generation.has.store_counter else Queue.MEMORY
        operation = Operation(queue, Role.STORE, ordering=True, route=PRIVATE * (code.format is Format.SCRATCH))
    else:
        role = Role.ATOMIC if "atomic" in code.traits else Role.LOAD
        ordering = role is Role.ATOMIC or is_coherent(instruction)
        queue, route = _way_back(instruction, program)
        operation = Operation(queue, role, writes, 0, ordering, _halves_written(instruction, program), route)
    if code.format is Format.FLAT:
        return _flat_halves(operation, generation)
    if generation.has.late_store_data and operation.role is not Role.LOAD:
        slot = _data_slot(code)
        data = sum(operand.mask for operand in instruction.operands[slot : slot + 1])
        return operation, Operation(Queue.STORE_DATA, Role.LATE_READ, 0, data, True, finished_by=operation.queue)
    return (operation,)


def _way_back(instruction: Instruction, program: Program) -> tuple[Queue, str]:
    """The queue and route of a vector memory result."""
    traits, sampled = instruction.opcode.traits, uses_sampler(instruction)
    if program.generation.has.split_counters:
        return Queue.RAYS if "bvh" in traits else Queue.SAMPLES if sampled else Queue.MEMORY, ""
    if not program.memory_ordered and (sampled or "bvh" in traits):
        return (Queue.UNORDERED_RAYS, "BVH") if "bvh" in traits else (Queue.UNORDERED_SAMPLES, "sampler")
    if program.target.point_sample_accel and "point_sample" in traits:
        return Queue.MEMORY, ""
    return Queue.MEMORY, "BVH" if "bvh" in traits else "sampler" if sampled else "plain"


def _flat_halves(operation: Operation, generation: Generation) -> tuple[Operation, Operation]:
    """A FLAT address may be in memory or in LDS, so the access counts on both counters."""
    if not generation.has.global_instructions:
        # These chips have no global instructions, so compilers use FLAT for them and wait on vmcnt alone.
        return operation, Operation(Queue.FLAT_LDS, operation.role, ordering=True)
    shared = operation._replace(role=Role.FLAT_STORE) if operation.role is Role.STORE else operation
    if generation.has.flat_in_order:
        return operation, shared._replace(queue=Queue.LDS, route="LDS")
    return operation._replace(queue=Queue.FLAT_MEMORY, route=""), shared._replace(queue=Queue.FLAT_LDS, route="")
