"""The words of LDS that one access touches in each wave, and how two accesses meet."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from acoviz.checker.lds.addresses import LDS_BYTES, Address, Kind, thread_count
from acoviz.ir import Instruction, Program
from acoviz.paths.terms import Known, PerThread, Term, signed, summands
from acoviz.queues.operations import Operation

Words = int
"""A set of 32-bit words of LDS, as a bit mask."""
ANY_WORDS = -1
Base = frozenset[tuple[Term, int]]
"""The unknown part of an address."""


class Pattern(NamedTuple):
    """The words that each wave touches. Accesses that differ only in their offset share one."""

    lowest: int = 0
    by_wave: tuple[Words, ...] = ()
    """Counted from the lowest, as is `all_waves`."""
    all_waves: Words = 0


@dataclass(eq=False)
class Access:
    instruction: Instruction
    kind: Kind
    operation: Operation
    words: Words = ANY_WORDS
    """Of all waves. Any, unless the address is fully known."""
    base: Base | None = None
    """None if the address is not known at all."""
    lowest: int = 0
    """Where the pattern starts, in words from the base."""
    pattern: Pattern = Pattern()  # noqa: RUF009
    lanes: Hashable = 1
    """Which lanes take part, where that is not known."""
    by_thread_id: bool = False
    places: frozenset[Hashable] = frozenset()
    """The cases that give the base a new value each time they run."""

    @cached_property
    def blurred(self) -> Access:
        """The same, once its base has another value."""
        return replace(self, base=None, places=frozenset())


def _moved(words: Words, distance: int) -> Words:
    return words << distance if distance >= 0 else words >> -distance


class Meeting(NamedTuple):
    same_wave: bool
    other_wave: bool


def meeting(older: Access, newer: Access, waves: int) -> Meeting | None:
    """Among the `waves` that have a bit. None where the text does not show it."""
    if older.base is None or older.base != newer.base:
        return None
    distance, same, other = newer.lowest - older.lowest, False, False
    if older.pattern.all_waves & _moved(newer.pattern.all_waves, distance):
        earlier_old = earlier_new = 0
        for wave, old in enumerate(older.pattern.by_wave):
            if waves >> wave & 1:
                new = _moved(newer.pattern.by_wave[wave], distance)
                same = same or bool(old & new)
                other = other or bool(old & earlier_new or new & earlier_old)
                earlier_old, earlier_new = earlier_old | old, earlier_new | new
    # If all waves seem to fill the same words, what tells them apart is in the base, or not in the text.
    fill = older if older.kind is Kind.FILL else newer
    by_wave = fill.pattern.by_wave
    if fill.kind is Kind.FILL and len(by_wave) > 1 and by_wave[0] == by_wave[1] != 0:
        other = False
    return Meeting(same, other) if same or other or all(part.uniform for part, _ in older.base) else None


def waves_without_collision(fills: Sequence[Access], most: int) -> int:
    """How many waves the loads were laid out for: one more would fill what the first wave fills with another load."""
    placed = {(fill.base, fill.lowest, fill.pattern.by_wave) for fill in fills if any(fill.pattern.by_wave[:1])}
    start = min((lowest for _, lowest, _ in placed), default=0)
    of_first_wave: dict[Base | None, Words] = {}
    for base, lowest, by_wave in placed:
        of_first_wave[base] = of_first_wave.get(base, 0) | by_wave[0] << lowest - start
    for wave in (1 << power for power in range(most.bit_length() - 1)):
        for base, lowest, by_wave in placed:
            if by_wave[wave] != by_wave[0] and by_wave[wave] << lowest - start & of_first_wave[base]:
                return wave
    return most


class Accesses:
    """Makes each access once."""

    def __init__(self, program: Program):
        self._wave_size = program.wave_size
        self._threads = thread_count(program)
        self._made: dict[tuple[int, Address | None, int], Access] = {}
        self._patterns: dict[tuple[Known, tuple[int, ...], int, Known, int], Pattern] = {}

    def of(
        self, instruction: Instruction, kind: Kind, operation: Operation, address: Address | None, waves: int
    ) -> Access:
        if not (access := self._made.get(key := (instruction.id, address, waves))):
            if address and address.start is not None:
                access = self._made[key] = self._placed(instruction, kind, operation, address, waves)
            else:
                access = self._made[key] = Access(instruction, kind, operation)
        return access

    def _placed(
        self, instruction: Instruction, kind: Kind, operation: Operation, address: Address, waves: int
    ) -> Access:
        assert address.start is not None
        known, parts = summands(address.start)
        base = frozenset((part.arguments[0] if part.kind == "first lane" else part, factor) for part, factor in parts)
        lanes, unknown_lanes = (1, address.lanes) if isinstance(address.lanes, Term) else (address.lanes, 1)
        first_word = min(address.offsets) // 4
        offsets = tuple(offset - 4 * first_word for offset in address.offsets)
        if (key := (known, offsets, address.size, lanes, waves)) not in self._patterns:
            self._patterns[key] = self._pattern(*key)
        pattern = self._patterns[key]
        places = frozenset(name[0] for part, _ in base for name in part.unknowns if isinstance(name, tuple))
        by_thread_id = kind is not Kind.FILL and isinstance(known, PerThread)
        lowest = first_word + pattern.lowest
        words = ANY_WORDS if base else _moved(pattern.all_waves, lowest)
        return Access(instruction, kind, operation, words, base, lowest, pattern, unknown_lanes, by_thread_id, places)

    def _pattern(self, starts: Known, offsets: tuple[int, ...], size: int, lanes: Known, waves: int) -> Pattern:
        threads = enumerate(zip(map(signed, self._each(starts)), self._each(lanes), strict=True))
        spans = {
            (wave, start + offset)
            for thread, (start, on) in threads
            if on and abs(start) < LDS_BYTES and waves >> (wave := thread // self._wave_size) & 1
            for offset in offsets
        }
        lowest = min((start >> 2 for _, start in spans), default=0)
        by_wave = [0] * (self._threads // self._wave_size)
        for wave, start in spans:
            by_wave[wave] |= (2 << ((start & 3) + size - 1 >> 2)) - 1 << (start >> 2) - lowest
        return Pattern(lowest, tuple(by_wave), reduce(or_, by_wave))

    def _each(self, known: Known) -> Iterable[int]:
        return known.numbers if isinstance(known, PerThread) else [known] * self._threads
