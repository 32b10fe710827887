"""One block before and after a scheduler, as the picture of its moves and the explorer's sketch both draw it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from acoviz.dataflow.moves import Use, first_uses, is_load, moved_ids
from acoviz.ir import Instruction, Program
from acoviz.isa.counters import EXP, KM, LGKM, SAMPLE, VM, Counter
from acoviz.isa.opcodes import Format


class Reordering:
    """Its pairs have the old order first and the new one second."""

    def __init__(self, before: Program, after: Program, block: int):
        self.program, self.block = before, block
        self.code = before.blocks[block].instructions, after.blocks[block].instructions

    @cached_property
    def places(self) -> Sequence[dict[int, int]]:
        """By id."""
        return [{each.id: place for place, each in enumerate(code)} for code in self.code]

    @cached_property
    def uses(self) -> Sequence[dict[int, Use]]:
        return [first_uses(code) for code in self.code]

    @cached_property
    def moved(self) -> set[int]:
        return moved_ids(*self.code)

    @property
    def rows(self) -> int:
        return max(map(len, self.code))

    def gains(self) -> dict[int, int]:
        """By id, how much further from its use each load has got."""
        old, new = self.uses
        return {load: use.distance - old[load].distance for load, use in new.items() if load in old}

    def crossing(self, rows: range) -> list[tuple[Instruction, int, int]]:
        """The instructions that stand in these rows on either side, each with its two places."""
        old, new = self.places
        shown = {each.id: each for code in self.code for each in code[rows.start : rows.stop]}
        return [(each, old[each.id], new[each.id]) for each in shown.values() if each.id in old and each.id in new]

    def counter_of(self, instruction: Instruction) -> Counter | None:
        """The counter that a load is waited for on, which gives it its colour."""
        code, is_split = instruction.opcode, self.program.target.has.split_counters
        if not is_load(instruction):
            return None
        if code.is_smem or code.is_ds:
            return KM if code.is_smem and is_split else LGKM
        if code.format is Format.LDSDIR:
            return EXP
        return SAMPLE if is_split and code.name.startswith(("image_sample", "image_gather")) else VM
