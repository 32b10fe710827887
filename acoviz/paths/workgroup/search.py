"""Chooses the launches to run: enough to reach every access, and to take each branch both ways where that is cheap.

It starts with all arguments large, and with all small. Then it changes the inputs of a branch that went only one way,
by the difference that its comparison saw. What no launch reaches is reached by force, and marked so.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from acoviz.paths.arithmetic import ONES
from acoviz.paths.workgroup.accesses import AccessKind
from acoviz.paths.workgroup.code import AddressCode
from acoviz.paths.workgroup.run import Choice, Edge, Launch, Run
from acoviz.paths.workgroup.start import Shape

LARGE, SMALL = 600, 3
_OTHER_NUMBERS = 130, 2, 260, 70, 4100
"""With the two above they make loops of any usual step go round once, twice and more often."""
_MOST_INPUTS = 3
_MOST_FORCED_RUNS = 3
_STEPS_TO_START = 150
_STEPS_FOR_BRANCHES, _STEPS_FOR_ACCESSES = 5_000, 40_000
"""No further launch is tried for these once so many steps have been run."""


class LaunchSearch:
    def __init__(self, code: AddressCode, first: Run):
        self._code = code
        self.runs: list[Run] = []
        self.edges: set[Edge] = set()
        self._unreached = {each.id: code.program.places[each.id][0] for each in code.accesses}
        self._tried: set[tuple[int, frozenset[object]]] = set()
        self._proposals: deque[tuple[Edge | int | None, Launch]] = deque()
        """Each with the edge or the access that it is for, if any."""
        self._spent = 0
        self._add(first)
        lane_inputs = (each.lane_inputs | each.address_inputs for each in first.accesses if each.footprint)
        if first.choices or first.idle or any(each & ~code.inputs.ids for each in lane_inputs):
            shape = first.launch.shape
            self._add(Run(code, Launch(shape, SMALL)))
            self._proposals += [(None, Launch(shape, number)) for number in _OTHER_NUMBERS]
            self._try_proposals()
        self._force(first.launch.shape)

    def _add(self, run: Run) -> None:
        is_new = not run.edges <= self.edges or not self.runs
        self.runs.append(run)
        self.edges |= run.edges
        self._spent += run.steps + _STEPS_TO_START
        for access in run.accesses:
            is_new |= self._unreached.pop(access.instruction.id, None) is not None
        launch, choosable = run.launch, self._code.inputs.choosable
        if run.long_loops:
            shorter = {each: launch.number_of(each) // 4 for each in choosable(run.long_loops)}
            self._proposals.append((None, launch.changed(shorter)))
        if is_new:
            wishes: list[tuple[Edge | int, Choice]] = [*self._one_way(run), *run.idle.items()]
            self._proposals += [(aim, each) for aim, choice in wishes for each in self._variants(launch, choice)]

    def _one_way(self, run: Run) -> Iterator[tuple[Edge, Choice]]:
        for block, choice in run.choices.items():
            branch = self._code.branches[block]
            for side in branch.if_set, branch.if_zero:
                if (block, side) not in self.edges and self._code.matters[side]:
                    yield (block, side), choice

    def _variants(self, launch: Launch, choice: Choice) -> Iterator[Launch]:
        inputs, gap = list(self._code.inputs.choosable(choice.inputs)), choice.gap
        for each in inputs[:_MOST_INPUTS]:
            now = launch.number_of(each)
            for number in now - gap, now + gap, now + 1, now - gap + 1, now + gap + 1, 0, 1, 16 * now, ONES:
                if 0 <= number <= ONES and number != now:
                    yield launch.changed({each: number})

    def _leads_to_unreached(self, edge: Edge, blocks: int) -> bool:
        return bool(self._code.accesses_ahead[edge[1]] & blocks)

    def _unreached_blocks(self) -> int:
        return sum(1 << block for block in set(self._unreached.values()))

    def _try_proposals(self) -> None:
        """First those that may reach more accesses, then the others."""
        for budget, only_urgent in (_STEPS_FOR_ACCESSES, True), (_STEPS_FOR_BRANCHES, False):
            later, blocks = [], self._unreached_blocks()
            while self._proposals and self._spent < budget:
                aim, launch = self._proposals.popleft()
                key = launch.usual, frozenset[object](launch.chosen.items())
                if key in self._tried or (aim not in self._unreached if isinstance(aim, int) else aim in self.edges):
                    continue
                if only_urgent and not (self._leads_to_unreached(aim, blocks) if isinstance(aim, tuple) else blocks):
                    later.append((aim, launch))
                    continue
                self._tried.add(key)
                self._add(Run(self._code, launch))
                blocks = self._unreached_blocks()
            self._proposals = deque(sorted([*later, *self._proposals], key=lambda each: each[0] is not None))

    def _force(self, shape: Shape) -> None:
        """A wait for a direct load can be skipped on any edge, so with those every edge counts."""
        every_edge = self._code.has_kind(AccessKind.FILL, AccessKind.COPY_OUT)
        forced: set[Edge] = set()
        for _ in range(_MOST_FORCED_RUNS):
            blocks = self._unreached_blocks()
            missing = {edge for run in self.runs for edge, _ in self._one_way(run)} - forced
            wanted = {edge for edge in missing if self._leads_to_unreached(edge, -1 if every_edge else blocks)}
            if not (wanted or (blocks and not forced and any(track.is_cut for track in self.runs[0].tracks))):
                return
            self._add(run := Run(self._code, Launch(shape, LARGE, forced=frozenset(wanted))))
            if not (taken := {edge for track in run.tracks for edge in track.forced_edges}):
                return
            forced |= taken
