"""RADV's statistics of a program, and its demand for registers."""

from acoviz.statistics.collection import StatisticsList, stats
from acoviz.statistics.register_demand import RegisterDemand, demand
from acoviz.statistics.statistics import Statistics

__all__ = ["RegisterDemand", "Statistics", "StatisticsList", "demand", "stats"]
