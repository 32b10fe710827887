"""Picks the one kernel of two captures or two versions whose waits are to be compared."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from acoviz.batch import map_programs
from acoviz.checker.reports.novelty import by_opcodes
from acoviz.clock.frequencies import Trips
from acoviz.comparison.faults import faults_brought, verdict_on, warning_of
from acoviz.comparison.pairing import identity_of, pair_up
from acoviz.comparison.totals import no_such_name
from acoviz.costs import compare_stalls
from acoviz.costs.comparison import StallComparison
from acoviz.costs.ranking import Stalls
from acoviz.errors import AcovizError
from acoviz.ir import Program
from acoviz.syntax.traces.folders import is_capture
from acoviz.wording import is_named, readable_name


def _is_measured(side: object) -> bool:
    if isinstance(side, list | tuple):
        return bool(side) and all(map(_is_measured, side))
    if isinstance(side, str | os.PathLike):
        return is_capture(side)
    return isinstance(side, Program) and side.measurements is not None


def are_about_stalls(before: object, after: object) -> bool:
    return isinstance(before, Stalls) or isinstance(after, Stalls) or (_is_measured(before) and _is_measured(after))


def compare_wait_by_wait(
    before: Any, after: Any, reading: Mapping[str, Any], *, name: str | None, check: bool, trips: Trips
) -> StallComparison:
    old, new = _programs(before, reading), _programs(after, reading)
    pairs = [(old[p.old], new[p.new]) for p in pair_up(list(map(identity_of, old)), list(map(identity_of, new)))]
    if not pairs:
        raise AcovizError("no program of one side has a partner in the other", hint="Pass one program of each.")
    names = [readable_name(first.name) for first, _ in pairs]
    if name is not None and not (pairs := [pair for pair in pairs if any(is_named(each.name, name) for each in pair)]):
        raise no_such_name(name, names)
    if len(pairs) > 1:
        hint = f"Pick one with name= (--name on the command line): {', '.join(names[:12])}"
        raise AcovizError(f"waits are compared for one program, and there are {len(pairs)}", hint=hint)
    ((first, second),) = pairs
    result = compare_stalls(
        before if isinstance(before, Stalls) else first, after if isinstance(after, Stalls) else second, trips
    )
    if not (check and (verdict := verdict_on(second))):
        result.notes.append("Not checked for new faults.")
    elif faults := faults_brought(verdict_on(first), verdict, by_opcodes):
        result.warnings.append(f"{warning_of(faults)}. The first is at line {faults[0].line}: {faults[0].message}")
    return result


def _programs(side: Any, reading: Mapping[str, Any]) -> list[Program]:
    if isinstance(side, Stalls):
        return [side.program]
    programs: list[Program] = []
    for outcome in map_programs(lambda program: program, side, reading=reading, jobs=1):
        if outcome.error:
            raise outcome.error
        programs += filter(None, [outcome.value])
    # A capture also lists the kernels that did not run.
    ran = [each for each in programs if any(hits.executions for hits in (each.measurements or {}).values())]
    return ran or programs
