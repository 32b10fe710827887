"""`stalls` and `compare_stalls`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real

from acoviz.costs.comparison import StallComparison
from acoviz.costs.frequencies import DEFAULT_TRIPS
from acoviz.costs.ranking import Stalls
from acoviz.costs.simulation import Assumptions, Estimate
from acoviz.dataflow import Trace
from acoviz.errors import AcovizError, PassError
from acoviz.gc_pause import gc_paused
from acoviz.ir import Program, Stage
from acoviz.isa.timing.latencies import Latencies, latencies_of
from acoviz.passes.pipeline import runnable

_LARGEST_FIGURE = 1e9


def stalls(
    program: Program | Trace,
    *,
    estimate: bool = False,
    trips: float | None = None,
    latencies: Mapping[str, float] | None = None,
) -> Stalls:
    """The waits, barriers and nops of finished code, costliest first. Of a trace of passes, those of its result.

    They are measured if the program came from a thread trace, unless `estimate` asks for the code alone.
    An estimate takes every loop to run `trips` times. `latencies` overrides the chip's, as in `{"vector": 900}`.
    """
    program = runnable(program.result if isinstance(program, Trace) else program, "`stalls` takes")
    if program.stage not in (Stage.HW, Stage.ASM):
        message = f"only finished code has waits, and this is {program.stage.description}"
        raise PassError(message, file=program.file, hint="Load the last stage of the log, or its disassembly.")
    ran = any(each.executions for each in (program.measurements or {}).values())
    hits = program.measurements if ran and not estimate else None
    if hits and trips is not None:
        hint = "To assume another number, ask for an estimate as well."
        raise AcovizError("the thread trace has counted the trips of its loops", file=program.file, hint=hint)
    trips = DEFAULT_TRIPS if trips is None else _figure("trips", trips, least=1)
    with gc_paused():
        return Stalls(Estimate(program, Assumptions(_overridden(program, latencies or {}), trips, hits)))


def compare_stalls(before: Program | Stalls, after: Program | Stalls) -> StallComparison:
    """Two captures or two versions of one kernel, wait by wait. Unless both are measured, both are estimated."""
    old, new = (each if isinstance(each, Stalls) else stalls(each) for each in (before, after))
    if old.measured == new.measured:
        return StallComparison(old, new)
    old, new = (stalls(each.program, estimate=True) if each.measured else each for each in (old, new))
    return StallComparison(old, new, notes=["Only one side has measurements, so both are estimated."])


def _overridden(program: Program, changes: Mapping[str, float]) -> Latencies:
    figures = latencies_of(program.target)
    names = [name for name in Latencies._fields if name != "source"]
    if not isinstance(changes, Mapping):
        raise AcovizError("`latencies` takes names with cycles", hint='For instance latencies={"vector": 900}.')
    for name, value in changes.items():
        if name not in names:
            raise AcovizError(f"there is no latency named {name!r}", hint=f"The names: {', '.join(names)}.")
        source = f"{figures.source}; {name} set to {_figure(name, value, least=0):g}"
        figures = Latencies._make({**figures._asdict(), name: float(value), "source": source}.values())
    return figures


def _figure(name: str, value: object, *, least: float) -> float:
    number = float(value) if isinstance(value, Real) else math.nan
    if not least <= number <= _LARGEST_FIGURE:
        raise AcovizError(f"{name} is {value!r}", hint=f"It must be a number from {least} to {_LARGEST_FIGURE:,.0f}.")
    return number
