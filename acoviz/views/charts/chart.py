"""A chart of bars over a run of instructions. The timeline and the bitsets are both this."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from acoviz.ir import Instruction, Program
from acoviz.ir.waits import counts_of
from acoviz.isa.counters import describe_counts
from acoviz.isa.immediates import describe_depctr
from acoviz.views.charts.chart_content import Bar, ChartContent, ChartRow, Column
from acoviz.views.core.plot import Plot
from acoviz.views.core.table import Table
from acoviz.views.core.window import Lines, block_name, block_starts, how_to_move, select
from acoviz.wording import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS = 44
_WHOLE = 96
"""Up to this many instructions, each has room for a count."""
_PAGE = 64
_MOST_ASKED = 2000


@dataclass(frozen=True, repr=False, kw_only=True)
class Chart(ChartContent, Plot):
    table: Table
    """The same in words."""
    notes: Sequence[str] = ()

    def text(self) -> str:
        return "\n".join(filter(None, [self.title, self.table.text(), *self.notes]))

    def draw(self, figure: Figure) -> None:
        from acoviz.views.charts.chart_drawing import draw_chart

        draw_chart(self, figure)


def window_note(program: Program, window: range, method: str, *choices: object) -> list[str]:
    chosen = len(window) != _PAGE and any(choice is not None for choice in choices)
    return how_to_move(program, window.start, window.stop, method, chosen=chosen)


def chart_window(program: Program, lines: Lines, around: int | None, block: int | str | None, focus: int = 0) -> range:
    """What the user asked for. Otherwise a long program is shown from a little before the index `focus`."""
    start, stop, asked = select(program, lines, around, block, margin=_PAGE // 3)
    if not asked and stop - start > _WHOLE:
        start = max(focus - _PAGE // 4, 0) if lines is None else start
        stop = min(start + _PAGE, stop)
    return range(start, min(stop, start + _MOST_ASKED))


def columns_of(program: Program, window: range, colours: Mapping[int, str]) -> list[Column]:
    columns = []
    for index in window:
        instruction = program.instructions[index]
        words = _what_it_waits_for(instruction, program) if index in colours else instruction.mnemonic
        line = "+" if instruction.inserted_by else str(instruction.line)
        columns.append(Column(line, shorten(words, 26), colours.get(index, "")))
    return columns


def _what_it_waits_for(instruction: Instruction, program: Program) -> str:
    if counts := counts_of(instruction, program.generation):
        return describe_counts(counts, program.generation)
    if instruction.name == "s_waitcnt_depctr":
        return describe_depctr(instruction.imm)
    return f"s_nop {instruction.imm}" if instruction.name == "s_nop" else instruction.mnemonic


def blocks_of(program: Program, window: range) -> dict[int, str]:
    starts = block_starts(program)[:-1] if len(program.blocks) > 1 else []
    # Of several blocks that start at one place, all but the last are empty.
    found = {max(start, window.start): block for block, start in enumerate(starts) if start < window.stop}
    return {start: shorten(block_name(program, block), 14) for start, block in found.items()}


def into_rows(bars: Iterable[tuple[str, str, Bar]]) -> list[ChartRow]:
    """Bars with the same section and label share a row where they do not overlap."""
    by_name: dict[tuple[str, str], list[ChartRow]] = {}
    for section, label, bar in bars:
        rows = by_name.setdefault((section, label), [])
        free = (row for row in rows if all(each.end <= bar.start or bar.end <= each.start for each in row.bars))
        if (row := next(free, None)) is None:
            rows.append(row := ChartRow(section, label, []))
        row.bars.append(bar)
    return [row for rows in by_name.values() for row in rows]
