"""Passes that reorder instructions within their blocks.

Such a pass does not go through a block one instruction after another. Its state holds the block's order, or as much of
it as is settled, and a step is one decision. A decision is about one instruction, at which the views stand. There may
be several decisions about one instruction, and none about another.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from acoviz.dataflow.analysis import Analysis
from acoviz.dataflow.reasons import Edit, Reason
from acoviz.dataflow.site import Site
from acoviz.dataflow.solver import Solver
from acoviz.dataflow.state import S
from acoviz.ir import Instruction

_new: Any = tuple.__new__  # several times faster than a named tuple's own constructor


class Decision:
    """Where `Scheduler.decide` says what it did and why. The order itself is kept in the state."""

    def __init__(self, site: Site):
        self.block = site.block
        self._site = site

    def note(self, instruction: Instruction, *reasons: Reason) -> None:
        """It stays where it is."""
        self._site.record(_new(Edit, ("note", instruction, reasons, None)))

    def move(self, instruction: Instruction, *reasons: Reason) -> None:
        self._site.record(_new(Edit, ("move", instruction, reasons, None)))

    def replace(self, old: Instruction, changed: Instruction, *reasons: Reason) -> Instruction:
        """`changed` comes from `old.changed`, so it keeps its identity. Put what is returned into the state."""
        new = self._site.program.spell(changed)
        self._site.record(Edit("replace", new, reasons, old))
        return new

    def remove(self, instruction: Instruction, *reasons: Reason) -> None:
        """To merge two instructions, replace one and remove the other."""
        self._site.record(Edit("remove", instruction, reasons))


class Scheduler(Analysis[S]):
    """Supply `begin`, `decide` and `order`. Each block is scheduled once, in the order of the text."""

    reorders = True
    strippable = False

    @abstractmethod
    def begin(self, block: int, previous: S | None) -> S:
        """The state before a block's first decision. `previous` is a copy of the state that the last block left."""

    @abstractmethod
    def decide(self, state: S, decision: Decision) -> Instruction | None:
        """Make the next decision, and return the instruction that it is about; or None if the block is done.

        Like a transfer function it is run again for the views, so it may depend on nothing but the state.
        """

    @abstractmethod
    def order(self, state: S) -> Sequence[Instruction]:
        """The block's instructions, once `decide` has returned None."""

    def initial(self) -> S:
        return self.begin(0, None)

    def enter(self, block: int, solver: Solver[S]) -> S:
        return self.begin(block, None if solver.last_state is None else solver.last_state.copy())

    def transfer(self, state: S, instruction: Instruction, site: Site) -> None:
        self.decide(state, Decision(site))

    def schedule(self, solver: Solver[S]) -> None:
        for block in range(len(self.program.blocks)):
            solver.reorder(block, self._decisions, self.order)

    def _decisions(self, state: S, site: Site) -> Iterator[Instruction]:
        decision = Decision(site)
        while (subject := self.decide(state, decision)) is not None:
            yield subject
