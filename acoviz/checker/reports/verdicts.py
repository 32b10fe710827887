"""The result of checking many programs, and its table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from acoviz.batch import Exportable
from acoviz.checker.reports.findings import Finding
from acoviz.checker.reports.groups import Group, group_findings
from acoviz.checker.reports.report import Verdict
from acoviz.display import views
from acoviz.errors import AcovizError


class _Lines(list[int]):
    """A list in JSON and in a DataFrame, and plain numbers in CSV."""

    def __str__(self) -> str:
        return " ".join(map(str, self))


class _Edits(list[dict[str, Any]]):
    """Likewise a list, and in CSV a sentence."""

    def __init__(self, finding: Finding):
        super().__init__({"action": edit.action, "line": edit.line, "text": edit.text} for edit in finding.edits)
        self._advice = finding.advice

    def __str__(self) -> str:
        return self._advice


@dataclass(frozen=True, repr=False)
class Verdicts(Sequence[Verdict], Exportable):
    """One for each program, in the order of the input. As a table, it has a row for each finding."""

    kind = "acoviz-check"
    columns = (
        *("file", "name", "target", "line", "severity", "kind", "rule", "message"),
        *("instruction", "causes", "path", "edits", "gain"),
    )
    json_only_columns = "source", "inline_assembly", "exposure", "fingerprint"

    items: tuple[Verdict, ...]
    errors: tuple[AcovizError, ...]
    remarks: tuple[str, ...] = ()
    """Notes on the run as a whole."""

    def __getitem__(self, index: Any) -> Any:
        return self.items[index]

    def __len__(self) -> int:
        return len(self.items)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for verdict in self.items for finding in verdict.findings)

    @property
    def groups(self) -> tuple[Group, ...]:
        """The findings of all programs by their cause."""
        return group_findings(self.findings)

    @property
    def notes(self) -> list[str]:
        """Of all programs, each after its file's name."""
        notes = (f"{each.file or each.name}: {note}" for each in self.items for note in each.notes)
        return [*self.remarks, *dict.fromkeys(notes)]

    def rows(self) -> Iterator[dict[str, Any]]:
        for verdict in self.items:
            for finding in verdict.findings:
                source, exposure = finding.source, finding.exposure
                yield {
                    **{field: getattr(verdict, field) for field in ("file", "name", "target")},
                    **{field: getattr(finding, field) for field in ("line", "severity", "kind", "rule", "message")},
                    "instruction": finding.instruction.text,
                    "causes": _Lines(each.line for each in finding.causes),
                    "path": _Lines(each.line for each in finding.path),
                    "edits": _Edits(finding),
                    "gain": finding.gain,
                    "source": source and {"file": source.file, "line": source.line},
                    "inline_assembly": finding.instruction.is_inline_assembly,
                    "exposure": exposure and {"distance": exposure.distance, "fails": exposure.fails},
                    "fingerprint": finding.fingerprint,
                }

    def _beside_rows(self) -> dict[str, Any]:
        files = list(dict.fromkeys(verdict.file for verdict in self.items))
        known = sum(len(verdict.known) for verdict in self.items)
        counts = {"known": known, "left_out": sum(verdict.left_out for verdict in self.items)}
        return {"programs": len(self), **super()._beside_rows(), "notes": self.notes, "files": files, **counts}

    def to_sarif(self) -> str:
        """As SARIF 2.1.0, which code-scanning services and editors read."""
        from acoviz.checker.reports.sarif import sarif_text

        return sarif_text(self.items, self.errors, self.notes)

    def __repr__(self) -> str:
        return repr(views().verdicts_table(self))

    def _repr_html_(self) -> str:
        return str(views().verdicts_table(self)._repr_html_())
