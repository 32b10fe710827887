"""What the results of `check` share, for one program or many: groups, a table, and the formats to save in."""

from __future__ import annotations

import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from acoviz.batch import Exportable, write_atomically
from acoviz.checker.reports.findings import KINDS, SEVERITIES, Finding, ProgramFindings
from acoviz.checker.reports.groups import Group, group_findings
from acoviz.errors import AcovizError

Names = str | list[str] | tuple[str, ...] | set[str]


class CheckResult(Exportable):
    """As a table, it has a row for each finding."""

    kind = "acoviz-check"
    suffixes = *Exportable.suffixes, ".sarif"
    columns = (
        *("file", "name", "target", "line", "severity", "kind", "rule", "message"),
        *("instruction", "causes", "path", "edits", "gain"),
        *("source", "inline_assembly", "exposure", "fingerprint", "branches"),
    )

    if TYPE_CHECKING:

        @property
        def findings(self) -> tuple[Finding, ...]: ...

    @abstractmethod
    def _contents(self) -> tuple[Sequence[ProgramFindings], Sequence[AcovizError], Sequence[str]]:
        """The programs, the inputs that could not be checked, and the notes."""

    def _placed(self) -> Iterator[tuple[ProgramFindings, Finding]]:
        programs, _, _ = self._contents()
        return ((program, finding) for program in programs for finding in program.findings)

    @property
    def groups(self) -> tuple[Group, ...]:
        """The findings by their cause: errors first, and among them the most exposed."""
        return group_findings(self.findings)

    def rows(self) -> Iterator[dict[str, Any]]:
        return (_row(*pair) for pair in self._placed())

    def _csv_rows(self) -> Iterator[dict[str, Any]]:
        """With words in the place of lists and records."""
        for program, finding in self._placed():
            row = _row(program, finding)
            lines = {column: " ".join(map(str, row[column])) for column in ("causes", "path")}
            words = {"source": str(finding.source or ""), "exposure": str(finding.exposure or "")}
            yield row | lines | words | {"edits": finding.advice}

    def _beside_rows(self) -> dict[str, Any]:
        programs, errors, notes = self._contents()
        return {
            "programs": len(programs),
            "errors": list(map(str, errors)),
            "notes": list(notes),
            "files": list(dict.fromkeys(program.file for program in programs)),
            "known": sum(len(program.known) for program in programs),
            "hidden": sum(len(program.hidden) for program in programs),
            "left_out": sum(program.left_out for program in programs),
            "covered": [_row(program, finding) for program in programs for finding in program.covered],
        }

    def to_sarif(self) -> str:
        """As SARIF 2.1.0, which code-scanning services and editors read."""
        from acoviz.checker.reports.sarif import sarif_text

        return sarif_text(*self._contents())

    def write_baseline(self, path: str | os.PathLike[str]) -> None:
        """Accept all that was found, also what `only` or an earlier baseline has hidden."""
        from acoviz.checker.reports.baseline_formats import baseline_text

        programs, errors, _ = self._contents()
        if errors:
            hint = "A baseline without its findings would report them as new. Mend that input, or leave it out."
            raise AcovizError(f"no baseline is written, since {errors[0].file} could not be checked", hint=hint)
        write_atomically(path, baseline_text(programs, Path(path).parent))


def _row(program: ProgramFindings, finding: Finding) -> dict[str, Any]:
    source, exposure = finding.source, finding.exposure
    return {
        "file": program.file,
        "name": program.name,
        "target": program.target,
        **{field: getattr(finding, field) for field in ("line", "severity", "kind", "rule", "message")},
        "instruction": finding.instruction.text,
        "causes": [each.line for each in finding.causes],
        "path": [each.line for each in finding.path],
        "edits": [{"action": edit.action, "line": edit.line, "text": edit.text} for edit in finding.edits],
        "gain": finding.gain,
        "source": source and {"file": source.file, "line": source.line},
        "inline_assembly": finding.instruction.is_inline_assembly,
        "exposure": exposure and {"distance": exposure.distance, "fails": exposure.fails},
        "fingerprint": finding.fingerprint,
        "branches": finding.branches,
    }


class FindingFilter(NamedTuple):
    """The arguments of `only`, in lower case. An empty set lets all through."""

    severities: set[str]
    rules: set[str]

    def keeps(self, finding: Finding) -> bool:
        has_severity = not self.severities or finding.severity in self.severities
        return has_severity and (not self.rules or not self.rules.isdisjoint([finding.rule.lower(), finding.kind]))


def filter_for(severity: Names | None, rule: Names | None, findings: Iterable[Finding]) -> FindingFilter:
    """A misspelt name is refused, since it would show nothing and pass for a clean result."""
    severities, rules = _lower(severity), _lower(rule)
    if unknown := severities - {*SEVERITIES}:
        raise AcovizError(f"there is no severity {min(unknown)!r}", hint=f"They are {', '.join(SEVERITIES)}.")
    present = sorted({finding.rule for finding in findings})
    if unknown := rules - {*KINDS, *map(str.lower, present)}:
        hint = f"The findings are of {', '.join(present)}." if present else ""
        raise AcovizError(f"no finding is of the rule {min(unknown)!r}", hint=hint)
    return FindingFilter(severities, rules)


def _lower(names: Names | None) -> set[str]:
    return {str(name).lower() for name in (names if isinstance(names, list | tuple | set) else [names]) if name}
