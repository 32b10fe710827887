"""Makes the edits that the checker asks for in a program that advice has changed, and only those."""

from __future__ import annotations

from collections.abc import Iterable

from acoviz.checker import check
from acoviz.checker.reports.findings import Finding, LineEdit
from acoviz.checker.reports.report import Report
from acoviz.ir import Instruction, Program
from acoviz.syntax.loading import parse

_MOST_ROUNDS = 3
"""One repair can need another, as when a wait is put into a clause."""


def made_safe(changed: Program, original: Report) -> tuple[Program, list[LineEdit]] | None:
    """With the nops and waits that its new order needs. None if a fault is left that the original lacks.

    `fix` would also repair what the original has, which is no part of the change.
    """
    known, made = _faults(original), list[LineEdit]()
    for _ in range(_MOST_ROUNDS):
        new = [finding for key, finding in _faults(check(changed)).items() if key not in known]
        if not new:
            return changed, made
        if not new[0].edits:
            break
        edits = list(dict.fromkeys(edit for finding in new for edit in finding.edits))
        changed = edited(changed, edits)
        made += edits
    return None


def _faults(report: Report) -> dict[tuple[str, str, int], Finding]:
    findings = (finding for finding in report.findings if finding.severity != "note")
    return {(finding.severity, finding.rule, finding.instruction.id): finding for finding in findings}


def edited(program: Program, edits: Iterable[LineEdit]) -> Program:
    """A replacement may change only the immediate, as for a wait, a nop or a clause."""
    before: dict[int, list[Instruction]] = {}
    instead: dict[int, list[Instruction]] = {}
    behind: dict[int, list[Instruction]] = {}
    for number, edit in enumerate(edits, program.next_id):
        if edit.action == "remove":
            instead[edit.at.id] = []
            continue
        (written,) = parse(edit.text, program.target, wave_size=program.wave_size).instructions
        if edit.action == "replace":
            instead[edit.at.id] = [program.spell(edit.at.changed(imm=written.imm))]
        else:
            new = Instruction(written.opcode, written.definitions, written.operands, imm=written.imm, id=number)
            side = behind if edit.line > edit.at.line else before
            side.setdefault(edit.at.id, []).append(program.spell(new._replace(line=edit.line, inserted_by="stalls")))

    def around(old: Instruction) -> list[Instruction]:
        return [*before.get(old.id, ()), *instead.get(old.id, (old,)), *behind.get(old.id, ())]

    return program.with_code([[new for old in block.instructions for new in around(old)] for block in program.blocks])
