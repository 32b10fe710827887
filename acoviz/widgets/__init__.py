"""The explorer: as a widget, and as a saved page. Both run the front end in `js/` and `css/`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from acoviz.gc_pause import gc_paused

if TYPE_CHECKING:
    from acoviz.dataflow import Trace
    from acoviz.widgets.explorer import Explorer

__all__ = ["explore"]


def explore(
    subject: Any, after: Trace | None = None, /, *, line: int | None = None, step: int | None = None, **reading: Any
) -> Explorer:
    """Step through passes, and see why each wait is there.

    `subject` is a program, a trace, a report of `check`, a before/after pair, a list of these, or a file's path, which
    takes the keywords of `load`. Two traces are compared. Code with no waits yet is run through the passes, and
    finished code is checked.

    It opens at `line` or `step`, or else at the worst finding, the first difference, or the first wait.
    """
    with gc_paused(long_lived=True):
        from acoviz.views.explorer.subjects import shaders_of
        from acoviz.widgets.explorer import Explorer

        return Explorer(shaders_of(subject, after, **reading), line=line, step=step)
