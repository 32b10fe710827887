"""A repair as a unified diff. Which lines are the same is known, so nothing is searched for."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

_CONTEXT = 3
_LINE = re.compile(r".*\n|.+")
_NEEDS_QUOTES = re.compile(rb'["\\\x00-\x1f\x7f]')


class _ChangedLines(NamedTuple):
    """Lines of the old text, and those that take their place. Both count from 0."""

    old: range
    new: range


def patch_names(files: Iterable[str]) -> dict[str, str]:
    """Each file's name for a diff, such that both `patch -p0` and `git apply` find that file and no other.

    Neither follows a link. `git apply` drops the first part of each path, unless no name has a folder.
    """
    here, names = Path.cwd(), {}
    for file in files:
        path = Path(file if file == "-" else os.path.realpath(file))
        names[file] = (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()
    if any("/" in name for name in names.values()):
        return {file: name if Path(name).is_absolute() else f"./{name}" for file, name in names.items()}
    return names


def _heading(name: str) -> bytes:
    """A tab ends a name with spaces. Other odd characters are quoted as in C."""
    raw = os.fsencode(name)
    if _NEEDS_QUOTES.search(raw):
        return b'"%s"' % _NEEDS_QUOTES.sub(lambda found: b"\\%03o" % found[0][0], raw)
    return raw + b"\t" * (b" " in raw)


def unified_diff(name: str, before: str, after: str, kept: Iterable[tuple[int, int]], encoding: str) -> bytes:
    """`kept` has the old and new numbers of lines that are probably the same, in order. Wrong ones only cost length."""
    old, new = _LINE.findall(before), _LINE.findall(after)
    lines = [line for hunk in _hunks(_changes(old, new, kept)) for line in _hunk_lines(hunk, old, new)]
    body = "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    return b"--- %s\n+++ %s\n" % (_heading(name), _heading(name)) + body.encode(encoding) if lines else b""


def _changes(old: Sequence[str], new: Sequence[str], kept: Iterable[tuple[int, int]]) -> Iterator[_ChangedLines]:
    old_start = new_start = 0
    for old_line, new_line in kept:
        a, b = old_line - 1, new_line - 1
        if old_start <= a < len(old) and new_start <= b < len(new) and old[a] == new[b]:
            if a > old_start or b > new_start:
                yield from _trimmed(old, new, range(old_start, a), range(new_start, b))
            old_start, new_start = a + 1, b + 1
    yield from _trimmed(old, new, range(old_start, len(old)), range(new_start, len(new)))


def _trimmed(old: Sequence[str], new: Sequence[str], a: range, b: range) -> Iterator[_ChangedLines]:
    """Without the comments and labels that are the same at either end."""
    while a and b and old[a[0]] == new[b[0]]:
        a, b = a[1:], b[1:]
    while a and b and old[a[-1]] == new[b[-1]]:
        a, b = range(a.start, a.stop - 1), range(b.start, b.stop - 1)
    if a or b:
        yield _ChangedLines(a, b)


def _hunks(changes: Iterable[_ChangedLines]) -> list[list[_ChangedLines]]:
    hunks: list[list[_ChangedLines]] = []
    for change in changes:
        if not hunks or change.old.start - hunks[-1][-1].old.stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(change)
    return hunks


def _hunk_lines(hunk: Sequence[_ChangedLines], old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    first, last = hunk[0], hunk[-1]
    above, below = min(_CONTEXT, first.old.start), min(_CONTEXT, len(old) - last.old.stop)
    old_span = _span(first.old.start - above, last.old.stop + below)
    yield f"@@ -{old_span} +{_span(first.new.start - above, last.new.stop + below)} @@\n"
    position = first.old.start - above
    for change in hunk:
        yield from (f" {line}" for line in old[position : change.old.start])
        yield from (f"-{old[index]}" for index in change.old)
        yield from (f"+{new[index]}" for index in change.new)
        position = change.old.stop
    yield from (f" {line}" for line in old[position : position + below])


def _span(start: int, stop: int) -> str:
    return str(stop) if stop - start == 1 else f"{start + (stop > start)},{stop - start}"
