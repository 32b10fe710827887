"""`demand`: how many registers a program needs at each instruction, and what that means for its waves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, overload

from acoviz.dataflow import Trace, solve
from acoviz.display import Drawn, views
from acoviz.ir import Instruction, Program
from acoviz.ir.capacity import Capacity, Registers
from acoviz.passes.liveness import LiveVarAnalysis, footprints_of
from acoviz.passes.pipeline import runnable
from acoviz.passes.schedule_program.waves import capacity_of
from acoviz.statistics.live_registers import live_registers


class DemandAt(NamedTuple):
    instruction: Instruction
    vgprs: int
    sgprs: int


@dataclass(frozen=True, eq=False, repr=False)
class RegisterDemand(Sequence[DemandAt]):
    """One item for each instruction. It draws itself."""

    program: Program
    items: Sequence[DemandAt]
    before: RegisterDemand | None = None
    """For a trace: that of its input."""

    def __len__(self) -> int:
        return len(self.items)

    @overload
    def __getitem__(self, index: int) -> DemandAt: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[DemandAt]: ...
    def __getitem__(self, index: int | slice) -> DemandAt | Sequence[DemandAt]:
        return self.items[index]

    @property
    def is_physical(self) -> bool:
        """Whether it counts the registers of finished code, and not ACO's temporaries."""
        return self.program.stage not in LiveVarAnalysis.stages

    @cached_property
    def peak(self) -> Registers:
        """The most of each kind."""
        return Registers(max((each.vgprs for each in self), default=0), max((each.sgprs for each in self), default=0))

    @property
    def highest(self) -> DemandAt:
        """The first instruction with the most VGPRs."""
        return max(self.items, key=lambda each: each.vgprs)

    @cached_property
    def capacity(self) -> Capacity:
        return capacity_of(self.program)

    @property
    def waves(self) -> int:
        """How many the peak allows on a SIMD, with the workgroup's size and LDS."""
        return self.capacity.waves(self.peak)

    @cached_property
    def limits(self) -> dict[int, Registers]:
        """For each number of waves that the program could have, the most registers that leave it so many."""
        capacity = self.capacity
        possible = {capacity.in_workgroups(waves) for waves in range(capacity.workgroup_share, capacity.simd.waves + 1)}
        return {waves: capacity.registers_for(waves) for waves in sorted(possible, reverse=True)}

    def plot(self, **options: Any) -> Drawn:
        """The picture, of all the code or a part. See `acoviz.views.demand_plot`."""
        return views().demand_plot(self, **options)

    def __repr__(self) -> str:
        return repr(self.plot())

    def _repr_html_(self) -> str:
        return self.plot()._repr_html_()


def demand(subject: Program | Trace) -> RegisterDemand:
    """The registers that are needed at each instruction. For a trace: in its result, with its input for comparison.

    Up to register allocation this is ACO's own figure. In finished code it counts the live physical registers.
    """
    if isinstance(subject, Trace):
        return RegisterDemand(subject.result, demand(subject.result).items, demand(subject.program))
    program = runnable(subject, "demand takes")
    if program.stage in LiveVarAnalysis.stages:
        blocks = footprints_of(solve(LiveVarAnalysis(program), checkpoints=False))
        items = [DemandAt(each.needs.instruction, each.vgprs, each.sgprs) for block in blocks for each in block]
    else:
        items = [
            DemandAt(each, *live) for each, live in zip(program.instructions, live_registers(program), strict=True)
        ]
    return RegisterDemand(program, items)
