"""Keeps the hazards that lie on a path which can run, and says which branches each needs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

from acoviz.checker.model.surroundings import Surroundings
from acoviz.dataflow import PassTrace, Site, solve
from acoviz.hazards.engine.checking import CheckHazards
from acoviz.hazards.engine.doubts import taken_branches
from acoviz.hazards.engine.hazard import Hazard
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.single_paths import Path, SinglePaths, TooManyPaths
from acoviz.ir import Instruction
from acoviz.paths.ways import RELATED, Route

_ENOUGH_PATHS = 4
"""With more than these, a hazard is not taken to need any one branch."""
_MOST_FOLLOWED = 500
"""Code with more hazards has hardly been padded at all, and a search for each would cost more than it tells."""
_NOT_FOLLOWED = (
    "there are too many hazards to look at each closely: some may lie on paths that cannot run, "
    "and others may show only once these are repaired"
)


class _Witness(NamedTuple):
    """A path that can run, and the hazard on it."""

    hazard: Hazard
    route: Route
    site: Site


class CheckRunningHazards(CheckHazards):
    follows_paths = True
    unasked = 0
    """While it does not follow paths: how many hazards it would have followed them for."""

    @cached_property
    def _along(self) -> Callable[[Path], Route | None]:
        return cache(Surroundings(self.program).routes.along)

    @cached_property
    def _paths(self) -> SinglePaths:
        return SinglePaths(self.program, self.rules)

    @cached_property
    def _answers(self) -> dict[tuple[object, ...], Hazard | None]:
        """A replay of a step must get the answer that the run got, although the budget has been spent since."""
        return {}

    @cached_property
    def _shown(self) -> dict[tuple[int, ...], tuple[Instruction, ...]]:
        return {}

    def path_through(self, stops: Iterable[Instruction]) -> tuple[Instruction, ...]:
        """A hazard's instructions, with the branches of a path that can run. Empty if none was looked for."""
        return self._shown.get(tuple(each.id for each in stops), ())

    def weighed(self, rule: str, hazard: Hazard, site: Site) -> Hazard | None:
        past = Past(site)
        is_local = all(past.in_block(link.instruction) for link in reversed(hazard.chain))
        if is_local:
            hazard = self.doubted(hazard, past)
            if hazard.doubt or not site.block:
                return hazard
        if not self.follows_paths:
            self.unasked += 1
            return hazard if is_local else self.doubted(hazard, past)
        if is_local:
            return hazard if self._along((site.block,)) else None
        consumer = site.code[site.position]
        question = rule, consumer.id, site.next_id, self._warnings, hazard.distance, hazard.chain[0].instruction.id
        if question not in self._answers:
            self._answers[question] = self._worst_that_runs(rule, hazard, site)
        return self._answers[question]

    def _worst_that_runs(self, rule: str, merged: Hazard, site: Site) -> Hazard | None:
        """`merged` is the worst of all paths, whether they can run or not."""
        found: list[_Witness] = []
        impossible: set[Path] = set()
        has_the_worst, is_complete = False, True

        def can_run(path: Path) -> bool:
            if self._along(path) is None:
                impossible.add(path)
            return path not in impossible

        try:
            for path, hazard, past in self._paths.hazards(rule, site, can_run):
                route = self._along(path)
                assert route
                doubt = self.doubted(hazard, past).doubt or RELATED * (not route.proven)
                found.append(_Witness(replace(hazard, doubt=doubt), route, past.site))
                has_the_worst |= hazard.lacks >= merged.lacks and bool(merged.doubt or not doubt)
                if has_the_worst and len(found) > _ENOUGH_PATHS:
                    return self._summed_up(found, is_complete=False)
        except TooManyPaths:
            is_complete = False
        if has_the_worst or (found and is_complete):
            return self._summed_up(found, is_complete=is_complete)
        if impossible and is_complete:
            return None
        return replace(self.doubted(merged, Past(site)), remark=Route(searched=False).remark * bool(impossible))

    def _summed_up(self, found: Sequence[_Witness], *, is_complete: bool) -> Hazard:
        """It is told as on its surest path, and repaired as on its shortest."""
        longest = max(found, key=lambda each: each.hazard.lacks).hazard
        surest = max(found, key=lambda each: (not each.hazard.doubt, each.hazard.lacks))
        self._remember_path(surest.hazard, surest.site)
        needed = frozenset.intersection(*(each.route.turns for each in found)) if is_complete else frozenset()
        return replace(surest.hazard, fix=longest.fix, remark=Route(needed).remark)

    def _remember_path(self, hazard: Hazard, site: Site) -> None:
        code = [*site.output, site.code[site.position]]
        stops = *(link.instruction.id for link in hazard.chain), code[-1].id
        if starts := [place for place, each in enumerate(code[:-1]) if each.id == stops[0]]:
            code = code[starts[-1] :]
            shown = {*stops, *(each.id for each in taken_branches(code, self.program))}
            self._shown[stops] = tuple(each for each in code if each.id in shown)


def solve_hazards(make: Callable[[], CheckRunningHazards], *, checkpoints: bool) -> PassTrace:
    """A first run only counts the hazards that depend on a path. A second one follows them, if they are few enough."""
    analysis = make()
    analysis.follows_paths = False
    record = solve(analysis, checkpoints=checkpoints)
    if analysis.unasked > _MOST_FOLLOWED:
        analysis.notes = *analysis.notes, _NOT_FOLLOWED
        return record
    analysis.follows_paths = True
    return solve(make(), checkpoints=checkpoints) if analysis.unasked else record
