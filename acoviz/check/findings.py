"""What the checker reports."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from acoviz.dataflow import Edit
from acoviz.ir import Instruction

Kind = Literal["missing-wait", "hazard", "needless-wait"]
Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = "error", "warning", "note"


class LineEdit(NamedTuple):
    """A change to the text that was read."""

    action: Literal["insert", "replace", "remove"]
    line: int
    """An insertion goes before it."""
    text: str = ""

    def __str__(self) -> str:
        return {
            "insert": f"insert `{self.text}` before line {self.line}",
            "replace": f"change line {self.line} to `{self.text}`",
            "remove": f"remove line {self.line}",
        }[self.action]

    @staticmethod
    def of(edit: Edit) -> LineEdit:
        assert edit.action != "note", "a note changes nothing"
        return LineEdit(edit.action, edit.instruction.line, "" if edit.action == "remove" else edit.instruction.text)


@dataclass(frozen=True, repr=False)
class Finding:
    kind: Kind
    severity: Severity
    rule: str
    message: str
    instruction: Instruction
    """The consumer that comes too early, or the wait that is needless."""
    causes: tuple[Instruction, ...]
    """The producers, or a hazard's chain in program order."""
    path: tuple[Instruction, ...]
    """One way to the fault: a producer, each branch that is taken, and the consumer."""
    edits: tuple[LineEdit, ...]
    gain: int = 0
    """For a needless wait: how many more instructions its edits let run beside the loads."""

    @property
    def line(self) -> int:
        return self.instruction.line

    @property
    def advice(self) -> str:
        return ", and ".join(map(str, self.edits))

    def __repr__(self) -> str:
        return f"line {self.line}: {self.severity}: {self.message} [{self.rule}]"
