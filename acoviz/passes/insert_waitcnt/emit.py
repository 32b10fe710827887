"""Turns queued waits into instructions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from acoviz.dataflow import Edit, Evidence, Reason, ReasonRole, Site
from acoviz.ir import Instruction
from acoviz.ir.waits import build_depctr, counts_of
from acoviz.isa.counters import EXP, Counter, wait_fields
from acoviz.passes.insert_waitcnt import wording
from acoviz.passes.insert_waitcnt.decisions import WaitDecisions
from acoviz.passes.insert_waitcnt.entries import PendingRegisters
from acoviz.passes.insert_waitcnt.state import Demand, Queued

_INHERITED = Reason("merged", "It takes over the counts of the waits that stood here.")


def strictest(demands: Iterable[Demand]) -> dict[Counter, int]:
    counts: dict[Counter, int] = {}
    for counter, at_most, _ in demands:
        if counter is not None and at_most < counts.get(counter, at_most + 1):
            counts[counter] = at_most
    return counts


class Settled(Evidence):
    """The entries that one wait retires. Calling it gives its sentence."""

    __slots__ = ("retired",)

    def __init__(self, retired: Sequence[tuple[Counter, PendingRegisters]]):
        self.retired = retired

    def __call__(self) -> str:
        return f"The wait settles {wording.settled(self.retired)}."

    def reason(self) -> Reason:
        registers = 0
        causes: list[Instruction] = []
        for _, entry in self.retired:
            registers |= entry.registers
            causes += entry.causes
        return Reason("retires", self, None, tuple(causes), registers, self.retired[0][0], self, ReasonRole.FINISHES)


def note_retired(site: Site, wait: Instruction, retired: Sequence[tuple[Counter, PendingRegisters]]) -> None:
    if retired:
        site.record(Edit("note", wait, (Settled(retired).reason(),)))


def emit(decide: WaitDecisions, queued: Queued, site: Site, remarks: tuple[Reason, ...]) -> None:
    """Merge what is newly needed with the waits that were held, and put the result before the current instruction."""
    held, demands, retired = queued
    if not demands:
        for wait in held:
            site.put(wait)
        return
    generation, current = site.program.generation, site.current
    counts = strictest(demands)
    if len(demands) > 1:
        demands = tuple([each for each in demands if each.counter is None or each.at_most == counts[each.counter]])

    def account(wait: Instruction, counters: Iterable[Counter]) -> None:
        note_retired(site, wait, [each for each in retired if each[0] in counters])

    if EXP in counts and current and decide.takes_export_wait(current):
        changed = current.changed(modifiers=_with_wait_exp(current, counts.pop(EXP)))
        account(site.replace(changed, *(d.reason for d in demands if d.counter is EXP), *remarks), (EXP,))

    reusable = {wait.opcode: wait for wait in held if wait.opcode.is_counter_wait}
    for wait in held:
        for counter, count in (counts_of(wait, generation) or {}).items():
            counts[counter] = min(count, counts.get(counter, count))
    kept = set()
    for wait in decide.build_waits(counts):
        counters = wait_fields(wait.opcode.name, generation)
        reasons = [demand.reason for demand in demands if demand.counter in counters]
        if (old := reusable.get(wait.opcode)) is None:
            wait = site.insert(wait, *(reasons or [_INHERITED]), *remarks)
        else:
            kept.add(old.id)
            wait = old if old.imm == wait.imm else site.program.spell(old.changed(imm=wait.imm))
            site.put(wait)
            if wait is not old:
                site.record(Edit("replace", wait, (*reasons, *remarks), old))
        account(wait, counters)
    for wait in held:
        if not wait.opcode.is_counter_wait:
            site.put(wait)
        elif wait.id not in kept:
            site.record(Edit("remove", wait, (Reason("merged", "It is merged into the wait that now stands here."),)))
    if unsent := [demand.reason for demand in demands if demand.counter is None]:
        site.insert(build_depctr(vm_vsrc=0), *unsent)


def _with_wait_exp(interpolation: Instruction, count: int) -> dict[str, str]:
    return {"wait_exp": str(count), **{k: v for k, v in interpolation.modifiers.items() if k != "wait_exp"}}
