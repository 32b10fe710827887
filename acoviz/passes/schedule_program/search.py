"""One search for instructions to move, and the count of live registers as they move."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from enum import StrEnum
from typing import ClassVar, NamedTuple, Self

from acoviz.dataflow import Evidence
from acoviz.ir import Instruction
from acoviz.ir.capacity import Registers
from acoviz.passes.liveness import Footprint


class Kind(StrEnum):
    """What the scheduler has in hand."""

    VECTOR_LOAD = "vector load"
    SCALAR_LOAD = "scalar load"
    LDS_LOAD = "LDS load"
    STORE = "store"
    POSITION_EXPORT = "position export"
    BARRIER_SIGNAL = "barrier signal"
    BARRIER_WAIT = "barrier wait"


class Obstacle(StrEnum):
    """Why a candidate does not move, or why a search ends. These are the rules of the pass's reasons."""

    DEPENDENCE = "dependence"
    SHARED_OPERAND = "shared-operand"
    """The move would change which instruction is the last to read a value."""
    REGISTERS = "registers"
    BARRIER = "barrier"
    ALIASING = "aliasing"
    LDS_ALIASING = "lds-aliasing"
    EXEC = "exec"
    ORDER = "order"
    """Exports stay where they are. Messages keep their order, as do spills."""
    FIXED = "fixed"
    OTHER_ACCESS = "other-access"
    """The move would be right, but would cost another memory access or barrier what it has gained."""
    SCALAR_LOAD = "scalar-load"
    """The move would bring an earlier scalar load too near to its use."""
    CLAUSE = "clause"
    """The search has met an access that could share a clause with the one in hand."""
    WINDOW = "window"
    MOVES = "moves"


class CandidateVerdict(NamedTuple):
    """What became of one candidate. It moved if there is no obstacle."""

    candidate: Instruction | None
    obstacle: Obstacle | None = None
    culprit: Instruction | None = None
    """The instruction that it could not cross."""
    temp: int = 0
    """The temporary that ties the two together."""
    demand: tuple[int, int] = (0, 0)
    """The most VGPRs and SGPRs that the move needs, or would have needed."""
    run: Sequence[Footprint] = ()
    """The candidate, and the arithmetic after it that fared the same."""

    @property
    def named(self) -> tuple[Instruction, ...]:
        return tuple(filter(None, (self.candidate, self.culprit)))


class Search(Evidence):
    """The instruction in hand, `load`, and what has become of the candidates so far.

    The candidates that move land together in one gap, next to the load or its first use. All that they cross is in
    `stayed`, so the demand after a move follows from three counts, and the block is rewritten only at the end.
    """

    above: ClassVar[bool]
    """Whether it looks above the load, and not below its first use."""

    def __init__(self, kind: Kind, load: Instruction, place: int, live: tuple[int, int], window: int, moves: int):
        self.kind, self.load = kind, load
        self.window = self.whole_window = window
        """How many more candidates it may look at, and how many in all."""
        self.moves = moves
        """How many the load has had, in both directions."""
        self.place = self.start = place
        """In the block: of the next candidate, and of the first instruction of `stayed`."""
        self.stayed: list[Footprint] = []
        """The load or its first use, then each candidate that did not move."""
        self.moved: list[Footprint] = []
        self.verdicts: list[CandidateVerdict] = []
        self.end: CandidateVerdict | None = None
        self.clause: CandidateVerdict | None = None
        """If it ended at a clause within reach, whether that came down to the load."""
        self.out_of_registers: CandidateVerdict | None = None
        """The first move that there were not enough registers for."""
        self.effects = 0
        """Of `stayed`, as `Conflicts` has them."""
        self.linked: dict[int, Instruction] = {}
        """The temporaries that make a candidate depend on one of `stayed`, or one of `stayed` on it."""
        self.shared: dict[int, Instruction] = {}
        """Those whose last reader would change."""
        self.gap = self.edge = live
        """The registers that are live in the gap, and between `stayed` and the next candidate."""
        self.peak = 0, 0
        """The highest demand among `stayed`."""

    def candidates(self, order: list[Footprint], most: int) -> list[Footprint]:
        """The next ones, nearest first."""
        if self.above:
            return order[max(self.place - most + 1, 0) : self.place + 1][::-1]
        return order[self.place : self.place + most]

    def copy(self) -> Self:
        new = copy(self)
        new.stayed, new.moved, new.verdicts = self.stayed.copy(), self.moved.copy(), self.verdicts.copy()
        new.linked, new.shared = self.linked.copy(), self.shared.copy()
        return new

    @abstractmethod
    def tie(self, candidate: Footprint) -> CandidateVerdict | None:
        """The temporary, if any, that keeps a candidate from crossing `stayed`."""

    @abstractmethod
    def move(
        self, candidates: Sequence[Footprint], arithmetic: Mapping[Footprint, int], limit: Registers
    ) -> CandidateVerdict:
        """Move the first, if the demand stays within the limit; and then as many more as are free arithmetic."""

    @abstractmethod
    def leave(self, candidates: Sequence[Footprint], arithmetic: Mapping[Footprint, int]) -> int:
        """Leave the first, and then as many more as are arithmetic with a dependence. Returns how many."""

    def _moved(self, candidates: Sequence[Footprint], count: int, demand: tuple[int, int]) -> CandidateVerdict:
        self.moved += (run := candidates[:count])
        self.place += -count if self.above else count
        self.moves += count
        return CandidateVerdict(
            candidates[0].needs.instruction, None if count else Obstacle.REGISTERS, None, 0, demand, run
        )

    @abstractmethod
    def rewrite(self, order: list[Footprint]) -> None:
        """Make the moves in the block."""


