"""`replay` shows where two pipelines part. `changes` has five real changes to ACO, as they ran before and after.

A module for each change holds its story and its variants: small rules and subclasses, on public names alone.
"""

from acoviz.history import dpp_across_exec, export_clears_alu_entry, mad_tiebreak, valu_mask_write, vmem_to_scalar_write
from acoviz.history.change import Change, Changes
from acoviz.history.replays import Replay, replay

__all__ = ["Change", "Replay", "changes", "replay"]

changes = Changes(
    export_clears_alu_entry.CHANGE,
    vmem_to_scalar_write.CHANGE,
    dpp_across_exec.CHANGE,
    mad_tiebreak.CHANGE,
    valu_mask_write.CHANGE,
)
