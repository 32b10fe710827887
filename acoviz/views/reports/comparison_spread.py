"""The plot of `compare`: how the change in each figure is spread over the affected shaders."""

from __future__ import annotations

from math import isfinite
from statistics import median
from typing import TYPE_CHECKING

from acoviz.comparison.totals import improves, percent
from acoviz.views.core import palette
from acoviz.views.core.plot import Plot
from acoviz.wording import plural

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from acoviz.comparison import Comparison

_MOST_DOTS = 400
_SPREAD = 0.55
"""Of a row's height."""
_KINDS = (("better", True, "#238b45", "o"), ("worse", False, palette.ALERT, "x"))


class ComparisonPlot(Plot):
    def __init__(self, comparison: Comparison):
        self.title = f"Change in each of {plural(len(comparison.affected), 'affected shader')}"
        self.changes: dict[str, list[float]] = {}
        self.totals = {row: percent(t.after - t.before, t.before) for row, t in comparison.totals.items()}
        for row in comparison.totals:
            pairs = (shader.figures[row] for shader in comparison.affected if row in shader.figures)
            self.changes[row] = sorted(percent(after - before, before) for before, after in pairs if after != before)

    def text(self) -> str:
        lines = [
            f"{row}: {len(changes)} changed, {changes[0]:+.2f}% to {changes[-1]:+.2f}%, median {median(changes):+.2f}%"
            for row, changes in self.changes.items()
        ]
        return "\n".join([self.title, *(lines or ["No figure changed."])])

    def draw(self, figure: Figure) -> None:
        figure.set_size_inches(7.5, 1.2 + 0.45 * max(len(self.changes), 1))
        figure.set_layout_engine("constrained")
        axes = figure.subplots()
        axes.set_title(self.title, loc="left", fontweight="bold", fontsize=9.5)
        if not self.changes:
            axes.set_axis_off()
            axes.text(0, 0.5, "No figure changed.")
            return
        for label, better, colour, marker in _KINDS:
            dots = [
                # Steps of the golden ratio scatter the dots evenly, and the same way each time.
                (change, line + _SPREAD * ((0.5 + 0.618 * number) % 1 - 0.5))
                for line, (row, changes) in enumerate(self.changes.items())
                for number, change in enumerate(_thinned(changes))
                if improves(row, change) == better
            ]
            if dots:
                xs, ys = zip(*dots, strict=True)
                axes.scatter(xs, ys, s=16, color=colour, marker=marker, linewidths=0.9, alpha=0.7, label=label)
        lines = range(len(self.changes))
        axes.scatter(list(self.totals.values()), lines, s=330, color=palette.INK, marker="|", label="total")
        axes.axvline(0, color=palette.RULE, zorder=0)
        axes.set_yticks(lines, [f"{row} ({len(changes)})" for row, changes in self.changes.items()])
        axes.set_ylim(len(lines) - 0.5, -0.5)
        axes.xaxis.set_major_formatter("{x:+g}%")
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside lower right", ncols=3, markerscale=0.8)


def _thinned(changes: list[float]) -> list[float]:
    """Evenly spaced ranks, the least and the greatest among them."""
    finite = list(filter(isfinite, changes))
    if len(finite) <= _MOST_DOTS:
        return finite
    return [finite[rank * (len(finite) - 1) // (_MOST_DOTS - 1)] for rank in range(_MOST_DOTS)]


def comparison_plot(comparison: Comparison) -> ComparisonPlot:
    return ComparisonPlot(comparison)
