"""The kinds of state that a rule declares. Each remembers the instructions behind it.

A field takes what its instructions did, in the past tense and with `{}` for the registers. Explanations are made
of these phrases, and `label` names the field in views. Where paths meet, a field keeps the worst of both.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple, Self

from acoviz.hazards.engine.hazard import Chain, Link
from acoviz.ir import Instruction
from acoviz.isa.opcode_groups import Selector
from acoviz.isa.registers import EVERY_REGISTER, RegisterMask

_new = object.__new__
_time_of = attrgetter("time")
_new_tuple: Any = tuple.__new__  # several times faster than a named tuple's own constructor


class Holding(NamedTuple):
    """Part of what a field holds, with one cause."""

    chain: Chain
    registers: RegisterMask = 0
    number: int | None = None
    value: str = ""
    """What there is to say besides the registers."""


class RuleField(ABC):
    __slots__ = ("_label", "did", "value")
    did: str
    _label: str
    """Only a declared field has it, and not its copies."""
    value: int
    """0 while the field is idle."""

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def label(self) -> str:
        """A few words that name the field in a view. By default they say what its instructions did."""
        return self._label or self.did.replace("{}", "a register")

    @abstractmethod
    def clear(self) -> None: ...

    @abstractmethod
    def copy(self) -> Self: ...

    @abstractmethod
    def join(self, other: Self) -> None: ...

    @abstractmethod
    def rows(self) -> Iterator[Holding]: ...

    def meaning(self) -> Hashable:
        """Equal for two fields that will behave alike."""
        return self.value


class Registers(RuleField):
    """A set of registers. `value` is its mask, and `field & mask` the part that overlaps."""

    __slots__ = ("_marks",)

    def __init__(self, did: str = "used {}", *, label: str = ""):
        self._label = label
        self.did = did
        self.value = 0
        # Oldest first, and shared between copies. A mark is not trimmed when its bits are cleared or set anew.
        self._marks: dict[RegisterMask, tuple[Instruction | None, Chain]] = {}

    def __and__(self, registers: RegisterMask) -> RegisterMask:
        return self.value & registers

    __rand__ = __and__

    def add(self, registers: RegisterMask, instruction: Instruction | None, after: Chain = ()) -> None:
        """`after` is what came earlier in the hazard, from another field's `chain`."""
        if not self.value:
            self._marks = {registers: (instruction, after)}
        elif registers:
            marks = self._marks = self._marks.copy()
            marks.pop(registers, None)
            marks[registers] = instruction, after
        self.value |= registers

    def clear(self, registers: RegisterMask = EVERY_REGISTER) -> None:
        self.value &= ~registers

    def chain(self, registers: RegisterMask = EVERY_REGISTER) -> Chain:
        """The story of the last of these registers to be added."""
        registers &= self.value
        for mask in reversed(self._marks):
            if mask & registers:
                instruction, after = self._marks[mask]
                return (*after, _new_tuple(Link, (instruction, self.did, mask))) if instruction else after
        return ()

    def copy(self) -> Self:
        new = _new(type(self))
        new.did = self.did
        new.value = self.value
        new._marks = self._marks
        return new

    def join(self, other: Self) -> None:
        if not self.value:
            self.value, self._marks = other.value, other._marks
        elif missing := other.value & ~self.value:
            self.value |= missing
            marks = self._marks = self._marks.copy()
            for mask, mark in other._marks.items():
                if mask := mask & missing:
                    marks.pop(mask, None)
                    marks[mask] = mark

    def rows(self) -> Iterator[Holding]:
        left, rows = self.value, []
        for mask in reversed(self._marks):
            if own := mask & left:
                rows.append(Holding(self.chain(own), own))
                left ^= own
        return iter(sorted(rows, key=lambda row: row.registers & -row.registers))


class _Number(RuleField):
    __slots__ = ("_after", "_instruction", "_registers")
    _instruction: Instruction | None
    _registers: RegisterMask
    _after: Chain

    def __init__(self, did: str = "came first", *, label: str = ""):
        self._label = label
        self.did = did
        self.value = self._registers = 0
        self._instruction = None
        self._after = ()

    def clear(self) -> None:
        self.value = 0

    def chain(self) -> Chain:
        if not self.value or not self._instruction:
            return ()
        return *self._after, Link(self._instruction, self.did, self._registers)

    def copy(self) -> Self:
        new = _new(type(self))
        new.did = self.did
        new.value = self.value
        new._instruction = self._instruction
        new._registers = self._registers
        new._after = self._after
        return new

    def join(self, other: Self) -> None:
        if other.value > self.value:
            self.value = other.value
            self._instruction = other._instruction
            self._registers = other._registers
            self._after = other._after


