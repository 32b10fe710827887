"""Finds the join at which two paths brought an operation with different ages, and so decided the count of a wait."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from enum import Enum, auto
from typing import Any, NamedTuple

from acoviz.dataflow.record import PassTrace
from acoviz.ir import Instruction, Program
from acoviz.wording import counted, name_lines

_MOST_BLOCKS = 500
"""The search gives up beyond this, so that asking about every wait stays linear."""


class Way(Enum):
    """The one with the fewest younger operations."""

    SKIPPING = auto()
    FIRST_TRIP = auto()
    LATER_TRIPS = auto()


class Fork(NamedTuple):
    branch: Instruction
    """The branch that parts the two ways. For a loop, the one that goes back."""
    way: Way
    more: int
    """How many more younger operations the other way has."""

    def clause(self, noun: str, otherwise: str) -> str:
        """To follow "because". `noun` names a younger operation, and `otherwise` is the wait for the other way."""
        younger = counted(self.more, f"younger {noun}")
        if self.way is Way.SKIPPING:
            return f"the branch at {self.branch.where} can skip {younger}; otherwise {otherwise} would do"
        loop = f"the loop that ends at {self.branch.where}"
        if self.way is Way.FIRST_TRIP:
            return f"the first trip of {loop} lacks {younger}; on later trips {otherwise} would do"
        return f"later trips of {loop} lack {younger}; on the first {otherwise} would do"


def deciding_fork(
    record: PassTrace, wait: Instruction, producers: Collection[Instruction], age_in: Callable[[Any], int | None]
) -> Fork | None:
    """`age_in` gives the operation's age in one of the record's states, or None if it is not in flight there."""
    program = record.result
    flow, places = program.flow, [program.places[each.id] for each in producers if each.id in program.places]
    block, position = program.places[wait.id]
    if any(place[0] == block and place[1] < position for place in places):
        return None
    issuing, seen = {place[0] for place in places}, {block}
    while len(seen) < _MOST_BLOCKS:
        visited = (pred for pred in program.blocks[block].linear_preds if record.history[pred])
        ages = {pred: age for pred in visited if (age := age_in(record.history[pred][-1].exit)) is not None}
        if not ages:
            break
        least = [pred for pred in ages if ages[pred] == min(ages.values())]
        if others := [pred for pred in ages if pred not in least]:
            other = min(others, key=ages.__getitem__)
            return _fork(program, block, least[0], other, ages[other] - ages[least[0]])
        # Ways that bring the same age have decided nothing, so the search goes on above them.
        parted = _parting(program, [pred for pred in least if (pred, block) not in flow.back_edges] or least[:1])
        block = parted[-1]
        if block in seen or not issuing.isdisjoint(parted):
            break
        seen.update(parted)
    return None


def _parting(program: Program, ends: Iterable[int]) -> list[int]:
    """The blocks on the ways back from `ends`. The last is the one at which those ways part."""
    flow, passed = program.flow, []
    work = flow.worklist(ends, backward=True)
    for block in work:
        passed.append(block)
        if not work or len(passed) == _MOST_BLOCKS:
            break
        work.add(*(pred for pred in program.blocks[block].linear_preds if (pred, block) not in flow.back_edges))
    return passed


def _fork(program: Program, join: int, least: int, other: int, more: int) -> Fork | None:
    back_edges = program.flow.back_edges
    if ((least, join) in back_edges) == ((other, join) in back_edges):
        block, way = _parting(program, (least, other))[-1], Way.SKIPPING
    else:
        block, way = (least, Way.LATER_TRIPS) if (least, join) in back_edges else (other, Way.FIRST_TRIP)
    branches = [each for each in program.blocks[block].instructions[-2:] if each.targets]
    return Fork(branches[0], way, more) if branches else None


def _on_previous_trip(program: Program, producer: Instruction, consumer: Instruction) -> bool:
    """Whether only a back edge leads from the one to the other."""
    if producer.id not in program.places or consumer.id not in program.places:
        return False
    (first, before), (last, after) = program.places[producer.id], program.places[consumer.id]
    return (program.flow.rank[first], before) >= (program.flow.rank[last], after)


def issued_at(program: Program, producers: Collection[Instruction], consumer: Instruction, conjunction: str) -> str:
    """`at line 3`, `at line 9 on the previous trip`, or `at line 3, or at line 9 on the previous trip`."""
    earlier = [each for each in producers if _on_previous_trip(program, each, consumer)]
    same = [each for each in producers if not _on_previous_trip(program, each, consumer)]
    parts = [f"at {name_lines(same, conjunction)}"] if same else []
    parts += [f"at {name_lines(earlier, conjunction)} on the previous trip"] if earlier else []
    return f", {conjunction} ".join(parts)
