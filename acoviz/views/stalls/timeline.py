"""The timeline on an axis of cycles: the wave's row with its gaps, and under it a bar for each memory operation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from acoviz.clock.events import Pause, Stretch, Transit
from acoviz.clock.steps import StallKind
from acoviz.costs.rows import cycles_text, share_text
from acoviz.ir import Program
from acoviz.isa.counters import Counter, counter_name
from acoviz.views.core import palette
from acoviz.views.core.header import program_name
from acoviz.views.core.picture import CSS_DPI
from acoviz.views.core.plot import MONO, MONO_ADVANCE, Plot
from acoviz.wording import plural, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# In CSS pixels.
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 900, 70, 16, 28, 66
_PLOT = _WIDTH - _LEFT - _RIGHT
_LABELS, _WAVE, _GAP = 30, 24, 12
_TALL_LANE, _THIN_LANE, _ALL_LANES = 15, 3, 380
_FONT = 7.5
_CHARACTER = _FONT * MONO_ADVANCE * CSS_DPI / 72

_MOST_LANES = 64
_MOST_FLIGHTS = 4000
_MOST_LIT = 8
_LEAST_LIT = 0.015
"""A wait's decider is lit if the wait takes this share of the time that is shown."""
_WORK, _HELD_UP = "#3d4651", "#9aa3ad"


class Bar(NamedTuple):
    flight: Transit
    middle: float
    height: float


