"""The report of `compare`: totals, and the most affected shaders with their diffs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from acoviz.comparison.pairing import BY_LIKENESS
from acoviz.comparison.totals import improves, percent
from acoviz.errors import AcovizError
from acoviz.views.core.base import View
from acoviz.views.core.table import Table
from acoviz.views.core.tokens import Token
from acoviz.views.reports.statistics import error_notes, shader_label
from acoviz.wording import plural, readable_name, shorten

if TYPE_CHECKING:
    from acoviz.comparison import Comparison, Shader

_MOST_FAULTY = 3


class ComparisonReport(View):
    template = "comparison.html"

    def __init__(self, comparison: Comparison, shaders: int, most_unpaired: int | None):
        self.report = comparison.mesa_report
        self.warnings = warning_lines(comparison)
        self.totals = Table(
            ("", "Before", "After", "Change", "Shaders better", "Shaders worse"),
            [
                (
                    *map(str, (total.name, total.before, total.after)),
                    _change(total.name, total.before, total.after),
                    _part(total.improvements, total.before),
                    _part(total.regressions, total.before),
                )
                for total in comparison.totals.values()
            ],
            title=comparison.heading,
            notes=["Instrs is a count; the other figures are estimates."] * bool(comparison.totals.keys() - {"Instrs"}),
            right=("Before", "After", "Change", "Shaders better", "Shaders worse"),
        )
        self._shaders = comparison.most_affected[:shaders]
        with_file = len({shader.file for shader in comparison.affected}) > 1
        self.most_affected = [
            (shader_label(shader.name, shader.file, with_file=with_file), _changes(shader)) for shader in self._shaders
        ]
        self.notes = [
            *_how_compared(comparison),
            *_unpaired("before", comparison.only_before, most_unpaired),
            *_unpaired("after", comparison.only_after, most_unpaired),
            *error_notes(comparison.errors),
        ]

    def diffs(self) -> Iterator[Any]:
        """Only HTML has them, so text does not pay for running the pipelines again."""
        for shader in self._shaders:
            try:
                yield shader.diff()
            except AcovizError as error:
                yield f"No diff: {error}"

    def text(self) -> str:
        listed = [f"  {label}: {changes}" for label, changes in self.most_affected]
        parts = self.warnings, [self.report], ["Most affected:", *listed] if listed else [], self.notes
        return "\n\n".join("\n".join(part) for part in parts if part)


def warning_lines(comparison: Comparison) -> list[str]:
    """What is said before any figure: the warnings, and the first new fault of a few shaders."""
    lines = [f"Warning: {shorten(warning, 400)}" for warning in comparison.warnings]
    for shader in comparison.faulty[:_MOST_FAULTY]:
        first, *others = shader.new_faults or ()
        more = f" (and {len(others):,} more)" * bool(others)
        name = shorten(readable_name(shader.name) or shader.file or "unnamed", 100)
        lines.append(f"  {name}, line {first.line}: {first.severity}: {shorten(first.message, 300)}{more}")
    left_out = len(comparison.faulty) - _MOST_FAULTY
    return lines + [f"  … and {plural(left_out, 'more shader')}."] * (left_out > 0)


def _how_compared(comparison: Comparison) -> list[str]:
    ways = ", ".join(f"{count:,} by {way}" for way, count in comparison.paired_by.items())
    unchecked = sum(shader.new_faults is None for shader in comparison.affected)
    if unchecked:
        checked = [f"Not checked for new faults: {plural(unchecked, 'affected shader')}."]
    else:
        checked = ["No affected shader has a new fault."] * bool(comparison.affected and not comparison.faulty)
    return [f"Paired: {ways}."] * bool(ways) + checked + list(comparison.notes)


def _unpaired(side: str, names: Sequence[str], most: int | None) -> list[str]:
    lines = [f"Only {side}: {shorten(name, 300)}" for name in names[:most]]
    return lines + [f"… and {len(names) - len(lines):,} more in .only_{side}"] * (len(names) > len(lines))


def _change(row: str, before: int, after: int) -> Token:
    style = "" if before == after else "good" if improves(row, after - before) else "bad"
    return Token(f"{percent(after - before, before):+.2f}%", style)


def _part(changes: tuple[int, ...], base: int) -> str:
    return f"{len(changes)} ({percent(sum(changes), base):+.2f}%)" if changes else "0"


def _changes(shader: Shader) -> str:
    changed = [f"{row} {before} -> {after}" for row, (before, after) in shader.figures.items() if before != after]
    guessed = f" (paired by {BY_LIKENESS})" * (shader.paired_by == BY_LIKENESS)
    return (", ".join(changed) or "other code, the same figures") + guessed


def comparison_report(comparison: Comparison, shaders: int = 5, most_unpaired: int | None = 5) -> ComparisonReport:
    return ComparisonReport(comparison, shaders, most_unpaired)
