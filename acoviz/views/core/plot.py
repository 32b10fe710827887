"""Pictures drawn by matplotlib. They use no pyplot, and neither read nor change the user's settings."""

from __future__ import annotations

import warnings
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import TYPE_CHECKING, Any

from acoviz.views.core import palette
from acoviz.views.core.picture import CSS_DPI, Picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from PIL.Image import Image as Pixels

MONO = "DejaVu Sans Mono"
MONO_ADVANCE = 0.602
"""The width of a character of `MONO`, in units of the font size."""

_SETTINGS: dict[str, Any] = {
    "text.parse_math": False,  # a label may hold $
    "svg.hashsalt": "acoviz",  # else the ids are random
    "font.size": 8.5,
    "figure.facecolor": palette.PAPER,
    "text.color": palette.INK,
    "axes.labelcolor": palette.INK,
    "axes.edgecolor": palette.RULE,
    "xtick.color": palette.MUTED,
    "ytick.color": palette.MUTED,
    "ytick.labelcolor": palette.INK,
    "hatch.linewidth": 0.7,
    "legend.frameon": False,
}


class Plot(Picture):
    @abstractmethod
    def draw(self, figure: Figure) -> None:
        """Size the empty figure and fill it. Import matplotlib in here, so that the text form does without it."""

    def png(self) -> bytes:
        return self._render("png", {"Software": None})

    def svg(self) -> bytes:
        return self._render("svg", {"Date": None, "Creator": None})

    def pixels(self) -> Pixels:
        """Packing them as a PNG and unpacking that would take longer than the drawing."""
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from PIL.Image import frombuffer

        with self._drawn() as figure:
            figure.set_dpi(CSS_DPI * self.scale)
            content, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
        return frombuffer("RGBA", size, content)

    def _render(self, kind: str, metadata: dict[str, None]) -> bytes:
        content = BytesIO()
        with self._drawn() as figure:
            figure.savefig(content, format=kind, dpi=CSS_DPI * self.scale, metadata=metadata)
        return content.getvalue()

    @contextmanager
    def _drawn(self) -> Iterator[Figure]:
        from matplotlib import style
        from matplotlib.figure import Figure

        with style.context(["default", _SETTINGS]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure(dpi=CSS_DPI)
            self.draw(figure)
            yield figure
