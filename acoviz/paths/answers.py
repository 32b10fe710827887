"""The answer to whether a path can run, and its words."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from acoviz.ir import Instruction

TOO_HARD = "whether a path to it can run was not worked out, since its branches took too much work"
_MOST_NAMED = 4


class Answer(Enum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


class Turn(NamedTuple):
    """The way that a branch goes."""

    line: int
    taken: bool


class Setting(NamedTuple):
    """A number in a register."""

    line: int
    """Of the instruction that gives it, or 0 if the program starts with it."""
    register: str
    number: int

    def __str__(self) -> str:
        number = self.number if self.number < 1024 else hex(self.number)
        return f"{self.register} = {number}{f' from line {self.line}' if self.line else ''}"


@dataclass(frozen=True)
class Route:
    """It is true unless the answer is no."""

    answer: Answer
    doubt: str = ""
    """Why the answer is unknown."""
    path: tuple[Instruction, ...] = ()
    """The start, each branch that is taken, and the end. Empty if no path was found."""
    turns: tuple[Turn, ...] = ()
    """The branches that bear on the question, from the start on."""
    turns_before: tuple[Turn, ...] = ()
    """Those that lead to the start."""
    settings: tuple[Setting, ...] = ()
    """Numbers that send the branches that way, where several of them test one value."""

    def __bool__(self) -> bool:
        return self.answer is not Answer.NO

    @property
    def remark(self) -> str:
        if not self.turns:
            return ""
        ways = [
            f"the {'one' if index else 'branch'} at line {turn.line} is {'taken' if turn.taken else 'not taken'}"
            for index, turn in enumerate(self.turns[:_MOST_NAMED])
        ]
        if len(self.turns) > _MOST_NAMED:
            ways.append(f"so on for {len(self.turns) - _MOST_NAMED} more")
        shown = self.settings if self.answer is Answer.YES and len(self.settings) <= _MOST_NAMED else ()
        example = f", as with {_listed([str(each) for each in shown])}" if shown else ""
        return f"It happens when {_listed(ways)}{example}."


def _listed(items: list[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


NO = Route(Answer.NO)
