"""The fields of the immediates of `s_waitcnt_depctr`, `s_delay_alu`, `s_clause`, `s_setreg` and `s_sendmsg`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

DEPCTR_FIELDS = {
    "va_vdst": (12, 4),
    "va_sdst": (9, 3),
    "va_ssrc": (8, 1),
    "hold_cnt": (7, 1),
    "vm_vsrc": (2, 3),
    "va_vcc": (1, 1),
    "sa_sdst": (0, 1),
}
"""(lowest bit, width). A field of all ones waits for nothing."""


@cache
def decode_depctr(imm: int) -> Mapping[str, int]:
    """The fields that wait for something."""
    fields = {name: imm >> low & (1 << width) - 1 for name, (low, width) in DEPCTR_FIELDS.items()}
    return {name: count for name, count in fields.items() if count < (1 << DEPCTR_FIELDS[name][1]) - 1}


def describe_depctr(imm: int) -> str:
    """`va_vdst(0) sa_sdst(0)`."""
    return " ".join(f"{field}({count})" for field, count in decode_depctr(imm).items())


def encode_depctr(fields: Mapping[str, int]) -> int:
    imm = 0xFFFF
    for name, count in fields.items():
        low, width = DEPCTR_FIELDS[name]
        imm = imm & ~((1 << width) - 1 << low) | count << low
    return imm


DELAY_NAMES = (
    "no_dep",
    *(f"valu_dep_{n}" for n in (1, 2, 3, 4)),
    *(f"trans32_dep_{n}" for n in (1, 2, 3)),
    "fma_accum_cycle_1",
    *(f"salu_cycle_{n}" for n in (1, 2, 3)),
)
SKIP_NAMES = ("same", "next", *(f"skip_{n}" for n in (1, 2, 3, 4)))


class Delay(NamedTuple):
    """`s_delay_alu`: a delay for the next instruction, and one for the instruction `skip` after that."""

    first: int
    """An index into DELAY_NAMES, as is `second`."""
    skip: int = 0
    second: int = 0


def decode_delay(imm: int) -> Delay:
    return Delay(imm & 0xF, imm >> 4 & 0x7, imm >> 7 & 0xF)


def encode_delay(delay: Delay) -> int:
    return delay.first | delay.skip << 4 | delay.second << 7


LONGEST_CLAUSE = 64
_CLAUSE_LENGTH_BITS = LONGEST_CLAUSE - 1


def decode_clause(imm: int) -> int:
    """How many instructions an `s_clause` holds together."""
    return (imm & _CLAUSE_LENGTH_BITS) + 1


def encode_clause(length: int, imm: int = 0) -> int:
    """The other bits are those of `imm`."""
    return imm & ~_CLAUSE_LENGTH_BITS | length - 1


SETREG = "s_setreg_b32 s_setreg_imm32_b32"
MODE = 1
"""The number of this hardware register is the same in every generation."""


class RegisterField(NamedTuple):
    """The bits of a hardware register that `s_getreg` reads or `s_setreg` writes."""

    register: int
    first_bit: int
    width: int

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1 << self.first_bit


def decode_hwreg(imm: int) -> RegisterField:
    return RegisterField(imm & 0x3F, imm >> 6 & 0x1F, (imm >> 11 & 0x1F) + 1)


def encode_hwreg(field: RegisterField) -> int:
    return field.register | field.first_bit << 6 | field.width - 1 << 11


MESSAGE_ID_MASK = 0xF
MESSAGE_GS_DONE = 3
MESSAGE_DEALLOC_VGPRS = 3
"""From GFX11, which has no GS_DONE."""
MESSAGE_ORDERED_PS_DONE = 7
