"""Options that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

from acoviz.ir import Stage

F = TypeVar("F", bound=Callable[..., Any])


def _symbols(_context: click.Context, _option: click.Parameter, settings: tuple[str, ...]) -> dict[str, int]:
    try:
        return {name: int(value, 0) for name, value in (setting.split("=") for setting in settings)}
    except ValueError:
        raise click.BadParameter("give a name and a whole number, such as WAVES=4") from None


_READING = (
    click.option("--target", "-t", help="gfx1100, navi31 or GFX11. Needed where the text does not say it."),
    click.option("--wave-size", type=click.Choice([32, 64]), help="By default, inferred from the lane masks."),
    click.option("--workgroup-size", type=int, help="By default, from the text, else 1024."),
    click.option("--wgp-mode/--cu-mode", default=None, help="By default, from the text, else WGP mode."),
    click.option("--lds-size", type=int, metavar="BYTES", help="Of one workgroup. By default, from the text."),
    click.option("--stage", type=click.Choice([s.value for s in Stage]), help="Of a log. By default, its last."),
    click.option(
        "--include-dir",
        "-I",
        "include_dirs",
        multiple=True,
        type=click.Path(exists=True, file_okay=False),
        help="Where to look for included files.",
    ),
    click.option("--defsym", "defsyms", multiple=True, metavar="NAME=N", callback=_symbols, help="Define a symbol."),
    click.option(
        "--compile-option", "options", multiple=True, metavar="OPTION", help="For the compiler of a source file."
    ),
    click.option("--compiler", metavar="PATH", help="Another clang, or another build of RADV, for a source file."),
)


def reading_options(command: F) -> F:
    """Adds the keywords of `load_all` and `compile` as options. The command takes them as `**reading`.

    `batch.sources` knows which are for which kind of file.
    """
    for option in reversed(_READING):
        command = option(command)
    return command
