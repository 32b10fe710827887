"""A block as far as it is scheduled, and the search that is under way."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from acoviz.dataflow import Fact, State
from acoviz.ir import Instruction
from acoviz.ir.capacity import Registers
from acoviz.passes.liveness import Footprint
from acoviz.passes.schedule_program.search import Search
from acoviz.wording import plural

_MOST_STAYED_SHOWN = 8


class Goal(NamedTuple):
    waves: int
    limit: Registers


class ScalarLoad(NamedTuple):
    """The last scalar load, which later loads must not bring too near to its use."""

    load: Instruction
    use_place: int
    spare: int
    """How many of the instructions before its use they may take."""


@dataclass(slots=True, eq=False, repr=False)
class Schedule(State):
    goal: Goal
    order: list[Footprint]
    """With the moves of all searches that have ended."""
    live: tuple[int, int]
    """The VGPRs and SGPRs that are live after `place`."""
    place: int = -1
    """How far down the block it has got."""
    search: Search | None = None
    most_moves: int = 0
    scalar_load: ScalarLoad | None = None
    store_place: int | None = None
    """Of the last store."""

    def copy(self) -> Schedule:
        search = self.search and self.search.copy()
        return Schedule(
            self.goal,
            self.order.copy(),
            self.live,
            self.place,
            search,
            self.most_moves,
            self.scalar_load,
            self.store_place,
        )

    def facts(self) -> Iterator[Fact]:
        if (search := self.search) is None:
            return
        load, (waves, limit) = search.load, self.goal
        yield Fact("in hand", search.kind.value, load.where, (load,))
        if search.stayed and not search.above:
            use = search.stayed[0].needs.instruction
            yield Fact("in hand", "looking below", use.where, (use,))
        window, moves = max(search.window, 0), max(self.most_moves - search.moves, 0)
        yield Fact("left", "window", str(window), number=window, kind="instructions to look at")
        yield Fact("left", "moves", f"{moves} of {self.most_moves}", number=moves)
        for bank, demand, most in zip(("VGPRs", "SGPRs"), search.peak, limit, strict=True):
            yield Fact("demand", bank, f"{demand} of {most}", number=demand, kind=f"for {plural(waves, 'wave')}")
        for each in [verdict for verdict in search.verdicts if verdict.obstacle][-_MOST_STAYED_SHOWN:]:
            run = tuple(stayed.needs.instruction for stayed in each.run)
            subject = run[0].where + f" and {len(run) - 1} more" * (len(run) > 1)
            yield Fact("staying", subject, str(each.obstacle).replace("-", " "), run[:1])
