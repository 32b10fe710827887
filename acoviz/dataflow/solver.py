"""Runs an analysis over a program, and records each visit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from operator import attrgetter, is_
from typing import Any, ClassVar, Generic, Protocol

from acoviz.dataflow.reasons import Edit
from acoviz.dataflow.record import Replayable, advance
from acoviz.dataflow.site import Checkpoint, Site, Visit
from acoviz.dataflow.state import S
from acoviz.errors import PassError
from acoviz.ir import Instruction, Program

CHECKPOINT_SPACING = 256
_MOST_DECISIONS_EACH = 1000
_NO_EDITS: Mapping[int, Sequence[Edit]] = {}
_id_of = attrgetter("id")


class Solvable(Replayable, Protocol):
    """As much of an `Analysis` as the solver needs."""

    strippable: ClassVar[bool]

    def enter(self, block: int, solver: Solver[Any]) -> Any: ...


class Solver(Generic[S]):
    """What a schedule drives, and where `Analysis.enter` finds the states to join."""

    def __init__(self, analysis: Solvable, *, checkpoints: bool):
        self.analysis = analysis
        self.program = analysis.program
        self.visits: list[Visit] = []
        self.history: list[list[Visit]] = [[] for _ in self.program.blocks]
        """The visits that ran, by block."""
        self.last_state: S | None = None
        self._code = [block.instructions for block in self.program.blocks]
        if analysis.backward:
            self._code = [code[::-1] for code in self._code]
        self._steps = 0
        self._next_id = self.program.next_id
        self._revisions: dict[int, Instruction | None] = {}
        self._checkpoints = checkpoints

    def entry_state(self, block: int) -> S | None:
        """At the block's last visit, as is `exit_state`. Both are part of the trace: do not change them."""
        visits = self.history[block]
        return visits[-1].entry if visits else None  # type: ignore[return-value]

    def exit_state(self, block: int) -> S | None:
        visits = self.history[block]
        return visits[-1].exit if visits else None  # type: ignore[return-value]

    def visit(self, block: int) -> bool:
        """Enter a block and go through it. Returns False if the join showed that there was no need."""
        analysis, visits = self.analysis, self.history[block]
        entry = analysis.enter(block, self)
        index, turn = len(self.visits), len(visits) + 1
        if entry is None:
            last = visits[-1].entry
            self.visits.append(Visit(index, block, turn, self._steps, (), last, last, 0, _NO_EDITS, settled=True))
            self._steps += analysis.joins
            return False
        self.last_state = state = entry.copy()
        code = self._code[block]
        visit = Visit(index, block, turn, self._steps, code, entry, state, self._next_id, _NO_EDITS, False, code)
        site = Site(self.program, analysis.name, self.history, visit, self._next_id)
        start, length = 0, len(code)
        if length > CHECKPOINT_SPACING and self._checkpoints:
            start = self._advance_to_last_checkpoint(visit, state, site)
        advance(analysis, state, site, start, length)
        if site.edits:
            visit.edits, self._next_id = site.edits, site.next_id
            self._revisions |= site.revisions
        if site.edits or site.reordered:
            visit.output = self._code[block] = tuple(site.output)
        self._steps += analysis.joins + length
        self.visits.append(visit)
        visits.append(visit)
        return True

    def reorder(
        self,
        block: int,
        decisions: Callable[[S, Site], Iterable[Instruction]],
        order: Callable[[S], Sequence[Instruction]],
    ) -> None:
        """A scheduler's visit: one step for each decision, until there is none left."""
        entry = self.analysis.enter(block, self)
        self.last_state = state = entry.copy()
        subjects: list[Instruction] = []
        visit = Visit(len(self.visits), block, 1, self._steps, subjects, entry, state, self._next_id, _NO_EDITS)
        site = Site(self.program, self.analysis.name, self.history, visit, self._next_id)
        given = self._code[block]
        most = _MOST_DECISIONS_EACH * (len(given) + 1)
        # A state is as large as its block, so a long block gets its checkpoints further apart.
        spacing = max(CHECKPOINT_SPACING, len(given) // 16)
        for subject in decisions(state, site):
            subjects.append(subject)
            site.position = len(subjects)
            if site.position % spacing == 0:
                if site.position > most:
                    raise self._fault(block, f"is not done after {most:,} decisions", "`decide` must return None.")
                if self._checkpoints:
                    visit.checkpoints += (Checkpoint(site.position, state.copy(), 0, site.next_id),)
        site.edits.pop(len(subjects), None)
        visit.edits, visit.output, code = site.edits, given, order(state)
        if len(code) != len(given) or not all(map(is_, code, given)):
            visit.output = self._code[block] = _with_line_ends(tuple(code))
            removed = [edit.instruction for edits in visit.edits.values() for edit in edits if edit.action == "remove"]
            if sorted(map(_id_of, [*code, *removed])) != sorted(map(_id_of, given)):
                hint = "`order` must give each instruction once, but for those given to `decision.remove`."
                raise self._fault(block, "lost or repeated an instruction", hint)
        self._steps += len(subjects)
        self.visits.append(visit)
        self.history[block].append(visit)

    def _fault(self, block: int, what: str, hint: str) -> PassError:
        line = self.program.blocks[block].line
        return PassError(f"in this block, {self.analysis.name} {what}", file=self.program.file, line=line, hint=hint)

    def _advance_to_last_checkpoint(self, visit: Visit, state: S, site: Site) -> int:
        checkpoints = []
        for stop in range(CHECKPOINT_SPACING, len(visit.code), CHECKPOINT_SPACING):
            advance(self.analysis, state, site, stop - CHECKPOINT_SPACING, stop)
            checkpoints.append(Checkpoint(stop, state.copy(), len(site.output), site.next_id))
        visit.checkpoints = tuple(checkpoints)
        return checkpoints[-1].position

    def until_settled(self) -> None:
        """The schedule of a pass with joins: forwards, and round each loop until its header learns nothing."""
        flow = self.program.flow
        rank = {block: position for position, block in enumerate(flow.order)}
        loop_ends: dict[int, int] = {}
        for latch, header in flow.back_edges:
            loop_ends[header] = max(loop_ends.get(header, 0), rank[latch])
        headers_ending_at: dict[int, list[int]] = {}
        for header in sorted(loop_ends, key=rank.__getitem__, reverse=True):
            headers_ending_at.setdefault(loop_ends[header], []).append(header)

        stale = set(flow.order)
        position = 0
        while position < len(flow.order):
            block = flow.order[position]
            if block in stale:
                stale.remove(block)
                if self.visit(block):
                    stale.update(flow.succs[block])
            again = [header for header in headers_ending_at.get(position, ()) if header in stale]
            position = rank[again[0]] if again else position + 1

    def backwards_until_settled(self) -> None:
        """From the program's ends, always at the last block that has something to learn.

        So a block's first visit follows one to a successor, unless it is in a loop that has no exit.
        """
        flow = self.program.flow
        height = {block: position for position, block in enumerate(reversed(flow.order))}
        ends = [block for block in height if not flow.linear_succs[block]]
        for seeds in (ends, *([block] for block in height)):
            stale = {block for block in seeds if not self.history[block]}
            work = sorted((height[block], block) for block in stale)
            while work:
                _, block = heappop(work)
                stale.remove(block)
                for pred in flow.preds[block] if self.visit(block) else ():
                    if pred not in stale:
                        stale.add(pred)
                        heappush(work, (height[pred], pred))

    def result(self) -> Program:
        program, code = self.program, self._code
        if self.analysis.backward:
            code = [_with_line_ends(block[::-1]) for block in code]
        if self._revisions:
            code = [self._revised(block) for block in code]
        if self.analysis.strippable:
            unfinished: Program | None = program.unfinished or program
        else:
            changed = self.analysis.reorders or any(
                edit.action != "note" for visit in self.visits for edits in visit.edits.values() for edit in edits
            )
            unfinished = None if changed else program.unfinished
        if self.analysis.name in program.skipped_passes:
            left = tuple(name for name in program.skipped_passes if name != self.analysis.name)
            program = replace(program, skipped_passes=left)
        return program.with_code(code, unfinished, next_id=self._next_id)

    def _revised(self, code: tuple[Instruction, ...]) -> tuple[Instruction, ...]:
        revisions = self._revisions
        if revisions.keys().isdisjoint(map(_id_of, code)):
            return code
        return tuple([new for old in code if (new := revisions.get(old.id, old))])


def _with_line_ends(code: tuple[Instruction, ...]) -> tuple[Instruction, ...]:
    """A text may end without a line end, and its last instruction may be the last no more."""
    for position, instruction in enumerate(code[:-1]):
        layout = instruction.layout
        if layout.trailer[-1:] not in ("\n", "\r") and not layout.shares_line:
            ended = instruction._replace(layout=layout._replace(trailer=layout.trailer + "\n"))
            return (*code[:position], ended, *code[position + 1 :])
    return code
