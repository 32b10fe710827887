"""ACO's passes, as classes to extend. Each decision that one makes is a method or attribute of its class.

    class Mine(acoviz.passes.InsertWaitcnt): ...
    acoviz.run(program, replace=[Mine])

`decisions(InsertWaitcnt)` lists them, as docs/passes.md does. Each name loads on first use.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from acoviz.passes.delay_alu.alu_results import AluResult, AluResults, Pipe
    from acoviz.passes.delay_alu.combine_delay_alu import CombineDelayAlu
    from acoviz.passes.delay_alu.insert_delay_alu import InsertDelayAlu
    from acoviz.passes.form_hard_clauses import FormHardClauses
    from acoviz.passes.form_mad import Candidate, FormMad
    from acoviz.passes.insert_nops import InsertNops
    from acoviz.passes.insert_waitcnt import (
        Demand,
        Event,
        InsertWaitcnt,
        Issue,
        PendingRegisters,
        Scope,
        Sync,
        WaitState,
    )
    from acoviz.passes.late_schedulers import Half, Mismatch, Node, ScheduleIlp, ScheduleVopd, Window
    from acoviz.passes.liveness import Footprint, LiveVarAnalysis
    from acoviz.passes.optimize_postra import CombineDpp, OptimizePostRA, Peephole, Refusal
    from acoviz.passes.overriding import decisions
    from acoviz.passes.schedule_program import Kind, Obstacle, Registers, ScheduleProgram, Search

__all__ = [
    "AluResult",
    "AluResults",
    "Candidate",
    "CombineDelayAlu",
    "CombineDpp",
    "Demand",
    "Event",
    "Footprint",
    "FormHardClauses",
    "FormMad",
    "Half",
    "InsertDelayAlu",
    "InsertNops",
    "InsertWaitcnt",
    "Issue",
    "Kind",
    "LiveVarAnalysis",
    "Mismatch",
    "Node",
    "Obstacle",
    "OptimizePostRA",
    "Peephole",
    "PendingRegisters",
    "Pipe",
    "Refusal",
    "Registers",
    "ScheduleIlp",
    "ScheduleProgram",
    "ScheduleVopd",
    "Scope",
    "Search",
    "Sync",
    "WaitState",
    "Window",
    "decisions",
]

_VOCABULARY = {
    "overriding": ("decisions",),
    "form_mad": ("Candidate",),
    "insert_waitcnt": ("Demand", "Event", "Issue", "PendingRegisters", "Scope", "Sync", "WaitState"),
    "delay_alu.alu_results": ("AluResult", "AluResults", "Pipe"),
    "liveness": ("Footprint",),
    "schedule_program": ("Kind", "Obstacle", "Registers", "Search"),
    "optimize_postra": ("Peephole", "Refusal"),
    "late_schedulers": ("Half", "Mismatch", "Node", "Window"),
}
"""By module, the names that the passes' decisions take or give. The passes themselves are rows of `PASSES`."""


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'acoviz.passes' has no attribute {name!r}")
    from acoviz.passes.pipeline import PASSES

    homes = {row.analysis: row.module for row in PASSES.values()}
    homes |= {each: module for module, names in _VOCABULARY.items() for each in names}
    return getattr(import_module(f"{__name__}.{homes[name]}"), name)


def __dir__() -> list[str]:
    return __all__
