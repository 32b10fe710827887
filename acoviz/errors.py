"""Errors that say where the trouble is and what to do about it."""

from __future__ import annotations

from operator import index
from typing import SupportsIndex

from acoviz.wording import printable, shorten

_LONGEST_EXCERPT = 160


class AcovizError(Exception):
    """Bad input or a bad request. Never a fault of acoviz itself."""

    def __init__(self, message: str, *, file: str = "", line: int = 0, text: str = "", hint: str = ""):
        super().__init__(message)
        self.message = message
        self.file = file
        self.line = line
        self.text = text
        self.hint = hint

    def __str__(self) -> str:
        file = str(self.file).replace("\n", " ")
        place = f"{file or '<text>'}:{self.line}" if self.line else file
        parts = [f"{place}: {self.message}" if place else self.message]
        if excerpt := self.text.strip():
            cut = "..." if len(excerpt) > _LONGEST_EXCERPT else ""
            shown = excerpt[:_LONGEST_EXCERPT].replace("\n", " ")
            parts.append(f"    {shown}{cut}")
        if self.hint:
            parts.append(self.hint)
        return printable("\n".join(parts))

    def _render_traceback_(self) -> list[str]:
        """IPython shows this instead of a traceback through acoviz's internals."""
        return [f"{type(self).__name__}: {self}"]


class ReadError(AcovizError):
    """The input is not a program that acoviz can read."""


class NoCodeError(ReadError):
    """The file holds no code for an AMD GPU at all: it is empty, prose, or assembly for another processor."""


class TargetError(AcovizError):
    """The GPU is unknown, or was not given."""


class PassError(AcovizError):
    """A pass or a rule cannot run on this program."""


class NotOneProgram(AcovizError, AttributeError):
    """A list was asked for what only one of its items has."""


class AcovizWarning(UserWarning):
    """Part of the input could not be used, and the rest was."""


def whole_number(given: object, what: str) -> int:
    """An argument that is an integer of any kind, or its digits. `what` names it in the error: `a line number`."""
    if isinstance(given, SupportsIndex):
        return index(given)
    if isinstance(given, str) and given.strip().removeprefix("-").isdecimal():
        return int(given)
    raise AcovizError(f"{shorten(repr(given), 60)} is not {what}")


def worker_failed(error: Exception) -> AcovizError:
    hint = "If it ran out of memory, use fewer jobs. With one job, the work runs in this process."
    return AcovizError(f"a worker failed: {type(error).__name__}", text=str(error), hint=hint)
