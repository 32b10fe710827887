"""The result of checking one program."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from acoviz.check.findings import Finding
from acoviz.dataflow import Explanation, Trace
from acoviz.display import views
from acoviz.ir import Instruction, Program


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    program: Program
    findings: tuple[Finding, ...]
    """In the order of their lines."""
    notes: tuple[str, ...]
    """What limits the check, such as opcodes that the reader did not know."""
    trace: Trace

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")

    def why(self, subject: Instruction | int) -> Explanation:
        return self.trace.why(subject)

    def timeline(self, **options: Any) -> Any:
        return self.trace.timeline(**options)

    def __repr__(self) -> str:
        return repr(views().report_view(self))

    def _repr_html_(self) -> str:
        return str(views().report_view(self)._repr_html_())
