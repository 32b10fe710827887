"""Finds, along the control flow, who wrote a register before an instruction and who uses it after."""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator

from acoviz.ir.instruction import Instruction
from acoviz.ir.program import Program
from acoviz.isa.registers import RegisterMask, registers_in

_MOST_BLOCKS = 500
"""A search gives up beyond this, so that asking about every instruction stays linear."""


class _Positions(dict[int, list[int]]):
    """By register: where in one block it is touched."""

    def __init__(self, masks: Iterator[RegisterMask]):
        self.any = 0
        for position, mask in enumerate(masks):
            self.any |= mask
            for register in registers_in(mask):
                self.setdefault(register, []).append(position)

    def next(self, registers: RegisterMask, first: int) -> Iterator[int]:
        """For each register, its first position from `first` on."""
        for register in registers_in(registers & self.any):
            later = bisect_left(self[register], first)
            yield from self[register][later : later + 1]


class Neighbours:
    def __init__(self, program: Program):
        self.program = program
        self._indexes: dict[tuple[int, str], _Positions] = {}

    def _index(self, block: int, field: str) -> _Positions:
        if (block, field) not in self._indexes:
            code = self.program.blocks[block].instructions
            self._indexes[block, field] = _Positions(getattr(each, field) for each in code)
        return self._indexes[block, field]

    def writers(self, instruction: Instruction, registers: RegisterMask) -> list[tuple[Instruction, RegisterMask]]:
        """The last instructions to write `registers` on the paths to this one, each with its share of them."""
        found: dict[tuple[int, int], RegisterMask] = {}
        seen: dict[int, RegisterMask] = {}
        work = deque([(*self.program.places[instruction.id], registers)])
        while work and len(seen) < _MOST_BLOCKS:
            block, end, wanted = work.popleft()
            index = self._index(block, "writes")
            for register in registers_in(wanted & index.any):
                if earlier := bisect_left(index[register], end):
                    place = block, index[register][earlier - 1]
                    found[place] = found.get(place, 0) | 1 << register
                    wanted ^= 1 << register
            for pred in self.program.blocks[block].linear_preds:
                if new := wanted & ~seen.get(pred, 0):
                    seen[pred] = seen.get(pred, 0) | new
                    work.append((pred, len(self.program.blocks[pred].instructions), new))
        return [(self.program.blocks[b].instructions[p], mask) for (b, p), mask in sorted(found.items())]

    def nearest_before(self, instruction: Instruction, candidates: Iterable[Instruction]) -> list[Instruction]:
        """Those of `candidates` that are the last of them on some path to the instruction."""
        places = self.program.places
        present = (each for each in candidates if each.id in places)
        latest_first = sorted(present, key=lambda each: places[each.id], reverse=True)
        found = {}
        seen: set[int] = set()
        work = deque([places[instruction.id]])
        while work and len(seen) < _MOST_BLOCKS:
            block, end = work.popleft()
            if last := next((each for each in latest_first if (block, 0) <= places[each.id] < (block, end)), None):
                found[last.id] = last
                continue
            for pred in self.program.blocks[block].linear_preds:
                if pred not in seen:
                    seen.add(pred)
                    work.append((pred, len(self.program.blocks[pred].instructions)))
        return list(found.values())

    def next_use(self, start: Instruction, read: RegisterMask, written: RegisterMask) -> tuple[int, Instruction] | None:
        """The nearest instruction from `start` on that reads any of `read` or writes any of `written`, and how far."""
        work = deque([(*self.program.places[start.id], 0)])
        seen: set[int] = set()
        while work and len(seen) < _MOST_BLOCKS:
            block, first, distance = work.popleft()
            code = self.program.blocks[block].instructions
            uses = [*self._index(block, "operand_reads").next(read, first)]
            uses += self._index(block, "writes").next(written, first)
            if uses:
                return distance + min(uses) - first, code[min(uses)]
            for successor in self.program.flow.linear_succs[block]:
                if successor not in seen:
                    seen.add(successor)
                    work.append((successor, 0, distance + len(code) - first))
        return None
