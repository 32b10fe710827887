"""`why` for `schedule_program`: how far a load is from its use, and what kept it from getting further."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from acoviz.dataflow import PassTrace, Reason, ReasonRole
from acoviz.dataflow.moves import Use, first_uses, is_load
from acoviz.ir import Instruction
from acoviz.passes.liveness import Footprint
from acoviz.passes.schedule_program import wording
from acoviz.passes.schedule_program.search import CandidateVerdict, Kind, Obstacle, Search
from acoviz.passes.schedule_program.state import Goal
from acoviz.wording import capitalized, plural

_MOST_MOVES_TOLD = 3
_WHAT_FOLLOWS = (
    "The answer ends here: register allocation and lowering, which acoviz does not run, then add and remove copies."
)


class Explainer:
    def __init__(self, trace: PassTrace, goal: Goal):
        self._trace, self._goal = trace, goal
        self._uses = cache(self._uses_in)
        self._searches: dict[int, list[Search]] = {}
        self._moves: dict[int, list[Reason]] = {}
        self._stays: dict[int, tuple[Search, CandidateVerdict]] = {}
        """The first time that each was left in place."""
        for _, edit in trace.edits():
            for reason in edit.reasons:
                if isinstance(search := reason.evidence, Search):
                    self._searches.setdefault(search.load.id, []).append(search)
                    for verdict in search.verdicts:
                        for each in verdict.run if verdict.obstacle else ():
                            self._stays.setdefault(each.needs.instruction.id, (search, verdict))
                elif edit.action == "move":
                    self._moves.setdefault(edit.instruction.id, []).append(reason)

    def _uses_in(self, block: int) -> tuple[dict[int, Use], dict[int, Use]]:
        before, after = self._trace.program.blocks[block], self._trace.result.blocks[block]
        return first_uses(before.instructions), first_uses(after.instructions)

    def reasons(self, instruction: Instruction) -> list[Reason]:
        if instruction.id not in self._trace.program.places:
            return []
        searches, moves = self._searches.get(instruction.id, []), self._moves.get(instruction.id, [])
        for_others = moves[-_MOST_MOVES_TOLD:]
        if len(moves) > _MOST_MOVES_TOLD:
            words = f"It was moved {len(moves)} times for others. These are the last moves."
            for_others.insert(0, Reason("moved", words, instruction))
        if searches and is_load(instruction):
            return [*self._of_load(*searches[:2]), *for_others, Reason("later-passes", _WHAT_FOLLOWS, instruction)]
        if told := [reason for search in searches[:1] for reason in self._of_search(search)] + for_others:
            return told
        if instruction.id in self._stays:
            search, verdict = self._stays[instruction.id]
            outcome = wording.verdict(search, verdict._replace(run=()), self._goal)
            words = f"It was looked at for {wording.in_hand(search)}. {outcome}"
            if verdict.candidate and verdict.candidate.id != instruction.id:
                words += wording.likewise([instruction])
            return [Reason(str(verdict.obstacle), words, instruction, verdict.named)]
        words = f"schedule_program did not move {instruction.where}."
        return [Reason("not-moved", words, instruction, role=ReasonRole.IDLE)]

    def _of_load(self, above: Search, below: Search) -> Iterator[Reason]:
        load, goal = above.load, self._goal
        old, new = (uses.get(load.id) for uses in self._uses(self._trace.program.places[load.id][0]))
        distance = "is not read in its block"
        if old and new:
            was = "as" if old.distance == new.distance else f"and had {old.distance}"
            distance = f"has {plural(new.distance, 'instruction')} before its first use at {new.reader.where}, {was}"
            distance += " before scheduling"
        stopper = what_stopped(above)
        if stopper.candidate and stopper is not above.end:
            because = wording.cause(above, stopper, goal, stopper.candidate.where)
            stopped = f"{', but no further' if above.moved else ''}, since {because}"
        else:
            stopped = f", and the search ended {wording.why_it_ended(above, goal)}"
        words = f"{capitalized(wording.in_hand(above))} {distance}. {wording.outcome(above, 'It')}{stopped}."
        yield Reason(str(stopper.obstacle), words, load, stopper.named, evidence=above)
        yield from self._of_stays(above, told=stopper)
        if above.end and stopper is not above.end:
            yield Reason(str(above.end.obstacle), wording.how_it_ended(above, goal), load, above.end.named)
        yield from self._of_search(below)
        own = len(above.moved) + below.start - above.start - 1 + len(below.moved)
        if new and below.stayed and own > new.distance:
            words = (
                f"That left {plural(own, 'instruction')} before its use. Later searches took {own - new.distance} away."
            )
            yield Reason("taken-back", words, load)

    def _of_search(self, search: Search) -> Iterator[Reason]:
        end = search.end
        assert end, "the search has ended"
        yield Reason(str(end.obstacle), wording.ending(search, self._goal), search.load, end.named, evidence=search)
        if search.kind is not Kind.STORE:
            yield from self._of_stays(search)

    def _of_stays(self, search: Search, told: CandidateVerdict | None = None) -> Iterator[Reason]:
        """For each kind of obstacle, the nearest candidate that it held."""
        nearest: dict[Obstacle, CandidateVerdict] = {}
        held: dict[Obstacle, list[Footprint]] = {}
        for each in search.verdicts:
            if each.obstacle and not (each.obstacle is Obstacle.REGISTERS and each.culprit):
                nearest.setdefault(each.obstacle, each)
                held.setdefault(each.obstacle, []).extend(each.run)
        for obstacle, first in nearest.items():
            if first is not told or len(held[obstacle]) > 1:
                words = wording.verdict(search, first._replace(run=held[obstacle]), self._goal)
                yield Reason(obstacle, words, search.load, first.named)


def what_stopped(above: Search) -> CandidateVerdict:
    """The first lack of registers, or else what ended the search. If that is the block's start, what stayed nearest."""
    end = above.end
    assert end, "the search has ended"
    stayed = (each for each in above.verdicts if each.obstacle and wording.is_end_of_block(end))
    return above.out_of_registers or next(stayed, end)
