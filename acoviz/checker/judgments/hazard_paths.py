"""Makes a hazard an error only if a wave can take the path that it lies on.

The rules merge all paths to a block, whatever their conditions, and keep the worst hazard. If its path cannot run,
another path may still have a lesser hazard that the merge hid. So it stays in the report, as a warning.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property

from acoviz.checker.model.surroundings import Surroundings
from acoviz.dataflow import Site
from acoviz.hazards.engine.checking import CheckHazards
from acoviz.hazards.engine.hazard import Hazard
from acoviz.hazards.engine.wording import causes_of
from acoviz.paths.ways import RELATED, Route, blocks_through

_RULED_OUT = "the branches rule out the shortest way between them, and other ways were not followed"
_UNDECIDED = "the program has too many paths to work out whether its branches can go that way"


class CheckRunningHazards(CheckHazards):
    @cached_property
    def _along(self) -> Callable[[tuple[int, ...]], Route | None]:
        """Cached, so that the replay of a step gets the answer that the run got."""
        return cache(Surroundings(self.program).routes.along)

    def weighed(self, hazard: Hazard, site: Site) -> Hazard | None:
        hazard = self.doubted(hazard, site)
        if hazard.doubt:
            return hazard
        if site.block and not self._along((site.block,)):
            return None
        blocks = blocks_through(self.program, (*causes_of(hazard), site.code[site.position]))
        if len(blocks) < 2:
            return hazard
        route = self._along(blocks)
        doubt = _RULED_OUT if not route else _UNDECIDED if not route.searched else "" if route.proven else RELATED
        return replace(hazard, doubt=doubt)
