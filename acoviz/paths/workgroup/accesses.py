"""Which instructions touch LDS, and which bytes the waves touch with one."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from functools import cache, cached_property, lru_cache, reduce
from itertools import compress
from operator import or_
from typing import NamedTuple, TypeAlias

from acoviz.ir import Instruction, Operand
from acoviz.isa.access_widths import access_bytes
from acoviz.isa.opcodes import Format, Opcode, matches
from acoviz.isa.registers import M0
from acoviz.paths.terms import signed
from acoviz.paths.workgroup.numbers import LaneSet, Number, Numbers

ByteSet: TypeAlias = int
"""A bit for each byte of LDS."""
LDS_BYTES = 1 << 19
"""More than any chip has. Lanes are switched off by giving them an address beyond it."""
_HIDDEN_ADDRESSES = "ds_*_src2_* ds_bvh_* ds_append ds_consume buffer_store_lds_dword tensor_* flat_*"
_NOT_IN_LDS = "ds_*_gs_reg_rtn ds_ordered_count"


class AccessKind(Enum):
    """Its value is the verb for it."""

    READ = "read"
    WRITE = "write"
    ATOMIC = "update"
    FILL = "fill"
    """A load from memory into LDS."""
    COPY_OUT = "copy out"
    """A store from LDS to memory. Unlike a read, it does not keep its order with writes."""

    __hash__ = object.__hash__  # Enum's own is written in Python

    @property
    def reads(self) -> bool:
        return self is AccessKind.READ or self is AccessKind.COPY_OUT

    @property
    def does(self) -> str:
        return "copies out" if self is AccessKind.COPY_OUT else f"{self.value}s"


@cache
def _kind_of(code: Opcode, has_lds_flag: bool) -> AccessKind | None:
    traits = code.traits
    if "to_lds" in traits or "into_lds" in traits or (has_lds_flag and "load" in traits):
        return AccessKind.FILL
    if "from_lds" in traits or (has_lds_flag and "store" in traits):
        return AccessKind.COPY_OUT
    if not (code.is_ds or code.format is Format.FLAT) or "async" in traits or matches(code.name, _NOT_IN_LDS):
        return None
    kinds = {"atomic": AccessKind.ATOMIC, "store": AccessKind.WRITE, "load": AccessKind.READ}
    return next((kinds[trait] for trait in kinds if trait in traits), None)


def kind_of(instruction: Instruction) -> AccessKind | None:
    """None if it cannot touch LDS. A FLAT access may."""
    modifiers = instruction.modifiers
    return None if "gds" in modifiers else _kind_of(instruction.opcode, "lds" in modifiers)


class Addressing(NamedTuple):
    kind: AccessKind
    register: int | None
    """None where the instruction does not show its address. With m0, each lane has the next slot."""
    offsets: tuple[int, ...]
    size: int


def addressing_of(instruction: Instruction, kind: AccessKind) -> Addressing:
    code, size = instruction.opcode, access_bytes(instruction.opcode)
    if matches(code.name, _HIDDEN_ADDRESSES):
        register = None
    elif "async" in code.traits:
        register = instruction.operands[2].reg
    elif code.is_ds and "addressed_by_m0" not in code.traits:
        register = instruction.operands[0].reg if instruction.operands else None
    else:
        register, size = M0, max(4, 1 << (size - 1).bit_length())
    first, second, plain = (_number(instruction.modifiers.get(name)) for name in ("offset0", "offset1", "offset"))
    if "two_offsets" not in code.traits:
        return Addressing(kind, register, (plain + first + (second << 8),), size)
    stride = size * (64 if "st64" in code.name else 1)
    return Addressing(kind, register, (first * stride, second * stride), size)


@lru_cache(maxsize=1024)
def _number(text: str | None) -> int:
    return (Operand(constant=text).value or 0) if text else 0


def moved(some: ByteSet, distance: int) -> ByteSet:
    return some << distance if distance >= 0 else some >> -distance


class Pattern:
    """The bytes that each wave touches, counted from the lowest. Accesses that differ by a constant share one."""

    def __init__(self, by_wave: Sequence[ByteSet]):
        self.by_wave = by_wave
        self.all_waves = reduce(or_, by_wave)
        self.length = self.all_waves.bit_length()

    @cached_property
    def is_replicated(self) -> bool:
        """Whether some byte is touched by two waves."""
        return sum(map(int.bit_count, self.by_wave)) > self.all_waves.bit_count()


class LdsFootprint(NamedTuple):
    lowest: int
    pattern: Pattern

    @property
    def end(self) -> int:
        return self.lowest + self.pattern.length

    @property
    def bytes(self) -> ByteSet:
        return moved(self.pattern.all_waves, self.lowest)

    def of_wave(self, wave: int) -> ByteSet:
        return moved(self.pattern.by_wave[wave], self.lowest)


def footprint_of(numbers: Numbers, address: Number, lanes: LaneSet, addressing: Addressing) -> LdsFootprint | None:
    """None if no lane has an address within LDS."""
    first = min(addressing.offsets)
    lowest, starts = _starts(numbers, address, lanes)
    if not starts or lowest + first >= LDS_BYTES:
        return None
    return LdsFootprint(lowest + first, _pattern(starts, max(addressing.offsets) - first, addressing.size))


_Starts = tuple[tuple[int, frozenset[int]], ...]
"""For each wave: its lowest address, and its lanes' distances from that."""


@lru_cache(maxsize=1024)
def _starts(numbers: Numbers, address: Number, lanes: LaneSet) -> tuple[int, _Starts]:
    every, active, size = numbers.by_lane(address), numbers.by_lane(numbers.members(lanes)), numbers.wave_size
    waves = [set(compress(every[at : at + size], active[at : at + size])) for at in range(0, numbers.count, size)]
    if max(every) >= LDS_BYTES:  # the offset may bring a negative address back
        waves = [{signed(each) for each in wave if abs(signed(each)) < LDS_BYTES} for wave in waves]
    if not any(waves):
        return 0, ()
    lowest = min(min(wave) for wave in waves if wave)
    firsts = [min(wave, default=lowest) for wave in waves]
    return lowest, tuple(
        (low - lowest, frozenset(map(low.__rsub__, wave))) for low, wave in zip(firsts, waves, strict=True)
    )


@lru_cache(maxsize=1024)
def _pattern(starts: _Starts, second: int, size: int) -> Pattern:
    by_wave = [_spans(distances, size) << first for first, distances in starts]
    return Pattern([each | each << second for each in by_wave] if second else by_wave)


@lru_cache(maxsize=1024)
def _spans(starts: frozenset[int], size: int) -> ByteSet:
    return reduce(or_, [(1 << size) - 1 << start for start in starts], 0)
