"""A check's findings, and their groups."""

from __future__ import annotations

from collections.abc import Sequence

from acoviz.checker.reports.findings import Finding
from acoviz.checker.reports.groups import group_findings
from acoviz.ir import Program
from acoviz.views.explorer.encoding import Data, Mentions
from acoviz.wording import plural


def _stake(finding: Finding) -> str:
    """What its place in the list rests on, in a few words."""
    if finding.exposure:
        return f"fails {finding.exposure.fails} (estimated)"
    return f"overlaps {plural(finding.gain, 'more instruction')}" if finding.gain else ""


def describe_findings(findings: Sequence[Finding], steps: Sequence[int], program: Program, mentions: Mentions) -> Data:
    """`steps` has the step at which each is shown. A finding's `number` is its place in `findings`."""
    numbers = {id(finding): number for number, finding in enumerate(findings)}
    described = [
        {
            "number": number,
            "id": mentions.id_of(finding.instruction),
            "step": step,
            "block": program.places[finding.instruction.id][0],
            "causes": mentions.ids_of(finding.causes),
            "exposure": str(finding.exposure or ""),
            "stake": _stake(finding),
            "edits": list(map(str, finding.edits)),
            **{field: getattr(finding, field) for field in ("kind", "severity", "line", "rule", "message")},
        }
        for number, (finding, step) in enumerate(zip(findings, steps, strict=True))
    ]
    groups = [
        {"members": [numbers[id(each)] for each in group.findings], "example": numbers[id(group.example)]}
        for group in group_findings(findings)
    ]
    return {"findings": described, "groups": groups}
