"""Backward searches from the instruction that a rule is checking."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from acoviz.dataflow import Site
from acoviz.hazards.engine.hazard import Hazard, Link, too_close, wait_states
from acoviz.ir import Instruction
from acoviz.isa.opcode_groups import Selector, select
from acoviz.isa.registers import EXEC_MASK, RegisterMask

Carried = TypeVar("Carried", bound=Hashable)

SEARCH_LIMIT = 256, 32
"""The instructions and the blocks after which ACO gives a search up and assumes the worst."""
_SHORT_SEARCH = 16


class Earlier(NamedTuple):
    instruction: Instruction
    wait_states: int
    """Between it and the checked instruction, on the shortest path."""
    registers: RegisterMask = 0


class Past:
    """The code before an instruction, on every path, with what has been inserted so far."""

    __slots__ = ("searched", "site", "wait_states")

    def __init__(self, site: Site, wait_states: Callable[[Instruction], int] = wait_states):
        self.site = site
        self.wait_states = wait_states
        self.searched: set[int] = set()
        """The earlier blocks that a search has gone into."""

    @property
    def current(self) -> Instruction:
        """The instruction that is being checked."""
        return self.site.code[self.site.position]

    @property
    def previous(self) -> Instruction | None:
        """The instruction before this one in its block."""
        return self.site.output[-1] if self.site.output else None

    @property
    def at_start(self) -> bool:
        """Whether this is the program's first instruction."""
        site = self.site
        return not site.output and not any(block.instructions for block in islice(site.program.blocks, site.block))

    @property
    def ends_block(self) -> bool:
        return self.site.position == len(self.site.code) - 1

    def in_block(self, instruction: Instruction) -> bool:
        """Whether an instruction stands before this one in its block."""
        return any(earlier.id == instruction.id for earlier in reversed(self.site.output))

    def following(self) -> Iterator[Instruction]:
        """What comes next in the text, in this block and the later ones."""
        site = self.site
        yield from islice(site.code, site.position + 1, None)
        for block in islice(site.program.blocks, site.block + 1, None):
            yield from block.instructions

    def within(self, limit: int) -> list[Earlier]:
        """The instructions that have fewer than `limit` wait states between them and this one, nearest first."""
        found: dict[int, Earlier] = {}

        def scan(code: Iterable[Instruction], passed: int) -> int | None:
            for instruction in code:
                if instruction.id not in found or passed < found[instruction.id].wait_states:
                    found[instruction.id] = Earlier(instruction, passed)
                passed += self.wait_states(instruction)
                if passed >= limit or "call" in instruction.opcode.traits:
                    return None
            return passed

        if limit > 0:
            self.search(scan, 0)
        return sorted(found.values(), key=lambda earlier: earlier.wait_states)

    def writer(self, registers: RegisterMask, by: Selector, limit: int) -> Earlier | None:
        """The nearest write of any of these registers by one of these opcodes, within `limit` wait states.

        A register that another kind of instruction has written since does not count.
        """
        selected, nearest = select(by), None

        def scan(code: Iterable[Instruction], carried: tuple[int, RegisterMask]) -> tuple[int, RegisterMask] | None:
            nonlocal nearest
            passed, wanted = carried
            for instruction in code:
                if written := instruction.writes & wanted:
                    if selected(instruction.opcode):
                        if nearest is None or passed < nearest.wait_states:
                            nearest = Earlier(instruction, passed, written)
                        return None
                    wanted ^= written
                passed += self.wait_states(instruction)
                if passed >= limit or not wanted or "call" in instruction.opcode.traits:
                    return None
            return passed, wanted

        if registers and limit > 0:
            self.search(scan, (0, registers))
        return nearest

    def needs(self, count: int, registers: RegisterMask, by: Selector, does: str = "reads {}") -> Hazard | None:
        """The hazard, if `writer` finds a write fewer than `count` wait states back."""
        if write := self.writer(registers, by, count):
            chain = (Link(write.instruction, "wrote {}", write.registers),)
            return too_close(count, write.wait_states, chain, does, write.registers)
        return None

    def reaches(self, producer: Instruction, avoiding: Callable[[Instruction], object]) -> bool:
        """Whether some path from the producer to here has no instruction to avoid."""

        def scan(code: Iterable[Instruction], carried: bool) -> bool | Hazard | None:
            for instruction in code:
                if instruction.id == producer.id:
                    return Hazard(())
                if avoiding(instruction):
                    return None
            return carried

        return self.search(scan, True) is not None

    def lane_doubt(self, producer: Instruction) -> str:
        """For `Hazard.doubt`: set if exec is written on every path from the producer to here."""
        same_lanes = self.reaches(producer, avoiding=lambda instruction: instruction.writes & EXEC_MASK)
        return "" if same_lanes else "exec changes in between, so the two may have no lane in common"

    def search(
        self,
        scan: Callable[[Iterable[Instruction], Carried], Carried | Hazard | None],
        start: Carried,
        give_up: Callable[[Carried], Hazard | None] | None = None,
        limit: tuple[int, int] = SEARCH_LIMIT,
    ) -> Hazard | None:
        """Walk back along every path, depth first, until `scan` returns a hazard.

        `scan` gets a block's instructions, last first, and a hashable value that it carries along the path. It
        returns the value to go on with, or None where the path ends. With `give_up` the search is bounded as ACO's
        is: it passes a loop's header once, and hands over each path that is longer than `limit`.
        """
        site, (most_instructions, most_blocks) = self.site, limit
        block, length, depth = site.block, 0, 0
        code: Sequence[Instruction] = site.output
        carried: Any = start
        work: list[tuple[int, Any, int, int]] = []
        seen: set[Hashable] = set()
        blocks, merges = site.program.blocks, 0
        while True:
            size = len(code)
            if give_up and (length + size > most_instructions or (depth > most_blocks and size)):
                budget = 1 if depth > most_blocks else most_instructions + 1 - length
                carried = scan(islice(reversed(code), budget), carried)
                if carried is not None and type(carried) is not Hazard:
                    carried = give_up(carried)
            else:
                carried = scan(reversed(code), carried)
            if carried is not None:
                if type(carried) is Hazard:
                    return carried
                here = blocks[block]
                preds = here.linear_preds
                if give_up:
                    length += size
                    depth += 1
                    if "loop-header" in here.kinds:
                        preds = () if block in seen else preds
                        seen.add(block)
                # Remembering where it has been pays only in a long search.
                if (len(preds) != 1 or preds[0] >= block) and (merges := merges + 1) > _SHORT_SEARCH:
                    known = len(seen)
                    seen.add((block, carried, length, depth))
                    preds = preds if len(seen) > known else ()
                if preds:
                    if len(preds) > 1:
                        for pred in preds[:0:-1]:
                            work.append((pred, carried, length, depth))
                    block = preds[0]
                    code = self._enter(block)
                    continue
            if not work:
                return None
            block, carried, length, depth = work.pop()
            code = self._enter(block)

    def _enter(self, block: int) -> Sequence[Instruction]:
        self.searched.add(block)
        return self.site.code_of(block)
