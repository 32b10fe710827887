"""The rules of GFX10 and later.

Where several want something before one instruction, their repairs stand in this order.
"""

from acoviz.hazards.engine.rule import Rule
from acoviz.hazards.rdna import (
    dual_issue,
    explicit_sgpr_waits,
    gfx10_encodings,
    gfx10_neighbours,
    gfx10_overwrites,
    hard_clauses,
    lds_direct,
    messages_and_exports,
    sgpr_rewrites,
    valu_neighbours,
    vgpr_forwarding,
)

RULES: tuple[type[Rule], ...] = (
    messages_and_exports.RequiredExportPriority,
    messages_and_exports.DeallocVGPRsHazard,
    gfx10_neighbours.FPAtomicToDenormModeHazard,
    gfx10_neighbours.SALUWriteExecThenNSA,
    valu_neighbours.VcmpxPermlaneHazard,
    gfx10_overwrites.VMEMtoScalarWriteHazard,
    gfx10_overwrites.VcmpxExecWARHazard,
    gfx10_overwrites.SMEMtoVectorWriteHazard,
    gfx10_overwrites.LdsBranchVmemWARHazard,
    gfx10_neighbours.NSAToVMEMBug,
    gfx10_neighbours.NsaCannotFollowWritelane,
    lds_direct.LdsDirectVALUHazard,
    vgpr_forwarding.VALUTransUseHazard,
    vgpr_forwarding.VALUPartialForwardingHazard,
    sgpr_rewrites.VALUMaskWriteHazard,
    sgpr_rewrites.VALUReadSGPRHazard,
    lds_direct.LdsDirectVMEMHazard,
    valu_neighbours.WMMAHazards,
    # ACO's insert_NOPs has none of these.
    hard_clauses.ClauseOverrun,
    hard_clauses.NSAClauseBug,
    gfx10_encodings.FlatSegmentOffsetBug,
    gfx10_encodings.NSAMaxSize5,
    gfx10_encodings.InstFwdPrefetchBug,
    dual_issue.VOPDInterlockHazard,
    explicit_sgpr_waits.MaskRewriteWithoutWait,
    explicit_sgpr_waits.SGPRRewriteWithoutWait,
)
