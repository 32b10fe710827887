"""The instructions that a late scheduler chooses from, and the dependences between them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, TypeAlias

from acoviz.dataflow import Fact, FactRole, State
from acoviz.ir import Instruction
from acoviz.isa.registers import EXEC, EXEC_HI, RegisterMask, registers_in

Slots: TypeAlias = int
"""A set of the window's nodes: bit n stands for the one in slot n."""
Placed: TypeAlias = "tuple[Instruction, Placed] | None"
"""The last instruction placed, and those before it. States share these."""


@lru_cache(maxsize=1 << 12)
def _registers(mask: RegisterMask) -> tuple[int, ...]:
    return tuple(registers_in(mask))


@dataclass(slots=True, eq=False)
class Node:
    """An instruction in the window."""

    instruction: Instruction
    slot: int
    """It takes the slot of the instruction that left last. Of two equal choices, ACO takes the lower slot."""
    ready: int
    """The cycle from which its operands are there, as far as their writers have been placed."""
    waits_for: Instruction | None = None
    """The writer that decides `ready`."""
    after: Slots = 0
    """All that must be placed before it."""
    feeds: Slots = 0
    """Those that read its result."""
    registers: tuple[int, ...] = ()
    """All that it reads or writes."""
    half: Any = None
    """For `schedule_vopd`: its `Half`, or the `Mismatch` that says why it has none."""


@dataclass(slots=True, repr=False)
class Window(State):
    code: Sequence[Instruction]
    """The block, in the order in which it enters."""
    describe: Callable[[Window, Node], tuple[str, str]]
    """A node's value and kind, for the views."""
    nodes: list[Node] = field(default_factory=list)
    """Oldest first."""
    fixed: list[Node] = field(default_factory=list)
    """Those that keep their order among themselves."""
    entered: int = 0
    """How many of `code` have. It goes past their number once a slot has stayed empty."""
    placed: Placed = None
    previous: Node | None = None
    """The node that was placed last."""
    cycle: int = 0
    results: dict[int, tuple[int, Instruction]] = field(default_factory=dict)
    """By register: when the result of its last placed writer arrives."""
    users: dict[int, Slots] = field(default_factory=dict)
    """By register: its last writer in the window, and the readers since."""
    writers: dict[int, int] = field(default_factory=dict)
    """By register: the slot of its last writer, while that is in the window."""
    past_writers: dict[int, int] = field(default_factory=dict)
    """The same, also after the writer has left."""

    def copy(self) -> Window:
        twins = {node: copy(node) for node in self.nodes}
        tables = {name: getattr(self, name).copy() for name in ("results", "users", "writers", "past_writers")}
        return replace(self, nodes=list(twins.values()), fixed=[twins[node] for node in self.fixed], **tables)

    @property
    def newest(self) -> Instruction | None:
        """The instruction that entered last, unless the block has since turned out to have no more."""
        return self.code[self.entered - 1] if self.entered <= len(self.code) else None

    def among(self, slots: Slots) -> list[Node]:
        return [node for node in self.nodes if slots >> node.slot & 1]

    def free(self, slots: Slots) -> list[Node]:
        """Those of `slots` that wait for no other node to be placed."""
        return [node for node in self.nodes if not node.after and slots >> node.slot & 1]

    def enter(self, node: Node, hidden_reads: RegisterMask, *, is_fixed: bool, is_last: bool) -> None:
        """A node that `is_last` comes after all that are in the window."""
        instruction, bit, users, writers = node.instruction, 1 << node.slot, self.users, self.writers
        self.nodes.append(node)
        producers = after = 0
        for operand in instruction.operands:
            for register in _registers(operand.mask):
                users[register] = users.get(register, 0) | bit
                if register in writers:
                    after |= 1 << writers[register]
                    # For the latency, ACO asks only about the operand's first register, whoever has that slot now.
                    producers |= 1 << self.past_writers.get(operand.reg or 0, 0)
                elif (result := self.results.get(register)) and result[0] > node.ready:
                    node.ready, node.waits_for = result
        for register in _registers(hidden_reads):
            users[register] = users.get(register, 0) | bit
            if register in writers:
                after |= 1 << writers[register]
                if register in (EXEC, EXEC_HI):  # the only one whose latency ACO sees
                    producers |= 1 << writers[register]

        overtaken = 0
        for register in _registers(instruction.writes):
            overtaken |= users.get(register, 0)
            users[register] = bit
            writers[register] = self.past_writers[register] = node.slot
        node.registers = _registers(instruction.operand_reads | hidden_reads | instruction.writes)

        if is_fixed:
            self.fixed.append(node)
            fixed = sum(1 << each.slot for each in self.fixed)
            # Their order is kept anyway, and a dependence between two would keep them out of one clause.
            overtaken &= ~fixed
            if is_last:
                after = sum(1 << each.slot for each in self.nodes) & ~fixed
        after = (after | overtaken) & ~bit
        if after or producers:
            direct = after
            for other in self.nodes:
                if direct >> other.slot & 1:
                    after |= other.after
                if producers >> other.slot & 1:
                    other.feeds |= bit
        node.after = after

    def leave(self, node: Node, result_at: int | None = None) -> None:
        """`result_at` is the cycle at which its result arrives, for a scheduler that keeps time."""
        instruction, slot, others, users, writers = (
            node.instruction,
            node.slot,
            ~(1 << node.slot),
            self.users,
            self.writers,
        )
        self.nodes.remove(node)
        if self.fixed and self.fixed[0] is node:
            del self.fixed[0]
        for register in node.registers:
            users[register] &= others
            if writers.get(register) == slot:
                del writers[register]
                if result_at is not None and result_at >= self.results.get(register, (0,))[0]:
                    self.results[register] = result_at, instruction
        for other in self.nodes:
            other.after &= others
        if node.feeds and result_at is not None:
            for other in self.among(node.feeds):
                if other.ready < result_at:
                    other.ready, other.waits_for = result_at, instruction
        self.previous = node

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
            earlier |= 1 << self.fixed[self.fixed.index(node) - 1].slot
        for other in self.among(earlier):
            earlier &= ~other.after
        return self.among(earlier)

    def facts(self) -> Iterator[Fact]:
        for node in self.nodes:
            value, kind = self.describe(self, node)
            causes = node.instruction, *(each.instruction for each in self._just_before(node))
            stall = max(node.ready - self.cycle, 0)
            subject = f"line {node.instruction.line}"
            yield Fact("window", subject, value, causes, number=stall, kind=kind, role=FactRole.NODE)
