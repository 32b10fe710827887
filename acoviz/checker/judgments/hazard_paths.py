"""Makes a hazard an error only if a wave can take the path that it lies on.

The rules merge all paths to a block, whatever their conditions, and keep the worst hazard. If its path cannot run,
another path may still have a lesser hazard that the merge hid. So it stays in the report, as a warning.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from acoviz.dataflow import PassTrace, Site, solve
from acoviz.hazards.engine.checking import CheckHazards
from acoviz.hazards.engine.hazard import Hazard
from acoviz.hazards.engine.wording import causes_of
from acoviz.ir import Instruction
from acoviz.paths.ways import blocks_through

if TYPE_CHECKING:
    from acoviz.paths.routes import Paths

_RULED_OUT = "the branches rule out the shortest way between them, and other ways were not followed"
_MOST_FOLLOWED = 500
"""Code with more errors has hardly been padded at all. Their paths would take most of the time, and tell little."""
_NOT_FOLLOWED = (
    f"more than {_MOST_FOLLOWED} hazards are errors, which is too many to follow their paths: some may lie on paths "
    "that cannot run, and others may show only once these are repaired"
)


class CheckRunningHazards(CheckHazards):
    follows_paths = True

    @cached_property
    def unfollowed(self) -> set[int]:
        """While it does not follow paths: the ids of the instructions that it would have followed them to."""
        return set()

    @cached_property
    def _paths(self) -> Paths:
        from acoviz.paths.routes import Paths  # clean code does not need it, and starts sooner without

        return Paths(self.program, follows_lanes=False)  # a hazard does not depend on which lanes are on

    @cached_property
    def _doubts(self) -> dict[tuple[int, ...], str]:
        """Kept, so that the replay of a step gets the answer that the run got."""
        return {}

    def weighed(self, hazard: Hazard, site: Site) -> Hazard | None:
        hazard = self.doubted(hazard, site)
        if hazard.doubt:
            return hazard
        consumer = site.code[site.position]
        if not self.follows_paths:
            self.unfollowed.add(consumer.id)
            return hazard
        if not (reached := self._paths.to(consumer)):
            return None
        stops = *causes_of(hazard), consumer
        if (key := tuple(each.id for each in stops)) not in self._doubts:
            self._doubts[key] = reached.doubt or self._doubt_of_way(stops)
        return replace(hazard, doubt=self._doubts[key])

    def _doubt_of_way(self, stops: tuple[Instruction, ...]) -> str:
        blocks = blocks_through(self.program, stops)
        if len(blocks) < 2 or stops[0].id not in self.program.places:
            return ""
        route = self._paths.between(stops[0], stops[-1], 0, lambda block, *_: 0 if block in blocks else -1)
        return route.doubt if route else _RULED_OUT


def solve_hazards(make: Callable[[], CheckRunningHazards], *, checkpoints: bool) -> PassTrace:
    """Where there are branches, a first run only counts the errors. A second follows their paths, if they are few."""
    first = make()
    first.follows_paths = len(first.program.blocks) == 1
    record = solve(first, checkpoints=checkpoints)
    if len(first.unfollowed) > _MOST_FOLLOWED:
        first.notes = *first.notes, _NOT_FOLLOWED
        return record
    first.follows_paths = True  # for the steps that are replayed, and the edits that are tried
    return solve(make(), checkpoints=checkpoints) if first.unfollowed else record
