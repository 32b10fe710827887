"""The sentences of `schedule_program`."""

from __future__ import annotations

from collections.abc import Sequence

from acoviz.ir import Instruction
from acoviz.isa.registers import EXEC_MASK
from acoviz.passes.schedule_program.decisions import is_vector_access
from acoviz.passes.schedule_program.search import CandidateVerdict, Kind, Obstacle, Search
from acoviz.passes.schedule_program.state import Goal
from acoviz.wording import capitalized, name_lines, plural

_BLOCK_ENDS = ("p_logical_start", "p_logical_end", "p_startpgm", "p_phi", "p_linear_phi", "p_branch", "p_cbranch")


def in_hand(search: Search) -> str:
    return f"the {search.kind} at {search.load.where}"


def taken_in_hand(search: Search, moves: int, goal: Goal) -> str:
    taken = f"Takes {in_hand(search)} in hand"
    if search.kind is Kind.STORE:
        return f"{taken}, to look for another that could share a clause with it."
    limit = f"{plural(goal.limit.vgprs, 'VGPR')} and {plural(goal.limit.sgprs, 'SGPR')}"
    side, window = "above" if search.above else "below", plural(search.whole_window, "instruction")
    return (
        f"{taken}, and looks {side} it. It may look at {window} and move {moves}, "
        f"within the {limit} that {plural(goal.waves, 'wave')} leave."
    )


def first_use(load: Instruction, reader: Instruction, source: Instruction, temp: int) -> str:
    whose = f"the result of {load.where}" if source is load else f"the result of a later load, at {source.where}"
    return f"{capitalized(reader.where)} is the first to read %{temp}, {whose}. What is below it may now move above it."


def verdict(search: Search, found: CandidateVerdict, goal: Goal) -> str:
    assert found.candidate, "a step is about a candidate"
    line, others = capitalized(found.candidate.where), [each.needs.instruction for each in found.run[1:]]
    if found.obstacle:
        return f"{line} stays, since {cause(search, found, goal, 'it')}.{likewise(others)}"
    if search.above:
        place = f"just below {in_hand(search)}"
    elif search.kind is Kind.BARRIER_WAIT:
        place = f"just above {in_hand(search)}"
    else:
        place = f"just above {search.stayed[0].needs.instruction.where}, to fill the wait for {in_hand(search)}"
    moves = f"{capitalized(name_lines([found.candidate, *others]))} move" if others else f"{line} moves"
    return f"{moves} to {place}. That takes {found.demand[0]} of {plural(goal.limit.vgprs, 'VGPR')}."


def likewise(others: Sequence[Instruction]) -> str:
    return f" So {'do' if others[1:] else 'does'} {name_lines(others)}, for a like reason." if others else ""


def joined_clause(member: Instruction, load: Instruction) -> str:
    return f"{capitalized(member.where)} moves down to {load.where}, so that they can form a clause."


def ending(search: Search, goal: Goal) -> str:
    return f"{outcome(search)}. {how_it_ended(search, goal)}"


def outcome(search: Search, subject: str = "") -> str:
    subject, count = subject or capitalized(in_hand(search)), len(search.moved)
    moved = plural(count, "instruction")
    if search.above:
        return f"{subject} rose past {moved}" if count else f"{subject} did not rise"
    if search.kind is Kind.BARRIER_WAIT:
        return f"{subject} sank past {moved}" if count else f"{subject} did not sink"
    before = f"before {search.stayed[0].needs.instruction.where} " if search.stayed else ""
    return f"{moved if count else 'Nothing'} moved up {before}for {in_hand(search)}"


def how_it_ended(search: Search, goal: Goal) -> str:
    which = "above" if search.above else "below" if search.stayed else "for its first use"
    return f"The search {which} ended {why_it_ended(search, goal)}."


