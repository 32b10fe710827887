"""Compares what two pipelines make of the same programs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import partial
from heapq import heappush, heappushpop
from typing import Any, NamedTuple, TypeAlias

from acoviz.batch import Source, map_programs
from acoviz.checker import Finding
from acoviz.checker.reports.novelty import by_line
from acoviz.comparison.faults import faults_brought, verdict_on
from acoviz.comparison.totals import Comparison, Figures, Shader, figures_of, no_such_name, paired_figures
from acoviz.dataflow import Analysis, Trace
from acoviz.errors import AcovizError, PassError
from acoviz.gc_pause import gc_paused
from acoviz.ir import Program
from acoviz.passes.pipeline import Pass, Pipeline, late_pipeline, results_of
from acoviz.wording import is_named, plural

AnyPipeline: TypeAlias = str | Iterable[Pass] | Callable[[Program], Trace | Program]
_Side: TypeAlias = Pipeline | Callable[[Program], object] | None
"""None leaves a program as it is."""

_KEPT_OF_A_STREAM = 50
_ONLY_ADDS = "The new pipeline only adds late passes to the old, which take nothing out. To check it too: check=True."
_HINT = 'A pipeline is a list of passes, such as ["insert_waitcnt"], an acoviz.Pipeline, or a function like acoviz.run.'


class _Made(NamedTuple):
    program: Program
    idle_rules: Sequence[str]
    """A sentence for each rule that was added or switched off, and does not apply to this program."""


class _Effect(NamedTuple):
    figures: Figures | None
    """None if the code is the same."""
    faults: tuple[Finding, ...] | None
    idle_rules: tuple[str, ...]
    only_adds: bool = False
    """Whether that is why it was not checked."""


@dataclass(frozen=True)
class _Change:
    """From one pipeline to another. It is sent to the workers."""

    before: _Side
    after: _Side
    name: str | None
    check: bool | None

    def both(self, program: Program) -> tuple[_Made, _Made]:
        if type(self.before) is Pipeline and type(self.after) is Pipeline:
            old, new = results_of(program, self.before, self.after)
            return _Made(old, self.before.idle_choices(program)), _Made(new, self.after.idle_choices(program))
        return _made(self.before, program), _made(self.after, program)

    def effect(self, program: Program) -> _Effect | None:
        """None for a program that was not asked for."""
        if not is_named(program.name, self.name):
            return None
        with gc_paused():
            (old, old_idle), (new, new_idle) = self.both(program)
            idle = tuple(sorted({*old_idle} ^ {*new_idle}))
            if old.instructions == new.instructions:
                return _Effect(None, None, idle)
            figures = paired_figures(figures_of(old), figures_of(new))
        if self.check is False or (self.check is None and self._only_adds(program)):
            return _Effect(figures, None, idle, only_adds=self.check is None)
        if (after := verdict_on(new)) is None:
            return _Effect(figures, None, idle)
        return _Effect(figures, faults_brought(verdict_on(old), after, by_line) if after.findings else (), idle)

    def _only_adds(self, program: Program) -> bool:
        """Whether the new pipeline is the old one and then more of ACO's late passes, which take nothing out."""
        before, after, late = self.before, self.after, late_pipeline(program)
        if type(after) is not Pipeline or not (before is None or type(before) is Pipeline):
            return False
        if after.rules or after.replace:
            return False
        if before and (before.rules or before.replace or before.without or after.without):
            return False
        first, second = (before.passes or late) if before else (), after.passes or late
        return second[: len(first)] == first and all(each in late for each in second[len(first) :])


def compare_pipelines(
    programs: Source | Iterable[Source],
    before: AnyPipeline,
    after: AnyPipeline,
    batch: Mapping[str, Any],
    *,
    name: str | None,
    check: bool | None,
) -> Comparison:
    change = _Change(as_pipeline(before), as_pipeline(after), name, check)
    count, errors, other_names = 0, [], []
    affected: list[Shader] = []
    idle: Counter[str] = Counter()
    notes: tuple[str, ...] = ()
    kept: list[tuple[float, int]] = []
    streamed = not isinstance(programs, Sized)
    for outcome in map_programs(change.effect, programs, **batch):
        if outcome.error:
            errors.append(outcome.error)
            continue
        if outcome.value is None:
            other_names.append(outcome.name)
            continue
        count += 1
        figures, faults, idle_rules, only_adds = outcome.value
        notes = (_ONLY_ADDS,) if only_adds else notes
        idle.update(idle_rules)
        if figures is None:
            continue
        affected.append(Shader(outcome.name, outcome.file, figures, partial(_again, change, outcome.read), faults))
        if streamed and outcome.holds_program:
            # Holding every affected program for its diff would undo the streaming.
            entry = affected[-1].impact, 1 - len(affected)
            if len(kept) < _KEPT_OF_A_STREAM:
                heappush(kept, entry)
            else:
                least = -heappushpop(kept, entry)[1]
                affected[least] = replace(affected[least], programs=None)
    if not count and (errors or name is not None):
        raise errors[0] if errors else no_such_name(str(name), other_names)
    unmeasured = tuple(f"{note} ({times:,} of {plural(count, 'program')})" for note, times in idle.items())
    return Comparison(count, tuple(affected), tuple(errors), notes=notes, unmeasured=unmeasured)


def as_pipeline(pipeline: object) -> _Side:
    if isinstance(pipeline, type) and issubclass(pipeline, Analysis):
        name = pipeline.__name__
        hint = f"For the late pipeline with it, give acoviz.Pipeline(replace=[{name}]). To run a pass alone, [{name}]."
        raise PassError(f"the class {name} is not a pipeline", hint=hint)
    if callable(pipeline):
        return pipeline
    if not isinstance(pipeline, Iterable) or isinstance(pipeline, Iterator | Mapping):
        raise PassError(f"{type(pipeline).__name__} is not a pipeline", hint=_HINT)
    passes = [pipeline] if isinstance(pipeline, str) else list(pipeline)
    return Pipeline(*passes) if passes else None


def _made(side: _Side, program: Program) -> _Made:
    if type(side) is Pipeline:
        return _Made(side.result(program), side.idle_choices(program))
    made = side(program) if side else program
    if isinstance(made, Trace):
        return _Made(made.result, [note for record in made.passes for note in getattr(record.analysis, "notes", ())])
    if not isinstance(made, Program):
        raise AcovizError(f"the pipeline gave {type(made).__name__}, not a trace or a program", hint=_HINT)
    return _Made(made, ())


def _again(change: _Change, read: Callable[[], Program]) -> tuple[Program, Program]:
    old, new = change.both(read())
    return old.program, new.program
