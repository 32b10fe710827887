"""What a pass knows at one point of a program, and how it tells the views."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple, Self, TypeVar

from acoviz.display import views
from acoviz.ir import Instruction
from acoviz.isa.counters import Counter
from acoviz.isa.registers import RegisterMask


class FactRole(StrEnum):
    """What sort of thing a fact says. Views choose how to draw it by this, never by its words."""

    VALUE = ""
    """Something that the pass knows, such as a register's value."""
    IN_FLIGHT = "counters"
    """An operation that has not finished. The fact's `number` is the count on its `counter` that would finish it."""
    LATE_READ = "late read"
    """The same, for an operation that has yet to read its registers: they may be read, but not written."""
    ORDERING = "ordering"
    """What a barrier would have to wait for."""
    DEPTH = "depth"
    """How many operations its `counter` has in flight, as the fact's `number`."""
    HAZARD = "hazards"
    """What a hazard rule remembers. The fact's `group` is the rule's name."""
    NODE = "node"
    """One of a graph of instructions. Its `causes` are the instruction and then those that it waits for."""


class _FactFields(NamedTuple):
    group: str
    """The heading that it stands under: `registers`, `barriers`, or a hazard rule's name."""
    subject: str
    """What the row is about: `v[2:4]`, or a rule's field."""
    value: str
    """`vmcnt(1)`; for a bitset, its registers."""
    causes: tuple[Instruction, ...] = ()
    """The instructions that made it so."""
    registers: RegisterMask = 0
    counter: Counter | None = None
    number: int | None = None
    """The number in `value`, if it has one."""
    kind: str = ""
    """A few words for the reader on what it is: `load`, `write-after-read`."""
    role: FactRole = FactRole.VALUE
    label: str = ""
    """Words that views show in place of a `subject` that is a name from the code."""


class Fact(_FactFields):
    """One row of a state. Views draw any pass from these alone. A subject or value that is no text is made one."""

    __slots__ = ()

    def __new__(
        cls,
        group: str,
        subject: object,
        value: object,
        causes: Iterable[Instruction] = (),
        registers: RegisterMask = 0,
        counter: Counter | None = None,
        number: int | None = None,
        kind: str = "",
        role: FactRole = FactRole.VALUE,
        label: str = "",
    ) -> Self:
        fields = group, f"{subject}", f"{value}", tuple(causes), registers, counter, number, kind, role, label
        return tuple.__new__(cls, fields)

    @property
    def key(self) -> tuple[str, str, Counter | None, tuple[int, ...]]:
        """The same while the row only changes its value."""
        return self.group, self.subject, self.counter, tuple(cause.id for cause in self.causes)


class State(ABC):
    """What a pass knows at one point. The pass changes it in place."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        if "facts" in vars(cls) and "ingredients" not in vars(cls):  # its base's would miss what it adds
            cls.ingredients = State.ingredients  # type: ignore[method-assign]

    @abstractmethod
    def copy(self) -> Self:
        """A copy that later changes to either do not reach. Runs at each block and checkpoint."""

    @abstractmethod
    def facts(self) -> Iterable[Fact]:
        """What the state holds, in a fixed order. What is idle is left out."""

    def ingredients(self) -> Sequence[object] | None:
        """Optional, for speed: all that the facts are made from. While these objects stay, views reuse the facts."""
        return None

    @property
    def groups(self) -> tuple[str, ...]:
        """For a state made of rules: all their names, the idle ones too."""
        return ()

    def __repr__(self) -> str:
        return repr(views().state_table(self))

    def _repr_html_(self) -> str:
        return views().state_table(self)._repr_html_()


S = TypeVar("S", bound=State)
