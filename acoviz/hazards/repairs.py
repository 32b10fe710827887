"""Turns what several rules want before one instruction into the edits that satisfy them all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from acoviz.dataflow import Reason
from acoviz.hazards.hazard import depctr, nops
from acoviz.ir import Instruction
from acoviz.isa.immediates import decode_depctr
from acoviz.isa.targets import GFX8, Generation


@dataclass(slots=True)
class Repair:
    instruction: Instruction
    reasons: list[Reason]
    rules: list[int]
    """The places of the rules that asked for it."""


def _merged(first: Instruction, second: Instruction, *, depctrs: bool) -> Instruction | None:
    if first == second:
        return first
    if first.name == second.name == "s_nop":
        return first if first.imm > second.imm else second
    if depctrs and first.name == second.name == "s_waitcnt_depctr":
        a, b = decode_depctr(first.imm), decode_depctr(second.imm)
        return depctr(**{field: min(a.get(field, 15), b.get(field, 15)) for field in {**a, **b}})
    return None


def add_repairs(repairs: list[Repair], fixes: Sequence[Instruction], reason: Reason, rule: int, depctrs: bool) -> None:
    """Nops merge into the longest, and equal instructions into one. With `depctrs`, those waits merge too."""
    first, *rest = fixes
    for repair in repairs:
        if merged := _merged(repair.instruction, first, depctrs=depctrs):
            # The reason that decided the repair comes first.
            repair.reasons.insert(0 if merged is first and first != repair.instruction else len(repair.reasons), reason)
            repair.instruction = merged
            repair.rules.append(rule)
            break
    else:
        rest = list(fixes)
    repairs += [Repair(fix, [reason], [rule]) for fix in rest]


def encodable(fix: Instruction, generation: Generation) -> Iterator[Instruction]:
    """The fix, in pieces if it is a longer nop than the immediate holds."""
    longest = 16 if generation >= GFX8 else 8
    while fix.name == "s_nop" and fix.imm >= longest:
        yield nops(longest)
        fix = nops(fix.imm + 1 - longest)
    yield fix


def rewritten(current: Instruction, original: Instruction, wanted: Instruction) -> Instruction:
    """`wanted`, with the modifiers that another rule has already changed."""
    changed = {name: value for name, value in current.modifiers.items() if original.modifiers.get(name) != value}
    if not changed:
        return wanted
    own = {name: value for name, value in wanted.modifiers.items() if original.modifiers.get(name) != value}
    return wanted.changed(modifiers={**current.modifiers, **own})