class StallTimeline(Plot):
    def __init__(self, stretch: Stretch, program: Program):
        self._stretch, self._program = stretch, program
        self._span = max(stretch.end - stretch.start, 1)
        self._origin = 0 if stretch.measured else stretch.start  # recorded cycles can be asked for by number
        by_length = sorted(stretch.pauses, key=lambda pause: (not self._is_focus(pause), pause.start - pause.end))
        long = [each for each in by_length if self._is_focus(each) or self._length(each) >= _LEAST_LIT * self._span]
        self._named = long[: 2 * _MOST_LIT]
        self._lit = [pause for pause in self._named if pause.decider][:_MOST_LIT]
        stalled = sum(map(self._length, stretch.pauses)) / self._span
        time = f"{cycles_text(self._span, stretch.measured)} cycles, {share_text(stalled, stretch.measured)} stalled"
        self.title = f"{shorten(program_name(program), 30)} · {stretch.title} · {time}"
        self._bars, self._bands, self._height = self._laid_out()
        self.notes = list(self._notes())

    def text(self) -> str:
        lines = [self.title]
        for pause in sorted(self._named):
            length = cycles_text(pause.end - pause.start, self._stretch.measured)
            line = f"cycle {pause.start - self._origin:,.0f}: line {pause.instruction.line} stalls for {length} cycles"
            if flight := pause.decider:
                issued = f"issued at cycle {flight.start - self._origin:,.0f}"
                line += f", on the {flight.instruction.mnemonic} at line {flight.instruction.line}, {issued}"
            lines.append(line if flight or pause.kind is StallKind.WAIT else f"{line} ({pause.kind})")
        return "\n".join([*lines, *self.notes])

    def _notes(self) -> Iterator[str]:
        if self._stretch.measured:
            yield "A trace does not record returns. A bar ends with the wait that finished it, so it may be too long."
        else:
            yield f"All times are estimates from the code, with the latencies for {self._program.target}."
        if left_out := len(self._stretch.flights) - len(self._bars):
            yield f"Not drawn, for want of room: {plural(left_out, 'operation')}."
        yield from self._stretch.notes

    def _is_focus(self, pause: Pause) -> bool:
        return self._stretch.focus is not None and pause.instruction.id == self._stretch.focus.id

    def _length(self, pause: Pause) -> float:
        return min(pause.end, self._stretch.end) - max(pause.start, self._stretch.start)

    def _laid_out(self) -> tuple[list[Bar], dict[Counter, tuple[float, float]], float]:
        """The bars, the top and bottom of each counter's band, and the height of it all."""
        by_counter: dict[Counter, list[Transit]] = {}
        for flight in self._stretch.flights[:_MOST_FLIGHTS]:
            by_counter.setdefault(flight.counter, []).append(flight)
        stalled = dict.fromkeys(sorted(by_counter), 0.0)
        for pause in self._stretch.pauses:
            if pause.decider and pause.decider.counter in stalled:
                stalled[pause.decider.counter] += self._length(pause)
        order = sorted(stalled, key=lambda counter: -stalled[counter])  # the costliest lies next to the wave
        lanes = {counter: _packed(by_counter[counter], 2 * self._span / _PLOT) for counter in order}
        lit = {pause.decider for pause in self._lit}
        usual = min(max(_ALL_LANES / (sum(map(len, lanes.values())) or 1), _THIN_LANE), _TALL_LANE)
        bars, bands, y = [], {}, float(_LABELS + _WAVE + _GAP)
        for counter, own in lanes.items():
            top = y
            for lane in own:
                height = usual if lit.isdisjoint(lane) else _TALL_LANE
                bars += [Bar(flight, y + height / 2, height) for flight in lane]
                y += height
            bands[counter] = top, y
            y += _GAP
        return bars, bands, y

    def draw(self, figure: Figure) -> None:
        from matplotlib.ticker import StrMethodFormatter

        height = _TOP + self._height + _BOTTOM
        figure.set_size_inches(_WIDTH / CSS_DPI, height / CSS_DPI)
        figure.text(8 / _WIDTH, 1 - 17 / height, self.title, weight="bold", size=9)
        axes = figure.add_axes((_LEFT / _WIDTH, _BOTTOM / height, _PLOT / _WIDTH, self._height / height))
        start = self._stretch.start - self._origin
        axes.set(xlim=(start, start + self._span), ylim=(self._height, 0))
        axes.set_xlabel("cycles since the wave began" if self._stretch.measured else "cycles (estimated)", labelpad=2)
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.spines[["top", "left", "right"]].set_visible(False)
        names = [counter_name(counter, self._program.generation) for counter in self._bands]
        axes.set_yticks([_LABELS + _WAVE / 2, *(sum(band) / 2 for band in self._bands.values())], ["wave", *names])
        axes.tick_params(axis="y", length=0)
        for top, bottom in self._bands.values():
            axes.axhspan(top - 3, bottom + 3, color=palette.SHADE, linewidth=0, zorder=0)
        self._draw_wave(axes)
        self._draw_bars(axes)
        self._label_gaps(axes)
        self._draw_legend(figure)

    def _x(self, event: Transit | Pause) -> tuple[float, float]:
        """Its left end and its width, within what is shown."""
        left, right = max(event.start, self._stretch.start), min(event.end, self._stretch.end)
        return left - self._origin, right - left

    def _draw_wave(self, axes: Axes) -> None:
        row = _LABELS, _WAVE
        axes.broken_barh([(self._stretch.start - self._origin, self._span)], row, color=_WORK, linewidth=0)
        pauses = self._stretch.pauses
        # Snapped to whole pixels, a hundred short gaps would look like a long stall.
        exact: dict[str, Any] = {"linewidth": 0, "snap": False}
        holdups = [(start - self._origin, end - start) for start, end in self._stretch.holdups]
        axes.broken_barh(holdups, row, color=_HELD_UP, **exact)
        axes.broken_barh([self._x(each) for each in pauses], row, color=palette.PAPER, **exact)
        # A gap stays open, with a thread through it in the colour of what holds the wave up.
        thread = _LABELS + _WAVE / 2 - 2.5, 5
        axes.broken_barh([self._x(each) for each in pauses], thread, color=list(map(_colour, pauses)), **exact)
        middles = {bar.flight: bar.middle for bar in self._bars}
        for pause in self._lit:
            if pause.decider in middles:
                left, width = self._x(pause)
                band = _LABELS, middles[pause.decider] - _LABELS
                axes.broken_barh([(left, width)], band, color=_colour(pause), alpha=0.13, linewidth=0, zorder=1.5)
                ends = _LABELS, middles[pause.decider]
                axes.vlines(left + width, *ends, color=_colour(pause), linewidth=0.9, zorder=2.5)

    def _draw_bars(self, axes: Axes) -> None:
        from matplotlib.collections import PolyCollection

        lit = {pause.decider for pause in self._lit}
        corners, faces, edges = [], [], []
        for flight, middle, height in self._bars:
            (left, width), half = self._x(flight), max(height / 2 - 1, 1)
            right, colour = left + width, palette.COUNTER_COLOURS[flight.counter]
            corners.append(
                [(left, middle - half), (right, middle - half), (right, middle + half), (left, middle + half)]
            )
            faces.append(colour if flight in lit else palette.on_paper(colour, 0.3))
            edges.append(palette.INK if flight in lit else "none")
            if height >= 11:
                self._label_bar(axes, flight, middle, is_lit=flight in lit)
        axes.add_collection(PolyCollection(corners, facecolors=faces, edgecolors=edges, linewidths=0.7, zorder=2))
        # The issue is known exactly, in a trace too, so each bar has a firm start.
        firm = [bar for bar in self._bars if bar.flight.start >= self._stretch.start]
        axes.vlines(
            [bar.flight.start - self._origin for bar in firm],
            [bar.middle - max(bar.height / 2 - 1, 1) for bar in firm],
            [bar.middle + max(bar.height / 2 - 1, 1) for bar in firm],
            colors=[palette.COUNTER_COLOURS[bar.flight.counter] for bar in firm],
            linewidth=1.2,
            zorder=2.2,
        )

    def _label_bar(self, axes: Axes, flight: Transit, middle: float, *, is_lit: bool) -> None:
        left, width = self._x(flight)
        instruction, per_pixel = flight.instruction, self._span / _PLOT
        short = f"{'◂ ' * (flight.start < self._stretch.start)}{instruction.line}"
        room = (width / per_pixel - 6) / _CHARACTER
        label = next((each for each in (f"{short} {instruction.mnemonic}", short) if len(each) <= room), "")
        weight = "bold" if is_lit else "normal"
        look = {"family": MONO, "size": _FONT, "va": "center_baseline", "weight": weight, "zorder": 3}
        if label:
            ink = palette.PAPER if is_lit and _is_dark(palette.COUNTER_COLOURS[flight.counter]) else palette.INK
            axes.text(left + 4 * per_pixel, middle, label, color=ink, fontdict=look)
        elif is_lit:
            axes.text(left + width + 3 * per_pixel, middle, short, clip_on=True, fontdict=look)

    def _label_gaps(self, axes: Axes) -> None:
        """The longest first, and only where there is room."""
        per_pixel = self._span / _PLOT
        first = self._stretch.start - self._origin
        taken: list[tuple[float, float]] = []
        for pause in self._named:
            left, width = self._x(pause)
            name = f"line {pause.instruction.line}"
            length = cycles_text(pause.end - pause.start, self._stretch.measured)
            half = (len(name) * _CHARACTER / 2 + 3) * per_pixel
            wishes = (left + width / 2 + nudge * half for nudge in (0, 0.4, -0.4, 0.8, -0.8))
            places = (min(max(each, first + half), first + self._span - half) for each in wishes)
            free = (each for each in places if all(each + half <= low or high <= each - half for low, high in taken))
            if (middle := next(free, None)) is not None:
                taken.append((middle - half, middle + half))
                weight = "bold" if self._is_focus(pause) else "normal"
                look = {"family": MONO, "size": _FONT, "ha": "center", "va": "bottom", "weight": weight}
                axes.text(middle, _LABELS - 2, f"{name}\n{length}", fontdict=look)

    def _draw_legend(self, figure: Figure) -> None:
        from matplotlib.lines import Line2D
        from matplotlib.patches import Patch

        colour = palette.COUNTER_COLOURS[next(iter(self._bands), Counter.VM)]
        in_flight = "in flight, at most this long" if self._stretch.measured else "in flight"
        handles = [
            Patch(color=_WORK, label="running"),
            *[Patch(color=_HELD_UP, label="held up otherwise")] * bool(self._stretch.holdups),
            Line2D([], [], color=colour, linewidth=3.5, label="wait"),
            Line2D([], [], color=palette.HAZARD, linewidth=3.5, label="barrier"),
            Line2D([], [], color=palette.RULE, linewidth=3.5, label="nop"),
            Patch(color=palette.on_paper(colour, 0.3), label=in_flight),
            Patch(facecolor=colour, edgecolor=palette.INK, label="decides a stall"),
        ]
        figure.legend(handles=handles, loc="lower center", ncols=len(handles), handlelength=1.5, fontsize=8)


def _packed(flights: Sequence[Transit], margin: float) -> list[list[Transit]]:
    """Each goes into the first lane that is free. What finds none among the most lanes is left out."""
    lanes: list[list[Transit]] = []
    for flight in flights:
        if lane := next((lane for lane in lanes if lane[-1].end + margin <= flight.start), None):
            lane.append(flight)
        elif len(lanes) < _MOST_LANES:
            lanes.append([flight])
    return lanes


def _colour(pause: Pause) -> str:
    if pause.decider:
        return palette.COUNTER_COLOURS[pause.decider.counter]
    return palette.HAZARD if pause.kind is StallKind.BARRIER else palette.RULE


def _is_dark(colour: str) -> bool:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return 0.3 * red + 0.59 * green + 0.11 * blue < 128


def stall_timeline(stretch: Stretch, program: Program) -> StallTimeline:
    return StallTimeline(stretch, program)
