"""Draws a chart. Sizes are in CSS pixels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import ceil, cos, pi, sin
from typing import NamedTuple

from matplotlib.figure import Figure

from acoviz.views.charts.chart_content import Bar, ChartContent, ChartRow, Depth
from acoviz.views.charts.sheet import CHARACTER, Point, Sheet
from acoviz.views.core import palette
from acoviz.wording import shorten

_ROW = 19
_HALF_BAR = 7
_DEPTH = 30
_LINE = 13
_MARGIN = 8
_USUAL_WIDTH = 770
"""With a name past its last column, it then fits a notebook in a window of 1280 pixels."""
_LEAST_WIDTH = 660
_WIDEST_COLUMN = 48
_NARROWEST_COLUMN = 9
"""It holds a digit. A window of more than `_MOST_NUMBERED` instructions is squeezed further."""
_MOST_NUMBERED = 96
_MOST_BLOCK_TIERS = 3
_MOST_NAME_TIERS = 12
_STRIPES, _ACROSS, _BARS, _ON_BARS, _MARKS_LAYER = range(5)


class _Mark(NamedTuple):
    words: str
    outline: Sequence[Point]
    edge: str = palette.INK
    is_hollow: bool = False


_STOP = (-1, -7), (1, -7), (1, 7), (-1, 7)
_CROSS = (0, -2), (3, -5), (5, -3), (2, 0), (5, 3), (3, 5), (0, 2), (-3, 5), (-5, 3), (-2, 0), (-5, -3), (-3, -5)
_MARKS = {
    "wait": _Mark("retired by a wait", _STOP),
    "fix": _Mark("ended by a fix", _STOP),
    "missing": _Mark("a wait is missing", _CROSS, palette.ALERT),
    "doubted": _Mark("a wait may be missing", _CROSS, palette.ALERT, is_hollow=True),
    "ended": _Mark(
        "cleared or expired", [(3 * cos(n * pi / 6), 3 * sin(n * pi / 6)) for n in range(12)], is_hollow=True
    ),
    "consumer": _Mark("its consumer", ((0, -4), (4, 0), (0, 4), (-4, 0))),
    "link": _Mark("found by searching back", ((-3, -3), (3, -3), (3, 3), (-3, 3)), palette.HAZARD),
    "open": _Mark("goes on, or comes from elsewhere", ((-3, -3), (3, 0), (-3, 3)), palette.MUTED),
}


def draw_chart(chart: ChartContent, figure: Figure) -> None:
    _Drawing(chart).draw(figure)


def _lines(chart: ChartContent) -> list[ChartRow | str]:
    """The rows under their sections' names."""
    lines: list[ChartRow | str] = []
    for section, rows in groupby(chart.rows, lambda row: row.section):
        lines += [section] * bool(section)
        lines += rows
    return lines or [chart.empty]


def _extent(bar: Bar) -> tuple[float, float]:
    return bar.start + 0.5 * bar.inherited, bar.end + 0.5 * (bar.ending == "open")


def _marks_of(bar: Bar) -> Iterator[tuple[str, float]]:
    start, end = _extent(bar)
    if bar.inherited:
        yield "open", start
    if bar.ending != "renewed":
        yield bar.ending, end
    if bar.consumer is not None:
        yield "consumer", bar.consumer
    yield from (("doubted", place) for place in bar.doubted)
    yield from (("link", place) for place in bar.links)


