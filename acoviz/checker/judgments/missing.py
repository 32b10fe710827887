"""Turns the faults that the queue model noted into findings, and into the patch that repairs them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

from acoviz.checker.judgments.barriers import unpaired_barriers
from acoviz.checker.model.conflicts import Fault
from acoviz.checker.model.queues import CheckWaits
from acoviz.checker.repair.patching import Patch
from acoviz.checker.reports.findings import Finding, Severity
from acoviz.dataflow import PassTrace, Reason
from acoviz.ir import Instruction, Program
from acoviz.paths.ways import path_through


def settled_faults(record: PassTrace) -> Iterator[tuple[Fault, Reason]]:
    for visits in record.history:
        for edits in visits[-1].edits.values() if visits else ():
            for edit in edits:
                if fault := edit.reasons[0].evidence_of(Fault):
                    yield fault, edit.reasons[0]


def missing_waits(record: PassTrace, *, repair_warnings: bool) -> tuple[list[Finding], Patch]:
    findings, patch, analysis = [], Patch(record.program), cast(CheckWaits, record.analysis)
    around = analysis.around
    for fault, reason in settled_faults(record):
        repairs = patch if repair_warnings or not fault.doubt else Patch(record.program)
        edits = tuple(repairs.require(fault.counts, fault.consumer, reason))
        path, route = _path(record.program, fault), fault.deciding[0].route
        details = reason.rule, reason, fault.consumer, reason.causes, path, edits, reason.registers
        turns = (*route.turns_before, *route.turns) if route else ()
        severity: Severity = "warning" if fault.doubt else "error"
        findings.append(
            Finding("missing-wait", severity, *details, turns=turns, lds_map=around.clash_at(fault.consumer))
        )
    unpaired = unpaired_barriers(around)
    findings += [each for each in unpaired if not analysis.silence.covers(each.instruction, each.rule, each.kind)]
    if around.shares_lds:
        from acoviz.checker.judgments.races import missing_barriers  # code without LDS pays nothing

        findings += missing_barriers(around.races, patch, analysis.silence, repair_warnings=repair_warnings)
    return findings, patch


def _path(program: Program, fault: Fault) -> tuple[Instruction, ...]:
    """Past a barrier, it goes on to what other waves do."""
    conflict = fault.deciding[0]
    path = conflict.route.path if conflict.route else ()
    path = path or path_through(program, (conflict.flight.producers[0], fault.consumer))
    return (*path[:-1], *path_through(program, (fault.consumer, conflict.beyond))) if conflict.beyond else path


def notes_of(record: PassTrace) -> tuple[str, ...]:
    """What the model could not look at."""
    return tuple(cast(CheckWaits, record.analysis).around.notes())
