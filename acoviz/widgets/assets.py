"""The front end's files, in the form that anywidget and a saved page take: one script and one style sheet."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, Template
from jinja2.utils import htmlsafe_json_dumps

from acoviz.views.core import palette

FOLDER = Path(__file__).parent


@cache
def template(name: str) -> Template:
    return Environment(loader=FileSystemLoader(FOLDER), autoescape=True).get_template(name)


@cache
def script(statement: str) -> str:
    """A module of `loader.js`, the text of all other modules as `SOURCES`, and a last statement that uses both."""
    root = FOLDER / "js"
    sources = {path.relative_to(root).as_posix(): path.read_text("utf-8") for path in sorted(root.rglob("*.js"))}
    loader = sources.pop("loader.js")
    return f"{loader}\nconst SOURCES = {htmlsafe_json_dumps(sources)};\n{statement}\n"


@cache
def style_sheet() -> str:
    colours = {palette.counter_style(counter): colour for counter, colour in palette.COUNTER_COLOURS.items()}
    hues = [f".av-{name} {{ --av-hue: {colour}; }}" for name, colour in (colours | {"tracked": palette.HAZARD}).items()]
    hues += (f".av-{palette.wave_style(n)} {{ --av-hue: {colour}; }}" for n, colour in enumerate(palette.WAVE_COLOURS))
    return "\n".join([*(path.read_text("utf-8") for path in sorted((FOLDER / "css").glob("*.css"))), *hues])