def why_it_ended(search: Search, goal: Goal) -> str:
    end = search.end
    assert end, "the search has ended"
    if end.obstacle is Obstacle.MOVES:
        return f"since its {plural(search.moves, 'move')} were used up"
    if end.obstacle is Obstacle.WINDOW:
        return f"at the edge of its window of {plural(search.whole_window, 'instruction')}"
    if end.candidate is None or is_end_of_block(end):
        return f"at the {'start' if search.above else 'end'} of the block, which nothing leaves"
    if end.obstacle is Obstacle.CLAUSE:
        return f"at {end.candidate.where}, which can share a clause with it{_clause(search, goal)}"
    return f"since {cause(search, end, goal, end.candidate.where)}"


def is_end_of_block(end: CandidateVerdict) -> bool:
    return end.obstacle is Obstacle.FIXED and (end.candidate is None or end.candidate.name.startswith(_BLOCK_ENDS))


def cause(search: Search, found: CandidateVerdict, goal: Goal, it: str) -> str:
    """Why a candidate cannot move. `it` is what the clause calls the candidate."""
    candidate, culprit = found.candidate, found.culprit or search.load
    assert candidate, "only a candidate has a cause"
    other = in_hand(search) if culprit.id == search.load.id else culprit.where
    match found.obstacle:
        case Obstacle.DEPENDENCE if search.above:
            return f"{it} computes %{found.temp}, which {other} reads"
        case Obstacle.DEPENDENCE:
            is_another_load = is_vector_access(culprit.opcode) and culprit.id != search.load.id
            return f"{it} reads %{found.temp} from {'the load at ' * is_another_load}{other}"
        case Obstacle.SHARED_OPERAND:
            return f"{it} and {other} both read %{found.temp}, and ACO keeps the later reader last"
        case Obstacle.REGISTERS if found.culprit:
            return f"the registers ran out at {culprit.where}, and the search now looks only for a clause"
        case Obstacle.REGISTERS:
            bank = int(found.demand[0] <= goal.limit.vgprs)
            needed = plural(found.demand[bank], ("VGPR", "SGPR")[bank])
            return (
                f"moving {it} would take {needed}, and the limit for {plural(goal.waves, 'wave')} is {goal.limit[bank]}"
            )
        case Obstacle.BARRIER:
            return f"the memory model keeps {it} ({candidate.name}) in order with {culprit.where} ({culprit.name})"
        case Obstacle.ALIASING if candidate.opcode.is_smem:
            return f"{it} and {other} are scalar loads from buffers, which ACO keeps in order"
        case Obstacle.ALIASING | Obstacle.LDS_ALIASING:
            memory = "memory" if found.obstacle is Obstacle.ALIASING else "LDS"
            return f"{it} and {other} may touch the same {memory}, and neither is marked `reorder`"
        case Obstacle.EXEC if candidate.writes & EXEC_MASK:
            return f"{it} writes exec, which {other} {'writes too' if culprit.writes & EXEC_MASK else 'depends on'}"
        case Obstacle.EXEC:
            return f"{it} depends on exec, which {other} writes"
        case Obstacle.ORDER if candidate.opcode.is_export:
            return f"{it} is an export, and ACO keeps those together"
        case Obstacle.ORDER:
            return f"{it} ({candidate.name}) must stay in order with {other}"
        case Obstacle.SCALAR_LOAD:
            return f"moving {it} could bring the scalar load at {culprit.where} too near to its use"
        case Obstacle.OTHER_ACCESS if found.temp:
            return f"that is {it}, a vector access, which gets a search of its own"
        case Obstacle.OTHER_ACCESS:
            return f"{it} is {candidate.name}, which would lose what {in_hand(search)} gained"
        case Obstacle.CLAUSE:
            return "a store moves only other stores"
    if found.culprit:
        return f"{it} is {candidate.name}, which ACO never moves {'down' if search.above else 'up'}"
    return f"{it} is {candidate.name}, which nothing may cross"


def _clause(search: Search, goal: Goal) -> str:
    if (tried := search.clause) is None:
        return ", but is too far away to bring down" if search.stayed[1:] else ""
    if tried.obstacle is None or tried.candidate is None:
        return " and was brought down to it"
    return f" but stays, since {cause(search, tried, goal, tried.candidate.where)}"
