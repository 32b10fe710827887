"""The options of the commands that take many programs."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

import click


def batch_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command takes one keyword, `workers`, which holds the keywords for `map_programs`."""

    @click.option("--jobs", "-j", type=click.IntRange(1), help="Processes to use. By default, every core.")
    @click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
    @click.option("--progress/--no-progress", default=None, help="By default, shown on a terminal after a second.")
    @wraps(command)
    def wrapper(*arguments: Any, jobs: int | None, scheduler: str | None, progress: bool | None, **others: Any) -> Any:
        executor = None
        if scheduler:
            from acoviz.batch.executors import dask_cluster

            executor, threads = click.get_current_context().with_resource(dask_cluster(scheduler))
            jobs = jobs or threads
        return command(*arguments, workers={"jobs": jobs, "executor": executor, "progress": progress}, **others)

    return wrapper
