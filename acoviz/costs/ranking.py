"""The result of `stalls`: the rows, their totals, and the ways on to advice and pictures."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple, overload

from acoviz.batch import Exportable
from acoviz.clock.simulation import Estimate
from acoviz.clock.steps import StallKind
from acoviz.costs.advice import AdviceList, Adviser
from acoviz.costs.loops import LoopCost, loop_costs, work_in
from acoviz.costs.measured import measured_cost, measured_cycles, other_holdups
from acoviz.costs.rows import Stall
from acoviz.costs.stretches import estimated_stretch, recorded_stretch
from acoviz.display import Drawn, Shown, views
from acoviz.errors import AcovizError, whole_number
from acoviz.ir import Instruction
from acoviz.isa.counters import EXPERT_WAIT, TENSOR, Counter, counter_name, decode_wait
from acoviz.syntax.traces.waves import wave_files
from acoviz.wording import plural

Where = Stall | Instruction | int
"""A row, its instruction, or its line."""

_COSTLY = 0.02
"""The least share of a wave's time that is worth advice."""
_HOT = 0.2
"""The least share of a wave's time in a loop that stands for the kernel."""
_ROWS_SHOWN = 15
_WAYS_ON = ".advice() says what would help, and .timeline() draws the costliest wait."
_COLUMNS = (
    *("file", "name", "line", "kind", "instruction", "measured", "cycles", "executions", "share", "loop", "counter"),
    *("operations", "decider_line", "decider", "source", "between", "estimated_cycles_between"),
)


class StallTotal(NamedTuple):
    name: str
    cycles: float
    """In one wave."""
    share: float
    stalls: tuple[Stall, ...]


