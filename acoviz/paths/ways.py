"""Ways through the control flow from a producer to its consumer, and the branches that they take."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from acoviz.ir import Instruction, Program

Passable = Callable[[int], bool]


def _anywhere(block: int) -> bool:
    return True


def _route(program: Program, start: Instruction, end: Instruction, passable: Passable) -> list[int]:
    """The blocks of a shortest way, both ends included. Empty if there is none."""
    if start.id not in program.places or end.id not in program.places:
        return []
    (first, before), (last, after) = program.places[start.id], program.places[end.id]
    if first == last and before < after:
        return [first]
    return _shortest(program, first, last, passable)


def _shortest(program: Program, first: int, last: int, passable: Passable) -> list[int]:
    onward: dict[int, int] = {}
    work = deque([last])
    while work and first not in onward:
        block = work.popleft()
        for pred in program.blocks[block].linear_preds:
            if pred not in onward and passable(pred):
                onward[pred] = block
                work.append(pred)
    route = [first, onward[first]] if first in onward else []
    while route and route[-1] != last:
        route.append(onward[route[-1]])
    return route


def path_along(
    program: Program, start: Instruction, blocks: Sequence[int], end: Instruction
) -> tuple[Instruction, ...]:
    """The two, with the branches that lead through these blocks. Where some are left out, the shortest way is taken."""
    filled = [blocks[0]]
    for block in blocks[1:]:
        filled += _shortest(program, filled[-1], block, _anywhere)[1:]
    return start, *_jumps(program, filled), end


def path_through(
    program: Program, stops: Sequence[Instruction], passable: Passable = _anywhere
) -> tuple[Instruction, ...]:
    """The stops, with the branches that a shortest way from each to the next takes."""
    path = [stops[0]]
    for start, end in pairwise(stops):
        path += *_jumps(program, _route(program, start, end, passable)), end
    return tuple(path)


def _jumps(program: Program, blocks: Sequence[int]) -> Iterator[Instruction]:
    for block, following in pairwise(blocks):
        jumps = [each for each in program.blocks[block].instructions[-2:] if each.targets]
        if following != block + 1:
            yield from [each for each in jumps if program.blocks[following].label in each.targets][:1] or jumps[-1:]


def blocks_through(program: Program, stops: Sequence[Instruction]) -> tuple[int, ...]:
    """The blocks of a shortest way from each stop to the next, in the order in which they run."""
    blocks: list[int] = []
    for start, end in pairwise(stops):
        route = _route(program, start, end, _anywhere)
        blocks += route[1:] if blocks else route
    return tuple(blocks)


def instructions_between(program: Program, stops: Sequence[Instruction]) -> Iterator[Instruction]:
    """All that a shortest way from each stop to the next goes past."""
    for start, end in pairwise(stops):
        route = _route(program, start, end, _anywhere)
        for index, block in enumerate(route):
            first = program.places[start.id][1] + 1 if index == 0 else 0
            last = program.places[end.id][1] if index == len(route) - 1 else None
            yield from program.blocks[block].instructions[first:last]