class SearchAbove(Search):
    above = True

    def tie(self, candidate: Footprint) -> CandidateVerdict | None:
        needs = candidate.needs
        for temp in needs.defines:
            if temp in self.linked:
                return CandidateVerdict(needs.instruction, Obstacle.DEPENDENCE, self.linked[temp], temp)
        for temp in needs.reads:
            if temp in self.shared:
                return CandidateVerdict(needs.instruction, Obstacle.SHARED_OPERAND, self.shared[temp], temp)
        return None

    def move(
        self, candidates: Sequence[Footprint], arithmetic: Mapping[Footprint, int], limit: Registers
    ) -> CandidateVerdict:
        (gap_v, gap_s), (peak_v, peak_s), (most_v, most_s) = self.gap, self.peak, limit
        is_unlinked, is_unshared = self.linked.keys().isdisjoint, self.shared.keys().isdisjoint
        count, demand = 0, (0, 0)
        for each in candidates:
            if count and not (each in arithmetic and is_unlinked(each.needs.defines) and is_unshared(each.needs.reads)):
                break
            added_v, added_s = each.added_vgprs, each.added_sgprs
            needed = max(peak_v - added_v, gap_v + each.extra_vgprs), max(peak_s - added_s, gap_s + each.extra_sgprs)
            if needed[0] > most_v or needed[1] > most_s:
                demand = demand if count else needed
                break
            gap_v, gap_s, peak_v, peak_s = gap_v - added_v, gap_s - added_s, peak_v - added_v, peak_s - added_s
            count, demand = count + 1, max(demand, needed)
        self.edge = self.edge[0] + gap_v - self.gap[0], self.edge[1] + gap_s - self.gap[1]
        self.gap, self.peak = (gap_v, gap_s), (peak_v, peak_s)
        return self._moved(candidates, count, demand)

    def leave(self, candidates: Sequence[Footprint], arithmetic: Mapping[Footprint, int]) -> int:
        (edge_v, edge_s), (peak_v, peak_s), linked, shared = self.edge, self.peak, self.linked, self.shared
        count, is_unlinked = 0, linked.keys().isdisjoint
        # For a scalar load, ACO keeps all readers of a value in their order.
        keeps_all = self.kind is Kind.SCALAR_LOAD
        for each in candidates:
            instruction, defines, reads = each.needs[:3]
            if count and (each not in arithmetic or is_unlinked(defines)):
                break
            for temp in reads:
                linked[temp] = instruction
            for temp in reads if keeps_all else each.ends:
                shared[temp] = instruction
            peak_v, peak_s = max(peak_v, edge_v + each.extra_vgprs), max(peak_s, edge_s + each.extra_sgprs)
            edge_v, edge_s, count = edge_v - each.added_vgprs, edge_s - each.added_sgprs, count + 1
        self.edge, self.peak = (edge_v, edge_s), (peak_v, peak_s)
        self.stayed += candidates[:count]
        self.place -= count
        return count

    def rewrite(self, order: list[Footprint]) -> None:
        order[self.place + 1 : self.start + 1] = reversed(self.moved + self.stayed)


