"""The sentences of `live_var_analysis`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from acoviz.dataflow import PassTrace, Reason
from acoviz.ir import Instruction
from acoviz.passes.liveness.footprints import PHIS, Footprint
from acoviz.passes.liveness.temporaries import Temporaries
from acoviz.wording import capitalized, name_lines, plural

_MOST_NAMED = 5


def registers(vgprs: int, sgprs: int) -> str:
    """`4 VGPRs`, `1 VGPR and 2 SGPRs`."""
    named = [plural(count, kind) for count, kind in ((vgprs, "VGPR"), (sgprs, "SGPR")) if count]
    return " and ".join(named) or "no registers"


def _named(temps: Sequence[int]) -> str:
    *first, last = [f"%{temp}" for temp in temps[:_MOST_NAMED]] + ["others"] * (len(temps) > _MOST_NAMED)
    return f"{', '.join(first)} and {last}" if first else last


def _while_it_runs(found: Footprint) -> Iterator[str]:
    needs = found.needs
    if found.unread and needs.instruction.name not in PHIS:
        yield f"Nothing reads {_named(found.unread)}, but the write still takes a register."
    if late := [temp for temp in found.ends if temp in needs.late]:
        yield f"No result may take the place of {_named(late)}, which it reads late."
    if saved := [temp for temp in needs.overwritten if temp not in found.ends]:
        yield f"It overwrites {_named(saved)}, still needed below, so a copy counts too."
    if needs.copied:
        yield f"It needs {_named(list(needs.copied))} in more than one place, and each copy counts."


class Explainer:
    """Answers `why` from the settled states."""

    def __init__(self, trace: PassTrace, footprints: Sequence[Sequence[Footprint]], temporaries: Temporaries):
        self._trace, self._temporaries = trace, temporaries
        self._found = {each.needs.instruction.id: each for block in footprints for each in block}
        self._peak = max(self._found.values(), key=lambda each: each.vgprs)
        self._readers: dict[int, list[Instruction]] = {}
        for instruction in trace.program.instructions:
            for temp in {each.temp for each in instruction.operands if each.temp}:
                self._readers.setdefault(temp, []).append(instruction)

    def reasons(self, instruction: Instruction) -> list[Reason]:
        if (found := self._found.get(instruction.id)) is None:
            return []
        results = [temp for temp in found.needs.defines if temp not in found.unread][:_MOST_NAMED]
        return [
            Reason("demand", partial(self._demand, found), instruction),
            *(Reason("live", partial(self._life, t), instruction, tuple(self._readers[t][-1:])) for t in results),
            Reason("live-across", partial(self._live_across, found), instruction),
        ]

    def _demand(self, found: Footprint) -> str:
        peak = self._peak
        rank = f"The peak is {plural(peak.vgprs, 'VGPR')}, at {peak.needs.instruction.where}."
        if found.vgprs == peak.vgprs:
            rank = "No instruction needs more VGPRs."
        demand = f"{capitalized(found.needs.instruction.where)} needs {registers(found.vgprs, found.sgprs)}."
        ends = [f"It is the last to read {_named(found.ends)}."] if found.ends else []
        return " ".join([demand, *ends, rank, *_while_it_runs(found)])

    def _life(self, temp: int) -> str:
        return f"Its result %{temp} is live {self._until(temp)}."

    def _until(self, temp: int) -> str:
        last = self._readers[temp][-1]
        if phis := [each for each in self._readers[temp] if each.name in PHIS]:
            others = "" if last in phis else f", and read at {last.where}"
            return f"until the edge to the phi at {name_lines(phis)}{others}"
        if temp in self._found[last.id].ends:
            return f"until {last.where}"
        return f"to the end of the loop, since the next trip reads it again at {last.where}"

    def _live_across(self, found: Footprint) -> str:
        """The VGPRs that are only passing through, the largest and oldest first."""
        needs, temporaries = found.needs, self._temporaries
        state = self._trace.steps_of(needs.instruction)[-1].state_before
        live = (int(fact.subject[1:]) for fact in state.facts() if fact.group == "live in VGPRs") if state else ()
        across = sorted(set(live) - {*needs.defines}, key=lambda temp: (-temporaries[temp].vgprs, temp))
        if not across:
            return "No other VGPR is live after it."
        rows = []
        for temp in across[:_MOST_NAMED]:
            size, _, _, definition = temporaries[temp]
            origin = f"from {definition.where} " if definition else ""
            rows.append(f"%{temp} ({plural(size, 'VGPR')}) {origin}{self._until(temp)}")
        if rest := across[_MOST_NAMED:]:
            rows.append(f"and {len(rest)} more in {plural(sum(temporaries[temp].vgprs for temp in rest), 'VGPR')}")
        return f"Live across it: {'; '.join(rows)}."
