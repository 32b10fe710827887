"""The results of checking one program, and of repairing it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

from acoviz.checker.reports.findings import SEVERITIES, Finding, lasting_text
from acoviz.checker.reports.results import CheckResult, FindingFilter, Names, filter_for
from acoviz.dataflow import Explanation, PassTrace, Trace
from acoviz.display import views
from acoviz.errors import AcovizError
from acoviz.ir import Instruction, Program


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _OneProgram(CheckResult):
    """What a report and a verdict share."""

    known: tuple[Finding, ...] = ()
    """Those that the baseline has, which `findings` then leaves out."""
    hidden: tuple[Finding, ...] = ()
    """Those that `only` has taken out of `findings`."""
    covered: tuple[Finding, ...] = ()
    """Errors that the repair of an earlier error would end too. One is shown only if it is new since a baseline."""
    without: tuple[str, ...] = ()
    """The rules and kinds that were switched off."""
    left_out: int = 0
    """The places where only a compiler would add a wait or a nop, which `strict=True` reports."""

    def only(self, severity: Names | None = None, rule: Names | None = None) -> Self:
        """With only the findings of these severities, and of these rules or kinds."""
        return self.filtered(filter_for(severity, rule, (*self.findings, *self.known, *self.hidden)))

    def filtered(self, wanted: FindingFilter) -> Self:
        others = (finding for finding in self.findings if not wanted.keeps(finding))
        return self._with(filter(wanted.keeps, self.findings), hidden=(*self.hidden, *others))

    @property
    def whole(self) -> Self:
        """As it was before `only`."""
        findings = sorted((*self.findings, *self.hidden), key=lambda each: (each.line, SEVERITIES.index(each.severity)))
        return self._with(findings, hidden=()) if self.hidden else self

    def _with(self, findings: Iterable[Finding], hidden: tuple[Finding, ...]) -> Self:
        changes: dict[str, Any] = {"findings": tuple(findings), "hidden": hidden}
        return replace(self, **changes)


@dataclass(frozen=True, repr=False)
class Verdict(_OneProgram):
    """A report without its program and trace, so that many can be kept."""

    file: str
    name: str
    target: str
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    compiled: bool = False
    """Whether acoviz compiled the program, so that its lines are those of no file."""

    def _contents(self) -> tuple[Sequence[Verdict], Sequence[AcovizError], Sequence[str]]:
        return [self], (), self.notes

    def __repr__(self) -> str:
        return repr(views().verdict_view(self))

    def _repr_html_(self) -> str:
        return str(views().verdict_view(self)._repr_html_())


@dataclass(frozen=True, eq=False, repr=False)
class Report(_OneProgram):
    program: Program
    findings: tuple[Finding, ...]
    """In the order of their lines."""
    notes: tuple[str, ...]
    """What limits the check, such as opcodes that the reader did not know."""
    trace: Trace
    strict: bool = False

    @cached_property
    def verdict(self) -> Verdict:
        program = self.program
        shared = {field.name: getattr(self, field.name) for field in fields(_OneProgram)}
        for part in "findings", "known", "hidden", "covered":
            shared[part] = _on_their_own(getattr(self, part), program)
        compiled = program.compilation is not None
        return Verdict(program.file, program.name, str(program.target), notes=self.notes, compiled=compiled, **shared)

    def _contents(self) -> tuple[Sequence[Verdict], Sequence[AcovizError], Sequence[str]]:
        return [self.verdict], (), self.notes

    def why(self, subject: Instruction | int) -> Explanation:
        return self.trace.why(subject)

    def timeline(self, **options: Any) -> Any:
        return self.trace.timeline(**options)

    def __repr__(self) -> str:
        return repr(views().report_view(self))

    def _repr_html_(self) -> str:
        return str(views().report_view(self)._repr_html_())


class Repair(Trace):
    """The trace of `fix`. It shows as what it changed."""

    def __init__(
        self,
        program: Program,
        passes: Sequence[PassTrace],
        unrepaired: Iterable[Finding] = (),
        notes: Iterable[str] = (),
    ):
        super().__init__(program, passes)
        self.unrepaired = tuple(sorted(unrepaired, key=lambda finding: finding.line))
        """The faults that no wait or nop ends, such as a missing barrier. The result still has them."""
        self._notes = tuple(notes)

    @property
    def notes(self) -> tuple[str, ...]:
        """What could not be looked at, and so was not repaired."""
        return tuple(dict.fromkeys((*self._notes, *super().notes)))

    def __repr__(self) -> str:
        return repr(views().repair_view(self))

    def _repr_html_(self) -> str:
        return str(views().repair_view(self)._repr_html_())


def _on_their_own(findings: Sequence[Finding], program: Program) -> tuple[Finding, ...]:
    """With what is still to be had from the program and its trace, so that both can be freed."""
    opcodes = {each.instruction.opcode for each in findings if each.severity != "note"}
    seen: Counter[str] = Counter()
    occurrences = {}
    for instruction in program.instructions if opcodes else ():
        if instruction.opcode in opcodes:
            text = lasting_text(instruction.text)
            occurrences[instruction.id] = seen[text] = seen[text] + 1
    return tuple(
        replace(each, words=each.message, lds_map=None, occurrence=occurrences.get(each.instruction.id, 0))
        for each in findings
    )