class Stalls(Sequence[Stall], Exportable):
    """The waits, barriers and nops of one program, costliest first."""

    kind = "acoviz-stalls"
    columns = _COLUMNS
    errors = ()

    def __init__(self, estimate: Estimate):
        self._estimate = estimate
        self.program = estimate.program
        self.latencies = estimate.assumptions.latencies
        self.resources = estimate.assumptions.resources
        self.bank_conflicts = estimate.assumptions.conflicts
        """By the id of each LDS access that has one: how many times as long it takes."""
        hits = estimate.assumptions.hits
        self.measured = hits is not None
        self.traced_waves = estimate.frequencies.waves if hits else 0
        self.cycles = measured_cycles(hits) / self.traced_waves if hits else estimate.cycles
        """The whole time of one wave."""
        self._rows = sorted(self._unsorted(), key=lambda row: (-row.share, -row.cycles, row.line))
        self.stalled = self.cycles * sum(row.share for row in self._rows)
        """The part of that which is spent in the rows."""

    @overload
    def __getitem__(self, index: int) -> Stall: ...
    @overload
    def __getitem__(self, index: slice) -> list[Stall]: ...
    def __getitem__(self, index: int | slice) -> Stall | list[Stall]:
        return self._rows[index]

    def __len__(self) -> int:
        return len(self._rows)

    def at(self, where: Where) -> Stall:
        """The row of an instruction, or the costliest at a line."""
        where = where.instruction if isinstance(where, Stall) else where
        if isinstance(where, Instruction):
            line, found = where.line, (row for row in self if row.instruction.id == where.id)
        else:
            line = whole_number(where, "a line number")
            found = (row for row in self if row.line == line)
        if row := next(found, None):
            return row
        nearest = min(self, key=lambda row: abs(row.line - line), default=None)
        hint = f"The nearest is at line {nearest.line}." if nearest else ""
        raise AcovizError(f"there is no wait, barrier or nop at line {line}", file=self.program.file, hint=hint)

    @cached_property
    def loops(self) -> list[LoopCost]:
        """The hottest first."""
        estimate, hits = self._estimate, self._estimate.assumptions.hits
        times = [runs * cycles for runs, cycles in zip(estimate.frequencies.runs, estimate.block_cycles, strict=True)]
        if hits:
            owns = ({each.id: hits[each.id] for each in b.instructions if each.id in hits} for b in self.program.blocks)
            times = [measured_cycles(own) / self.traced_waves for own in owns]
        return loop_costs(estimate, times, measured=self.measured)

    @property
    def hot_loop(self) -> LoopCost | None:
        """None if the time goes elsewhere."""
        return next((loop for loop in self.loops[:1] if loop.share >= _HOT), None)

    @property
    def rate(self) -> float | None:
        """The flops for each cycle of a SIMD in the hot loop, or None if there is none that does arithmetic."""
        return (self.hot_loop.rate or None) if self.hot_loop else None

    @property
    def byte_rate(self) -> float:
        """The bytes that a SIMD moves to and from memory in a cycle, over a wave's whole time."""
        moved = work_in(self._estimate, range(len(self.program.blocks))).bytes
        return moved * self.resources.waves / (self.cycles or 1)

    @property
    def by_loop(self) -> list[StallTotal]:
        """Each row counts for its innermost loop."""
        return self._totals(lambda row: row.loop.name if row.loop else "outside loops")

    @property
    def by_counter(self) -> list[StallTotal]:
        """A wait counts for the counter of its decider."""
        return self._totals(self._counter_or_kind)

    @property
    def by_source(self) -> list[StallTotal]:
        """A wait counts for the source line of its decider."""
        return self._totals(lambda row: str(row.source or "no source line"))

    @property
    def waves(self) -> list[str]:
        """The names of the waves that `timeline` can draw."""
        return list(wave_files(self.program)) if self.measured else []

    @property
    def notes(self) -> list[str]:
        """What was assumed, and what was not looked at."""
        if hits := self._estimate.assumptions.hits:
            unrecorded = sum(not row.executions for row in self)
            notes = ["Cycles are measured. A trace does not record returns, so the deciding operation is estimated."]
            notes += other_holdups(self.program, hits)
            if unrecorded:
                notes.append(f"The trace has no record of {unrecorded:,} of the {plural(len(self), 'row')}.")
        else:
            notes = [f"~ marks an estimate from the code alone. Latencies: {self.latencies.source}."]
            if assumed := [loop for loop in self.loops if loop.origin == "assumed"]:
                first = f"the {assumed[0].name} is taken to run {assumed[0].trips:g} times"
                notes.append(
                    f"The code does not show the trips of {plural(len(assumed), 'loop')}: {first}. See trips=."
                )
            if self.program.measurements and not any(each.executions for each in self.program.measurements.values()):
                notes.append("No traced wave ran this kernel.")
        notes += self.resources.assumed
        if unknown := self._estimate.assumptions.unknown_addresses:
            notes.append(f"{plural(unknown, 'LDS access')} could not be checked for bank conflicts.")
        waits = [row.instruction for row in self if row.kind is StallKind.WAIT]
        if unseen := sum(map(self._estimate.finishing.may_finish_unseen, waits)):
            notes.append(f"{plural(unseen, 'wait')} may also finish operations of code that is not in the text.")
        if not self.measured and any(row.counter is TENSOR for row in self):
            notes.append("The size of a tensor transfer is not in the code, so it is timed as one small load.")
        if not waits and self._estimate.finishing.operations:
            notes.append("The code uses memory but has no waits. acoviz.run or acoviz.fix inserts them.")
        return notes

    def advice(self, where: Where | None = None, *, top: int = 5) -> AdviceList:
        """What would help one wait, or the `top` costliest. Each change that is offered has been checked."""
        costly = [row for row in self if row.kind is StallKind.WAIT and row.share >= _COSTLY]
        del costly[max(whole_number(top, "a count"), 1) :]
        adviser, rows = Adviser(self._estimate), costly if where is None else [self.at(where)]
        return AdviceList((each for row in rows for each in adviser.on(row)), self.resources.warnings)

    def timeline(
        self,
        where: Where | None = None,
        *,
        wave: int | str | None = None,
        start: float | None = None,
        end: float | None = None,
    ) -> Drawn:
        """Loads and stalls on an axis of cycles, around one wait: by default the costliest.

        A capture's folder gives a real wave; `wave` picks it, and `start` and `end` choose other cycles of it.
        Anything else gives the estimate of one loop trip.
        """
        costliest = next((row for row in self if row.kind is StallKind.WAIT), None)
        row = costliest if where is None else self.at(where)
        if self.waves:
            return views().stall_timeline(recorded_stretch(self._estimate, row, wave, start, end), self.program)
        if (wave, start, end) != (None, None, None):
            hint = "Load the capture's folder, with its se*_wv*.json files."
            raise AcovizError("there are no recorded waves to choose from", file=self.program.file, hint=hint)
        focus = row.instruction if row else None
        return views().stall_timeline(estimated_stretch(self._estimate, focus), self.program)

    def table(self, top: int = _ROWS_SHOWN) -> Shown:
        """The `top` costliest rows, with the totals."""
        return views().stall_report(self, whole_number(top, "a count"))

    def listing(self, *arguments: Any, **options: Any) -> Shown:
        """The code with a heat column. See `Program.listing`."""
        return views().listing(self.program, *arguments, heat=self, **options)

    def cfg(self, **options: Any) -> Drawn:
        return views().cfg(self.program, heat=self, **options)

    def __repr__(self) -> str:
        return repr(views().stall_report(self, _ROWS_SHOWN, _WAYS_ON))

    def _repr_html_(self) -> str:
        return views().stall_report(self, _ROWS_SHOWN, _WAYS_ON)._repr_html_()

    def rows(self) -> Iterator[dict[str, Any]]:
        brief = self.program.dialect.brief
        for row in self:
            recorded = bool(row.executions) or not row.measured
            yield {
                "file": self.program.file,
                "name": self.program.name,
                "line": row.line,
                "kind": str(row.kind),
                "instruction": brief(row.instruction),
                "measured": row.measured,
                "cycles": round(row.cycles, 1) if recorded else None,
                "executions": round(row.executions, 3),
                "share": round(row.share, 5) if recorded else None,
                "loop": row.loop and row.loop.name,
                "counter": None if row.counter is None else self._counter_or_kind(row),
                "operations": " ".join(str(each.line) for each in row.operations),
                "decider_line": row.decider and row.decider.line,
                "decider": row.decider and brief(row.decider),
                "source": row.source and str(row.source),
                "between": row.between,
                "estimated_cycles_between": row.cycles_between and round(row.cycles_between),
            }

    def summary(self) -> dict[str, Any]:
        """What JSON has beside the rows."""
        totals = {"by_loop": self.by_loop, "by_counter": self.by_counter, "by_source": self.by_source}
        return {
            "file": self.program.file,
            "name": self.program.name,
            "target": str(self.program.target),
            "measured": self.measured,
            "traced_waves": self.traced_waves,
            "cycles": round(self.cycles),
            "stalled": round(self.stalled),
            "rate": self.rate,
            "loops": [
                asdict(loop) | {"rate": loop.rate, "busy": loop.busy, "bound": loop.bound} for loop in self.loops
            ],
            "resources": self.resources.as_json(),
            "latencies": self.latencies._asdict(),
            "notes": [*self.notes, *self.program.notes],
            **{key: {total.name: round(total.cycles) for total in each} for key, each in totals.items()},
        }

    def _beside_rows(self) -> dict[str, Any]:
        return StallTables([self])._beside_rows()

    def _counter_or_kind(self, row: Stall) -> str:
        if row.counter is not None:
            return counter_name(row.counter, self.program.generation)
        return "waits with nothing in flight" if row.kind is StallKind.WAIT else f"{row.kind}s"

    def _totals(self, name_of: Callable[[Stall], str]) -> list[StallTotal]:
        groups = defaultdict(list)
        for row in self:
            if row.executions:
                groups[name_of(row)].append(row)
        shares = {name: sum(row.share for row in rows) for name, rows in groups.items()}
        totals = (StallTotal(name, share * self.cycles, share, tuple(groups[name])) for name, share in shares.items())
        return sorted(totals, key=lambda total: -total.share)

    def _unsorted(self) -> Iterator[Stall]:
        estimate, hits, waves = self._estimate, self._estimate.assumptions.hits, self.traced_waves or 1
        for block, steps in estimate.steps.items():
            runs, loop = estimate.frequencies.runs[block], estimate.frequencies.innermost.get(block)
            for step in steps:
                if step.kind is None or (instruction := step.instruction) is None:
                    continue
                cycles, executions = estimate.cycles_of(instruction), runs
                if hits:
                    cycles, executions = measured_cost(self.program, hits, instruction, round(runs * waves))
                share = cycles * executions / waves / (self.cycles or 1)
                operations = {each.instruction.id: each.instruction for each in estimate.finishing.issues(instruction)}
                cost = instruction, step.kind, cycles, executions, share, self.measured, tuple(operations.values())
                pause = estimate.typical(instruction)
                if flight := pause.decider:
                    gap = pause.ordinal - flight.ordinal - 1, pause.start - flight.start
                    yield Stall(*cost, flight.instruction, flight.counter, *gap, loop)
                else:
                    yield Stall(*cost, counter=self._expert_counter(instruction), loop=loop)

    def _expert_counter(self, instruction: Instruction) -> Counter | None:
        """The one that an `s_wait_alu` waits on, on chips where the VALU and the reading of sources are counted."""
        generation = self.program.generation
        if instruction.name != EXPERT_WAIT or not generation.has.expert_scheduling:
            return None
        return next(iter(decode_wait(EXPERT_WAIT, instruction.imm, generation)), None)


@dataclass(frozen=True)
class StallTables(Exportable):
    """The rankings of several programs, as one table."""

    kind = Stalls.kind
    columns = _COLUMNS

    rankings: Sequence[Stalls]
    errors: tuple[AcovizError, ...] = ()
    advice: Sequence[AdviceList] = ()
    """For each ranking, if it was asked for."""

    def rows(self) -> Iterator[dict[str, Any]]:
        return (row for ranking in self.rankings for row in ranking.rows())

    def _beside_rows(self) -> dict[str, Any]:
        programs = [ranking.summary() for ranking in self.rankings]
        for summary, advice in zip(programs, self.advice, strict=False):
            summary["advice"] = [each.as_json() for each in advice]
        return {**super()._beside_rows(), "programs": programs}
