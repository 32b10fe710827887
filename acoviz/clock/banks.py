"""Bank conflicts in LDS, from the addresses of one wave's lanes.

LDS serves a wave in groups of lanes, as many as fill its banks once. A group takes a cycle for each different word
that its lanes want from one bank.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from acoviz.isa.targets import Target
from acoviz.paths.workgroup import Workgroup
from acoviz.paths.workgroup.accesses import AccessKind
from acoviz.paths.workgroup.run import LaneAddresses

_WRITE_BANKS = 32
_QUADS_OF_WIDE_READS = {32: ((0, 5), (1, 4), (2, 7), (3, 6)), 64: ((0, 3, 5, 6), (1, 2, 4, 7))}
"""By the number of banks: on CDNA, which fours of 32 lanes go together in a read of 16 bytes."""


def bank_conflicts(workgroup: Workgroup) -> dict[int, float]:
    """By the id of each access that has one: how many times as long it takes."""
    target, found = workgroup.program.target, dict[int, float]()
    for number, (run, access) in workgroup.typical.items():
        if access.instruction.opcode.is_ds:
            size, is_read = access.addressing.size, access.kind is AccessKind.READ
            factor = _factor(_from_zero(run.addresses_in_a_wave(access)), size, is_read, target)
            found |= {number: factor} if factor > 1 else {}
    return found


def _from_zero(addresses: LaneAddresses) -> LaneAddresses:
    """Moving all lanes by whole words changes no conflict, so many accesses share one answer."""
    lowest = min(each for each in addresses if each is not None) & ~3
    return tuple(None if each is None else each - lowest for each in addresses)


@lru_cache(maxsize=1024)
def _factor(addresses: LaneAddresses, size: int, is_read: bool, target: Target) -> float:
    words = 1 << (-(-size // 4) - 1).bit_length()
    banks = target.has.lds_banks if is_read and words > 1 else _WRITE_BANKS
    if target.cdna and is_read and words == 4:
        quads = _QUADS_OF_WIDE_READS[banks]
        groups: Iterable[Sequence[int]] = (
            [half + 4 * quad + lane for quad in group for lane in range(4)] for half in (0, 32) for group in quads
        )
    else:
        groups = (range(first, first + banks // words) for first in range(0, len(addresses), banks // words))
    cycles = []
    for group in groups:
        starts = [address // 4 for lane in group if (address := addresses[lane]) is not None]
        wanted = {start + word for start in starts for word in range(words)}
        cycles += [max(Counter(word % banks for word in wanted).values())] if wanted else []
    return sum(cycles) / len(cycles)
