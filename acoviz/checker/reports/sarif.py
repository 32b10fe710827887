"""Findings as a SARIF 2.1.0 log, with the fields that GitHub's code scanning asks for."""

from __future__ import annotations

import json
import os
from collections import Counter as Tally
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from acoviz.checker.reports.descriptions import describe_rule
from acoviz.checker.reports.findings import SEVERITIES, Finding, ProgramFindings
from acoviz.errors import AcovizError
from acoviz.ir import Instruction

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_PRECISIONS = {"error": "high", "warning": "medium", "note": "high"}
_PROBLEM_SEVERITIES = {"error": "error", "warning": "warning", "note": "recommendation"}
_MOST_LOCATIONS = 99
"""GitHub shows 100 for a result, and refuses a file that has far more."""

Json = dict[str, Any]


def sarif_text(verdicts: Sequence[ProgramFindings], errors: Sequence[AcovizError], notes: Sequence[str]) -> str:
    findings = (finding for verdict in verdicts for finding in verdict.findings)
    worst = {each.rule: each for each in sorted(findings, key=lambda each: -SEVERITIES.index(each.severity))}
    indices = {rule: index for index, rule in enumerate(sorted(worst))}
    notifications = [*map(_failure, errors), *({"level": "note", "message": _message(note)} for note in notes)]
    release = version("acoviz")
    driver = {"name": "acoviz", "version": release, "semanticVersion": release}
    run = {
        "tool": {"driver": {**driver, "rules": [_rule(worst[rule]) for rule in indices]}},
        "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": list(_results(verdicts, indices)),
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _rule(worst: Finding) -> Json:
    rule, kind, severity = worst.rule, worst.kind, worst.severity
    title, explanation = describe_rule(rule, kind)
    advice = f"To accept a result, end its line of assembly with `; acoviz: ignore {rule}`."
    return {
        "id": rule,
        "name": rule,
        "shortDescription": _message(title),
        "fullDescription": _message(explanation),
        "help": _message(f"{explanation} {advice}"),
        "defaultConfiguration": {"level": severity},
        "properties": {
            "tags": [kind],
            "precision": _PRECISIONS[severity],
            "problem.severity": _PROBLEM_SEVERITIES[severity],
        },
    }


def _message(text: str) -> Json:
    return {"text": text}


def _place(file: str, line: int, **region: int) -> Json:
    """GitHub finds a file only by its path in the repository, whose root the check is taken to run in."""
    path = Path(file or "<text>")
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    extent = {"region": {"startLine": line, **region}} if line else {}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **extent}}


def _location(file: str, instruction: Instruction) -> Json:
    """In the source code, where that is known."""
    return {**_place(*(instruction.source or (file, instruction.line))), "message": _message(instruction.text)}


def _failure(error: AcovizError) -> Json:
    return {"level": "error", "message": _message(str(error)), "locations": [_place(error.file, error.line)]}


def _results(verdicts: Sequence[ProgramFindings], rule_indices: dict[str, int]) -> Iterator[Json]:
    """Findings that are alike are numbered, those that are not shown too, so that no option changes a fingerprint.

    GitHub goes by a fingerprint that its upload action works out, and warns about each that it finds filled in.
    """
    seen: Tally[tuple[str, str]] = Tally()
    for verdict in verdicts:
        shown = set(map(id, verdict.findings))
        for finding in sorted((*verdict.findings, *verdict.known, *verdict.hidden), key=lambda each: each.line):
            fingerprint = finding.fingerprint
            seen[key := (finding.source.file if finding.source else verdict.file, fingerprint)] += 1
            if id(finding) in shown:
                yield {
                    **_result(verdict, finding),
                    "ruleIndex": rule_indices[finding.rule],
                    "partialFingerprints": {"acoviz/v1": f"{fingerprint}:{seen[key]}"},
                }


def _result(verdict: ProgramFindings, finding: Finding) -> Json:
    instruction = finding.instruction
    start = len(instruction.layout.indent) + 1
    in_assembly = _place(
        verdict.file, finding.line, startColumn=start, endLine=finding.line, endColumn=start + len(instruction.text)
    )
    related = [_location(verdict.file, cause) for cause in finding.causes[:_MOST_LOCATIONS]]
    location, words = in_assembly, finding.message
    if finding.edits:
        words += f" Fix: {finding.advice}."
    if finding.exposure:
        words += f" It comes {finding.exposure}."
    if source := finding.source:
        location = _place(source.file, source.line, startColumn=1, endLine=source.line + 1, endColumn=1)
        words += f" Lines are those of {verdict.file or 'the assembly'}."
        related.append({**in_assembly, "message": _message(instruction.text)})
    location["message"] = _message(instruction.text)
    if verdict.name:
        location["logicalLocations"] = [{"name": verdict.name, "kind": "function"}]
    result = {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message(words),
        "locations": [location],
        "relatedLocations": [{"id": number, **each} for number, each in enumerate(related)],
        "properties": {"kind": finding.kind, "target": verdict.target},
    }
    if finding.path:
        steps = [{"location": _location(verdict.file, step)} for step in finding.path[-_MOST_LOCATIONS:]]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result