class Flag(_Number):
    __slots__ = ()

    def set(self, instruction: Instruction | None, after: Chain = ()) -> None:
        self.value = 1
        self._instruction = instruction
        self._after = after

    def rows(self) -> Iterator[Holding]:
        if self.value:
            yield Holding(self.chain(), 0, 1, "set")


class Tally(_Number):
    """A count that goes up until it is cleared. A rule must bound it, or it never settles in a loop."""

    __slots__ = ()

    def add(self, instruction: Instruction, count: int = 1) -> None:
        self.value += count
        self._instruction = instruction

    def rows(self) -> Iterator[Holding]:
        if self.value:
            yield Holding(self.chain(), 0, self.value, str(self.value))


class Countdown(_Number):
    """`value` is how many wait states have still to pass, or how many of the instructions that `counts` selects."""

    __slots__ = ("counts",)

    def __init__(self, did: str = "came first", counts: Selector | None = None, *, label: str = ""):
        super().__init__(did, label=label)
        self.counts = counts

    def start(
        self, count: int, instruction: Instruction | None, registers: RegisterMask = 0, after: Chain = ()
    ) -> None:
        if count >= self.value:
            self.value = count
            self._instruction = instruction
            self._registers = registers
            self._after = after

    def tick(self, count: int) -> None:
        self.value = self.value - count if self.value > count else 0

    def rows(self) -> Iterator[Holding]:
        if self.value:
            yield Holding(self.chain(), 0, self.value, f"{self.value} to go")


class Recent(NamedTuple):
    """An entry of `Ages`."""

    instruction: Instruction
    registers: RegisterMask
    age: int
    chain: Chain


class _Added(NamedTuple):
    """What `Ages` keeps of one `add`."""

    time: int
    registers: RegisterMask
    instruction: Instruction
    after: Chain


class Ages(RuleField):
    """Registers that are forgotten at the age of `limit`. `value` is their mask.

    Age is in wait states, or in the instructions that `counts` selects. The very next instruction sees age 0.
    """

    __slots__ = ("_entries", "_now", "counts", "limit")

    def __init__(self, did: str, limit: int, counts: Selector | None = None, *, label: str = ""):
        self._label = label
        self.did = did
        self.limit = limit
        self.counts = counts
        self.value = self._now = 0
        self._entries: tuple[_Added, ...] = ()
        """Oldest first."""

    def __and__(self, registers: RegisterMask) -> RegisterMask:
        return self.value & registers

    __rand__ = __and__

    def add(self, registers: RegisterMask, instruction: Instruction, after: Chain = ()) -> None:
        if registers:
            self._entries += (_new_tuple(_Added, (self._now, registers, instruction, after)),)
            self.value |= registers

    def find(self, registers: RegisterMask = EVERY_REGISTER) -> Iterator[Recent]:
        """The entries that have any of these registers, youngest first, each with those that it has."""
        for born, mask, instruction, after in reversed(self._entries):
            if mask & registers:
                chain = *after, Link(instruction, self.did, mask)
                yield Recent(instruction, mask & registers, self._now - born, chain)

    def chain(self, registers: RegisterMask = EVERY_REGISTER) -> Chain:
        return next((recent.chain for recent in self.find(registers)), ())

    def clear(self, registers: RegisterMask = EVERY_REGISTER) -> None:
        if not self.value & ~registers:
            self._entries = ()
        elif self.value & registers:
            left = (entry for entry in self._entries if entry.registers & ~registers)
            self._entries = tuple(
                [
                    entry._replace(registers=entry.registers & ~registers) if entry.registers & registers else entry
                    for entry in left
                ]
            )
        self.value &= ~registers

    def tick(self, count: int) -> None:
        self._now += count
        entries, too_old = self._entries, self._now - self.limit
        if entries and entries[0].time <= too_old:
            self._entries = entries = tuple([entry for entry in entries if entry.time > too_old])
            value = 0
            for entry in entries:
                value |= entry.registers
            self.value = value

    def copy(self) -> Self:
        new = _new(type(self))
        new.did = self.did
        new.limit = self.limit
        new.value = self.value
        new._now = self._now
        new._entries = self._entries
        return new

    def join(self, other: Self) -> None:
        if other.value:
            shift = self._now - other._now
            theirs = [entry._replace(time=entry.time + shift) for entry in other._entries]
            both = sorted((*self._entries, *theirs), key=_time_of)
            youngest = {(entry.registers, entry.instruction.id): entry for entry in both}
            self._entries = tuple(sorted(youngest.values(), key=_time_of))
            self.value |= other.value

    def meaning(self) -> Hashable:
        ages = {(mask, instruction.id): self._now - born for born, mask, instruction, _ in self._entries}
        return frozenset(ages.items())

    def rows(self) -> Iterator[Holding]:
        shown = 0
        for recent in self.find():
            if own := recent.registers & ~shown:
                shown |= own
                yield Holding(recent.chain, own, recent.age, f"age {recent.age} of {self.limit}")
