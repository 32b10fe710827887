"""The ranking of waits with its totals, and the advice on them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import PurePath
from textwrap import fill

from acoviz.clock.steps import StallKind
from acoviz.costs import Stall, Stalls
from acoviz.costs.advice import AdviceList
from acoviz.costs.ranking import StallTotal
from acoviz.costs.rows import cycles_text, share_text
from acoviz.ir import Instruction, Program, SourceLine
from acoviz.views.core.base import View
from acoviz.views.core.header import program_name, reader_notes
from acoviz.views.core.sections import Sections
from acoviz.views.core.table import Table
from acoviz.views.core.tokens import Text, Token, brief, counter_token, highlight_text
from acoviz.wording import name_lines, plural, shorten

_LONGEST_WAIT = 44
_TOTALS_SHOWN = 6
_BAR_CELLS = 5
_EIGHTHS = " ▏▎▍▌▋▊▉"


def stall_report(ranking: Stalls, top: int, *more_notes: str) -> View:
    rows = [row for row in ranking if row.executions or not ranking.measured]
    with_source = any(row.source for row in rows)
    columns = ["line", "instruction", "cycles", "runs", "share", "", "finishes", "decided by", "between"]
    table = Table(
        columns + ["source"] * with_source,
        ([*_cells(row, ranking, rows[0].share), *[_source(row.source)] * with_source] for row in rows[: max(top, 0)]),
        right=("line", "cycles", "runs", "share", "finishes", "between"),
        code=("instruction", "decided by", ""),
        limit=len(rows),
        notes=_rest(rows[max(top, 0) :], ranking.measured) if rows else ["There are no waits, barriers or nops."],
    )
    totals = {"loop": ranking.by_loop, "counter": ranking.by_counter, "source line": ranking.by_source * with_source}
    parts: list[View] = [table, *_conflicts(ranking)]
    parts += (_totals(by, each, ranking.measured) for by, each in totals.items() if each)
    return Sections(
        headline(ranking),
        [Paragraphs("", list(lead(ranking))), *parts],
        [*ranking.notes, *reader_notes(ranking.program), *more_notes],
    )


def headline(ranking: Stalls) -> str:
    measured = ranking.measured
    how = f"measured on {plural(ranking.traced_waves, 'wave')}" if measured else "estimated"
    share = share_text(ranking.stalled / (ranking.cycles or 1), measured)
    time = f"a wave takes {cycles_text(ranking.cycles, measured)} cycles and stalls for {share} of them"
    return f"{program_name(ranking.program)} · {ranking.program.target} · {how}: {time}"


def lead(ranking: Stalls) -> Iterator[str]:
    """What matters before any single wait."""
    yield from ranking.resources.warnings
    if loop := ranking.hot_loop:
        yield f"Hot {loop!r}."
    yield f"{ranking.resources!r}."


def _conflicts(ranking: Stalls) -> Iterator[Table]:
    program, factors = ranking.program, ranking.bank_conflicts
    alike: dict[tuple[float, str, SourceLine | None], list[Instruction]] = {}
    for each in (each for each in program.instructions if each.id in factors):
        alike.setdefault((factors[each.id], each.mnemonic, each.source), []).append(each)
    rows: Iterator[list[Text]] = (
        [mnemonic, f"~{factor:.2g}", name_lines(accesses), _source(source)]
        for (factor, mnemonic, source), accesses in sorted(alike.items(), key=lambda item: -item[0][0] * len(item[1]))
    )
    if alike:
        columns = "bank conflicts", "times as slow", "at", ""
        yield Table(columns, rows, right=columns[1:2], code=columns[:1], limit=_TOTALS_SHOWN)


def instruction_cell(row: Stall, program: Program) -> Text:
    return highlight_text(shorten(brief(row.instruction, program), _LONGEST_WAIT))


def _cells(row: Stall, ranking: Stalls, largest: float) -> list[Text]:
    per_wave = row.executions / (ranking.traced_waves or 1)
    runs = f"{per_wave:,.{2 if row.measured or per_wave < 1 else 1}f}".rstrip("0").rstrip(".")
    decider = Token("" if row.kind is StallKind.WAIT else f"({row.kind})", "muted")
    if row.decider:
        decider = Token(f"{row.decider.line}: {row.decider.mnemonic}", title=brief(row.decider, ranking.program))
    finished = Token(str(len(row.operations)), title=f"lines {', '.join(str(i.line) for i in row.operations[:40])}")
    return [
        str(row.line),
        instruction_cell(row, ranking.program),
        cycles_text(row.cycles, row.measured),
        runs if row.measured else f"~{runs}",
        share_text(row.share, row.measured),
        _bar(row.share / (largest or 1)),
        finished if row.kind is StallKind.WAIT else "",
        decider,
        "" if row.between is None else f"{row.between:,}",
    ]


def _bar(part: float) -> Token:
    whole, rest = divmod(round(8 * _BAR_CELLS * part), 8)
    return Token("█" * whole + _EIGHTHS[rest].strip(), "muted")


def _source(source: SourceLine | None) -> Token:
    if source is None:
        return Token("")
    return Token(f"{shorten(PurePath(source.file).name, 24)}:{source.line}", title=shorten(str(source), 300))


def _rest(rows: Sequence[Stall], measured: bool) -> list[str]:
    notes = ["Cycles are for one execution, and runs for one wave. Between: instructions from the decider to the wait."]
    if rows:
        share = share_text(sum(row.share for row in rows), measured)
        notes.insert(0, f"… and {plural(len(rows), 'more row')}, with {share} of the time.")
    return notes


def _totals(by: str, totals: Sequence[StallTotal], measured: bool) -> Table:
    def name(total: StallTotal) -> Text:
        first = total.stalls[0]
        if by == "source line" and first.source:
            return _source(first.source)
        return counter_token(total.name, first.counter if by == "counter" else None)

    rows = (
        [name(each), cycles_text(each.cycles, measured), share_text(each.share, measured), f"{len(each.stalls):,}"]
        for each in totals
    )
    columns = [f"by {by}", "cycles", "share", "rows"]
    return Table(columns, rows, right=columns[1:], limit=_TOTALS_SHOWN)


def stall_advice(advice: AdviceList) -> View:
    parts = [Paragraphs("Before any wait", advice.warnings)] if advice.warnings else []
    for row, own in groupby(advice, key=lambda each: each.stall):
        cost = f"{cycles_text(row.cycles, row.measured)} cycles, {share_text(row.share, row.measured)} of the time"
        title = f"Line {row.line}, {shorten(brief(row.instruction), _LONGEST_WAIT)}: {cost}"
        parts.append(Paragraphs(title, [shorten(each.message, 1000) for each in own]))
    if not advice:
        return Sections("", parts, ["No single wait takes 2% of the time. Name a line to get advice on a smaller one."])
    return Sections("", parts, ["Savings are estimates for one execution. Each is for that change alone."])


class Paragraphs(View):
    template = "stall_advice.html"

    def __init__(self, title: str, paragraphs: Sequence[str]):
        self.title, self.paragraphs = title, paragraphs

    def text(self) -> str:
        items = (fill(each, 110, initial_indent="- ", subsequent_indent="  ") for each in self.paragraphs)
        return "\n".join(filter(None, [self.title, *items]))
