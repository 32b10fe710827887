"""Picks the one kernel of two captures or two versions whose waits are to be compared."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from acoviz.batch import map_programs
from acoviz.comparison.faults import faults_of, new_faults, warning_of
from acoviz.comparison.pairing import identity_of, pair_up
from acoviz.comparison.totals import no_such_name
from acoviz.errors import AcovizError
from acoviz.ir import Program

if TYPE_CHECKING:
    from acoviz.costs.comparison import StallComparison


def _is_stalls(side: object) -> bool:
    """Nothing is imported to find out: there can be no such result unless its module is loaded."""
    ranking = sys.modules.get("acoviz.costs.ranking")
    return ranking is not None and isinstance(side, ranking.Stalls)


def _is_measured(side: object) -> bool:
    if isinstance(side, list | tuple):
        return bool(side) and all(map(_is_measured, side))
    if isinstance(side, str | os.PathLike):
        from acoviz.syntax.traces.folders import is_capture

        return is_capture(side)
    return isinstance(side, Program) and side.measurements is not None


def are_about_stalls(before: object, after: object) -> bool:
    return _is_stalls(before) or _is_stalls(after) or (_is_measured(before) and _is_measured(after))


def compare_wait_by_wait(
    before: Any, after: Any, reading: Mapping[str, Any], *, name: str | None, check: bool
) -> StallComparison:
    from acoviz.costs import compare_stalls

    old, new = _programs(before, reading), _programs(after, reading)
    pairs = [(old[p.old], new[p.new]) for p in pair_up(list(map(identity_of, old)), list(map(identity_of, new)))]
    if not pairs:
        raise AcovizError("no program of one side has a partner in the other", hint="Pass one program of each.")
    names = [first.name for first, _ in pairs]
    if name is not None and not (pairs := [pair for pair in pairs if name in (pair[0].name, pair[1].name)]):
        raise no_such_name(name, names)
    if len(pairs) > 1:
        hint = f"Pick one with name= (--name on the command line): {', '.join(names[:12])}"
        raise AcovizError(f"waits are compared for one program, and there are {len(pairs)}", hint=hint)
    first, second = (side if _is_stalls(side) else one for side, one in zip((before, after), pairs[0], strict=True))
    result = compare_stalls(first, second)
    if not check:
        result.notes.append("Not checked for new faults.")
    elif faults := new_faults(*(faults_of(each) or () for each in pairs[0]), same_lines=False):
        result.warnings.append(f"{warning_of(faults)}. The first is at line {faults[0].line}: {faults[0].message}")
    return result


def _programs(side: Any, reading: Mapping[str, Any]) -> list[Program]:
    if _is_stalls(side):
        return [side.program]
    programs: list[Program] = []
    for outcome in map_programs(lambda program: program, side, reading=reading, jobs=1):
        if outcome.error:
            raise outcome.error
        programs += filter(None, [outcome.value])
    # A capture also lists the kernels that did not run.
    ran = [each for each in programs if any(hits.executions for hits in (each.measurements or {}).values())]
    return ran or programs
