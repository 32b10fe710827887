"""The size of each temporary, and where it is defined."""

from __future__ import annotations

from typing import NamedTuple

from acoviz.ir import Instruction, Program


class Temporary(NamedTuple):
    vgprs: int
    sgprs: int
    is_linear: bool
    """Whether it belongs to the whole wave, as SGPRs and linear VGPRs do."""
    definition: Instruction | None

    @property
    def size(self) -> int:
        return self.vgprs + self.sgprs


_UNDEFINED = Temporary(1, 0, False, None)


class Temporaries(dict[int, Temporary]):
    """By number. One that the text does not define is taken for one VGPR."""

    def __init__(self, program: Program):
        for instruction in program.instructions:
            for each in instruction.definitions:
                if each.temp:
                    size, bank = (each.bytes + 3) // 4, each.bank
                    fields = (0, size, True, instruction) if bank == "s" else (size, 0, bank == "lv", instruction)
                    self[each.temp] = tuple.__new__(Temporary, fields)  # faster than its constructor

    def __missing__(self, temp: int) -> Temporary:
        return _UNDEFINED
