"""Rules that are switched off: everywhere by `without=`, or on one line by `; acoviz: ignore read-after-load`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from acoviz.ir import Instruction, Program

_COMMENT = re.compile(r"acoviz:\s*ignore\b[\s=:\[(]*([\w-]+(?:\s*,\s*[\w-]+)*)?", re.IGNORECASE)


def _names(instruction: Instruction) -> list[str] | None:
    """None if the line has no such comment."""
    trailer = instruction.layout.trailer
    found = _COMMENT.search(trailer) if ":" in trailer else None
    return re.findall(r"[\w-]+", found[1] or "") if found else None


class Silence(NamedTuple):
    everywhere: frozenset[str] = frozenset()
    """Names of rules and kinds, in lower case."""

    def covers(self, instruction: Instruction, rule: str, kind: str) -> bool:
        names = _names(instruction)
        named = self.everywhere.union(map(str.lower, names)) if names else self.everywhere
        return rule.lower() in named or kind in named


def idle_comments(program: Program, known: Callable[[], Iterable[str]]) -> Iterator[str]:
    """A note for each comment that cannot silence anything."""
    for instruction in program.instructions:
        if len(instruction.layout.trailer) > 2 and (names := _names(instruction)) is not None:
            if not names:
                yield f"line {instruction.line}: `acoviz: ignore` needs the name of a rule"
            for name in names:
                if name.lower() not in map(str.lower, known()):
                    yield f"line {instruction.line}: there is no rule {name!r} to ignore"
