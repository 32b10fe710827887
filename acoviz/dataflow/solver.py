"""Runs an analysis over a program, and records each visit."""

from __future__ import annotations

from typing import Generic, cast

from acoviz.dataflow.analysis import Analysis, S
from acoviz.dataflow.record import PassTrace, advance
from acoviz.dataflow.site import Checkpoint, Site, Visit
from acoviz.errors import PassError
from acoviz.gc_pause import gc_paused
from acoviz.ir import Instruction, Program

CHECKPOINT_SPACING = 256


class Solver(Generic[S]):
    """What a schedule drives, and where `Analysis.enter` finds the states to join."""

    def __init__(self, analysis: Analysis[S], *, checkpoints: bool):
        self.analysis = analysis
        self.program = analysis.program
        self.visits: list[Visit] = []
        self.history: list[list[Visit]] = [[] for _ in self.program.blocks]
        """The visits that ran, by block."""
        self.last_state: S | None = None
        self._steps = 0
        self._next_id = self.program.next_id
        self._revisions: dict[int, Instruction | None] = {}
        self._checkpoints = checkpoints

    def entry_state(self, block: int) -> S | None:
        """At the block's last visit, as is `exit_state`. Both are part of the trace: do not change them."""
        visits = self.history[block]
        return cast(S, visits[-1].entry) if visits else None

    def exit_state(self, block: int) -> S | None:
        visits = self.history[block]
        return cast(S, visits[-1].exit) if visits else None

    def _code(self, block: int) -> tuple[Instruction, ...]:
        visits = self.history[block]
        return tuple(visits[-1].output) if visits else self.program.blocks[block].instructions

    def visit(self, block: int) -> bool:
        """Enter a block and go through it. Returns False if the join showed that there was no need."""
        analysis, visits = self.analysis, self.history[block]
        entry = analysis.enter(block, self)
        index, turn = len(self.visits), len(visits) + 1
        if entry is None:
            last = visits[-1]
            self.visits.append(Visit(index, block, turn, self._steps, (), last.entry, last.entry, settled=True))
            self._steps += analysis.joins
            return False
        state = entry.copy()
        visit = Visit(index, block, turn, self._steps, self._code(block), entry, state)
        site = Site(self.program, analysis.name, self.history, visit, self._next_id)
        length = len(visit.code)
        spacing = CHECKPOINT_SPACING if self._checkpoints else length + 1
        for start in range(0, length or 1, spacing):
            kept = state.copy() if start else entry
            visit.checkpoints.append(Checkpoint(start, kept, len(site.output), site.next_id))
            advance(analysis, state, site, start, min(start + spacing, length))
        visit.output, visit.edits = site.output, site.edits
        self._revisions |= site.revisions
        self._next_id = site.next_id
        self._steps += analysis.joins + length
        self.visits.append(visit)
        visits.append(visit)
        self.last_state = state
        return True

    def until_settled(self, skip: frozenset[int] = frozenset()) -> None:
        """The schedule of a pass with joins: forwards, and round each loop until its header learns nothing."""
        flow = self.program.flow
        rank = {block: position for position, block in enumerate(flow.order)}
        loop_ends: dict[int, int] = {}
        for latch, header in flow.back_edges:
            loop_ends[header] = max(loop_ends.get(header, 0), rank[latch])
        headers_ending_at: dict[int, list[int]] = {}
        for header in sorted(loop_ends, key=rank.__getitem__, reverse=True):
            headers_ending_at.setdefault(loop_ends[header], []).append(header)

        stale = set(flow.order) - skip
        position = 0
        while position < len(flow.order):
            block = flow.order[position]
            if block in stale:
                stale.remove(block)
                if self.visit(block):
                    stale.update(successor for successor in flow.succs[block] if successor not in skip)
            again = [header for header in headers_ending_at.get(position, ()) if header in stale]
            position = rank[again[0]] if again else position + 1

    def result(self) -> Program:
        code = [self._code(block) for block in range(len(self.history))]
        if revisions := self._revisions:
            code = [tuple(new for old in block if (new := revisions.get(old.id, old))) for block in code]
        program = self.program
        return program.with_code(code, unfinished=program.unfinished or program if self.analysis.strippable else None)


def solve(analysis: Analysis[S], *, checkpoints: bool = True) -> PassTrace:
    """Without checkpoints it is a little faster and smaller, and a step's state is slower to get."""
    program = analysis.program
    if program.stage not in analysis.stages:
        wanted = " or ".join(f"{stage.description} (stage={stage.value!r})" for stage in analysis.stages)
        raise PassError(
            f"{analysis.name} cannot run on {program.stage.description}: it needs {wanted}",
            file=program.file,
            hint="If the log holds that stage, load it with stage= (on the command line, --stage).",
        )
    solver = Solver(analysis, checkpoints=checkpoints)
    with gc_paused():
        analysis.schedule(solver)
        return PassTrace(analysis, solver.visits, solver.history, solver.result())
