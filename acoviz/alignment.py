"""Lines up two sequences, as a diff does: what stays is their longest common subsequence.

Code repeats a few instructions thousands of times, which takes difflib quadratic time. Here one row of the usual table
of lengths is one integer (Hyyrö's bit-parallel method), and long sequences are taken a window at a time.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

_WINDOW = 8000
"""Items of the longer side. The table of one window takes 8 MB."""


class Ranges(NamedTuple):
    """Indices of the two sequences that belong together."""

    left: range
    right: range


def stretches(left: Sequence[Hashable], right: Sequence[Hashable]) -> Iterator[tuple[Ranges, bool]]:
    """Both sequences cut into parts, each with whether its two sides are equal. Found only as far as is asked."""
    i = j = 0
    for next_i, next_j, length in _equal_runs(left, right):
        if next_i > i or next_j > j:
            yield Ranges(range(i, next_i), range(j, next_j)), False
        i, j = next_i + length, next_j + length
        if length:
            yield Ranges(range(next_i, i), range(next_j, j)), True


def differences(left: Sequence[Hashable], right: Sequence[Hashable]) -> Iterator[Ranges]:
    return (stretch for stretch, is_equal in stretches(left, right) if not is_equal)


def _equal_runs(left: Sequence[Hashable], right: Sequence[Hashable]) -> Iterator[tuple[int, int, int]]:
    """Where each starts on either side, and its length. The last is empty, and marks the ends."""
    i = j = 0
    table = None
    while i < len(left) and j < len(right):
        if left[i] == right[j]:
            start = i
            while i < len(left) and j < len(right) and left[i] == right[j]:
                i, j = i + 1, j + 1
            yield start, j - (i - start), i - start
            continue
        if table is None or not table.is_good_at(i, j):
            table = _Table(left, right, i, j)
        most = table.in_common(i, j)
        steps = (i + 1, j + 1), (i + 1, j), (i, j + 1)
        i, j = next(step for step in steps if table.in_common(*step) == most)
    yield len(left), len(right), 0


class _Table:
    """How many items the two sides have in common from any two places on, up to the end of a window."""

    def __init__(self, left: Sequence[Hashable], right: Sequence[Hashable], i: int, j: int):
        rests = len(left) - i, len(right) - j
        share = min(_WINDOW / max(rests), 1)
        sizes = [max(round(rest * share), 1) for rest in rests]
        self._left_end, self._right_end = i + sizes[0], j + sizes[1]
        # Where a window is cut off, the matches near its end are made without what follows.
        self._limits = (len(left), len(right)) if share == 1 else (i + sizes[0] // 2, j + sizes[1] // 2)
        places: dict[Hashable, int] = {}
        for bit, item in enumerate(reversed(right[j : self._right_end])):
            places[item] = places.get(item, 0) | 1 << bit
        row = ones = (1 << sizes[1]) - 1
        self._rows = [row]
        """By the items of the left side that remain. A bit is 0 where one more of the right adds one in common."""
        for item in reversed(left[i : self._left_end]):
            if matches := row & places.get(item, 0):
                row = (row + matches | row - matches) & ones
            self._rows.append(row)

    def is_good_at(self, i: int, j: int) -> bool:
        return i <= self._limits[0] and j <= self._limits[1]

    def in_common(self, i: int, j: int) -> int:
        remaining = self._right_end - j
        return remaining - (self._rows[self._left_end - i] & (1 << remaining) - 1).bit_count()
