"""How often each block runs: counted by a thread trace, or else guessed from the shape of the graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import TypeAlias

from acoviz.clock.arithmetic import Work, total, work_of
from acoviz.clock.typical import Typical
from acoviz.errors import AcovizError
from acoviz.ir import Block, Measurement, Program
from acoviz.wording import first_few

Trips: TypeAlias = float | Mapping[int, float] | None
"""For all loops, or for some by a line within each."""

_USUAL_TRIPS, _MAIN_TRIPS = 8, 64
"""Where the code does not show them. The first is ACO's guess."""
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
    origin: str = "assumed"
    """Of its trips: assumed, given, counted in the code, or measured."""
    is_main: bool = False
    """Whether it does much of the kernel's work by itself."""

    @property
    def inner(self) -> list[Loop]:
        return [part for part in self.body if isinstance(part, Loop)]

    @property
    def height(self) -> int:
        """0 for an innermost loop."""
        return max((part.height + 1 for part in self.inner), default=0)


Part: TypeAlias = int | Loop


class Frequencies:
    def __init__(
        self, program: Program, typical: Typical, trips: Trips, measurements: Mapping[int, Measurement] | None
    ):
        self._program = program
        self.work = [work_of(block.instructions, program) for block in program.blocks]
        self._outer: dict[Loop, Loop | None] = {}
        self.innermost: dict[int, Loop] = {}
        """The innermost loop of each block that is in one."""
        self.loops: list[Loop] = []
        self.outline = self._nested(program.flow.order, None, 0)
        self._choose_trips(typical, trips)
        mains = {loop.header for loop in self.loops if loop.is_main}
        self._ways = {} if mains and mains.isdisjoint(typical.reached) else typical.ways
        """A launch that misses the main loop is not typical after all."""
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

    def _nested(self, order: Sequence[int], outer: Loop | None, depth: int) -> list[Part]:
        bodies, rank = self._program.flow.loops, self._program.flow.rank
        header, within = outer and outer.header, frozenset(order)
        parts: list[Part] = []
        taken: set[int] = set()
        for block in order:
            if block in taken:
                continue
            if block == header or block not in bodies or depth == _DEEPEST:
                parts.append(block)
                continue
            members = sorted((bodies[block] & within) - taken, key=rank.__getitem__)
            taken.update(members)
            loop = Loop(block, frozenset(members), [], _USUAL_TRIPS, self._name(members))
            self._outer[loop] = outer
            self.loops.append(loop)
            self.innermost.update(dict.fromkeys(members, loop))
            loop.body = self._nested(members, loop, depth + 1)
            parts.append(loop)
        return parts

    def _choose_trips(self, typical: Typical, trips: Trips) -> None:
        for header, count in typical.trips.items():
            if (loop := self.innermost.get(header)) and loop.header == header:
                loop.trips, loop.origin = count, "counted"
        own = {loop: self._own_work(loop) for loop in self.loops if loop.origin == "assumed" or not self._outer[loop]}
        has_matrix, has_flops = (any(work[part] for work in own.values()) for part in (0, 1))
        sizes = {
            loop: work.matrix_flops if has_matrix else work.flops if has_flops else work.bytes
            for loop, work in own.items()
        }
        most = max(sizes.values(), default=0)
        for loop in (each for each, size in sizes.items() if size and 2 * size >= most):
            loop.is_main = True
            loop.trips = _MAIN_TRIPS if loop.origin == "assumed" and not self._is_in_main(loop) else loop.trips
        given = {self._loop_at(line): n for line, n in trips.items()} if isinstance(trips, Mapping) else {}
        for loop, number in (dict.fromkeys(self.loops, trips) if isinstance(trips, float) else given).items():
            loop.trips, loop.origin = number, "given"

    def phases(self) -> Iterable[list[int]]:
        """The blocks of each main loop, of each other outermost loop, and of the rest. Waves crowd alike within one."""
        found: dict[Loop | None, list[int]] = {}
        for block in range(len(self.runs)):
            loop = self.innermost.get(block)
            while loop and not loop.is_main and self._outer[loop]:
                loop = self._outer[loop]
            found.setdefault(loop, []).append(block)
        return found.values()

    def _is_in_main(self, loop: Loop) -> bool:
        outer = self._outer[loop]
        return outer is not None and (outer.is_main or self._is_in_main(outer))

    def _own_work(self, loop: Loop) -> Work:
        """Of one trip, with the inner loops whose trips the code shows."""
        inner = (part for part in loop.inner if part.origin == "counted")
        blocks = ((1.0, self.work[part]) for part in loop.body if isinstance(part, int))
        return total([*blocks, *((part.trips, self._own_work(part)) for part in inner)])

    def _loop_at(self, line: int) -> Loop:
        """The innermost that has the line, or whose label it is."""
        for block, loop in self.innermost.items():
            own = self._program.blocks[block]
            if line == own.line or any(each.line == line for each in own.instructions):
                return loop
        hint = f"It has: {first_few((loop.name for loop in self.loops), 8)}." if self.loops else "It has no loops."
        raise AcovizError(f"trips: line {line} is in no loop", file=self._program.file, hint=hint)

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
            if entries > _RARE**2:
                loop.trips, loop.origin = max(self.runs[loop.header] / entries, 1), "measured"

    def _guess(self) -> None:
        flow, numbers = self._program.flow, {loop.header: number for number, loop in enumerate(self.loops)}
        loops_ahead = [0] * len(self.runs)  # a bit for each loop that a block leads on to
        for block in reversed(flow.order):
            successors = flow.linear_succs[block]
            ahead = reduce(or_, (loops_ahead[each] for each in successors), 0)
            loops_ahead[block] = ahead | (1 << numbers[block] if block in numbers else 0)
            weights = {each: self._weight(block, each) for each in successors}
            if block in self._ways and _RARE**2 not in weights.values():
                ways = self._ways[block]
                weights = {each: ways[each] / ways.total() or _RARE for each in successors}
            # The way round a loop is there for an empty input.
            elif any(loops_ahead[each] == ahead and weights[each] == 1 for each in successors):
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
        outer = self._outer[loop]
        onward = [edge for edge in exits if outer is None or edge[1] in outer.blocks]
        for edge in onward:
            if edge not in self._program.flow.back_edges:
                self.runs[edge[1]] += entries / len(onward)


def _hits(block: Block, measurements: Mapping[int, Measurement]) -> int:
    """The median, since the profiler records some instructions twice and others never."""
    counts = sorted(hits for each in block.instructions if (m := measurements.get(each.id)) and (hits := m.executions))
    return counts[(len(counts) - 1) // 2] if counts else 0
