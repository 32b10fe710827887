"""Takes the model of the queues through a whole program, round each loop until nothing changes."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

from acoviz.dataflow import Analysis, FactRole, Site, Solver
from acoviz.dataflow.record import advance
from acoviz.ir import Instruction, Program
from acoviz.isa.opcodes import Opcode
from acoviz.queues.in_flight import InFlight
from acoviz.queues.model import QueueModel
from acoviz.queues.operations import Operation


class FollowQueues(Analysis[InFlight]):
    """A subclass adds what it wants to know to `step`. The code is never changed, so a block's last visit counts."""

    joins = True
    tracks = FactRole.IN_FLIGHT
    strippable = False

    def __init__(self, program: Program, by_lane: Collection[Operation]):
        super().__init__(program)
        self.model = QueueModel(program, by_lane)
        self._always: dict[Opcode, bool] = {}

    def initial(self) -> InFlight:
        return self.model.at_entry()

    def schedule(self, solver: Solver[InFlight]) -> None:
        solver.until_settled()

    def enter(self, block: int, solver: Solver[InFlight]) -> InFlight | None:
        arriving = [self.initial()] if block == 0 else []
        for pred in self.program.blocks[block].linear_preds:
            if state := self.model.along(pred, block, solver.exit_state, partial(self._run_again, solver)):
                arriving.append(state)
        arriving = arriving or [self.model.anywhere()]
        # Going on as if a fault were repaired can shrink a state, so a loop's header keeps all that it has seen.
        earlier = solver.entry_state(block) if block in self.model.loop_headers else None
        if earlier is None and len(arriving) == 1:
            return arriving[0]
        arriving.sort(key=lambda state: -sum(state.clocks))
        state = (earlier or arriving.pop()).copy()
        changes = [state.join(other) for other in arriving]
        return state if earlier is None or any(changes) else None

    def _run_again(self, solver: Solver[InFlight], state: InFlight, block: int) -> None:
        visit = solver.history[block][-1]
        advance(self, state, Site(self.program, self.name, solver.history, visit, 0), 0, len(visit.code))

    def always_matters(self, code: Opcode) -> bool:
        return self.model.has_effects(code)

    def matters(self, state: InFlight, instruction: Instruction) -> bool:
        """Most instructions only use registers that nothing is known about, and are passed over."""
        try:
            always = self._always[instruction.opcode]
        except KeyError:
            always = self._always[instruction.opcode] = self.always_matters(instruction.opcode)
        return always or bool(
            instruction.reads & state.unreadable or instruction.writes & (state.unwritable | state.masks)
        )

    def transfer(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        if self.matters(state, instruction):
            self.step(state, instruction, site)

    def step(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        self.model.before(state, instruction)
        self.model.after(state, instruction)
