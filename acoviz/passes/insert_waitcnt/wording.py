"""The sentences of `insert_waitcnt`."""

from __future__ import annotations

from collections.abc import Sequence

from acoviz.ir import Instruction
from acoviz.isa.counters import Counter, counter_name, describe_counts
from acoviz.isa.registers import RegisterMask, describe_registers
from acoviz.isa.targets import Generation
from acoviz.passes.insert_waitcnt import events
from acoviz.passes.insert_waitcnt.barriers import Outstanding
from acoviz.passes.insert_waitcnt.entries import PendingRegisters
from acoviz.wording import capitalized, name_lines

_MEMORY = {"shared": "LDS", "gds": "GDS", "vgpr_spill": "spill memory", "vmem_output": "output memory"}

NOT_IN_INPUT = "The input lacks this wait, and no choice of lanes excuses that. `check` judges the input as it stands."
MAYBE_OTHER_LANES = (
    "This wait is not in the input. Assembly does not show which lanes take which branch, so the pass may guard "
    "a register that only other lanes were loading, which a compiler would know to be safe. `check` tells "
    "whether it is really missing."
)
DEALLOCATION = (
    "The shader uses enough VGPRs to keep other waves out, and ends with stores in flight: "
    "this frees its VGPRs without waiting for them."
)
NO_MARKERS = (
    "The pass adds no wait: ACO waits for a barrier only where its IR has a p_barrier marker, and this code has none. "
    "`fix` puts the wait in."
)
BARRIER_DONE = "is only a marker for this pass, which removes it; any wait that it calls for goes in where it is needed"


def _memory(storage: str) -> str:
    return _MEMORY.get(storage, f"{storage.replace('_', ' ')} memory")


def _barrier(instruction: Instruction) -> str:
    return f"the {instruction.mnemonic} at {instruction.where}"


def _where_it_went(barrier: Instruction | None) -> str:
    """The result has no `p_barrier`, so a reader who looks for its line is told why it is gone."""
    if barrier is None or not barrier.opcode.is_pseudo:
        return ""
    return f" ({capitalized(barrier.where)} is a {barrier.name}, a marker that the pass removes.)"


def memory_wait(
    kind: str, consumer: Instruction, storage: str, owed: Outstanding, counter: Counter, generation: Generation
) -> str:
    wait, accesses = describe_counts({counter: owed.counts[counter]}, generation), name_lines(owed.causes)
    barrier = owed.barrier.where if owed.barrier else ""
    if kind == "acquire":
        use = f"{consumer.where} uses {_memory(storage)} after the acquire at {barrier}"
        return f"{wait}: {use}, so the atomic at {accesses} must be done.{_where_it_went(owed.barrier)}"
    if kind == "release":
        signal = "" if owed.barrier is consumer else f" before {consumer.where} signals them"
        handing = f"the barrier at {barrier} hands {_memory(storage)} to other waves"
        return f"{wait}: {handing}, so {accesses} must be done{signal}.{_where_it_went(owed.barrier)}"
    return f"{wait}: {consumer.where} needs the accesses to {_memory(storage)} at {accesses} to be done."


def sent_wait(consumer: Instruction, storage: str, owed: Outstanding) -> str:
    return (
        f"vm_vsrc(0): the barrier at {consumer.where} hands {_memory(storage)} to other waves. In CU mode they see "
        f"accesses in order, so {name_lines(owed.causes)} need only have been sent, not finished."
        f"{_where_it_went(consumer)}"
    )


def flat_wait(counter: Counter, generation: Generation) -> str:
    return (
        f"{counter_name(counter, generation)}(0): a FLAT load that may be for LDS is in flight, and before GFX10 "
        "it may finish out of order on both its counters, so only 0 is safe."
    )


def asked_for(method: str, counter: Counter, count: int, generation: Generation, consumer: Instruction) -> str:
    return f"{describe_counts({counter: count}, generation)}: {method} asks for it at {consumer.where}."


def clause_wait(first: Instruction, consumer: Instruction) -> str:
    return f"It stands before {first.where}, not {consumer.where}, so that it does not split their clause."


def settled(retired: Sequence[tuple[Counter, PendingRegisters]]) -> str:
    """`v1 (line 9), s[4:7] (line 3)`."""
    parts = [f"{describe_registers(entry.registers)} ({name_lines(entry.causes, 'or')})" for _, entry in retired]
    return ", ".join(parts if len(parts) <= 6 else [*parts[:5], f"and {len(parts) - 5} more"])


def waits_at(waits: Sequence[Instruction]) -> str:
    return f"the wait {'inserted ' * all(wait.inserted_by for wait in waits)}at {name_lines(waits, 'or')}"


def later_round(turn: int, before: Instruction | None) -> str:
    earlier = f"`{before}` had been enough" if before else "none had been needed"
    return f"The pass found this in round {turn} of the loop, from what the trip before leaves in flight; {earlier}."


def overtaken(turn: int) -> str:
    return (
        f"That was in round {turn} of the loop. A wait added later, further up, now does this job, "
        "but the pass never takes a wait back."
    )


def was_settled(registers: RegisterMask, producer: Instruction, waits: Sequence[Instruction], user: Instruction) -> str:
    story = f"loaded at {producer.where} and read at {user.where}"
    return f"{describe_registers(registers)}, {story}, was settled by {waits_at(waits)}."


def harmless(user: Instruction, registers: RegisterMask, entry: PendingRegisters) -> str:
    cause = "that was for other lanes"
    if entry.lane_events:
        cause = "the two write in order, or write different halves"
    names, holder = (
        describe_registers(registers),
        f"the {events.noun(entry.events)} at {name_lines(entry.causes, 'or')}",
    )
    return f"{capitalized(user.where)} needs no wait for {names}, which {holder} still holds: {cause}."


def sent_before_barrier(barrier: Instruction) -> str:
    return (
        f"vm_vsrc(0): earlier memory accesses must have been sent before the barrier at {barrier.where}. "
        "In CU mode other waves then see them in order, so they need not have finished."
    )


def plain_barrier(barrier: Instruction, *, alone: bool) -> str:
    if alone:
        return f"{capitalized(_barrier(barrier))} needs no wait: the workgroup is a single wave."
    return (
        f"{capitalized(_barrier(barrier))} holds waves until all have arrived, and does not wait for memory. "
        "The pass put no wait in for it."
    )


def second_half(barrier: Instruction) -> str:
    return (
        f"{capitalized(_barrier(barrier))} holds the wave until all have signalled. "
        "Any wait for memory belongs before the signal."
    )
