"""Finds the instructions of one program again in another form of it, whose ids and lines may differ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from acoviz.alignment import stretches
from acoviz.ir import Instruction, Program


def _stretches(old: Program, new: Program) -> Iterator[tuple[Sequence[Instruction], Sequence[Instruction], bool]]:
    """Both programs cut into parts that belong together, and whether each pair of parts reads the same."""
    left, right = old.instructions, new.instructions
    for (before, after), is_equal in stretches([each.text for each in left], [each.text for each in right]):
        yield left[before.start : before.stop], right[after.start : after.stop], is_equal


def unchanged(old: Program, new: Program) -> Iterator[tuple[Instruction, Instruction]]:
    """The instructions that an edit left alone, as each program has them."""
    for before, after, same in _stretches(old, new):
        if same:
            yield from zip(before, after, strict=True)


def moved_lines(old: Program, new: Program) -> dict[int, int]:
    """Each line's place in the new program. One that is gone gets what replaced it, or else what followed it."""
    lines, passed, code = {}, 0, new.instructions
    for before, after, _ in _stretches(old, new):
        for offset, instruction in enumerate(before):
            if not instruction.inserted_by:
                place = passed + min(offset, max(len(after) - 1, 0))
                lines[instruction.line] = code[min(place, len(code) - 1)].line
        passed += len(after)
    return lines
