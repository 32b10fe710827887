"""`stalls` and `compare_stalls`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from acoviz.clock.assumptions import assumptions_for
from acoviz.clock.frequencies import Trips
from acoviz.clock.simulation import Estimate
from acoviz.costs.comparison import StallComparison
from acoviz.costs.leaderboard import Leaderboard
from acoviz.costs.ranking import Stalls
from acoviz.dataflow import Trace
from acoviz.errors import AcovizError, PassError, whole_number
from acoviz.gc_pause import gc_paused
from acoviz.ir import Program, Stage
from acoviz.isa.timing.latencies import Latencies, latencies_of
from acoviz.passes.pipeline import runnable
from acoviz.wording import readable_name

_LARGEST_FIGURE = 1e9


def stalls(
    program: Program | Trace,
    *,
    estimate: bool = False,
    trips: float | Mapping[int, float] | None = None,
    latencies: Mapping[str, float] | None = None,
) -> Stalls:
    """The waits, barriers and nops of finished code, costliest first. Of a trace of passes, those of its result.

    They are measured if the program came from a thread trace, unless `estimate` asks for the code alone.
    `trips` says how often every loop runs, or some of them by a line within each, as in `{40: 128}`.
    `latencies` overrides the chip's, as in `{"vector": 900}`.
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
    given: dict[str, Any] = {"latencies": _overridden(program, latencies or {}), "trips": _trips(trips), "hits": hits}
    with gc_paused():
        return Stalls(Estimate(program, assumptions_for(program)._replace(**given)))


def compare_stalls(before: Program | Stalls, after: Program | Stalls, trips: Trips = None) -> StallComparison:
    """Two captures or two versions of one kernel, wait by wait. Unless both are measured, both are estimated."""
    old, new = (each if isinstance(each, Stalls) else stalls(each, trips=trips) for each in (before, after))
    if old.measured == new.measured:
        return StallComparison(old, new)
    old, new = (stalls(each.program, estimate=True) if each.measured else each for each in (old, new))
    return StallComparison(old, new, notes=["Only one side has measurements, so both are estimated."])


def rank(
    versions: Mapping[str, Program | Stalls] | Iterable[Program | Stalls],
    *,
    trips: float | None = None,
    latencies: Mapping[str, float] | None = None,
) -> Leaderboard:
    """Versions of one kernel in one table, the fastest first: by name, or as a list, such as `compile` gives.

    They are ordered by the flops that a SIMD does in a cycle of the hot loop, or by bytes if they have no such loop.
    """
    if isinstance(versions, str | Program | Stalls) or not isinstance(versions, Iterable):
        raise AcovizError("rank takes several versions", hint='For instance {"128x128": one, "256x128": other}.')
    given = versions.items() if isinstance(versions, Mapping) else (("", each) for each in versions)
    named: dict[str, Stalls] = {}
    for name, version in given:
        version = version[0] if isinstance(version, list) and len(version) == 1 else version
        if not isinstance(version, Stalls):
            version = stalls(version, estimate=True, trips=trips, latencies=latencies)
        label = str(name) or readable_name(version.program.name) or version.program.file or "version"
        named[f"{label} ({len(named)})" if label in named else label] = version
    if not named:
        raise AcovizError("there is nothing to rank")
    return Leaderboard(named)


def _trips(given: object) -> Trips:
    if isinstance(given, Mapping):
        return {whole_number(line, "a line number"): _figure("trips", each, least=1) for line, each in given.items()}
    return None if given is None else _figure("trips", given, least=1)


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
