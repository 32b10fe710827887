"""What each wait costs: measured by a thread trace, or estimated from the code."""

from acoviz.costs.api import compare_stalls, stalls
from acoviz.costs.comparison import StallComparison
from acoviz.costs.ranking import Stalls
from acoviz.costs.rows import Stall

__all__ = ["Stall", "StallComparison", "Stalls", "compare_stalls", "stalls"]
