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

_OUT_OF_REACH = "races between waves through global memory, and the code of other functions behind calls"


def _counts(findings: Iterable[Finding], adjective: str = "") -> list[str]:
    tally = Tally(finding.severity for finding in findings)
    return [plural(tally[severity], adjective + severity) for severity in SEVERITIES if tally[severity]]


def count_findings(result: Report | Verdict | Verdicts) -> str:
    """`no errors, 2 warnings, 1 note`, and how many of them are not shown."""
    findings, new = (*result.findings, *result.hidden), "new " if result.known else ""
    counts = _counts(findings, new)
    if all(finding.severity != "error" for finding in findings):
        counts.insert(0, f"no {new}errors" if findings else f"no {new}findings")
    parts = [", ".join(counts)]
    if result.hidden:
        parts.append(f"of these, not shown: {', '.join(_counts(result.hidden))}")
    if result.known:
        parts.append(f"the baseline has {len(result.known):,} more")
    return "; ".join(parts)


def count_all(verdicts: Verdicts) -> str:
    """`3 programs: 1 error`, and what was refused."""
    counts = count_findings(verdicts)
    if not verdicts.errors:
        return f"{plural(len(verdicts), 'program')}: {counts}" if verdicts else "no program was checked"
    refused = f"{plural(len(verdicts.errors), 'input')} could not be checked"
    if not verdicts:
        return refused
    rest = f". In the rest: {counts}" if verdicts.findings or verdicts.hidden else ""
    return f"{plural(len(verdicts), 'program')}, but {refused}{rest}"


def strict_line(verdicts: Iterable[Report | Verdict], option: str = "strict=True") -> list[str]:
    """The line that counts what strict mode would add, if there is any."""
    if not (count := sum(verdict.left_out for verdict in verdicts)):
        return []
    return [f"Left out: {plural(count, 'place')} where only a compiler would add a wait or a nop. See {option}."]


def is_clean(verdict: Report | Verdict) -> bool:
    """Whether it has no error, so that a reader may take the code to be right."""
    return all(each.severity != "error" for each in (*verdict.findings, *verdict.hidden))


def not_checked(verdicts: Sequence[Report | Verdict]) -> str:
    """The notes may have gone to another stream, or off the screen, so they are pointed to."""
    without, has_notes = verdicts[0].without, any(verdict.notes for verdict in verdicts)
    limits = [f"Not checked: {_OUT_OF_REACH}.", "See also the notes on the input." * has_notes]
    return " ".join(filter(None, [*limits, f"Switched off: {', '.join(without)}." * bool(without)]))
