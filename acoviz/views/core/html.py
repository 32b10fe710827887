"""Renders the templates, with the rules of their style sheets put inline.

JupyterLab drops `<style>` from untrusted outputs but keeps inline styles, so outputs carry no style sheet at all.
"""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from acoviz.views.core import palette
from acoviz.wording import printable

_TEMPLATES = Path(__file__).parents[1] / "templates"
_RULE = re.compile(r"^\.([\w-]+) \{(.*?)\}", re.MULTILINE | re.DOTALL)


@cache
def _rules() -> dict[str, str]:
    sheets = "".join(path.read_text("utf-8") for path in sorted(_TEMPLATES.glob("*.css")))
    rules = {name: re.sub(r"(?<=[:;,]) ", "", " ".join(body.split())) for name, body in _RULE.findall(sheets)}
    for counter, colour in palette.COUNTER_COLOURS.items():
        rules[palette.counter_style(counter)] = f"background:{palette.tint(colour)};border-bottom:2px solid {colour};"
    for wave, colour in enumerate(palette.WAVE_COLOURS):
        rules[palette.wave_style(wave)] = f"background:{palette.tint(colour, 0.45)};"
    return rules


@cache
def _style(*names: str) -> Markup:
    """The attribute, with a leading space, for rules named by words. Later rules win."""
    declarations = "".join(_rules()[word] for name in names for word in name.split()).rstrip(";")
    return Markup(' style="{}"').format(declarations) if declarations else Markup()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals["style"] = _style
    return environment


def render(template: str, **context: Any) -> str:
    return printable(_environment().get_template(template).render(context))
