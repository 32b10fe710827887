"""Keeps the cycle collector off a large trace, one scan of which would hold up a step for seconds."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from acoviz.gc_pause import gc_paused


@contextmanager
def long_lived() -> Iterator[None]:
    """What exists afterwards goes straight to the oldest generation, which is seldom scanned."""
    with gc_paused():
        yield
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
