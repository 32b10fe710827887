"""The lines that sum a check up. They never say more than was looked at."""

from __future__ import annotations

from collections import Counter as Tally
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from acoviz.checker.reports.findings import SEVERITIES, Finding
from acoviz.wording import plural

if TYPE_CHECKING:
    from acoviz.checker import Report, Verdict
    from acoviz.checker.reports.verdicts import Verdicts

_OUT_OF_REACH = (
    "races between waves through global memory, missing barriers (except beside loads into LDS at known addresses), "
    "and the code behind calls"
)


def count_findings(findings: Iterable[Finding], known: int = 0) -> str:
    """`no errors, 2 warnings, 1 note`. `known` is the number that a baseline has."""
    tally, new = Tally(finding.severity for finding in findings), "new " * bool(known)
    counts = [plural(tally[severity], f"{new}{severity}") for severity in SEVERITIES if tally[severity]]
    words = ", ".join([f"no {new}errors"] * (not tally["error"]) + counts) if counts else f"no {new}findings"
    return f"{words}; the baseline has {known:,} more" if known else words


def count_all(verdicts: Verdicts) -> str:
    """`3 programs: 1 error`, and what was refused."""
    findings = verdicts.findings
    counts = count_findings(findings, sum(len(verdict.known) for verdict in verdicts))
    if not verdicts.errors:
        return f"{plural(len(verdicts), 'program')}: {counts}" if verdicts else "no program was checked"
    refused = f"{plural(len(verdicts.errors), 'input')} could not be checked"
    if not verdicts:
        return refused
    return f"{plural(len(verdicts), 'program')}, but {refused}" + f". In the rest: {counts}" * bool(findings)


def strict_line(verdicts: Iterable[Report | Verdict], option: str = "strict=True") -> list[str]:
    """The line that counts what strict mode would add, if there is any."""
    if not (count := sum(verdict.left_out for verdict in verdicts)):
        return []
    return [f"Left out: {plural(count, 'place')} where only a compiler would add a wait or a nop. See {option}."]


def is_clean(verdict: Report | Verdict) -> bool:
    """Whether it shows no error, so that a reader may take the code to be right."""
    return not verdict.selection and all(each.severity != "error" for each in verdict.findings)


def not_checked(verdicts: Sequence[Report | Verdict]) -> str:
    """The notes may have gone to another stream, or off the screen, so they are pointed to."""
    without, has_notes = verdicts[0].without, any(verdict.notes for verdict in verdicts)
    limits = [f"Not checked: {_OUT_OF_REACH}.", "See also the notes on the input." * has_notes]
    return " ".join(filter(None, [*limits, f"Switched off: {', '.join(without)}." * bool(without)]))
