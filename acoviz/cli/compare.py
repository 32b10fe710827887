"""`acoviz compare`."""

from __future__ import annotations

import sys
from dataclasses import replace
from typing import Any

import click

from acoviz.cli.batch_options import batch_options
from acoviz.cli.console import tell_note
from acoviz.cli.options import reading_options
from acoviz.cli.output import deliver, output_options
from acoviz.comparison import Comparison, compare
from acoviz.display import views


@click.command("compare")
@click.argument("before")
@click.argument("after")
@click.option("--name", help="Compare only the shader or function of this name.")
@click.option("--top", type=click.IntRange(0), default=0, metavar="N", help="Also list the N most affected shaders.")
@click.option("--diff", is_flag=True, help="Show the most affected shader, or those of --top, side by side.")
@click.option("--waits", is_flag=True, help="As --diff, with only the waits and the memory instructions.")
@click.option("--stalls/--no-stalls", default=None, help="Compare what each wait costs. The default for thread traces.")
@click.option("--trips", type=click.FloatRange(1), help="With --stalls: how often every loop runs.")
@click.option("--no-check", is_flag=True, help="Do not look for new faults, which takes most of the time.")
@reading_options
@output_options
@batch_options
def command(
    before: str,
    after: str,
    name: str | None,
    top: int,
    diff: bool,
    waits: bool,
    stalls: bool | None,
    trips: float | None,
    no_check: bool,
    style: str | None,
    output: str | None,
    workers: dict[str, Any],
    **reading: Any,
) -> None:
    """Report how the shaders of two files or folders differ, pairing them by source hash, name or likeness."""
    if before == after == "-":
        raise click.UsageError("only one side can be standard input")
    result = compare(before, after, name=name, check=not no_check, stalls=stalls, trips=trips, **workers, **reading)
    if not isinstance(result, Comparison) and (top or diff or waits):
        raise click.UsageError("--top, --diff and --waits need --no-stalls, since these are compared wait by wait")
    if output or style not in (None, "text"):  # CSV and JSON have no place for them, and a file may not be read
        for warning in result.warnings:
            tell_note(warning)
    if not isinstance(result, Comparison):
        return deliver(result, lambda: repr(result.table(top=sys.maxsize)), style, output)
    return deliver(result, lambda: _text(result, top or int(diff or waits), diff or waits, waits), style, output)


def _text(result: Comparison, top: int, diff: bool, waits: bool) -> str:
    """Unlike the view, this has no bounds, since there is no way to ask for more. Errors go to standard error."""
    parts = [repr(views().comparison_report(replace(result, errors=()), top, most_unpaired=None))]
    parts += [repr(shader.diff(waits=waits, lines="all")) for shader in result.most_affected[:top] if diff]
    return "\n\n".join(parts)
