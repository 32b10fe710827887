"""What must have finished before a wave hands data over: at a barrier, or with a store that others watch for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from acoviz.checker.model.clashes import FLAT_ADDRESS
from acoviz.checker.model.conflicts import LDS_WRITE_AT_BARRIER, STORE_AT_BARRIER, WRITEBACK_IN_FLIGHT, Conflict
from acoviz.dataflow import Reason
from acoviz.ir import Instruction
from acoviz.isa.opcodes import matches
from acoviz.isa.queues import BARRIER_ARRIVALS, CACHE_INVALIDATIONS, COHERENCE_MODIFIERS
from acoviz.queues.ages import Flight
from acoviz.queues.in_flight import EXCUSED, InFlight
from acoviz.queues.operations import PRIVATE, Role
from acoviz.queues.traffic import Traffic, TrafficEvent
from acoviz.wording import name_lines

MEMORY_ORDER = "memory-order"
_SAME_ADDRESS = "the cache is invalidated after the barrier, but the text does not show what is then loaded"
_FLAG = "the text does not show whether another wave takes this store as a sign that the data is ready"


def lds_writes_at_barrier(state: InFlight) -> Iterator[Conflict]:
    for key, entry, younger in state.unfinished():
        role = key[0].role
        if role in (Role.LDS_WRITE, Role.FLAT_STORE) and not entry.marks & EXCUSED:
            doubt = FLAT_ADDRESS if role is Role.FLAT_STORE else ""
            yield Conflict(LDS_WRITE_AT_BARRIER, key, Flight(key[0], entry.producers, younger), 0, doubt)


def barrier_after(code: Sequence[Instruction], position: int) -> Instruction | None:
    following = (each for each in islice(code, position, None) if "barrier" in each.opcode.traits)
    return next((each for each in following if matches(each.name, BARRIER_ARRIVALS)), None)


def ordered_in_cu_mode(writes: tuple[Instruction, ...], code: Sequence[Instruction], position: int) -> Reason:
    """For the `vm_vsrc(0)` at that position. The barrier is its consumer, and so is told the same."""
    wait, barrier = code[position], barrier_after(code, position)
    ahead_of = f"the barrier at {barrier.where}" if barrier else "any later barrier"
    words = f"In CU mode, vm_vsrc(0) at {wait.where} keeps the LDS write at {name_lines(writes)} ahead of {ahead_of}."
    return Reason(MEMORY_ORDER, words, barrier or wait, writes)


def acquire_follows(traffic: Traffic, barrier: Instruction) -> bool:
    """Whether, on some path, the next use of vector memory after a barrier invalidates a cache."""

    def ends_search(event: TrafficEvent) -> bool:
        other = event.instruction
        return other.opcode.is_vmem or other.opcode.is_flat or matches(other.name, BARRIER_ARRIVALS)

    following = traffic.around(barrier, until=ends_search)
    return any(matches(event.instruction.name, CACHE_INVALIDATIONS) for event in following)


def stores_at_barrier(state: InFlight) -> Iterator[Conflict]:
    for key, entry, younger in state.unfinished():
        if key[0].role is Role.STORE and key[0].route != PRIVATE and not entry.marks & EXCUSED:
            yield Conflict(STORE_AT_BARRIER, key, Flight(key[0], entry.producers, younger), 0, _SAME_ADDRESS)


def may_release(instruction: Instruction) -> bool:
    """Whether it is an atomic, or a store that goes past the wave's own cache."""
    code = instruction.opcode
    is_coherent_store = "store" in code.traits and not COHERENCE_MODIFIERS.isdisjoint(instruction.modifiers)
    return (code.is_vmem or code.is_flat) and ("atomic" in code.traits or is_coherent_store)


def writebacks_in_flight(state: InFlight) -> Iterator[Conflict]:
    for key, entry, younger in state.unfinished():
        if key[0].role is Role.WRITEBACK:
            yield Conflict(WRITEBACK_IN_FLIGHT, key, Flight(key[0], entry.producers, younger), 0, _FLAG)
