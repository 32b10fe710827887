"""What would shorten a wait, and by about how much. A change is offered only if it checks as clean as the original."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from acoviz.checker import check
from acoviz.checker.reports.findings import LineEdit
from acoviz.checker.reports.report import Report
from acoviz.costs.editing import edited, made_safe
from acoviz.costs.hoisting import Hoist, can_move, hoist
from acoviz.costs.rows import Stall
from acoviz.costs.simulation import Estimate
from acoviz.costs.steps import Kind
from acoviz.display import views
from acoviz.ir import Instruction, Program
from acoviz.wording import name_lines, noun_for, plural

_LEAST_SAVING = 8
"""In cycles. Less than this is lost in the estimate's error."""


class Remedy(StrEnum):
    MOVE = "move"
    SPLIT = "split"
    STAGE = "stage"
    NONE = "none"


@dataclass(frozen=True, eq=False, repr=False)
class Advice:
    stall: Stall
    remedy: Remedy
    saving: float
    """Estimated cycles for each execution of the wait, less what other waits then take longer."""
    message: str
    result: Program | None = None
    """The program with the change made, for a move or a split."""

    def as_json(self) -> dict[str, Any]:
        saving = round(self.saving)
        return {"line": self.stall.line, "remedy": self.remedy, "estimated_saving": saving, "message": self.message}

    def __repr__(self) -> str:
        return f"line {self.stall.line}: {self.message}"


class AdviceList(list[Advice]):
    """By wait, costliest first. For one wait, changes that can be made as they stand come first."""

    def __repr__(self) -> str:
        return repr(views().stall_advice(self))

    def _repr_html_(self) -> str:
        return views().stall_advice(self)._repr_html_()


