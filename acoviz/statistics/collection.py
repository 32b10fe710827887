"""`stats`, for one program or many."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

from acoviz.batch import Exportable, Source, map_programs
from acoviz.compilers import as_program
from acoviz.dataflow import Trace
from acoviz.display import views
from acoviz.errors import AcovizError
from acoviz.ir import Program
from acoviz.statistics.statistics import NAMES, Statistics, statistics_of

if TYPE_CHECKING:
    from concurrent.futures import Executor


@dataclass(frozen=True, repr=False)
class StatisticsList(Sequence[Statistics], Exportable):
    """In the order of the input."""

    kind = "acoviz-stats"
    columns = ("file", "name", "target", *NAMES)

    items: tuple[Statistics, ...]
    errors: tuple[AcovizError, ...]

    def __getitem__(self, index: Any) -> Any:
        return self.items[index]

    def __len__(self) -> int:
        return len(self.items)

    def rows(self) -> Iterator[dict[str, Any]]:
        return ({"file": each.file, "name": each.name, "target": each.target, **each} for each in self.items)

    def __repr__(self) -> str:
        return repr(views().statistics_list_table(self))

    def _repr_html_(self) -> str:
        return str(views().statistics_list_table(self)._repr_html_())


@overload
def stats(programs: Program | Trace) -> Statistics: ...
@overload
def stats(
    programs: str | os.PathLike[str] | Iterable[Source | Trace],
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> StatisticsList: ...
def stats(
    programs: Source | Trace | Iterable[Source | Trace],
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Statistics | StatisticsList:
    """RADV's statistics: a mapping for one program, or a list of them for programs, files and folders.

    A trace stands for its result. Files are read with the keywords of `load_all`.
    The work goes to `jobs` processes, or to an `executor`.
    """
    programs = as_program(programs)
    if isinstance(programs, Trace):
        programs = programs.result
    if isinstance(programs, Program):
        if reading:
            raise AcovizError(f"{', '.join(reading)} applies to files, not to a program that has been read")
        return statistics_of(programs)
    items, errors = [], []
    for outcome in map_programs(
        statistics_of, _with_results(programs), reading=reading, jobs=jobs, executor=executor, progress=progress
    ):
        if outcome.error:
            errors.append(outcome.error)
        elif outcome.value:
            items.append(outcome.value)
    return StatisticsList(tuple(items), tuple(errors))


def _with_results(programs: Source | Iterable[Source | Trace]) -> Source | Iterable[Source]:
    if isinstance(programs, str) or not isinstance(programs, Iterable):
        return programs
    results = (each.result if isinstance(each, Trace) else each for each in programs)
    return list(results) if isinstance(programs, Sequence) else results
