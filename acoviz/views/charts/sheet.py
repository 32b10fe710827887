"""Boxes, lines and text on a matplotlib figure, placed in CSS pixels from the top left.

A chart has hundreds of each, and an artist apiece would take most of a second. So each layer of them is one collection.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from acoviz.views.core import palette
from acoviz.views.core.picture import CSS_DPI
from acoviz.views.core.plot import MONO, MONO_ADVANCE

Point: TypeAlias = tuple[float, float]

FONT = 11
CHARACTER = FONT * MONO_ADVANCE
_MIDDLE = 0.36 * FONT
"""From the baseline up to the middle of a digit."""
_PIXEL = 72 / CSS_DPI
"""In points, as matplotlib takes the width of a line."""
_TEXT_LAYER = 9


class _Look(NamedTuple):
    layer: int
    fill: str
    edge: str
    width: float
    dashes: str
    hatch: str


@cache
def _glyph(character: str, bold: bool) -> Path:
    font = FontProperties(family=MONO, weight="bold" if bold else "normal")
    outline = TextPath((0, 0), character, size=FONT, prop=font)
    return outline.transformed(Affine2D().scale(1, -1))


class Sheet:
    """Higher layers are drawn later, and text last."""

    def __init__(self) -> None:
        self._shapes: dict[_Look, list[tuple[Path, Point]]] = {}

    def shape(
        self,
        points: Sequence[Point],
        fill: str = "none",
        edge: str = "none",
        *,
        layer: int,
        width: float = 1,
        dashes: str = "solid",
        hatch: str = "",
    ) -> None:
        """Without a `fill` it is a line."""
        path = Path(points) if fill == "none" else Path([*points, points[0]], closed=True)
        self._shapes.setdefault(_Look(layer, fill, edge, width, dashes, hatch), []).append((path, (0, 0)))

    def box(self, left: float, top: float, right: float, bottom: float, fill: str, **look: Any) -> None:
        self.shape([(left, top), (right, top), (right, bottom), (left, bottom)], fill, **look)

    def text(
        self,
        x: float,
        y: float,
        words: str,
        colour: str = palette.INK,
        *,
        side: Literal["left", "middle", "right"] = "left",
        bold: bool = False,
    ) -> None:
        """`y` is the middle of its height, and `x` the given `side`."""
        x -= len(words) * CHARACTER * {"left": 0, "middle": 0.5, "right": 1}[side]
        glyphs = self._shapes.setdefault(_Look(_TEXT_LAYER, colour, "none", 0, "solid", ""), [])
        for place, character in enumerate(words):
            if not character.isspace():
                glyphs.append((_glyph(character, bold), (x + place * CHARACTER, y + _MIDDLE)))

    def draw(self, figure: Figure, width: float, height: float) -> None:
        figure.set_size_inches(width / CSS_DPI, height / CSS_DPI)
        lengths = Affine2D().scale(1 / CSS_DPI, -1 / CSS_DPI) + figure.dpi_scale_trans
        places = Affine2D().translate(0, -height) + lengths
        for look, shapes in self._shapes.items():
            collection = PathCollection(
                [path for path, _ in shapes],
                offsets=[place for _, place in shapes] or None,
                offset_transform=places,
                transform=lengths,
                facecolors=look.fill,
                edgecolors=look.edge,
                linewidths=look.width * _PIXEL,
                linestyles=look.dashes,
                hatch=look.hatch or None,
                zorder=look.layer,
                snap=False,
            )
            figure.add_artist(collection)