class Adviser:
    def __init__(self, estimate: Estimate):
        self._estimate, self._program = estimate, estimate.program

    @cached_property
    def _report(self) -> Report:
        return check(self._program)

    def on(self, row: Stall) -> list[Advice]:
        if row.kind is not Kind.WAIT or row.decider is None:
            return [Advice(row, Remedy.NONE, 0, _WITHOUT_DECIDER[row.kind])]
        baseline = self._calibrated(row)
        move = self._move(row, row.decider, baseline)
        changes = [each for each in (move, *self._splits(row, baseline)) if each.result]
        advice = sorted(changes, key=lambda each: -each.saving) + [move] * (move.result is None)
        if any(each.saving >= row.cycles / 2 for each in changes):
            return advice
        if self._is_the_same_each_trip(row):
            message = "Its address is the same in every trip. If nothing writes there, load it once before the loop"
            return [*advice, Advice(row, Remedy.NONE, 0, f"{message}, into a register of its own.")]
        if stage := list(self._stage(row, row.decider, baseline)):
            return advice + stage
        if row.cycles >= _LEAST_SAVING and not changes:
            message = f"To hide it, the wave needs ~{row.cycles:,.0f} more cycles of work before the wait. Failing "
            advice.append(Advice(row, Remedy.NONE, 0, f"{message}that, more waves on each SIMD can fill the gap."))
        return advice

    def _is_the_same_each_trip(self, row: Stall) -> bool:
        """Only for a scalar load: a loop that reads one place in LDS or vector memory expects it to change."""
        load, loop = row.decider, row.loop
        if not (load and loop and load.opcode.is_smem and can_move(load, self._estimate.finishing)):
            return False
        code = [each for block in loop.blocks for each in self._program.blocks[block].instructions]
        return any(each is load for each in code) and not any(each.writes & load.operand_reads for each in code)

    def _calibrated(self, row: Stall) -> Estimate:
        """For a measured wait: the estimate, with its operations just slow enough to stall as long as they did."""
        estimate = self._estimate
        if not (row.measured and row.executions):
            return estimate
        pause = estimate.typical(row.instruction)
        late = row.cycles - ((pause.decider.end if pause.decider else pause.end) - pause.start)
        operations = estimate.finishing.issues(row.instruction)
        delays = {each.id: late for each, operation in operations if operation.queue.counter is row.counter}
        return Estimate(self._program, estimate.assumptions._replace(delays=delays))

    def _saving(self, row: Stall, baseline: Estimate, changed: Program) -> float:
        runs = baseline.frequencies.runs[self._program.places[row.instruction.id][0]]
        return min((baseline.cycles - Estimate(changed, baseline.assumptions).cycles) / runs, row.cycles) if runs else 0

    def _move(self, row: Stall, load: Instruction, baseline: Estimate) -> Advice:
        def nothing(message: str) -> Advice:
            return Advice(row, Remedy.NONE, 0, message)

        subject = f"The {load.mnemonic} at line {load.line}"
        if not can_move(load, self._estimate.finishing):
            return nothing(f"{subject} is not a plain load, so no move is offered.")
        moved = hoist(self._program, self._estimate.finishing, load, row.instruction)
        if moved.result is None:
            ahead = moved.loads[:-1]
            company = f", behind the {noun_for(len(ahead), 'load')} at {name_lines(ahead)}" if ahead else ""
            return nothing(f"{subject} stays where it is{company}: {moved.obstacle}.")
        earlier = f"{subject} can be issued {plural(moved.distance, 'instruction')} earlier"
        if self._saving(row, baseline, moved.result) < _LEAST_SAVING:
            return nothing(f"{earlier}, which gains next to nothing. Beyond that, {moved.obstacle}.")
        if (safe := made_safe(moved.result, self._report)) is None:
            return nothing(f"{earlier} by its registers, but the checker finds a fault there.")
        result, repairs = safe
        if (saving := self._saving(row, baseline, result)) < _LEAST_SAVING:
            return nothing(f"{earlier}, but the nops or waits that it then needs take up the gain.")
        message = f"{earlier} with the same registers, which saves ~{saving:,.0f} cycles. {_how(moved, repairs)}"
        return Advice(row, Remedy.MOVE, saving, f"{message} Beyond that, {moved.obstacle}.", result)

    def _splits(self, row: Stall, baseline: Estimate) -> Iterator[Advice]:
        for finding in self._report.findings:
            if finding.kind == "needless-wait" and finding.instruction.id == row.instruction.id and finding.edits:
                changed = edited(self._program, finding.edits)
                saving = self._saving(row, baseline, changed)
                if saving >= _LEAST_SAVING and (safe := made_safe(changed, self._report)):
                    how = "; ".join(map(str, [*finding.edits, *safe[1]]))
                    message = f"The wait can be split or weakened, which saves ~{saving:,.0f} cycles: {how}."
                    yield Advice(row, Remedy.SPLIT, saving, message, safe[0])

    def _stage(self, row: Stall, load: Instruction, baseline: Estimate) -> Iterator[Advice]:
        """Loads that are issued a trip earlier have that trip's time to return in, as far as their pipe keeps up."""
        loop, frequencies = row.loop, baseline.frequencies
        if loop is None or loop.trips < 2 or self._program.places[load.id][0] not in loop.blocks:
            return
        if not can_move(load, baseline.finishing):
            return
        weights = {block: frequencies.runs[block] / (frequencies.runs[loop.header] or 1) for block in loop.blocks}
        trip = sum(weight * baseline.block_cycles[block] for block, weight in weights.items())
        accesses = [
            (step.instruction, weight, access)
            for block, weight in weights.items()
            for step in baseline.steps[block]
            for access in step.accesses
        ]
        pipe = next(access.pipe for instruction, _, access in accesses if instruction is load)
        transfer = sum(weight * access.service for _, weight, access in accesses if access.pipe is pipe)
        stall = min(row.cycles, trip)
        # What remains of the stall lengthens the trip, and so gives the next loads more time: half of it is left.
        saving = min(stall - max(stall - (trip - stall), 0) / 2, trip - transfer)
        if saving < max(_LEAST_SAVING, stall / 10):
            message = f"The loop takes ~{trip:,.0f} cycles a trip, and moving its data alone takes ~{transfer:,.0f}."
            yield Advice(row, Remedy.NONE, 0, f"{message} Another stage would not help; loading less would.")
            return
        loads = [each for each in row.operations if any(each is i and a.pipe is pipe for i, _, a in accesses)]
        registers = sum(each.writes.bit_count() for each in loads)
        room = plural(registers, "more register") if registers else "another buffer in LDS"
        message = (
            f"The loop has too little to overlap with the {noun_for(len(loads), 'load')} at {name_lines(loads)}, and "
            f"needs another stage: loading a trip further ahead, into {room}, would save up to ~{saving:,.0f} cycles."
        )
        yield Advice(row, Remedy.STAGE, saving, message)


_WITHOUT_DECIDER = {
    Kind.WAIT: "On the likely ways to it, no operation of this text is in flight.",
    Kind.BARRIER: "A barrier waits for the slowest wave of the workgroup. Shorten the waits before it.",
    Kind.NOP: "It keeps two instructions apart for a hazard. Independent work in its place would cost nothing.",
}


def _how(moved: Hoist, repairs: Sequence[LineEdit]) -> str:
    group = sorted(each.line for each in (*moved.loads, *moved.helpers))
    lines = f"{noun_for(len(group), 'line')} {', '.join(map(str, group))}"
    steps = [f"Move {lines} before line {moved.before.line if moved.before else 0}"]
    steps += (f"change line {wait.line} to `{wait.text}`" for wait in moved.recounted)
    return f"{'; '.join([*steps, *map(str, repairs)])}."
