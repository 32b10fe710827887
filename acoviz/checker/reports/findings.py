"""What the checker reports."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from acoviz.checker.races.lds_map import LdsMap
from acoviz.checker.reports.exposure import Exposure
from acoviz.dataflow import Reason
from acoviz.display import views
from acoviz.ir import Instruction, SourceLine
from acoviz.isa.registers import RegisterMask
from acoviz.paths.answers import Turn

Kind = Literal["missing-wait", "hazard", "needless-wait"]
Severity = Literal["error", "warning", "note"]
KINDS: dict[Kind, str] = {"missing-wait": "Missing wait", "hazard": "Hazard", "needless-wait": "Needless wait"}
SEVERITIES: tuple[Severity, ...] = "error", "warning", "note"
_BRANCH_TARGET = re.compile(r"(?i)^(s_c?branch\w*) .*")


def lasting_text(text: str) -> str:
    """An instruction's text without what changes when code moves: its spacing, and a branch's offset or label."""
    return _BRANCH_TARGET.sub(r"\1", " ".join(text.split()))


class LineEdit(NamedTuple):
    """A change to the text that was read."""

    action: Literal["insert", "replace", "remove"]
    line: int
    """An insertion goes before it, unless `at` is one of several instructions that its line expands to."""
    text: str
    at: Instruction
    """The instruction that is changed, or that an insertion stands next to."""
    new: Instruction | None = None
    """What `text` spells."""

    def __str__(self) -> str:
        side, place = "before", f"line {self.line}"
        if self.at.layout.shares_line:
            side = "after" if self.line > self.at.line else "before"
            place = f"`{self.at.text}` in the expansion of line {self.at.line}"
        return {
            "insert": f"insert `{self.text}` {side} {place}",
            "replace": f"change {place} to `{self.text}`",
            "remove": f"remove {place}",
        }[self.action]


@dataclass(frozen=True, repr=False, slots=True)
class Finding:
    kind: Kind
    severity: Severity
    rule: str
    words: str | Reason = field(compare=False)
    """What `message` is made from, when it is read."""
    instruction: Instruction
    """The consumer that comes too early, or the wait that is needless."""
    causes: tuple[Instruction, ...]
    """The producers, or a hazard's chain in program order."""
    path: tuple[Instruction, ...]
    """One way to the fault: a producer, each branch that is taken, and the consumer."""
    edits: tuple[LineEdit, ...]
    registers: RegisterMask = 0
    """Those that the fault is about."""
    gain: int = 0
    """For a needless wait: how many more instructions its edits let run beside the loads."""
    exposure: Exposure | None = None
    """For a use of what is still being loaded: how soon that shows on hardware."""
    source_text: str = ""
    """What the line `source` holds, where the program has its source code."""
    strict: bool = False
    """Only a compiler guards against it, so only strict mode reports it."""
    turns: tuple[Turn, ...] = ()
    """For a missing wait: how the branches that bear on it go, from the program's entry."""
    lds_map: LdsMap | None = field(default=None, compare=False)
    """For a race in LDS: which waves touch which words around it. A verdict does not keep it."""
    better: str = ""
    """What to do in place of its edits, where that takes more than a wait or a nop."""
    occurrence: int = 0
    """In a verdict: its instruction is the nth of the program with that text. Edits elsewhere leave this as it is."""

    @property
    def branches(self) -> int:
        """How many must go one way for it to happen."""
        return len(self.turns) or sum(bool(step.targets) for step in self.path[1:-1])

    @property
    def line(self) -> int:
        return self.instruction.line

    @property
    def source(self) -> SourceLine | None:
        """The file and line of source code that the instruction was compiled from, if the text says so."""
        return self.instruction.source

    @property
    def message(self) -> str:
        return str(self.words)

    @property
    def advice(self) -> str:
        edits = "; ".join(map(str, self.edits))
        return f"{self.better}. To keep it, {edits}" if self.better else edits

    @property
    def fingerprint(self) -> str:
        """The same for as long as the rule and the instructions are, on whatever lines. Stored reports rely on it."""
        import hashlib

        causes = () if self.kind == "needless-wait" else {lasting_text(cause.text) for cause in self.causes}
        parts = self.rule, lasting_text(self.instruction.text), *sorted(causes)
        return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:16]

    def __repr__(self) -> str:
        return f"line {self.line}: {self.severity}: {self.message} [{self.rule}]"

    def _repr_html_(self) -> str:
        return str(views().finding_card(self)._repr_html_())


class ProgramFindings(Protocol):
    """A `Verdict`, as the modules that write it out see it."""

    @property
    def file(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def target(self) -> str: ...
    @property
    def findings(self) -> tuple[Finding, ...]: ...
    @property
    def known(self) -> tuple[Finding, ...]: ...
    @property
    def hidden(self) -> tuple[Finding, ...]: ...
    @property
    def covered(self) -> tuple[Finding, ...]: ...
    @property
    def left_out(self) -> int: ...
