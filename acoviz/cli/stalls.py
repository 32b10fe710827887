"""`acoviz stalls`."""

from __future__ import annotations

from typing import Any

import click

from acoviz.batch.sources import inputs_of, items_of
from acoviz.cli.console import tell
from acoviz.cli.options import reading_options
from acoviz.cli.output import deliver, output_options
from acoviz.costs import Stalls, stalls
from acoviz.costs.ranking import StallTables
from acoviz.errors import AcovizError
from acoviz.views.core.header import program_name
from acoviz.wording import is_named


def _latencies(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, float]:
    try:
        return {name: float(cycles) for name, _, cycles in (pair.partition("=") for pair in pairs)}
    except ValueError:
        raise click.BadParameter("write it as NAME=CYCLES, such as vector=900") from None


def _trips(
    _context: click.Context, _option: click.Parameter, given: tuple[str, ...]
) -> float | dict[int, float] | None:
    try:
        if len(given) == 1 and "=" not in given[0]:
            return float(given[0])
        return {int(line): float(trips) for line, _, trips in (each.partition("=") for each in given)} or None
    except ValueError:
        raise click.BadParameter("give one number, or LINE=N for each loop, such as 40=128") from None


def _best_change(ranking: Stalls) -> str:
    changes = [each for each in ranking.advice() if each.result]
    best = max(changes, key=lambda each: each.saving * each.stall.executions, default=None)
    tell(repr(best) if best else f"{program_name(ranking.program)}: no move or split is worth making")
    return best.diff if best else ""


@click.command("stalls")
@click.argument("files", nargs=-1, required=True)
@reading_options
@click.option("--name", help="Only the kernel or shader of this name.")
@click.option("--top", type=click.IntRange(0), default=15, help="The rows to print as text: 15, or 0 for all.")
@click.option("--advice", is_flag=True, help="Say what would help each costly wait. Every change is checked first.")
@click.option("--diff", is_flag=True, help="Print only the change that saves most in each program, as a diff.")
@click.option("--picture", type=click.Path(dir_okay=False), help="Draw the costliest wait's timeline: .png or .svg.")
@click.option("--estimate", is_flag=True, help="Estimate from the code alone, even for a thread trace.")
@click.option(
    "--trips", multiple=True, callback=_trips, metavar="[LINE=]N", help="How often loops run, or the one at LINE."
)
@click.option("--latency", "latencies", multiple=True, callback=_latencies, metavar="NAME=CYCLES", help="Override one.")
@output_options
def command(
    files: tuple[str, ...],
    name: str | None,
    top: int,
    advice: bool,
    diff: bool,
    picture: str | None,
    estimate: bool,
    trips: float | dict[int, float] | None,
    latencies: dict[str, float],
    style: str | None,
    output: str | None,
    **reading: Any,
) -> None:
    """Rank the waits in FILES by what they cost: as measured in a rocprofv3 thread trace, or else estimated."""
    rankings, errors = [], []
    for item in items_of(inputs_of(files), reading, workers_see_files=False):
        try:
            if is_named(item.name, name) or isinstance(item.content, AcovizError):
                rankings.append(stalls(item.read(), estimate=estimate, trips=trips, latencies=latencies))
        except AcovizError as error:
            errors.append(error)
    if not rankings and not errors:
        raise AcovizError(f"there is no program named {name!r}", hint="Without --name, each is listed under its name.")
    if picture and rankings:
        if len(rankings) > 1:
            raise AcovizError(f"a picture shows one program, and there are {len(rankings)}", hint="Pick one by --name.")
        rankings[0].timeline().save(picture)
    tables = StallTables(rankings, tuple(errors), [ranking.advice() for ranking in rankings if advice])

    def text() -> str:
        if diff:
            return "".join(map(_best_change, rankings)).removesuffix("\n")
        parts = [repr(ranking.table(top or len(ranking))) for ranking in rankings]
        if advice:
            return "\n\n".join(f"{part}\n\n{own!r}" for part, own in zip(parts, tables.advice, strict=True))
        return "\n\n".join([*parts, "--advice says what would help."] if any(rankings) else parts)

    deliver(tables, text, style, output)
