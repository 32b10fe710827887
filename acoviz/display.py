"""The one late import by which low objects hand their display over to `views`."""

from __future__ import annotations

from importlib import import_module
from typing import Any


def views() -> Any:
    return import_module("acoviz.views")
