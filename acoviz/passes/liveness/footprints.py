"""What one instruction does to the number of live registers."""

from __future__ import annotations

from collections.abc import Collection, Container
from dataclasses import dataclass
from typing import NamedTuple

from acoviz.ir import Instruction
from acoviz.passes.liveness.temporaries import Temporaries

PHIS = frozenset({"p_phi", "p_linear_phi"})


class Needs(NamedTuple):
    """The temporaries of an instruction, and what it asks of their registers wherever it stands."""

    instruction: Instruction
    defines: list[int]
    reads: Collection[int]
    """Each once."""
    late: Collection[int] = ()
    """Operands whose registers no result may take."""
    overwritten: Collection[int] = ()
    """Operands whose registers a result does take. One that is still needed has to be copied first."""
    copied: Collection[int] = ()
    """Once for each further copy of an operand that has to stand in several registers."""


@dataclass(slots=True, eq=False)
class Footprint:
    """An instruction's needs, given what is live after it."""

    needs: Needs
    ends: list[int]
    """The operands that it is the last to read. ACO prints them with `(kill)`."""
    unread: list[int]
    """The results that nothing reads."""
    added_vgprs: int
    added_sgprs: int
    """How many more are live after it than before. That may be negative."""
    extra_vgprs: int
    extra_sgprs: int
    """Its demand, less what is live after it."""
    live_vgprs: int = 0
    live_sgprs: int = 0
    """After it, at the place where liveness found it."""

    @property
    def vgprs(self) -> int:
        return self.live_vgprs + self.extra_vgprs

    @property
    def sgprs(self) -> int:
        return self.live_sgprs + self.extra_sgprs


def footprint(needs: Needs, live_after: Container[int], temporaries: Temporaries) -> Footprint:
    ends, unread = [], []
    # In VGPRs and SGPRs: the change in what is live, and what is held beside that as it starts and as it ends.
    added_v = added_s = start_v = start_s = end_v = end_s = 0
    for temp in needs.defines:
        vgprs, sgprs, _, _ = temporaries[temp]
        if temp in live_after:
            added_v, added_s = added_v + vgprs, added_s + sgprs
        else:
            unread.append(temp)
            end_v, end_s = end_v + vgprs, end_s + sgprs
    for temp in needs.reads:
        if temp not in live_after:
            ends.append(temp)
            vgprs, sgprs, _, _ = temporaries[temp]
            added_v, added_s = added_v - vgprs, added_s - sgprs
            if temp in needs.late:
                end_v, end_s = end_v + vgprs, end_s + sgprs
    if needs.overwritten or needs.copied:
        for temp in (*needs.copied, *filter(live_after.__contains__, needs.overwritten)):
            vgprs, sgprs, _, _ = temporaries[temp]
            start_v, start_s = start_v + vgprs, start_s + sgprs
            if temp in needs.late and temp in needs.copied:
                end_v, end_s = end_v + vgprs, end_s + sgprs
    extra_v, extra_s = max(end_v, start_v - added_v), max(end_s, start_s - added_s)
    return Footprint(needs, ends, unread, added_v, added_s, extra_v, extra_s)
