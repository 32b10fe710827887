"""The sentences of `insert_waitcnt`."""

from __future__ import annotations

from collections.abc import Sequence

from acoviz.ir import Entry, Instruction
from acoviz.isa.counters import VM, Counter, counter_limits, counter_name, describe_counts
from acoviz.isa.registers import VECTOR_MASK, RegisterMask, describe_registers
from acoviz.isa.targets import Generation
from acoviz.passes.insert_waitcnt import events
from acoviz.passes.insert_waitcnt.barriers import Outstanding
from acoviz.passes.insert_waitcnt.entries import PendingRegisters
from acoviz.wording import capitalized, name_lines, noun_for

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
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
UNKNOWN_COUNT = "A register adds to this wait's count, so the pass cannot tell what it settles."
BARRIER_DONE = "is only a marker for this pass, which removes it; any wait that it calls for goes in where it is needed"


def rule_of(verb: str, entry: PendingRegisters) -> str:
    if verb == "overwrites":
        return "write-after-write" if entry.events & ~events.READS_LATE else "write-after-read"
    return "read-after-load" if verb == "reads" else "jump"


def origin(entry: PendingRegisters) -> str:
    """`loaded at line 9`."""
    lines = name_lines(entry.causes, "or")
    if not entry.events & ~events.READS_LATE:
        return f"which the {events.noun(entry.events)} at {lines} may not have read yet"
    verb = "sampled" if entry.events == events.VMEM_SAMPLE else "loaded"
    return f"{verb} {'from LDS ' * (entry.events in (events.LDS, events.LDS_DIRECT))}at {lines}"


def _allowance(count: int, kinds: int, counter: Counter, generation: Generation) -> str:
    """Why the count is what it is."""
    if kinds & events.SMEM:
        return "scalar loads finish in any order, so only 0 is safe"
    if kinds.bit_count() > 1 and not count:
        return "operations of different kinds finish in any order, so only 0 is safe"
    noun = "memory operation" if counter is VM and not generation.has.store_counter else events.noun(kinds)
    if not count:
        return f"it may be the youngest {noun} in flight, so the count is 0"
    most = " (the most that the counter can tell)" * (count == counter_limits(generation)[counter] - 1)
    number = _NUMBERS[count] if count < len(_NUMBERS) else count
    return f"{number} younger {noun_for(count, noun)} may stay in flight{most}"


def register_wait(
    verb: str,
    consumer: Instruction,
    registers: RegisterMask,
    counter: Counter,
    entry: PendingRegisters,
    generation: Generation,
    label: str = "",
) -> str:
    """`label` is the wait that stands there, where that may be stricter than this use needs."""
    names = describe_registers(registers)
    action = f"jumps to code that may use {names}" if verb == "leaves" else f"{verb} {names}"
    lanes = ""
    if not entry.lane_events and registers & VECTOR_MASK and generation.has.loads_disturb_other_lanes:
        lanes = " for other lanes (from GFX11 that is not safe either)"
    if [cause.id for cause in entry.causes] == [consumer.id]:
        lanes = f" on an earlier trip round the loop{lanes}"
    needed = describe_counts({counter: entry.younger}, generation)
    allowance = _allowance(entry.younger, entry.events, counter, generation)
    if label not in ("", needed):
        allowance = f"{needed} would do for that"
    return f"{label or needed}: {consumer.where} {action}, {origin(entry)}{lanes}; {allowance}."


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


def no_register(label: str, following: Instruction | None, *, in_flight: bool, entry: Entry) -> str:
    if not in_flight:
        unseen = "" if entry is Entry.KERNEL else " Something may be, from before this code starts."
        return f"{label} retires nothing: the pass sees no more than that in flight here.{unseen}"
    before = f" before the {following.mnemonic} at {following.where}" if following else ""
    return f"{label} frees no register: it makes earlier memory operations finish{before}, which keeps memory in order."


def sent_before_barrier(barrier: Instruction) -> str:
    return (
        f"vm_vsrc(0): earlier memory accesses must have been sent before the barrier at {barrier.where}. "
        "In CU mode other waves then see them in order, so they need not have finished."
    )


def _lds_writes(writes: Sequence[Instruction]) -> str:
    return f"the LDS {noun_for(len({write.line for write in writes}), 'write')} at {name_lines(writes)}"


def wait_for_barrier(label: str, writes: Sequence[Instruction], barrier: Instruction) -> str:
    return f"{label} finishes {_lds_writes(writes)} before {_barrier(barrier)} lets other waves go on to read LDS."


def guarded_barrier(barrier: Instruction, writes: Sequence[Instruction], waits: Sequence[Instruction]) -> str:
    return (
        f"{capitalized(_barrier(barrier))} does not wait for memory by itself. "
        f"Other waves see {_lds_writes(writes)} after it because of {waits_at(waits)}."
    )


def unguarded_barrier(barrier: Instruction, writes: Sequence[Instruction]) -> str:
    return (
        f"No wait finishes {_lds_writes(writes)} before {_barrier(barrier)}, so other waves may read old data. "
        "The pass adds none: ACO waits for a barrier only where its IR has a p_barrier marker, and this code has "
        "none. `check` judges the barrier, and `fix` puts the wait in."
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
