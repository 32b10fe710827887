"""Arithmetic on all work-items of a workgroup at once.

A `Number` below 2**32 is the same in every work-item. A larger one has a field of 64 bits for each, and one bit on top
that marks it. So one operation of Python's integers serves them all, and costs less than loading NumPy would.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import TypeAlias

from acoviz.paths.arithmetic import ONES, SIGN, Arithmetic, Formula
from acoviz.paths.terms import FUNCTIONS

Number: TypeAlias = int
LaneSet: TypeAlias = int
"""A bit for each work-item."""

_FIELD_BYTES = 8
_TO_DIGITS, _FROM_DIGITS = bytes.maketrans(b"\0\1", b"01"), bytes.maketrans(b"01", b"\0\1")


class Numbers(Arithmetic[Number]):
    def __init__(self, waves: int, wave_size: int):
        super().__init__(self._apply)
        self.waves, self.wave_size, self.count = waves, wave_size, waves * wave_size
        self._fields = struct.Struct(f"<{self.count}Q")
        self._first_lanes = struct.Struct("<" + f"Q{_FIELD_BYTES * (wave_size - 1)}x" * waves)
        self._mark = 1 << 8 * self._fields.size
        self._ones = int.from_bytes(self._fields.pack(*[1] * self.count), "little")
        self._words, self._signs = self._ones * ONES, self._ones * SIGN
        self.lane = self.of_lanes(item % wave_size for item in range(self.count))
        self.wave = self.of_waves(range(waves))
        self.each = lru_cache(maxsize=256)(self._each)
        self.by_wave = lru_cache(maxsize=256)(self._by_wave)
        self.ballot = lru_cache(maxsize=256)(self._ballot)
        self.members = lru_cache(maxsize=256)(self._members)

    def of_lanes(self, numbers: Iterable[int]) -> Number:
        return self._closed(int.from_bytes(self._fields.pack(*numbers), "little"))

    def of_waves(self, numbers: Iterable[int]) -> Number:
        fields = b"".join(number.to_bytes(_FIELD_BYTES, "little") * self.wave_size for number in numbers)
        return self._closed(int.from_bytes(fields, "little"))

    def by_lane(self, number: Number) -> Sequence[int]:
        return [number] * self.count if number <= ONES else self._fields.unpack(self._bytes(number))

    def _by_wave(self, number: Number) -> Sequence[int]:
        """For a scalar register, which is the same within a wave."""
        return [number] * self.waves if number <= ONES else self._first_lanes.unpack(self._bytes(number))

    def _each(self, function: Callable[..., int], *numbers: Number) -> Number:
        """Any function of words, one work-item at a time."""
        if max(numbers) <= ONES:
            return function(*numbers)
        return self.of_lanes(map(cache(function), *map(self.by_lane, numbers)))

    def lanes_in(self, low: Number, high: Number) -> LaneSet:
        """The work-items of a lane mask. `high` is 0 in wave32."""
        halves = enumerate(zip(self.by_wave(low), self.by_wave(high), strict=True))
        return sum((first | second << 32) << wave * self.wave_size for wave, (first, second) in halves)

    def _members(self, lanes: LaneSet) -> Number:
        """1 in these work-items, and 0 in the others."""
        fields = bytearray(self._fields.size)
        fields[::_FIELD_BYTES] = f"{lanes:0{self.count}b}"[::-1].encode().translate(_FROM_DIGITS)
        return self._closed(int.from_bytes(fields, "little"))

    def own_bit(self, low: Number, high: Number) -> Number:
        return self.members(self.lanes_in(low, high))

    def _ballot(self, test: Formula, *numbers: Number) -> tuple[Number, Number]:
        """The two registers of the lane mask that has the work-items in which a test gives 1."""
        if (truth := test(self, *numbers)) <= ONES:
            return ONES * truth, ONES * truth
        lanes = int(self._bytes(truth)[::_FIELD_BYTES].translate(_TO_DIGITS)[::-1], 2)
        masks = [lanes >> wave * self.wave_size for wave in range(self.waves)]
        return self.of_waves(each & ONES for each in masks), self.of_waves(each >> 32 & ONES for each in masks)

    def in_lane(self, number: Number, lane: Number) -> Number:
        """What one lane of each wave holds."""
        if number <= ONES:
            return number
        every, size = self.by_lane(number), self.wave_size
        return self.of_waves(every[wave * size + each % size] for wave, each in enumerate(self.by_wave(lane)))

    def in_first_lane(self, number: Number, low: Number, high: Number) -> Number:
        masks = (first | second << 32 for first, second in zip(self.by_wave(low), self.by_wave(high), strict=True))
        return self.in_lane(number, self.of_waves(max((mask & -mask).bit_length() - 1, 0) for mask in masks))

    def wave_sum(self, number: Number) -> Number:
        every, size = self.by_lane(number), self.wave_size
        return self.of_waves(sum(every[first : first + size]) & ONES for first in range(0, self.count, size))

    def _bytes(self, number: Number) -> bytes:
        return (number ^ self._mark).to_bytes(self._fields.size, "little")

    def _opened(self, number: Number) -> int:
        return number * self._ones if number <= ONES else number ^ self._mark

    def _closed(self, fields: int) -> Number:
        first = fields & ONES
        return first if fields == first * self._ones else fields | self._mark

    def _nonzero(self, fields: int) -> int:
        return fields + self._words >> 32 & self._ones

    def _apply(self, name: str, *numbers: Number) -> Number:
        if max(numbers) <= ONES:
            return FUNCTIONS[name](*numbers)
        fields = self._on_fields(name, *numbers)
        return self.each(FUNCTIONS[name], *numbers) if fields is None else self._closed(fields & self._words)

    def _on_fields(self, name: str, a: Number, b: Number = 0, c: Number = 0) -> int | None:
        """The upper half of a field takes the carries. None for what has to be done lane by lane."""
        opened = self._opened
        match name:
            case "add":
                return opened(a) + opened(b)
            case "and":
                return opened(a) & opened(b)
            case "or":
                return opened(a) | opened(b)
            case "xor":
                return opened(a) ^ opened(b)
            case "shift left" if b <= ONES:
                return opened(a) << (b & 31)
            case "shift right" if b <= ONES:
                return opened(a) >> (b & 31)
            case "shift right signed" if b <= ONES:
                return (opened(a) | ((opened(a) & self._signs) << 1) * ONES) >> (b & 31)
            case "multiply" | "multiply high" if min(a, b) <= ONES:
                return opened(max(a, b)) * min(a, b) >> (32 if name == "multiply high" else 0)
            case "equal":
                return self._nonzero(opened(a) ^ opened(b)) ^ self._ones
            case "less" | "less signed":
                signs = self._signs if name == "less signed" else 0
                return (opened(b) ^ signs) + self._words - (opened(a) ^ signs) >> 32 & self._ones
            case "select":
                return opened(c) ^ (opened(b) ^ opened(c)) & self._nonzero(opened(a)) * ONES
        return None


@lru_cache(maxsize=8)
def numbers_for(waves: int, wave_size: int) -> Numbers:
    return Numbers(waves, wave_size)
