"""The one forward solver and the trace it records.

A pass subclasses `Analysis`: a state, a transfer function and a schedule. `solve` owns iteration and
recording. The trace keeps checkpoints, and gets any step's state by running the pass's own transfer
function from the nearest one, so a transfer function may depend on nothing but its state and its `Site`.
"""

from acoviz.dataflow.analysis import Analysis, Fact, State
from acoviz.dataflow.reasons import Edit, Explanation, Reason
from acoviz.dataflow.record import PassTrace, Step
from acoviz.dataflow.site import Site, Visit
from acoviz.dataflow.solver import Solver, solve
from acoviz.dataflow.trace import Trace

__all__ = [
    "Analysis",
    "Edit",
    "Explanation",
    "Fact",
    "PassTrace",
    "Reason",
    "Site",
    "Solver",
    "State",
    "Step",
    "Trace",
    "Visit",
    "solve",
]
