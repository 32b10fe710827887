"""`insert_waitcnt` as it was in May 2023, when ALU results had entries in the same table as loads and exports.

A register has one entry. An ALU write sets its "wait on read", which is harmless while the entry has no count.
This puts today's two states side by side, and adds only what came of their sharing. The ALU half follows today's
`insert_delay_alu`, which afterwards places the delays themselves.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, reduce
from operator import or_
from typing import Self, cast

import acoviz
from acoviz.dataflow import Counter, Fact, Instruction, Site, describe_registers, registers_in
from acoviz.hazards import GFX11, VGPR_MASK
from acoviz.passes import AluResults, Demand, Event, InsertDelayAlu, InsertWaitcnt, PendingRegisters, WaitState


class SharedState(WaitState):
    """Its own two attributes are replaced, never changed in place, so copies may share them."""

    alu = AluResults()
    written: Mapping[int, Instruction] = {}
    """Before the change: the registers whose entry an ALU write made, with that write."""

    def copy(self) -> Self:
        new = super().copy()
        new.alu, new.written = self.alu, self.written
        return new

    @property
    def shared(self) -> int:
        """The registers whose one entry both an ALU write and an export made."""
        exported = _union(entry.registers for entry in self.entries[Counter.EXP] if entry.events != Event.LDS_DIRECT)
        return exported and exported & _union(1 << register for register in self.written)

    def writers(self, registers: int) -> tuple[Instruction, ...]:
        return tuple({self.written[r].id: self.written[r] for r in registers_in(registers)}.values())

    def join(self, other: Self, *, counts: bool, lanes: bool) -> bool:
        carried = (VGPR_MASK if lanes else 0) | (~VGPR_MASK if counts else 0)
        news = {r: write for r, write in other.written.items() if carried >> r & 1 and r not in self.written}
        self.written = {**self.written, **news}
        return super().join(other, counts=counts, lanes=lanes) or bool(news)

    def facts(self) -> Iterator[Fact]:
        shared = self.shared
        for fact in super().facts():
            both = fact.registers & shared if fact.counter is Counter.EXP else 0
            if not both:
                yield fact
                continue
            causes, kind = (*self.writers(both), *fact.causes), "ALU write and export in one entry: wait on read"
            yield fact._replace(subject=describe_registers(both), registers=both, causes=causes, kind=kind)
            if rest := fact.registers & ~both:
                yield fact._replace(subject=describe_registers(rest), registers=rest)
        yield from self.alu.facts()
        blank: dict[int, int] = {}
        for register, write in sorted(self.written.items()):
            if not (shared | self.alu.registers) >> register & 1:
                blank[write.id] = blank.get(write.id, 0) | 1 << register
        for registers in blank.values():
            name, kind = describe_registers(registers), "blanked, but still wait on read"
            yield Fact("ALU results", name, "no delay", self.writers(registers), registers, kind=kind)


class ClearedByMemory(InsertDelayAlu):
    def forgets_results(self, instruction: Instruction) -> bool:
        code = instruction.opcode
        return code.is_export or code.is_ds or code.is_vmem or code.is_flat


class SharedEntries(InsertWaitcnt):
    """After the change: ALU state is updated first, and an entry that is left with no counter is removed."""

    state_class = SharedState

    @cached_property
    def alu_half(self) -> dict[int, tuple[AluResults, bool]]:
        """By instruction: the ALU results after it, and whether it is a delay or needs one. Empty before GFX11."""
        if self.program.generation < GFX11:
            return {}
        record, found = acoviz.run(self.program, ClearedByMemory).passes[0], {}
        for visit in record.visits:
            for position, state in record.replay(visit):
                delayed = position in visit.edits or visit.code[position].name == "s_delay_alu"
                found[visit.code[position].id] = cast(AluResults, state.copy()), delayed
        return found

    def transfer(self, state: WaitState, instruction: Instruction, site: Site) -> None:
        super().transfer(state, instruction, site)
        if instruction.id in self.alu_half:
            cast(SharedState, state).alu = self.alu_half[instruction.id][0]


class BlankedEntries(SharedEntries):
    """Before the change: a delay that ends is only blanked, and an export's entry merges into what is left."""

    def transfer(self, state: WaitState, instruction: Instruction, site: Site) -> None:
        assert isinstance(state, SharedState)
        code, length = instruction.opcode, len(site.output)
        delayed_before, shared_before = state.alu.registers, state.shared
        super().transfer(state, instruction, site)
        if instruction.id not in self.alu_half:
            return
        waited, delayed = code.is_counter_wait or len(site.output) > length, self.alu_half[instruction.id][1]
        if waited or delayed:  # only then was the table searched for entries with nothing left
            older = (each.registers for each in state.entries[Counter.EXP] if each.causes[0].id != instruction.id)
            kept = (state.alu.registers if delayed else delayed_before) | (shared_before & _union(older))
            state.written = {register: write for register, write in state.written.items() if kept >> register & 1}
        if code.is_valu or code.is_salu:
            state.written = {**state.written, **dict.fromkeys(registers_in(instruction.writes), instruction)}

    def conflicts(self, state: WaitState, instruction: Instruction, entry: PendingRegisters) -> int:
        """An entry has one "wait on read", which then holds for an export's count too."""
        read = entry.registers & instruction.operand_reads if entry.lane_events else 0
        return (read and read & cast(SharedState, state).shared) or super().conflicts(state, instruction, entry)

    def needs(self, state: WaitState, instruction: Instruction) -> list[Demand]:
        return [_reworded(cast(SharedState, state), instruction, each) for each in super().needs(state, instruction)]


def _reworded(state: SharedState, reader: Instruction, demand: Demand) -> Demand:
    reason = demand.reason
    read = reason.registers & state.shared & reader.operand_reads if demand.counter is Counter.EXP else 0
    if not read:
        return demand
    writers = state.writers(read)
    words = (
        f"expcnt({demand.at_most}): {reader.where} reads {describe_registers(read)}, whose one entry has "
        f'"wait on read" from the ALU write at {writers[0].where} and expcnt from the export at '
        f"{reason.causes[0].where}. Neither alone makes a read wait."
    )
    return demand._replace(reason=reason._replace(rule="shared-entry", words=words, causes=writers + reason.causes))


def _union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)
