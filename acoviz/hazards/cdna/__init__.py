"""The wait states that only CDNA chips need.

ACO has none of these rules. They follow LLVM and AMD's ISA guides, and the pass takes the longer wait of the two.
"""

from acoviz.hazards.cdna import (
    accvgpr_moves,
    hardware_registers,
    long_shifts,
    mfma_neighbours,
    mfma_results,
    scalar_forwarding,
    vector_forwarding,
)
from acoviz.hazards.engine.rule import Rule

RULES: tuple[type[Rule], ...] = (
    mfma_results.MFMAWriteThenUse,
    mfma_results.MFMAWriteThenMFMA,
    mfma_results.MFMAReadCThenWrite,
    mfma_neighbours.VALUWriteVGPRThenMFMA,
    mfma_neighbours.VALUWriteExecThenMFMA,
    mfma_neighbours.DGEMMThenDoubleFMA,
    mfma_neighbours.DGEMMBetweenVALUAndMemory,
    accvgpr_moves.AccVGPRWriteThenRead,
    accvgpr_moves.AccVGPRReadThenMemory,
    accvgpr_moves.AccVGPRMoveBetweenVALUAndMemory,
    vector_forwarding.DOTWriteThenUse,
    vector_forwarding.TransWriteThenVALU,
    vector_forwarding.PartialWriteThenVALU,
    vector_forwarding.VALUWriteVGPRThenReadlane,
    vector_forwarding.VALUWriteVGPRThenPermlane,
    scalar_forwarding.VALUWriteSGPRThenVALU,
    scalar_forwarding.VALUWriteSGPRThenCarryIn,
    scalar_forwarding.VALUWriteExecThenLaneAccess,
    scalar_forwarding.VALUWriteExecThenPermlane,
    scalar_forwarding.VALUWriteMaskThenZeroFlag,
    hardware_registers.SetVskipThenGetreg,
    long_shifts.Shift64HighRegBug,
)
