"""One search for instructions to move, and the count of live registers as they move."""

from __future__ import annotations

from abc import abstractmethod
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


class Verdict(NamedTuple):
    """What became of one candidate. It moved if there is no obstacle."""

    candidate: Instruction | None
    obstacle: Obstacle | None = None
    culprit: Instruction | None = None
    """The instruction that it could not cross."""
    temp: int = 0
    """The temporary that ties the two together."""
    demand: tuple[int, int] = (0, 0)
    """The most VGPRs and SGPRs that the move needs, or would have needed."""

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
        self.verdicts: list[Verdict] = []
        self.end: Verdict | None = None
        self.clause: Verdict | None = None
        """If it ended at a clause within reach, whether that came down to the load."""
        self.out_of_registers: Verdict | None = None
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

    def copy(self) -> Self:
        new = copy(self)
        new.stayed, new.moved, new.verdicts = self.stayed.copy(), self.moved.copy(), self.verdicts.copy()
        new.linked, new.shared = self.linked.copy(), self.shared.copy()
        return new

    @abstractmethod
    def tie(self, candidate: Footprint) -> Verdict | None:
        """The temporary, if any, that keeps a candidate from crossing `stayed`."""

    @abstractmethod
    def move(self, candidate: Footprint, limit: Registers) -> Verdict:
        """Move it, if the demand then stays within the limit."""

    @abstractmethod
    def leave(self, candidate: Footprint) -> None: ...

    @abstractmethod
    def rewrite(self, order: list[Footprint]) -> None:
        """Make the moves in the block."""


class SearchAbove(Search):
    above = True

    def tie(self, candidate: Footprint) -> Verdict | None:
        needs = candidate.needs
        for temp in needs.defines:
            if temp in self.linked:
                return Verdict(needs.instruction, Obstacle.DEPENDENCE, self.linked[temp], temp)
        for temp in needs.reads:
            if temp in self.shared:
                return Verdict(needs.instruction, Obstacle.SHARED_OPERAND, self.shared[temp], temp)
        return None

    def move(self, candidate: Footprint, limit: Registers) -> Verdict:
        instruction, added_v, added_s = candidate.needs.instruction, candidate.added_vgprs, candidate.added_sgprs
        (gap_v, gap_s), (peak_v, peak_s) = self.gap, self.peak
        vgprs = max(peak_v - added_v, gap_v + candidate.extra_vgprs)
        sgprs = max(peak_s - added_s, gap_s + candidate.extra_sgprs)
        if vgprs > limit.vgprs or sgprs > limit.sgprs:
            return Verdict(instruction, Obstacle.REGISTERS, None, 0, (vgprs, sgprs))
        self.gap, self.peak = (gap_v - added_v, gap_s - added_s), (peak_v - added_v, peak_s - added_s)
        self.edge = self.edge[0] - added_v, self.edge[1] - added_s
        self.moved.append(candidate)
        self.place -= 1
        return Verdict(instruction, None, None, 0, (vgprs, sgprs))

    def leave(self, candidate: Footprint) -> None:
        instruction, reads = candidate.needs.instruction, candidate.needs.reads
        for temp in reads:
            self.linked[temp] = instruction
        # For a scalar load, ACO keeps all readers of a value in their order.
        for temp in reads if self.kind is Kind.SCALAR_LOAD else candidate.ends:
            self.shared[temp] = instruction
        (edge_v, edge_s), (peak_v, peak_s) = self.edge, self.peak
        self.peak = max(peak_v, edge_v + candidate.extra_vgprs), max(peak_s, edge_s + candidate.extra_sgprs)
        self.edge = edge_v - candidate.added_vgprs, edge_s - candidate.added_sgprs
        self.stayed.append(candidate)
        self.place -= 1

    def rewrite(self, order: list[Footprint]) -> None:
        order[self.place + 1 : self.start + 1] = reversed(self.moved + self.stayed)


class SearchBelow(Search):
    above = False

    def tie(self, candidate: Footprint) -> Verdict | None:
        needs = candidate.needs
        for temp in needs.reads:
            if temp in self.linked:
                return Verdict(needs.instruction, Obstacle.DEPENDENCE, self.linked[temp], temp)
        for temp in needs.reads if self.kind is Kind.SCALAR_LOAD else candidate.ends:
            if temp in self.shared:
                return Verdict(needs.instruction, Obstacle.SHARED_OPERAND, self.shared[temp], temp)
        return None

    def move(self, candidate: Footprint, limit: Registers) -> Verdict:
        instruction, added_v, added_s = candidate.needs.instruction, candidate.added_vgprs, candidate.added_sgprs
        (gap_v, gap_s), (peak_v, peak_s) = self.gap, self.peak
        vgprs = max(peak_v, gap_v + candidate.extra_vgprs) + added_v
        sgprs = max(peak_s, gap_s + candidate.extra_sgprs) + added_s
        if vgprs > limit.vgprs or sgprs > limit.sgprs:
            return Verdict(instruction, Obstacle.REGISTERS, None, 0, (vgprs, sgprs))
        self.gap, self.peak = (gap_v + added_v, gap_s + added_s), (peak_v + added_v, peak_s + added_s)
        self.edge = self.edge[0] + added_v, self.edge[1] + added_s
        self.moved.append(candidate)
        self.place += 1
        return Verdict(instruction, None, None, 0, (vgprs, sgprs))

    def leave(self, candidate: Footprint) -> None:
        self.link(candidate)
        for temp in candidate.needs.reads:
            self.shared[temp] = candidate.needs.instruction
        edge_v, edge_s = self.edge = self.edge[0] + candidate.added_vgprs, self.edge[1] + candidate.added_sgprs
        self.peak = max(self.peak[0], edge_v + candidate.extra_vgprs), max(self.peak[1], edge_s + candidate.extra_sgprs)
        self.stayed.append(candidate)
        self.place += 1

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
