"""What must have finished before one particular instruction, with no register involved.

Each function gets the operations in flight, and yields a conflict for those that its instruction comes too early for.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

from acoviz.checker.model import conflicts
from acoviz.checker.model.conflicts import Conflict
from acoviz.checker.model.surroundings import Surroundings
from acoviz.hazards.sources import ONLY_COMPILERS
from acoviz.ir import Instruction, Operand
from acoviz.isa.access_widths import access_bytes
from acoviz.isa.counters import VM
from acoviz.isa.immediates import MESSAGE_DEALLOC_VGPRS, MESSAGE_GS_DONE, MESSAGE_ID_MASK, MESSAGE_ORDERED_PS_DONE
from acoviz.isa.opcodes import Opcode, matches
from acoviz.isa.queues import ALWAYS_IN_GDS, CACHE_INVALIDATIONS, Queue
from acoviz.isa.registers import SCALAR_MASK, VECTOR_MASK
from acoviz.isa.targets import Target
from acoviz.queues.ages import Flight
from acoviz.queues.in_flight import InFlight, Key
from acoviz.queues.operations import PRIVATE, Role

Guard = Callable[[Surroundings, InFlight, Instruction], Iterator[Conflict]]

_MAY_BE_OTHER_DATA = "the text does not show whether later waves read what it stores"
_NO_WAIT_IN_LLVM = "LLVM puts no wait there, and no guide says that the cache takes the two in order"
_NO_GUIDE = "the two take different caches, but no guide says which comes first"


@cache
def guards_of(code: Opcode, target: Target) -> list[Guard]:
    applies: dict[Guard, bool] = {
        _at_invalidation: matches(code.name, CACHE_INVALIDATIONS),
        _at_vector_store: (code.is_vmem or code.is_flat) and "store" in code.traits,
        _at_scalar_writeback: code.name.startswith("s_dcache_wb"),
        _at_message: code.name in ("s_sendmsg", "s_sendmsghalt"),
        _at_barrier: code.name == "s_barrier" and not target.has.barrier_backs_off,
        _at_gds: matches(code.name, ALWAYS_IN_GDS),
    }
    return [guard for guard in applies if applies[guard]]


def _flights(state: InFlight) -> Iterator[tuple[Key, Flight]]:
    return ((key, Flight(key[0], entry.producers, age)) for key, entry, age in state.unfinished() if entry.producers)


def _strict(rule: str, key: Key, flight: Flight) -> Conflict:
    return Conflict(rule, key, flight, 0, ONLY_COMPILERS, strict=True)


def _at_invalidation(around: Surroundings, state: InFlight, invalidation: Instruction) -> Iterator[Conflict]:
    """An acquire is a coherent load, a wait and then the invalidation. LLVM waits for other loads too, before GFX12."""
    for key, flight in _flights(state):
        if flight.operation.writes & VECTOR_MASK and flight.operation.queue.counter is VM:
            if flight.operation.ordering and _comes_last(around, flight, invalidation):
                yield Conflict(conflicts.FLAG_IN_FLIGHT, key, flight)
            elif invalidation.name.startswith(("buffer_gl", "buffer_wbinvl1")):
                yield _strict(conflicts.FLAG_IN_FLIGHT, key, flight)


def _comes_last(around: Surroundings, flight: Flight, invalidation: Instruction) -> bool:
    """Whether no barrier and no other access lies between, for which the invalidation might be meant."""
    earlier = around.traffic.around(
        invalidation, backward=True, until=lambda event: not event.counts and "cache" not in event[1].opcode.traits
    )
    return any(event.instruction is producer for event in earlier for producer in flight.producers)


def _at_vector_store(around: Surroundings, state: InFlight, store: Instruction) -> Iterator[Conflict]:
    for key, flight in _flights(state) if state.unreadable & SCALAR_MASK else ():
        load = flight.producers[0]
        if not (load.opcode.is_smem and flight.operation.role is Role.LOAD):
            continue
        base, writers = load.operands[0].mask, around.neighbours.writers
        if all(each.mask != base for each in store.operands) or writers(load, base) != writers(store, base):
            continue
        read, written = _offset(around, load, base), _offset(around, store, base)
        if read is None or written is None:
            yield _strict(conflicts.STORE_UNDER_SCALAR_LOAD, key, flight)
        elif read < written + access_bytes(store.opcode) and written < read + 4 * load.writes.bit_count():
            yield Conflict(conflicts.STORE_UNDER_SCALAR_LOAD, key, flight, 0, _NO_GUIDE)


def _offset(around: Surroundings, access: Instruction, base: int) -> int | None:
    """From the base, where constants make it. A store's data is its last operand."""
    operands = access.operands if access.opcode.is_smem else access.operands[:-1]
    parts = [Operand(constant=access.modifiers.get("offset", "0")).value]
    for operand in (each for each in operands if each.mask != base and not each.is_undefined):
        writers = around.neighbours.writers(access, operand.mask) if operand.mask else []
        is_constant = len(writers) == 1 and writers[0][0].name in ("v_mov_b32", "s_mov_b32")
        parts.append(writers[0][0].operands[0].value if is_constant else operand.value)
    return None if None in parts else sum(filter(None, parts))


def _at_scalar_writeback(around: Surroundings, state: InFlight, writeback: Instruction) -> Iterator[Conflict]:
    for key, flight in _flights(state):
        if flight.operation.role is Role.SCALAR_STORE:
            yield Conflict(conflicts.STORE_AT_WRITEBACK, key, flight, 0, _NO_WAIT_IN_LLVM)


def _at_message(around: Surroundings, state: InFlight, message: Instruction) -> Iterator[Conflict]:
    """Freeing a wave's VGPRs frees its scratch memory too. The other two messages let later waves start."""
    has_new_numbers = around.program.target.has.dealloc_message
    number = message.imm & (0xFF if has_new_numbers else MESSAGE_ID_MASK)
    for key, flight in _flights(state):
        if flight.operation.role is not Role.STORE:
            continue
        if flight.operation.route == PRIVATE:
            if has_new_numbers and number == MESSAGE_DEALLOC_VGPRS:
                yield Conflict(conflicts.STORE_AT_MESSAGE, key, flight)
        elif not has_new_numbers and number in (MESSAGE_GS_DONE, MESSAGE_ORDERED_PS_DONE):
            yield Conflict(conflicts.STORE_AT_MESSAGE, key, flight, 0, _MAY_BE_OTHER_DATA)


def _at_barrier(around: Surroundings, state: InFlight, barrier: Instruction) -> Iterator[Conflict]:
    return (_strict(conflicts.ACCESS_AT_BARRIER, key, flight) for key, flight in _flights(state))


def _at_gds(around: Surroundings, state: InFlight, access: Instruction) -> Iterator[Conflict]:
    for key, flight in _flights(state):
        if flight.operation.queue is Queue.GDS:
            yield _strict(conflicts.GDS_IN_FLIGHT, key, flight)
