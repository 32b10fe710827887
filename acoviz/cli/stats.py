"""`acoviz stats`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import click

from acoviz.cli.batch_options import batch_options
from acoviz.cli.options import reading_options
from acoviz.cli.output import deliver, output_options
from acoviz.display import views
from acoviz.statistics import stats


@click.command("stats")
@click.argument("files", nargs=-1, required=True)
@reading_options
@output_options
@batch_options
def command(
    files: tuple[str, ...], style: str | None, output: str | None, workers: dict[str, Any], **reading: Any
) -> None:
    """Print RADV's statistics for each shader or function in FILES, which may be folders, or - for standard input."""
    result = stats(files, **workers, **reading)

    def text() -> str:
        if len(result) <= 1:
            return "".join(map(repr, result))
        return repr(views().statistics_list_table(replace(result, errors=()), limit=len(result)))

    deliver(result, text, style, output)
