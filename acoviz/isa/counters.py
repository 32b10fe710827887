"""The counters of memory operations in flight, and the instructions that wait on them."""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntEnum
from functools import cache

from acoviz.isa.targets import GFX9, GFX10, GFX11, GFX12, Generation


class Counter(IntEnum):
    """In ACO's order. GFX12 renames LGKM to dscnt, VM to loadcnt and VS to storecnt, and adds the rest."""

    EXP = 0
    LGKM = 1
    VM = 2
    VS = 3
    SAMPLE = 4
    BVH = 5
    KM = 6


EXP, LGKM, VM, VS, SAMPLE, BVH, KM = Counter

Counts = Mapping[Counter, int]
"""A wait: until each counter is at most its count. Counters that are absent are not waited for."""

_NAMES = ("expcnt", "lgkmcnt", "vmcnt", "vscnt")
_GFX12_NAMES = ("expcnt", "dscnt", "loadcnt", "storecnt", "samplecnt", "bvhcnt", "kmcnt")
COUNTER_BY_NAME = {name: Counter(i) for names in (_NAMES, _GFX12_NAMES) for i, name in enumerate(names)}


def counter_name(counter: Counter, generation: Generation) -> str:
    return (_GFX12_NAMES if generation >= GFX12 else _NAMES)[counter]


def describe_counts(counts: Counts, generation: Generation) -> str:
    """`lgkmcnt(0) vmcnt(1)`."""
    return " ".join(f"{counter_name(counter, generation)}({counts[counter]})" for counter in sorted(counts))


@cache
def counter_limits(generation: Generation) -> Counts:
    """The most that each of the generation's counters holds. A wait for that many waits for nothing."""
    limits = {EXP: 7, LGKM: 63 if generation >= GFX10 else 15, VM: 63 if generation >= GFX9 else 15}
    if generation >= GFX10:
        limits[VS] = 63
    if generation >= GFX12:
        limits |= {SAMPLE: 63, BVH: 7, KM: 31}
    return limits


BitRanges = tuple[tuple[int, int], ...]
"""Where a field lies in a word: (lowest bit, width) of each piece, least significant first."""

_WHOLE: BitRanges = ((0, 16),)
_SINGLE_WAITS = {f"s_wait_{name}": counter for counter, name in zip(Counter, _GFX12_NAMES, strict=True)}
_SINGLE_WAITS |= {f"s_waitcnt_{name}": COUNTER_BY_NAME[name] for name in _NAMES}
_PAIRED_WAITS = {"s_wait_loadcnt_dscnt": VM, "s_wait_storecnt_dscnt": VS}
COUNTER_WAITS = frozenset({"s_waitcnt", *_SINGLE_WAITS, *_PAIRED_WAITS})


@cache
def wait_fields(opcode: str, generation: Generation) -> Mapping[Counter, BitRanges]:
    """The counts in the immediate of one of COUNTER_WAITS."""
    if opcode in _SINGLE_WAITS:
        return {_SINGLE_WAITS[opcode]: _WHOLE}
    if opcode in _PAIRED_WAITS:
        return {LGKM: ((0, 6),), _PAIRED_WAITS[opcode]: ((8, 6),)}
    if generation >= GFX11:
        return {EXP: ((0, 3),), LGKM: ((4, 6),), VM: ((10, 6),)}
    return {
        EXP: ((4, 3),),
        LGKM: ((8, 6 if generation >= GFX10 else 4),),
        VM: ((0, 4), (14, 2)) if generation >= GFX9 else ((0, 4),),
    }


@cache
def decode_wait(opcode: str, imm: int, generation: Generation) -> Counts:
    limits, counts = counter_limits(generation), {}
    for counter, pieces in wait_fields(opcode, generation).items():
        count = 0
        for low, width in reversed(pieces):
            count = count << width | imm >> low & (1 << width) - 1
        if count < limits.get(counter, 0):
            counts[counter] = count
    return counts


def encode_wait(opcode: str, counts: Counts, generation: Generation) -> int:
    limits, imm = counter_limits(generation), 0
    for counter, pieces in wait_fields(opcode, generation).items():
        count = counts.get(counter, limits.get(counter, 0))
        for low, width in pieces:
            imm |= (count & (1 << width) - 1) << low
            count >>= width
    return imm


def wait_opcodes(counts: Counts, generation: Generation) -> list[tuple[str, int]]:
    """The fewest instructions that wait for `counts`, as (opcode, immediate), in ACO's order."""
    if generation >= GFX12:
        paired = [name for name, other in _PAIRED_WAITS.items() if LGKM in counts and other in counts][:1]
        covered = wait_fields(paired[0], generation) if paired else {}
        names = paired + [f"s_wait_{_GFX12_NAMES[c]}" for c in sorted(counts) if c not in covered]
    else:
        names = ["s_waitcnt_vscnt"] * (VS in counts) + ["s_waitcnt"] * bool(counts.keys() - {VS})
    return [(name, encode_wait(name, counts, generation)) for name in names]
