"""Five real changes to ACO, each of which runs as it did just before and just after.

A module for each holds its story and its variants: small rules and subclasses on today's passes.
"""

from acoviz.history import dpp_across_exec, export_clears_alu_entry, mad_tiebreak, valu_mask_write, vmem_to_scalar_write
from acoviz.history.change import Change, Changes
from acoviz.history.replay import Replay

__all__ = ["Change", "Replay", "changes"]

changes = Changes(
    export_clears_alu_entry.CHANGE,
    vmem_to_scalar_write.CHANGE,
    dpp_across_exec.CHANGE,
    mad_tiebreak.CHANGE,
    valu_mask_write.CHANGE,
)
