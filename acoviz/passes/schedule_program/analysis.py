"""The steps of `schedule_program`. What they choose is in `decisions`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import takewhile
from typing import ClassVar

from acoviz.dataflow import Decision, PassTrace, Reason, Solver, solve
from acoviz.ir import Instruction, Program, Stage
from acoviz.passes.liveness import Footprint, LiveVarAnalysis, footprints_of
from acoviz.passes.schedule_program import clauses, wording
from acoviz.passes.schedule_program.assumptions import assumptions
from acoviz.passes.schedule_program.decisions import Decisions, is_vector_access
from acoviz.passes.schedule_program.effects import Conflicts
from acoviz.passes.schedule_program.explain import Explainer
from acoviz.passes.schedule_program.search import CandidateVerdict, Kind, Obstacle, Search, SearchAbove, SearchBelow
from acoviz.passes.schedule_program.state import Goal, ScalarLoad, Schedule
from acoviz.passes.schedule_program.waves import capacity_of, peak_of

_LOADS = (Kind.VECTOR_LOAD, Kind.SCALAR_LOAD, Kind.LDS_LOAD)
_LONGEST_RUN = 32
"""The most candidates that one step deals with."""
_ALIASING = (Obstacle.ALIASING, Obstacle.LDS_ALIASING)


class ScheduleProgram(Decisions):
    """Moves other work between each load and its first use, as far as the registers allow."""

    name = "schedule_program"
    stages = (Stage.SPILLED, Stage.SSA)
    liveness: ClassVar[type[LiveVarAnalysis]] = LiveVarAnalysis
    """Where its demands come from."""

    def __init__(self, program: Program):
        super().__init__(program)
        self._explainer: Explainer | None = None
        if program.stage in self.stages:
            liveness = self.liveness(program)
            self._footprints = footprints_of(solve(liveness, checkpoints=False))
            self.temporaries = liveness.temporaries
            self.capacity, self.peak = capacity_of(program), peak_of(self._footprints)
            self._conflicts = Conflicts(program, self.temporaries)
            self._arithmetic = self._conflicts.of_arithmetic(self._footprints, self.is_fixed)

    @cached_property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(assumptions(self))

    @cached_property
    def goal(self) -> Goal:
        return Goal(self.waves, self.register_limit())

    def enter(self, block: int, solver: Solver[Schedule]) -> Schedule:
        return self.begin(block, None)

    def begin(self, block: int, previous: Schedule | None) -> Schedule:
        order = self._footprints[block].copy()
        if not order:
            return Schedule(self.goal, order, (0, 0))
        top = order[0]
        return Schedule(self.goal, order, (top.live_vgprs - top.added_vgprs, top.live_sgprs - top.added_sgprs))

    def order(self, state: Schedule) -> Sequence[Instruction]:
        return [each.needs.instruction for each in state.order]

    def decide(self, state: Schedule, decision: Decision) -> Instruction | None:
        search = state.search
        if search is not None and search.end is None:
            return self._try_next(state, search, decision)
        if search is not None and search.above and search.kind in _LOADS:
            return self._find_first_use(state, search, decision)
        return self._take_in_hand(state, decision)

    def explain(self, trace: PassTrace, instruction: Instruction) -> Sequence[Reason]:
        if self._explainer is None:
            self._explainer = Explainer(trace, self.goal)
        return self._explainer.reasons(instruction)

    # Starting a search.

    def _take_in_hand(self, state: Schedule, decision: Decision) -> Instruction | None:
        (vgprs, sgprs), order, arithmetic = state.live, state.order, self._arithmetic
        for place in range(state.place + 1, len(order)):
            found = order[place]
            load, live_before = found.needs.instruction, (vgprs, sgprs)
            vgprs, sgprs = vgprs + found.added_vgprs, sgprs + found.added_sgprs
            if found in arithmetic:
                continue
            if load.opcode.name == "p_logical_end":
                break
            if (kind := self.kind_of(load, decision.block)) is None:
                continue
            window = self.window(kind, load)
            if kind is Kind.STORE:
                previous, state.store_place = state.store_place, place
                if previous is None or place - previous > window:
                    continue
            state.place, state.live, state.most_moves = place, (vgprs, sgprs), self.most_moves(kind, load)
            if kind is Kind.BARRIER_WAIT:
                state.search = SearchBelow(kind, load, place, live_before, window, 0)
            else:
                state.search = SearchAbove(kind, load, place, state.live, window, 0)
            self._leave(state.search, [found])
            words = partial(wording.taken_in_hand, state.search, state.most_moves, state.goal)
            decision.note(load, Reason("in-hand", words, load))
            return load
        state.search = None
        return None

    def _find_first_use(self, state: Schedule, above: Search, decision: Decision) -> Instruction:
        kind, load = above.kind, above.load
        state.search = search = SearchBelow(
            kind, load, state.place + 1, state.live, self.window(kind, load), above.moves
        )
        search.link(above.stayed[0])
        while (end := self._reason_to_end(state, search)) is None:
            found = state.order[search.place]
            instruction = found.needs.instruction
            search.window -= 1
            if not search.linked.keys().isdisjoint(found.needs.reads):
                temp = next(filter(search.linked.__contains__, found.needs.reads))
                if kind is Kind.SCALAR_LOAD and is_vector_access(instruction.opcode):
                    end = CandidateVerdict(instruction, Obstacle.OTHER_ACCESS, load, temp)
                    break
                words = partial(wording.first_use, load, instruction, search.linked[temp], temp)
                decision.note(instruction, Reason("first-use", words, instruction, (load,)))
                self._leave(search, [found])
                return instruction
            search.pass_by(found)
            search.moves += kind is not Kind.LDS_LOAD
            if found not in self._arithmetic:
                self._keep_readers_below(search, found)
        return self._end(state, search, end, decision)

    # One candidate.

    def _reason_to_end(self, state: Schedule, search: Search) -> CandidateVerdict | None:
        """What ends a search before it asks whether the next candidate can move."""
        if search.moves >= state.most_moves:
            return CandidateVerdict(None, Obstacle.MOVES)
        if search.window <= 0:
            return CandidateVerdict(None, Obstacle.WINDOW)
        if not 0 <= search.place < len(state.order):
            return CandidateVerdict(None, Obstacle.FIXED)
        found = state.order[search.place]
        candidate = found.needs.instruction
        if found not in self._arithmetic:
            if self.is_fixed(candidate):
                return CandidateVerdict(candidate, Obstacle.FIXED)
            gathers = search.above and search.kind in (Kind.VECTOR_LOAD, Kind.STORE)
            if gathers and is_vector_access(candidate.opcode) and self.forms_clause(search.load, candidate):
                return CandidateVerdict(candidate, Obstacle.CLAUSE)
            if self.stops_at(search, candidate):
                return CandidateVerdict(candidate, Obstacle.OTHER_ACCESS)
        if search.above and (scalar := state.scalar_load) and scalar.spare <= 0 and self._takes_from(scalar, search):
            return CandidateVerdict(candidate, Obstacle.SCALAR_LOAD, scalar.load)
        return None

    @staticmethod
    def _takes_from(scalar: ScalarLoad, search: Search) -> bool:
        return search.above and search.start <= scalar.use_place and search.kind in (Kind.VECTOR_LOAD, Kind.SCALAR_LOAD)

    def _try_next(self, state: Schedule, search: Search, decision: Decision) -> Instruction:
        if end := self._reason_to_end(state, search):
            if end.obstacle is Obstacle.CLAUSE:
                return self._gather_clause(state, search, decision)
            return self._end(state, search, end, decision)
        found = state.order[search.place]
        candidate = found.needs.instruction
        # Arithmetic can be held only by its temporaries, unless it has to cross a write of exec.
        is_simple = found in self._arithmetic and not search.effects & self._conflicts.exec_writers
        longest = min(search.window, _LONGEST_RUN) if is_simple else 1
        verdict = self._obstacle(search, found, is_simple) or self._move(state, search, longest)
        if verdict.obstacle is None:
            reason = Reason("moved", partial(wording.verdict, search, verdict, state.goal), candidate, (search.load,))
            for each in verdict.run:
                decision.move(each.needs.instruction, reason)
        elif search.kind is not Kind.STORE and self.gives_up(search, candidate, verdict.obstacle):
            return self._end(state, search, verdict, decision)
        else:
            run = search.candidates(state.order, longest if verdict.obstacle is Obstacle.DEPENDENCE else 1)
            verdict = CandidateVerdict(*verdict[:5], self._leave(search, run))
            if verdict.obstacle is Obstacle.REGISTERS and search.kind is Kind.VECTOR_LOAD:
                search.out_of_registers = search.out_of_registers or verdict
            words = partial(wording.verdict, search, verdict, state.goal)
            causes = (verdict.culprit or search.load,)
            decision.note(candidate, Reason(str(verdict.obstacle), words, candidate, causes))
        search.window -= self.likely_cost(found) if search.kind is Kind.STORE else len(verdict.run)
        search.verdicts.append(verdict)
        return candidate

    def _obstacle(self, search: Search, found: Footprint, is_simple: bool) -> CandidateVerdict | None:
        candidate = found.needs.instruction
        if search.kind is Kind.STORE:
            return CandidateVerdict(candidate, Obstacle.CLAUSE)
        if not is_simple and (conflict := self._conflict(candidate, search.stayed, search.effects, search.above)):
            return conflict
        if tie := search.tie(found):
            return tie
        if search.above and found not in self._arithmetic and self.leaves(search, candidate):
            return CandidateVerdict(candidate, Obstacle.OTHER_ACCESS)
        return search.out_of_registers and CandidateVerdict(
            candidate, Obstacle.REGISTERS, search.out_of_registers.candidate
        )

    def _move(self, state: Schedule, search: Search, longest: int) -> CandidateVerdict:
        scalar = state.scalar_load if state.scalar_load and self._takes_from(state.scalar_load, search) else None
        longest = min(longest, state.most_moves - search.moves, scalar.spare if scalar else longest)
        verdict = search.move(search.candidates(state.order, longest), self._arithmetic, state.goal.limit)
        if scalar:
            state.scalar_load = ScalarLoad(scalar.load, scalar.use_place, scalar.spare - len(verdict.run))
        if verdict.run and verdict.run[0] not in self._arithmetic:
            self._keep_readers_below(search, verdict.run[0])
        return verdict

    def _conflict(
        self, mover: Instruction, crossed: Sequence[Footprint], effects: int, sinks: bool
    ) -> CandidateVerdict | None:
        conflicts = self._conflicts
        for obstacle, causes in conflicts.between(conflicts.bit(mover), effects, sinks):
            for each in reversed(crossed):
                other = each.needs.instruction
                pair = (mover, other) if sinks else (other, mover)
                if conflicts.bit(other) & causes and (obstacle not in _ALIASING or self.may_alias(*pair)):
                    return CandidateVerdict(mover, obstacle, other)
        return None

    def _leave(self, search: Search, candidates: list[Footprint]) -> list[Footprint]:
        left = candidates[: search.leave(candidates, self._arithmetic)]
        for each in left:
            search.effects |= self._arithmetic.get(each) or self._conflicts.bit(each.needs.instruction)
        return left

    @staticmethod
    def _keep_readers_below(search: Search, found: Footprint) -> None:
        """Moving up what waits for another vector load would only move the stall."""
        is_load = search.kind is Kind.VECTOR_LOAD and is_vector_access(found.needs.instruction.opcode)
        if is_load and isinstance(search, SearchBelow):
            search.link(found)

    # Ending a search.

    def _gather_clause(self, state: Schedule, search: Search, decision: Decision) -> Instruction:
        load, crossed, nearest = search.load, search.stayed[1:], state.order[search.place].needs.instruction
        if not crossed or (search.kind is Kind.VECTOR_LOAD and len(crossed) > self.clause_reach(search)):
            return self._end(state, search, CandidateVerdict(nearest, Obstacle.CLAUSE), decision)
        upwards = map(state.order.__getitem__, range(search.place, -1, -1))
        run = [*takewhile(lambda each: self.forms_clause(load, each.needs.instruction), upwards)]
        verdict = self._conflict(nearest, crossed, search.effects, True) or clauses.judge(
            search, run, state.goal.limit, self.temporaries
        )
        search.clause = verdict
        subject = self._end(state, search, CandidateVerdict(nearest, Obstacle.CLAUSE), decision)
        if verdict.obstacle is None:
            code = [*reversed(crossed), *reversed(run)]
            for member in (each.needs.instruction for each in run):
                decision.move(member, Reason("clause", partial(wording.joined_clause, member, load), member, (load,)))
            if verdict.temp:
                code = clauses.with_last_reader_changed(code, verdict.temp, self.temporaries, decision)
            first = search.place - len(run) + 1
            state.order[first : first + len(code)] = code
        return subject

    def _end(self, state: Schedule, search: Search, end: CandidateVerdict, decision: Decision) -> Instruction:
        search.end = end
        search.rewrite(state.order)
        if search.kind is Kind.BARRIER_WAIT:
            state.live = self._live_after_first(search, state)
        elif search.kind is Kind.SCALAR_LOAD and not search.above:
            use_place = search.start + len(search.moved) if search.stayed else -1
            state.scalar_load = ScalarLoad(search.load, use_place, search.moves - self.scalar_distance())
        words = partial(wording.ending, search, state.goal)
        decision.note(search.load, Reason(str(end.obstacle), words, search.load, end.named, evidence=search))
        return end.candidate or search.load

    @staticmethod
    def _live_after_first(search: Search, state: Schedule) -> tuple[int, int]:
        """A barrier adds no registers, but the first instruction that moved above it now has its place."""
        first = state.order[state.place]
        return state.live[0] + first.added_vgprs, state.live[1] + first.added_sgprs
