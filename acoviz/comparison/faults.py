"""The faults that a change brings. Code that lacks a wait is shorter and faster, and would pass for a gain."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from acoviz.checker import Finding, Verdict
from acoviz.checker.checker import Checker
from acoviz.checker.reports.novelty import new_faults
from acoviz.ir import Program, Stage
from acoviz.wording import plural


def verdict_on(program: Program) -> Verdict | None:
    """None for code that is not lowered yet, which cannot be checked."""
    return Checker(without=["needless-wait"]).verdict(program) if program.stage in (Stage.HW, Stage.ASM) else None


def faults_brought(
    before: Verdict | None, after: Verdict, likeness: Callable[[Finding], Hashable]
) -> tuple[Finding, ...]:
    """If no other shows, also those behind an old error, whose repair would cover them."""
    old = (*before.findings, *before.covered) if before else ()
    return new_faults(old, after.findings, likeness) or new_faults(old, (*after.findings, *after.covered), likeness)


def warning_of(new: Sequence[Finding]) -> str:
    counts = sorted(Counter(fault.severity for fault in new).items())
    faults = " and ".join(plural(count, severity) for severity, count in counts)
    return f"The new code has faults that the old has not, so a gain may not be real: {faults}"
