"""The two schedulers of hardware instructions: `schedule_vopd` makes pairs, and `schedule_ilp` hides latency.

Idea: a window of 16 instructions slides over each block. One of those that depend on no other is placed, and the
next one of the block takes its slot. Only ALU instructions are placed freely; all others keep their order.

State: the window as a graph of dependences, and for `schedule_ilp` the cycle at which each register will be ready.

Limits: nothing leaves its block, and registers are not renamed, so reuse of a register is a dependence too.

Upstream: aco_scheduler_ilp.cpp.
"""

from acoviz.passes.late_schedulers.halves import Half, Mismatch
from acoviz.passes.late_schedulers.ilp import ScheduleIlp
from acoviz.passes.late_schedulers.vopd import ScheduleVopd
from acoviz.passes.late_schedulers.window import Node, Window

__all__ = ["Half", "Mismatch", "Node", "ScheduleIlp", "ScheduleVopd", "Window"]
