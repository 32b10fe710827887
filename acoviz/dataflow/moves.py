"""Which instructions a pass that reorders has moved, and how far each load is from its use."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from acoviz.ir import Instruction, Operand
from acoviz.isa.opcodes import Format
from acoviz.isa.registers import registers_in


def moved_ids(before: Sequence[Instruction], after: Sequence[Instruction]) -> set[int]:
    """The fewest instructions that explain a new order: all but the longest run that kept its order."""
    old_place = {instruction.id: place for place, instruction in enumerate(before)}
    places = [old_place[instruction.id] for instruction in after if instruction.id in old_place]
    run_ends: list[int] = []
    follows: dict[int, int | None] = {}
    for place in places:
        length = bisect_left(run_ends, place)
        follows[place] = run_ends[length - 1] if length else None
        run_ends[length : length + 1] = [place]
    moved = set(places)
    kept = run_ends[-1] if run_ends else None
    while kept is not None:
        moved.remove(kept)
        kept = follows[kept]
    return {before[place].id for place in moved}


class Use(NamedTuple):
    """The first instruction of a block to read a load's result."""

    reader: Instruction
    distance: int
    """How many instructions stand between the two."""


def is_load(instruction: Instruction) -> bool:
    code = instruction.opcode
    from_memory = code.is_vmem or code.is_flat or code.is_smem or code.is_ds or code.format is Format.LDSDIR
    return from_memory and bool(instruction.definitions)


def first_uses(code: Sequence[Instruction]) -> dict[int, Use]:
    """By the id of each load whose result is read in the same block."""
    next_reader: dict[object, int] = {}
    found = {}
    for place in reversed(range(len(code))):
        instruction = code[place]
        readers = [next_reader.pop(value) for value in _values(instruction.definitions) if value in next_reader]
        if readers and is_load(instruction):
            found[instruction.id] = Use(code[min(readers)], min(readers) - place - 1)
        next_reader.update(dict.fromkeys(_values(instruction.operands), place))
    return found


def _values(operands: Sequence[Operand]) -> Iterator[object]:
    """Registers, or temporaries that have none yet."""
    for each in operands:
        if each.mask:
            yield from registers_in(each.mask)
        elif each.temp:
            yield f"%{each.temp}"
