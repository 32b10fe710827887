"""The one solver and the trace it records: all that a pass of one's own needs.

A pass is a `State` and an `Analysis`, most often a `ForwardAnalysis` or a `BackwardAnalysis`. Give the class to
`acoviz.run`. The trace keeps checkpoints, and gets any step's state by running the pass's own transfer function from
the nearest one, so a transfer function may depend on nothing but its state and its `Site`.
"""

from acoviz.dataflow.analysis import Analysis, solve
from acoviz.dataflow.reasons import Edit, Evidence, Explanation, Reason, ReasonRole
from acoviz.dataflow.record import PassTrace, Step
from acoviz.dataflow.scheduler import Decision, Scheduler
from acoviz.dataflow.settling import BackwardAnalysis, ForwardAnalysis
from acoviz.dataflow.site import Site, Visit
from acoviz.dataflow.solver import Solver
from acoviz.dataflow.state import Fact, FactRole, State
from acoviz.dataflow.trace import Trace
from acoviz.ir import Instruction, Operand, build
from acoviz.isa.counters import Counter
from acoviz.isa.registers import describe_registers, register_name, registers_in

__all__ = [
    "Analysis",
    "BackwardAnalysis",
    "Counter",
    "Decision",
    "Edit",
    "Evidence",
    "Explanation",
    "Fact",
    "FactRole",
    "ForwardAnalysis",
    "Instruction",
    "Operand",
    "PassTrace",
    "Reason",
    "ReasonRole",
    "Scheduler",
    "Site",
    "Solver",
    "State",
    "Step",
    "Trace",
    "Visit",
    "build",
    "describe_registers",
    "register_name",
    "registers_in",
    "solve",
]
