"""The data of the picture of LDS: which waves write and read which words, in the stretches around one access."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from acoviz.checker.races.meetings import Meeting
    from acoviz.paths.workgroup.run import Access, Run

COLUMNS = 64
_BEFORE, _AFTER = 2, 1
"""How many stretches are shown around the one in question."""


class LdsRow(NamedTuple):
    writes: bool
    cells: tuple[int, ...]
    """For each column, a bit for each wave that touches it."""
    lit: tuple[int, ...]
    """The columns of the clash."""


class LdsStretch(NamedTuple):
    number: int
    barrier: int
    """The line of the barrier at its start, or 0 for the program's start."""
    rows: tuple[LdsRow, ...]


class LdsMap(NamedTuple):
    first_word: int
    words_per_column: int
    waves: int
    stretches: tuple[LdsStretch, ...]

    @property
    def last_word(self) -> int:
        return self.first_word + self.words_per_column * len(self.stretches[0].rows[0].cells) - 1

    def columns_of(self, some_bytes: int) -> list[int]:
        width, columns = 4 * self.words_per_column, range(len(self.stretches[0].rows[0].cells))
        return [n for n in columns if some_bytes >> 4 * self.first_word + n * width & (1 << width) - 1]


AccessesIn = Callable[["Run", int], Sequence["Access"]]


def map_of_clash(found: Meeting, accesses_in: AccessesIn, waves: int) -> LdsMap:
    marked = dict.fromkeys((found.older, found.newer), 1 << found.byte)
    return _map(found.run, max(each.departed for each in marked), marked, accesses_in, waves)


def map_of_stretch(run: Run, stretch: int, accesses_in: AccessesIn, waves: int) -> LdsMap:
    return _map(run, stretch, {}, accesses_in, waves)


def bytes_touched(accesses: Sequence[Access], waves: range) -> int:
    footprints = {each.footprint for each in accesses if each.footprint}
    return reduce(or_, (each.of_wave(wave) for each in footprints for wave in waves), 0)


def _map(run: Run, last: int, marked: dict[Access, int], accesses_in: AccessesIn, waves: int) -> LdsMap:
    """`marked` has the bytes to light for some accesses."""
    barriers = [0, *(each.instruction.line for each in max((track.departures for track in run.tracks), key=len))]
    first = min([last - _BEFORE, *(each.departed for each in marked)])
    shown = {n: accesses_in(run, n) for n in range(max(first, 0), min(last + _AFTER + 1, len(barriers)))}
    rows = {
        (n, writes): [each for each in accesses if each.kind.reads != writes]
        for n, accesses in shown.items()
        for writes in (True, False)
    }
    by_wave = {key: [bytes_touched(row, range(wave, wave + 1)) for wave in range(waves)] for key, row in rows.items()}
    used = reduce(or_, (each for row in by_wave.values() for each in row), 0) or 1
    first_word, end = ((used & -used).bit_length() - 1) // 4, -(-used.bit_length() // 4)
    step = 1 << (-(-(end - first_word) // COLUMNS) - 1).bit_length()
    starts, width = range(4 * first_word, 4 * end, 4 * step), (1 << 4 * step) - 1

    def row_of(stretch: int, writes: bool) -> LdsRow:
        touched = by_wave[stretch, writes]
        cells = (sum(1 << wave for wave, each in enumerate(touched) if each >> start & width) for start in starts)
        lit = reduce(or_, (marked.get(each, 0) for each in rows[stretch, writes]), 0)
        return LdsRow(writes, tuple(cells), tuple(n for n, start in enumerate(starts) if lit >> start & width))

    stretches = (LdsStretch(n, barriers[n], (row_of(n, True), row_of(n, False))) for n in shown)
    return LdsMap(first_word, step, waves, tuple(stretches))
