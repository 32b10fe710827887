"""The faults that a change brings. Code that lacks a wait is shorter and faster, and would pass for a gain."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from acoviz.ir import Instruction, Program, Stage
from acoviz.wording import plural


class Fault(NamedTuple):
    """An error or a warning of `check`, without the program that it was found in."""

    severity: str
    rule: str
    line: int
    message: str
    opcodes: tuple[str, ...]
    """Of the instruction at fault and of its causes. They stay when lines and registers change."""


def faults_of(program: Program) -> tuple[Fault, ...] | None:
    """None for code that is not lowered yet, which cannot be checked."""
    if program.stage not in (Stage.HW, Stage.ASM):
        return None
    from acoviz.checker.checker import Checker

    findings = Checker(without=["needless-wait"]).check(program, checkpoints=False).findings
    return tuple(
        Fault(each.severity, each.rule, each.line, each.message, (each.instruction.name, *_names(each.causes)))
        for each in findings
        if each.severity != "note"
    )


def _names(causes: Sequence[Instruction]) -> list[str]:
    return sorted({each.name for each in causes})


def new_faults(before: Sequence[Fault], after: Sequence[Fault], *, same_lines: bool) -> tuple[Fault, ...]:
    """Each old fault excuses one like it. A warning does not excuse an error."""

    def kind(fault: Fault) -> Hashable:
        return fault.rule, fault.line if same_lines else fault.opcodes

    excuses = Counter((kind(fault), fault.severity) for fault in before)
    new = []
    for fault in sorted(after, key=lambda fault: fault.severity != "error"):
        if excuse := next(filter(excuses.get, [(kind(fault), fault.severity), (kind(fault), "error")]), None):
            excuses[excuse] -= 1
        else:
            new.append(fault)
    return tuple(new)


def warning_of(new: Sequence[Fault]) -> str:
    counts = sorted(Counter(fault.severity for fault in new).items())
    faults = " and ".join(plural(count, severity) for severity, count in counts)
    return f"The new code has faults that the old has not, so a gain may not be real: {faults}"
