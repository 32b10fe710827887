"""Errors that say where the trouble is and what to do about it."""

from __future__ import annotations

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
        place = f"{self.file or '<text>'}:{self.line}" if self.line else self.file
        parts = [f"{place}: {self.message}" if place else self.message]
        if excerpt := self.text.strip():
            cut = "..." if len(excerpt) > _LONGEST_EXCERPT else ""
            shown = "".join(c if c.isprintable() else " " for c in excerpt[:_LONGEST_EXCERPT])
            parts.append(f"    {shown}{cut}")
        if self.hint:
            parts.append(self.hint)
        return "\n".join(parts)

    def _render_traceback_(self) -> list[str]:
        """IPython shows this instead of a traceback through acoviz's internals."""
        return [f"{type(self).__name__}: {self}"]


class ReadError(AcovizError):
    """The input is not a program that acoviz can read."""


class TargetError(AcovizError):
    """The GPU is unknown, or was not given."""


class PassError(AcovizError):
    """A pass or a rule cannot run on this program."""


class AcovizWarning(UserWarning):
    """Part of the input could not be used, and the rest was."""
