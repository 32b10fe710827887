"""Why a pass did what it did, as data."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple, TypeVar

from acoviz.dataflow.in_source import waits_in_source
from acoviz.display import views
from acoviz.ir import Instruction
from acoviz.isa.counters import Counter
from acoviz.isa.registers import RegisterMask
from acoviz.wording import printable


class ReasonRole(Enum):
    """What sort of thing a reason says. Views choose how to show it by this, never by its rule's name."""

    CAUSE = auto()
    """Why something was done, or was not."""
    FINISHES = auto()
    """What a wait finishes, whether anything needs that or not."""
    FAULT = auto()
    """The code is wrong at the reason's consumer, or may be."""
    DOUBT = auto()
    """What the pass did here may not be needed. It is shown first."""
    IDLE = auto()
    """The pass had nothing to do here. It is left out if another pass had."""


class Evidence:
    """The data behind a reason, for code to read back. A pass subclasses it."""

    __slots__ = ()


E = TypeVar("E", bound=Evidence)


class Reason(NamedTuple):
    """One sentence on why, and the instructions that it speaks of."""

    rule: str
    """A hazard's name, or what kind of dependency this is, such as `read-after-load`."""
    words: str | Callable[[], str]
    """Most reasons are never read, so a pass on a hot path gives a function."""
    consumer: Instruction | None = None
    causes: tuple[Instruction, ...] = ()
    """The producers, or a hazard's chain in program order."""
    registers: RegisterMask = 0
    counter: Counter | None = None
    evidence: Evidence | None = None
    role: ReasonRole = ReasonRole.CAUSE

    def evidence_of(self, kind: type[E]) -> E | None:
        """The evidence, if it is of this class."""
        return self.evidence if isinstance(self.evidence, kind) else None

    @property
    def in_source(self) -> str:
        """For a wait in compiled code with line tables, the same in lines of the source. Otherwise empty."""
        if self.counter is None or self.consumer is None or self.role not in (ReasonRole.CAUSE, ReasonRole.FAULT):
            return ""
        return waits_in_source(self.consumer, self.causes, missing=self.role is ReasonRole.FAULT)

    def __str__(self) -> str:
        return self.words() if callable(self.words) else self.words

    def __repr__(self) -> str:
        return f"{self.rule}: {self}"


class Edit(NamedTuple):
    """One thing that a pass did, or (as a note) saw and chose to leave."""

    action: Literal["insert", "replace", "remove", "move", "note"]
    instruction: Instruction
    """What was inserted, removed, moved or noted; for a replacement, the new form."""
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
        in_source = dict.fromkeys(filter(None, (reason.in_source for reason in self.reasons)))
        return printable("\n".join([*in_source, *map(str, self.reasons)]))

    def _repr_html_(self) -> str:
        return views().explanation_html(self)
