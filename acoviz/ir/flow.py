"""The shape of a control-flow graph: successors, a forward order, back edges and loops, and a worklist."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property, reduce
from heapq import heapify, heappop, heappush
from itertools import count
from operator import and_
from typing import Generic, TypeVar

Edges = Sequence[Sequence[int]]
Item = TypeVar("Item", bound=Hashable)


class Worklist(Generic[Item]):
    """What an analysis has yet to visit. A loop over it takes the lowest rank first, and may add more as it goes."""

    def __init__(self, rank: Callable[[Item], int], items: Iterable[Item] = ()):
        self._rank = rank
        self._heap: list[tuple[int, int, Item]] = []
        self._waiting: set[Item] = set()
        self._arrivals = count()
        self.add(*items)

    def add(self, *items: Item) -> None:
        """An item that is waiting already is not added again."""
        for item in items:
            if item not in self._waiting:
                self._waiting.add(item)
                heappush(self._heap, (self._rank(item), next(self._arrivals), item))

    def __len__(self) -> int:
        return len(self._heap)

    def __iter__(self) -> Iterator[Item]:
        while self._heap:
            *_, item = heappop(self._heap)
            self._waiting.remove(item)
            yield item


def _reversed(preds: Edges) -> list[list[int]]:
    succs: list[list[int]] = [[] for _ in preds]
    for block, sources in enumerate(preds):
        for source in sources:
            succs[source].append(block)
    return succs


def _outermost(folded: dict[int, int], block: int) -> int:
    path = []
    while block in folded:
        path.append(block)
        block = folded[block]
    folded.update(dict.fromkeys(path, block))
    return block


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
        spans = self._search_spans
        edges = ((pred, block) for block, preds in enumerate(self.preds) for pred in preds)
        return frozenset((pred, block) for pred, block in edges if spans[pred].start in spans[block])

    @cached_property
    def loop_headers(self) -> frozenset[int]:
        return frozenset(header for _, header in self.back_edges)

    @cached_property
    def _search_spans(self) -> dict[int, range]:
        """In the order of a depth-first search: the times at which each block and those below it were entered."""
        spans: dict[int, range] = {}
        for root in range(len(self.preds)):
            stack = [] if root in spans else [(root, len(spans), iter(self.succs[root]))]
            spans.setdefault(root, range(0))
            while stack:
                block, entered, successors = stack[-1]
                successor = next(successors, None)
                if successor is None:
                    spans[block] = range(entered, len(spans))
                    stack.pop()
                elif successor not in spans:
                    stack.append((successor, len(spans), iter(self.succs[successor])))
                    spans[successor] = range(0)
        return spans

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
        """Inner loops are folded into their headers first, so the time does not grow with the depth."""
        spans, headers = self._search_spans, self.loop_headers
        enclosing: dict[int, int] = {}
        folded: dict[int, int] = {}
        for header in filter(headers.__contains__, reversed(spans)):
            work = list(self.preds[header])
            while work:
                block = _outermost(folded, work.pop())
                if block != header and spans[block].start in spans[header]:
                    enclosing[block] = folded[block] = header
                    work += self.preds[block]
        depths = [0] * len(self.preds)
        for block in spans:
            depths[block] = (block in headers) + (depths[enclosing[block]] if block in enclosing else 0)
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

    @cached_property
    def rank(self) -> dict[int, int]:
        """Each block's position in `order`."""
        return {block: position for position, block in enumerate(self.order)}

    def worklist(self, blocks: Iterable[int], *, backward: bool = False) -> Worklist[int]:
        """Blocks to visit in `order`, or against it."""
        rank = self.rank
        return Worklist((lambda block: -rank[block]) if backward else rank.__getitem__, blocks)

    @cached_property
    def postdominators(self) -> list[int]:
        """For each block, with a bit for each: those that every linear way from it to an end passes."""
        found = [-1] * len(self.preds)
        work = self.worklist(self.order, backward=True)
        for block in work:
            passed = reduce(and_, [found[each] for each in self.linear_succs[block]] or [0]) | 1 << block
            if passed != found[block]:
                found[block] = passed
                work.add(*self.preds[block])
        return [max(each, 0) for each in found]
