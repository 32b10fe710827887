"""`check` and `fix`: first the waits, then the hazards of the code with its waits repaired."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from acoviz.check import conflicts, needless
from acoviz.check.findings import SEVERITIES, Finding
from acoviz.check.hazard_findings import edits_by_consumer, hazard_findings
from acoviz.check.missing import missing_waits
from acoviz.check.patching import Patch, RepairWaits
from acoviz.check.queues import CheckWaits
from acoviz.check.report import Report
from acoviz.check.silencing import idle_comments, is_silenced
from acoviz.dataflow import PassTrace, Trace, solve
from acoviz.errors import AcovizError, PassError
from acoviz.gc_pause import gc_paused
from acoviz.hazards import Rule
from acoviz.hazards.checking import CheckHazards
from acoviz.hazards.choosing import choose_rules
from acoviz.ir import Program

_KINDS = "missing-wait", "hazard", "needless-wait"


@dataclass(frozen=True)
class Checker:
    """The options of a check. It can be sent to other processes."""

    rules: tuple[Rule | type[Rule], ...] = ()
    without: tuple[str, ...] = ()
    checkpoints: bool = True

    @staticmethod
    def of(rules: Iterable[Rule | type[Rule]], without: Iterable[str], *, checkpoints: bool = True) -> Checker:
        return Checker(tuple(rules), (without,) if isinstance(without, str) else tuple(without), checkpoints)

    def check(self, program: Program) -> Report:
        with gc_paused():
            findings, repairs, passes = self._waits(program, repair_warnings=False)
            hazards = self._hazards(passes[-1].result, warnings=True)
            findings += *hazard_findings(hazards), *self._needless(passes[0], repairs, hazards)
        findings.sort(key=lambda finding: (finding.line, SEVERITIES.index(finding.severity)))
        hazard_rules = (rule.name for rule in choose_rules(self.rules))
        notes = *program.notes, *idle_comments(program, {*_KINDS, *conflicts.RULES, *needless.RULES, *hazard_rules})
        return Report(program, tuple(findings), notes, Trace(program, [*passes, hazards]))

    def fix(self, program: Program, *, warnings: bool) -> Trace:
        with gc_paused():
            _, _, passes = self._waits(program, repair_warnings=warnings)
            return Trace(program, [*passes, self._hazards(passes[-1].result, warnings=warnings)])

    def _waits(self, program: Program, *, repair_warnings: bool) -> tuple[list[Finding], Patch, list[PassTrace]]:
        if not isinstance(program, Program):
            hint = "Get one from acoviz.parse(text) or acoviz.load(path). For several, use acoviz.check_all."
            raise AcovizError(f"expected a program, not {type(program).__name__}", hint=hint)
        if program.stage not in CheckWaits.stages:
            message = f"only finished code can be checked, and this is {program.stage.description}"
            raise PassError(message, file=program.file, hint="Load the last stage of the log, or its disassembly.")
        passes = [solve(CheckWaits(program, repair_warnings=repair_warnings), checkpoints=self.checkpoints)]
        findings, repairs = missing_waits(passes[0], repair_warnings=repair_warnings)
        if repairs:
            passes.append(solve(RepairWaits(repairs), checkpoints=False))
        return findings, repairs, passes

    def _hazards(self, program: Program, *, warnings: bool, checkpoints: bool = True) -> PassTrace:
        analysis = CheckHazards(
            program,
            self.rules,
            self.without,
            warnings=warnings,
            silenced=lambda instruction, rule: is_silenced(instruction, rule, "hazard"),
        )
        return solve(analysis, checkpoints=checkpoints and self.checkpoints)

    def _needless(self, waits: PassTrace, repairs: Patch, hazards: PassTrace) -> list[Finding]:
        """A wait can also be a wait state, or end a hazard. So the edits are tried, and those that do harm dropped."""
        chosen, repaired = needless.relaxations(waits, repairs), hazards.result
        while chosen:
            findings, patch = needless.patch_of(repaired, chosen)
            trial = self._hazards(solve(RepairWaits(patch), checkpoints=False).result, warnings=True, checkpoints=False)
            harm = [reason for edits in edits_by_consumer(trial).values() for edit in edits for reason in edit.reasons]
            if not harm:
                return findings
            chosen = needless.without_harm(chosen, harm, repaired)
        return []


def check(program: Program, *, rules: Iterable[Rule | type[Rule]] = (), without: Iterable[str] = ()) -> Report:
    """Find the missing waits, hazards and needless waits of finished code.

    `rules` adds hazard rules, and `without` switches built-in ones off by name.
    """
    return Checker.of(rules, without).check(program)


def fix(
    program: Program, *, warnings: bool = False, rules: Iterable[Rule | type[Rule]] = (), without: Iterable[str] = ()
) -> Trace:
    """Insert or tighten the least that repairs every error, and with `warnings` those too. The program is `.result`."""
    return Checker.of(rules, without).fix(program, warnings=warnings)
