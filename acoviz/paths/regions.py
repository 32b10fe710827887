"""Stretches of the control flow that a search can step over: whichever way their branches go, they end in one block."""

from __future__ import annotations

from functools import cached_property

from acoviz.ir import Program


class Regions:
    """A region is a run of blocks in the flow's order. Its loops are taken to end."""

    def __init__(self, program: Program):
        self._program = program
        self._flow = program.flow
        self._starts: dict[int, int | None] = {}
        self._earliest: dict[int, int] = {}

    def forward_preds(self, block: int) -> list[int]:
        """The earliest first, which is the one that skips most."""
        rank = self._flow.rank
        preds = dict.fromkeys(self._program.blocks[block].linear_preds)
        return sorted((each for each in preds if rank[each] < rank[block]), key=rank.__getitem__)

    def latches(self, block: int) -> list[int]:
        rank = self._flow.rank
        return [each for each in self._program.blocks[block].linear_preds if rank[each] >= rank[block]]

    def start_before(self, block: int) -> int | None:
        """The nearest block that every way to this one passes, and from which every way leads here."""
        if block not in self._starts:
            self._starts[block] = self._find_start(block)
        return self._starts[block]

    def _find_start(self, block: int) -> int | None:
        rank, end = self._flow.rank, self._flow.rank[block]
        if not (preds := self.forward_preds(block)):
            return None
        first = rank[preds[0]]
        for place in range(end - 1, -1, -1):
            inner = self._flow.order[place]
            succs = [rank[each] for each in self._flow.linear_succs[inner]]
            if not succs or max(succs) > end:
                return None
            first = min(first, min(succs) - 1)
            if place <= first:
                return inner
            preds = [rank[each] for each in self._program.blocks[inner].linear_preds]
            if not preds or max(preds) >= end or min(preds) >= place:
                return None
            first = min(first, *preds)
        return None

    def earliest_before(self, block: int) -> int:
        """`start_before`, again and again. It may be the block itself."""
        chain = []
        while block not in self._earliest:
            chain.append(block)
            if (start := self.start_before(block)) is None or self.has_side_entry(block):
                self._earliest[block] = block
            else:
                block = start
        self._earliest.update(dict.fromkeys(chain, self._earliest[block]))
        return self._earliest[block]

    def has_side_entry(self, header: int) -> bool:
        """Whether its loop can be entered without passing it."""
        return header in self._flow.loop_headers and header in self._with_side_entry

    @cached_property
    def _with_side_entry(self) -> set[int]:
        blocks = self._program.blocks
        return {
            header
            for header, body in self._flow.loops.items()
            if not all(body.issuperset(blocks[each].linear_preds) for each in body if each != header)
        }

    @cached_property
    def spans(self) -> list[range]:
        """By rank: the ranks of the outermost loop around a block, or only its own."""
        rank = self._flow.rank
        ends = list(range(len(rank)))
        for latch, header in self._flow.back_edges:
            ends[rank[header]] = max(ends[rank[header]], rank[latch])
        spans: list[range] = []
        last = 0
        for place, end in enumerate(ends):
            if place == (last := max(last, end)):
                spans += [range(len(spans), last + 1)] * (last + 1 - len(spans))
        return spans
