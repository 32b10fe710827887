"""The order in which the hazard rules visit blocks.

As in ACO, a loop is walked again as soon as its last block is done, and that walk stops at the header if the
header's exit state has not changed. Inner loops are not iterated anew inside it, so time is linear in loop depth.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from acoviz.dataflow import Solver
from acoviz.errors import PassError
from acoviz.hazards.engine.state import HazardState
from acoviz.ir.flow import Flow

MOST_ROUNDS = 100


class _News(NamedTuple):
    """A field in which a loop's header has something new to learn."""

    state: HazardState
    rule: int
    field: str


class LoopWalk:
    """`incoming` joins a block's predecessors. Unless `compares_all`, the fields that ACO overlooks are overlooked."""

    def __init__(
        self,
        solver: Solver[HazardState],
        incoming: Callable[[int, Solver[HazardState]], HazardState],
        *,
        compares_all: bool,
    ):
        self._solver = solver
        self._incoming = incoming
        self._compares_all = compares_all
        self._flow = solver.program.flow
        self._headers = {header for _, header in self._flow.back_edges}

    def run(self) -> None:
        starts_by_end = _loop_spans(self._flow)
        for position, block in enumerate(self._flow.order):
            self._solver.visit(block)
            for start in starts_by_end.get(position, ()):
                self._settle(start, position + 1)

    def _settle(self, start: int, stop: int) -> None:
        solver, flow = self._solver, self._flow
        first = flow.order[start]
        inside = [each for each in flow.succs[first] if solver.history[each] and (first, each) not in flow.back_edges]
        for turn in range(MOST_ROUNDS):
            before = solver.exit_state(first)
            solver.visit(first)
            reached = [first, *inside]
            if turn or self._differ(solver.exit_state(first), before):
                reached = flow.order[start:stop]
                for block in reached[1:]:
                    solver.visit(block)
            change = next(filter(None, (self._change_at(each) for each in reached if each in self._headers)), None)
            if not change:
                return
        assert change
        raise self._never_settles(change, first)

    def _differ(self, a: HazardState | None, b: HazardState | None) -> bool:
        assert a is not None and b is not None
        changed = a.meaning().items() ^ b.meaning().items()
        return any(self._compares_all or name not in a.idle[index].overlooked_in_loops for (index, name), _ in changed)

    def _change_at(self, header: int) -> _News | None:
        entry = self._solver.entry_state(header)
        assert entry is not None
        joined, known = entry.copy(), entry.meaning()
        joined.join(self._incoming(header, self._solver))
        return next((_News(joined, *key) for key, value in joined.meaning().items() if known.get(key) != value), None)

    def _never_settles(self, change: _News, header: int) -> PassError:
        program, rule = self._solver.program, change.state.rules[change.rule]
        chains = [row.chain for row in getattr(rule, change.field).rows() if row.chain]
        cause = chains[0][-1].instruction if chains else None
        loop = program.blocks[header]
        return PassError(
            f"the rule {rule.name} never settles: its field {change.field} still changes after {MOST_ROUNDS} rounds "
            f"of the loop at {loop.label or f'line {loop.line}'}",
            file=program.file or program.name,
            line=cause.line if cause else loop.line,
            text=str(cause or ""),
            hint="Give the field a bound, or clear it in an @ends method.",
        )


def _loop_spans(flow: Flow) -> dict[int, list[int]]:
    """The places in `flow.order` where loops start, inner ones first, by the place where they end."""
    rank = {block: position for position, block in enumerate(flow.order)} if flow.back_edges else {}
    ends: dict[int, int] = {}
    for latch, header in flow.back_edges:
        ends[rank[header]] = max(ends.get(rank[header], 0), rank[latch])
    starts_by_end: dict[int, list[int]] = {}
    later: list[tuple[int, int]] = []
    for start in sorted(ends, reverse=True):
        end = ends[start]
        while later and later[-1][0] <= end:  # a loop that starts inside this one also ends inside it
            end = max(end, later.pop()[1])
        later.append((start, end))
        starts_by_end.setdefault(end, []).append(start)
    return starts_by_end
