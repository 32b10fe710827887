"""One numbering for all 32-bit registers, and sets of them as bit masks.

Scalar registers keep their hardware numbers (as ACO has them), VGPRs start at 256 and AGPRs after all 1,024 of those.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import TypeAlias

RegisterMask: TypeAlias = int
"""A set of registers: bit n stands for register n."""

SGPR_COUNT = 106
VCC = 106
VCC_HI = 107
TTMP0 = 108
TTMP_COUNT = 16
M0 = 124
NULL = 125
EXEC = 126
EXEC_HI = 127
# The hardware numbers of the next four pairs differ between generations, so they get unused ones.
FLAT_SCRATCH = 128
XNACK_MASK = 130
TBA = 132
TMA = 134
VCCZ = 251
EXECZ = 252
SCC = 253
VGPR0 = 256
VGPR_COUNT = 1024
AGPR0 = VGPR0 + VGPR_COUNT
BANK_SIZE = 256
"""The VGPRs or AGPRs that an instruction's own bits can name. Only gfx1250 has more, through `s_set_vgpr_msb`."""


def span(first: int, count: int = 1) -> RegisterMask:
    return ((1 << count) - 1) << first


EVERY_REGISTER = -1
SCALAR_MASK = span(0, 128)
"""The scalar register file: SGPRs, vcc, trap temporaries, m0, null and exec. Not scc."""
VGPR_MASK = span(VGPR0, VGPR_COUNT)
AGPR_MASK = span(AGPR0, BANK_SIZE)
VECTOR_MASK = VGPR_MASK | AGPR_MASK
VCC_MASK = span(VCC, 2)
EXEC_MASK = span(EXEC, 2)
M0_MASK = span(M0)
NULL_MASK = span(NULL)
SCC_MASK = span(SCC)

_PAIRS = {
    "vcc": VCC,
    "exec": EXEC,
    "flat_scratch": FLAT_SCRATCH,
    "xnack_mask": XNACK_MASK,
    "tba": TBA,
    "tma": TMA,
}
NAMED_REGISTERS = {
    **{name: (first, 2) for name, first in _PAIRS.items()},
    **{f"{name}_lo": (first, 1) for name, first in _PAIRS.items()},
    **{f"{name}_hi": (first + 1, 1) for name, first in _PAIRS.items()},
    "m0": (M0, 1),
    "null": (NULL, 1),
    "vccz": (VCCZ, 1),
    "execz": (EXECZ, 1),
    "scc": (SCC, 1),
}
"""First register and count, by name."""
REGISTER_FILES = {
    "s": (0, SGPR_COUNT),
    "ttmp": (TTMP0, TTMP_COUNT),
    "v": (VGPR0, VGPR_COUNT),
    "a": (AGPR0, BANK_SIZE),
}
"""First register and count of each numbered file, by prefix."""
WRITTEN_FILES = REGISTER_FILES | {"v": (VGPR0, BANK_SIZE)}
"""The same, as far as an operand in the text can name them."""

_NAME_OF = {place: name for name, place in NAMED_REGISTERS.items()}


def registers_in(mask: RegisterMask) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def _file_of(register: int) -> tuple[str, int] | None:
    for prefix, (first, count) in REGISTER_FILES.items():
        if first <= register < first + count:
            return prefix, first
    return None


def register_name(first: int, count: int = 1) -> str:
    """`v3`, `s[4:7]` or `vcc`."""
    if (first, count) in _NAME_OF:
        return _NAME_OF[first, count]
    file = _file_of(first)
    if file is None:
        return f"reg{first}" if count == 1 else describe_registers(span(first, count))
    prefix, number = file[0], first - file[1]
    return f"{prefix}{number}" if count == 1 else f"{prefix}[{number}:{number + count - 1}]"


def register_ranges(mask: RegisterMask) -> list[tuple[int, int]]:
    """The runs of a mask that have one name each, as (first, count)."""
    ranges: list[tuple[int, int]] = []
    for register in registers_in(mask):
        if ranges and sum(ranges[-1]) == register:
            first, count = ranges[-1]
            file = _file_of(first)
            if (first, count + 1) in _NAME_OF or (file and file == _file_of(register)):
                ranges[-1] = first, count + 1
                continue
        ranges.append((register, 1))
    return ranges


@lru_cache(maxsize=4096)
def describe_registers(mask: RegisterMask) -> str:
    """`s[4:5], vcc, v1`."""
    return ", ".join(register_name(first, count) for first, count in register_ranges(mask))


RETURN_ADDRESS = span(30, 2)
"""By the calling convention."""
