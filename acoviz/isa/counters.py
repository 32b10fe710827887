"""The counters of memory operations in flight, and the instructions that wait on them."""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntEnum
from functools import cache

from acoviz.isa.generations import BitRanges, Generation
from acoviz.isa.immediates import DEPCTR_FIELDS, encode_depctr


class Counter(IntEnum):
    """In ACO's order. GFX12 renames LGKM to dscnt, VM to loadcnt and VS to storecnt, and adds three.

    Those after KM are not ACO's: three are gfx1250's, and the last two are counters only in expert scheduling mode.
    """

    EXP = 0
    LGKM = 1
    VM = 2
    VS = 3
    SAMPLE = 4
    BVH = 5
    KM = 6
    X = 7
    ASYNC = 8
    TENSOR = 9
    VA_VDST = 10
    VM_VSRC = 11


EXP, LGKM, VM, VS, SAMPLE, BVH, KM, X, ASYNC, TENSOR, VA_VDST, VM_VSRC = Counter
ACO_COUNTERS = EXP, LGKM, VM, VS, SAMPLE, BVH, KM
EXPERT_COUNTERS = VA_VDST, VM_VSRC
EXPERT_WAIT = "s_waitcnt_depctr"
"""It waits on EXPERT_COUNTERS. It is not among COUNTER_WAITS, as its other fields are not counts of a queue."""

Counts = Mapping[Counter, int]
"""A wait: until each counter is at most its count. Counters that are absent are not waited for."""

_NAMES = ("expcnt", "lgkmcnt", "vmcnt", "vscnt")
_SPLIT_NAMES: tuple[str, ...] = ("expcnt", "dscnt", "loadcnt", "storecnt", "samplecnt", "bvhcnt", "kmcnt")
_SPLIT_NAMES += ("xcnt", "asynccnt", "tensorcnt", "va_vdst", "vm_vsrc")
COUNTER_BY_NAME = {name: Counter(i) for names in (_NAMES, _SPLIT_NAMES[:VA_VDST]) for i, name in enumerate(names)}
"""Without EXPERT_COUNTERS, whose names are also those of plain fields."""


def counter_name(counter: Counter, generation: Generation) -> str:
    return (_SPLIT_NAMES if generation.has.split_counters or counter > VS else _NAMES)[counter]


def describe_counts(counts: Counts, generation: Generation) -> str:
    """`lgkmcnt(0) vmcnt(1)`."""
    return " ".join(f"{counter_name(counter, generation)}({counts[counter]})" for counter in sorted(counts))


@cache
def counter_limits(generation: Generation, *, expert: bool = False) -> Counts:
    """The most that each of the generation's counters holds. A wait for that many waits for nothing."""
    widths = {COUNTER_BY_NAME[name]: bits for name, bits in generation.has.counter_bits.items()}
    if expert:
        widths |= {counter: DEPCTR_FIELDS[_SPLIT_NAMES[counter]][1] for counter in EXPERT_COUNTERS}
    return {counter: (1 << bits) - 1 for counter, bits in widths.items()}


_WHOLE: BitRanges = ((0, 16),)
_SINGLE_WAITS = {f"s_wait_{_SPLIT_NAMES[each]}": each for each in Counter if each not in EXPERT_COUNTERS}
_SINGLE_WAITS |= {f"s_waitcnt_{name}": COUNTER_BY_NAME[name] for name in _NAMES}
_PAIRED_WAITS = {"s_wait_loadcnt_dscnt": VM, "s_wait_storecnt_dscnt": VS}
COUNTER_WAITS = frozenset({"s_waitcnt", *_SINGLE_WAITS, *_PAIRED_WAITS})


def counter_waits(generation: Generation) -> list[str]:
    """Those of COUNTER_WAITS that are the generation's own."""
    names = list(generation.has.counter_bits)
    if generation.has.split_counters:
        return ["s_waitcnt"] * generation.has.graphics + [*(f"s_wait_{name}" for name in names), *_PAIRED_WAITS]
    return ["s_waitcnt", *(f"s_waitcnt_{name}" for name in names if generation.has.store_counter)]


@cache
def wait_fields(opcode: str, generation: Generation) -> Mapping[Counter, BitRanges]:
    """The counts in the immediate of one of COUNTER_WAITS, or of EXPERT_WAIT."""
    if opcode == EXPERT_WAIT:
        return {counter: (DEPCTR_FIELDS[_SPLIT_NAMES[counter]],) for counter in EXPERT_COUNTERS}
    if opcode in _SINGLE_WAITS:
        return {_SINGLE_WAITS[opcode]: _WHOLE}
    if opcode in _PAIRED_WAITS:
        return {LGKM: ((0, 6),), _PAIRED_WAITS[opcode]: ((8, 6),)}
    return {COUNTER_BY_NAME[name]: pieces for name, pieces in generation.has.waitcnt_fields.items()}


@cache
def decode_wait(opcode: str, imm: int, generation: Generation) -> Counts:
    limits, counts = counter_limits(generation, expert=True), {}
    for counter, pieces in wait_fields(opcode, generation).items():
        count = 0
        for low, width in reversed(pieces):
            count = count << width | imm >> low & (1 << width) - 1
        if count < limits.get(counter, 0):
            counts[counter] = count
    return counts


def encode_wait(opcode: str, counts: Counts, generation: Generation) -> int:
    if opcode == EXPERT_WAIT:
        return encode_depctr({_SPLIT_NAMES[each]: counts[each] for each in EXPERT_COUNTERS if each in counts})
    limits, imm = counter_limits(generation), 0
    for counter, pieces in wait_fields(opcode, generation).items():
        count = counts.get(counter, limits.get(counter, 0))
        for low, width in pieces:
            imm |= (count & (1 << width) - 1) << low
            count >>= width
    return imm


def wait_opcodes(counts: Counts, generation: Generation) -> list[tuple[str, int]]:
    """The fewest instructions that wait for `counts`, as (opcode, immediate), in ACO's order."""
    if generation.has.split_counters:
        paired = [name for name, other in _PAIRED_WAITS.items() if LGKM in counts and other in counts][:1]
        covered = wait_fields(paired[0], generation) if paired else {}
        names = paired + [f"s_wait_{_SPLIT_NAMES[c]}" for c in sorted(counts) if c not in (*covered, *EXPERT_COUNTERS)]
        names += [EXPERT_WAIT] * any(counter in counts for counter in EXPERT_COUNTERS)
    else:
        names = ["s_waitcnt_vscnt"] if VS in counts else []
        names += ["s_waitcnt"] if counts.keys() - {VS} else []
    return [(name, encode_wait(name, counts, generation)) for name in names]
