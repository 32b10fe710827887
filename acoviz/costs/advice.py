"""What would shorten a wait, and by about how much. A change is offered only if it checks as clean as the original."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from acoviz.checker import check
from acoviz.checker.repair.patching import patched
from acoviz.checker.reports.report import Report
from acoviz.clock.arithmetic import bytes_of_a_lane
from acoviz.clock.simulation import Estimate
from acoviz.clock.steps import StallKind
from acoviz.costs.changes import diff_between, in_source, made_safe, steps_between
from acoviz.costs.hoisting import can_move, hoist
from acoviz.costs.rows import Stall
from acoviz.display import views
from acoviz.ir import Instruction, Program
from acoviz.wording import capitalized, name_lines, noun_for, plural

_LEAST_SAVING = 8
"""In cycles. Less than this is lost in the estimate's error."""
_LEAST_SHARE = 0.003
"""Of a wave's time, likewise."""


class Remedy(StrEnum):
    MOVE = "move"
    SPLIT = "split"
    STAGE = "stage"
    LAYOUT = "layout"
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
    original: Program | None = None

    @property
    def diff(self) -> str:
        """The change as a unified diff, or nothing."""
        return diff_between(self.original, self.result) if self.original and self.result else ""

    def as_json(self) -> dict[str, Any]:
        saving = round(self.saving)
        return {"line": self.stall.line, "remedy": self.remedy, "estimated_saving": saving, "message": self.message}

    def __repr__(self) -> str:
        return f"line {self.stall.line}: {self.message}"


