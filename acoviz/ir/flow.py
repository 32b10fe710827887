"""The shape of a control-flow graph: successors, a forward order, back edges and loops."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from heapq import heapify, heappop, heappush

Edges = Sequence[Sequence[int]]


def _reversed(preds: Edges) -> list[list[int]]:
    succs: list[list[int]] = [[] for _ in preds]
    for block, sources in enumerate(preds):
        for source in sources:
            succs[source].append(block)
    return succs


class Flow:
    """Blocks are indices. ACO prints its blocks in a forward order; assembly may lay them out in any."""

    def __init__(self, linear_preds: Edges, logical_preds: Edges, *, sorted_already: bool):
        pairs = zip(linear_preds, logical_preds, strict=True)
        self.preds = [a if a == b and len(a) < 2 else list(dict.fromkeys((*a, *b))) for a, b in pairs]
        """Over edges of both kinds, as is `succs`."""
        self.succs = _reversed(self.preds)
        self.linear_succs = _reversed(linear_preds)
        self.logical_succs = _reversed(logical_preds)
        self._sorted_already = sorted_already

    @cached_property
    def back_edges(self) -> frozenset[tuple[int, int]]:
        """(latch, header) pairs."""
        if self._sorted_already:
            return frozenset((p, block) for block, preds in enumerate(self.preds) for p in preds if p >= block)
        found, seen, on_path = set(), set(), set()
        for root in range(len(self.preds)):
            stack = [] if root in seen else [(root, iter(self.succs[root]))]
            while stack:
                block, successors = stack[-1]
                seen.add(block)
                on_path.add(block)
                successor = next(successors, None)
                if successor is None:
                    on_path.remove(stack.pop()[0])
                elif successor in on_path:
                    found.add((block, successor))
                elif successor not in seen:
                    stack.append((successor, iter(self.succs[successor])))
        return frozenset(found)

    @cached_property
    def loops(self) -> dict[int, frozenset[int]]:
        """The blocks of each loop, by its header."""
        bodies: dict[int, set[int]] = {}
        for latch, header in sorted(self.back_edges):
            body, work = bodies.setdefault(header, {header}), [latch]
            while work:
                if (block := work.pop()) not in body:
                    body.add(block)
                    work += self.preds[block]
        # A loop with a second entry leaks backwards through it: keep what the header reaches.
        return {header: self._reached(header, body) for header, body in sorted(bodies.items())}

    def _reached(self, start: int, within: set[int]) -> frozenset[int]:
        reached, work = set(), [start]
        while work:
            if (block := work.pop()) in within and block not in reached:
                reached.add(block)
                work += (s for s in self.succs[block] if (block, s) not in self.back_edges)
        return frozenset(reached)

    @cached_property
    def loop_depths(self) -> list[int]:
        depths = [0] * len(self.preds)
        for body in self.loops.values():
            for block in body:
                depths[block] += 1
        return depths

    @cached_property
    def order(self) -> list[int]:
        """Every block after its predecessors, back edges aside, and a loop before what follows it."""
        if self._sorted_already:
            return list(range(len(self.preds)))
        waiting = [sum((p, block) not in self.back_edges for p in preds) for block, preds in enumerate(self.preds)]
        ready = [(-self.loop_depths[block], block) for block, count in enumerate(waiting) if not count]
        heapify(ready)
        order = []
        while ready:
            _, block = heappop(ready)
            order.append(block)
            for successor in self.succs[block]:
                if (block, successor) not in self.back_edges:
                    waiting[successor] -= 1
                    if not waiting[successor]:
                        heappush(ready, (-self.loop_depths[successor], successor))
        return order
