"""Keeps the cycle collector off programs and traces, which form no cycles. One scan of a large one takes seconds."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 20_000


@contextmanager
def gc_paused(*, long_lived: bool = False) -> Iterator[None]:
    """What is `long_lived`, or numerous, then goes straight to the oldest generation, which is seldom scanned."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if (long_lived or gc.get_count()[0] > _MANY_OBJECTS) and not gc.get_freeze_count():
                gc.freeze()
                gc.unfreeze()
            gc.enable()
