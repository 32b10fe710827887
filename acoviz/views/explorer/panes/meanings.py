"""What the passes, counters and waits are, in words for a newcomer."""

from __future__ import annotations

from acoviz.dataflow import FactRole, PassTrace, Trace
from acoviz.hazards.engine.analysis import HazardAnalysis
from acoviz.isa.generations import Features
from acoviz.wording import shorten

_TITLES = {"check_waits": "Waits", "repair_waits": "Repaired waits", "check_hazards": "Hazards"}
"""ACO's passes go by their own names, which their users know."""

_PASSES = {
    "insert_waitcnt": "waits for memory before its results are used",
    "insert_NOPs": "separates instructions that misbehave when close",
    "insert_delay_alu": "hints where an ALU result is not ready yet",
    "form_hard_clauses": "groups memory accesses to be issued together",
    "combine_delay_alu": "packs two delay hints into one",
    "form_mad": "fuses a multiplication with an addition",
    "live_var_analysis": "finds the live values, from the end backwards",
    "schedule_program": "moves loads away from their uses",
    "optimize_postRA": "simplifies code once it has its registers",
    "schedule_vopd": "pairs instructions for dual issue",
    "schedule_ilp": "puts first what is ready first",
    "combine_dpp": "folds a lane swizzle into its user",
    "check_waits": "looks for results used before they have arrived",
    "repair_waits": "puts in the waits that are missing",
    "check_hazards": "looks for instructions that are too close",
}

OPCODE_MEANINGS = {
    "s_nop": "s_nop N idles for N + 1 wait states. Any other instruction is one wait state.",
    "s_waitcnt_depctr": "s_waitcnt_depctr waits until earlier instructions are done with their registers.",
    "s_wait_alu": "s_wait_alu waits until earlier instructions are done with their registers.",
    "s_delay_alu": "s_delay_alu lets another wave run while a result is computed. It affects only speed.",
    "s_clause": "s_clause N issues the next N + 1 instructions with no other wave in between. It affects only speed.",
}


def title_of(pass_name: str) -> str:
    return _TITLES.get(pass_name, pass_name)


def pass_meaning(record: PassTrace) -> str:
    """A user's pass is described by its docstring."""
    return _PASSES.get(record.name) or shorten((type(record.analysis).__doc__ or "").strip().split("\n")[0], 100)


def describe_idle(record: PassTrace) -> str:
    """What a state with no facts means."""
    return {
        FactRole.IN_FLIGHT: "Nothing is in flight here.",
        FactRole.HAZARD: "No hazard rule has anything to remember here. Some rules look back through the code instead.",
    }.get(record.analysis.tracks, "The pass tracks nothing here.")


def hazard_meanings(trace: Trace) -> dict[str, str]:
    analyses = [record.analysis for record in trace.passes if isinstance(record.analysis, HazardAnalysis)]
    return {rule.name: rule.trigger.replace("`", "") for each in analyses for rule in each.rules if rule.trigger}


def counter_meanings(has: Features) -> dict[str, str]:
    """What each counter counts, by its key."""
    scalar = "scalar loads and messages in flight (scalar loads finish in any order)"
    if has.lds_direct_loads:
        exports = "exports that have yet to read their data, and attribute loads from LDS"
    else:
        exports = f"exports{', stores' * has.late_store_data} and GDS accesses that have yet to read their data"
    return {
        "vm": f"vector memory loads{' and stores' * (not has.store_counter)} in flight",
        "vs": "vector memory stores in flight",
        "lgkm": "LDS accesses in flight" if has.split_counters else f"LDS accesses, {scalar}",
        "exp": exports,
        "sample": "texture samples in flight",
        "bvh": "ray intersections in flight",
        "km": scalar,
        "x": "memory instructions that may still be replayed, and so need their source registers",
        "async": "asynchronous copies to and from LDS in flight",
        "tensor": "tensor copies to and from LDS in flight",
        "va_vdst": "VALU instructions that have yet to write their results",
        "vm_vsrc": "memory instructions that have yet to read their VGPRs",
    }
