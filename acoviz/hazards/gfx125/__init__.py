"""The hazards that only gfx1250 and gfx1251 have.

ACO does not compile for these chips, so the rules run only in the checker. They follow LLVM. A distance on which its
releases differ is a warning.
"""

from acoviz.hazards.engine.rule import Rule
from acoviz.hazards.gfx125 import async_memory, coexecution, wave_state

RULES: tuple[type[Rule], ...] = (
    coexecution.WMMACoexecutionHazard,
    coexecution.TransCoexecutionHazard,
    coexecution.PermPk16Hazard,
    wave_state.GetregWaitIdle,
    wave_state.SetregModeNeedsVNops,
    wave_state.SetregModeThenSetVgprMsb,
    wave_state.ScratchBaseForwardingHazard,
    async_memory.AsyncBarrierArriveBug,
    async_memory.TensorQueueDepth,
    async_memory.FirstAccessInClause,
)
