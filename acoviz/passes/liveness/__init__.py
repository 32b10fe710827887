"""`live_var_analysis`: which temporaries are live at each instruction, and how many registers they need.

It walks backwards. A read makes a temporary live, and its definition ends that. Where paths part, whatever is live on
either is live, and loops are walked again until nothing is added. Scalars follow the wave's edges. A VGPR holds one
value for each lane, so it follows the lanes' edges. A phi's operand is live only at the end of its own predecessor.

An instruction's demand is the larger of what is live before and after it, plus what it needs only while it runs: a
result that nothing reads, an operand that must outlast the write, a copy of an operand that it overwrites.

The pass changes nothing. Calls, which ACO has only in ray tracing, count as ordinary instructions.
ACO's file is aco_live_var_analysis.cpp.
"""

from acoviz.passes.liveness.analysis import LiveVarAnalysis, footprints_of
from acoviz.passes.liveness.footprints import Footprint

__all__ = ["Footprint", "LiveVarAnalysis", "footprints_of"]
