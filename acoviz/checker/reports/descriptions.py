"""What each rule is about, for a reader who meets it in a list of alerts."""

from __future__ import annotations

from acoviz.checker.reports.findings import KINDS, Kind
from acoviz.hazards.engine.choosing import built_in

TITLES = {
    "read-after-load": "A register is read while it is still being loaded",
    "write-after-load": "A register is overwritten while it is still being loaded",
    "write-after-read": "A register is overwritten before an earlier instruction has read it",
    "write-before-replay": "A register is overwritten while a replayed access may read it again",
    "use-after-valu": "A VALU result is used too early in expert scheduling mode",
    "read-after-load-into-lds": "LDS is read while it is still being loaded",
    "write-after-load-into-lds": "LDS is written while it is still being loaded",
    "refill-under-read": "An LDS buffer is refilled while it is still being read",
    "lds-write-at-barrier": "An LDS write is unfinished at a barrier",
    "store-at-barrier": "A store is unfinished at a barrier",
    "writeback-in-flight": "A cache writeback is not waited for",
    "flag-in-flight": "A cache is invalidated before the load of a flag is back",
    "store-under-scalar-load": "A store can overtake a scalar load of the same address",
    "store-at-writeback": "The scalar cache is written back before a store has reached it",
    "store-at-message": "A wave says that it is done while a store is unfinished",
    "access-at-barrier": "An access is unfinished at a barrier that cannot take an exception",
    "gds-in-flight": "A GDS instruction can overtake an earlier one",
    "load-at-return": "The code is left with a load in flight",
    "missing-barrier": "Two waves use the same LDS with no barrier between them",
    "unpaired-barrier": "A barrier's signal and wait do not pair",
    "waits-for-nothing": "A wait has nothing to wait for",
    "stricter-than-needed": "A wait could be weaker, or come later",
    "wait-repeated": "A wait is repeated because the first one can be skipped",
    "needless-barrier": "A barrier separates nothing",
    "stale-delay": "An s_delay_alu no longer fits its code",
}
"""For all but the hazard rules, which describe themselves."""

_CONSEQUENCES: dict[Kind, str] = {
    "missing-wait": "The GPU does not keep these in order by itself, so what happens depends on timing.",
    "hazard": "This chip does not stall between these instructions by itself, so the result may be wrong.",
    "needless-wait": "This costs time, and does not make the result wrong.",
}


def describe_rule(rule: str, kind: Kind) -> tuple[str, str]:
    """A title, and a few sentences."""
    title = TITLES.get(rule, f"{KINDS[kind]}: {rule}")
    hazard = built_in().get(rule) if kind == "hazard" else None
    return title, f"{' '.join(hazard.trigger.split()) if hazard else f'{title}.'} {_CONSEQUENCES[kind]}"
