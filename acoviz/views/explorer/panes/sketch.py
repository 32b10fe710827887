"""A small picture above the state. Its shapes have styles and no colours, so that it suits every theme."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from acoviz.ir import Instruction
from acoviz.views.explorer.encoding import Data


class Sketch:
    """Lengths are pixels, and 270 of them fit across. A wider picture shrinks, and a taller one scrolls.

    `style` has words from `css/sketch.css`, `about` is a tooltip, and a shape `of` an instruction leads there on a
    click and is lit while the cursor is at it.
    """

    def __init__(self, title: str, width: float, height: float):
        self._shapes: list[Any] = []
        self.data: Data = {"title": title, "width": width, "height": height, "shapes": self._shapes}

    def box(self, x: float, y: float, width: float, height: float, **looks: Any) -> None:
        self._add("rect", {"x": x, "y": y, "width": width, "height": height}, **looks)

    def line(self, points: Sequence[tuple[float, float]], **looks: Any) -> None:
        self._add("polyline", {"points": " ".join(f"{x:g},{y:g}" for x, y in points)}, **looks)

    def text(self, x: float, y: float, text: str, **looks: Any) -> None:
        """`y` is its baseline. A character is 6 wide, and a line 12 high."""
        self._add("text", {"x": x, "y": y}, text, **looks)

    def _add(
        self, tag: str, place: Data, text: str = "", *, style: str = "", about: str = "", of: Instruction | None = None
    ) -> None:
        self._shapes.append((tag, place, text, style, about, None if of is None else of.id))
