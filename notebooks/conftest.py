"""How nbval runs the course. It compares each output's text with the saved one."""

from functools import cache
from pathlib import Path

import pytest

import acoviz

NEED_COMPILERS = "15-where-the-time-goes.ipynb", "16-from-source.ipynb", "19-the-missing-barrier.ipynb"
_WITH_VERSIONS = Path(__file__).with_name("16-from-source.ipynb")
"""Its saved output names the compilers that the course was saved with."""
_SMALLEST = {"comp": "void main() {}", "hip": "__global__ void k() {}"}


@cache
def _compilers():
    """Their names and versions, or why one cannot be used."""
    try:
        return [acoviz.compile(text, kind, "gfx1030")[0].compilation.compiler for kind, text in _SMALLEST.items()]
    except acoviz.AcovizError as error:
        return str(error)


def pytest_collectstart(collector):
    if not hasattr(collector, "skip_compare"):
        return
    # HTML repeats the text, with pictures whose bytes differ between library versions.
    collector.skip_compare += ("text/html", "image/svg+xml")
    if collector.path.name not in NEED_COMPILERS:
        return
    if isinstance(found := _compilers(), str):
        collector.add_marker(pytest.mark.skip(reason=found))
    elif not all(name in _WITH_VERSIONS.read_text("utf-8") for name in found):
        collector.skip_compare += ("text/plain",)  # other compilers make other code, but each cell must still run
