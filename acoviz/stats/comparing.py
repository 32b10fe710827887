"""`compare`, in its two forms."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, cast

from acoviz.batch import Source
from acoviz.errors import AcovizError
from acoviz.stats.comparison import Comparison
from acoviz.stats.two_pipelines import AnyPipeline, compare_pipelines
from acoviz.stats.two_sets import compare_sets

if TYPE_CHECKING:
    from concurrent.futures import Executor


def compare(
    programs: Source | Iterable[Source],
    before: AnyPipeline | Source | Iterable[Source],
    after: AnyPipeline | None = None,
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Comparison:
    """Measure a change as Mesa does: `compare(programs, before, after)` with two pipelines, or `compare(old, new)`.

    A pipeline is a list of passes, a `Pipeline`, or any function from a program to a trace or a program.
    `programs`, `old` and `new` are programs, files or folders; files are read with the keywords of `load_all`.
    The work goes to `jobs` processes, or to an `executor`.
    """
    options = {"reading": reading, "jobs": jobs, "executor": executor, "progress": progress}
    if after is not None:
        return compare_pipelines(programs, cast(AnyPipeline, before), after, options)
    if callable(before):
        raise AcovizError("compare needs a second pipeline", hint="Pass [] for the programs as they are.")
    return compare_sets(programs, cast(Source | Iterable[Source], before), options)
