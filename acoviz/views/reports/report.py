"""The findings of a check by their cause, a table for many programs, and what a repair changed."""

from __future__ import annotations

from collections import Counter as Tally
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, cast

from acoviz.checker.reports.findings import SEVERITIES, Finding
from acoviz.checker.reports.groups import Group, urgency
from acoviz.views.code.code_rows import Code
from acoviz.views.core.base import View
from acoviz.views.core.header import describe_settings, describe_size, program_name
from acoviz.views.reports.report_findings import FindingCard, finding_card
from acoviz.views.reports.report_groups import count_left_out, fit_groups, group_line
from acoviz.views.reports.report_summary import count_all, count_findings, is_clean, not_checked, strict_line
from acoviz.wording import capitalized, name_lines, plural, readable_name, shorten

if TYPE_CHECKING:
    from acoviz.checker import Repair, Report, Verdict
    from acoviz.checker.reports.verdicts import Verdicts

_MOST_CARDS = 30
"""Beside those, each rule's first group is shown in full."""
_MOST_GROUPS = 400
_MOST_NOTES = 5
_MOST_LINES_LISTED = 200
_NEXT_STEP = (
    "To find a race that still shows on hardware, force full waits in a range of lines, and narrow it: "
    "acoviz.fix(program, force_waits=(first, last))."
)
_HOW_TO_SEE_MORE = (
    'To filter, use .only(severity="error") or .only(rule=...). To see one in full, show .groups[i] or .findings[i].'
)


class GroupEntry(NamedTuple):
    group: Group
    line: str
    card: FindingCard | None


class RuleSection(NamedTuple):
    """The groups of one rule and severity, which fold together."""

    severity: str
    rule: str
    findings: str
    groups: str
    entries: Sequence[GroupEntry]
    is_open: bool


@dataclass(frozen=True, repr=False)
class FindingList(View):
    template = "report.html"

    head: Code
    groups: Sequence[Group]
    entries: Sequence[GroupEntry]
    """For the first of the groups."""
    notes: Sequence[str]

    @property
    def sections(self) -> Iterator[RuleSection]:
        """Those of the worst severity start open."""
        by_rule: dict[tuple[str, str], list[GroupEntry]] = {}
        for entry in self.entries:
            by_rule.setdefault((entry.group.severity, entry.group.rule), []).append(entry)
        for (severity, rule), entries in by_rule.items():
            groups = [group for group in self.groups if (group.severity, group.rule) == (severity, rule)]
            count = plural(sum(len(group.findings) for group in groups), severity)
            is_open = severity == self.groups[0].severity
            yield RuleSection(severity, rule, count, plural(len(groups), "group"), entries, is_open)

    @property
    def left_out(self) -> list[str]:
        return count_left_out(self.groups[len(self.entries) :])

    def text(self) -> str:
        def in_full(index: int) -> list[str]:
            return _card(self.groups[index], index).text().split("\n")

        def in_brief(index: int) -> str:
            return f"{self.groups[index].severity}: {_line(self.groups[index], index)}"

        body = "\n".join(fit_groups(self.groups, in_full, in_brief)).rstrip()
        return "\n\n".join(filter(None, [self.head.text(), body, "\n".join(self.notes)]))


def _card(group: Group, index: int) -> FindingCard:
    example = group.example
    if others := [each for each in group.findings if each is not example]:
        where = f"{len(others):,} more like it, at {name_lines(others)}. See .groups[{index}]."
        return replace(finding_card(example), others=where)
    return finding_card(example)


def _line(group: Group, index: int) -> str:
    return f"line {group.example.line}: {group_line(group)}. See .groups[{index}]."


def _entries(groups: Sequence[Group]) -> Iterator[GroupEntry]:
    seen = set()
    for index, group in enumerate(groups[:_MOST_GROUPS]):
        is_in_full = index < _MOST_CARDS or (group.severity, group.rule) not in seen
        seen.add((group.severity, group.rule))
        yield GroupEntry(group, _line(group, index), _card(group, index) if is_in_full else None)


