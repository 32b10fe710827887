"""Turns the edits of the hazard rules into findings."""

from __future__ import annotations

from acoviz.checker.judgments.hazard_paths import CheckRunningHazards
from acoviz.checker.repair.longer_nops import lengthened
from acoviz.checker.reports.findings import Finding, LineEdit
from acoviz.dataflow import Edit, PassTrace, solve
from acoviz.hazards.engine.checking import CheckHazards, is_strict, is_sure
from acoviz.ir import Instruction
from acoviz.paths.ways import path_through


def edits_by_consumer(record: PassTrace) -> dict[int, list[Edit]]:
    found: dict[int, list[Edit]] = {}
    for _, edit in record.edits():
        found.setdefault((edit.reasons[0].consumer or edit.instruction).id, []).append(edit)
    return found


def hazard_findings(record: PassTrace) -> list[Finding]:
    """One for each instruction that comes too early, however many rules and loop rounds say so."""
    findings = _findings(record)
    assert isinstance(record.analysis, CheckRunningHazards)
    if not record.analysis.follows_paths or all(finding.severity == "error" for finding in findings):
        return findings
    # The repair of a warning is in the code from there on, and may have covered an error that the real code has.
    errors = _findings(solve(record.analysis.errors_only(), checkpoints=False))
    wrong = {finding.instruction.id for finding in errors}
    return errors + [each for each in findings if each.severity != "error" and each.instruction.id not in wrong]


def count_left_out(record: PassTrace) -> int:
    """The instructions at which only strict mode would find a hazard."""
    assert isinstance(record.analysis, CheckHazards)
    left_out = {instruction for instruction, _rule, _lacks in record.analysis.left_out}
    return len(left_out - edits_by_consumer(record).keys())


def _findings(record: PassTrace) -> list[Finding]:
    findings = []
    for edits in edits_by_consumer(record).values():
        reasons = [reason for edit in edits for reason in edit.reasons]
        reason = min(reasons, key=lambda each: (not is_sure(each), is_strict(each)))
        consumer = reason.consumer or edits[0].instruction
        path = path_through(record.program, (*reason.causes, consumer))
        changes = tuple(_line_edit(record, edit, consumer) for edit in edits if edit.action != "note")
        details = reason.rule, reason, consumer, reason.causes, path, changes, reason.registers
        strict = all(map(is_strict, reasons))
        findings.append(Finding("hazard", "error" if is_sure(reason) else "warning", *details, strict=strict))
    return findings


def _line_edit(record: PassTrace, edit: Edit, consumer: Instruction) -> LineEdit:
    new, places = edit.instruction, record.result.places
    if edit.before:
        return LineEdit("replace", new.line, new.text, edit.before, new)
    if forms := lengthened(record.result, new):
        return LineEdit("replace", forms[0].line, forms[1].text, *forms)
    goes_behind = places[new.id] > places[consumer.id]
    return LineEdit("insert", new.line + goes_behind, new.text, consumer, new)
