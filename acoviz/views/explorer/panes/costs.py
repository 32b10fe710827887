"""What the waits cost: for the heat column, the key that goes to the costliest, and What if."""

from __future__ import annotations

from dataclasses import replace

from acoviz.costs import stalls
from acoviz.errors import AcovizError
from acoviz.ir import Program
from acoviz.views.explorer.encoding import CodeText, Data, Mentions


def cost_chunk(program: Program, code: CodeText) -> Data:
    """`waits` has those that stall at all, the costliest first."""
    costs, mentions = stalls(program), Mentions(code)
    waits = [
        {
            "id": row.instruction.id,
            "block": program.places[row.instruction.id][0],
            "cycles": round(row.cycles),
            "share": round(row.share, 5),
            "message": row.message,
            "decider": mentions.id_of(row.decider) if row.decider else None,
        }
        for row in costs
        if row.executions and round(row.cycles)
    ]
    return {"measured": costs.measured, "waits": waits, "mentions": mentions.by_id}


def describe_change(before: Program, after: Program) -> str:
    """Both are estimated from the code alone, since an edited program has no measurements. Empty if they cannot be."""
    try:
        old, new = (stalls(replace(each, measurements=None)) for each in (before, after))
    except AcovizError:
        return ""
    return (
        f"Estimated cycles: ~{old.cycles:,.0f} before and ~{new.cycles:,.0f} after, "
        f"of them ~{old.stalled:,.0f} and ~{new.stalled:,.0f} in waits."
    )
