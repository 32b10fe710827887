"""`acoviz lab`."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

import click

FIRST_NOTEBOOK = "01-first-look.ipynb"
_PACKAGE = Path(__file__).parent.parent


def notebook_folder(folder: Path | None) -> Path:
    """A checkout's own notebooks are opened in place. Otherwise those that the folder lacks are copied there."""
    installed = _PACKAGE / "notebooks"
    source = installed if installed.is_dir() else _PACKAGE.parent / "notebooks"
    if folder is None and source is not installed:
        return source
    folder = folder or Path("acoviz-notebooks")
    folder.mkdir(parents=True, exist_ok=True)
    for original in source.iterdir():
        if original.is_file() and original.name != "conftest.py" and not os.path.lexists(folder / original.name):
            shutil.copyfile(original, folder / original.name)
    return folder


@click.command(context_settings={"ignore_unknown_options": True})
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to keep your copy of the notebooks (./acoviz-notebooks). Nothing there is overwritten.",
)
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def command(folder: Path | None, jupyter_options: tuple[str, ...]) -> None:
    """Open the notebooks in JupyterLab, on loopback and with a token. Other options go to Jupyter."""
    folder = notebook_folder(folder).resolve()
    click.echo(f"The notebooks are in {folder}", err=True)
    as_root = ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    options = ["--ip=127.0.0.1", f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{FIRST_NOTEBOOK}"]

    from jupyterlab.labapp import main

    sys.argv = ["jupyter-lab", *options, *as_root, *jupyter_options]
    main()  # type: ignore[no-untyped-call]
