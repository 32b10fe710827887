"""The order of a check: the waits, the hazards of the code with its waits repaired, and then what is needless."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import cast

from acoviz.checker.judgments import hazard_delays, needless
from acoviz.checker.judgments.hazard_findings import count_left_out, hazard_findings
from acoviz.checker.judgments.hazard_paths import CheckRunningHazards, solve_hazards
from acoviz.checker.judgments.hazard_trial import new_hazards
from acoviz.checker.judgments.missing import covered_errors, missing_waits, notes_of
from acoviz.checker.model import conflicts
from acoviz.checker.model.queues import CheckWaits, WaitRules, check_waits
from acoviz.checker.repair.patching import Patch, RepairWaits
from acoviz.checker.reports.exposure import exposure_on
from acoviz.checker.reports.findings import KINDS, SEVERITIES, Finding
from acoviz.checker.reports.report import Report, Verdict
from acoviz.checker.silencing import Silence, idle_comments
from acoviz.dataflow import PassTrace, Trace, solve
from acoviz.errors import PassError
from acoviz.gc_pause import gc_paused
from acoviz.hazards import Rule
from acoviz.hazards.engine.choosing import built_in, own_rules
from acoviz.ir import Program

_RACES_WITH_A_LOAD = (
    conflicts.READ_AFTER_LOAD,
    conflicts.WRITE_AFTER_LOAD,
    conflicts.READ_AFTER_LOAD_INTO_LDS,
    conflicts.WRITE_AFTER_LOAD_INTO_LDS,
)
"""Only for these does the distance tell how soon a fault shows. The others turn on times that the text hides."""


class Checker:
    """The options of a check. It can be sent to other processes."""

    def __init__(self, rules: Iterable[Rule | type[Rule]] = (), without: Iterable[str] = (), strict: bool = False):
        self.strict = bool(strict)
        self._rules = tuple(rules) if isinstance(rules, Iterable) else (rules,)
        self._own_names = list(own_rules(self._rules))
        without = () if without is None else without
        off = list(map(str, without if isinstance(without, Iterable) and not isinstance(without, str) else [without]))
        for name in off:
            self._require_known(name)
        self.without = tuple(off)
        self._silence = Silence(frozenset(map(str.lower, off)))

    @property
    def has_own_rules(self) -> bool:
        return bool(self._rules)

    def _names(self) -> list[str]:
        return [*KINDS, *conflicts.RULES, *needless.RULES, *hazard_delays.RULES, *built_in(), *self._own_names]

    def _require_known(self, name: str) -> None:
        if name.lower() not in map(str.lower, self._names()):
            from difflib import get_close_matches

            nearest = get_close_matches(name, self._names(), cutoff=0.5)
            hint = f"The nearest: {', '.join(nearest)}." if nearest else f"The kinds: {', '.join(KINDS)}."
            raise PassError(f"there is no rule or kind of finding {name!r}", hint=hint)

    def check(self, program: Program, *, checkpoints: bool = True) -> Report:
        with gc_paused():
            findings, repairs, passes = self.waits(program, repair_warnings=False, checkpoints=checkpoints)
            hazards = self.hazards(passes[-1].result, warnings=True, checkpoints=checkpoints)
            findings += *hazard_findings(hazards), *self._needless(passes[0], repairs, hazards)
            findings += hazard_delays.stale_delays(program, self._silence)
            covered = tuple(covered_errors(passes[0]))
        left_out = count_left_out(hazards) + len(cast(CheckWaits, passes[0].analysis).left_out)
        if not self.strict:
            left_out += sum(finding.strict for finding in findings)
            findings = [finding for finding in findings if not finding.strict]
        findings.sort(key=lambda finding: (finding.line, SEVERITIES.index(finding.severity)))
        notes = *program.notes, *notes_of(passes[0]), *hazards.analysis.notes, *idle_comments(program, self._names)
        trace = Trace(program, [*passes, hazards])
        placed = _in_context(findings, program)
        return Report(
            program, placed, notes, trace, self.strict, covered=covered, without=self.without, left_out=left_out
        )

    def verdict(self, program: Program) -> Verdict:
        return self.check(program, checkpoints=False).verdict

    def waits(
        self, program: Program, *, repair_warnings: bool, checkpoints: bool
    ) -> tuple[list[Finding], Patch, list[PassTrace]]:
        if program.stage not in CheckWaits.stages:
            message = f"only finished code can be checked, and this is {program.stage.description}"
            raise PassError(message, file=program.file, hint="Load the last stage of the log, or its disassembly.")
        passes = [check_waits(program, WaitRules(self._silence, self.strict, repair_warnings), checkpoints=checkpoints)]
        findings, repairs = missing_waits(passes[0])
        if repairs:
            passes.append(solve(RepairWaits(repairs), checkpoints=False))
        return findings, repairs, passes

    def hazards(self, program: Program, *, warnings: bool, checkpoints: bool) -> PassTrace:
        silenced = partial(self._silence.covers, kind="hazard")
        make = partial(
            CheckRunningHazards, program, self._rules, warnings=warnings, strict=self.strict, silenced=silenced
        )
        return solve_hazards(make, checkpoints=checkpoints)

    def _needless(self, waits: PassTrace, repairs: Patch, hazards: PassTrace) -> list[Finding]:
        """The edits are tried against the hazard rules, and those that do harm dropped."""
        if "needless-wait" in self._silence.everywhere:
            return []
        chosen, repaired = needless.savings(waits, repairs, self._silence), hazards.result
        while chosen:
            findings, patch = needless.patch_of(repaired, chosen)
            trial = solve(RepairWaits(patch), checkpoints=False)
            changed = [visit.block for visit in trial.visits if visit.edits]
            if not (harm := new_hazards(trial.result, hazards, changed)):
                return findings
            chosen = needless.without_harm(chosen, harm, repaired)
        return []


def _in_context(findings: list[Finding], program: Program) -> tuple[Finding, ...]:
    """With what only the whole program can tell: each one's exposure, and the text of its source line."""
    ruler = None
    if any(finding.rule in _RACES_WITH_A_LOAD for finding in findings):
        from acoviz.clock.ruler import Ruler  # clean code starts sooner without

        ruler = Ruler(program)

    def completed(finding: Finding) -> Finding:
        exposure = exposure_on(finding.path, ruler) if ruler and finding.rule in _RACES_WITH_A_LOAD else None
        text = program.source_text_at(finding.source)
        return replace(finding, exposure=exposure, source_text=text) if exposure or text else finding

    return tuple(map(completed, findings))
