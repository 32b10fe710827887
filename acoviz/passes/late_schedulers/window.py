"""The instructions that a late scheduler chooses from, and the dependences between them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeAlias

from acoviz.dataflow import Fact, FactRole, State
from acoviz.ir import Instruction
from acoviz.isa.registers import RegisterMask

Slots: TypeAlias = int
"""A set of the window's nodes, one bit for each slot."""
Placed: TypeAlias = "tuple[Instruction, Placed] | None"
"""The last instruction placed, and those before it. States share these."""


@dataclass(slots=True, eq=False)
class Node:
    """An instruction in the window."""

    instruction: Instruction
    slot: Slots
    """It takes the slot of the instruction that left last. Of two equal choices, ACO takes the lower slot."""
    reads: RegisterMask
    writes: RegisterMask
    after: Slots = 0
    """All that must be placed before it."""
    ready: int = 0
    """For `schedule_ilp`: the cycle from which its operands are there, as far as their writers have been placed."""
    waits_for: Instruction | None = None
    """The writer that decides `ready`."""
    feeds: Slots = 0
    """Those that read its result."""
    half: Any = None
    """For `schedule_vopd`: its `Half`, or the `Mismatch` that says why it has none."""


_fields_of = attrgetter(*Node.__slots__)


@dataclass(slots=True, repr=False)
class Window(State):
    code: Sequence[Instruction]
    """The block, in the order in which it enters."""
    describe: Callable[[Window, Node], tuple[str, str]]
    """A node's value and kind, for the views."""
    nodes: list[Node]
    """Oldest first."""
    fixed: list[Node]
    """Those that keep their order among themselves."""
    results: dict[int, tuple[int, Instruction]]
    """By register: the cycle at which the result of its last placed writer arrives."""
    writers: dict[int, Slots]
    """By register: the slot that its last writer has, or had."""
    unwritten: RegisterMask = 0
    """The registers whose last writer is still in the window."""
    cycle: int = 0
    entered: int = 0
    """How many of `code` have. It goes past their number once a slot has stayed empty."""
    placed: Placed = None
    previous: Node | None = None
    """The node that was placed last."""

    def copy(self) -> Window:
        twins = {node: Node(*_fields_of(node)) for node in self.nodes}
        nodes, fixed = list(twins.values()), [twins[node] for node in self.fixed]
        progress = self.unwritten, self.cycle, self.entered, self.placed, self.previous
        return Window(self.code, self.describe, nodes, fixed, self.results.copy(), self.writers.copy(), *progress)

    def among(self, slots: Slots) -> list[Node]:
        return [node for node in self.nodes if node.slot & slots]

    def free(self, slots: Slots) -> list[Node]:
        """Those of `slots` that wait for no other node to be placed."""
        return [node for node in self.nodes if not node.after and node.slot & slots]

    def enter(self, node: Node) -> None:
        """It comes after each node that it shares a register with, unless both only read that."""
        touched, writes, after = node.reads | node.writes, node.writes, 0
        for other in reversed(self.nodes):
            if not after & other.slot and (other.writes & touched or other.reads & writes):
                after |= other.slot | other.after
        node.after = after
        self.nodes.append(node)

    def enter_fixed(self, node: Node, *, may_overtake: bool) -> None:
        """Of the other fixed nodes, only those whose result it needs count. The rest may share a clause with it."""
        for other in self.nodes:
            if other in self.fixed:
                comes_after = may_overtake and other.writes & node.reads
            else:
                comes_after = (
                    not may_overtake or other.writes & node.reads or (other.reads | other.writes) & node.writes
                )
            if comes_after:
                node.after |= other.slot | other.after
        self.nodes.append(node)
        self.fixed.append(node)

    def place(self, node: Node) -> None:
        self.nodes.remove(node)
        if self.fixed and self.fixed[0] is node:
            del self.fixed[0]
        others = ~node.slot
        for other in self.nodes:
            other.after &= others
        self.placed, self.previous = (node.instruction, self.placed), node

    def last_first(self) -> list[Instruction]:
        """All that were placed."""
        found, placed = [], self.placed
        while placed:
            instruction, placed = placed
            found.append(instruction)
        return found

    def _just_before(self, node: Node) -> list[Node]:
        """What it waits for, without what those wait for themselves."""
        earlier = node.after
        if node in self.fixed[1:]:
            earlier |= self.fixed[self.fixed.index(node) - 1].slot
        for other in self.among(earlier):
            earlier &= ~other.after
        return self.among(earlier)

    def facts(self) -> Iterator[Fact]:
        for node in self.nodes:
            value, kind = self.describe(self, node)
            causes = node.instruction, *(each.instruction for each in self._just_before(node))
            yield Fact("window", f"line {node.instruction.line}", value, causes, kind=kind, role=FactRole.NODE)
