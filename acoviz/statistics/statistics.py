"""One program's statistics, under RADV's names."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from acoviz.display import views
from acoviz.ir import Program, Stage
from acoviz.statistics.code_size import code_size
from acoviz.statistics.counts import count_instructions
from acoviz.statistics.cycles import estimate_cycles
from acoviz.statistics.loops import loops_of
from acoviz.statistics.nesting import frequencies_of
from acoviz.statistics.register_demand import demand
from acoviz.statistics.registers import occupancy_of, occupancy_with

NAMES = (
    *("Instructions", "VALU", "SALU", "VMEM", "SMEM", "VOPD", "Branches", "VMEM Clause", "SMEM Clause"),
    *("Code size", "Latency", "Inverse Throughput", "SGPRs", "VGPRs", "Subgroups per SIMD"),
)
ESTIMATES = frozenset(NAMES[NAMES.index("Code size") :])


@dataclass(frozen=True, eq=False, repr=False)
class Statistics(Mapping[str, int]):
    """Before lowering there is no final code, and so no size or cycles."""

    figures: Mapping[str, int]
    name: str
    file: str
    target: str
    stage: Stage
    notes: tuple[str, ...]
    """What was assumed or left out for this program."""

    @property
    def estimates(self) -> frozenset[str]:
        """The figures that are not plain counts."""
        return ESTIMATES & frozenset(self.figures)

    def __getitem__(self, name: str) -> int:
        return self.figures[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.figures)

    def __len__(self) -> int:
        return len(self.figures)

    def __repr__(self) -> str:
        return repr(views().statistics_table(self))

    def _repr_html_(self) -> str:
        return str(views().statistics_table(self)._repr_html_())


def statistics_of(program: Program) -> Statistics:
    figures = count_instructions(program) | estimates_of(program)
    ordered = {name: figures[name] for name in NAMES if name in figures}
    return Statistics(ordered, program.name, program.file, program.target.name, program.stage, tuple(_notes(program)))


def estimates_of(program: Program) -> dict[str, int]:
    if program.stage in (Stage.SSA, Stage.SPILLED):
        vectors, scalars = demand(program).peak
        occupancy = occupancy_with(scalars, vectors, program)._replace(sgprs=scalars, vgprs=vectors)
    else:
        occupancy = occupancy_of(program)
    figures = {"SGPRs": occupancy.sgprs, "VGPRs": occupancy.vgprs}
    # Where there is wave32, RADV counts a wave64 as two, so that the wave sizes can be compared.
    figures["Subgroups per SIMD"] = occupancy.waves * (program.wave_size // 32 if program.target.has.wave32 else 1)
    if program.stage in (Stage.HW, Stage.ASM):
        loops = loops_of(program)
        cycles = estimate_cycles(program, occupancy, frequencies_of(program, loops))
        figures |= {"Latency": cycles.latency, "Inverse Throughput": cycles.inverse_throughput}
        figures["Code size"] = code_size(program, loops)
    return figures


def _notes(program: Program) -> Iterator[str]:
    yield from (f"{program.file}, {note}" if program.file else note for note in program.notes)
    if any(each.is_gap for each in program.instructions):
        yield "Code that is left out or could not be decoded is in none of the figures, so they may be too low."
    if program.stage not in (Stage.HW, Stage.ASM):
        yield f"This is {program.stage.description}: pseudo-instructions are not counted, and there are no cycles."
        return
    if "workgroup_size" in program.assumed:
        yield f"The cycles assume a workgroup size of {program.workgroup_size}."
    if program.target.mfma:
        yield "ACO's model is of graphics chips: it takes a matrix instruction for an ordinary one."
    elif not program.target.has.aco:
        yield f"ACO has no model of {program.target}: the cycles are from its model of GFX12, with LLVM's latencies."
