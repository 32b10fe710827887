"""Two programs beside each other, matched by their text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from textwrap import wrap

from acoviz.alignment import differences
from acoviz.dataflow import Trace
from acoviz.ir import Program
from acoviz.views.code.code_rows import CodeRow, RowKind, gap_row, instruction_row
from acoviz.views.core.base import View
from acoviz.views.core.tokens import plain
from acoviz.views.core.window import Lines, program_of, select
from acoviz.wording import plural

_PAGE = 80
_MOST_ASKED = 1000
_TEXT_COLUMN = 64
_TEMPORARY = re.compile(r"%\d+:")
"""In front of a register. Listings leave it out, and any change to a shader renumbers all that follow."""
BLANK = CodeRow("", "", ())


@dataclass(frozen=True, repr=False)
class SideBySide(View):
    template = "side_by_side.html"

    titles: tuple[str, str]
    rows: Sequence[tuple[CodeRow, CodeRow]]
    notes: Sequence[str]

    @property
    def gutter_width(self) -> int:
        return max((len(row.line) for pair in self.rows for row in pair), default=0) + 1

    def _lines(self, row: CodeRow) -> list[str]:
        gutter = row.gutter(self.gutter_width)
        indent = " " * (len(gutter) + 2)
        lines = wrap(plain(row.tokens), _TEXT_COLUMN, initial_indent=gutter, subsequent_indent=indent)
        for reason in row.reasons:
            lines += wrap(reason, _TEXT_COLUMN, initial_indent=f"{indent}; ", subsequent_indent=f"{indent};   ")
        return lines

    def text(self) -> str:
        pairs = [self.titles] * bool(self.rows)
        for left, right in self.rows:
            pairs += zip_longest(self._lines(left), self._lines(right), fillvalue="")
        width = max((len(left) for left, _ in pairs), default=0)
        return "\n".join([*(f"{left:<{width}} | {right}".rstrip() for left, right in pairs), *self.notes])


def _side(subject: Program | Trace, indices: range, kind: RowKind = "") -> list[CodeRow]:
    program = program_of(subject)
    return [
        instruction_row(
            each, program, kind, subject.reasons(each) if kind and isinstance(subject, Trace) else ()
        )._replace(remark="")
        for each in program.instructions[indices.start : indices.stop]
    ]


def side_by_side(
    left: Program | Trace, right: Program | Trace, *, titles: tuple[str, str], context: int, lines: Lines
) -> SideBySide:
    """`lines` are the left program's."""
    programs = program_of(left), program_of(right)
    texts = [[_TEMPORARY.sub("", each.text) for each in program.instructions] for program in programs]
    start, stop, asked = select(programs[0], lines, None, None, margin=0)
    limit = sum(map(len, texts)) if lines == "all" else _MOST_ASKED if asked else _PAGE
    rows: list[tuple[CodeRow, CodeRow]] = []

    def add_equal(first: int, last: int, shift: int) -> None:
        rows.extend(zip(_side(left, range(first, last)), _side(right, range(first + shift, last + shift)), strict=True))

    def add_between(first: int, last: int, shift: int, *, trailing: int, leading: int) -> None:
        if (skipped := last - first - trailing - leading) <= 1:
            return add_equal(first, last, shift)
        add_equal(first, first + trailing, shift)
        rows.append((gap_row(plural(skipped, "equal line")),) * 2)
        return add_equal(last - leading, last, shift)

    done, shift, notes = 0, 0, []
    for old, new in differences(texts[0], texts[1]):
        if old.stop >= start:
            if old.start > stop or len(rows) >= limit:
                line = programs[0].instructions[min(old.start, len(texts[0]) - 1)].line
                notes = [f"There are more differences. Go on with lines={line}."]
                add_equal(done, min(done + context, old.start), shift)
                break
            add_between(done, old.start, shift, trailing=context if rows else 0, leading=context)
            rows += zip_longest(
                _side(left, old[:limit], "removed"), _side(right, new[:limit], "added"), fillvalue=BLANK
            )
            if (cut := max(len(old), len(new)) - limit) > 0:
                rows.append((gap_row(f"{plural(cut, 'more line')} that differ"),) * 2)
        done, shift = old.stop, new.stop - old.stop
    else:
        if rows:
            add_between(done, len(texts[0]), shift, trailing=context, leading=0)
    if not rows and not notes:
        part = " in those lines" if stop < len(texts[0]) else " from there on" * bool(start)
        notes = [f"No difference between {titles[0]} and {titles[1]}{part}."]
    return SideBySide(titles, rows, notes)
