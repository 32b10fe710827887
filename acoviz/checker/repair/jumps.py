"""Jumps that count bytes instead of naming a label. Adding or removing code in their span breaks them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from acoviz.ir import Instruction, Program, Stage
from acoviz.syntax.llvm.printer import ENCODING
from acoviz.syntax.text import line_end

_OFFSET = re.compile(r"(?<=\s)[-+]?(?:0x[\da-f]+|\d+)$", re.IGNORECASE)
_ARITHMETIC = re.compile(r"s_(?:add|sub)")
_LONGEST_ADDRESS_SEQUENCE = 16


class Jumps(NamedTuple):
    program: Program
    """The repaired one, with a label for each branch whose number no longer holds and whose target is known."""
    branches: Sequence[Instruction] = ()
    """Those whose target is not known, and may have moved."""
    addresses: Sequence[Instruction] = ()
    """Each `s_getpc_b64` that starts an address which may no longer hold."""


class _Moves:
    """Where the repair has moved code, in positions of the original program."""

    def __init__(self, before: Program, after: Program):
        self.before, self.after = before, after
        self._old_starts, self._new_starts = _block_starts(before), _block_starts(after)
        self._blocks = {block.label: index for index, block in enumerate(before.blocks)}
        changes, position = [0] * (len(before.instructions) + 1), 0
        for old, new in zip(before.blocks, after.blocks, strict=True):
            added = {each.id: 0 for each in old.instructions}
            pending = 0
            for each in new.instructions:
                if each.id in added:
                    added[each.id], pending = pending, 0
                else:
                    pending += 1
            for each in old.instructions:
                changes[position] += added[each.id] + (each.id not in after.places)
                position += 1
            changes[position] += pending
        self._changes_before = [0, *accumulate(changes)]

    def any_within(self, position: int, count: int) -> bool:
        """In the next `count` instructions and the place after them; with a negative count, in those before."""
        first, last = (position + 1, position + count + 1) if count >= 0 else (position + count + 1, position)
        return self._changes_before[min(last + 1, len(self._changes_before) - 1)] > self._changes_before[max(first, 0)]

    def block_of(self, jump: Instruction) -> int | None:
        return self._blocks.get(jump.targets[0]) if jump.targets else None

    def between(self, origin: Instruction, block: int) -> bool:
        """Whether the start of a block is now at another distance. All that a repair adds or removes is one word."""
        (home, old), (_, new) = self.before.places[origin.id], self.after.places[origin.id]
        was = self._old_starts[block] - self._old_starts[home] - old
        return was != self._new_starts[block] - self._new_starts[home] - new


def _block_starts(program: Program) -> list[int]:
    return [0, *accumulate(len(block.instructions) for block in program.blocks)]


def mend_jumps(before: Program, after: Program) -> Jumps:
    """ACO's IR and the disassembly in a driver's log are never assembled again, and are left as they are."""
    if before.stage is not Stage.ASM or before.shader_stage or before.places.keys() == after.places.keys():
        return Jumps(after)
    moves, labelled, branches, addresses = _Moves(before, after), {}, [], []
    for position, instruction in enumerate(before.instructions):
        if instruction.name == "s_getpc_b64" and _address_is_broken(moves, position):
            addresses.append(instruction)
        elif instruction.targets or "call" in instruction.opcode.traits:
            if not (offset := _OFFSET.search(instruction.text)):
                continue
            if (block := moves.block_of(instruction)) is None:
                if moves.any_within(position, _signed(offset[0], 16)):  # an instruction is at least one word
                    branches.append(instruction)
            elif moves.between(instruction, block):
                labelled[instruction.id] = block
    return Jumps(_with_labels(after, labelled) if labelled else after, branches, addresses)


def _signed(number: str | int, bits: int) -> int:
    value = number if isinstance(number, int) else int(number, 16 if "x" in number.lower() else 10)
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def _address_is_broken(moves: _Moves, position: int) -> bool:
    code = moves.before.instructions
    getpc, following = code[position], code[position + 1 : position + 1 + _LONGEST_ADDRESS_SEQUENCE]
    sums = list(_sums(getpc, following))
    if not sums:
        return False
    constants = [(count, each) for count, step in sums for each in step.operands if each.constant]
    if symbols := [(count, each.constant) for count, each in constants if each.value is None]:
        # `target - here` is the assembler's to work out. `target + 4` counts the bytes from the s_getpc_b64 by hand.
        count, symbol = symbols[-1]
        return "-" not in symbol and moves.any_within(position, count)
    jump = next((each for each in following if each.opcode.cost == "branch"), None)
    if jump and jump.operand_reads & getpc.writes and (block := moves.block_of(jump)) is not None:
        return moves.between(getpc, block)
    distance = next((each.value for each in sums[0][1].operands if each.constant), None)
    if distance is None or not sums[0][1].operand_reads & getpc.writes:
        return True
    return moves.any_within(position, _signed(distance, 32) // (-4 if "sub" in sums[0][1].name else 4))


def _sums(getpc: Instruction, following: Sequence[Instruction]) -> Iterator[tuple[int, Instruction]]:
    """The additions to the pc and those that feed them, each with the number of instructions since `s_getpc_b64`."""
    needed, found = 0, []
    for count, step in reversed(list(enumerate(_until_used(getpc, following)))):
        if _ARITHMETIC.match(step.name) and (step.operand_reads & getpc.writes or step.definitions[0].mask & needed):
            needed |= step.operand_reads
            found.append((count, step))
    return reversed(found)


def _until_used(getpc: Instruction, following: Sequence[Instruction]) -> Iterator[Instruction]:
    for step in following:
        if step.name == getpc.name or (step.operand_reads & getpc.writes and not step.writes & getpc.writes):
            if _ARITHMETIC.match(step.name):
                yield step
                continue
            return
        yield step


def _with_labels(program: Program, jumps: dict[int, int]) -> Program:
    """`jumps` gives the block that each goes to, by the jump's id."""
    text = str(program)
    stem = ".Lacoviz"
    while stem in text:
        stem += "_"
    labels = {index: f"{stem}{program.blocks[index].line}" for index in jumps.values()}

    def by_label(jump: Instruction) -> Instruction:
        layout = jump.layout._replace(trailer=ENCODING.sub(r"\1", jump.layout.trailer))
        return jump._replace(text=_OFFSET.sub(labels[jumps[jump.id]], jump.text), layout=layout)

    blocks = (
        block._replace(
            header=block.header + (f"{labels[index]}:{line_end(text)}" if index in labels else ""),
            instructions=tuple(by_label(each) if each.id in jumps else each for each in block.instructions),
        )
        for index, block in enumerate(program.blocks)
    )
    return replace(program, blocks=tuple(blocks))
