"""What two pipelines make of one program, side by side."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any, cast

from acoviz.batch.sources import Source, as_many, inputs_of, items_of
from acoviz.comparison.pipelines import AnyPipeline, as_pipeline
from acoviz.dataflow import PassTrace, Step, Trace
from acoviz.display import views
from acoviz.errors import AcovizError
from acoviz.history.partings import Pair, counterpart, paired
from acoviz.history.reducing import Example, cut_down
from acoviz.history.regression import SourceCode, regression_test
from acoviz.ir import Program
from acoviz.passes.pipeline import Pass, Pipeline, results_of
from acoviz.wording import plural


def replay(programs: Source | Iterable[Source], before: AnyPipeline, after: AnyPipeline, **reading: Any) -> Replay:
    """Run two pipelines on a program, to see where they part. Of several, it is the first whose code they change.

    The arguments are those of `acoviz.compare`, but a pipeline that is a function must give a trace.
    """
    sides = _as_passes(before), _as_passes(after)
    title = f"From {sides[0]!r} to {sides[1]!r}"
    first, count = None, 0
    for count, item in enumerate(items_of(inputs_of(as_many(programs)), reading), 1):
        program = item.read()
        first = first or program
        if _differ(*results_of(program, *sides)):
            found = (
                f"{program.name or f'Program {count}'} is the first program whose code differs." if count > 1 else ""
            )
            return Replay.of(title, program, *sides, note=found)
    if first is None:
        raise AcovizError("there is no program to replay")
    none = f"The code is the same in all {plural(count, 'program')}. This is the first." if count > 1 else ""
    return Replay.of(title, first, *sides, note=none)


def _as_passes(given: object) -> Pipeline:
    side = as_pipeline(given)
    return side if isinstance(side, Pipeline) else Pipeline(cast(Pass, side) or [])


def _differ(before: Program, after: Program) -> bool:
    return before.instructions != after.instructions


@dataclass(frozen=True, repr=False, eq=False)
class Replay:
    """Steps are numbered as in `after.steps`. `acoviz.explore` opens a replay at its first difference."""

    title: str
    before: Trace
    after: Trace
    pipelines: tuple[Pipeline, Pipeline]
    note: str = ""
    """How the program was chosen."""

    @staticmethod
    def of(title: str, program: Program, before: Pipeline, after: Pipeline, note: str = "") -> Replay:
        return Replay(title, before(program), after(program), (before, after), note)

    @property
    def differs(self) -> bool:
        """Whether the two make different code."""
        return _differ(self.before.result, self.after.result)

    @cached_property
    def first_difference(self) -> int | None:
        """The first step that leaves another state or makes other edits."""
        return self._number_of(next(filter(None, map(Pair.first_difference, self._pairs)), None))

    @cached_property
    def first_edit(self) -> int | None:
        """The first step at which they do different things to the code. States can differ long before that."""
        return self._number_of(self._first_editing_step)

    @cached_property
    def _first_editing_step(self) -> Step | None:
        return next(filter(None, map(Pair.first_edit, self._pairs)), None)

    @cached_property
    def _pairs(self) -> list[Pair]:
        return list(paired(self.before, self.after))

    def _number_of(self, step: Step | None) -> int | None:
        """A step of a pass that only the old side has is counted where the nearest new pass is at its instruction."""
        if step and step.trace not in self.after.passes:
            place = next(index for index, pair in enumerate(self._pairs) if pair.old is step.trace)
            nearest = (pair.new for pair in (*self._pairs[place:], *reversed(self._pairs[:place])))
            step = next(filter(None, (counterpart(step, record) for record in nearest)), None)
        return self._offset(step.trace) + step.number if step else None

    def _offset(self, record: PassTrace) -> int:
        return sum(each.step_count for each in takewhile(lambda each: each is not record, self.after.passes))

    def steps(self, number: int) -> tuple[Step | None, Step]:
        """A step before and after the change. The first is None if only the second has that pass or instruction."""
        if number is None:
            hint = "first_edit and first_difference are None where the change makes no such difference."
            raise AcovizError("there is no step None", hint=hint)
        step, edit = self.after.steps[number], self._first_editing_step
        if edit and edit.trace not in self.after.passes and number == self.first_edit:
            return edit, step
        return counterpart(step, next(pair.old for pair in self._pairs if pair.new is step.trace)), step

    def at(self, number: int | None) -> Any:
        """Both sides of one step: their states, and what each did.

        `first_edit` and `first_difference` are None where there is no such step. That gives the replay's summary.
        """
        if number is None:
            return views().replay_view(self)
        return views().step_pair(self, number)

    def at_line(self, line: int) -> Any:
        """Both sides of the changed pass's first step at a line."""
        instruction = self.after.at_line(line)
        changed = [pair.new for pair in self._pairs if pair.new and not pair.is_one_pass]
        for record in changed or self.after.passes:
            if steps := record.steps_of(instruction):
                return self.at(self._offset(record) + steps[0].number)
        raise AcovizError(
            f"the pass that changed does not see line {line}", hint="An earlier pass may have removed it."
        )

    def diff(self, **options: Any) -> Any:
        """The two results side by side. See `acoviz.views.diff`."""
        return views().diff(self.before, self.after, **options)

    def reduced(self, keep: Callable[[Program, Program], object] | None = None) -> Replay:
        """The replay of as few of the program's lines as still give different code.

        `keep` gets the two results, and says whether a smaller program still shows what matters.
        """
        program = self.after.program
        note = f"Cut down from {plural(len(program.instructions), 'instruction')}"
        note += f" of {program.name}." if program.name else "."
        return Replay.of(self.title, self._example(keep).read(), *self.pipelines, note=note)

    def as_test(self, name: str = "test_change") -> SourceCode:
        """A test for pytest: the reduced program, and what the new pipeline makes of it. The old one fails it."""
        return regression_test(name, self._example(None), *self.pipelines)

    def _example(self, keep: Callable[[Program, Program], object] | None) -> Example:
        if not self.differs:
            hint = "Give replay several programs, such as acoviz.examples(), and it looks for one that differs."
            raise AcovizError("both pipelines make the same code of this program", hint=hint)
        if keep and not keep(self.before.result, self.after.result):
            raise AcovizError("keep is false for the whole program, so there is nothing to keep")

        def shows_it(program: Program) -> bool:
            old, new = results_of(program, *self.pipelines)
            # A test reads no further than its last pattern, so more lines at the end are no difference to it.
            differ = old.instructions[: len(new.instructions)] != new.instructions
            return differ and (keep is None or bool(keep(old, new)))

        return cut_down(self.after.program, shows_it)

    def __repr__(self) -> str:
        return repr(views().replay_view(self))

    def _repr_html_(self) -> str:
        return str(views().replay_view(self)._repr_html_())