class AdviceList(list[Advice]):
    """By wait, costliest first. For one wait, changes that can be made as they stand come first."""

    def __init__(self, advice: Iterable[Advice], warnings: Sequence[str] = ()):
        super().__init__(advice)
        self.warnings = warnings
        """What matters more than any wait."""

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

    @cached_property
    def _baseline(self) -> Estimate:
        """A changed program has no measurements, so it is compared with the code alone."""
        assumptions = self._estimate.assumptions
        return Estimate(self._program, assumptions._replace(hits=None)) if assumptions.hits else self._estimate

    def on(self, row: Stall) -> list[Advice]:
        if row.kind is not StallKind.WAIT or row.decider is None:
            return [Advice(row, Remedy.NONE, 0, _WITHOUT_DECIDER[row.kind])]
        move = self._move(row, row.decider)
        changes = [each for each in (move, *self._splits(row)) if each.result]
        advice = [*sorted(changes, key=lambda each: -each.saving), *self._conflicts(row)]
        if move.result is None:
            advice.append(move)
        if any(each.saving >= row.cycles / 2 for each in advice):
            return advice
        if self._is_the_same_each_trip(row):
            message = "Its address is the same in every trip. If nothing writes there, load it once before the loop"
            return [*advice, Advice(row, Remedy.NONE, 0, f"{message}, into a register of its own.")]
        if stage := list(self._stage(row, row.decider)):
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

    def _gain(self, changed: Program) -> float:
        """In the cycles of a whole wave: the difference that `compare` shows."""
        return self._baseline.cycles - Estimate(changed, self._baseline.assumptions).cycles

    def _each_time(self, row: Stall, gain: float) -> float:
        runs = self._baseline.frequencies.runs[self._program.places[row.instruction.id][0]]
        return gain / runs if runs else 0

    def _is_worth_it(self, row: Stall, gain: float) -> bool:
        return self._each_time(row, gain) >= _LEAST_SAVING and gain >= _LEAST_SHARE * self._baseline.cycles

    def _offer(self, row: Stall, remedy: Remedy, result: Program, opening: str, closing: str) -> Advice | None:
        if not self._is_worth_it(row, gain := self._gain(result)):
            return None
        saving = self._each_time(row, gain)
        saves = (
            f"which saves ~{saving:,.0f} cycles each time, and ~{gain:,.0f} of a wave's ~{self._baseline.cycles:,.0f}"
        )
        if round(saving) == round(gain):
            saves = f"which saves ~{gain:,.0f} of a wave's ~{self._baseline.cycles:,.0f} cycles"
        return Advice(row, remedy, saving, f"{opening}, {saves}. {closing}", result, self._program)

    def _move(self, row: Stall, load: Instruction) -> Advice:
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
        if not self._is_worth_it(row, self._gain(moved.result)):
            return nothing(f"{earlier}, which gains next to nothing. Beyond that, {moved.obstacle}.")
        if (result := made_safe(moved.result, self._report)) is None:
            return nothing(f"{earlier} by its registers, but the checker finds a fault there.")
        steps = steps_between(self._program, result, {each.id for each in (*moved.loads, *moved.helpers)})
        how = [in_source(moved.loads, moved.passed), f"{capitalized(steps)}.", f"Beyond that, {moved.obstacle}."]
        offer = self._offer(row, Remedy.MOVE, result, f"{earlier} with the same registers", " ".join(filter(None, how)))
        return offer or nothing(f"{earlier}, but the nops or waits that it then needs take up the gain.")

    def _splits(self, row: Stall) -> Iterator[Advice]:
        for finding in self._report.findings:
            if finding.kind == "needless-wait" and finding.instruction.id == row.instruction.id and finding.edits:
                changed = patched(self._program, finding.edits)
                if self._is_worth_it(row, self._gain(changed)) and (result := made_safe(changed, self._report)):
                    steps = f"{capitalized(steps_between(self._program, result))}."
                    if offer := self._offer(row, Remedy.SPLIT, result, "The wait can be split or weakened", steps):
                        yield offer

    def _conflicts(self, row: Stall) -> Iterator[Advice]:
        factors = self._estimate.assumptions.conflicts
        if slow := [each for each in row.operations if each.id in factors]:
            mended = self._baseline.assumptions._replace(conflicts={})
            gain = self._baseline.cycles - Estimate(self._program, mended).cycles
            sources = {each.source for each in slow if each.source}
            where = f"{name_lines(slow)} ({min(sources)})" if sources else name_lines(slow)
            message = (
                f"Bank conflicts make LDS up to {max(factors[each.id] for each in slow):.2g} times as slow at {where}. "
                f"Pad the rows, or swizzle the addresses: without any conflict, a wave would take ~{gain:,.0f} "
                f"of its ~{self._baseline.cycles:,.0f} cycles less."
            )
            if self._is_worth_it(row, gain):
                yield Advice(row, Remedy.LAYOUT, min(self._each_time(row, gain), row.cycles), message)

    def _stage(self, row: Stall, load: Instruction) -> Iterator[Advice]:
        """Loads that are issued a trip earlier have that trip's time to return in, as far as their pipe keeps up."""
        baseline, loop, frequencies = self._estimate, row.loop, self._estimate.frequencies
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
        demands, resources = baseline.demands(loop.blocks), baseline.assumptions.resources
        sharing = 1 if baseline.assumptions.latencies.slowdown else resources.waves
        busiest = max(demands, key=demands.__getitem__)
        least = sharing * demands[busiest] / (frequencies.runs[loop.header] or 1)
        stall = min(row.cycles, trip)
        # What remains of the stall lengthens the trip, and so gives the next loads more time: half of it is left.
        saving = min(stall - max(stall - (trip - stall), 0) / 2, trip - least)
        if saving < max(_LEAST_SAVING, stall / 10):
            unit = f"the {busiest} unit is busy for ~{min(least, trip):,.0f}"
            message = f"The loop takes ~{trip:,.0f} cycles a trip, of which {unit}."
            yield Advice(row, Remedy.NONE, 0, f"{message} Another stage would not help; less work for that unit would.")
            return
        loads = [each for each in row.operations if any(each is i and a.pipe is pipe for i, _, a in accesses)]
        registers = sum(each.writes.bit_count() for each in loads)
        launched = resources.capacity.program
        lds = 0 if registers else sum(map(bytes_of_a_lane, loads)) * launched.workgroup_size
        room = plural(registers, "more register") if registers else f"{lds:,} more bytes of LDS"
        opening = f"The loop has too little to overlap with the {noun_for(len(loads), 'load')} at {name_lines(loads)}"
        waves = resources.waves_with(registers, lds)
        if resources.spills or not waves:
            has = f"it has {resources.vgprs} of {resources.most_vgprs}" if registers else "it has no room for them"
            state = "the kernel spills already" if resources.spills else has
            yield Advice(row, Remedy.NONE, 0, f"{opening}. Another stage would take {room}, but {state}.")
            return
        words = [f"{opening}, and needs another stage: loading a trip further ahead, into {room},"]
        words.append(f"would save up to ~{saving:,.0f} cycles.")
        if waves < resources.waves:
            words.append(f"But a SIMD would then hold {waves} waves and not {resources.waves}, which may cost as much.")
        if sources := sorted({each.source for each in loads if each.source}):
            is_triton = sources[0].file.endswith(".py") or (launched.compilation or ("",))[0] == "triton"
            how = "raise num_stages by one for" if is_triton else "load the next trip's data before this trip's work at"
            words.append(f"In the source, {how} {sources[0].file}, {name_lines(sources)}.")
        yield Advice(row, Remedy.STAGE, saving, " ".join(words))


_WITHOUT_DECIDER = {
    StallKind.WAIT: "On the likely ways to it, no operation of this text is in flight.",
    StallKind.BARRIER: "A barrier waits for the slowest wave of the workgroup. Shorten the waits before it.",
    StallKind.NOP: "It keeps two instructions apart for a hazard. Independent work in its place would cost nothing.",
}
