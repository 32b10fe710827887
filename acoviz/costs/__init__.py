"""What each wait costs: measured by a thread trace, or estimated from the code."""

from acoviz.clock.resources import Resources
from acoviz.costs.advice import Advice
from acoviz.costs.api import compare_stalls, rank, stalls
from acoviz.costs.comparison import StallComparison
from acoviz.costs.leaderboard import Leaderboard
from acoviz.costs.loops import LoopCost
from acoviz.costs.ranking import Stalls
from acoviz.costs.rows import Stall

__all__ = [
    "Advice",
    "Leaderboard",
    "LoopCost",
    "Resources",
    "Stall",
    "StallComparison",
    "Stalls",
    "compare_stalls",
    "rank",
    "stalls",
]
