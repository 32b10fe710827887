"""Findings with one cause, as in an unrolled loop, and the order in which they matter."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from acoviz.checker.reports.findings import SEVERITIES, Finding, Kind, Severity
from acoviz.display import views

_SLACK_OF_OTHER_FAULTS = 0.5
"""Hazards and faults at barriers rank behind the waits that fail at once, and ahead of the rest."""


@dataclass(frozen=True, repr=False)
class Group:
    """Findings of one rule and severity, between instructions of the same opcodes."""

    findings: tuple[Finding, ...]
    """In the order of their lines."""

    @property
    def example(self) -> Finding:
        """The one to look at: the most exposed fault, or the note that gains most."""
        return min(self.findings, key=urgency)

    @property
    def rule(self) -> str:
        return self.findings[0].rule

    @property
    def severity(self) -> Severity:
        return self.findings[0].severity

    @property
    def kind(self) -> Kind:
        return self.findings[0].kind

    def __repr__(self) -> str:
        return repr(views().group_view(self))

    def _repr_html_(self) -> str:
        return str(views().group_view(self)._repr_html_())


def pattern(finding: Finding) -> Hashable:
    """What the findings of a group share. A needless wait has many causes, of which the last decides."""
    causes = finding.causes[-1:] if finding.kind == "needless-wait" else finding.causes
    return finding.rule, finding.severity, finding.instruction.name, frozenset(cause.name for cause in causes)


def urgency(finding: Finding) -> tuple[int, float, int]:
    """Sorts errors first, faults by their exposure, and notes by their gain."""
    slack = round(finding.exposure.slack, 1) if finding.exposure else _SLACK_OF_OTHER_FAULTS  # the rest is noise
    return SEVERITIES.index(finding.severity), slack, -finding.gain


def group_findings(findings: Iterable[Finding]) -> tuple[Group, ...]:
    alike: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        alike.setdefault(pattern(finding), []).append(finding)
    groups = (Group(tuple(each)) for each in alike.values())
    return tuple(sorted(groups, key=lambda group: urgency(group.example)))
