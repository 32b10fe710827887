"""How much the other waves on a SIMD slow a wave down at each unit.

A wave that comes to a unit finds each of the others there for the share of its time that it spends there itself. Waves
that meet at barriers keep in step, so they do not fill each other's waits for memory. The wave's time and these shares
depend on each other, so the estimate is run a few times, until the two agree.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from acoviz.clock.steps import Unit

Factors = Mapping[Unit, float]
ALONE: Factors = dict.fromkeys(Unit, 1.0)
_CLOSE_ENOUGH = 0.002


class Spent(NamedTuple):
    """In some part of the code, by one run of the estimate."""

    cycles: float
    idle: float
    """Of those, the ones in which the whole workgroup waits for memory or at a barrier."""


class Crowd:
    """The search for the factors of one part of the code."""

    def __init__(self, demands: Mapping[Unit, float], waves: int, in_step: int):
        """`demands` has the cycles that one wave keeps each unit busy. `in_step` of the waves share their barriers."""
        self._demands, self._waves, self._in_step = demands, waves, in_step
        self._least = waves * max(demands.values(), default=0)
        self.factors = ALONE
        self._guess = 0.0
        self._before: tuple[float, float] | None = None
        """An earlier guess of the time, and by how much the run exceeded it."""

    def adjust(self, spent: Spent) -> bool:
        """Takes the outcome of a run with `factors`. Returns whether they have changed."""
        error = spent.cycles - self._guess
        if self._waves == 1 or abs(error) <= _CLOSE_ENOUGH * spent.cycles:
            return False
        guess = spent.cycles
        if self._before and (change := self._before[1] - error) * (self._guess - self._before[0]) > 0:
            guess = self._guess + error * (self._guess - self._before[0]) / change
        elif self._guess:
            guess = (self._guess + spent.cycles) / 2
        self._before = (self._guess, error) if self._guess else None
        self._guess = max(guess, self._least)
        active = self._guess * (1 - spent.idle / spent.cycles)
        self.factors = {pipe: self._factor(self._demands.get(pipe, 0), active) for pipe in Unit}
        return True

    def _factor(self, demand: float, active: float) -> float:
        """From factor = 1 + the sum over the others of demand * factor / their time."""
        siblings, strangers = self._in_step - 1, self._waves - self._in_step
        crowded = demand * (siblings / max(active, demand, 1) + strangers / self._guess)
        return 1 / max(1 - crowded, 1 / self._waves)
