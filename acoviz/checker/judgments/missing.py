"""Turns the faults that the queue model noted into findings, and into the patch that repairs them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

from acoviz.checker.judgments.barriers import missing_barriers, unpaired_barriers
from acoviz.checker.model.conflicts import Fault
from acoviz.checker.model.queues import CheckWaits
from acoviz.checker.repair.patching import Patch
from acoviz.checker.reports.findings import Finding
from acoviz.dataflow import PassTrace, Reason
from acoviz.ir import Instruction
from acoviz.paths.ways import path_through
from acoviz.queues.in_flight import InFlight


def settled_faults(record: PassTrace) -> Iterator[tuple[Fault, Reason]]:
    for visits in record.history:
        for edits in visits[-1].edits.values() if visits else ():
            for edit in edits:
                if fault := edit.reasons[0].evidence_of(Fault):
                    yield fault, edit.reasons[0]


def missing_waits(record: PassTrace, *, repair_warnings: bool) -> tuple[list[Finding], Patch]:
    findings, patch, analysis = [], Patch(record.program), cast(CheckWaits, record.analysis)
    for fault, reason in settled_faults(record):
        repairs = patch if repair_warnings or not fault.doubt else Patch(record.program)
        edits = tuple(repairs.require(fault.counts, fault.consumer, reason))
        details = reason.rule, reason, fault.consumer, reason.causes, _path(record, fault), edits, reason.registers
        findings.append(Finding("missing-wait", "warning" if fault.doubt else "error", *details))
    of_barriers = *missing_barriers(analysis.around), *unpaired_barriers(analysis.around)
    findings += [each for each in of_barriers if not analysis.silence.covers(each.instruction, each.rule, each.kind)]
    return findings, patch


def _path(record: PassTrace, fault: Fault) -> tuple[Instruction, ...]:
    """Only through blocks that leave the operation in flight. Past a barrier, it goes on to what other waves do."""
    conflict = fault.deciding[0]
    operation = conflict.flight.operation

    def in_flight_after(block: int) -> bool:
        pending = cast(InFlight, record.history[block][-1].exit).pending
        return (operation, True) in pending or (operation, False) in pending

    path = path_through(record.program, (conflict.flight.producers[0], fault.consumer), in_flight_after)
    return (*path[:-1], *path_through(record.program, (fault.consumer, conflict.beyond))) if conflict.beyond else path


def notes_of(record: PassTrace) -> tuple[str, ...]:
    """What the model could not look at."""
    return tuple(cast(CheckWaits, record.analysis).around.notes())
