"""The shaded column of a listing: how much of a wave's time goes at each instruction, or how many registers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol, TypeAlias

from acoviz.errors import AcovizError
from acoviz.ir import Instruction, Program


class Cost(Protocol):
    """A row of `acoviz.stalls`."""

    @property
    def instruction(self) -> Instruction: ...
    @property
    def share(self) -> float: ...
    @property
    def measured(self) -> bool: ...


HeatChoice: TypeAlias = bool | Iterable[Cost] | None
"""True asks `acoviz.stalls`. None does so only for a program that was read from a thread trace."""


class Warmth(NamedTuple):
    words: str
    """`12.5%`, or `~12.5%` for an estimate."""
    level: float
    """From 0 to 1, where 1 is the costliest of its kind in the program."""


class Heat(NamedTuple):
    shares: Mapping[int, float]
    """Of the wave's time, by instruction id."""
    measured: bool
    most: float
    conflicts: Mapping[int, float]
    """How many times as long some LDS accesses take, by id."""

    def conflict_at(self, instruction: Instruction) -> str:
        factor = self.conflicts.get(instruction.id)
        return f"bank conflict: ~{factor:.2g} times as slow" if factor else ""

    @property
    def legend(self) -> str:
        how = "measured" if self.measured else "estimated (~) from the code alone"
        return f"Heat: the share of a wave's time that each wait, barrier and nop takes, {how}"

    def warmth(self, share: float, most: float) -> Warmth | None:
        if not share:
            return None
        figure = f"{share:.1%}" if share >= 0.0005 else "<0.1%"
        return Warmth(figure if self.measured else f"~{figure}", min(share / most, 1))

    def at(self, instruction: Instruction) -> Warmth | None:
        return self.warmth(self.shares.get(instruction.id, 0), self.most)

    def total(self, code: Iterable[Instruction]) -> float:
        return sum(self.shares.get(instruction.id, 0) for instruction in code)


class DemandColumn:
    def __init__(self, program: Program):
        from acoviz.statistics import demand

        self._demand = demand(program)
        self._by_id = {each.instruction.id: each for each in self._demand}
        peak = self._demand.peak
        self.legend = f"Demand: the live VGPRs and SGPRs at each instruction, at most v{peak.vgprs} and s{peak.sgprs}"

    def conflict_at(self, instruction: Instruction) -> str:
        return ""

    def at(self, instruction: Instruction) -> Warmth:
        _, vgprs, sgprs = self._by_id[instruction.id]
        return Warmth(f"v{vgprs} s{sgprs}", (vgprs / (self._demand.peak.vgprs or 1)) ** 4)  # steep, to show the peak


def heat_of(program: Program, choice: HeatChoice) -> Heat | None:
    if choice is False or (choice is None and program.measurements is None):
        return None
    if choice is None or choice is True:
        from acoviz.costs import stalls

        choice = stalls(program)
    rows = list(choice) if isinstance(choice, Iterable) else None
    if rows is None or not all(hasattr(row, "share") for row in rows):
        raise AcovizError("cannot read heat=", hint="Give True, False, or what acoviz.stalls(program) gave.")
    for row in rows:
        place = program.places.get(row.instruction.id)
        if place is None or program.blocks[place[0]].instructions[place[1]] != row.instruction:
            raise AcovizError("these stalls are of another program", text=str(row.instruction), hint="Give heat=True.")
    shares = {row.instruction.id: row.share for row in rows}
    measured = all(row.measured for row in rows) if rows else program.measurements is not None
    return Heat(shares, measured, max(shares.values(), default=0), getattr(choice, "bank_conflicts", {}))
