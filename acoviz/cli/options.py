"""Options that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

from acoviz.ir import Stage

F = TypeVar("F", bound=Callable[..., Any])

_READING = (
    click.option("--target", "-t", help="gfx1100, navi31 or GFX11. Needed where the text does not say it."),
    click.option("--wave-size", type=click.Choice([32, 64]), help="By default, inferred from the lane masks."),
    click.option("--workgroup-size", type=int, help="By default, from the text, else 1024."),
    click.option("--wgp-mode/--cu-mode", default=None, help="By default, from the text, else WGP mode."),
    click.option("--stage", type=click.Choice([s.value for s in Stage]), help="Of a log. By default, its last."),
)


def reading_options(command: F) -> F:
    """Adds the keywords of `load_all` as options. The command takes them as `**reading`."""
    for option in reversed(_READING):
        command = option(command)
    return command
