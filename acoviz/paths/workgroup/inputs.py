"""What the code does not fix: arguments, loaded data, and the results of opcodes that are not followed.

A launch gives each such input a number. Every value remembers the inputs that it came from, so the search knows which
to change, and the checker how far to trust an address.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

from acoviz.isa.registers import registers_in

InputSet: TypeAlias = int
"""A bit for each input."""


class InputOrigin(Enum):
    ARGUMENT = auto()
    """Whoever launches the kernel chooses it, for all waves alike."""
    DATA = auto()
    """It comes from memory or from floats, so it may be anything in each lane."""
    UNFOLLOWED = auto()
    """The code may fix it, but it was not worked out."""
    ID = auto()
    """The ids of work-items and waves. A launch cannot choose these."""


@dataclass(frozen=True, eq=False)
class Input:
    bit: InputSet
    origin: InputOrigin
    name: str
    starts_at_zero: bool = False
    """For the registers that a kernel starts with, since the workgroup's own ids are among them."""


class Inputs:
    """The inputs of one program, made as they are met."""

    def __init__(self) -> None:
        self._by_key: dict[Hashable, Input] = {}
        self._by_place: list[Input] = []
        self.arguments: InputSet = 0
        self.unfollowed: InputSet = 0
        self.unknown: InputSet = 0
        """The data and what is not followed: their numbers are only stand-ins."""
        self.ids = self.named("ids", InputOrigin.ID, "the ids").bit
        self.group_size = Input(self.ids, InputOrigin.ID, "x and y"), Input(self.ids, InputOrigin.ID, "z")
        """The two words in which a kernel is told its workgroup's size."""

    def named(self, key: Hashable, origin: InputOrigin, name: str = "", *, starts_at_zero: bool = False) -> Input:
        if key not in self._by_key:
            new = self._by_key[key] = Input(1 << len(self._by_place), origin, name, starts_at_zero)
            self._by_place.append(new)
            if origin is InputOrigin.ARGUMENT:
                self.arguments |= new.bit
            elif origin is not InputOrigin.ID:
                self.unknown |= new.bit
            if origin is InputOrigin.UNFOLLOWED:
                self.unfollowed |= new.bit
        return self._by_key[key]

    def choosable(self, inputs: InputSet) -> Iterator[Input]:
        return (self._by_place[place] for place in registers_in(inputs & ~self.ids))
