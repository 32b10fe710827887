"""`check`, for one program or many."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from acoviz.batch import Source, map_programs
from acoviz.checker.checker import Checker
from acoviz.checker.reports.report import Report, Verdict
from acoviz.checker.reports.verdicts import STORED_TYPES, Verdicts
from acoviz.compilers import as_program
from acoviz.dataflow import Trace
from acoviz.errors import AcovizError
from acoviz.hazards import Rule
from acoviz.ir import Program

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from acoviz.checker.reports.baseline import Baseline

Rules = Iterable[Rule | type[Rule]]
FileName = str | os.PathLike[str]


@overload
def check(
    programs: Program,
    *,
    rules: Rules = (),
    without: Iterable[str] = (),
    strict: bool = False,
    baseline: FileName | None = None,
) -> Report: ...
@overload
def check(
    programs: FileName | Iterable[Source],
    *,
    rules: Rules = (),
    without: Iterable[str] = (),
    strict: bool = False,
    baseline: FileName | None = None,
    cache: bool | FileName = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Verdicts: ...
def check(
    programs: Source | Iterable[Source],
    *,
    rules: Rules = (),
    without: Iterable[str] = (),
    strict: bool = False,
    baseline: FileName | None = None,
    cache: bool | FileName = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Report | Verdicts:
    """Find the missing waits, hazards and needless waits of finished code.

    One program gives a report with its trace. Programs, files and folders give a list of verdicts, which have none.
    `rules` adds hazard rules, and `without` switches rules or kinds of finding off by name.
    `strict` also reports, as warnings, what only a compiler guards against.
    With `baseline`, a file from `write_baseline` or an earlier JSON report, only what is new is reported.
    Files are read with the keywords of `load_all`. The work goes to `jobs` processes, or to an `executor`.
    With `cache`, True or a folder, files that an earlier run has checked are not checked again.
    """
    checker, earlier = Checker(rules, without, strict), _read_baseline(baseline)
    if isinstance(programs := as_program(programs), Program):
        if reading:
            raise AcovizError(f"{', '.join(reading)} applies to files, not to a program that has been read")
        return _new_since(earlier, checker.check(programs))
    if not isinstance(programs, os.PathLike | Iterable):
        raise not_a_program(programs)
    results = _check_all(checker, programs, cache, reading, jobs=jobs, executor=executor, progress=progress)
    verdicts = [each for each in results if isinstance(each, Verdict)]
    errors = tuple(each for each in results if isinstance(each, AcovizError))
    if earlier:
        return Verdicts(tuple(earlier.sift(verdicts)), errors, tuple(earlier.notes))
    return Verdicts(tuple(verdicts), errors)


def _read_baseline(path: FileName | None) -> Baseline | None:
    if path is None:
        return None
    from acoviz.checker.reports.baseline import Baseline

    return Baseline(path)


def _new_since(baseline: Baseline | None, report: Report) -> Report:
    if not baseline:
        return report
    verdict = report.verdict
    (sifted,) = baseline.sift([verdict], whole_files=False)
    copies, originals = (*verdict.findings, *verdict.covered), (*report.findings, *report.covered)
    original = dict(zip(map(id, copies), originals, strict=True))
    new, known, covered = (
        tuple(original[id(each)] for each in part) for part in (sifted.findings, sifted.known, sifted.covered)
    )
    return replace(report, findings=new, known=known, covered=covered, notes=(*report.notes, *baseline.notes))


def _check_all(
    checker: Checker, programs: Source | Iterable[Source], cache: bool | FileName, reading: Any, **workers: Any
) -> list[Verdict | AcovizError | None]:
    """The cache cannot tell when a rule of the user's own has changed, so it is not used with one."""
    if not cache or checker.has_own_rules:
        return [
            each.error or each.value for each in map_programs(checker.verdict, programs, reading=reading, **workers)
        ]
    from acoviz.batch.cache import Cache, default_folder, map_with_cache

    options = "check", checker.without, checker.strict, sorted(reading.items())
    kept = Cache(default_folder() if cache is True else Path(cache), options, STORED_TYPES)
    return [*map_with_cache(checker.verdict, programs, kept, reading=reading, **workers)]


def not_a_program(subject: object) -> AcovizError:
    hint = "Get one from acoviz.parse(text) or acoviz.load(path)."
    if isinstance(subject, Trace | list):
        hint = "Pass its .result." if isinstance(subject, Trace) else "Pick one from the list, as in programs[0]."
    return AcovizError(f"expected a program, not {type(subject).__name__}", hint=hint)
