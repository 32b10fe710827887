"""Where two accesses touch the same byte, and in which waves."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from acoviz.paths.workgroup.accesses import AccessKind, ByteSet, LdsFootprint, Pattern, moved
from acoviz.paths.workgroup.run import Access, Run
from acoviz.wording import capitalized

WaveSet = int
"""A bit for each wave."""

CLASHES_WITH: dict[AccessKind, tuple[AccessKind, ...]] = {
    AccessKind.READ: (AccessKind.WRITE, AccessKind.ATOMIC, AccessKind.FILL),
    AccessKind.COPY_OUT: (AccessKind.WRITE, AccessKind.ATOMIC, AccessKind.FILL),
    AccessKind.WRITE: (AccessKind.READ, AccessKind.COPY_OUT, AccessKind.ATOMIC, AccessKind.FILL, AccessKind.WRITE),
    AccessKind.ATOMIC: (AccessKind.READ, AccessKind.COPY_OUT, AccessKind.WRITE, AccessKind.FILL),
    AccessKind.FILL: (AccessKind.READ, AccessKind.COPY_OUT, AccessKind.WRITE, AccessKind.ATOMIC),
}


class Meeting(NamedTuple):
    """Two accesses of one run at one byte. Of all the waves in which they meet, it has the lowest."""

    run: Run
    older: Access
    newer: Access
    older_wave: int
    newer_wave: int
    byte: int

    @property
    def waves_needed(self) -> int:
        return max(self.older_wave, self.newer_wave) + 1

    @property
    def word(self) -> int:
        return self.byte // 4

    @property
    def actor(self) -> str:
        """Who makes the newer access."""
        return f"wave {self.newer_wave} (work-item {self.work_item(self.newer, self.newer_wave)})"

    @property
    def story(self) -> str:
        """As a race."""
        older, newer = self.older, self.newer
        return (
            f"{capitalized(self.actor)} {newer.kind.does} word {self.word} of LDS at {_where(newer)}, while wave "
            f"{self.older_wave} may still {older.kind.value} it at {_where(older)}. No barrier lies between the two."
        )

    def work_item(self, access: Access, wave: int) -> int:
        """The first one of that wave that touches the byte."""
        size, (_, _, offsets, width) = self.run.numbers.wave_size, access.addressing
        addresses = self.run.numbers.by_lane(access.address)
        active = (item for item in range(wave * size, (wave + 1) * size) if access.lanes >> item & 1)
        return next(i for i in active if any((self.byte - addresses[i] - each) % 2**32 < width for each in offsets))


def _where(access: Access) -> str:
    instruction = access.instruction
    return f"{instruction.where} ({instruction.source})" if instruction.source else instruction.where


def meeting(run: Run, older: Access, newer: Access, waves: int, *, across: bool, own: WaveSet = -1) -> Meeting | None:
    """In two waves if `across`, otherwise in one. Only the first `waves` count, and for `older` only `own`."""
    a, b = older.footprint, newer.footprint
    if not (a and b and a.lowest < b.end and b.lowest < a.end):
        return None
    if across and (_fills_alike(older) or _fills_alike(newer)):
        return None
    found = _first_meeting(a.pattern, b.pattern, b.lowest - a.lowest, waves, across, own)
    return found and Meeting(run, older, newer, found[0], found[1], a.lowest + found[2])


def _fills_alike(access: Access) -> bool:
    """If all waves seem to fill the same bytes, then each has its own copy, or the text hides what tells them apart."""
    by_wave = access.footprint.pattern.by_wave if access.footprint else ()
    return access.kind is AccessKind.FILL and len(by_wave) > 1 and by_wave[0] == by_wave[1] != 0


@lru_cache(maxsize=8192)
def _first_meeting(
    older: Pattern, newer: Pattern, distance: int, waves: int, across: bool, own: WaveSet
) -> tuple[int, int, int] | None:
    if not older.all_waves & moved(newer.all_waves, distance):
        return None
    old = [each if own >> wave & 1 else 0 for wave, each in enumerate(older.by_wave[:waves])]
    new = [moved(each, distance) for each in newer.by_wave[:waves]]
    lower_old = lower_new = 0
    for wave in range(len(old)):
        pairs = [] if across else [(wave, wave)]
        if across and (new[wave] & lower_old or old[wave] & lower_new):
            pairs = [*((lower, wave) for lower in range(wave)), *((wave, lower) for lower in range(wave))]
        for one, other in pairs:
            if shared := old[one] & new[other]:
                return one, other, (shared & -shared).bit_length() - 1
        lower_old, lower_new = lower_old | old[wave], lower_new | new[wave]
    return None


class EarlierAccesses:
    """Accesses that a later one may meet. Of those with one kind and one footprint, only the last matters."""

    def __init__(self, accesses: Iterable[Access] = ()):
        self._by_kind: dict[AccessKind, dict[LdsFootprint, Access]] = {kind: {} for kind in AccessKind}
        self._bytes: dict[AccessKind, ByteSet] = dict.fromkeys(AccessKind, 0)
        for access in accesses:
            self.add(access)

    def __iter__(self) -> Iterator[Access]:
        return (access for each in self._by_kind.values() for access in each.values())

    def add(self, access: Access) -> None:
        if footprint := access.footprint:
            known = self._by_kind[access.kind]
            if known.pop(footprint, None) is None:
                self._bytes[access.kind] |= footprint.bytes
            known[footprint] = access

    def discard(self, access: Access) -> None:
        if access.footprint:
            self._by_kind[access.kind].pop(access.footprint, None)

    def near(self, access: Access, kinds: Iterable[AccessKind]) -> list[Access]:
        """Those of these kinds that may share a byte with it, the latest of a kind first."""
        found: list[Access] = []
        for kind in kinds if (footprint := access.footprint) else ():
            assert footprint
            if self._by_kind[kind] and self._bytes[kind] & footprint.bytes:
                lowest, end = footprint.lowest, footprint.end
                found += [
                    each for at, each in reversed(self._by_kind[kind].items()) if at.lowest < end and lowest < at.end
                ]
        return found


def may_overlap_in_time(one: Access, other: Access) -> bool:
    """Whether no barrier lies between them: one that the first's wave signals after it, and the other waits for."""
    return one.arrived >= other.departed and other.arrived >= one.departed
