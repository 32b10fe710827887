"""Compares what two pipelines make of the same programs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import replace
from functools import partial
from heapq import heappush, heappushpop
from typing import Any, TypeAlias

from acoviz.batch import Source, map_programs
from acoviz.dataflow import Trace
from acoviz.errors import AcovizError, PassError
from acoviz.ir import Program
from acoviz.passes.pipeline import Pass, Pipeline
from acoviz.stats.comparison import Comparison, Figures, Shader, paired_figures
from acoviz.stats.statistics import statistics_of

AnyPipeline: TypeAlias = str | Iterable[Pass] | Callable[[Program], Trace | Program]
_Compile: TypeAlias = Callable[[Program], Program]

_KEPT_OF_A_STREAM = 50
_HINT = 'A pipeline is a list of passes, such as ["insert_waitcnt"], an acoviz.Pipeline, or a function like acoviz.run.'


def compare_pipelines(
    programs: Source | Iterable[Source], before: AnyPipeline, after: AnyPipeline, options: Mapping[str, Any]
) -> Comparison:
    sides = _compiler(before), _compiler(after)
    count, errors = 0, []
    affected: list[Shader] = []
    kept: list[tuple[float, int]] = []
    streamed = not isinstance(programs, Sized)
    for outcome in map_programs(partial(_figures, *sides), programs, **options):
        if outcome.error:
            errors.append(outcome.error)
            continue
        count += 1
        if outcome.value is None:
            continue
        affected.append(Shader(outcome.name, outcome.file, outcome.value, partial(_both, *sides, outcome.read)))
        if streamed and outcome.holds_program:
            # Holding every affected program for its diff would undo the streaming.
            entry = affected[-1].impact, 1 - len(affected)
            if len(kept) < _KEPT_OF_A_STREAM:
                heappush(kept, entry)
            else:
                least = -heappushpop(kept, entry)[1]
                affected[least] = replace(affected[least], programs=None)
    if errors and not count:
        raise errors[0]
    return Comparison(count, tuple(affected), tuple(errors))


def _compiler(pipeline: AnyPipeline) -> _Compile:
    if type(pipeline) is Pipeline:
        return pipeline.result
    if callable(pipeline):
        return partial(_result_of, pipeline)
    if not isinstance(pipeline, Iterable) or isinstance(pipeline, Iterator | Mapping):
        raise PassError(f"{type(pipeline).__name__} is not a pipeline", hint=_HINT)
    passes = [pipeline] if isinstance(pipeline, str) else list(pipeline)
    return Pipeline(*passes).result if passes else _unchanged


def _unchanged(program: Program) -> Program:
    return program


def _result_of(pipeline: Callable[[Program], object], program: Program) -> Program:
    made = pipeline(program)
    if not isinstance(made, Trace | Program):
        raise AcovizError(f"the pipeline gave {type(made).__name__}, not a trace or a program", hint=_HINT)
    return made.result if isinstance(made, Trace) else made


def _figures(before: _Compile, after: _Compile, program: Program) -> Figures | None:
    """None if the code is the same."""
    old, new = before(program), after(program)
    return None if old.instructions == new.instructions else paired_figures(statistics_of(old), statistics_of(new))


def _both(before: _Compile, after: _Compile, read: Callable[[], Program]) -> tuple[Program, Program]:
    program = read()
    return before(program), after(program)
