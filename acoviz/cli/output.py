"""How the commands hand over their results: to a terminal, a pipe, or a file that is not one of their inputs."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from acoviz.batch import write_atomically
from acoviz.cli.console import BAD_INPUT, tell_error
from acoviz.cli.options import F
from acoviz.cli.overwriting import refuse_to_replace

if TYPE_CHECKING:
    from acoviz.batch import Exportable

STANDARD_STREAM = "-"
_STYLES = ("text", "csv", "json")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\udc80-\udc9f]|\r(?!\n)")


def _writable(_context: click.Context, _option: click.Parameter, path: str | None) -> str | None:
    """A mistyped folder should not come to light only after a long run."""
    if path and not Path(path).parent.is_dir():
        raise click.BadParameter(f"there is no folder {str(Path(path).parent)!r}")
    return path


def output_file_option(*names: str, **settings: Any) -> Callable[[F], F]:
    """The command has to call `refuse_to_replace` itself."""
    settings.setdefault("help", "A file to write, or - for standard output.")
    return click.option(*names or ("--output", "-o"), type=click.Path(dir_okay=False), callback=_writable, **settings)


def guarded_output_option(**settings: Any) -> Callable[[F], F]:
    """The command takes `output`, and does not start if writing that would destroy code."""

    def decorate(command: F) -> F:
        @wraps(command)
        def guarded(**given: Any) -> Any:
            refuse_to_replace(given["output"], _arguments(click.get_current_context()), given)
            return command(**given)

        return output_file_option(**settings)(cast(F, guarded))

    return decorate


output_option = guarded_output_option()


def output_options(command: F) -> F:
    """The command takes `style` and `output`."""
    style = click.option("--format", "style", type=click.Choice(_STYLES), help="By default, by --output, else text.")
    return style(output_option(command))


def _arguments(context: click.Context) -> Iterator[str]:
    for parameter in context.command.params:
        if isinstance(parameter, click.Argument) and (value := context.params[parameter.name or ""]):
            yield from map(os.fspath, value if isinstance(value, tuple) else [value])


def is_terminal(output: str | None) -> bool:
    return output in (None, STANDARD_STREAM) and sys.stdout is not None and sys.stdout.isatty()


def write_output(content: str | bytes, output: str | None = None, *, coloured: bool = False) -> None:
    """A file or a pipe gets it exactly, and a terminal without control characters, unless they are our own colours."""
    if output and output != STANDARD_STREAM:
        write_atomically(output, content)
    elif is_terminal(output) and not coloured:
        text = content if isinstance(content, str) else content.decode(errors="replace")
        click.echo(_CONTROL_CHARACTER.sub(" ", text), nl=False)
    else:
        click.echo(content, nl=False)


def style_of(style: str | None, output: str | None) -> str:
    """`--format`, or else the output's suffix."""
    return style or Path(output or "").suffix.lower().removeprefix(".")


def deliver(
    result: Exportable, text: Callable[[], str], style: str | None, output: str | None, *, coloured: bool = False
) -> None:
    """What could be read is delivered even if some input was bad. The exit status then says so."""
    for error in result.errors:
        tell_error(error)
    style = style_of(style, output)
    content = result.to_csv() if style == "csv" else result.to_json() if style == "json" else text()
    write_output(content and content.removesuffix("\n") + "\n", output, coloured=coloured)
    if result.errors:
        click.get_current_context().exit(BAD_INPUT)
