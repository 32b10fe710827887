"""Keeps the cycle collector out of bulk allocation."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 20_000


@contextmanager
def gc_paused() -> Iterator[None]:
    """Instructions and steps form no cycles, yet the collector would scan them again and again as they grow."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
                # This moves them to the oldest generation at once, where each younger one would scan them in turn.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
