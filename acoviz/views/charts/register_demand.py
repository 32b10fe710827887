"""Register demand along the code, under the limits at which a wave is lost."""

from __future__ import annotations

from typing import TYPE_CHECKING

from acoviz.ir import Instruction
from acoviz.statistics import RegisterDemand
from acoviz.views.core import palette
from acoviz.views.core.header import program_name
from acoviz.views.core.plot import Plot
from acoviz.views.core.window import Lines, block_starts, select
from acoviz.wording import plural

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BANKS = ("VGPRs", "SGPRs")
_COLOURS = (palette.HAZARD, palette.MUTED)
_MOST_TICKS = 12
_FARTHEST_LIMIT = 3
"""A limit above this multiple of the peak would flatten the curve, and is only named."""
_NEAREST_LIMITS = 0.09
"""Of the height. Limits that are closer than this would have their labels overlap."""


class DemandPlot(Plot):
    def __init__(self, demand: RegisterDemand, start: int, stop: int):
        self.demand, self.shown = demand, range(start, stop)
        what = "Live registers" if demand.is_physical else "Register demand"
        self.title = f"{what} of {program_name(demand.program)}"
        self.notes = [_peak(demand), _waves(demand), *_caveats(demand)]

    def text(self) -> str:
        return "\n".join([self.title, *self.notes])

    def draw(self, figure: Figure) -> None:
        figure.set_size_inches(8.5, 3.7)
        figure.subplots_adjust(left=0.065, right=0.86, top=0.91, bottom=0.125, hspace=0.12)
        panels = figure.subplots(2, sharex=True, height_ratios=(5, 2))
        for bank, axes in enumerate(panels):
            self._draw_bank(axes, bank)
        panels[0].set_title(self.title, loc="left", fontweight="bold", fontsize=9.5)
        if self.demand.before:
            panels[0].legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=2)
        ticks = self.shown[:: len(self.shown) // _MOST_TICKS + 1]
        lines = [each.instruction.line for each in self.demand]
        in_order = sorted(lines)
        panels[1].set_xticks([place + 0.5 for place in ticks], [str(in_order[place]) for place in ticks])
        panels[1].set_xlim(self.shown.start, max(self.shown.stop, self.shown.start + 1))
        label = "line" if lines == in_order else "place, by the line that stood there before scheduling"
        panels[1].set_xlabel(label + " (loops are shaded)" * bool(self.demand.program.flow.back_edges))
        if self.shown:
            place = max(self.shown, key=lambda place: self.demand[place].vgprs)
            instruction, vgprs, _ = self.demand[place]
            panels[0].plot(place + 0.5, vgprs, marker="o", markersize=3.5, color=palette.INK)
            panels[0].annotate(
                f"{vgprs} at line {instruction.line}",
                (place + 0.5, vgprs),
                (0, 6),
                textcoords="offset points",
                ha="center",
            )

    def _counts(self, demand: RegisterDemand, bank: int) -> list[int]:
        return [each.sgprs if bank else each.vgprs for each in demand[self.shown.start : self.shown.stop]]

    def _draw_bank(self, axes: Axes, bank: int) -> None:
        from matplotlib.ticker import MaxNLocator

        demand, colour = self.demand, _COLOURS[bank]
        edges = range(self.shown.start, self.shown.stop + 1)
        counts = self._counts(demand, bank)
        _shade_loops(axes, demand)
        axes.stairs(counts, edges, fill=True, color=palette.on_paper(colour, 0.3))
        axes.stairs(counts, edges, baseline=None, color=colour, label="after")
        highest = max(counts, default=0)
        if demand.before and len(demand.before) == len(demand):
            earlier = self._counts(demand.before, bank)
            axes.stairs(earlier, edges, baseline=None, color=palette.INK, linewidth=0.7, label="before")
            highest = max([highest, *earlier])
        top = _draw_limits(axes, demand, bank, highest)
        axes.set_ylim(0, top)
        axes.yaxis.set_major_locator(MaxNLocator(5 - 3 * bank, integer=True))
        axes.text(0.005, 0.98, _BANKS[bank], transform=axes.transAxes, va="top", fontweight="bold")
        axes.spines[["top", "right"]].set_visible(False)


def _shade_loops(axes: Axes, demand: RegisterDemand) -> None:
    program = demand.program
    starts = block_starts(program)
    spans = [(starts[b], starts[b + 1] - starts[b]) for b, depth in enumerate(program.flow.loop_depths) if depth]
    axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform(), color=palette.SHADE, linewidth=0, zorder=0)


