"""Versions of a kernel, the fastest first: as a table, and as bars."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from acoviz.costs.leaderboard import Leaderboard
from acoviz.costs.rows import cycles_text, rate_text
from acoviz.costs.speed import CLOSE, INCOMPARABLE, is_too_close
from acoviz.views.core import palette
from acoviz.views.core.plot import Plot
from acoviz.views.core.table import Table
from acoviz.views.core.tokens import Text, Token
from acoviz.wording import listed, plural, shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_BARS = 40
_LONGEST_NAME = 60


def _cells(board: Leaderboard, name: str, best: float) -> Iterator[Text]:
    ranking, speed = board[name], board.speeds.get(name)
    resources, loop = ranking.resources, next(iter(ranking.loops), None)
    yield shorten(name, _LONGEST_NAME)
    if not resources.fits:
        yield from (Token("cannot launch", "bad"), "", "", "", "", "")
    else:
        yield from (rate_text(speed), f"~{speed / best:.0%}") if speed else ("", "")
        yield from (cycles_text(loop.cycles, loop.measured), f"~{loop.busy:.0%}", loop.bound) if loop else ("", "", "")
        yield str(resources.waves)
    yield from (str(resources.vgprs), f"{resources.lds:,}", Token(str(resources.spills or ""), "bad"))


def leaderboard_table(board: Leaderboard) -> Table:
    running = [name for name in board if board[name].resources.fits and name in board.speeds]
    best = board.speeds[running[0]] if running else 1
    notes = [] if board.speeds else [f"{INCOMPARABLE} They stand in the order given."]
    if len(close := [name for name in running if is_too_close(board.speeds[name], best)]) > 1:
        notes.append(shorten(f"Too close to call, within {CLOSE:.0%}: {listed(close)}.", 400))
    notes += (
        f"{shorten(name, 60)} cannot be launched: {each.resources.obstacle}."
        for name, each in board.items()
        if not each.resources.fits
    )
    notes.append("~ marks an estimate, for one SIMD. It cannot see caches, or how the grid fills the chip.")
    notes += dict.fromkeys(note for each in board.values() for note in each.resources.assumed)
    speed = f"{board.unit or 'flops'} a cycle"
    columns = "version", speed, "of the best", "cycles a trip", "busy", "bound by", "waves", "VGPRs", "LDS", "spills"
    rows = (list(_cells(board, name, best)) for name in board)
    right = set(columns) - {"version", "bound by"}
    return Table(columns, rows, title=plural(len(board), "version"), right=right, notes=notes[:12])


class LeaderboardPlot(Plot):
    def __init__(self, board: Leaderboard):
        self.title = f"Estimated {board.unit or 'flops'} for each cycle of a SIMD"
        self.bars = [
            (shorten(name, _LONGEST_NAME), board.speeds.get(name, 0), ranking)
            for name, ranking in islice(board.items(), _MOST_BARS)
        ]

    def text(self) -> str:
        return "\n".join([self.title, *(f"{name}: {rate_text(speed)}" for name, speed, _ in self.bars)])

    def draw(self, figure: Figure) -> None:
        figure.set_size_inches(7.5, 0.8 + 0.28 * len(self.bars))
        figure.set_layout_engine("constrained")
        axes = figure.subplots()
        axes.set_title(self.title, loc="left", fontweight="bold", fontsize=9.5)
        lengths, labels, colours = [], [], []
        for _, speed, ranking in self.bars:
            resources, bound = ranking.resources, "".join(f", bound by {loop.bound}" for loop in ranking.loops[:1])
            spills = f", spills {resources.spills}" if resources.spills else ""
            lengths.append(speed if resources.fits else 0)
            labels.append(f"{rate_text(speed)}{bound}{spills}" if resources.fits else "cannot launch")
            colours.append(palette.on_paper(palette.ALERT if spills else palette.HAZARD, 0.6))
        places = range(len(self.bars))
        axes.bar_label(axes.barh(places, lengths, color=colours, height=0.65), labels, padding=4)
        axes.set_yticks(places, [name for name, _, _ in self.bars])
        axes.set_ylim(len(places) - 0.5, -0.5)
        axes.set_xlim(0, 1.45 * (max(lengths) or 1))
        axes.spines[["top", "right"]].set_visible(False)


def leaderboard_plot(board: Leaderboard) -> LeaderboardPlot:
    return LeaderboardPlot(board)
