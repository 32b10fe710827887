"""The results of checking one program, and of repairing it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from acoviz.checker.reports.findings import KINDS, SEVERITIES, Finding
from acoviz.checker.reports.groups import Group, group_findings
from acoviz.dataflow import Explanation, PassTrace, Trace
from acoviz.display import views
from acoviz.errors import AcovizError
from acoviz.ir import Instruction, Program

Names = str | list[str] | tuple[str, ...] | set[str]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Findings:
    """What a report and a verdict share."""

    known: tuple[Finding, ...] = ()
    """Those that the baseline has, which `findings` then leaves out."""
    without: tuple[str, ...] = ()
    """The rules and kinds that were switched off."""
    selection: str = ""
    """In words, what `only` has kept."""
    left_out: int = 0
    """The places where only a compiler would add a wait or a nop, which `strict=True` reports."""

    if TYPE_CHECKING:

        @property
        def findings(self) -> tuple[Finding, ...]: ...

    @property
    def groups(self) -> tuple[Group, ...]:
        """The findings by their cause: errors first, and among them the most exposed."""
        return group_findings(self.findings)

    def only(self, severity: Names | None = None, rule: Names | None = None) -> Self:
        """With only the findings of these severities, and of these rules or kinds."""
        severities, rules = _lower(severity), _lower(rule)
        if unknown := severities - {*SEVERITIES}:
            raise AcovizError(f"there is no severity {min(unknown)!r}", hint=f"They are {', '.join(SEVERITIES)}.")
        present = sorted({finding.rule for finding in (*self.findings, *self.known)})
        if unknown := rules - {*KINDS, *map(str.lower, present)}:
            hint = f"The findings are of {', '.join(present)}." if present else ""
            raise AcovizError(f"no finding is of the rule {min(unknown)!r}", hint=hint)

        def kept(findings: Iterable[Finding]) -> tuple[Finding, ...]:
            graded = (each for each in findings if not severities or each.severity in severities)
            return tuple(each for each in graded if not rules or rules & {each.rule.lower(), each.kind})

        words = ", ".join(filter(None, [self.selection, *sorted(severities), *sorted(rules)]))
        changes: dict[str, Any] = {"findings": kept(self.findings), "known": kept(self.known), "selection": words}
        return replace(self, **changes)


def _lower(names: Names | None) -> set[str]:
    return {str(name).lower() for name in (names if isinstance(names, list | tuple | set) else [names]) if name}


@dataclass(frozen=True, repr=False)
class Verdict(_Findings):
    """A report without its program and trace, so that many can be kept."""

    file: str
    name: str
    target: str
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    compiled: bool = False
    """Whether acoviz compiled the program, so that its lines are those of no file."""

    def __repr__(self) -> str:
        return repr(views().verdict_view(self))

    def _repr_html_(self) -> str:
        return str(views().verdict_view(self)._repr_html_())


@dataclass(frozen=True, eq=False, repr=False)
class Report(_Findings):
    program: Program
    findings: tuple[Finding, ...]
    """In the order of their lines."""
    notes: tuple[str, ...]
    """What limits the check, such as opcodes that the reader did not know."""
    trace: Trace
    strict: bool = False
    narrowed_from: Report | None = None

    @property
    def whole(self) -> Report:
        """As it was before `only`."""
        return self.narrowed_from or self

    def only(self, severity: Names | None = None, rule: Names | None = None) -> Self:
        return replace(super().only(severity, rule), narrowed_from=self.whole)

    @property
    def verdict(self) -> Verdict:
        program, findings, known = self.program, _without_trace(self.findings), _without_trace(self.known)
        heading = program.file, program.name, str(program.target)
        shared: dict[str, Any] = {"known": known, "without": self.without, "selection": self.selection}
        compiled = program.compilation is not None
        return Verdict(*heading, findings, self.notes, compiled, left_out=self.left_out, **shared)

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


def _without_trace(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """A sentence that is not yet made holds on to the state that it is to be made from."""
    return tuple(replace(each, words=each.message) for each in findings)
