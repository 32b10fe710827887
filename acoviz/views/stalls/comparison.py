"""Two rankings side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from acoviz.costs import Stall, Stalls
from acoviz.costs.comparison import StallComparison, WaitPair
from acoviz.costs.rows import cycles_text
from acoviz.views.core.base import View
from acoviz.views.core.sections import Sections
from acoviz.views.core.table import Table
from acoviz.views.core.tokens import Text, Token
from acoviz.views.stalls.ranking import Paragraphs, headline, instruction_cell, lead
from acoviz.wording import plural, shorten

_COLUMNS = "line", "before", "cycles", "new line", "after", "new cycles", "change in a wave"


@dataclass(frozen=True, repr=False)
class StallComparisonView(View):
    template = "stall_comparison.html"

    warnings: Sequence[str]
    figures: Sections

    def text(self) -> str:
        return "\n\n".join([*self.warnings, self.figures.text()])


def stall_comparison(comparison: StallComparison, top: int) -> View:
    before, after = comparison.before, comparison.after
    changed = [pair for pair in comparison.pairs if abs(pair.change) >= 0.5]
    same = len(comparison.pairs) - len(changed)
    table = Table(
        _COLUMNS,
        (_cells(pair, comparison) for pair in changed),
        right=set(_COLUMNS) - {"before", "after"},
        code=("before", "after"),
        limit=max(top, 0),
        notes=[f"No change in {plural(same, 'row')}."] * bool(same),
    )
    old, new = (cycles_text(each.cycles, comparison.measured) for each in (before, after))
    sides = [
        Paragraphs(f"{side}: {headline(each)}", list(lead(each)))
        for side, each in (("Before", before), ("After", after))
    ]
    change = f"{after.cycles / (before.cycles or 1) - 1:+.1%}"
    notes = [
        f"A wave takes {old} → {new} cycles ({change}), which counts only if it does the same work.",
        *comparison.notes,
    ]
    notes.append("Waits are matched by their order and by what they finish.")
    figures = Sections(comparison.verdict, [*sides, table], [*notes, *dict.fromkeys([before.notes[0], after.notes[0]])])
    return StallComparisonView([f"Warning: {shorten(each, 600)}" for each in comparison.warnings], figures)


def _cells(pair: WaitPair, comparison: StallComparison) -> list[Text]:
    cycles = cycles_text(abs(pair.change), comparison.measured)
    change = Token(f"{cycles} less", "good") if pair.change < 0 else Token(f"{cycles} more", "bad")
    return [*_side(pair.before, comparison.before), *_side(pair.after, comparison.after), change]


def _side(row: Stall | None, ranking: Stalls) -> list[Text]:
    if row is None:
        return ["", Token("none", "muted"), ""]
    cycles = cycles_text(row.cycles, row.measured) if row.executions or not row.measured else "not run"
    return [str(row.line), instruction_cell(row, ranking.program), cycles]
