"""Views that are images: in a notebook they follow the theme, and they are a PNG or SVG on disk."""

from __future__ import annotations

from abc import abstractmethod
from base64 import b64encode
from collections.abc import Sequence
from functools import cached_property
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple
from urllib.parse import quote

from acoviz.errors import AcovizError
from acoviz.views.core.base import View

if TYPE_CHECKING:
    from PIL.Image import Image as Pixels

CSS_DPI = 96

_THEMED = (
    "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {0} {1}'>"
    "<style>@media (prefers-color-scheme:dark){{image{{filter:url(#dark)}}}}</style>"
    "<filter id='dark' color-interpolation-filters='sRGB'><feColorMatrix values='"
    ".6 -1.34 -.13 0 .94  -.4 -.34 -.13 0 .94  -.4 -1.34 .87 0 .94  0 0 0 1 0'/></filter>"
    "<image width='{0}' height='{1}' href='data:image/png;base64,PNG'/></svg>"
)
"""On a dark page, each colour keeps its hue and has its lightness turned over. An image is told its page's theme even
in a notebook that is not trusted, where a style sheet would be dropped."""


class Image(NamedTuple):
    uri: str
    width: int
    """In CSS pixels."""
    least_width: int


class Picture(View):
    template = "picture.html"

    title: str
    """The image's alternative text."""
    notes: Sequence[str] = ()
    """Shown under the image."""
    most_shrunk: ClassVar[float] = 0.88
    """How far a narrow window may scale it, with its smallest text still readable."""

    @abstractmethod
    def png(self) -> bytes:
        """With `scale` pixels to a CSS pixel."""

    @abstractmethod
    def svg(self) -> bytes: ...

    def pixels(self) -> Pixels:
        from PIL.Image import open as open_image

        return open_image(BytesIO(self.png()))

    @property
    def scale(self) -> float:
        return 2

    @cached_property
    def image(self) -> Image:
        from PIL.Image import Dither, Quantize

        # A palette makes it a third of the size, which counts in a saved notebook.
        picture, packed = self.pixels().convert("RGB"), BytesIO()
        picture.quantize(255, Quantize.MAXCOVERAGE, dither=Dither.NONE).save(packed, "PNG")
        width, png = picture.width / self.scale, b64encode(packed.getvalue()).decode()
        uri = f"data:image/svg+xml,{quote(_THEMED.format(*picture.size), safe=' /=:;,(){}')}".replace("PNG", png)
        return Image(uri, round(width), round(width * self.most_shrunk))

    def save(self, path: str | PathLike[str]) -> None:
        """Write a `.png` or `.svg` file."""
        if not isinstance(path, str | PathLike):
            raise AcovizError(f"save takes a file's name, not {type(path).__name__}", hint="For bytes, call .png().")
        file = Path(path)
        draw = {".png": self.png, ".svg": self.svg}.get(file.suffix.lower())
        if draw is None:
            raise AcovizError("cannot tell the image format", file=str(file), hint="End the name in .png or .svg.")
        content = draw()
        try:
            file.write_bytes(content)
        except OSError as error:
            raise AcovizError(f"cannot write it: {error.strerror}", file=str(file)) from error
