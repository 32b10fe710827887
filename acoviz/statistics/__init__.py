"""RADV's statistics of a program."""

from acoviz.statistics.collection import StatisticsList, stats
from acoviz.statistics.statistics import Statistics

__all__ = ["Statistics", "StatisticsList", "stats"]
