"""The one late import by which low objects hand their display over to `views`, and what they get back."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from os import PathLike
from typing import Any, Protocol, cast


class Shown(Protocol):
    """A view. It prints as text, and displays as HTML in a notebook."""

    def text(self) -> str: ...

    def _repr_html_(self) -> str: ...


class Drawn(Shown, Protocol):
    """A view that is a picture."""

    def png(self) -> bytes: ...

    def svg(self) -> bytes: ...

    def save(self, path: str | PathLike[str]) -> None: ...


class Views(Protocol):
    """The package `acoviz.views`, as the layers below it see it. Its `__init__` lists all the names."""

    bitsets: Callable[..., Drawn]
    cfg: Callable[..., Drawn]
    comparison_plot: Callable[..., Drawn]
    demand_plot: Callable[..., Drawn]
    lane_picture: Callable[..., Drawn]
    leaderboard_plot: Callable[..., Drawn]
    moves: Callable[..., Drawn]
    stall_timeline: Callable[..., Drawn]
    timeline: Callable[..., Drawn]
    checked_reasons: Callable[..., Callable[..., Any]]
    explanation_html: Callable[..., str]
    instruction_html: Callable[..., str]

    def __getattr__(self, name: str) -> Callable[..., Shown]: ...


def views() -> Views:
    return cast(Views, import_module("acoviz.views"))
