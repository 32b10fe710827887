"""gfx1250 and gfx1251: how many VALU instructions run beside a WMMA, and so must not touch its registers."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from acoviz.isa.opcodes import matches

ON_MATRIX_UNIT = (
    "v_wmma_*_16x16x32_*f16 v_wmma_*_16x16x64_* v_wmma_*x16x128_* v_swmmac_*_16x16x64_*f16 v_swmmac_*_16x16x128_*"
)
"""The other WMMAs run on the VALU itself, with nothing beside them."""
LONGEST = 17
"""No hazard lasts longer."""


class Spacing(NamedTuple):
    """Before a VALU instruction that is not a WMMA. Another WMMA needs one more."""

    agreed: int
    """Every source asks for at least this."""
    most: int


class _Figures(NamedTuple):
    llvm_22: int
    gfx1250: int
    """This and the next are of later releases of LLVM, or AMD's figure where that is lower."""
    gfx1251: int


_BY_OPCODE = {
    "v_swmmac_*_iu8": _Figures(4, 4, 16),
    "v_swmmac_*": _Figures(2, 2, 8),
    "*_iu8": _Figures(8, 8, 16),
    "*_16x16x32_*": _Figures(4, 4, 8),
    "*_16x16x64_*": _Figures(4, 1, 8),
    "*": _Figures(4, 3, 16),
}
"""By the first pattern that fits."""
_CHOOSES_FORMATS = "*_f8f6f4"
_BY_WIDEST_FORMAT = {4: _Figures(4, 1, 8), 6: _Figures(4, 3, 16), 8: _Figures(8, 3, 16)}


def spacing_after(name: str, modifiers: Mapping[str, str], chip: str) -> Spacing:
    row = _row(name, modifiers.get("matrix_a_fmt", "fp8"), modifiers.get("matrix_b_fmt", "fp8"))
    return Spacing(*sorted((row.llvm_22, row.gfx1251 if chip == "gfx1251" else row.gfx1250)))


@cache
def _row(name: str, *formats: str) -> _Figures:
    if matches(name, _CHOOSES_FORMATS):
        return _BY_WIDEST_FORMAT[max(map(_bits, formats))]
    return next(row for pattern, row in _BY_OPCODE.items() if matches(name, pattern))


def _bits(matrix_format: str) -> int:
    """Of `MATRIX_FMT_BF6`, or of its number: FP8, BF8, FP6, BF6 and FP4 are 0 to 4."""
    return (8, 8, 6, 6, 4)[int(matrix_format)] if matrix_format.isdigit() else int(matrix_format[-1])
