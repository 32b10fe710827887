"""The choices that hold for all the rules of a run. Those about one hazard are its rule's."""

from __future__ import annotations

from collections.abc import Sequence

from acoviz.dataflow import Analysis
from acoviz.hazards.engine.hazard import wait_states
from acoviz.hazards.engine.state import HazardState
from acoviz.ir import Block, Instruction


class HazardDecisions(Analysis[HazardState]):
    wait_states = staticmethod(wait_states)

    def predecessors(self, block: Block) -> Sequence[int]:
        """The blocks whose hazards reach a block."""
        return block.linear_preds

    def leaves_program(self, jump: Instruction) -> bool:
        """Whether a call, an indirect jump or `p_end_with_regs` goes to unseen code, so that all hazards must end."""
        return not jump.targets
