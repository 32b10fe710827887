"""The trace of a run: several passes, one after another."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, overload

from acoviz.dataflow.reasons import Explanation, Reason, ReasonRole
from acoviz.dataflow.record import PassTrace, Step
from acoviz.display import Drawn, Shown, views
from acoviz.errors import AcovizError, whole_number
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
        index = whole_number(index, "a step's number")
        number = index + len(self) if index < 0 else index
        for each in self._passes:
            if 0 <= number < each.step_count:
                return each.step(number)
            number -= each.step_count
        raise IndexError(f"the trace has {len(self)} steps, so no step {index}")

    def __repr__(self) -> str:
        return f"<{len(self)} steps: {', '.join(f'{each.name} {each.step_count}' for each in self._passes)}>"


class Trace:
    """What `acoviz.run` gives: the `program`, the `result`, and all `steps` between them."""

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
        raise AcovizError(f"this trace has no {name!r}", hint=f"It ran {ran}. Its steps are in .steps.")

    @cached_property
    def inserted(self) -> tuple[Instruction, ...]:
        """The instructions of the result that the input did not have."""
        return tuple(i for i in self.result.instructions if i.id not in self.program.places)

    @property
    def notes(self) -> tuple[str, ...]:
        """What the passes were asked to do and did not, such as to run a rule that is not for this chip."""
        return tuple(dict.fromkeys(note for each in self.passes for note in each.analysis.notes))

    @cached_property
    def _by_line(self) -> dict[int, Instruction]:
        read = {i.line: i for i in self.program.instructions if not i.inserted_by}
        return read | {i.line: i for i in self.result.instructions if not i.inserted_by}

    def at_line(self, line: int | str) -> Instruction:
        """The instruction that was read from a line."""
        number = whole_number(line, "a line number")
        if number not in self._by_line:
            near = sorted(sorted(self._by_line, key=lambda other: abs(other - number))[:2])
            hint = f"The nearest lines that do: {', '.join(map(str, near))}." if near else ""
            raise AcovizError(f"line {line} holds no instruction of this program", file=self.program.file, hint=hint)
        return self._by_line[number]

    def why(self, subject: Instruction | int | str) -> Explanation:
        """Why an instruction (or the one at a line) is there, what was put before it, or why nothing was."""
        subject = getattr(subject, "instruction", None) or subject  # a step, a finding or a row of stalls
        instruction = subject if isinstance(subject, Instruction) else self.at_line(subject)
        programs = self.program, *(each.result for each in self.passes)
        if not any(_holds(program, instruction) for program in programs):
            raise AcovizError("that instruction is not from this trace", text=str(instruction))
        words = f"No pass had anything to do for {instruction.where}."
        nothing = Reason("nothing", words, instruction, role=ReasonRole.IDLE)
        return Explanation(instruction, tuple(self.reasons(instruction) or [nothing]))

    def reasons(self, instruction: Instruction) -> list[Reason]:
        """What the passes have to say about one of the trace's instructions, which may be nothing."""
        said = [reasons for each in self.passes if (reasons := each.analysis.explain(each, instruction))]
        # That one pass has no use for an instruction is no news if another has.
        news = [reasons for reasons in said if any(reason.role is not ReasonRole.IDLE for reason in reasons)]
        return [reason for reasons in news or said[:1] for reason in reasons]

    def __repr__(self) -> str:
        return repr(self.listing())

    def _repr_html_(self) -> str:
        return self.listing()._repr_html_()

    def listing(self, *arguments: Any, **options: Any) -> Shown:
        """The result, with each inserted line's reason. See `acoviz.views.listing`."""
        return views().listing(self, *arguments, **options)

    def diff(self, other: Trace | Program | None = None, **options: Any) -> Shown:
        """What the passes changed. See `acoviz.views.diff`."""
        return views().diff(self, other, **options)

    def moves(self, **options: Any) -> Drawn:
        """One block before and after a scheduler, with each load's distance to its use. See `acoviz.views.moves`."""
        return views().moves(self, **options)

    def cfg(self, **options: Any) -> Drawn:
        """The graph, with what is pending on entry to each block. See `acoviz.views.cfg`."""
        return views().cfg(self, **options)

    def timeline(self, **options: Any) -> Drawn:
        """Each register's wait entries over time. See `acoviz.views.timeline`."""
        return views().timeline(self, **options)

    def bitsets(self, **options: Any) -> Drawn:
        """The hazard rules' state over time. See `acoviz.views.bitsets`."""
        return views().bitsets(self, **options)


def _holds(program: Program, instruction: Instruction) -> bool:
    place = program.places.get(instruction.id)
    return place is not None and program.blocks[place[0]].instructions[place[1]] == instruction
