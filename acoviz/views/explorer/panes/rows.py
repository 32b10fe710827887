"""Which rows a pass's listing has: every instruction that the pass ever saw or made, under block headings."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from acoviz.alignment import differences
from acoviz.dataflow import PassTrace
from acoviz.ir import Instruction
from acoviz.views.explorer.scene import Scene


class Absent(NamedTuple):
    """A row that only the other trace of a pair has."""

    row: Instruction | int
    scene: Scene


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


def _after_previous(given: Sequence[int], row: int) -> int:
    earlier = bisect_left(given, row)
    return given[earlier - 1] + 1 if earlier else 0


def _row_differences(
    both: Sequence[Sequence[Instruction | int]], texts: Sequence[Sequence[str]], given: Sequence[Sequence[int]]
) -> Iterator[tuple[range, range]]:
    """The `given` rows, which each trace's input has, are matched first.

    So an inserted wait is never taken for a like one before another instruction.
    """
    unmatched = list(differences([texts[0][n] for n in given[0]], [texts[1][n] for n in given[1]]))
    anchors = []
    for side in (0, 1):
        skipped = {given[side][n] for difference in unmatched for n in difference[side]}
        anchors.append([*(n for n in given[side] if n not in skipped), len(both[side])])
    i = j = 0
    for next_i, next_j in zip(*anchors, strict=True):
        # What was inserted straight before the next matched row belongs to that, not to the changed rows above it.
        own = _after_previous(given[0], next_i), _after_previous(given[1], next_j)
        for stop_i, stop_j in (own, (next_i, next_j)):
            left, right = texts[0][i:stop_i], texts[1][j:stop_j]
            for one, other in differences(left, right):
                yield range(i + one.start, i + one.stop), range(j + other.start, j + other.stop)
            i, j = stop_i, stop_j
        i, j = i + 1, j + 1


def _compared_text(scene: Scene, row: Instruction | int) -> str:
    """A branch reads the same whether it has its distance or the editor's label."""
    if isinstance(row, int):
        return scene.trace.program.blocks[row].label
    return scene.code.text(scene.labelled.get(row.id, row))


def paired_rows(scenes: Sequence[Scene], passes: Sequence[int], side: int) -> tuple[list[Row], list[range]]:
    """One side's rows for a pass of each scene, and where they differ. A row has the same number on both sides."""
    both, texts, given = [], [], []
    for scene, index in zip(scenes, passes, strict=True):
        program, own = scene.trace.program, rows_of(scene.trace.passes[index])
        both.append(own)
        texts.append([_compared_text(scene, row) for row in own])
        given.append([n for n, row in enumerate(own) if isinstance(row, int) or row.id in program.places])
    rows: list[Row] = []
    differing, done = [], 0
    for difference in _row_differences(both, texts, given):
        rows += both[side][done : difference[side].start]
        start, done = len(rows), difference[side].stop
        for owner, part in enumerate(difference):
            owned = both[owner][part.start : part.stop]
            rows += owned if owner == side else [Absent(row, scenes[owner]) for row in owned]
        differing.append(range(start, len(rows)))
    rows += both[side][done:]
    return rows, differing
