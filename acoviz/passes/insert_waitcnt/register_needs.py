"""Why an instruction needs a wait for a register, and why with that count."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from acoviz.dataflow import Evidence, PassTrace, Reason
from acoviz.dataflow.forks import Fork, deciding_fork, issued_at
from acoviz.ir import Instruction, Program
from acoviz.isa.counters import VM, Counter, describe_counts
from acoviz.isa.registers import VECTOR_MASK, RegisterMask, describe_registers
from acoviz.passes.insert_waitcnt import events
from acoviz.passes.insert_waitcnt.entries import Entries, PendingRegisters
from acoviz.passes.insert_waitcnt.state import Rules, WaitState
from acoviz.wording import counted, listed, noun_for

Use = Literal["reads", "overwrites", "leaves"]


@dataclass(slots=True)
class RegisterNeed(Evidence):
    """Calling it gives its sentence, as far as the state at that step tells."""

    program: Program
    rules: Rules
    use: Use
    consumer: Instruction
    registers: RegisterMask
    counter: Counter
    entry: PendingRegisters
    beside: Entries
    """All of the counter's entries, oldest first."""

    def reason(self) -> Reason:
        rule = "read-after-load" if self.use == "reads" else "jump"
        if self.use == "overwrites":
            rule = "write-after-write" if self.entry.events & ~events.READS_LATE else "write-after-read"
        return Reason(rule, self, self.consumer, self.entry.causes, self.registers, self.counter, self)

    def __call__(self) -> str:
        places = self.program.places
        block, position = places.get(self.consumer.id, (0, 0))
        is_local = any((block, 0) <= places.get(each.id, (-1, 0)) < (block, position) for each in self.entry.causes)
        return f"{self._opening()}; {self._allowance(certain=is_local)}."

    def with_joins(self, trace: PassTrace, wait: Instruction) -> str:
        """The sentence, with the branch that decided the count if one did."""
        if not (fork := self._fork(trace, wait)):
            return f"{self._opening()}; {self._allowance(certain=True)}."
        otherwise = min(self.entry.younger + fork.more, self.rules.limits[self.counter] - 1)
        because = fork.clause(self._noun(), self._label(otherwise))
        return f"{self._opening()}. It is {self._label(self.entry.younger)} because {because}."

    def _fork(self, trace: PassTrace, wait: Instruction) -> Fork | None:
        def age_in(state: WaitState) -> int | None:
            ages = (each.younger for each in state.entries[self.counter] if each.registers & self.registers)
            return min(ages, default=None)

        has_ages = self.entry.events.bit_count() == 1 and not self.entry.events & self.rules.unordered
        is_placed = wait.id in trace.result.places
        return deciding_fork(trace, wait, self.entry.causes, age_in) if has_ages and is_placed else None

    def _label(self, count: int) -> str:
        return describe_counts({self.counter: count}, self.program.generation)

    def _noun(self) -> str:
        has_stores = self.counter is VM and not self.program.generation.has.store_counter
        return "memory operation" if has_stores else events.noun(self.entry.events)

    def _opening(self) -> str:
        entry, names = self.entry, describe_registers(self.registers)
        action = f"jumps to code that may use {names}" if self.use == "leaves" else f"{self.use} {names}"
        where = issued_at(self.program, entry.causes, self.consumer, "or") or "before this code starts"
        if not entry.events & ~events.READS_LATE:
            origin = f"which the {events.noun(entry.events)} {where} may not have read yet"
        elif entry.events in (events.LDS, events.LDS_DIRECT):
            origin = f"loaded from LDS {where}"
        else:
            origin = f"{'sampled' if entry.events == events.VMEM_SAMPLE else 'loaded'} {where}"
        disturbs = self.program.generation.has.loads_disturb_other_lanes
        if not entry.lane_events and self.registers & VECTOR_MASK and disturbs:
            origin += " for other lanes (from GFX11 that is not safe either)"
        return f"{self._label(entry.younger)}: {self.consumer.where} {action}, {origin}"

    def _allowance(self, *, certain: bool) -> str:
        """Unless `certain`, a join that has not been looked at may have lowered the count."""
        entry, count = self.entry, self.entry.younger
        if count:
            most = " (the most that the counter can tell)" if count == self.rules.limits[self.counter] - 1 else ""
            return f"{counted(count, f'younger {self._noun()}')} may stay in flight{most}"
        kinds = entry.events
        for other in self.beside[self.beside.index(entry) :]:
            kinds |= other.events
        nouns = dict.fromkeys(noun_for(2, events.noun(kind)) for kind in events.NOUNS if kind & kinds)
        if len(nouns) > 1 or kinds & self.rules.unordered:
            return f"{listed(nouns)} return in any order, so only 0 is safe"
        return f"{'' if certain else 'on some path '}nothing younger is in flight"
