"""How many wait states a matrix instruction needs before a later use of its registers.

Where AMD's ISA guides or reports from hardware ask for more than LLVM 22 inserts, both figures are given.
"""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from acoviz.isa.cdna.matrix import MatrixOp, MatrixUnit

LONGEST = 20
"""No hazard lasts longer."""


class ResultUse(Enum):
    VALU_READ = auto()
    MEMORY_READ = auto()
    A_OR_B = auto()
    """By another MFMA. An index or a scale counts too."""
    WRITE = auto()


class Wait(NamedTuple):
    llvm: int
    guide: int = 0
    """Set only where it is the larger."""


def after_result(first: MatrixOp, use: ResultUse, cdna: int) -> Wait:
    passes = first.passes
    if cdna == 1:
        return Wait(4 if use is ResultUse.A_OR_B else passes - 1 if use is ResultUse.WRITE else passes + 2)
    if first.unit is MatrixUnit.SGEMM:
        return Wait(passes + 2)
    if first.unit is MatrixUnit.XDL:
        return Wait(passes + 3 + (cdna >= 4 and passes > 2))
    if passes == 4:
        return Wait(9 if use is ResultUse.MEMORY_READ else 6)
    if use is ResultUse.MEMORY_READ:
        return Wait(18)
    return Wait(11, guide=19) if use is ResultUse.WRITE and passes == 16 else Wait(passes + 3)


def before_same_accumulator(both: MatrixOp, cdna: int) -> Wait:
    """The second is the same MFMA as the first, and its C is exactly the first's result, which is forwarded."""
    if both == (MatrixUnit.DGEMM, 4):
        return Wait(4)
    return Wait(2 if cdna >= 3 and both.passes == 2 else 0)


def before_accumulating_otherwise(first: MatrixOp, second: MatrixOp, cdna: int) -> Wait:
    """The second's C is exactly the first's result, but it is another MFMA. From CDNA3 that is not forwarded."""
    if cdna < 3:
        return Wait(0)
    return Wait(2 if first.passes == 2 else 0, guide=max(before_overlapping_accumulator(first, second, cdna)))


def before_overlapping_accumulator(first: MatrixOp, second: MatrixOp, cdna: int) -> Wait:
    """The second's C has some of the first's result, but is not the same registers."""
    passes = first.passes
    if cdna == 1:
        return Wait(2)
    if first.unit is MatrixUnit.DGEMM:
        return Wait(0 if second.unit is MatrixUnit.XDL else 4 if passes == 4 else passes + 1)
    if cdna == 2:
        return Wait(passes + (second.unit is MatrixUnit.DGEMM))
    if first.unit is MatrixUnit.SGEMM:
        return Wait(0, guide=passes) if second.unit is MatrixUnit.XDL else Wait(passes)
    return Wait(passes + 1 + (cdna >= 4 and (passes > 2 or second.unit is MatrixUnit.XDL)))


def before_overwriting_accumulator(first: MatrixOp, cdna: int) -> Wait:
    """Something other than an MFMA writes the C that the first is still reading."""
    if first.unit is not MatrixUnit.XDL:
        return Wait(0)
    return Wait(max(0, first.passes - (3 if cdna == 1 else 1)))