class SearchBelow(Search):
    above = False

    def tie(self, candidate: Footprint) -> CandidateVerdict | None:
        needs = candidate.needs
        for temp in needs.reads:
            if temp in self.linked:
                return CandidateVerdict(needs.instruction, Obstacle.DEPENDENCE, self.linked[temp], temp)
        for temp in needs.reads if self.kind is Kind.SCALAR_LOAD else candidate.ends:
            if temp in self.shared:
                return CandidateVerdict(needs.instruction, Obstacle.SHARED_OPERAND, self.shared[temp], temp)
        return None

    def move(
        self, candidates: Sequence[Footprint], arithmetic: Mapping[Footprint, int], limit: Registers
    ) -> CandidateVerdict:
        (gap_v, gap_s), (peak_v, peak_s), (most_v, most_s) = self.gap, self.peak, limit
        is_unlinked, is_unshared = self.linked.keys().isdisjoint, self.shared.keys().isdisjoint
        count, demand, keeps_all = 0, (0, 0), self.kind is Kind.SCALAR_LOAD
        for each in candidates:
            reads = each.needs.reads
            if count and not (
                each in arithmetic and is_unlinked(reads) and is_unshared(reads if keeps_all else each.ends)
            ):
                break
            added_v, added_s = each.added_vgprs, each.added_sgprs
            needed = max(peak_v, gap_v + each.extra_vgprs) + added_v, max(peak_s, gap_s + each.extra_sgprs) + added_s
            if needed[0] > most_v or needed[1] > most_s:
                demand = demand if count else needed
                break
            gap_v, gap_s, peak_v, peak_s = gap_v + added_v, gap_s + added_s, peak_v + added_v, peak_s + added_s
            count, demand = count + 1, max(demand, needed)
        self.edge = self.edge[0] + gap_v - self.gap[0], self.edge[1] + gap_s - self.gap[1]
        self.gap, self.peak = (gap_v, gap_s), (peak_v, peak_s)
        return self._moved(candidates, count, demand)

    def leave(self, candidates: Sequence[Footprint], arithmetic: Mapping[Footprint, int]) -> int:
        (edge_v, edge_s), (peak_v, peak_s), linked, shared = self.edge, self.peak, self.linked, self.shared
        count, is_unlinked = 0, linked.keys().isdisjoint
        for each in candidates:
            instruction, defines, reads = each.needs[:3]
            if count and (each not in arithmetic or is_unlinked(reads)):
                break
            for temp in defines:
                linked[temp] = instruction
            for temp in reads:
                shared[temp] = instruction
            edge_v, edge_s, count = edge_v + each.added_vgprs, edge_s + each.added_sgprs, count + 1
            peak_v, peak_s = max(peak_v, edge_v + each.extra_vgprs), max(peak_s, edge_s + each.extra_sgprs)
        self.edge, self.peak = (edge_v, edge_s), (peak_v, peak_s)
        self.stayed += candidates[:count]
        self.place += count
        return count

    def link(self, source: Footprint) -> None:
        """Keep whatever reads its results from moving up."""
        for temp in source.needs.defines:
            self.linked[temp] = source.needs.instruction

    def pass_by(self, between: Footprint) -> None:
        """For an instruction that stands before the first use already."""
        self.gap = self.edge = self.edge[0] + between.added_vgprs, self.edge[1] + between.added_sgprs
        self.place = self.start = self.place + 1

    def rewrite(self, order: list[Footprint]) -> None:
        order[self.start : self.place] = self.moved + self.stayed
