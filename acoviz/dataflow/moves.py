"""Which instructions a pass that reorders has moved."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence

from acoviz.ir import Instruction


def moved_ids(before: Sequence[Instruction], after: Sequence[Instruction]) -> set[int]:
    """The fewest instructions that explain a new order: all but the longest run that kept its order."""
    old_place = {instruction.id: place for place, instruction in enumerate(before)}
    places = [old_place[instruction.id] for instruction in after if instruction.id in old_place]
    run_ends: list[int] = []
    follows: dict[int, int | None] = {}
    for place in places:
        length = bisect_left(run_ends, place)
        follows[place] = run_ends[length - 1] if length else None
        run_ends[length : length + 1] = [place]
    moved = set(places)
    kept = run_ends[-1] if run_ends else None
    while kept is not None:
        moved.remove(kept)
        kept = follows[kept]
    return {before[place].id for place in moved}
