"""How often each block runs: counted by a thread trace, or else guessed from the shape of the graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import TypeAlias

from acoviz.ir import Block, Measurement, Program

DEFAULT_TRIPS = 8
"""ACO's guess for a loop."""
_RARE = 0.001
"""The weight of a way that is seldom taken, where another way has 1."""
_DEEPEST = 8
"""Loops nested deeper than this are taken to run once."""


@dataclass(eq=False)
class Loop:
    header: int
    blocks: frozenset[int]
    body: list[Part]
    """Its own blocks and its inner loops, in a forward order."""
    trips: float
    """For each time that it is entered."""
    name: str
    """`loop at lines 20-45`."""

    @property
    def height(self) -> int:
        """0 for an innermost loop."""
        return max((part.height + 1 for part in self.body if isinstance(part, Loop)), default=0)


Part: TypeAlias = int | Loop


class Frequencies:
    def __init__(self, program: Program, trips: float, measurements: Mapping[int, Measurement] | None):
        self._program = program
        self._default_trips = trips
        self.innermost: dict[int, Loop] = {}
        """The innermost loop of each block that is in one."""
        self.loops: list[Loop] = []
        self.outline = self._nested(program.flow.order, None, 0)
        self.runs = [0.0] * len(program.blocks)
        """Of each block, for one wave."""
        self.chances: dict[tuple[int, int], float] = {}
        """That the first block is followed by the second."""
        self.waves = 1
        """How many waves the measurements add up."""
        if measurements:
            self._count(measurements)
        else:
            self._guess()

    def _nested(self, order: Sequence[int], header: int | None, depth: int) -> list[Part]:
        bodies = self._program.flow.loops
        parts: list[Part] = []
        taken: set[int] = set()
        for block in order:
            if block in taken:
                continue
            if block == header or block not in bodies or depth == _DEEPEST:
                parts.append(block)
                continue
            members = [each for each in order if each in bodies[block] and each not in taken]
            taken.update(members)
            loop = Loop(block, frozenset(members), [], self._default_trips, self._name(members))
            self.loops.append(loop)
            self.innermost.update(dict.fromkeys(members, loop))
            loop.body = self._nested(members, block, depth + 1)
            parts.append(loop)
        return parts

    def _name(self, blocks: Sequence[int]) -> str:
        code = (self._program.blocks[block].instructions for block in blocks)
        lines = [each.line for instructions in code for each in (*instructions[:1], *instructions[-1:])]
        return f"loop at lines {min(lines, default=0)}-{max(lines, default=0)}"

    def _share_out(self, block: int, weights: Mapping[int, float]) -> None:
        total = sum(weights.values())
        self.chances.update({(block, successor): weight / total for successor, weight in weights.items()})

    def _count(self, measurements: Mapping[int, Measurement]) -> None:
        flow = self._program.flow
        hits = [_hits(block, measurements) for block in self._program.blocks]
        recorded = (measurements.get(each.id) for each in self._program.instructions if each.name != "s_barrier")
        self.waves = next((each.executions for each in recorded if each and each.executions), 1)
        self.runs = [each / self.waves for each in hits]
        for block, successors in enumerate(flow.linear_succs):
            # A successor with no other way in tells how often its edge was taken. The others share what is left.
            known = {each: self.runs[each] for each in successors if len(flow.preds[each]) == 1}
            rest = max(self.runs[block] - sum(known.values()), 0)
            weights = {each: known.get(each, min(rest, self.runs[each])) for each in successors}
            self._share_out(block, {each: weight + _RARE**2 for each, weight in weights.items()})
        for loop in self.loops:
            outside = set(flow.preds[loop.header]) - loop.blocks
            entries = sum(self.runs[pred] * self.chances.get((pred, loop.header), 0) for pred in outside)
            loop.trips = max(self.runs[loop.header] / entries, 1) if entries > _RARE**2 else self._default_trips

    def _guess(self) -> None:
        flow, numbers = self._program.flow, {loop.header: number for number, loop in enumerate(self.loops)}
        loops_ahead = [0] * len(self.runs)  # a bit for each loop that a block leads on to
        for block in reversed(flow.order):
            successors = flow.linear_succs[block]
            ahead = reduce(or_, (loops_ahead[each] for each in successors), 0)
            loops_ahead[block] = ahead | (1 << numbers[block] if block in numbers else 0)
            weights = {each: self._weight(block, each) for each in successors}
            # The way round a loop is there for an empty input.
            if any(loops_ahead[each] == ahead and weights[each] == 1 for each in successors):
                weights = {each: w if loops_ahead[each] == ahead else min(w, _RARE) for each, w in weights.items()}
            self._share_out(block, weights)
        self.runs[0] = 1
        self._spread(self.outline)

    def _weight(self, block: int, successor: int) -> float:
        """Loops go on, some lane is active on either side of an if, and early exits are rare. The rest is even."""
        blocks, loop = self._program.blocks, self.innermost.get(block)
        if loop and successor not in loop.blocks:
            return _RARE**2
        for last in blocks[block].instructions[-1:]:
            taken = blocks[successor].label in last.targets
            if last.name == ("s_cbranch_execz" if taken else "s_cbranch_execnz"):
                return _RARE
        code = blocks[successor].instructions
        return _RARE if 0 < len(code) <= 3 and "end" in code[-1].opcode.traits else 1

    def _spread(self, parts: Sequence[Part]) -> None:
        flow = self._program.flow
        for part in parts:
            if isinstance(part, int):
                for successor in flow.linear_succs[part]:
                    stays = part not in self.innermost or successor in self.innermost[part].blocks
                    if stays and (part, successor) not in flow.back_edges:
                        self.runs[successor] += self.runs[part] * self.chances[part, successor]
                continue
            entries = self.runs[part.header]
            self.runs[part.header] *= part.trips
            self._spread(part.body)
            self._leave(part, entries)

    def _leave(self, loop: Loop, entries: float) -> None:
        """Whatever enters a loop leaves it again, by its exits in equal parts."""
        succs = self._program.flow.linear_succs
        exits = [(block, each) for block in sorted(loop.blocks) for each in succs[block] if each not in loop.blocks]
        outer = next((each for each in reversed(self.loops) if each is not loop and loop.blocks <= each.blocks), None)
        onward = [edge for edge in exits if outer is None or edge[1] in outer.blocks]
        for edge in onward:
            if edge not in self._program.flow.back_edges:
                self.runs[edge[1]] += entries / len(onward)


def _hits(block: Block, measurements: Mapping[int, Measurement]) -> int:
    """The median, since the profiler records some instructions twice and others never."""
    counts = sorted(hits for each in block.instructions if (m := measurements.get(each.id)) and (hits := m.executions))
    return counts[(len(counts) - 1) // 2] if counts else 0
