"""Why a pass did what it did, as data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from acoviz.display import views
from acoviz.ir import Instruction
from acoviz.isa.counters import Counter
from acoviz.isa.registers import RegisterMask


class Reason(NamedTuple):
    rule: str
    """A hazard's name, or what kind of dependency this is, such as `read-after-load`."""
    words: str | Callable[[], str]
    """Most reasons are never read, so a pass on a hot path gives a function."""
    consumer: Instruction | None = None
    causes: tuple[Instruction, ...] = ()
    """The producers, or a hazard's chain in program order."""
    registers: RegisterMask = 0
    counter: Counter | None = None

    def __str__(self) -> str:
        return self.words if isinstance(self.words, str) else self.words()

    def __repr__(self) -> str:
        return f"{self.rule}: {self}"


class Edit(NamedTuple):
    """One thing that a pass did, or (as a note) saw and chose to leave."""

    action: Literal["insert", "replace", "remove", "note"]
    instruction: Instruction
    """What was inserted, removed or noted; for a replacement, the new form."""
    reasons: tuple[Reason, ...]
    before: Instruction | None = None
    """What a replacement replaced."""


@dataclass(frozen=True, repr=False)
class Explanation:
    """The answer of `Trace.why`."""

    instruction: Instruction
    reasons: tuple[Reason, ...]

    def __iter__(self) -> Iterator[Reason]:
        return iter(self.reasons)

    def __repr__(self) -> str:
        return "\n".join(map(str, self.reasons))

    def _repr_html_(self) -> str:
        return str(views().explanation_html(self))


def name_lines(instructions: Iterable[Instruction], conjunction: str = "and") -> str:
    """`line 4`, `lines 4 and 9`, `lines 1, 2, 3 and 5 more`."""
    lines = sorted({instruction.line for instruction in instructions})
    if len(lines) == 1:
        return f"line {lines[0]}"
    *first, last = lines if len(lines) <= 4 else [*lines[:3], f"{len(lines) - 3} more"]
    return f"line{'s' * (conjunction == 'and')} {', '.join(map(str, first))} {conjunction} {last}"


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]
