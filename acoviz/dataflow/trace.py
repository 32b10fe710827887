"""The trace of a run: several passes, one after another."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, overload

from acoviz.dataflow.reasons import Explanation, Reason
from acoviz.dataflow.record import PassTrace, Step
from acoviz.display import views
from acoviz.errors import AcovizError
from acoviz.ir import Instruction, Program


class Steps(Sequence[Step]):
    """The steps of all passes, made on demand."""

    def __init__(self, passes: Sequence[PassTrace]):
        self._passes = passes

    def __len__(self) -> int:
        return sum(each.step_count for each in self._passes)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        number = index + len(self) if index < 0 else index
        for each in self._passes:
            if 0 <= number < each.step_count:
                return each.step(number)
            number -= each.step_count
        raise IndexError(f"the trace has {len(self)} steps, so no step {index}")

    def __repr__(self) -> str:
        return f"<{len(self)} steps: {', '.join(f'{each.name} {each.step_count}' for each in self._passes)}>"


class Trace:
    def __init__(self, program: Program, passes: Sequence[PassTrace]):
        self.program = program
        self.passes = tuple(passes)
        self.result = passes[-1].result if passes else program
        self.steps = Steps(self.passes)

    def __getitem__(self, name: str) -> PassTrace:
        """The record of one pass."""
        for each in self.passes:
            if each.name == name:
                return each
        ran = ", ".join(each.name for each in self.passes) or "no pass"
        raise AcovizError(f"this trace has no {name!r}", hint=f"It ran {ran}.")

    @cached_property
    def inserted(self) -> tuple[Instruction, ...]:
        """The instructions of the result that the input did not have."""
        return tuple(i for i in self.result.instructions if i.id not in self.program.places)

    @cached_property
    def _by_line(self) -> dict[int, Instruction]:
        read = {i.line: i for i in self.program.instructions if not i.inserted_by}
        return read | {i.line: i for i in self.result.instructions if not i.inserted_by}

    def at_line(self, line: int) -> Instruction:
        if line not in self._by_line:
            near = sorted(sorted(self._by_line, key=lambda other: abs(other - line))[:2])
            hint = f"The nearest lines that do: {', '.join(map(str, near))}."
            raise AcovizError(f"line {line} holds no instruction of this program", file=self.program.file, hint=hint)
        return self._by_line[line]

    def why(self, subject: Instruction | int) -> Explanation:
        """Why an instruction (or the one at a line) is there, what was put before it, or why nothing was."""
        instruction = subject if isinstance(subject, Instruction) else self.at_line(subject)
        programs = self.program, *(each.result for each in self.passes)
        if not any(_holds(program, instruction) for program in programs):
            raise AcovizError("that instruction is not from this trace", text=str(instruction))
        reasons = [reason for each in self.passes for reason in each.analysis.explain(each, instruction)]
        # That one pass has no use for an instruction is no news if another has.
        reasons = [reason for reason in reasons if reason.rule != "no-hazard"] or reasons
        nothing = Reason("nothing", f"No pass had anything to do for {instruction.where}.", instruction)
        return Explanation(instruction, tuple(reasons or [nothing]))

    def __repr__(self) -> str:
        return repr(self.listing())

    def _repr_html_(self) -> str:
        return str(self.listing()._repr_html_())

    def listing(self, *arguments: Any, **options: Any) -> Any:
        """The result, with each inserted line's reason. See `acoviz.views.listing`."""
        return views().listing(self, *arguments, **options)

    def diff(self, **options: Any) -> Any:
        """What the passes changed. See `acoviz.views.diff`."""
        return views().diff(self, **options)

    def cfg(self, **options: Any) -> Any:
        """The graph, with what is pending on entry to each block. See `acoviz.views.cfg`."""
        return views().cfg(self, **options)

    def timeline(self, **options: Any) -> Any:
        """Each register's wait entries over time. See `acoviz.views.timeline`."""
        return views().timeline(self, **options)

    def bitsets(self, **options: Any) -> Any:
        """The hazard rules' state over time. See `acoviz.views.bitsets`."""
        return views().bitsets(self, **options)


def _holds(program: Program, instruction: Instruction) -> bool:
    place = program.places.get(instruction.id)
    return place is not None and program.blocks[place[0]].instructions[place[1]] == instruction
