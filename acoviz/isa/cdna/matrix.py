"""CDNA's matrix instructions: which unit runs each, and in how many passes of four clocks.

The pass counts are those of LLVM 22's scheduling models.
"""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from functools import cache
from typing import NamedTuple

from acoviz.isa.opcodes import Opcode, matches

ACCUMULATOR = 2
"""The place of C among the operands. `v_smfmac` has its destination there, and its index after it."""


class MatrixUnit(Enum):
    """Under the names of AMD's guides."""

    XDL = "XDL"
    SGEMM = "SGEMM"
    """32-bit floats, from CDNA3. Earlier chips run them as XDL."""
    DGEMM = "DGEMM"


class MatrixOp(NamedTuple):
    unit: MatrixUnit
    passes: int


DGEMM = "v_mfma_f64_*"
_SGEMM = "*[0-9b]_f32 *[0-9]f32"
_PASSES = {
    "v_mfma_f64_4x4x*": (4, 4, 4, 4),
    "v_mfma_f64_*": (8, 8, 8, 16),
    "*_4x4x*": (2, 2, 2, 2),
    "*_32x32x4*xf32": (8, 8, 8, 8),
    "*_16x16x[124][_bfi]*": (8, 8, 8, 8),
    "*_32x32x[124][_bfi]*": (16, 16, 16, 16),
    "*_16x16x*": (8, 8, 4, 4),
    "*": (16, 16, 8, 8),
}
"""On CDNA1 to CDNA4, by the first pattern that fits. The patterns cover both spellings."""
_CHOOSES_FORMATS = "*_f8f6f4"
"""`cbsz` and `blgp` give the formats of A and B. If either has 8 bits, the passes double."""
_EIGHT_BIT_FORMATS = ("0", "1")


def is_mfma(code: Opcode) -> bool:
    """`v_smfmac` included."""
    return "mfma" in code.traits


def matrix_op(code: Opcode, modifiers: Mapping[str, str], cdna: int) -> MatrixOp:
    op, chooses_formats = _by_opcode(code, cdna)
    if chooses_formats and any(modifiers.get(name, "0") in _EIGHT_BIT_FORMATS for name in ("cbsz", "blgp")):
        return MatrixOp(op.unit, 2 * op.passes)
    return op


@cache
def _by_opcode(code: Opcode, cdna: int) -> tuple[MatrixOp, bool]:
    name = code.name
    passes = next(row[cdna - 1] for patterns, row in _PASSES.items() if matches(name, patterns))
    unit = (
        MatrixUnit.DGEMM
        if matches(name, DGEMM)
        else MatrixUnit.SGEMM
        if cdna >= 3 and matches(name, _SGEMM)
        else MatrixUnit.XDL
    )
    return MatrixOp(unit, passes), matches(name, _CHOOSES_FORMATS)
