"""Turns the faults that the queue model noted into findings, and into the patch that repairs them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

from acoviz.checker.judgments.barriers import unpaired_barriers
from acoviz.checker.judgments.unread import is_unread, removal
from acoviz.checker.model.conflicts import WRITE_AFTER_LOAD, Fault
from acoviz.checker.model.queues import CheckWaits
from acoviz.checker.model.surroundings import Surroundings
from acoviz.checker.repair.patching import Patch
from acoviz.checker.reports.findings import Finding
from acoviz.dataflow import PassTrace, Reason, solve
from acoviz.ir import Instruction, Program
from acoviz.paths.answers import TOO_HARD
from acoviz.paths.ways import path_through


def settled_faults(record: PassTrace) -> Iterator[tuple[Fault, Reason]]:
    for visits in record.history:
        for edits in visits[-1].edits.values() if visits else ():
            for edit in edits:
                if fault := edit.reasons[0].evidence_of(Fault):
                    yield fault, edit.reasons[0]


def missing_waits(record: PassTrace) -> tuple[list[Finding], Patch]:
    analysis, patch = cast(CheckWaits, record.analysis), Patch(record.program)
    around, (silence, _, repair_warnings, _) = analysis.around, analysis.rules
    findings = [
        _finding(around, fault, reason, patch if repair_warnings or not fault.doubt else Patch(record.program))
        for fault, reason in settled_faults(record)
    ]
    findings += [
        each for each in unpaired_barriers(around) if not silence.covers(each.instruction, each.rule, each.kind)
    ]
    if around.shares_lds:
        from acoviz.checker.judgments.races import missing_barriers  # code without LDS pays nothing

        findings += missing_barriers(around.races, patch, silence, repair_warnings=repair_warnings)
    return findings, patch


def covered_errors(record: PassTrace) -> list[Finding]:
    """Those that the repair of an earlier error would end too. A baseline must know them, or it could hide new ones.

    One whose path was too hard to decide is among them, as a warning.
    """
    analysis, known = cast(CheckWaits, record.analysis), [fault for fault, _ in settled_faults(record)]
    if not (errors := {fault.consumer.id for fault in known if not fault.doubt}):
        return []
    again = CheckWaits(analysis.around, analysis.rules._replace(assume_repairs=False), analysis.met)
    with analysis.around.reach.paths.budget.aside():
        faults = settled_faults(solve(again, checkpoints=False))
    reported = {fault.consumer.id for fault in known}
    return [
        _finding(analysis.around, fault, reason, Patch(record.program))
        for fault, reason in faults
        if (not fault.doubt and fault.consumer.id not in errors)
        or (fault.doubt == TOO_HARD and fault.consumer.id not in reported)
    ]


def _finding(around: Surroundings, fault: Fault, reason: Reason, repairs: Patch) -> Finding:
    edits, route = tuple(repairs.require(fault.counts, fault.consumer, reason)), fault.deciding[0].route
    return Finding(
        "missing-wait",
        "warning" if fault.doubt else "error",
        *(reason.rule, reason, fault.consumer, reason.causes, _path(around.program, fault), edits, reason.registers),
        strict=all(conflict.strict for conflict in fault.conflicts),
        turns=(*route.turns_before, *route.turns) if route else (),
        lds_map=around.clash_at(fault.consumer),
        better=_removal(around, fault),
    )


def _removal(around: Surroundings, fault: Fault) -> str:
    (rule, _, (operation, (load, *other_loads), _), *_), *others = fault.conflicts
    if rule != WRITE_AFTER_LOAD or others or other_loads or operation.ordering or not is_unread(around.program, load):
        return ""
    return removal(around.traffic, load, operation.queue)


def _path(program: Program, fault: Fault) -> tuple[Instruction, ...]:
    """Past a barrier, it goes on to what other waves do."""
    conflict = fault.deciding[0]
    path = conflict.route.path if conflict.route else ()
    path = path or path_through(program, (conflict.flight.producers[0], fault.consumer))
    return (*path[:-1], *path_through(program, (fault.consumer, conflict.beyond))) if conflict.beyond else path


def notes_of(record: PassTrace) -> tuple[str, ...]:
    """What the model could not look at."""
    return tuple(cast(CheckWaits, record.analysis).around.notes())
