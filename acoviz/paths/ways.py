"""Ways through the control flow from a producer to its consumer, and the branches that they take."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from acoviz.ir import Instruction, Program

Passable = Callable[[int], bool]
_MOST_TURNS = 4
RELATED = "its branches test related values, and no values were found that send them all that way"
_TOO_MANY = "Whether its branches can go that way was not worked out: the program has too many paths."


class Turn(NamedTuple):
    """The way that a branch goes."""

    line: int
    taken: bool


class Route(NamedTuple):
    turns: frozenset[Turn] = frozenset()
    """The branches that must go one way, after the producer."""
    proven: bool = True
    searched: bool = True

    @property
    def remark(self) -> str:
        if not self.searched:
            return _TOO_MANY
        ways = [f"{turn.line} is {'taken' if turn.taken else 'not taken'}" for turn in sorted(self.turns)]
        more = [f"so on for {len(ways) - _MOST_TURNS} more"] * (len(ways) > _MOST_TURNS)
        named = [f"the {'one' if n else 'branch'} at line {way}" for n, way in enumerate(ways[:_MOST_TURNS])]
        *first, last = [*named, *more] or [""]
        return last and f"It happens when {', '.join(first)}{' and ' * bool(first)}{last}."


def _anywhere(block: int) -> bool:
    return True


def _route(program: Program, start: Instruction, end: Instruction, passable: Passable) -> list[int]:
    """The blocks of a shortest way, both ends included. Empty if there is none."""
    if start.id not in program.places or end.id not in program.places:
        return []
    (first, before), (last, after) = program.places[start.id], program.places[end.id]
    if first == last and before < after:
        return [first]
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


def path_through(
    program: Program, stops: Sequence[Instruction], passable: Passable = _anywhere
) -> tuple[Instruction, ...]:
    """The stops, with the branches that a shortest way from each to the next takes."""
    path = [stops[0]]
    for start, end in pairwise(stops):
        for block, following in pairwise(_route(program, start, end, passable)):
            jumps = [each for each in program.blocks[block].instructions[-2:] if each.targets]
            if following != block + 1:
                path += [each for each in jumps if program.blocks[following].label in each.targets][:1] or jumps[-1:]
        path.append(end)
    return tuple(path)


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
