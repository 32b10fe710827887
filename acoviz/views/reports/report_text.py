"""Findings as a compiler prints them: every one for a program to read, or by cause in a few screens for a person."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from acoviz.checker.reports.findings import Finding
from acoviz.checker.reports.groups import Group
from acoviz.checker.reports.report import Verdict
from acoviz.checker.reports.verdicts import Verdicts
from acoviz.views.reports.report_groups import fit_groups, group_line
from acoviz.views.reports.report_summary import count_all, is_clean, not_checked, strict_line
from acoviz.wording import noun_for, plural, printable, readable_name, shorten

Paint = Callable[[str], str]
"""Gives the label of a severity."""

_PLACES_SHOWN = 6
_FILES_SHOWN = 3
_NEXT_STEP = (
    "To find a race that still shows on hardware, force full waits in a range of the assembly, and narrow it: "
    "`acoviz fix FILE.s --force-waits FIRST-LAST -o copy.s`."
)


def _one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def _place(verdict: Verdict, finding: Finding) -> str:
    """The assembly of a file that acoviz compiled is in no file that an editor could open."""
    return _one_line(str(finding.source) if verdict.compiled and finding.source else f"{verdict.file}:{finding.line}")


def _entry(verdict: Verdict, finding: Finding, paint: Paint) -> list[str]:
    from acoviz.views.reports.report_findings import finding_card  # a run without findings is spared the highlighter

    card = finding_card(finding)
    return [f"{_place(verdict, finding)}: {paint(finding.severity)} {card.message} [{finding.rule}]", *card.excerpt()]


def _ending(verdicts: Verdicts) -> Iterator[str]:
    yield from strict_line(verdicts, "--strict")
    if verdicts and not verdicts.errors and all(map(is_clean, verdicts)):
        yield from (not_checked(verdicts), _NEXT_STEP)
    if verdicts:
        yield f"Checked {count_all(verdicts)}."
    elif not verdicts.errors:
        yield "No program was checked."


def every_finding(verdicts: Verdicts, paint: Paint) -> Iterator[str]:
    for verdict in verdicts:
        if verdict.findings and verdict.name:
            yield _one_line(f"{verdict.file}: in {readable_name(verdict.name)}:")
        for finding in verdict.findings:
            yield from _entry(verdict, finding, paint)
    yield from _ending(verdicts)


def findings_by_cause(verdicts: Verdicts, paint: Paint) -> Iterator[str]:
    """A group takes in all programs, since a library's kernels share their habits."""
    homes = {id(finding): verdict for verdict in verdicts for finding in verdict.findings}
    groups = verdicts.groups

    def in_full(index: int) -> list[str]:
        example = groups[index].example
        home = homes[id(example)]
        named = [f"  in {shorten(readable_name(home.name), 200)}"] * (bool(home.name) and len(verdicts) > 1)
        return [*_entry(home, example, paint), *named, *_others(groups[index], homes)]

    def in_brief(index: int) -> str:
        group = groups[index]
        example = group.example
        return f"{_place(homes[id(example)], example)}: {paint(group.severity)} {group_line(group)}"

    yield from fit_groups(groups, in_full, in_brief)
    if (count := sum(len(group.findings) for group in groups)) > 1:
        yield f"{plural(count, 'finding')} in {plural(len(groups), 'group')}. --no-group lists every one in full."
    yield from _ending(verdicts)


def _others(group: Group, homes: dict[int, Verdict]) -> Iterator[str]:
    example = group.example
    others = [each for each in group.findings if each is not example]
    file = homes[id(example)].file
    if here := [str(each.line) for each in others if homes[id(each)].file == file]:
        numbers = list(dict.fromkeys(here))
        lines = ", ".join(numbers[:_PLACES_SHOWN] + ["..."] * (len(numbers) > _PLACES_SHOWN))
        yield f"  {len(here):,} more like it, at {noun_for(len(numbers), 'line')} {lines}"
    firsts = {homes[id(each)].file: each for each in reversed(others) if homes[id(each)].file != file}
    if firsts:
        places = [_place(homes[id(each)], each) for each in list(firsts.values())[::-1][:_FILES_SHOWN]]
        listed = ", ".join(places + ["..."] * (len(firsts) > _FILES_SHOWN))
        yield f"  {len(others) - len(here):,} more in {plural(len(firsts), 'other file')}: {listed}"
