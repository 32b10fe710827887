"""The one figure by which versions of a kernel can be compared, whatever share of the work a wave does in each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from acoviz.costs.ranking import Stalls
from acoviz.costs.rows import rate_text

CLOSE = 0.1
"""Estimates that differ by less than this share are too close to call."""
INCOMPARABLE = "The totals cannot be compared: a wave may do another share of the work in each version."


class Speeds(NamedTuple):
    unit: str
    """`flops` or `bytes`, for each cycle of a SIMD."""
    values: Sequence[float]


def speeds_of(versions: Sequence[Stalls]) -> Speeds | None:
    """None if only some have arithmetic in a loop, or some move no data either."""
    if all(each.rate for each in versions):
        return Speeds("flops", [each.rate or 0 for each in versions])
    if not any(each.rate for each in versions) and all(each.byte_rate for each in versions):
        return Speeds("bytes", [each.byte_rate for each in versions])
    return None


def is_too_close(one: float, other: float) -> bool:
    return max(one, other) < (1 + CLOSE) * min(one, other)


def describe_change(before: Stalls, after: Stalls) -> str:
    if not after.resources.fits:
        return f"The new version cannot be launched: {after.resources.obstacle}"
    if not (speeds := speeds_of([before, after])):
        return INCOMPARABLE.removesuffix(".")
    old, new = speeds.values
    verdict = "too close to call" if is_too_close(old, new) else "faster" if new > old else "slower"
    subject = "The hot loop does" if speeds.unit == "flops" else "With no arithmetic in a loop, it moves"
    return f"{subject} {rate_text(old)} → {rate_text(new)} {speeds.unit} a cycle ({new / old - 1:+.0%}): {verdict}"
