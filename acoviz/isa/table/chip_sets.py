"""Sets of chips as the opcode table writes them: `GFX8-CDNA2,gfx1013,!gfx908`.

A set names whole families, so that a new chip of a known family is in the right sets without an edit.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from functools import cache
from itertools import groupby

from acoviz.isa.targets import TARGETS, Target, find_target

UNKNOWN = "?"
"""For an opcode that LLVM's assembler cannot be asked about. It is taken to be on every chip."""


def family_of(target: Target) -> str:
    return f"CDNA{target.cdna}" if target.cdna else target.generation.name


_FAMILIES = list(dict.fromkeys(map(family_of, sorted(TARGETS, key=lambda each: (each.generation, each.cdna)))))


_GFX12_ARITHMETIC = re.compile(r"v_.*(_[bf][fp]8|wmma|swmmac|minimum|maximum|_num_)")


def has_mnemonic(mnemonic: str, chips: str, target: Target) -> bool:
    """Whether the target has an opcode or a spelling that the table lists for these chips."""
    if target.gfx12_arithmetic and _GFX12_ARITHMETIC.match(mnemonic):
        target = find_target("GFX12")
    return contains(chips, target)


@cache
def contains(chips: str, target: Target) -> bool:
    parts = chips.split(",")
    if chips == UNKNOWN or target.name in parts:
        return True
    ranges = [part.split("-") for part in parts if part[0].isupper()]
    place = _FAMILIES.index(family_of(target))
    in_range = any(_FAMILIES.index(ends[0]) <= place <= _FAMILIES.index(ends[-1]) for ends in ranges)
    return in_range and f"!{target.name}" not in parts


def written(chosen: Collection[Target], among: Sequence[Target]) -> str:
    """The families in which most chips are chosen, then the chips that differ from their family."""

    def mostly_chosen(family: str) -> bool:
        members = [each in chosen for each in among if family_of(each) == family]
        return 2 * sum(members) > len(members)

    runs = [list(run) for whole, run in groupby(_FAMILIES, mostly_chosen) if whole]
    ranges = [run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs]
    covered = {family for run in runs for family in run}
    odd = [each for each in among if (each in chosen) != (family_of(each) in covered)]
    return ",".join(ranges + [each.name if each in chosen else f"!{each.name}" for each in odd]) or UNKNOWN
