"""Which rows a pass's listing has: every instruction that the pass ever saw or made, under block headings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from acoviz.dataflow import PassTrace
from acoviz.ir import Instruction, Program
from acoviz.views.side_by_side import _differences as differences
from acoviz.views.tokens import brief


class Absent(NamedTuple):
    """A row that only the other trace of a pair has."""

    row: Instruction | int
    program: Program


Row: TypeAlias = Instruction | int | Absent
"""An integer is the heading of that block."""


def rows_of(record: PassTrace) -> list[Instruction | int]:
    rows: list[Instruction | int] = []
    kept = {instruction.id for instruction in record.result.instructions}
    for index, (given, result) in enumerate(zip(record.program.blocks, record.result.blocks, strict=True)):
        code: Sequence[Instruction] = result.instructions
        for earlier in (given.instructions, *(visit.output for visit in record.history[index])):
            if not kept.issuperset([instruction.id for instruction in earlier]):
                code = _with_removed(code, earlier)
        rows.append(index)
        rows += code
    return rows


def _with_removed(code: Sequence[Instruction], earlier: Sequence[Instruction]) -> list[Instruction]:
    """Puts back what only the earlier form of a block has, before the instruction that followed it."""
    present = {instruction.id for instruction in code}
    before: dict[int, list[Instruction]] = {}
    removed: list[Instruction] = []
    for instruction in earlier:
        if instruction.id not in present:
            removed.append(instruction)
        elif removed:
            before[instruction.id], removed = removed, []
    return [each for instruction in code for each in (*before.get(instruction.id, ()), instruction)] + removed


def paired_rows(first: PassTrace, second: PassTrace, side: int) -> tuple[list[Row], list[range]]:
    """The rows of one side of a pair, and where they differ. A row has the same number on both sides."""
    programs = first.program, second.program
    both = rows_of(first), rows_of(second)
    left, right = (
        [program.blocks[row].label if isinstance(row, int) else brief(row, program) for row in rows]
        for rows, program in zip(both, programs, strict=True)
    )
    rows: list[Row] = []
    differing, done = [], 0
    for difference in differences(left, right, 0, 0):
        rows += both[side][done : difference[side].start]
        start, done = len(rows), difference[side].stop
        for owner, part in enumerate(difference):
            owned = both[owner][part.start : part.stop]
            rows += owned if owner == side else [Absent(row, programs[owner]) for row in owned]
        differing.append(range(start, len(rows)))
    rows += both[side][done:]
    return rows, differing
