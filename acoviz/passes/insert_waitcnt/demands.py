"""Turns the pass's decisions into the waits that an instruction needs, each with its reason."""

from __future__ import annotations

from functools import partial

from acoviz.dataflow import Reason
from acoviz.ir import Instruction
from acoviz.isa.counters import Counter, Counts
from acoviz.isa.opcodes import Format
from acoviz.isa.registers import RegisterMask
from acoviz.isa.targets import Generation
from acoviz.passes.insert_waitcnt import wording
from acoviz.passes.insert_waitcnt.barriers import Outstanding, Scope
from acoviz.passes.insert_waitcnt.decisions import WaitDecisions
from acoviz.passes.insert_waitcnt.entries import PendingRegisters
from acoviz.passes.insert_waitcnt.register_needs import RegisterNeed, Use
from acoviz.passes.insert_waitcnt.state import COUNTERS, Demand, WaitState


def for_registers(decide: WaitDecisions, state: WaitState, user: Instruction, among: RegisterMask) -> list[Demand]:
    """Only the entries that hold one of `among` are looked at."""
    demands = []
    for counter in COUNTERS:
        for entry in state.entries[counter]:
            if entry.registers & among and (registers := decide.conflicts(state, user, entry)):
                only_writes = registers & user.writes and not registers & user.operand_reads & state.unreadable
                use: Use = "overwrites" if only_writes else "reads"
                demands.append(_for_entry(decide, state, use, user, registers, counter, entry))
    return demands


def for_leaving(decide: WaitDecisions, state: WaitState, jump: Instruction) -> list[Demand]:
    """The code at the other end of a jump knows nothing of what is in flight."""
    return [_for_entry(decide, state, "leaves", jump, e.registers, c, e) for c in COUNTERS for e in state.entries[c]]


def _for_entry(
    decide: WaitDecisions,
    state: WaitState,
    use: Use,
    consumer: Instruction,
    registers: RegisterMask,
    counter: Counter,
    entry: PendingRegisters,
) -> Demand:
    need = RegisterNeed(decide.program, state.rules, use, consumer, registers, counter, entry, state.entries[counter])
    return Demand(counter, entry.younger, need.reason())


def for_counts(state: WaitState, counts: Counts, method: str, consumer: Instruction) -> list[Demand]:
    """What a subclass's `method` asks for, on the counters that have something in flight."""
    demands = []
    for counter, count in counts.items():
        if state.depths[counter]:
            words = partial(wording.asked_for, method, counter, count, state.rules.generation, consumer)
            demands.append(Demand(counter, count, Reason("asked-for", words, consumer, counter=counter)))
    return demands


def for_memory(decide: WaitDecisions, state: WaitState, instruction: Instruction) -> list[Demand]:
    """Pay what earlier barriers are owed, if this is the instruction that they were waiting for."""
    released, acquired, sync = state.barriers.released, state.barriers.acquired, decide.sync_of(instruction)
    demands = []
    for storage in decide.signals(instruction, sync) if released else ():
        if storage in released:
            demands += _for_barrier(decide, "release", instruction, storage, released[storage])
    if acquired and "private" not in sync.semantics and instruction.opcode.format is not Format.PSEUDO_BARRIER:
        for storage in sync.storage:
            if storage in acquired:
                demands += _for_barrier(decide, "acquire", instruction, storage, acquired[storage])
    return demands


def _for_barrier(
    decide: WaitDecisions, kind: str, consumer: Instruction, storage: str, owed: Outstanding
) -> list[Demand]:
    generation = decide.program.generation
    in_order = decide.kept_in_order(consumer) if owed.scope <= Scope.WORKGROUP else 0
    demands = _for_outstanding(kind, consumer, storage, owed, generation) if owed.events & ~in_order else []
    at_barrier = consumer.opcode.format is Format.PSEUDO_BARRIER
    if owed.events & in_order and owed.unsent and at_barrier and generation.has.depctr:
        words = partial(wording.sent_wait, consumer, storage, owed)
        demands.append(Demand(None, 0, Reason(kind, words, consumer, owed.causes)))
    return demands


def for_accesses(state: WaitState, kind: str, consumer: Instruction, *classes: str) -> list[Demand]:
    """For every access to these storage classes that is in flight."""
    accesses, generation = state.barriers.accesses, state.rules.generation
    in_flight = [storage for storage in classes if storage in accesses]
    return [
        d for storage in in_flight for d in _for_outstanding(kind, consumer, storage, accesses[storage], generation)
    ]


def _for_outstanding(
    kind: str, consumer: Instruction, storage: str, owed: Outstanding, generation: Generation
) -> list[Demand]:
    demands = []
    for counter, count in owed.counts.items():
        words = partial(wording.memory_wait, kind, consumer, storage, owed, counter, generation)
        demands.append(Demand(counter, count, Reason(kind, words, consumer, owed.causes, 0, counter)))
    return demands
