"""How `stats` and `compare` hand over their results."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from acoviz.batch import write_atomically
from acoviz.cli import BAD_INPUT
from acoviz.cli.options import F

if TYPE_CHECKING:
    from acoviz.batch import Exportable

_STYLES = ("text", "csv", "json")


def _writable(_context: click.Context, _option: click.Parameter, path: str | None) -> str | None:
    """A mistyped folder should not come to light only after a long run."""
    if path and not Path(path).parent.is_dir():
        raise click.BadParameter(f"there is no folder {Path(path).parent}")
    return path


output_option = click.option(
    "--output", "-o", type=click.Path(dir_okay=False), callback=_writable, help="A file to write."
)


def output_options(command: F) -> F:
    """The command takes `style` and `output`."""
    style = click.option("--format", "style", type=click.Choice(_STYLES), help="By default, by --output, else text.")
    return style(output_option(command))


def deliver(result: Exportable, text: Callable[[], str], style: str | None, output: str | None) -> None:
    """What could be read is delivered even if some input was bad. The exit status then says so."""
    for error in result.errors:
        click.echo(f"acoviz: error: {error}", err=True)
    style = style or Path(output or "").suffix.lower().removeprefix(".")
    content = result.to_csv() if style == "csv" else result.to_json() if style == "json" else text()
    content += "\n" * (content[-1:] not in ("", "\n"))
    if output and output != "-":
        write_atomically(output, content)
    else:
        click.echo(content, nl=False)
    if result.errors:
        click.get_current_context().exit(BAD_INPUT)
