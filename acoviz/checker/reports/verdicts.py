"""The result of checking many programs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from acoviz.checker.reports.exposure import Exposure
from acoviz.checker.reports.findings import Finding, LineEdit
from acoviz.checker.reports.report import Verdict
from acoviz.checker.reports.results import CheckResult, Names, filter_for
from acoviz.display import views
from acoviz.errors import AcovizError, NotOneProgram
from acoviz.ir import Instruction, Layout, Operand, SourceLine
from acoviz.paths.answers import Turn

STORED_TYPES = Verdict, Finding, LineEdit, Exposure, Instruction, Operand, Layout, SourceLine, Turn
"""All the records that a verdict is made of. The cache stores no others."""


@dataclass(frozen=True, repr=False)
class Verdicts(Sequence[Verdict], CheckResult):
    """One for each program, in the order of the input."""

    items: tuple[Verdict, ...]
    errors: tuple[AcovizError, ...]
    """One for each input that could not be checked."""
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
    def known(self) -> tuple[Finding, ...]:
        return tuple(finding for verdict in self.items for finding in verdict.known)

    @property
    def hidden(self) -> tuple[Finding, ...]:
        return tuple(finding for verdict in self.items for finding in verdict.hidden)

    @property
    def notes(self) -> list[str]:
        """Of all programs, each after its file's name."""
        notes = (f"{each.file or each.name}: {note}" for each in self.items for note in each.notes)
        return [*self.remarks, *dict.fromkeys(notes)]

    def only(self, severity: Names | None = None, rule: Names | None = None) -> Verdicts:
        """With only the findings of these severities, and of these rules or kinds."""
        wanted = filter_for(severity, rule, (*self.findings, *self.known, *self.hidden))
        return replace(self, items=tuple(verdict.filtered(wanted) for verdict in self.items))

    def _contents(self) -> tuple[Sequence[Verdict], Sequence[AcovizError], Sequence[str]]:
        return self.items, self.errors, self.notes

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in ("why", "timeline", "trace", "program"):
                hint = "Check one program, as in acoviz.check(programs[0]), to get a report with its trace."
                raise NotOneProgram(f"a list of verdicts has no .{name}", hint=hint)
            return object.__getattribute__(self, name)

    def __repr__(self) -> str:
        return repr(views().verdicts_table(self))

    def _repr_html_(self) -> str:
        return str(views().verdicts_table(self)._repr_html_())