class _Drawing:
    """Each part is drawn from a given height on, and gives the height at which it ends."""

    def __init__(self, chart: ChartContent):
        self.chart, self.sheet = chart, Sheet()
        self.columns = dict(enumerate(chart.columns, chart.first))
        count = max(len(chart.columns), 1)
        labels = ["line", *(row.label for row in chart.rows), *(depth.label for depth in chart.depths)]
        self.left = 2 * _MARGIN + CHARACTER * max(map(len, labels))
        fitting = (_USUAL_WIDTH - self.left - _MARGIN) / count
        self.step = min(_WIDEST_COLUMN, max(fitting, _NARROWEST_COLUMN if count <= _MOST_NUMBERED else 0))
        self.right = self.left + self.step * count
        self.names = self._name_tiers(list(self.columns))
        self.names_all = len(self.names) == len(self.columns)
        if not self.names_all:
            self.names = self._name_tiers([place for place, column in self.columns.items() if column.colour])
        ends = [self.x(place) + CHARACTER * (len(self.columns[place].words) + 1) for place in self.names]
        self.width = max(_LEAST_WIDTH, max([self.right, *ends]) + _MARGIN)

    def x(self, place: float) -> float:
        return self.left + (place - self.chart.first + 0.5) * self.step

    def draw(self, figure: Figure) -> None:
        title = shorten(self.chart.title, int((self.width - _MARGIN) / CHARACTER))
        self.sheet.text(_MARGIN, 13, title, bold=True)
        y = top = self._block_names(self._legend(24))
        for depth in self.chart.depths:
            y = self._depth(depth, y)
        bottom = self._rows(y)
        self._lines_across(top, bottom)
        height = self._column_names(self._line_numbers(bottom)) + _MARGIN
        self.sheet.draw(figure, ceil(self.width), ceil(height))

    def _legend(self, top: float) -> float:
        bars = [bar for row in self.chart.rows for bar in row.bars]
        used = {mark for bar in bars for mark, _ in _marks_of(bar)}
        keys = [(words, colour, False) for words, colour in self.chart.colours]
        keys += [("write-after-read", palette.MUTED, True)] if any(bar.hatched for bar in bars) else []
        keys += [(mark.words, name, False) for name, mark in _MARKS.items() if name in used]
        x, y = float(_MARGIN), top + 8
        for words, sample, hatched in keys:
            room = 22 + CHARACTER * (len(words) + 2)
            x, y = (_MARGIN, y + 17) if x + room > self.width else (x, y)
            if sample in _MARKS:
                self._mark(sample, x + 10, y)
            else:
                self._bar_box(x, y - 5, x + 17, y + 5, sample, hatched)
            self.sheet.text(x + 22, y, words)
            x += room
        return y + 14 if keys else top

    def _block_names(self, top: float) -> float:
        """Each stands high enough to clear those of the short blocks before it."""
        free = [self.left] * _MOST_BLOCK_TIERS
        tiers = {}
        for place, name in self.chart.blocks.items():
            x = self.x(place - 0.5)
            if (tier := next((tier for tier, start in enumerate(free) if x >= start), None)) is not None:
                tiers[place], free[tier] = tier, x + (len(name) + 1) * CHARACTER
        bottom = top + _LINE * (max(tiers.values(), default=-1) + 1)
        for place, tier in tiers.items():
            self.sheet.text(self.x(place - 0.5) + 1, bottom - _LINE * tier - 7, self.chart.blocks[place])
        return bottom

    def _frame(self, top: float, bottom: float) -> None:
        corners = (self.left, top), (self.right, top), (self.right, bottom), (self.left, bottom), (self.left, top)
        self.sheet.shape(corners, edge=palette.RULE, layer=_ACROSS)

    def _depth(self, depth: Depth, top: float) -> float:
        bottom, scale = top + _DEPTH - 4, (_DEPTH - 6) / max(depth.after)
        edges = [self.left, *map(self.x, self.columns), self.right]
        stairs = [(x, bottom - count * scale) for n, count in enumerate(depth.after) for x in edges[n : n + 2]]
        fill = palette.on_paper(depth.colour, 0.55)
        self.sheet.shape([*stairs, (self.right, bottom), (self.left, bottom)], fill, layer=_BARS)
        self.sheet.text(self.left - 5, (top + bottom) / 2, depth.label, side="right")
        self._frame(top, bottom)
        return top + _DEPTH

    def _rows(self, top: float) -> float:
        lines = _lines(self.chart)
        for number, line in enumerate(lines):
            above, y, below = (top + _ROW * (number + part) for part in (0, 0.5, 1))
            if isinstance(line, str):
                self.sheet.box(0, above + 2, _MARGIN + CHARACTER * len(line), below - 2, palette.PAPER, layer=_BARS)
                self.sheet.text(_MARGIN, y, line, bold=True)
                continue
            if number % 2:
                self.sheet.box(self.left, above, self.right, below, palette.SHADE, layer=_STRIPES)
            self.sheet.text(self.left - 5, y, line.label, side="right")
            free = self.left
            for bar in sorted(line.bars, key=lambda bar: bar.start):
                self._bar(bar, y)
                self._name_producer(bar, y, free)
                free = self.x(max(bar.end, bar.consumer or 0)) + CHARACTER
        self._frame(top, bottom := top + _ROW * len(lines))
        return bottom

    def _name_producer(self, bar: Bar, y: float, free: float) -> None:
        """Before its bar, unless it is named below the chart or the row is taken up to there."""
        if bar.inherited or bar.start in self.names or bar.start not in self.columns:
            return
        words, end = self.columns[bar.start].words, self.x(bar.start) - 5
        if (start := end - CHARACTER * len(words)) >= free:
            self.sheet.box(start - 1, y - 6, end + 1, y + 6, palette.PAPER, layer=_BARS)
            self.sheet.text(end, y, words, palette.MUTED, side="right")

    def _mark(self, name: str, x: float, y: float) -> None:
        mark = _MARKS[name]
        fill = palette.PAPER if mark.is_hollow else mark.edge
        self.sheet.shape([(x + dx, y + dy) for dx, dy in mark.outline], fill, mark.edge, layer=_MARKS_LAYER)

    def _bar_box(self, left: float, top: float, right: float, bottom: float, colour: str, hatched: bool) -> None:
        fill = palette.on_paper(colour, 0.12 if hatched else 0.38)
        self.sheet.box(left, top, right, bottom, fill, edge=colour, layer=_BARS, hatch="////" if hatched else "")

    def _bar(self, bar: Bar, y: float) -> None:
        sheet, (start, end) = self.sheet, map(self.x, _extent(bar))
        for name, place in _marks_of(bar):
            self._mark(name, self.x(place), y)
        if bar.consumer is not None and self.x(bar.consumer) > end:
            sheet.shape([(end, y), (self.x(bar.consumer), y)], edge=palette.MUTED, dashes="dotted", layer=_ACROSS)
        if bar.searched:
            sheet.shape([(start, y), (end, y)], edge=bar.colour, width=2, layer=_BARS)
            return
        self._bar_box(start, y - _HALF_BAR, end, y + _HALF_BAR, bar.colour, bar.hatched)
        changes = [min(max(self.x(place), start), end) for place, _ in bar.numbers]
        for begin, stop, (_, number) in zip(changes, [*changes[1:], end], bar.numbers, strict=False):
            if start < begin < end:
                sheet.shape(
                    [(begin, y - _HALF_BAR), (begin, y + _HALF_BAR)], edge=bar.colour, width=0.6, layer=_ON_BARS
                )
            room = int((stop - begin) / CHARACTER)
            words = shorten(number, max(room, 3)) if isinstance(number, str) else "" if number is None else str(number)
            if 0 < len(words) <= room:
                middle, half = (begin + stop) / 2, CHARACTER * len(words) / 2
                if bar.hatched:
                    sheet.box(middle - half, y - 5, middle + half, y + 5, palette.PAPER, layer=_ON_BARS)
                sheet.text(middle, y, words, side="middle")

    def _lines_across(self, top: float, bottom: float) -> None:
        for place, column in self.columns.items():
            if column.colour:
                x, colour = self.x(place), palette.on_paper(column.colour, 0.75)
                self.sheet.shape([(x, top), (x, bottom)], edge=colour, width=1.2, layer=_ACROSS)
        for place in self.chart.blocks.keys() - {self.chart.first}:
            x = self.x(place - 0.5)
            self.sheet.shape([(x, top), (x, bottom)], edge=palette.MUTED, dashes="dashed", layer=_ACROSS)

    def _line_numbers(self, top: float) -> float:
        """As many as have room."""
        self.sheet.text(self.left - 5, top + 9, "line", palette.MUTED, side="right")
        free = self.left - 4
        for place, column in self.columns.items():
            x, half = self.x(place), CHARACTER * len(column.line) / 2
            if x - half >= free and (column.line != "+" or self.names_all):
                self.sheet.shape([(x, top), (x, top + 3)], edge=palette.MUTED, layer=_ACROSS)
                self.sheet.text(x, top + 10, column.line, palette.MUTED, side="middle")
                free = x + half + (3 if self.names_all else 2 * CHARACTER)
        return top + 17

    def _name_tiers(self, places: Sequence[int]) -> dict[int, int]:
        """A name runs to the right, below all that start within its length, so that no name crosses a line."""
        tiers: dict[int, int] = {}
        for place in reversed(places):
            reach = ceil(CHARACTER * (len(self.columns[place].words) + 1.5) / self.step)
            tier = max(tiers.get(other, -1) for other in range(place, place + reach)) + 1
            if tier < _MOST_NAME_TIERS:
                tiers[place] = tier
        return tiers

    def _column_names(self, top: float) -> float:
        for place, tier in self.names.items():
            column, x, y = self.columns[place], self.x(place), top + _LINE * (tier + 0.5) + 2
            self.sheet.shape([(x, top), (x, y), (x + 3, y)], edge=column.colour or palette.RULE, layer=_ACROSS)
            ink = palette.INK if column.colour else palette.MUTED
            self.sheet.text(x + 5, y, column.words, ink, bold=bool(column.colour))
        return top + _LINE * (max(self.names.values(), default=-1) + 1)