def _draw_limits(axes: Axes, demand: RegisterDemand, bank: int, highest: int) -> float:
    """Those that the curve crosses and the next above. Returns the height of the panel."""
    waves_within = {limit[bank]: waves for waves, limit in reversed(demand.limits.items())}
    if len(waves_within) == 1 and bank:
        return highest * 1.35 + 1  # every wave has a full set of SGPRs
    above = min((most for most in waves_within if most >= highest), default=highest)
    last = above if above <= _FARTHEST_LIMIT * highest else highest
    top, labelled = last * (1.16 + 0.16 * bank) + 1, None
    for most in sorted((most for most in waves_within if most <= last), reverse=True):
        axes.axhline(most, color=palette.ALERT, linewidth=0.7, linestyle=(0, (4, 3)), alpha=0.7)
        if labelled is None or labelled - most > top * _NEAREST_LIMITS * (1 + 1.5 * bank):
            label, labelled = f" ≤ {most}: {plural(waves_within[most], 'wave')}", most
            axes.text(1, most, label, transform=axes.get_yaxis_transform(), va="center", color=palette.ALERT)
    return top


def _peak(demand: RegisterDemand) -> str:
    vgprs, sgprs = demand.peak
    at = f", first at {demand.highest.instruction.where}," if demand else ""
    earlier = " Before, it was {} and {}.".format(*demand.before.peak) if demand.before else ""
    return f"The peak is {plural(vgprs, 'VGPR')}{at} and {plural(sgprs, 'SGPR')}.{earlier}"


def _waves(demand: RegisterDemand) -> str:
    waves, limits = demand.waves, demand.limits
    most = limits.get(waves, demand.peak).vgprs
    if demand.peak.vgprs > most:
        return f"That is more than the {most} VGPRs that a wave can have, so some must be spilled."
    said = f"That leaves room for {plural(waves, 'wave')} on a SIMD, up to {most} VGPRs."
    if more := [count for count in limits if count > waves]:
        needed = [
            f"{most} {bank}"
            for bank, most, now in zip(_BANKS, limits[more[-1]], demand.peak, strict=True)
            if most < now
        ]
        said += f" {more[-1]} would fit with {' and '.join(needed)}."
    return said


def _caveats(demand: RegisterDemand) -> list[str]:
    program, said = demand.program, []
    if "workgroup_size" in program.assumed:
        said.append(f"The waves assume workgroups of {program.workgroup_size}. To change that, pass workgroup_size=.")
    if program.lds_size is None and any(each.opcode.is_ds for each in program.instructions):
        said.append("LDS may allow fewer waves, but its size is not known. To count it, pass lds_size=.")
    if demand.is_physical:
        said.append(
            "A write counts as the end of the old value, also where exec spares some lanes. "
            "The waves that really run follow from the highest register in use: see acoviz.stats."
        )
    if any(each.is_gap or "call" in each.opcode.traits for each in program.instructions):
        said.append("What a call or left-out code reads is not counted.")
    return said


def demand_plot(
    demand: RegisterDemand,
    lines: Lines = None,
    *,
    around: int | Instruction | None = None,
    block: int | str | None = None,
) -> DemandPlot:
    """All the code, or a part: from a line, `lines=(first, last)`, `around` a line, or one `block`."""
    start, stop, _ = select(demand.program, lines, around, block, margin=60)
    return DemandPlot(demand, start, stop)