def _finding_list(name: str, heading: Sequence[str], verdict: Report | Verdict) -> FindingList:
    limits = [f"Note: {shorten(note, 400)}" for note in verdict.notes[:_MOST_NOTES]]
    limits += [f"… and {len(verdict.notes) - _MOST_NOTES} more in .notes"] * (len(verdict.notes) > _MOST_NOTES)
    counts, groups = count_findings(verdict), verdict.groups
    notes = [_HOW_TO_SEE_MORE] * (len(verdict.findings) > 1)
    notes += strict_line([verdict])
    notes += [not_checked([verdict]), _NEXT_STEP] * is_clean(verdict)
    return FindingList(Code((), f"{name}: {counts}", heading, limits), groups, list(_entries(groups)), notes)


def group_view(group: Group) -> FindingCard:
    lines = [str(finding.line) for finding in group.findings]
    listed = ", ".join(lines[:_MOST_LINES_LISTED] + ["…"] * (len(lines) > _MOST_LINES_LISTED))
    others = f"All {len(lines):,} are in .findings, at lines {listed}." * (len(lines) > 1)
    return replace(finding_card(group.example), others=others)


def report_view(report: Report) -> FindingList:
    program = report.program
    return _finding_list(program_name(program), [describe_settings(program), describe_size(program)], report)


def verdict_view(verdict: Verdict) -> FindingList:
    name = ": ".join(dict.fromkeys(filter(None, [verdict.file, readable_name(verdict.name)]))) or "program"
    return _finding_list(shorten(name, 200), [verdict.target], verdict)


def verdicts_table(verdicts: Verdicts) -> View:
    """The programs with findings, the worst first."""
    from acoviz.views.core.table import Row, Table
    from acoviz.views.reports.statistics import error_notes, shader_label, some_of

    programs_in = Tally(verdict.file for verdict in verdicts)

    def worst(verdict: Verdict) -> Finding:
        return min(verdict.findings, key=urgency)

    def row(index: int, verdict: Verdict) -> Row:
        tally, first = Tally(finding.severity for finding in verdict.findings), worst(verdict)
        counts = (str(tally[severity] or "") for severity in SEVERITIES)
        name = verdict.name * (
            not verdict.file or programs_in[verdict.file] > 1
        )  # a mangled one would crowd the file out
        cells = str(index), shader_label(name, verdict.file), verdict.target, *counts
        return Row([*cells, f"line {first.line}: {first.rule}"], "removed" * bool(tally["error"]))

    flagged = [(index, verdict) for index, verdict in enumerate(verdicts) if verdict.findings]
    flagged.sort(key=lambda pair: urgency(worst(pair[1])))
    hint = ["Index the result to see a program's findings."] * bool(flagged)
    hint += strict_line(verdicts)
    if verdicts and not verdicts.errors and all(map(is_clean, verdicts)):
        hint += not_checked(verdicts), _NEXT_STEP
    return Table(
        ("Index", "Program", "Target", "Errors", "Warnings", "Notes", "Worst"),
        (row(*pair) for pair in flagged),
        title=capitalized(count_all(verdicts)),
        notes=hint + some_of(verdicts.notes, "in .notes") + error_notes(verdicts.errors),
        right=("Index", "Errors", "Warnings", "Notes"),
        limit=50,
        more="See .to_dataframe() or .save(path).",
    )


def repair_view(repair: Repair) -> View:
    changes = cast(Code, repair.diff())
    hint = "The repaired program is .result, and str(.result) its text."
    left = [f"Not repaired: {each.message} [{each.rule}]" for each in repair.unrepaired[:_MOST_NOTES]]
    if (more := len(repair.unrepaired) - _MOST_NOTES) > 0:
        left.append(f"… and {more:,} more in .unrepaired")
    warnings = [shorten(each, 600) for each in (*repair.notes[:_MOST_NOTES], *left)]
    return replace(changes, heading=[hint] * bool(changes.rows), warnings=warnings)
