"""The rules of GFX6 to GFX9, a few of which later chips share.

Where several want something before one instruction, their repairs stand in this order.
"""

from acoviz.hazards.engine.rule import Rule
from acoviz.hazards.gcn import hardware_registers, m0_readers, memory, replay, valu_results, vccz

RULES: tuple[type[Rule], ...] = (
    valu_results.VALUWriteSGPRThenVMEM,
    valu_results.WriteSGPRThenSMEM,
    valu_results.VALUWriteSGPRThenLaneSelect,
    valu_results.VALUWriteVCCThenDivFmas,
    valu_results.VALUWriteExecThenDPP,
    valu_results.VALUWriteVGPRThenDPP,
    valu_results.VINTRPThenReadlane,
    m0_readers.SALUWriteM0ThenMessage,
    m0_readers.SALUWriteM0ThenLDS,
    m0_readers.SALUWriteM0ThenMovrel,
    hardware_registers.SetregThenGetSetreg,
    hardware_registers.SetVskipThenVector,
    memory.WideStoreThenWriteData,
    memory.SMEMClauseHazard,
    # ACO has none of these.
    valu_results.VALUWriteExecThenVMEM,
    valu_results.VALUWriteVGPRThenDPPOperand,
    hardware_registers.SetTrapStatusThenReturn,
    memory.GWSWithoutWait,
    memory.ScalarStoreWithoutWriteback,
    vccz.SMEMCorruptsVCCZ,
    vccz.StaleVCCZ,
    replay.XNACKClauseReplay,
)
