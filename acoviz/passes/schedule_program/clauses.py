"""Brings a run of loads or stores down to the one in hand, so that they can form a clause."""

from __future__ import annotations

from collections.abc import Sequence

from acoviz.dataflow import Decision
from acoviz.ir.capacity import Registers
from acoviz.passes.liveness.footprints import Footprint, footprint
from acoviz.passes.liveness.temporaries import Temporaries
from acoviz.passes.schedule_program.search import CandidateVerdict, Obstacle, Search

_KILLS = ("kill", "lateKill")


def judge(search: Search, run: Sequence[Footprint], limit: Registers, temporaries: Temporaries) -> CandidateVerdict:
    """Whether the run, nearest first, can cross what stayed above the load.

    It may become the last reader of one temporary, often the descriptor. The verdict then names that.
    """
    nearest, kept = run[0].needs.instruction, 0
    for member in run:
        needs = member.needs
        for temp in filter(search.linked.__contains__, needs.defines):
            return CandidateVerdict(needs.instruction, Obstacle.DEPENDENCE, search.linked[temp], temp)
        for temp in needs.reads:
            if search.shared.get(temp, search.load).id != search.load.id:
                if kept not in (0, temp):
                    return CandidateVerdict(needs.instruction, Obstacle.SHARED_OPERAND, search.shared[temp], temp)
                kept = temp
    longer = temporaries[kept][:2] if kept else (0, 0)
    run, crossed = run[::-1], search.stayed[:0:-1]
    added = sum(each.added_vgprs for each in run), sum(each.added_sgprs for each in run)
    above_run = search.edge[0] - added[0] + longer[0], search.edge[1] - added[1] + longer[1]
    demand = _highest_demand([*crossed, *run], above_run)
    if demand[0] > limit.vgprs or demand[1] > limit.sgprs:
        return CandidateVerdict(nearest, Obstacle.REGISTERS, demand=demand)
    return CandidateVerdict(nearest, None, search.shared.get(kept), kept, demand)


def _highest_demand(code: Sequence[Footprint], live: tuple[int, int]) -> tuple[int, int]:
    (vgprs, sgprs), most_vgprs, most_sgprs = live, 0, 0
    for each in code:
        vgprs, sgprs = vgprs + each.added_vgprs, sgprs + each.added_sgprs
        most_vgprs, most_sgprs = max(most_vgprs, vgprs + each.extra_vgprs), max(most_sgprs, sgprs + each.extra_sgprs)
    return most_vgprs, most_sgprs


def with_last_reader_changed(
    code: list[Footprint], temp: int, temporaries: Temporaries, decision: Decision
) -> list[Footprint]:
    """Code in its new order, with `(kill)` moved to the instruction that now reads a temporary last."""
    readers = [place for place, each in enumerate(code) if temp in each.needs.reads]
    old = next(place for place in readers if temp in code[place].ends)
    for place in (old, readers[-1]):
        before = code[place]
        needs, instruction = before.needs, before.needs.instruction
        flag = () if place == old else (_KILLS[temp in needs.late],)
        operands = tuple(
            each._replace(flags=(*(f for f in each.flags if f not in _KILLS), *flag)) if each.temp == temp else each
            for each in instruction.operands
        )
        live_after = {*needs.defines, *needs.reads} - {*before.unread, *before.ends} ^ {temp}
        needs = needs._replace(instruction=decision.replace(instruction, instruction.changed(operands=operands)))
        code[place] = footprint(needs, live_after, temporaries)
    return code
