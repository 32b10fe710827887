"""`acoviz lab`."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import click

FIRST_NOTEBOOK = "notebooks/01-first-look.ipynb"
_PACKAGE = Path(__file__).parent.parent


def course_folder(folder: Path | None) -> Path:
    """It holds `notebooks` and `docs`, which link to each other. A checkout is used in place."""
    is_installed = (_PACKAGE / "notebooks").is_dir()
    source = _PACKAGE if is_installed else _PACKAGE.parent
    if folder is None and not is_installed:
        return source
    folder = folder or Path("acoviz-notebooks")
    for original in *source.glob("notebooks/*"), *source.glob("docs/**/*"):
        copy = folder / original.relative_to(source)
        if original.is_file() and original.suffix not in (".py", ".pyc") and not os.path.lexists(copy):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, copy)
    return folder


def jupyter_arguments(folder: Path, given: Sequence[str]) -> list[str]:
    """Jupyter refuses an option that comes twice, so the user's takes the place of ours."""
    ours = ["--ip=127.0.0.1", f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{FIRST_NOTEBOOK}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        ours.append("--allow-root")
    names = {each.partition("=")[0].replace("--ServerApp.ip", "--ip") for each in given}
    return [*(each for each in ours if each.partition("=")[0] not in names), *given]


@click.command(context_settings={"ignore_unknown_options": True})
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to keep your copy of the course (./acoviz-notebooks). Nothing there is overwritten.",
)
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def command(folder: Path | None, jupyter_options: tuple[str, ...]) -> None:
    """Open the notebooks in JupyterLab, on loopback and with a token. Other options go to Jupyter."""
    folder = course_folder(folder).resolve()
    click.echo(f"The notebooks are in {folder / 'notebooks'}", err=True)

    from jupyterlab.labapp import main

    sys.argv = ["jupyter-lab", *jupyter_arguments(folder, jupyter_options)]
    main()  # type: ignore[no-untyped-call]
