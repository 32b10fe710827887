"""A block before and after scheduling: a line from each instruction to its new place, and each load's distance."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from acoviz.dataflow import Trace
from acoviz.errors import AcovizError
from acoviz.ir import Instruction
from acoviz.views.core import palette
from acoviz.views.core.header import program_name
from acoviz.views.core.picture import CSS_DPI
from acoviz.views.core.plot import MONO, MONO_ADVANCE, Plot
from acoviz.views.core.reordering import Reordering
from acoviz.views.core.window import block_name, find_block
from acoviz.wording import shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_USUAL_ROWS, _MOST_ROWS = 48, 400
_MARGIN_ROWS = 2
_FONT, _ROW = 7.5, 14
"""In points, and in pixels."""
_CHARACTER = _FONT * MONO_ADVANCE * CSS_DPI / 72
# Across, in characters: the bars to the uses, the distance, the code, the lines, and the same mirrored.
_LANES, _DISTANCE, _CODE, _LINES = 8, 4, 48, 18
_SIDE = _LANES + _DISTANCE + _CODE
_WIDTH = 2 * _SIDE + _LINES
_HEADING_ROWS = 3
_BEND = [3 * (step / 12) ** 2 - 2 * (step / 12) ** 3 for step in range(13)]
"""How far a line has got to its new row, at even steps across."""


class Moves(Plot):
    def __init__(self, order: Reordering, rows: range, by: str, notes: list[str]):
        self.order, self.rows, self.notes = order, rows, notes
        name = f"{program_name(order.program)}, {block_name(order.program, order.block)}"
        self.title = f"{name}: {'before and after' if order.moved else 'nothing was moved by'} {by}"

    def _label(self, instruction: Instruction) -> str:
        return shorten(f"{instruction.line:>4} {self.order.program.dialect.brief(instruction)}", _CODE - 1)

    def text(self) -> str:
        lines = [self.title, f"{'':{_DISTANCE + 1}}{'before':{_CODE}}{'':{_DISTANCE + 3}}after"]
        for row in self.rows:
            cells = []
            for code, uses in zip(self.order.code, self.order.uses, strict=True):
                use = uses.get(code[row].id) if row < len(code) else None
                label = self._label(code[row]) if row < len(code) else ""
                cells.append(f"{use.distance if use else '':>{_DISTANCE}} {label:{_CODE}}")
            is_moved = row < len(self.order.code[1]) and self.order.code[1][row].id in self.order.moved
            lines.append(f"{cells[0]}{'>' if is_moved else ' '} {cells[1]}".rstrip())
        return "\n".join([*lines, *self.notes])

    def draw(self, figure: Figure) -> None:
        height = len(self.rows) + _HEADING_ROWS + 0.5
        figure.set_size_inches(_WIDTH * _CHARACTER / CSS_DPI, height * _ROW / CSS_DPI)
        axes = figure.add_axes((0, 0, 1, len(self.rows) / height))
        axes.set_axis_off()
        axes.set(xlim=(0, _WIDTH), ylim=(self.rows.stop - 0.4, self.rows.start - 0.5))
        top = self.rows.start
        axes.text(1, top - 2.6, self.title, fontweight="bold", fontsize=9.5, va="center")
        for side, (left, name) in enumerate(((_LANES + _DISTANCE, "before"), (_SIDE + _LINES, "after"))):
            axes.text(left + 5, top - 1.2, name, color=palette.MUTED, va="center")
            self._draw_code(axes, side, left)
            self._draw_uses(axes, side)
        self._draw_lines(axes)

    def _colour(self, instruction: Instruction) -> str | None:
        counter = self.order.counter_of(instruction)
        return None if counter is None else palette.COUNTER_COLOURS[counter]

    def _draw_code(self, axes: Axes, side: int, left: int) -> None:
        for row, instruction in zip(self.rows, self.order.code[side][self.rows.start :], strict=False):
            if colour := self._colour(instruction):
                axes.barh(row, _CODE, 0.92, left, color=palette.on_paper(colour, 0.25))
            ink = palette.INK if colour or instruction.id in self.order.moved else palette.MUTED
            axes.text(left + 0.5, row, self._label(instruction), family=MONO, size=_FONT, va="center", color=ink)

    def _draw_uses(self, axes: Axes, side: int) -> None:
        """Beside each load its distance, and a bar down to its use."""
        edge, outwards = (_WIDTH - _LANES - _DISTANCE, 1) if side else (_LANES + _DISTANCE, -1)
        free_from = [0] * _LANES
        for load, row, distance in self._loads(side):
            colour, use_row = self._colour(load), row + distance + 1
            if row in self.rows:
                looks: dict[str, Any] = {
                    "family": MONO,
                    "size": _FONT,
                    "va": "center",
                    "ha": "center",
                    "fontweight": "bold",
                }
                axes.text(edge + outwards * _DISTANCE / 2, row, str(distance), **looks)
            if (lane := next((lane for lane, free in enumerate(free_from) if free <= row), None)) is not None:
                free_from[lane] = use_row + 1
                near, far = edge + outwards * (_DISTANCE - 0.4), edge + outwards * (_DISTANCE + 0.4 + 0.95 * lane)
                axes.plot([near, far, far, near], [row, row, use_row, use_row], color=colour, linewidth=1.1)
                axes.plot([near], [use_row], marker="<" if side else ">", markersize=3, color=colour)

    def _loads(self, side: int) -> Iterator[tuple[Instruction, int, int]]:
        """Those whose stretch to their use is in view, from the top."""
        uses = self.order.uses[side]
        for row, each in enumerate(self.order.code[side][: self.rows.stop]):
            if (use := uses.get(each.id)) and row + use.distance + 1 >= self.rows.start:
                yield each, row, use.distance

    def _draw_lines(self, axes: Axes) -> None:
        from matplotlib.collections import LineCollection

        across = [_SIDE + 0.3 + (_LINES - 0.6) * step / (len(_BEND) - 1) for step in range(len(_BEND))]
        curves, colours, widths = [], [], []
        for instruction, old, new in sorted(self.order.crossing(self.rows), key=lambda row: bool(self._colour(row[0]))):
            colour, is_moved = self._colour(instruction), instruction.id in self.order.moved
            curves.append([(x, old + (new - old) * share) for x, share in zip(across, _BEND, strict=True)])
            colours.append(colour or (palette.MUTED if is_moved else palette.RULE))
            widths.append(1.8 if colour else 0.8)
        axes.add_collection(LineCollection(curves, colors=colours, linewidths=widths))


def moves(
    trace: Trace, *, block: int | str | None = None, around: int | Instruction | None = None, rows: int | None = None
) -> Moves:
    """One `block`, or the part `around` a line. By default, around the load that got furthest from its use.

    `rows` says how many to show, up to 400.
    """
    if not isinstance(trace, Trace) or not any(record.analysis.reorders for record in trace.passes):
        hint = 'Run one first, as in acoviz.run(program, "schedule_program").'
        raise AcovizError("this picture shows the trace of a scheduler", hint=hint)
    if block is not None and around is not None:
        raise AcovizError("give only one of around= and block=")
    if rows is not None and not (isinstance(rows, int) and 0 < rows <= _MOST_ROWS):
        raise AcovizError(f"rows is {rows!r}", hint=f"It must be 1 to {_MOST_ROWS}.")
    orders = [Reordering(trace.program, trace.result, index) for index in range(len(trace.program.blocks))]
    if around is not None:
        middle = trace.at_line(around.line if isinstance(around, Instruction) else around).id
        order = orders[trace.program.places[middle][0]]
    else:
        order = max(orders, key=_interest) if block is None else orders[find_block(trace.program, block)]
        gains = order.gains()
        middle = max(gains, key=gains.__getitem__) if any(gains.values()) else min(order.moved, default=-1)
    shown = _rows_around(order, middle, rows or _USUAL_ROWS)
    by = " and ".join(record.name for record in trace.passes if record.analysis.reorders)
    return Moves(order, shown, by, _notes(order, shown, orders))


def _interest(order: Reordering) -> tuple[int, int]:
    """Blocks in which nothing moved are not looked at further."""
    return (max(order.gains().values(), default=0), len(order.moved)) if order.moved else (-1, 0)


def _rows_around(order: Reordering, middle: int, count: int) -> range:
    places = [places[middle] for places in order.places if middle in places] or [0]
    first = min(places) - max(_MARGIN_ROWS, (count - (max(places) - min(places))) // 3)
    first = max(min(first, order.rows - count), 0)
    return range(first, min(first + count, order.rows))


def _notes(order: Reordering, shown: range, orders: list[Reordering]) -> list[str]:
    notes = ["The number beside a load counts the instructions before its first use."] if any(order.uses) else []
    if len(shown) < order.rows:
        notes.append(f"Showing rows {shown.start + 1}-{shown.stop} of {order.rows}. Choose with around=line and rows=.")
    if others := [block_name(each.program, each.block) for each in orders if each.moved and each is not order]:
        names = ", ".join(others[:8]) + ", …" * (len(others) > 8)
        notes.append(f'Instructions also moved in {names}. Choose with block="{others[0]}".')
    return notes
