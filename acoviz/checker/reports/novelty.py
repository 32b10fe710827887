"""Tells which findings are new: against a baseline, the other side of a comparison, or the code before an edit.

Each old finding excuses one new finding like it, unless that has become worse. Where several are alike and their number
has grown, the excused ones are those that have shifted as far as most others.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from acoviz.checker.reports.findings import SEVERITIES, Finding, Severity

_MOST_SKIPPED = 50
"""How many alike findings may have come or gone ahead of one for its shift still to be seen. It bounds the cost."""


@dataclass(eq=False, slots=True)
class Mention:
    """As much of a finding as is needed to know it again."""

    likeness: Hashable
    place: int
    """Its line, or any other number that grows along the code."""
    severity: Severity
    branches: int = 0
    """How many must go one way for it to happen."""
    is_paired: bool = False

    def excuses(self, later: Mention) -> bool:
        """A warning that has become an error is new, and so is a fault that has left its rare branch."""
        return SEVERITIES.index(later.severity) >= SEVERITIES.index(self.severity) and later.branches >= self.branches


def pair_mentions(old: Sequence[Mention], new: Sequence[Mention]) -> None:
    """Sets `is_paired` on both sides. Each side is in the order of its places."""
    _pair_alike(old, new, lambda each: (each.likeness, each.severity, each.branches))
    _pair_alike(old, new, lambda each: each.likeness)


def by_opcodes(finding: Finding) -> Hashable:
    """For two versions of a source, whose lines and registers differ."""
    return finding.instruction.name, frozenset(cause.name for cause in finding.causes)


def by_line(finding: Finding) -> Hashable:
    """For what two pipelines make of one text."""
    return finding.line


def by_identity(finding: Finding) -> Hashable:
    """For a program and an edit of it."""
    return finding.instruction.id


def new_faults(
    before: Iterable[Finding], after: Iterable[Finding], likeness: Callable[[Finding], Hashable]
) -> tuple[Finding, ...]:
    """The errors, and then the warnings, that only `after` has."""

    def faults_among(findings: Iterable[Finding]) -> dict[Mention, Finding]:
        faults = (each for each in findings if each.severity != "note")
        return {Mention((each.rule, likeness(each)), each.line, each.severity): each for each in faults}

    old, new = faults_among(before), faults_among(after)
    pair_mentions(list(old), list(new))
    unexcused = (finding for mention, finding in new.items() if not mention.is_paired)
    return tuple(sorted(unexcused, key=lambda finding: SEVERITIES.index(finding.severity)))


def _unpaired(mentions: Iterable[Mention], key: Callable[[Mention], Hashable]) -> dict[Hashable, list[Mention]]:
    found = defaultdict(list)
    for mention in mentions:
        if not mention.is_paired:
            found[key(mention)].append(mention)
    return found


def _pair_alike(old: Iterable[Mention], new: Iterable[Mention], key: Callable[[Mention], Hashable]) -> None:
    before, now = _unpaired(old, key), _unpaired(new, key)
    alike = [(olds, now[shared]) for shared, olds in before.items() if shared in now]
    by_shift = defaultdict(list)
    for olds, news in alike:
        reach = min(abs(len(news) - len(olds)), _MOST_SKIPPED)
        for index, earlier in enumerate(olds):
            for later in news[max(index - reach, 0) : index + reach + 1]:
                by_shift[later.place - earlier.place].append((earlier, later))
    for shift in sorted(by_shift, key=lambda shift: (-len(by_shift[shift]), abs(shift))):
        _pair(by_shift[shift])
    for olds, news in alike:
        _pair(zip([a for a in olds if not a.is_paired], [b for b in news if not b.is_paired], strict=False))


def _pair(pairs: Iterable[tuple[Mention, Mention]]) -> None:
    for earlier, later in pairs:
        if not (earlier.is_paired or later.is_paired) and earlier.excuses(later):
            earlier.is_paired = later.is_paired = True
