"""One load at each stage, as a table."""

from __future__ import annotations

from acoviz.passes.following import Journey
from acoviz.views.core.table import Row, Table


def journey_table(journey: Journey) -> Table:
    """The rows in which a scheduler changed the distance are marked."""
    rows = []
    for before, leg in zip((None, *journey.legs), journey.legs, strict=False):
        change = ""
        if before and before.distance is not None and leg.distance not in (None, before.distance):
            change = f"{(leg.distance or 0) - before.distance:+}"
        distance = "" if not leg.load else "later block" if leg.distance is None else str(leg.distance)
        line = f"{leg.stage} {leg.load.line}" if leg.load else leg.stage
        is_move = change and leg.made_by.startswith("schedule_")
        rows.append(Row([leg.made_by, line, distance, change, leg.reason], "added" if is_move else ""))
    return Table(
        ("after", "stage and line", "distance", "change", "why"),
        rows,
        title=f"The {journey.load.mnemonic} at line {journey.load.line}, and its distance to its first use",
        notes=journey.notes,
        right=("distance", "change"),
    )
