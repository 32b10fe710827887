"""`compare`, in its forms."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack, cast, overload

from acoviz.batch import Source
from acoviz.comparison.pipelines import AnyPipeline, compare_pipelines
from acoviz.comparison.totals import Comparison
from acoviz.comparison.versions import compare_versions
from acoviz.comparison.wait_by_wait import are_about_stalls, compare_wait_by_wait
from acoviz.costs.comparison import StallComparison
from acoviz.costs.ranking import Stalls
from acoviz.dataflow import Trace
from acoviz.errors import AcovizError
from acoviz.passes.pipeline import PASSES
from acoviz.syntax.splitting import Reading

if TYPE_CHECKING:
    from concurrent.futures import Executor

Version: TypeAlias = Source | Trace | Iterable[Source | Trace]
"""One side of a comparison of programs."""


class CompareOptions(Reading, total=False):
    name: str | None
    check: bool | None
    trips: float | None
    jobs: int | None
    executor: Executor | None
    progress: bool | None
    options: str | Sequence[str]
    compiler: str | None


@overload
def compare(
    programs: Source | Iterable[Source], before: AnyPipeline, after: AnyPipeline, **options: Unpack[CompareOptions]
) -> Comparison: ...
@overload
def compare(
    programs: Version, before: Version, *, stalls: Literal[False], **options: Unpack[CompareOptions]
) -> Comparison: ...
@overload
def compare(
    programs: Version | Stalls, before: Version | Stalls, *, stalls: Literal[True], **options: Unpack[CompareOptions]
) -> StallComparison: ...
@overload
def compare(programs: Stalls, before: Stalls, **options: Unpack[CompareOptions]) -> StallComparison: ...
@overload
def compare(
    programs: Version, before: Version, *, stalls: bool | None = None, **options: Unpack[CompareOptions]
) -> Comparison | StallComparison: ...
def compare(
    programs: Version | Stalls,
    before: AnyPipeline | Version | Stalls,
    after: AnyPipeline | None = None,
    *,
    name: str | None = None,
    check: bool | None = None,
    stalls: bool | None = None,
    trips: float | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Comparison | StallComparison:
    """Measure a change as Mesa does: `compare(programs, before, after)` with two pipelines, or `compare(old, new)`.

    A pipeline is a list of passes, a `Pipeline`, or any function from a program to a trace or a program.
    `programs`, `old` and `new` are programs, files or folders; files are read with the keywords of `load_all`.
    `name` picks one program. Both sides are checked for faults unless `check` is False, or the new pipeline only adds
    late passes to the old. The work goes to `jobs` processes, or to an `executor`.

    The result is a `Comparison`. Two thread traces, two results of `stalls`, or with `stalls` any two versions of a
    kernel, give instead what each wait costs before and after. Their estimates take `trips`, as `stalls` does.
    """
    batch = {"reading": reading, "jobs": jobs, "executor": executor, "progress": progress}
    if after is not None:
        if stalls:
            raise AcovizError("stalls= compares two programs, not two pipelines", hint="Pass the results of both.")
        return compare_pipelines(
            cast(Source, programs), cast(AnyPipeline, before), after, batch, name=name, check=check
        )
    if _is_pipeline(before):
        raise AcovizError("compare needs a second pipeline", hint="Pass [] for the programs as they are.")
    old, new = _results(programs), _results(before)
    if are_about_stalls(old, new) if stalls is None else stalls:
        return compare_wait_by_wait(old, new, reading, name=name, check=check is not False, trips=trips)
    if trips is not None:
        raise AcovizError("trips is for a comparison of stalls", hint="Add stalls=True, or --stalls.")
    return compare_versions(old, new, batch, name=name, check=check is not False)


def _is_pipeline(given: object) -> bool:
    parts = given if isinstance(given, list | tuple) else [given]
    return any(callable(each) or (isinstance(each, str) and each in PASSES) for each in parts)


def _results(side: object) -> Any:
    """A trace stands for its result."""
    if isinstance(side, list | tuple):
        return list(map(_results, side))
    return side.result if isinstance(side, Trace) else side
