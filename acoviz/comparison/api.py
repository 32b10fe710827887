"""`compare`, in its forms."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, cast

from acoviz.batch import Source
from acoviz.comparison.pipelines import AnyPipeline, compare_pipelines
from acoviz.comparison.versions import compare_versions
from acoviz.comparison.wait_by_wait import are_about_stalls, compare_wait_by_wait
from acoviz.dataflow import Trace
from acoviz.errors import AcovizError
from acoviz.passes.pipeline import PASSES

if TYPE_CHECKING:
    from concurrent.futures import Executor


def compare(
    programs: Source | Iterable[Source],
    before: AnyPipeline | Source | Iterable[Source],
    after: AnyPipeline | None = None,
    *,
    name: str | None = None,
    check: bool | None = None,
    stalls: bool | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Any:
    """Measure a change as Mesa does: `compare(programs, before, after)` with two pipelines, or `compare(old, new)`.

    A pipeline is a list of passes, a `Pipeline`, or any function from a program to a trace or a program.
    `programs`, `old` and `new` are programs, files or folders; files are read with the keywords of `load_all`.
    `name` picks one program. Both sides are checked for faults unless `check` is False, or the new pipeline only adds
    late passes to the old. The work goes to `jobs` processes, or to an `executor`.

    The result is a `Comparison`. Two thread traces, two results of `stalls`, or with `stalls` any two versions of a
    kernel, give instead what each wait costs before and after.
    """
    batch = {"reading": reading, "jobs": jobs, "executor": executor, "progress": progress}
    if after is not None:
        if stalls:
            raise AcovizError("stalls= compares two programs, not two pipelines", hint="Pass the results of both.")
        return compare_pipelines(programs, cast(AnyPipeline, before), after, batch, name=name, check=check)
    if _is_pipeline(before):
        raise AcovizError("compare needs a second pipeline", hint="Pass [] for the programs as they are.")
    old, new = _results(programs), _results(before)
    if are_about_stalls(old, new) if stalls is None else stalls:
        return compare_wait_by_wait(old, new, reading, name=name, check=check is not False)
    return compare_versions(old, new, batch, name=name, check=check is not False)


def _is_pipeline(given: object) -> bool:
    parts = given if isinstance(given, list | tuple) else [given]
    return any(callable(each) or (isinstance(each, str) and each in PASSES) for each in parts)


def _results(side: object) -> Any:
    """A trace stands for its result."""
    if isinstance(side, list | tuple):
        return list(map(_results, side))
    return side.result if isinstance(side, Trace) else side
